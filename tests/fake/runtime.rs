//! kube's own lists, watches, controllers and discovery, under a paused clock.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{DeleteParams, ListParams, PostParams, WatchEvent, WatchParams};
use kube::core::PartialObjectMeta;
use kube::runtime::controller::Action;
use kube::runtime::finalizer::{Event, finalizer};
use kube::runtime::wait::{await_condition, conditions};
use kube::runtime::{Controller, WatchStreamExt, reflector, watcher};
use kube::{Api, Discovery, Resource, ResourceExt};
use kube_apply::api::core::v1::{ConfigMapApply, SecretApply};
use kube_apply::prelude::*;
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, ApplyError};

use crate::wire::widget_crd;

async fn put(cluster: &FakeCluster, name: &str, team: &str) -> ConfigMap {
    let applier = Applier::new(cluster.client(), "test").unwrap();
    let configuration = ConfigMapApply::new(name, "default").with_labels([("team", team)]);
    applier.apply(&configuration).await.unwrap().object
}

fn api(cluster: &FakeCluster) -> Api<ConfigMap> {
    Api::default_namespaced(cluster.client())
}

/// A paused clock moves only once every task is idle. This outlasts several watches.
async fn settle() {
    tokio::time::sleep(Duration::from_secs(1000)).await;
}

#[tokio::test(start_paused = true)]
async fn a_watch_resumes_and_follows_its_selector() {
    let cluster = FakeCluster::new();
    let start = put(&cluster, "a", "red").await.resource_version().unwrap();
    put(&cluster, "b", "blue").await;
    put(&cluster, "b", "red").await;
    let params = WatchParams::default().labels("team=red");
    let watch = api(&cluster).watch(&params, &start).await.unwrap();
    put(&cluster, "b", "red").await;
    let left = put(&cluster, "a", "blue").await;
    api(&cluster)
        .delete("b", &DeleteParams::default())
        .await
        .unwrap();

    let events: Vec<_> = watch.try_collect().await.unwrap();
    let [
        WatchEvent::Added(entered),
        WatchEvent::Deleted(last),
        WatchEvent::Deleted(gone),
    ] = &events[..]
    else {
        panic!("{events:?}");
    };
    assert_eq!(
        [entered, last, gone].map(ResourceExt::name_any),
        ["b", "a", "b"]
    );
    assert_eq!(last.labels()["team"], "red");
    assert_eq!(last.resource_version(), left.resource_version());
}

#[tokio::test(start_paused = true)]
async fn a_watch_from_too_far_back_expires() {
    let cluster = FakeCluster::new();
    let api = api(&cluster);
    let mut object = put(&cluster, "a", "red").await;
    let start = object.resource_version().unwrap();
    object.metadata.managed_fields = Some(Vec::new());
    for count in 0..=10_000 {
        object
            .labels_mut()
            .insert("count".to_owned(), count.to_string());
        object = api
            .replace("a", &PostParams::default(), &object)
            .await
            .unwrap();
    }
    let watch = api.watch(&WatchParams::default(), &start).await.unwrap();
    let events: Vec<_> = watch.try_collect().await.unwrap();
    assert!(matches!(&events[..], [WatchEvent::Error(status)] if status.code == 410));
}

#[tokio::test]
async fn the_pages_of_a_list_show_one_moment() {
    let cluster = FakeCluster::new();
    put(&cluster, "a", "red").await;
    let second = put(&cluster, "b", "red").await;
    let params = ListParams::default().limit(1);
    let page = api(&cluster).list(&params).await.unwrap();
    for color in ["blue", "green"] {
        put(&cluster, "b", color).await;
        put(&cluster, "c", color).await;
    }

    let params = params.continue_token(&page.metadata.continue_.unwrap());
    let page = api(&cluster).list(&params).await.unwrap();
    assert_eq!(page.items, [second]);
    assert_eq!(page.metadata.continue_, None);
}

