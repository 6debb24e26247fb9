//! A status lands on the right object, and its entry owns nothing else.

use kube::ResourceExt;
use kube::core::{ApiResource, DynamicObject};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, DynamicApply, Outcome, Ownership};
use serde_json::{Value, json};

use crate::fixtures::*;

/// A kind whose settings stand at the top, and whose conditions have no markers.
async fn with_rule() -> (Setup, ApiResource, DynamicObject) {
    let setup = Setup::new().await;
    let conditions = json!({"type": "array", "items": {"type": "string"}});
    let status = object(json!({"phase": {"type": "string"}, "conditions": conditions}));
    let rules = setup
        .install(object(
            json!({"driver": {"type": "string"}, "status": status}),
        ))
        .await;
    let live = setup
        .applier("user")
        .apply(&rule(&rules))
        .await
        .unwrap()
        .object;
    (setup, rules, live)
}

fn rule(rules: &ApiResource) -> DynamicApply {
    dynamic(
        rules,
        json!({"metadata": {"labels": {"team": "a"}}, "driver": "local"}),
    )
}

fn with_status(mut configuration: DynamicApply, status: Value) -> DynamicApply {
    configuration.data_mut().insert("status".into(), status);
    configuration
}

fn owned_by_me(object: &impl ResourceExt) -> Vec<String> {
    let ownership = Ownership::of(object).unwrap();
    let mine = ownership
        .iter()
        .filter(|(_, owners)| owners.iter().any(|owner| owner.manager == "me"));
    mine.map(|(path, _)| path.to_owned()).collect()
}

#[tokio::test]
async fn a_whole_configuration_owns_only_its_status_and_without_one_is_refused() {
    let (setup, rules, _) = with_rule().await;
    let whole = with_status(rule(&rules), json!({"phase": "Done"}));
    let live = setup.me.apply_status(&whole).await.unwrap().object;
    assert_eq!(owned_by_me(&live), [".status.phase"]);
    let restarted = setup.applier("me");
    assert_eq!(
        restarted
            .apply_status(&whole)
            .if_changed(Some(&live))
            .await
            .unwrap()
            .outcome,
        Outcome::Skipped
    );
    assert_fails!(
        setup.me.apply_status(&rule(&rules)).await,
        ApplyError::BadInput { .. }
    );

    let web = deployment(json!({})).with_annotations([("note", "a")]);
    setup.applier("user").apply(&web).await.unwrap();
    let mut whole: DeploymentApply = web.clone();
    whole.status_mut().replicas = Some(1);
    assert_eq!(
        owned_by_me(&setup.me.apply_status(&whole).await.unwrap().object),
        [".status.replicas"]
    );
}

#[tokio::test]
async fn a_uid_guards_the_status_of_a_custom_resource() {
    let (setup, rules, old) = with_rule().await;
    let done = |of| {
        with_status(
            DynamicApply::for_object(of, &rules),
            json!({"phase": "Done"}),
        )
    };
    setup.me.delete_dynamic(&old, &rules).await.unwrap();
    assert_fails!(
        setup.me.apply_status(&done(&old)).await,
        ApplyError::Gone { .. }
    );
    let new = setup
        .applier("user")
        .apply(&rule(&rules))
        .await
        .unwrap()
        .object;
    for copy in [None, Some(&old)] {
        assert_fails!(
            setup
                .applier("me")
                .apply_status(&done(&old))
                .if_changed(copy)
                .await,
            ApplyError::Gone { .. }
        );
    }
    assert_eq!(setup.get_dynamic(&rules).await, new);

    setup.proxy.take();
    setup.me.apply_status(&done(&new)).await.unwrap();
    assert_eq!(setup.proxy.take_methods(), ["GET", "PATCH"]);
    let (current, failed) = (
        setup.get_dynamic(&rules).await,
        with_status(done(&new), json!({"phase": "Failed"})),
    );
    setup
        .me
        .apply_status(&failed)
        .if_changed(Some(&current))
        .await
        .unwrap();
    assert_eq!(setup.proxy.take_methods(), ["PATCH"]);
    let with_old_copy = setup
        .applier("me")
        .apply_status(&done(&new))
        .if_changed(Some(&new))
        .await
        .unwrap();
    assert_eq!(with_old_copy.object.data["status"]["phase"], "Done");
}

#[tokio::test]
async fn a_caller_who_may_only_patch_the_status_is_guarded_too() {
    let (setup, rules, live) = with_rule().await;
    let may_not_read = setup.faulty(|seen| {
        (seen.last().unwrap().method == "GET").then(|| testbed::Fault::Refuse(json!({"code": 403})))
    });
    let done = with_status(
        DynamicApply::for_object(&live, &rules),
        json!({"phase": "Done"}),
    );
    assert_fails!(
        may_not_read
            .apply_status(&done.clone().with_uid("another"))
            .await,
        ApplyError::Gone { .. }
    );
    assert_eq!(setup.get_dynamic(&rules).await, live);
    may_not_read.apply_status(&done).await.unwrap();
}

#[tokio::test]
async fn an_edit_of_a_first_status_through_the_main_resource_fails_each_time() {
    let (setup, rules, _) = with_rule().await;
    for _ in 0..2 {
        let edit = |mine: &mut DynamicApply| {
            drop(
                mine.data_mut()
                    .insert("status".into(), json!({"phase": "Done"})),
            )
        };
        let result = setup
            .me
            .modify_dynamic(&setup.get_dynamic(&rules).await, &rules, edit)
            .await;
        assert!(
            assert_fails!(result, ApplyError::BadInput { .. })
                .to_string()
                .contains("modify_status")
        );
    }
}

#[tokio::test]
async fn a_forced_edit_takes_a_scalar_but_no_atomic_value_that_it_never_saw() {
    let (setup, rules, _) = with_rule().await;
    let set = async |applier: Applier, status: Value| {
        let mut calls = 0;
        let edit = |mine: &mut DynamicApply| {
            calls += 1;
            mine.data_mut().insert("status".into(), status.clone());
        };
        let result = applier
            .force(true)
            .modify_status_dynamic(&setup.get_dynamic(&rules).await, &rules, edit)
            .await;
        assert_eq!(calls, 1);
        result
    };
    set(
        setup.applier("rollout"),
        json!({"phase": "Rolling", "conditions": ["Ready"]}),
    )
    .await
    .unwrap();
    set(setup.me.clone(), json!({"phase": "Done"}))
        .await
        .unwrap();
    let result = set(setup.me.clone(), json!({"conditions": ["BackedUp"]})).await;
    let error = assert_fails!(result, ApplyError::UnseenValue { field, owner, .. } if field == ".status.conditions" && owner.manager == "rollout");
    assert!(
        error.to_string().contains("x-kubernetes-list-type"),
        "{error}"
    );
    assert_eq!(
        setup.get_dynamic(&rules).await.data["status"],
        json!({"phase": "Done", "conditions": ["Ready"]})
    );
}
