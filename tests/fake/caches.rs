//! The caches of `Children::watch` over hours, on a paused clock.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Api;
use kube::runtime::controller::{Action, Controller};
use kube_apply::api::core::v1::{ConfigMapApply, SecretApply};
use kube_apply::prelude::*;
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, ApplyError, Children};
use serde_json::json;
use testbed::{Fault, Proxy, Seen};
use tokio::time::sleep;

/// Runs a controller that keeps one child for one parent, and never requeues.
async fn operate(cluster: &FakeCluster, plan: fn(&Seen) -> Option<Fault>) -> Proxy {
    let user = Applier::new(cluster.client(), "user").unwrap();
    user.apply(&SecretApply::default().with_name("parent"))
        .await
        .unwrap();
    let proxy = Proxy::new(&cluster.client(), move |seen| plan(seen.last()?));
    let children =
        Children::new(Applier::new(proxy.client.clone(), "me").unwrap()).kind::<ConfigMapApply>();
    let reconcile = async |parent: Arc<Secret>, children: Arc<Children>| {
        children
            .of(&*parent)?
            .apply(&ConfigMapApply::default().with_name("child"))
            .await?;
        Ok::<_, ApplyError>(Action::await_change())
    };
    let controller = children.watch(Controller::new(
        Api::all(cluster.client()),
        Default::default(),
    ));
    tokio::spawn(
        controller
            .run(
                reconcile,
                |_, _, _| Action::await_change(),
                Arc::new(children),
            )
            .for_each(async |_| {}),
    );
    proxy
}

fn is_list(seen: &Seen) -> bool {
    seen.uri.contains("limit=")
}

fn refusal(code: u16) -> Fault {
    Fault::Refuse(json!({"kind": "Status", "code": code, "message": "no"}))
}

#[tokio::test(start_paused = true)]
async fn lists_back_off_whatever_fails() {
    let plans: [fn(&Seen) -> Option<Fault>; 4] = [
        |seen| is_list(seen).then(|| refusal(404)),
        |seen| is_list(seen).then(|| refusal(403)),
        |seen| is_list(seen).then_some(Fault::Drop),
        |seen| seen.uri.contains("watch=true").then(|| refusal(410)),
    ];
    for plan in plans {
        let proxy = operate(&FakeCluster::new(), plan).await;
        for (seconds, expected) in [(30, 3..=5), (600, 19..=41)] {
            sleep(Duration::from_secs(seconds)).await;
            let lists = proxy.take().into_iter().filter(is_list).count();
            assert!(expected.contains(&lists), "{lists} lists in {seconds} s");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_deleted_child_is_put_back_hours_later_with_or_without_a_watch() {
    let plans: [fn(&Seen) -> Option<Fault>; 2] = [
        |_| None,
        |seen| seen.uri.contains("watch=true").then(|| refusal(403)),
    ];
    for (plan, lists_once) in plans.into_iter().zip([true, false]) {
        let cluster = FakeCluster::new();
        let proxy = operate(&cluster, plan).await;
        sleep(Duration::from_secs(7200)).await;
        assert_eq!(
            proxy.take().into_iter().filter(is_list).count() == 1,
            lists_once
        );
        let settings = Api::<ConfigMap>::default_namespaced(cluster.client());
        settings.delete("child", &Default::default()).await.unwrap();
        sleep(Duration::from_secs(31)).await;
        assert!(settings.get_opt("child").await.unwrap().is_some());
    }
}
