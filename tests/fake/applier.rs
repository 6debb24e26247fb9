//! The library's own client on the fake.

use k8s_openapi::api::apps::v1::Deployment;
use kube::api::PostParams;
use kube::{Api, ResourceExt};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, ApplyError, Migration};
use serde_json::json;

#[tokio::test]
async fn an_applier_migrates_modifies_scales_and_holds_a_finalizer() {
    let cluster = FakeCluster::new();
    let api = Api::<Deployment>::default_namespaced(cluster.client());
    let web = |seconds| {
        let mut web = crate::fixtures::deployment(json!({"minReadySeconds": seconds}));
        web.metadata_mut().namespace = Some("default".to_owned());
        web
    };
    let old = json!(web(1).with_labels([("left", "over")]));
    let params = PostParams {
        field_manager: Some("old".to_owned()),
        ..PostParams::default()
    };
    api.create(&params, &serde_json::from_value(old).unwrap())
        .await
        .unwrap();

    let applier = Applier::new(cluster.client(), "me").unwrap();
    let web = web(2);
    let refused = applier.apply(&web).await.unwrap_err();
    assert!(matches!(refused, ApplyError::Conflict { .. }), "{refused}");
    let migrated = applier
        .apply(&web)
        .migrate(Migration::from_managers(["old"]))
        .await
        .unwrap()
        .object;
    assert!(migrated.labels().is_empty());

    let pause = |mine: &mut DeploymentApply| mine.spec_mut().paused = Some(true);
    let paused = applier.modify(&migrated, pause).await.unwrap().object;
    applier
        .add_finalizer(&paused, "example.com/cleanup")
        .await
        .unwrap();
    applier.apply_scale(&web, 5).force(true).await.unwrap();

    let live = api.get("web").await.unwrap();
    assert_eq!(live.finalizers(), ["example.com/cleanup"]);
    let mine = DeploymentApply::extract(&live, "me").unwrap();
    let mut wanted = web.spec.unwrap();
    wanted.paused = Some(true);
    assert_eq!(mine.spec, Some(wanted));
    assert_eq!(live.spec.unwrap().replicas, Some(5));
}