#[tokio::test(start_paused = true)]
async fn reflectors_fill_and_follow() {
    for config in [
        watcher::Config::default().page_size(1),
        watcher::Config::default().streaming_lists(),
    ] {
        let cluster = FakeCluster::new();
        put(&cluster, "a", "red").await;
        put(&cluster, "b", "red").await;
        let (store, writer) = reflector::store();
        let metadata = Api::<PartialObjectMeta<ConfigMap>>::all(cluster.client());
        let events = watcher(metadata, config).reflect(writer);
        let task = tokio::spawn(events.try_for_each(async |_| Ok(())));
        store.wait_until_ready().await.unwrap();
        assert_eq!(store.len(), 2);

        settle().await;
        api(&cluster)
            .delete("a", &DeleteParams::default())
            .await
            .unwrap();
        let changed = put(&cluster, "b", "blue").await;
        settle().await;
        let cached: Vec<_> = store
            .state()
            .iter()
            .map(|object| object.metadata.clone())
            .collect();
        assert_eq!(cached, [changed.metadata]);
        assert!(!task.is_finished());
    }
}

/// Gives each ConfigMap a Secret, under a finalizer.
async fn reconcile(
    parent: Arc<ConfigMap>,
    cluster: Arc<FakeCluster>,
) -> Result<Action, kube::runtime::finalizer::Error<ApplyError>> {
    finalizer(
        &api(&cluster),
        "example.com/secret",
        parent,
        async |event| {
            if let Event::Apply(parent) = event {
                let owner = parent.controller_owner_ref(&()).unwrap();
                let secret = SecretApply::new(parent.name_any(), "default")
                    .with_owner_references([owner.to_apply()]);
                Applier::new(cluster.client(), "operator")?
                    .apply(&secret)
                    .await?;
            }
            Ok(Action::await_change())
        },
    )
    .await
}

#[tokio::test(start_paused = true)]
async fn a_controller_converges_repairs_and_lets_go() {
    let cluster = FakeCluster::new();
    let secrets = Api::<Secret>::default_namespaced(cluster.client());
    let retry = |_, _: &_, _| Action::requeue(Duration::from_secs(5));
    let controller = Controller::new(api(&cluster), watcher::Config::default())
        .owns(secrets.clone(), watcher::Config::default())
        .run(reconcile, retry, Arc::new(cluster.clone()));
    tokio::spawn(controller.for_each(async |_| ()));

    cluster.fail_next(
        |request| request.is_write() && request.uri().path().contains("/secrets/"),
        503,
    );
    put(&cluster, "a", "red").await;
    settle().await;
    let first = secrets.get("a").await.unwrap();
    let writes = cluster.writes();
    settle().await;
    assert_eq!(cluster.writes(), writes);

    secrets.delete("a", &DeleteParams::default()).await.unwrap();
    settle().await;
    assert_ne!(secrets.get("a").await.unwrap().uid(), first.uid());

    let held = api(&cluster)
        .delete("a", &DeleteParams::default())
        .await
        .unwrap();
    assert!(held.is_left());
    settle().await;
    assert_eq!(api(&cluster).get_opt("a").await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn a_crd_that_is_created_is_established_and_discovered() {
    let client = FakeCluster::new().client();
    let crds = Api::<CustomResourceDefinition>::all(client.clone());
    let crd = serde_json::from_value(widget_crd()).unwrap();
    crds.create(&PostParams::default(), &crd).await.unwrap();
    await_condition(
        crds,
        "widgets.example.com",
        conditions::is_crd_established(),
    )
    .await
    .unwrap();

    let discovery = || Discovery::new(client.clone());
    for found in [discovery().run().await, discovery().run_aggregated().await] {
        let found = found.unwrap();
        let (widgets, capabilities) = found
            .get("example.com")
            .unwrap()
            .recommended_kind("Widget")
            .unwrap();
        assert_eq!(widgets.plural, "widgets");
        assert_eq!(capabilities.subresources.len(), 1);
        assert_eq!(
            found
                .get("autoscaling")
                .unwrap()
                .preferred_version_or_latest(),
            "v2"
        );
        assert!(found.get("").unwrap().recommended_kind("Pod").is_some());
    }
    assert_eq!(client.apiserver_version().await.unwrap().major, "1");
}
