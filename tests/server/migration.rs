//! Migration from the real kubectl, and from other managers.

use std::io::Write;
use std::process::Stdio;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::autoscaling::{v1, v2};
use kube_apply::api::core::v1::ConfigMapApply;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Migration, Outcome, Recreate};
use serde_json::json;
use testbed::Cluster;

use crate::fixtures::*;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn kubectl_apply(setup: &Setup, manifest: &impl ApplyConfiguration, flags: &[&str]) {
    let mut kubectl = testbed::kubectl(Cluster::kubeconfig()).unwrap();
    kubectl
        .args([
            "apply",
            "--validate=false",
            "-f",
            "-",
            "-n",
            &setup.cluster.namespace,
        ])
        .args(flags);
    let mut child = kubectl
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(json!(manifest).to_string().as_bytes())
        .unwrap();
    assert!(child.wait().unwrap().success());
}

fn managers(object: &impl ResourceExt) -> Vec<String> {
    let mut managers: Vec<_> = object
        .managed_fields()
        .iter()
        .map(|entry| entry.manager.clone().unwrap())
        .collect();
    managers.sort();
    managers
}

#[tokio::test]
async fn one_call_removes_what_kubectl_applied_and_keeps_its_annotation() {
    for (flags, value) in [
        (&[][..], "1"),
        (&["--field-manager=deployer"][..], "changed"),
    ] {
        let setup = Setup::new().await;
        kubectl_apply(
            &setup,
            &config_map(json!({"keep": "1", "drop": "1"})),
            flags,
        );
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
    kubectl_apply(&setup, &config_map(json!({"keep": "1", "drop": "1"})), &[]);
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
    kubectl_apply(&setup, &config_map(json!({"a": "1"})), &[]);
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
    kubectl_apply(&setup, &deployment(json!({})), &[]);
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

#[tokio::test]
async fn a_renamed_controller_takes_its_fields_but_no_finalizer_and_no_other_subresource() {
    let (setup, from_old) = (Setup::new().await, Migration::from_managers(["old"]));
    let status = |fields| web::<DeploymentApply>(json!({"status": fields}));
    setup
        .applier("old")
        .apply(
            &deployment(json!({"replicas": 2, "minReadySeconds": 1}))
                .with_finalizers(["example.com/hold"]),
        )
        .await
        .unwrap();
    setup
        .applier("old")
        .apply_status(&status(json!({"replicas": 1, "readyReplicas": 1})))
        .await
        .unwrap();

    let after = setup
        .me
        .apply(&deployment(json!({"replicas": 3})))
        .migrate(from_old.clone())
        .await
        .unwrap()
        .object;
    assert_eq!(
        (
            after.spec.as_ref().unwrap().min_ready_seconds,
            owners(&after, ".spec.replicas")
        ),
        (None, vec!["me".to_owned()])
    );
    assert_eq!(
        [
            owners(&after, r#".metadata.finalizers[="example.com/hold"]"#),
            owners(&after, ".status.replicas")
        ],
        [["old"], ["old"]]
    );
    let after = setup
        .me
        .apply_status(&status(json!({"replicas": 2})))
        .migrate(from_old)
        .await
        .unwrap()
        .object;
    assert_eq!(json!(after.status), json!({"replicas": 2}));
}

#[tokio::test]
async fn fields_from_before_the_first_apply_are_taken() {
    let setup = Setup::new().await;
    setup
        .me
        .apply(&web::<ConfigMapApply>(json!({})))
        .await
        .unwrap();
    assert!(
        setup
            .update::<ConfigMap>(json!({"data": {"a": "1", "b": "1"}}))
            .await
            .managed_fields()
            .is_empty()
    );
    let after = setup
        .me
        .apply(&config_map(json!({"a": "2"})))
        .migrate(Migration::from_managers(["before-first-apply"]))
        .await
        .unwrap()
        .object;
    assert_eq!(
        (json!(after.data), managers(&after)),
        (json!({"a": "2"}), vec!["me".to_owned()])
    );
}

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
