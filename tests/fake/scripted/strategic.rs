//! Strategic merge patches.

use serde_json::{Value, json};
use testbed::Cluster;

use super::{Expected, agree_about};
use crate::wire::{Pair, Step};

const STRATEGIC: &str = "application/strategic-merge-patch+json";

fn deployments(real: &Cluster) -> String {
    format!("/apis/apps/v1/namespaces/{}/deployments", real.namespace)
}

fn named(names: &str) -> Vec<Value> {
    names.chars().map(|name| json!({"name": name})).collect()
}

fn deployment() -> Value {
    let labels = json!({"app": "x"});
    let container = json!({"name": "x", "image": "x", "args": ["a", "b"], "env": named("ABCD")});
    json!({
        "metadata": {"name": "x", "labels": {"a": "1", "b": "2"}, "finalizers": ["a.b/a", "a.b/b", "a.b/c"]},
        "spec": {
            "replicas": 1,
            "selector": {"matchLabels": labels},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 1}},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    })
}

/// What the patches touch.
fn patched(answer: &Value) -> Value {
    let container = &answer["spec"]["template"]["spec"]["containers"][0];
    let [metadata, spec] = [&answer["metadata"], &answer["spec"]];
    json!([
        [
            &metadata["labels"],
            &metadata["annotations"],
            &metadata["finalizers"]
        ],
        [
            &spec["replicas"],
            &spec["strategy"],
            &answer["status"]["conditions"]
        ],
        [
            &container["args"],
            &container["env"],
            &container["envFrom"],
            &container["ports"]
        ],
    ])
}

fn in_container(mut patch: Value) -> Value {
    patch["name"] = "x".into();
    json!({"spec": {"template": {"spec": {"containers": [patch]}}}})
}

/// Tries each patch on the same Deployment.
async fn agree_on(patches: impl IntoIterator<Item = (u16, Value)>) {
    let real = Cluster::new().await;
    let mut pair = Pair::new(&real, None).await;
    let path = format!("{}/x?dryRun=All", deployments(&real));
    let patches = patches
        .into_iter()
        .map(|(code, patch)| (code, Step::patch(&path, STRATEGIC, patch)));
    let create = (201, Step::post(deployments(&real), deployment()));
    agree_about(&mut pair, [create].into_iter().chain(patches), patched).await;
}

#[tokio::test]
async fn lists_merge_by_key_and_in_the_servers_order() {
    let delete = |name: &str| json!({"name": name, "$patch": "delete"});
    let patches = [
        (200, json!({"args": ["c"]})),
        (200, json!({"env": []})),
        (200, json!({"env": null})),
        (200, json!({"env": [{"name": "C", "value": "1"}]})),
        (200, json!({"env": named("E")})),
        (200, json!({"env": named("DEB")})),
        (200, json!({"env": named("BECE")})),
        (
            200,
            json!({"env": [delete("B"), delete("Z"), {"name": "E", "value": null}]}),
        ),
        (
            200,
            json!({"env": [{"name": "E"}, {"$patch": "replace"}, {"name": "A"}]}),
        ),
        (
            200,
            json!({"ports": [{"containerPort": 1, "protocol": "UDP"}, {"containerPort": 2, "$patch": "delete"}]}),
        ),
        (200, json!({"$setElementOrder/env": named("DCBA")})),
        (200, json!({"$setElementOrder/env": named("CZA")})),
        (
            200,
            json!({"$setElementOrder/env": named("AEC"), "env": named("E")}),
        ),
        (
            200,
            json!({"$setElementOrder/env": named("AE"), "env": [{"name": "E"}, delete("B")]}),
        ),
        (200, json!({"$setElementOrder/env": [], "env": named("E")})),
        (200, json!({"$setElementOrder/args": ["b", "a"]})),
        (
            200,
            json!({"$setElementOrder/ports": [{"containerPort": 1}]}),
        ),
        (200, json!({"$deleteFromPrimitiveList/args": ["a"]})),
        (500, json!({"env": [{"value": "1"}]})),
        (500, json!({"env": [{"$patch": "delete"}]})),
        (500, json!({"env": [{"name": "A", "$patch": "merge"}]})),
        (500, json!({"env": ["A"]})),
        (422, json!({"env": "A"})),
        (
            500,
            json!({"$setElementOrder/env": named("AB"), "env": named("BA")}),
        ),
        (
            500,
            json!({"$setElementOrder/env": named("AB"), "env": named("E")}),
        ),
        (500, json!({"$setElementOrder/env": ["A"]})),
        (500, json!({"$setElementOrder/env": 1})),
        (500, json!({"$setElementOrder/unknown": []})),
        (400, json!({"$setElementOrder": []})),
        (400, json!({"$deleteFromPrimitiveList": []})),
    ];
    agree_on(patches.map(|(code, patch)| (code, in_container(patch)))).await;
}

