//! The example operator, running.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Secret, Service};
use kube::runtime::controller::{Action, Controller};
use kube::{Api, Client, CustomResourceExt, ResourceExt};
use kube_apply::ApplyError;
use kube_apply::api::apps::v1::DeploymentApply;
use serde_json::{Value, json};
use testbed::{Fault, Proxy, Seen, eventually};
use tokio::task::JoinSet;

use crate::fixtures::*;
use crate::website::{self, Website, WebsiteApply};

#[path = "../../examples/operator/controller.rs"]
mod controller;

/// Dropping the result kills the operator.
fn start(client: &Client) -> JoinSet<Result<(), ApplyError>> {
    JoinSet::from_iter([controller::run(client.clone())])
}

async fn with_a_website() -> Setup {
    let setup = Setup::new().await;
    setup.cluster.install(&Website::crd()).await;
    let spec = json!({"image": "web:1", "port": 8080, "template": {"spec": {"containers": [{"name": "web", "stdin": true}]}}});
    setup
        .applier("user")
        .apply(&web::<WebsiteApply>(json!({"spec": spec})))
        .await
        .unwrap();
    setup
}

async fn until<K: Namespaced + serde::Serialize>(setup: &Setup, pointer: &str, expected: Value) {
    let holds = async || {
        (json!(setup.cluster.api::<K>().get_opt("web").await.unwrap()).pointer(pointer)
            == Some(&expected))
        .then_some(())
    };
    eventually(&format!("{pointer} is {expected}"), holds).await;
}

async fn until_converged(setup: &Setup, image: &str) {
    until::<Secret>(
        setup,
        "/metadata/labels/kube-apply~1manager",
        json!("website-controller"),
    )
    .await;
    until::<Deployment>(
        setup,
        "/spec/template/spec/containers/0/image",
        json!(image),
    )
    .await;
    until::<Website>(
        setup,
        "/status/conditions/0/observedGeneration",
        json!(setup.get::<Website>().await.metadata.generation),
    )
    .await;
}

/// The operator, with a report of each reconcile that succeeds. Dropping it kills the operator.
struct Observed {
    /// The Website that the reconcile saw, and the requests since the last report.
    reports: Receiver<(Arc<Website>, Vec<Seen>)>,
    touches: usize,
    _task: JoinSet<()>,
}

impl Observed {
    fn start(proxy: &Proxy) -> Self {
        let (report, reports) = channel();
        let context = controller::Context::new(proxy.client.clone()).unwrap();
        let sites = Api::default_namespaced(proxy.client.clone());
        let sites = context
            .children
            .watch(Controller::new(sites, Default::default()));
        let proxy = proxy.clone();
        let reconcile = move |site: Arc<Website>, context| {
            let (report, proxy) = (report.clone(), proxy.clone());
            async move {
                let action = controller::reconcile(site.clone(), context).await?;
                report.send((site, proxy.take())).ok();
                Ok(action)
            }
        };
        let retry = |_, _: &ApplyError, _| Action::requeue(Duration::from_secs(1));
        let task = sites.run(reconcile, retry, context).for_each(async |_| {});
        Self {
            reports,
            touches: 0,
            _task: JoinSet::from_iter([task]),
        }
    }

    /// Annotates the Website, and waits for the end of a reconcile that saw that.
    ///
    /// Returns the requests since the last call, apart from those that keep the caches.
    async fn requests_until_reconciled(&mut self, setup: &Setup) -> Vec<Seen> {
        self.touches += 1;
        let touch = self.touches.to_string();
        setup
            .update::<Website>(json!({"metadata": {"annotations": {"touch": touch}}}))
            .await;
        let mut requests = Vec::new();
        eventually("the touched Website is reconciled", async || {
            self.reports.try_iter().find_map(|(site, seen)| {
                requests.extend(seen);
                (site.annotations().get("touch") == Some(&touch)).then_some(())
            })
        })
        .await;
        requests.retain(|seen| {
            !seen.uri.contains("watch=true") && !seen.uri.contains("/servicemonitors?")
        });
        requests
    }
}

