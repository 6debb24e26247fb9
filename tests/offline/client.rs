//! What the client promises whichever server answers.

use k8s_openapi::api::apps::v1::Deployment;
use kube::api::ApiResource;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, ApplyError, Children, DynamicApply};
use serde_json::json;

const FINALIZER: &str = "example.com/cleanup";

fn applier() -> Applier {
    Applier::new(FakeCluster::new().client(), "me").unwrap()
}

fn web() -> DeploymentApply {
    configuration!(DeploymentApply {
        metadata: { name: "web" },
        spec: {
            selector: { match_labels: { "app": "web" } },
            template: {
                metadata: { labels: { "app": "web" } },
                spec: { containers: [{ name: "web", image: "web:1" }] },
            },
        },
    })
}

async fn every_call(applier: Applier) -> Result<Deployment, ApplyError> {
    let web = web();
    DynamicApply::discover(applier.client(), json!(web)).await?;
    applier.apply(&web).diff().await?;
    let live = applier.apply(&web).await?.object;
    applier.apply_scale(&web, 2).force(true).await?;
    let held = applier.add_finalizer(&live, FINALIZER).await?.object;
    applier.remove_finalizer(&held, FINALIZER).await?;

    let children = Children::new(applier.clone()).kind::<DeploymentApply>();
    let round = children.of(&live)?;
    round.apply(&web.with_name("child")).await?;
    round.prune().await?;

    let pause = |mine: &mut DeploymentApply| mine.spec_mut().paused = Some(true);
    Ok(applier.modify(&live, pause).await?.object)
}

#[tokio::test]
async fn every_call_can_run_in_a_spawned_task() {
    // `spawn` takes only a future that is `Send`.
    let live = tokio::spawn(every_call(applier())).await.unwrap().unwrap();
    let spec = live.spec.unwrap();
    assert_eq!((spec.replicas, spec.paused), (Some(2), Some(true)));
}

#[tokio::test]
async fn modify_status_dynamic_writes_through_the_status_subresource() {
    let applier = applier();
    let web = DynamicApply::from_typed(&web()).unwrap();
    let live = applier.apply(&web).await.unwrap().object;
    let resource = ApiResource::erase::<Deployment>(&());
    let modified = applier.modify_status_dynamic(&live, &resource, |mine| {
        mine.data_mut()
            .insert("status".into(), json!({"replicas": 3}));
    });
    assert_eq!(modified.await.unwrap().object.data["status"]["replicas"], 3);
}

#[tokio::test]
async fn discovery_picks_the_resource_that_can_be_applied_to() {
    let resource = |name, verb| json!({"name": name, "singularName": "", "namespaced": true, "kind": "Sheet", "verbs": [verb]});
    let resources = [
        resource("filledsheets", "create"),
        resource("sheets/status", "patch"),
        resource("sheets", "patch"),
    ];
    let list = json!({"code": 200, "groupVersion": "example.com/v1", "resources": resources});
    let server = testbed::Proxy::new(&FakeCluster::new().client(), move |_| {
        Some(testbed::Fault::Refuse(list.clone()))
    });
    let manifest = json!({"apiVersion": "example.com/v1", "kind": "Sheet"});
    let sheet = DynamicApply::discover(&server.client, manifest)
        .await
        .unwrap();
    assert_eq!(sheet.api_resource().plural, "sheets");
}
