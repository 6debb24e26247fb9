//! The pure step of a migration.

use k8s_openapi::api::core::v1::Pod;
use kube_apply::Migration;
use serde_json::{Value, json};

use crate::extraction_rules::{entry, object};
use crate::support::{json, parse};

const LAST_APPLIED: &str = "f:kubectl.kubernetes.io/last-applied-configuration";

fn updated(manager: &str, fields: Value) -> Value {
    let mut entry = entry(manager, "v1", fields);
    entry["operation"] = "Update".into();
    entry
}

fn migrated(migration: &Migration, entries: &[Value]) -> Value {
    let pod: Pod = parse(object("v1", "Pod", entries.to_vec(), json!({})));
    json(&migration.managed_fields(&pod, "me", None).unwrap())
}

#[test]
fn client_side_apply_moves_all_but_finalizers_and_the_annotation() {
    let (finalizers, annotations) = (json!({".": {}, "v:\"a\"": {}}), json!({LAST_APPLIED: {}}));
    let old = updated(
        "kubectl-client-side-apply",
        json!({"f:metadata": {"f:finalizers": finalizers, "f:annotations": annotations}, "f:spec": {"f:os": {"f:name": {}}}}),
    );
    let (mine, other) = (
        entry("me", "v1", json!({"f:spec": {"f:os": {}}})),
        updated("editor", json!({"f:spec": {"f:hostname": {}}})),
    );
    let expected = [
        updated(
            "kubectl-client-side-apply",
            json!({"f:metadata": {"f:finalizers": finalizers}}),
        ),
        entry(
            "me",
            "v1",
            json!({"f:spec": {"f:os": {".": {}, "f:name": {}}}}),
        ),
        other.clone(),
        entry(
            "kubectl-last-applied",
            "v1",
            json!({"f:metadata": {"f:annotations": annotations}}),
        ),
    ];
    assert_eq!(
        migrated(&Migration::client_side_apply(), &[old, mine, other]),
        json!(expected)
    );
    assert_eq!(
        migrated(&Migration::client_side_apply(), &expected),
        Value::Null
    );
    assert_eq!(
        migrated(
            &Migration::from_managers(["kubectl-client-side-apply", "me"]),
            &expected
        ),
        Value::Null
    );
}

#[test]
fn entries_of_other_subresources_and_versions_stay() {
    let fields = json!({"f:spec": {"f:hostname": {}}});
    let mut of_status = entry("old", "v1", fields.clone());
    of_status["subresource"] = "status".into();
    let entries = [
        of_status,
        entry("old", "v2", fields.clone()),
        entry("me", "v1", fields),
    ];
    assert_eq!(
        migrated(&Migration::from_managers(["old"]), &entries),
        Value::Null
    );
}

#[test]
fn a_malformed_entry_is_an_error() {
    let pod: Pod = parse(object(
        "v1",
        "Pod",
        [entry("old", "v1", json!({"spec": {}}))],
        json!({}),
    ));
    let error = Migration::from_managers(["old"])
        .managed_fields(&pod, "me", None)
        .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with(r#"the managedFields entry of "old" is malformed"#),
        "{error}"
    );
}

#[test]
fn from_another_updater_only_what_the_annotation_lists_moves() {
    let fields = json!({"f:metadata": {"f:annotations": {LAST_APPLIED: {}}}, "f:spec": {"f:hostname": {}, "f:nodeName": {}}});
    let mut pod: Pod = parse(object("v1", "Pod", [updated("restore", fields)], json!({})));
    let mut moved_with = |annotation: &str| {
        pod.metadata.annotations =
            Some([(LAST_APPLIED[2..].to_owned(), annotation.to_owned())].into());
        json(
            &Migration::client_side_apply()
                .managed_fields(&pod, "me", None)
                .unwrap(),
        )
    };
    let entries = moved_with(r#"{"spec": {"hostname": "a"}}"#);
    assert_eq!(
        entries[0],
        updated("restore", json!({"f:spec": {"f:nodeName": {}}}))
    );
    assert_eq!(
        entries[1],
        entry("me", "v1", json!({"f:spec": {"f:hostname": {}}}))
    );
    assert_eq!(moved_with("not JSON"), Value::Null);
}

#[test]
fn a_change_of_api_version_needs_the_client() {
    let error = Migration::from_api_versions(["v0"])
        .managed_fields(&Pod::default(), "me", None)
        .unwrap_err();
    assert!(error.to_string().contains("from_api_versions"), "{error}");
}