#[tokio::test]
async fn maps_and_sets_follow_their_directives() {
    let metadata = |patch: Value| json!({"metadata": patch});
    let strategy = |patch: Value| json!({"spec": {"strategy": patch}});
    agree_on([
        (200, json!({})),
        (200, metadata(json!({"labels": {"a": null, "c": "3"}}))),
        (200, metadata(json!({"labels": {"$patch": "replace", "c": "3"}}))),
        (200, metadata(json!({"labels": {"$patch": "delete"}}))),
        (500, metadata(json!({"labels": {"$patch": "other"}}))),
        (200, metadata(json!({"annotations": {"a": null, "c": "3"}}))),
        (200, metadata(json!({"annotations": {"$patch": "replace", "c": "3"}}))),
        (200, metadata(json!({"finalizers": ["a.b/d", "a.b/b", "a.b/d"]}))),
        (200, metadata(json!({"$deleteFromPrimitiveList/finalizers": ["a.b/b", "a.b/z"]}))),
        (200, metadata(json!({"$setElementOrder/finalizers": ["a.b/c", "a.b/d"], "finalizers": ["a.b/d"], "$deleteFromPrimitiveList/finalizers": ["a.b/a"]}))),
        (500, metadata(json!({"finalizers": [1]}))),
        (409, metadata(json!({"resourceVersion": "1"}))),
        (200, strategy(json!({"$retainKeys": ["type"], "type": "Recreate"}))),
        (400, strategy(json!({"$retainKeys": [], "type": "Recreate"}))),
        (400, strategy(json!({"$retainKeys": "type"}))),
        (400, json!([])),
    ])
    .await;
}

#[tokio::test]
async fn status_and_scale_take_a_strategic_patch() {
    let real = Cluster::new().await;
    let mut pair = Pair::new(&real, None).await;
    let patch = |code, rest: &str, body| -> Expected {
        (
            code,
            Step::patch(format!("{}/{rest}", deployments(&real)), STRATEGIC, body),
        )
    };
    let condition = |name: &str, status: &str| json!({"status": {"conditions": [{"type": name, "status": status}]}});
    let steps = [
        (201, Step::post(deployments(&real), deployment())),
        patch(200, "x/status", condition("A", "True")),
        patch(200, "x/status", condition("B", "True")),
        patch(200, "x/status", condition("A", "False")),
        patch(200, "x/scale", json!({"spec": {"replicas": 3}})),
        patch(200, "x", json!({"unknown": 1})),
        patch(422, "x?fieldValidation=Strict", json!({"unknown": 1})),
        patch(404, "y", json!({})),
    ];
    agree_about(&mut pair, steps, patched).await;
}

#[tokio::test]
async fn a_budgets_selector_is_replaced_whole() {
    let real = Cluster::new().await;
    let mut pair = Pair::new(&real, None).await;
    let all = format!(
        "/apis/policy/v1/namespaces/{}/poddisruptionbudgets",
        real.namespace
    );
    let budget = |label: &str| json!({"metadata": {"name": "x"}, "spec": {"selector": {"matchLabels": {label: "1"}}}});
    let steps = [
        (201, Step::post(&all, budget("a"))),
        (200, Step::patch(format!("{all}/x"), STRATEGIC, budget("b"))),
    ];
    agree_about(&mut pair, steps, |answer| answer["spec"].clone()).await;
}
