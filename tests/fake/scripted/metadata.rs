//! What the server does to the metadata of any kind.

use serde_json::{Value, json};

use super::things::Things;
use super::{Expected, agree};
use crate::wire::{APPLY, JSON_PATCH, MERGE, Step};

/// Sends the steps for a ConfigMap and for a custom resource. `object` makes one with this metadata.
async fn agree_on_both_kinds(steps: impl Fn(&str, &dyn Fn(Value) -> Value) -> Vec<Expected>) {
    let mut things = Things::new(json!({})).await;
    let mut all = Vec::new();
    for (collection, empty) in things.both_kinds(json!({})) {
        let object = |metadata: Value| {
            let mut object = empty.clone();
            object["metadata"] = metadata;
            object["metadata"]["name"] = "x".into();
            object
        };
        all.extend(steps(&collection, &object));
    }
    agree(&mut things.pair, all).await;
}

fn owner(api_version: &str, kind: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "name": "o", "uid": "u"})
}

#[tokio::test]
async fn odd_metadata_is_refused_or_tidied() {
    let twice = json!([owner("v1", "Pod"), owner("v1", "Pod")]);
    // The statuses of a create, an apply that creates, a merge patch and a replace.
    const ACCEPTED: [u16; 4] = [201, 201, 200, 200];
    const REFUSED: [u16; 4] = [422; 4];
    const ONLY_CREATED: [u16; 4] = [201, 201, 422, 422];
    const ONLY_CHANGED: [u16; 4] = [422, 422, 200, 200];
    agree_on_both_kinds(|all, object| {
        let by_kind = |built_in, custom| match all.ends_with("/configmaps") {
            true => built_in,
            false => custom,
        };
        let cases = [
            (by_kind(REFUSED, ONLY_CHANGED), json!({"generateName": "Bad_"})),
            (by_kind(REFUSED, ONLY_CHANGED), json!({"generateName": "a."})),
            (ACCEPTED, json!({"generateName": "a-"})),
            (by_kind(ONLY_CHANGED, ACCEPTED), json!({"generation": -1})),
            (by_kind(REFUSED, ACCEPTED), json!({"finalizers": ["plain"]})),
            (ACCEPTED, json!({"finalizers": ["orphan"]})),
            (REFUSED, json!({"finalizers": ["orphan", "foregroundDeletion"]})),
            (REFUSED, json!({"ownerReferences": [owner("v1", "Event")]})),
            (REFUSED, json!({"ownerReferences": [owner("a/b/c", "Pod")]})),
            (REFUSED, json!({"ownerReferences": [owner("a/", "Pod")]})),
            ([201, 500, 200, 200], json!({"ownerReferences": twice})),
            (ONLY_CREATED, json!({"deletionTimestamp": "2001-01-01T00:00:00Z", "deletionGracePeriodSeconds": 3})),
        ];
        let one = format!("{all}/x?fieldManager=a");
        let clean_up = |code| {
            [
                (code, Step::patch(&one, MERGE, json!({"metadata": {"finalizers": null}}))),
                (code, Step::delete(&one, Value::Null)),
            ]
        };
        let mut steps = Vec::new();
        for ([post, apply, merge, put], metadata) in cases {
            let body = object(metadata);
            for (code, create) in [
                (post, Step::post(all, body.clone())),
                (apply, Step::patch(&one, APPLY, body.clone())),
            ] {
                steps.push((code, create));
                steps.extend(clean_up(if code == 201 { 200 } else { 404 }));
            }
            // A custom resource is replaced only at a resourceVersion.
            let mut replacement = body.clone();
            replacement["metadata"]["resourceVersion"] = "rv-last".into();
            for change in [
                (merge, Step::patch(&one, MERGE, body.clone())),
                (put, Step::put(&one, replacement)),
            ] {
                steps.extend([(201, Step::post(all, object(json!({})))), change]);
                steps.extend(clean_up(200));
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
            (201, Step::post(all, labelled)),
            (422, set("manager", "a\nb")),
            (422, set("manager", &"m".repeat(129))),
            (200, set("manager", "m")),
            (422, set("subresource", &"s".repeat(257))),
        ]
    })
    .await;
}

#[tokio::test]
async fn the_entries_of_an_embedded_resource_are_checked() {
    let schema = json!({"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true});
    let mut things = Things::new(json!({"inner": schema})).await;
    let entries = [
        (422, json!({})),
        (422, json!({"operation": "Other", "fieldsType": "Other"})),
        (
            422,
            json!({"operation": "Apply", "manager": "a\nb", "subresource": "s".repeat(257)}),
        ),
        (201, json!({"operation": "Update", "manager": "m"})),
    ];
    let steps = entries.map(|(code, entry)| {
        let inner =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"managedFields": [entry]}});
        let body = things.body("v1", json!({"inner": inner}));
        (code, Step::post(things.path("v1", ""), body))
    });
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn a_json_patch_takes_what_is_missing_for_null() {
    agree_on_both_kinds(|all, object| {
        let marks = json!({"labels": {"a": "b"}, "annotations": {"a": "b"}});
        let patch = |operation| Step::patch(format!("{all}/x"), JSON_PATCH, json!([operation]));
        vec![
            (201, Step::post(all, object(marks))),
            (
                200,
                patch(json!({"op": "add", "path": "/metadata/annotations"})),
            ),
            (
                200,
                patch(json!({"op": "copy", "from": "/metadata/none", "path": "/metadata/labels"})),
            ),
            // Only `move` needs its source to be there.
            (
                422,
                patch(json!({"op": "move", "from": "/metadata/none", "path": "/metadata/labels"})),
            ),
        ]
    })
    .await;
}
