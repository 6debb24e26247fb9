//! Recreating a pod that admission has changed.

use kube_apply::api::node::v1::RuntimeClassApply;
use kube_apply::error::RecreateRefusal;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Outcome, Recreate};
use serde_json::json;
use testbed::{Cluster, eventually};

use crate::fixtures::*;
use crate::support::parse;

#[tokio::test]
async fn an_unchanged_pod_is_never_deleted_and_a_changed_one_is() {
    let setup = Setup::on(Cluster::with_controllers().await);
    let class = &setup.cluster.namespace;
    let runtime: RuntimeClassApply =
        parse(json!({"handler": "runsc", "scheduling": {"nodeSelector": {"sandbox": "yes"}}}));
    setup.me.apply(&runtime.with_name(class)).await.unwrap();
    let on_disk = |disk| {
        let mut pod = pod();
        *pod.spec_mut() = pod
            .spec_mut()
            .clone()
            .with_runtime_class_name(class)
            .with_node_selector([("disk", disk)]);
        // No kubelet would confirm the deletion.
        pod.spec_mut().termination_grace_period_seconds = Some(0);
        pod
    };
    let created = eventually("the pod is admitted", async || {
        setup.me.apply(&on_disk("ssd")).await.ok()
    })
    .await;
    assert!(
        created.object.spec.unwrap().volumes.is_some(),
        "the ServiceAccount admission is off"
    );
    let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "web"}, "target": {"name": "node"}});
    let path = format!("/api/v1/namespaces/{class}/pods/web/binding");
    setup
        .cluster
        .request("POST", &path, "application/json", &binding)
        .await
        .unwrap();

    let restarted = Setup::on(setup.cluster.clone());
    let unchanged = on_disk("ssd");
    assert_fails!(
        restarted
            .me
            .apply(&unchanged)
            .recreate(Recreate::default())
            .await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::Unchanged,
            ..
        }
    );
    assert!(
        !restarted
            .proxy
            .take_methods()
            .contains(&"DELETE".to_owned())
    );
    let applied = setup
        .me
        .apply(&on_disk("hdd"))
        .recreate(Recreate::default())
        .await
        .unwrap();
    assert_eq!(applied.outcome, Outcome::Recreated);
}
