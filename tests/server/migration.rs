//! Migration from other managers. `migration_from_kubectl.rs` has the real kubectl.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube::api::ApiResource;
use kube_apply::api::apps::v1::{DeploymentApply, StatefulSetApply};
use kube_apply::api::core::v1::ConfigMapApply;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, DynamicApply, Migration, Outcome};
use serde_json::json;
use testbed::eventually;

use crate::fixtures::*;

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn managers(object: &impl ResourceExt) -> Vec<String> {
    let mut managers: Vec<_> = object
        .managed_fields()
        .iter()
        .map(|entry| entry.manager.clone().unwrap())
        .collect();
    managers.sort();
    managers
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

/// As client-side apply would send it.
fn annotated<A: ApplyConfiguration>(manifest: A) -> A {
    let text = json!(manifest).to_string();
    manifest.with_annotations([(LAST_APPLIED, text)])
}

#[tokio::test]
async fn a_migration_whose_apply_fails_gives_the_fields_back() {
    let setup = Setup::new().await;
    setup
        .applier("old")
        .apply(&immutable("1").with_data([("b", "1")]))
        .await
        .unwrap();
    let before = setup.me.apply(&immutable("1")).await.unwrap().object;
    let result = setup
        .me
        .apply(&immutable("1"))
        .migrate(Migration::from_managers(["old"]))
        .await;
    assert_fails!(result, ApplyError::Invalid { .. });
    assert_eq!(
        setup.get::<ConfigMap>().await.managed_fields(),
        before.managed_fields()
    );
    setup.me.apply(&immutable("1")).await.unwrap();
}

#[tokio::test]
async fn from_a_restore_tool_only_what_kubectl_applied_is_taken() {
    let setup = Setup::new().await;
    let restored =
        annotated(config_map(json!({"a": "1", "drop": "1"}))).with_data([("injected", "1")]);
    setup.create("restore-tool", &restored).await;
    let migrate = async |data| {
        setup
            .me
            .apply(&config_map(data))
            .migrate(Migration::client_side_apply())
            .await
    };
    assert_fails!(
        migrate(json!({"injected": "2"})).await,
        ApplyError::Conflict { .. }
    );
    assert_eq!(
        json!(migrate(json!({"a": "2"})).await.unwrap().object.data),
        json!({"a": "2", "injected": "1"})
    );
}

#[tokio::test]
async fn an_object_without_managed_fields_migrates_without_a_conflict() {
    let setup = Setup::new().await;
    setup
        .create(
            "kubectl-client-side-apply",
            &annotated(config_map(json!({"a": "1", "drop": "1"}))),
        )
        .await;
    setup
        .update::<ConfigMap>(json!({"metadata": {"managedFields": [{}]}, "data": {"theirs": "1"}}))
        .await;
    let mine = config_map(json!({"a": "2"}));
    setup
        .me
        .apply(&mine)
        .migrate(Migration::client_side_apply())
        .dry_run()
        .await
        .unwrap();
    setup
        .me
        .apply(&mine)
        .migrate(Migration::client_side_apply())
        .await
        .unwrap();
    assert_eq!(setup.data().await, json!({"a": "2", "theirs": "1"}));
}

#[tokio::test]
async fn an_entry_at_a_removed_version_is_named_and_moved() {
    let setup = Setup::new().await;
    let schema = object(
        json!({"spec": object(json!({"a": {"type": "integer"}, "b": {"type": "integer"}}))}),
    );
    let rules = setup
        .install_versions(&[("v0", schema.clone()), ("v1", schema.clone())])
        .await;
    let old_version = format!("{}/v0", rules.group);
    let old_rules = ApiResource {
        version: "v0".into(),
        api_version: old_version.clone(),
        ..rules.clone()
    };
    for (name, manager, field) in [
        ("one", "old", "a"),
        ("two", "old", "a"),
        ("two", "other", "b"),
    ] {
        setup
            .applier(manager)
            .apply(&dynamic(&old_rules, json!({"spec": {field: 1}})).with_name(name))
            .await
            .unwrap();
    }
    setup.install(schema).await;
    let mine = |name| dynamic(&rules, json!({"spec": {"a": 1}})).with_name(name);
    let blocked = eventually("the version is gone", async || {
        setup.me.apply(&mine("one")).dry_run().await.err()
    })
    .await;
    assert!(
        !blocked.is_retryable() && blocked.to_string().contains("from_api_versions"),
        "{blocked}"
    );

    let from_old = Migration::from_managers(["old"]);
    assert_eq!(
        managers(
            &setup
                .me
                .apply(&mine("one"))
                .migrate(from_old.clone())
                .await
                .unwrap()
                .object
        ),
        ["me"]
    );
    assert_fails!(
        setup.me.apply(&mine("two")).migrate(from_old).await,
        ApplyError::OldApiVersion { .. }
    );
    let cured = setup
        .me
        .apply(&mine("two"))
        .migrate(Migration::from_api_versions([old_version]))
        .await
        .unwrap()
        .object;
    assert_eq!(managers(&cured), ["me", "old", "other"]);
    assert_eq!(owners(&cured, ".spec.b"), ["other"]);
}

#[tokio::test]
async fn replicas_that_an_update_set_stay_and_the_migration_settles() {
    let setup = Setup::new().await;
    setup
        .create(
            "unknown",
            &deployment(json!({"replicas": 7, "minReadySeconds": 5})),
        )
        .await;
    let (wanted, migration) = (deployment(json!({})), Migration::from_managers(["unknown"]));
    let live = setup
        .me
        .apply(&wanted)
        .migrate(migration.clone())
        .await
        .unwrap()
        .object;
    let again = setup
        .me
        .apply(&wanted)
        .migrate(migration)
        .if_changed(Some(&live))
        .await
        .unwrap();
    assert_eq!(again.outcome, Outcome::Skipped);
    let spec = live.spec.unwrap();
    assert_eq!((spec.replicas, spec.min_ready_seconds), (Some(7), None));
}

#[tokio::test]
async fn a_migration_that_can_only_fail_writes_nothing() {
    let setup = Setup::new().await;
    let set = |more| web::<StatefulSetApply>(json!({"spec": deployment(more).spec}));
    let mut old = set(json!({"minReadySeconds": 1}));
    old.spec_mut().service_name = Some("peers".into());
    setup.applier("old").apply(&old).await.unwrap();
    let live = setup.me.apply(&set(json!({}))).await.unwrap().object;
    let migration = || Migration::from_managers(["old"]);

    // Each drops the immutable `serviceName`. The second also conflicts.
    for wanted in [set(json!({})), set(json!({"minReadySeconds": 2}))] {
        assert_fails!(
            setup.me.apply(&wanted).migrate(migration()).await,
            ApplyError::Invalid { .. }
        );
        assert_fails!(
            setup.me.apply(&wanted).migrate(migration()).diff().await,
            ApplyError::Invalid { .. }
        );
    }
    let edit = |mine: &mut StatefulSetApply| mine.spec_mut().service_name = None;
    assert_fails!(
        setup.me.modify(&live, edit).migrate(migration()).await,
        ApplyError::Invalid { .. }
    );
    assert_eq!(
        setup.get::<k8s_openapi::api::apps::v1::StatefulSet>().await,
        live
    );
}

#[tokio::test]
async fn the_diff_of_a_migration_is_what_it_then_does() {
    let setup = Setup::with_gadgets().await;
    let sidecars = json!([{"name": "web", "image": "old"}, {"name": "log", "image": "log"}]);
    let old = deployment_of(sidecars).with_labels([("old", "1")]);
    let old_gadget = gadget(
        json!({"image": "old", "settings": {"a": "1", "b": "1"}, "storage": {"gigabytes": 1}}),
    );
    let strategy = json!({"strategy": {"type": "Recreate"}});
    for (old, new) in [
        (
            DynamicApply::from_typed(&old),
            DynamicApply::from_typed(&deployment(strategy)),
        ),
        (
            DynamicApply::from_typed(&old_gadget),
            DynamicApply::from_typed(&gadget(json!({"image": "new", "settings": {"a": "1"}}))),
        ),
        (
            DynamicApply::from_typed(&config_map(json!({"a": "1", "b": "1"}))),
            DynamicApply::from_typed(&config_map(json!({"a": "1"}))),
        ),
    ] {
        let (old, new) = (old.unwrap(), new.unwrap());
        setup.create("old", &old).await;
        let theirs = dynamic(
            &old.api_resource(),
            json!({"metadata": {"labels": {"theirs": "1"}}}),
        );
        setup.applier("other").apply(&theirs).await.unwrap();
        let migrating = || {
            setup
                .me
                .apply(&new)
                .migrate(Migration::from_managers(["old"]))
        };
        let diff = migrating().diff().await.unwrap();
        assert!(
            diff.changes().iter().any(|change| change.new.is_none()),
            "{diff}"
        );
        let previewed = migrating().dry_run().await.unwrap().object;
        assert_eq!(
            values(&previewed),
            values(&migrating().await.unwrap().object)
        );
    }
}
