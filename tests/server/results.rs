//! What a call says that it did, and `delete`.

use std::error::Error;

use k8s_openapi::api::core::v1::ConfigMap;
use kube_apply::api::core::v1::{ConfigMapApply, NamespaceApply, SecretApply};
use kube_apply::api::rbac::v1::ClusterRoleApply;
use kube_apply::client::Reason;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Children, DynamicApply, Outcome, Recreate};
use serde_json::{Value, json};
use testbed::Fault;

use crate::fixtures::*;

#[tokio::test]
async fn changed_is_known_whenever_the_call_saw_the_object() {
    let setup = Setup::new().await;
    let (one, two) = (config_map(json!({"a": "1"})), config_map(json!({"a": "2"})));
    let created = setup.me.apply(&one).await.unwrap();
    assert_eq!(created.changed(), Some(true));
    assert_eq!(setup.me.apply(&one).await.unwrap().changed(), None);
    let seen = Some(&created.object);
    assert_eq!(
        setup
            .me
            .apply(&one)
            .if_changed(seen)
            .await
            .unwrap()
            .changed(),
        Some(false)
    );
    assert_eq!(
        setup.me.apply(&two).if_absent().await.unwrap().changed(),
        Some(false)
    );
    assert_eq!(
        setup
            .me
            .apply(&two)
            .if_changed(seen)
            .dry_run()
            .await
            .unwrap()
            .changed(),
        Some(true)
    );

    let shared = setup
        .applier("other")
        .apply(&one)
        .if_changed(seen)
        .await
        .unwrap();
    assert_eq!(
        (shared.outcome, shared.changed()),
        (Outcome::Applied, Some(false))
    );
    let edit = |mine: &mut ConfigMapApply| drop(mine.data_mut().insert("b".into(), "1".into()));
    assert_eq!(
        setup
            .me
            .modify(&shared.object, edit)
            .await
            .unwrap()
            .changed(),
        Some(true)
    );
    // The answer equals this copy, which is older than the write that the apply reverts.
    assert_eq!(
        setup
            .me
            .apply(&one)
            .if_changed(seen)
            .await
            .unwrap()
            .changed(),
        None
    );
}

#[tokio::test]
async fn the_reason_names_the_change_and_not_a_value_that_the_server_rewrites() {
    let setup = Setup::new().await;
    let with_image = |image: &str| {
        let env =
            json!([{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]);
        let mut web = deployment_of(json!([{"name": "web", "env": env, "image": image}]));
        web.spec_mut().paused = Some(false);
        web
    };
    let live = setup.me.apply(&with_image("web:1")).await.unwrap().object;
    let applied = setup
        .me
        .apply(&with_image("web:2"))
        .if_changed(Some(&live))
        .await
        .unwrap();
    let path = r#".spec.template.spec.containers[name="web"].image"#.to_owned();
    assert_eq!(applied.reason, Some(Reason::Differs { path }));
}

#[tokio::test]
async fn delete_takes_this_object_at_any_version_and_no_later_one() {
    let setup = Setup::new().await;
    let settings = config_map(json!({"a": "1"}));
    let old = setup.me.apply(&settings).await.unwrap().object;
    setup.update::<ConfigMap>(json!({"data": {"b": "1"}})).await;
    for _ in 0..2 {
        setup.me.delete(&old).await.unwrap();
        assert!(!setup.exists::<ConfigMap>().await);
    }
    assert_eq!(
        setup
            .me
            .apply(&settings)
            .if_changed(Some(&old))
            .await
            .unwrap()
            .outcome,
        Outcome::Created
    );
    setup.me.delete(&old).await.unwrap();
    assert!(setup.exists::<ConfigMap>().await);
    let mut by_name = ConfigMap::default();
    by_name.metadata.name = Some("web".into());
    assert_fails!(setup.me.delete(&by_name).await, ApplyError::BadInput { .. });
}

#[tokio::test]
async fn an_error_and_its_sources_say_each_cause_once_and_name_the_manifest() {
    let setup = Setup::new().await;
    let refusing = |status: Value| setup.faulty(move |_| Some(Fault::Refuse(status.clone())));
    let quota = json!({"code": 409, "details": {"name": "limits", "kind": "resourcequotas"}, "message": "\"limits\": the object has been modified"});
    let manifest = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "labels": {"version": 1}}});
    let settings = config_map(json!({}));
    for (error, cause, is_retryable) in [
        (
            refusing(quota).apply(&settings).await.unwrap_err(),
            "\"limits\"",
            true,
        ),
        (
            setup
                .me
                .apply(&config_map(json!({"a b": "1"})))
                .await
                .unwrap_err(),
            "a valid config key",
            false,
        ),
        (
            setup
                .faulty(|_| Some(Fault::Drop))
                .apply(&settings)
                .await
                .unwrap_err(),
            "the connection broke",
            true,
        ),
        (
            DynamicApply::discover(&setup.cluster.client, manifest)
                .await
                .unwrap_err(),
            "ConfigMap settings",
            false,
        ),
    ] {
        let chain = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        let printed = chain
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(": ");
        assert_eq!(printed.matches(cause).count(), 1, "{printed}");
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(error.is_retryable(), is_retryable, "{error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_delete_that_loses_a_race_is_judged_again_in_either_wording() {
    let setup = Setup::new().await;
    let lost = json!({"code": 409, "details": {"name": "web", "kind": "configmaps"}, "message": "StorageError: Precondition failed: ResourceVersion in precondition: 7, ResourceVersion in object meta: 8"});
    let applier = setup.faulty(move |seen| {
        let is_first_delete =
            seen.iter().position(|seen| seen.method == "DELETE") == Some(seen.len() - 1);
        is_first_delete.then(|| Fault::Refuse(lost.clone()))
    });
    applier.apply(&immutable("1")).await.unwrap();
    assert_eq!(
        applier
            .apply(&immutable("2"))
            .recreate(Recreate::default())
            .await
            .unwrap()
            .outcome,
        Outcome::Recreated
    );

    // A Namespace has the second wording on a real server.
    let child = NamespaceApply::new(format!("{}-child", setup.cluster.namespace));
    let parent = setup
        .me
        .apply(&ClusterRoleApply::new(&setup.cluster.namespace))
        .await
        .unwrap()
        .object;
    let (rival, labelled) = (
        setup.applier("other"),
        child.clone().with_labels([("team", "a")]),
    );
    let raced = setup.raced(
        |seen| seen.last().unwrap().method == "DELETE",
        move || {
            let (rival, labelled) = (rival.clone(), labelled.clone());
            async move { rival.apply(&labelled).await.unwrap() }
        },
    );
    let children = Children::new(raced)
        .kind::<NamespaceApply>()
        .allow_stateful_kinds();
    children.of(&parent).unwrap().apply(&child).await.unwrap();
    assert_eq!(
        children
            .of(&parent)
            .unwrap()
            .prune()
            .await
            .unwrap()
            .deleted
            .len(),
        1
    );
}

#[tokio::test]
async fn a_list_whose_page_has_expired_is_retryable() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let expired = setup.faulty(|_| Some(Fault::Refuse(json!({"code": 410, "reason": "Expired"}))));
    let round = Children::new(expired)
        .kind::<SecretApply>()
        .of(&parent)
        .unwrap();
    assert!(round.prune().await.unwrap_err().is_retryable());
}
