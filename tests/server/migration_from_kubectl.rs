//! Migration from the real kubectl.

use std::process::Stdio;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Migration, Outcome, Recreate};
use serde::Serialize;
use serde_json::json;
use testbed::Cluster;

use crate::fixtures::*;
use crate::migration::{LAST_APPLIED, managers};

impl Setup {
    pub fn kubectl_apply(&self, manifest: &impl Serialize, flags: &[&str]) {
        let mut kubectl = testbed::kubectl(Cluster::kubeconfig()).unwrap();
        kubectl
            .env("KUBECTL_APPLYSET", "true")
            .args(["apply", "--validate=false", "--filename=-", "--namespace"])
            .arg(&self.cluster.namespace)
            .args(flags);
        let kubectl = kubectl.stdin(Stdio::piped()).stdout(Stdio::null());
        let mut child = kubectl.spawn().unwrap();
        serde_json::to_writer(child.stdin.take().unwrap(), manifest).unwrap();
        assert!(child.wait().unwrap().success());
    }
}

#[tokio::test]
async fn one_call_removes_what_kubectl_applied_and_keeps_its_annotation() {
    for (flags, value) in [
        (&[][..], "1"),
        (&["--field-manager=deployer"][..], "changed"),
    ] {
        let setup = Setup::new().await;
        setup.kubectl_apply(&config_map(json!({"keep": "1", "drop": "1"})), flags);
        let before: ConfigMap = setup.update(json!({"data": {"theirs": "1"}})).await;
        let mine = config_map(json!({"keep": value}));

        setup
            .me
            .apply(&mine)
            .migrate(Migration::client_side_apply())
            .dry_run()
            .await
            .unwrap();
        assert_eq!(setup.get::<ConfigMap>().await, before);
        let after = setup
            .me
            .apply(&mine)
            .migrate(Migration::client_side_apply())
            .if_changed(Some(&before))
            .await
            .unwrap()
            .object;
        assert_eq!(json!(after.data), json!({"keep": value, "theirs": "1"}));
        assert_eq!(
            after.annotations()[LAST_APPLIED],
            before.annotations()[LAST_APPLIED]
        );
        assert_eq!(managers(&after), ["editor", "kubectl-last-applied", "me"]);
        let editors = |object: &ConfigMap| {
            object
                .managed_fields()
                .iter()
                .find(|entry| entry.manager.as_deref() == Some("editor"))
                .cloned()
        };
        assert_eq!(editors(&after), editors(&before));

        setup.proxy.take();
        setup
            .me
            .apply(&mine)
            .migrate(Migration::client_side_apply())
            .await
            .unwrap();
        assert_eq!(setup.proxy.take_methods(), ["PATCH"]);
    }
}

#[tokio::test]
async fn if_changed_does_not_skip_while_there_is_something_to_migrate() {
    let (setup, mine) = (Setup::new().await, config_map(json!({"keep": "1"})));
    setup.kubectl_apply(&config_map(json!({"keep": "1", "drop": "1"})), &[]);
    let live = setup.me.apply(&mine).await.unwrap().object;
    let live = setup
        .me
        .apply(&mine)
        .migrate(Migration::client_side_apply())
        .if_changed(Some(&live))
        .await
        .unwrap()
        .object;
    assert_eq!(json!(live.data), json!({"keep": "1"}));
    assert_eq!(
        setup
            .me
            .apply(&mine)
            .migrate(Migration::client_side_apply())
            .if_changed(Some(&live))
            .await
            .unwrap()
            .outcome,
        Outcome::Skipped
    );
}

#[tokio::test]
async fn a_conflict_with_anybody_else_stays_an_error_and_moves_nothing() {
    let setup = Setup::new().await;
    setup.kubectl_apply(&config_map(json!({"a": "1"})), &[]);
    let before: ConfigMap = setup.update(json!({"data": {"b": "1"}})).await;
    let result = setup
        .me
        .apply(&config_map(json!({"a": "2", "b": "2"})))
        .migrate(Migration::client_side_apply())
        .await;
    assert_fails!(result, ApplyError::Conflict { conflicts, .. } if conflicts.len() == 1 && conflicts[0].owner.manager == "editor");
    assert_eq!(setup.get::<ConfigMap>().await, before);
}

#[tokio::test]
async fn migration_is_tried_before_a_recreate() {
    let setup = Setup::new().await;
    setup.kubectl_apply(&deployment(json!({})), &[]);
    let before: Deployment = setup.get().await;
    let wanted = deployment(json!({"strategy": {"type": "Recreate"}}))
        .with_resource_version(before.resource_version().unwrap());
    let applied = setup
        .me
        .apply(&wanted)
        .force(true)
        .migrate(Migration::client_side_apply())
        .recreate(Recreate::default())
        .await
        .unwrap();
    assert_eq!(
        (applied.outcome, applied.object.uid()),
        (Outcome::Applied, before.uid())
    );
}
