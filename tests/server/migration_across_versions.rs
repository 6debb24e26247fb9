//! Migration of entries at another API version, which the fake does not convert.

use kube_apply::api::autoscaling::{v1, v2};
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Migration};
use serde_json::json;
use testbed::eventually;

use crate::fixtures::*;
use crate::migration::managers;

#[tokio::test]
async fn an_old_manager_at_another_api_version_is_taken() {
    let setup = Setup::new().await;
    let spec = |max| json!({"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": max});
    let mut old: v1::HorizontalPodAutoscalerApply = web(json!({"spec": spec(3)}));
    old.spec_mut().min_replicas = Some(2);
    setup.applier("old").apply(&old).await.unwrap();
    let new = |max| web::<v2::HorizontalPodAutoscalerApply>(json!({"spec": spec(max)}));
    setup.me.apply(&new(3)).await.unwrap();
    let after = setup
        .me
        .apply(&new(4))
        .migrate(Migration::from_managers(["old"]))
        .await
        .unwrap()
        .object;
    assert_eq!(
        (&json!(after)["spec"]["minReplicas"], managers(&after)),
        (&json!(1), vec!["me".to_owned()])
    );
}

#[tokio::test]
async fn an_entry_at_a_version_that_lacks_a_new_default_is_named_and_moved() {
    let setup = Setup::new().await;
    let with = |fields| object(json!({"spec": object(fields)}));
    let old_schema = with(json!({"a": {"type": "string"}}));
    let old_rules = setup.install_versions(&[("v0", old_schema.clone())]).await;
    setup
        .applier("other")
        .apply(&dynamic(&old_rules, json!({})).with_labels([("a", "b")]))
        .await
        .unwrap();
    let new_schema =
        with(json!({"a": {"type": "string"}, "b": {"type": "string", "default": "d"}}));
    let rules = setup
        .install_versions(&[("v0", old_schema), ("v1", new_schema)])
        .await;
    let mine = |value| dynamic(&rules, json!({"spec": {"a": value}}));
    let blocked = async || {
        setup
            .me
            .apply(&mine("1"))
            .await
            .err()
            .filter(|error| matches!(error, ApplyError::OldApiVersion { .. }))
    };
    eventually("the entry blocks", blocked).await;
    let cured = setup
        .me
        .apply(&mine("2"))
        .migrate(Migration::from_api_versions([old_rules.api_version]))
        .await
        .unwrap();
    assert_eq!(owners(&cured.object, ".metadata.labels.a"), ["other"]);
    setup.me.apply(&mine("3")).await.unwrap();
}
