//! Requests about custom resources.

use serde_json::{Value, json};

use super::things::Things;
use super::{agree, scalings};
use crate::wire::{APPLY, MERGE, Step};

#[tokio::test]
async fn scaling_a_custom_resource() {
    let mut things = Things::new(json!({})).await;
    let mut steps = vec![things.apply("v1", "a", json!({"size": 2}))];
    steps.extend(scalings(&things.path("v1", "/x")));
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn the_versions_of_a_crd_share_their_objects() {
    let mut things = Things::new(json!({"color": {"type": "string"}})).await;
    let steps = [
        things.apply("v2", "a", json!({"size": 1, "color": "red"})),
        things.apply("v2", "a", json!({"size": 1, "color": "red"})),
        Step::get(things.path("v1", "/x")),
        things.apply("v1", "b", json!({"size": 2})),
        Step::patch(things.path("v1", "/x"), MERGE, json!({"spec": {"size": 3}})),
        things.apply("v1", "a", json!({"size": 3})),
        Step::patch(
            things.path("v2", "/x"),
            MERGE,
            json!({"spec": {"color": "blue"}}),
        ),
        Step::get(things.path("v2", "?fieldSelector=spec.size=3")),
        Step::get(things.path("v2", "?fieldSelector=spec.size!=3")),
        Step::get(things.path("v1", "/x/bogus")),
        Step::patch(
            things.path("v1", "/x"),
            "application/strategic-merge-patch+json",
            json!({}),
        ),
        Step::post(things.path("v1", ""), things.body("v2", json!({}))),
        Step::delete(
            things.path("v2", "/x"),
            json!({"propagationPolicy": "Foreground"}),
        ),
    ];
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn entries_at_a_version_that_the_crd_has_lost() {
    let mut things = Things::new(json!({"color": {"type": "string"}})).await;
    let steps = [
        things.apply("v2", "a", json!({"size": 1})),
        things.apply("v1", "b", json!({"color": "red"})),
    ];
    agree(&mut things.pair, steps).await;
    things.remove_v2().await;
    let object = things.path("v1", "/x");
    let steps = [
        things.apply("v1", "b", json!({"color": "blue"})),
        Step::patch(
            format!("{object}/status"),
            MERGE,
            json!({"status": {"ready": 1}}),
        ),
        Step::patch(&object, MERGE, json!({"spec": {"size": 2}})),
        things.apply("v1", "b", json!({"color": "blue"})),
    ];
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn replacing_an_object_that_has_gone() {
    let mut things = Things::new(json!({})).await;
    let core = format!("/api/v1/namespaces/{}", things.namespace);
    let leases = format!(
        "/apis/coordination.k8s.io/v1/namespaces/{}/leases",
        things.namespace
    );
    let mut steps = Vec::new();
    for metadata in [
        json!({"name": "x", "uid": "gone", "resourceVersion": "7"}),
        json!({"name": "x", "resourceVersion": "7"}),
    ] {
        let mut thing = things.body("v1", json!({}));
        thing["metadata"] = metadata.clone();
        let body = json!({"metadata": metadata, "spec": {"holderIdentity": "me"}});
        steps.extend([
            Step::put(things.path("v1", "/x"), thing.clone()),
            Step::put(things.path("v1", "/x/status"), thing),
            Step::put(format!("{core}/configmaps/x"), body.clone()),
            Step::put(format!("{leases}/x"), body),
        ]);
    }
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn odd_metadata_and_types_of_a_custom_resource() {
    let embedded = json!({"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true});
    let mut things = Things::new(json!({"inner": embedded})).await;
    let object = things.path("v1", "/x?fieldManager=a");
    let with = |pointer: &str, value: Value| {
        let inner = json!({"apiVersion": "v1", "kind": "Thing", "metadata": {}});
        let mut body = things.body("v1", json!({"inner": inner}));
        *body.pointer_mut(pointer).unwrap() = value;
        body
    };
    let mut steps = vec![things.apply("v1", "a", json!({}))];
    for body in [
        with("/kind", json!("Other")),
        with("/kind", json!(null)),
        with("/apiVersion", json!("other/v1")),
        with("/metadata", json!({"name": "x", "labels": {"k": null}})),
        with("/metadata", json!({"name": "x", "labels": {"k": 1}})),
        with(
            "/metadata",
            json!({"name": "x", "labels": null, "bogus": 1}),
        ),
        with(
            "/metadata",
            json!({"name": "x", "finalizers": ["plain"], "generateName": "x-"}),
        ),
        with("/metadata", json!({"name": "x", "finalizers": ["a b"]})),
        with("/spec/inner/kind", json!("")),
        with("/spec/inner/kind", json!("Two words")),
        with("/spec/inner/apiVersion", json!("a/b/c")),
        with(
            "/spec/inner/metadata",
            json!({"name": "a/b", "generateName": "%"}),
        ),
        with(
            "/spec/inner/metadata",
            json!({"name": "A_b", "namespace": "A_b"}),
        ),
        with("/spec/inner/metadata", json!({"creationTimestamp": "noon"})),
        with(
            "/spec/inner/metadata",
            json!({"creationTimestamp": null, "name": "y"}),
        ),
        with("/spec/inner/metadata", json!({"labels": {"a b": "c"}})),
    ] {
        steps.push(Step::patch(
            format!("{object}&force=true"),
            APPLY,
            body.clone(),
        ));
        steps.push(Step::patch(&object, MERGE, body));
    }
    agree(&mut things.pair, steps).await;
}