/// Reports that so many of five replicas are up to date, and waits for the Website's `Ready`.
async fn roll_out(setup: &Setup, updated: i32, is_ready: &str) {
    let generation = setup.get::<Deployment>().await.metadata.generation;
    let status = json!({"observedGeneration": generation, "replicas": 5, "readyReplicas": 5, "availableReplicas": 5, "updatedReplicas": updated});
    setup
        .applier("kubelet")
        .apply_status(&web::<DeploymentApply>(json!({"status": status})))
        .await
        .unwrap();
    until::<Website>(setup, "/status/conditions/0/status", json!(is_ready)).await;
}

#[tokio::test]
async fn it_converges_then_writes_nothing_and_repairs_drift() {
    let setup = with_a_website().await;
    let mut operator = Observed::start(&setup.proxy);
    until_converged(&setup, "web:1").await;
    // Until its caches have caught up with its own writes, the operator reads from the server.
    eventually("a reconcile makes no request", async || {
        let requests = operator.requests_until_reconciled(&setup).await;
        requests.is_empty().then_some(())
    })
    .await;
    setup
        .update::<Deployment>(json!({"metadata": {"annotations": {"causes": "a reconcile"}}}))
        .await;
    setup
        .applier("autoscaler")
        .apply_scale(&web::<DeploymentApply>(json!({})), 5)
        .force(true)
        .await
        .unwrap();
    let requests = operator.requests_until_reconciled(&setup).await;
    assert!(requests.is_empty(), "{requests:?}");

    // That reconcile may have seen an older Deployment. One that finds it ready has seen both changes.
    roll_out(&setup, 5, "True").await;
    let requests = operator.requests_until_reconciled(&setup).await;
    let writes = |part: &str| {
        requests
            .iter()
            .filter(|seen| seen.is_write() && seen.uri.contains(part))
            .count()
    };
    assert_eq!(
        ["/services/", "/status?", "/deployments/", "/secrets/"].map(writes),
        [1, 1, 0, 0],
        "{requests:?}"
    );

    setup
        .update::<Deployment>(
            json!({"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "drift"}]}}}}),
        )
        .await;
    let password = setup
        .update::<Secret>(json!({"metadata": {"labels": null}}))
        .await
        .data;
    until_converged(&setup, "web:1").await;
    setup
        .update::<Website>(json!({"spec": {"image": "web:2"}}))
        .await;
    until_converged(&setup, "web:2").await;
    assert_eq!(
        setup.get::<Deployment>().await.spec.unwrap().replicas,
        Some(5)
    );

    assert_eq!(setup.get::<Secret>().await.data, password);
    until::<Deployment>(
        &setup,
        "/spec/template/spec/containers/0/stdin",
        json!(true),
    )
    .await;

    roll_out(&setup, 5, "True").await;
    setup.delete::<Service>().await;
    until::<Service>(&setup, "/spec/ports/0/targetPort", json!(8080)).await;
    roll_out(&setup, 4, "False").await;
    assert!(setup.exists::<Service>().await);
    setup
        .update::<Website>(json!({"spec": {"port": null}}))
        .await;
    eventually("the Service is pruned", async || {
        (!setup.exists::<Service>().await).then_some(())
    })
    .await;
}

#[tokio::test]
async fn killed_at_any_write_and_restarted_it_converges() {
    for write in 1..=4 {
        let setup = with_a_website().await;
        let (reached, is_reached) = channel();
        let proxy = Proxy::new(&setup.cluster.client, move |seen| {
            let is_fatal = seen.last()?.is_write()
                && seen.iter().filter(|seen| seen.is_write()).count() == write;
            is_fatal.then(|| reached.send(()).map(|()| Fault::HangAfter).unwrap())
        });
        let operator = start(&proxy.client);
        eventually("the write is on its way", async || {
            is_reached.try_recv().ok()
        })
        .await;
        drop(operator);

        let _restarted = start(&setup.cluster.client);
        until_converged(&setup, "web:1").await;
        assert_eq!(
            setup.get::<Deployment>().await.owner_references()[0].uid,
            setup.get::<Website>().await.uid().unwrap()
        );
    }
}
