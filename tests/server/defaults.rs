//! A default that nobody owns neither blocks a change nor falsifies it.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::ResourceExt;
use kube_apply::api::apps::v1::{DeploymentApply, StatefulSetApply};
use kube_apply::api::batch::v1::CronJobApply;
use kube_apply::api::networking::v1::NetworkPolicyApply;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Outcome};
use serde_json::json;
use testbed::Fault;

use crate::fixtures::*;

fn with_strategy(type_: &str) -> DeploymentApply {
    deployment(json!({"strategy": {"type": type_}}))
}

#[tokio::test]
async fn a_deployment_goes_to_the_strategy_recreate_and_back_in_place() {
    let setup = Setup::new().await;
    let old = setup.me.apply(&deployment(json!({}))).await.unwrap().object;
    let diff = setup
        .me
        .apply(&with_strategy("Recreate"))
        .diff()
        .await
        .unwrap();
    let mut paths: Vec<_> = diff.changes().iter().map(|change| &change.path).collect();
    paths.sort();
    assert_eq!(
        paths,
        [".spec.strategy.rollingUpdate", ".spec.strategy.type"]
    );
    assert_eq!(setup.get::<Deployment>().await, old);

    setup.proxy.take();
    let new = setup
        .me
        .apply(&with_strategy("Recreate"))
        .await
        .unwrap()
        .object;
    assert_eq!(
        setup.proxy.take_methods(),
        ["PATCH", "GET", "PATCH", "PATCH"]
    );
    assert_eq!(json!(new)["spec"]["strategy"], json!({"type": "Recreate"}));
    assert_eq!((new.uid(), new.metadata.generation), (old.uid(), Some(2)));
    setup
        .me
        .apply(&with_strategy("RollingUpdate"))
        .await
        .unwrap();

    let set = setup
        .update::<Deployment>(json!({"spec": {"strategy": {"rollingUpdate": {"maxSurge": 3}}}}))
        .await;
    assert_fails!(
        setup.me.apply(&with_strategy("Recreate")).force(true).await,
        ApplyError::Invalid { .. }
    );
    assert_eq!(setup.get::<Deployment>().await, set);
}

#[tokio::test]
async fn an_edit_of_the_strategy_gets_through_after_a_call_that_was_cut_short() {
    let setup = Setup::new().await;
    setup.me.apply(&deployment(json!({}))).await.unwrap();
    let cut_short = setup.faulty(|seen| (seen.len() == 4).then_some(Fault::Drop));
    assert_fails!(
        cut_short.apply(&with_strategy("Recreate")).await,
        ApplyError::Request { .. }
    );

    let edit =
        |mine: &mut DeploymentApply| mine.spec_mut().strategy_mut().type_ = Some("Recreate".into());
    let new = setup
        .me
        .modify(&setup.get().await, edit)
        .await
        .unwrap()
        .object;
    assert_eq!(json!(new)["spec"]["strategy"], json!({"type": "Recreate"}));
}

#[tokio::test]
async fn a_stateful_set_goes_to_on_delete() {
    let setup = Setup::new().await;
    let mut set: StatefulSetApply = web(json!({"spec": deployment(json!({})).spec}));
    setup.me.apply(&set).await.unwrap();
    set.spec_mut().update_strategy_mut().type_ = Some("OnDelete".into());
    let new = setup.me.apply(&set).await.unwrap().object;
    assert_eq!(
        json!(new)["spec"]["updateStrategy"],
        json!({"type": "OnDelete"})
    );
}

