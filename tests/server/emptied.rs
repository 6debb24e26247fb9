//! An apply that takes the last entry from a custom resource's map, struct or list.

use kube::ResourceExt;
use kube::api::ApiResource;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Migration};
use serde_json::{Value, json};

use crate::fixtures::*;

async fn install(setup: &Setup) -> ApiResource {
    let keyed = |item| json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], "items": item});
    let mut item = object(json!({"name": {"type": "string"}, "m": string_map()}));
    item["required"] = json!(["name", "m"]);
    let mut nullable = string_map();
    nullable["nullable"] = true.into();
    let mut filled = string_map();
    filled["minProperties"] = 1.into();
    let embedded = json!({"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true});
    let fields = object(json!({
        "n": {"type": "integer", "x-kubernetes-validations": [{"rule": "self < 10"}]},
        "m": string_map(),
        "deep": {"type": "object", "additionalProperties": object(json!({"m": string_map()}))},
        "items": keyed(item),
        "set": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}},
        "nullable": nullable,
        "filled": filled,
        "embedded": embedded,
    }));
    setup
        .install(object(json!({"spec": fields, "status": fields})))
        .await
}

#[tokio::test]
async fn each_container_can_become_empty_and_a_repeat_changes_nothing() {
    let setup = Setup::new().await;
    let rules = install(&setup).await;
    let one = json!({"a.b/c": "1"});
    let items = |first: &Value| json!([{"name": "a", "m": first}, {"name": "b", "m": one}]);
    for (full, emptied) in [
        (json!({"n": 1, "m": one}), json!({"n": 2, "m": {}})),
        (json!({"m": one}), json!({})),
        (
            json!({"deep": {"x.y": {"m": one}}}),
            json!({"deep": {"x.y": {"m": {}}}}),
        ),
        (
            json!({"items": items(&one)}),
            json!({"items": items(&json!({}))}),
        ),
        (json!({"items": items(&one)}), json!({"items": []})),
        (
            json!({"n": 1, "set": ["a"], "nullable": one}),
            json!({"n": 1, "set": [], "nullable": {}}),
        ),
        (json!({"set": ["a"], "m": one}), json!({"set": [], "m": {}})),
    ] {
        // Nobody owns an empty list, and an object that has no entry gets one at its next apply.
        setup
            .applier("other")
            .apply(&dynamic(&rules, json!({})).with_labels([("a", "b")]))
            .await
            .unwrap();
        for (subresource, part) in [("", "spec"), ("status", "status")] {
            let with = |fields: &Value| dynamic(&rules, json!({part: fields}));
            let before = setup
                .me
                .apply_subresource(subresource, &with(&full))
                .await
                .unwrap()
                .object;
            let wanted = with(&emptied);
            let predicted = setup
                .me
                .apply_subresource(subresource, &wanted)
                .dry_run()
                .await
                .unwrap()
                .object;
            assert_eq!(setup.get_dynamic(&rules).await, before);
            let after = setup
                .me
                .apply_subresource(subresource, &wanted)
                .await
                .unwrap()
                .object;
            assert_eq!([&predicted.data[part], &after.data[part]], [&emptied; 2]);
            let repeated = setup
                .me
                .apply_subresource(subresource, &wanted)
                .await
                .unwrap()
                .object;
            assert_eq!(
                repeated.resource_version(),
                after.resource_version(),
                "{emptied}"
            );
            assert!(
                after
                    .managed_fields()
                    .iter()
                    .all(|entry| entry.operation.as_deref() == Some("Apply"))
            );
        }
        setup
            .cluster
            .dynamic_api(&rules)
            .delete("web", &Default::default())
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn no_entry_is_removed_while_the_refusal_has_another_cause() {
    let setup = Setup::new().await;
    let rules = install(&setup).await;
    let full = dynamic(
        &rules,
        json!({"spec": {"n": 1, "m": {"a": "1"}, "filled": {"a": "1"}}}),
    );
    let before = setup.me.apply(&full).await.unwrap().object;
    for spec in [
        json!({"n": 10, "m": {}}),
        json!({"n": 2, "m": {}, "filled": {}}),
    ] {
        assert_fails!(
            setup
                .me
                .apply(&dynamic(&rules, json!({"spec": spec})))
                .await,
            ApplyError::Invalid { .. }
        );
        assert_eq!(setup.get_dynamic(&rules).await, before);
    }
}

#[tokio::test]
async fn a_map_that_its_creator_owns_can_be_left_out() {
    let setup = Setup::new().await;
    let rules = install(&setup).await;
    setup
        .create(
            "creator",
            &dynamic(&rules, json!({"spec": {"n": 1, "m": {}}})),
        )
        .await;
    setup
        .me
        .apply(&dynamic(&rules, json!({"spec": {"m": {"a": "1"}}})))
        .await
        .unwrap();
    let after = setup
        .me
        .apply(&dynamic(&rules, json!({})))
        .await
        .unwrap()
        .object;
    assert_eq!(after.data["spec"], json!({"n": 1, "m": {}}));
    assert_eq!(after.managed_fields().len(), 1);
}

#[tokio::test]
async fn a_migration_can_empty_a_map() {
    let setup = Setup::new().await;
    let rules = install(&setup).await;
    setup
        .applier("old")
        .apply(&dynamic(&rules, json!({"spec": {"m": {"a": "1"}}})))
        .await
        .unwrap();
    let wanted = dynamic(&rules, json!({"spec": {"m": {}}}));
    let after = setup
        .me
        .apply(&wanted)
        .migrate(Migration::from_managers(["old"]))
        .await
        .unwrap()
        .object;
    assert_eq!(after.data["spec"], json!({"m": {}}));
}

#[tokio::test]
async fn empty_metadata_of_an_embedded_resource_is_not_sent() {
    let setup = Setup::new().await;
    let rules = install(&setup).await;
    let embedded = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "part", "labels": {}}});
    let after = setup
        .me
        .apply(&dynamic(&rules, json!({"spec": {"embedded": embedded}})))
        .await
        .unwrap()
        .object;
    assert_eq!(owners(&after, ".spec.embedded.metadata.name"), ["me"]);
    assert!(owners(&after, ".spec.embedded.metadata.labels").is_empty());
}
