//! The steps of `docs/from-kube.md`: a controller on plain kube, and then the same one on this library.

use k8s_openapi::api::apps::v1::Deployment;
use kube::api::{Patch, PostParams};
use kube::{Resource, ResourceExt};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Children, Migration, Outcome};
use serde_json::json;

use crate::fixtures::*;
use crate::support::gadget::{Gadget, GadgetApply};
use crate::support::parse;

const FINALIZER: &str = "example.com/cleanup";

/// Names no manager, so the server records all of it as `unknown`.
async fn old_controller(setup: &Setup, parent: &Gadget) {
    let (parents, params) = (setup.cluster.api::<Gadget>(), Default::default());
    parents
        .patch(
            "web",
            &params,
            &Patch::Merge(json!({"metadata": {"finalizers": [FINALIZER]}})),
        )
        .await
        .unwrap();
    let mut child: Deployment = parse(json!(
        deployment(json!({"replicas": 3})).with_labels([("tier", "front")])
    ));
    child.metadata.owner_references = Some(parent.controller_owner_ref(&()).into_iter().collect());
    setup
        .cluster
        .api::<Deployment>()
        .create(&PostParams::default(), &child)
        .await
        .unwrap();
    parents
        .patch_status(
            "web",
            &params,
            &Patch::Merge(json!({"status": {"size": 3, "phase": "paid"}})),
        )
        .await
        .unwrap();
}

#[tokio::test]
async fn no_field_is_lost_and_no_pod_restarts() {
    let setup = Setup::with_gadgets().await;
    old_controller(
        &setup,
        &setup
            .applier("user")
            .apply(&gadget(json!({})))
            .await
            .unwrap()
            .object,
    )
    .await;
    let restarted = json!({"kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"});
    let before: Deployment = setup
        .update(json!({"spec": {"template": {"metadata": {"annotations": restarted}}}}))
        .await;
    let parent: Gadget = setup.get().await;
    let from_unknown = || Migration::from_managers(["unknown"]);
    let wanted =
        |replicas| deployment(json!({"replicas": replicas})).with_labels([("tier", "front")]);
    assert_fails!(
        setup.me.apply(&wanted(4)).await,
        ApplyError::Conflict { .. }
    );

    // Step 1: see what the old code owns, to compare the configuration with.
    let peek = |mine: &mut DeploymentApply| assert_eq!(mine.spec_mut().replicas, Some(3));
    setup
        .me
        .modify(&before, peek)
        .migrate(from_unknown())
        .dry_run()
        .await
        .unwrap();

    // Step 2: the children.
    let children = Children::new(setup.me.clone()).kind::<DeploymentApply>();
    let reconcile = async |replicas| {
        children
            .of(&parent)
            .unwrap()
            .apply(&wanted(replicas))
            .migrate(from_unknown())
            .await
            .unwrap()
    };
    let after = reconcile(3).await.object;
    assert_eq!(
        (after.uid(), &after.spec, after.metadata.generation),
        (before.uid(), &before.spec, before.metadata.generation)
    );
    assert_eq!(after.labels()["tier"], "front");
    assert_eq!(reconcile(3).await.outcome, Outcome::Skipped);
    assert_eq!(
        reconcile(4).await.object.spec.unwrap().template,
        before.spec.unwrap().template
    );

    // Step 3: the status.
    let report = |mine: &mut GadgetApply| mine.status_mut().size = Some(4);
    let parent = setup
        .me
        .modify_status(&parent, report)
        .migrate(from_unknown())
        .await
        .unwrap()
        .object;
    assert_eq!(
        json!(parent.status),
        json!({"size": 4, "phase": "paid", "conditions": [], "members": []})
    );

    // Step 4: the finalizer.
    assert_eq!(
        setup
            .me
            .add_finalizer(&parent, FINALIZER)
            .await
            .unwrap()
            .outcome,
        Outcome::Skipped
    );
    setup.delete::<Gadget>().await;
    setup.me.remove_finalizer(&parent, FINALIZER).await.unwrap();
    assert!(!setup.exists::<Gadget>().await);
}