#[tokio::test]
async fn a_policys_types_follow_its_egress_rules_unless_somebody_set_them() {
    let setup = Setup::new().await;
    let policy = |spec| web::<NetworkPolicyApply>(json!({"spec": spec}));
    let (closed, open) = (
        policy(json!({"podSelector": {}})),
        policy(json!({"podSelector": {}, "egress": [{"ports": [{"port": 53}]}]})),
    );
    let types = |policy: NetworkPolicy| policy.spec.unwrap().policy_types.unwrap();
    setup.me.apply(&closed).await.unwrap();
    assert_eq!(
        types(setup.me.apply(&open).dry_run().await.unwrap().object),
        ["Ingress", "Egress"]
    );
    assert_eq!(
        types(setup.me.apply(&open).await.unwrap().object),
        ["Ingress", "Egress"]
    );

    // The apply lands, and nothing after it does.
    let cut_short = setup.faulty(|seen| (seen.len() > 1).then_some(Fault::Drop));
    assert_fails!(cut_short.apply(&closed).await, ApplyError::Request { .. });
    let mended = setup
        .me
        .apply(&closed)
        .if_changed(Some(&setup.get().await))
        .await
        .unwrap()
        .object;
    assert_eq!(
        setup
            .me
            .apply(&closed)
            .if_changed(Some(&mended))
            .await
            .unwrap()
            .outcome,
        Outcome::Skipped
    );
    assert_eq!(types(mended), ["Ingress"]);

    setup
        .update::<NetworkPolicy>(json!({"spec": {"policyTypes": ["Egress"]}}))
        .await;
    assert_eq!(
        types(setup.me.apply(&closed).await.unwrap().object),
        ["Egress"]
    );
}

#[tokio::test]
async fn a_dropped_service_account_stays_away() {
    let setup = Setup::new().await;
    let with_account = deployment(json!({"template": {"spec": {"serviceAccountName": "admin"}}}));
    let live = setup.me.apply(&with_account).await.unwrap().object;
    assert_eq!(
        DeploymentApply::extract(&live, "me").unwrap().spec,
        with_account.spec
    );
    let restarted = setup.applier("me");
    assert_eq!(
        restarted
            .apply(&with_account)
            .if_changed(Some(&live))
            .await
            .unwrap()
            .outcome,
        Outcome::Skipped
    );
    let live = setup.me.apply(&deployment(json!({}))).await.unwrap().object;
    assert_eq!(
        json!(live)["spec"]["template"]["spec"]["serviceAccountName"],
        json!(null)
    );

    let job = |account: Option<&str>| {
        let pod = json!({"restartPolicy": "Never", "serviceAccountName": account, "containers": [{"name": "a", "image": "a"}]});
        web::<CronJobApply>(
            json!({"spec": {"schedule": "@daily", "jobTemplate": {"spec": {"template": {"spec": pod}}}}}),
        )
    };
    setup.me.apply(&job(Some("admin"))).await.unwrap();
    assert!(
        !json!(setup.me.apply(&job(None)).await.unwrap().object)
            .to_string()
            .contains("admin")
    );
}

#[tokio::test]
async fn an_entry_that_owns_one_name_of_the_service_account_takes_the_other_with_no_rollout() {
    let setup = Setup::new().await;
    let wanted = deployment(json!({"template": {"spec": {"serviceAccountName": "admin"}}}));
    let old: Deployment = setup.apply_plainly("me", &wanted).await;
    let applied = setup
        .me
        .apply(&wanted)
        .if_changed(Some(&old))
        .await
        .unwrap();
    assert_eq!(
        (applied.outcome, applied.changed()),
        (Outcome::Applied, Some(false))
    );
    assert_eq!(
        owners(&applied.object, ".spec.template.spec.serviceAccount"),
        ["me"]
    );
}

#[tokio::test]
async fn replicas_that_nobody_owns_are_scaled_with_no_force() {
    let setup = Setup::with_gadgets().await;
    let (web, custom) = (deployment(json!({})), gadget(json!({"image": "a"})));
    setup.me.apply(&web).await.unwrap();
    setup.me.apply(&custom).await.unwrap();
    for scaled in [
        setup.me.apply_scale(&web, 3).await,
        setup.me.apply_scale(&custom, 3).await,
    ] {
        assert_eq!(scaled.unwrap().object.spec.unwrap().replicas, Some(3));
    }
    assert_fails!(
        setup.applier("other").apply_scale(&web, 4).await,
        ApplyError::Conflict { .. }
    );
}
