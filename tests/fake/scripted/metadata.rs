//! What the server does to the metadata of any kind.

use serde_json::{Value, json};

use super::agree;
use super::things::Things;
use crate::wire::{APPLY, JSON_PATCH, MERGE, Step};

/// Sends the steps for a ConfigMap and for a custom resource. `object` makes one with this metadata.
async fn agree_on_both_kinds(steps: impl Fn(&str, &dyn Fn(Value) -> Value) -> Vec<Step>) {
    let mut things = Things::new(json!({})).await;
    for (collection, empty) in things.both_kinds(json!({})) {
        let object = |metadata: Value| {
            let mut object = empty.clone();
            object["metadata"] = metadata;
            object["metadata"]["name"] = "x".into();
            object
        };
        agree(&mut things.pair, steps(&collection, &object)).await;
    }
}

fn owner(api_version: &str, kind: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "name": "o", "uid": "u"})
}

#[tokio::test]
async fn odd_metadata_is_refused_or_tidied() {
    let twice = json!([owner("v1", "Pod"), owner("v1", "Pod")]);
    let cases = [
        json!({"generateName": "Bad_"}),
        json!({"generateName": "a."}),
        json!({"generateName": "a-"}),
        json!({"generation": -1}),
        json!({"finalizers": ["plain"]}),
        json!({"finalizers": ["orphan"]}),
        json!({"finalizers": ["orphan", "foregroundDeletion"]}),
        json!({"ownerReferences": [owner("v1", "Event")]}),
        json!({"ownerReferences": [owner("a/b/c", "Pod")]}),
        json!({"ownerReferences": [owner("a/", "Pod")]}),
        json!({"ownerReferences": twice}),
        json!({"deletionTimestamp": "2001-01-01T00:00:00Z", "deletionGracePeriodSeconds": 3}),
    ];
    agree_on_both_kinds(|all, object| {
        let one = format!("{all}/x?fieldManager=a");
        let mut steps = Vec::new();
        for body in cases.clone().map(object) {
            let clean_up = [
                Step::patch(&one, MERGE, json!({"metadata": {"finalizers": null}})),
                Step::delete(&one, Value::Null),
            ];
            for create in [
                Step::post(all, body.clone()),
                Step::patch(&one, APPLY, body.clone()),
            ] {
                steps.push(create);
                steps.extend(clean_up.clone());
            }
            for change in [
                Step::patch(&one, MERGE, body.clone()),
                Step::put(&one, body.clone()),
            ] {
                steps.extend([Step::post(all, object(json!({}))), change]);
                steps.extend(clean_up.clone());
            }
        }
        steps
    })
    .await;
}

#[tokio::test]
async fn a_written_entry_needs_a_valid_owner() {
    agree_on_both_kinds(|all, object| {
        let labelled = object(json!({"labels": {"a": "b"}}));
        let set = |field: &str, value: &str| {
            let path = format!("/metadata/managedFields/0/{field}");
            let operation = json!({"op": "add", "path": path, "value": value});
            Step::patch(format!("{all}/x"), JSON_PATCH, json!([operation]))
        };
        vec![
            Step::post(all, labelled),
            set("manager", "a\nb"),
            set("manager", &"m".repeat(129)),
            set("manager", "m"),
            set("subresource", &"s".repeat(257)),
        ]
    })
    .await;
}

#[tokio::test]
async fn the_entries_of_an_embedded_resource_are_checked() {
    let schema = json!({"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true});
    let mut things = Things::new(json!({"inner": schema})).await;
    let entries = [
        json!({}),
        json!({"operation": "Other", "fieldsType": "Other"}),
        json!({"operation": "Apply", "manager": "a\nb", "subresource": "s".repeat(257)}),
        json!({"operation": "Update", "manager": "m"}),
    ];
    let steps = entries.map(|entry| {
        let inner =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"managedFields": [entry]}});
        Step::post(
            things.path("v1", ""),
            things.body("v1", json!({"inner": inner})),
        )
    });
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn a_json_patch_takes_what_is_missing_for_null() {
    agree_on_both_kinds(|all, object| {
        let marks = json!({"labels": {"a": "b"}, "annotations": {"a": "b"}});
        let patch = |operation| Step::patch(format!("{all}/x"), JSON_PATCH, json!([operation]));
        vec![
            Step::post(all, object(marks)),
            patch(json!({"op": "add", "path": "/metadata/annotations"})),
            patch(json!({"op": "copy", "from": "/metadata/none", "path": "/metadata/labels"})),
            patch(json!({"op": "move", "from": "/metadata/none", "path": "/metadata/labels"})),
        ]
    })
    .await;
}
