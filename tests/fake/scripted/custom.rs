//! Requests about custom resources.

use serde_json::{Value, json};

use super::things::Things;
use super::{agree, scalings};
use crate::wire::{APPLY, MERGE, Step};

#[tokio::test]
async fn scaling_a_custom_resource() {
    let mut things = Things::new(json!({})).await;
    let mut steps = vec![(201, things.apply("v1", "a", json!({"size": 2})))];
    // The server cannot apply a custom resource's scale.
    steps.extend(scalings(&things.path("v1", "/x"), 500));
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn the_versions_of_a_crd_share_their_objects() {
    let mut things = Things::new(json!({"color": {"type": "string"}})).await;
    let steps = [
        (
            201,
            things.apply("v2", "a", json!({"size": 1, "color": "red"})),
        ),
        (
            200,
            things.apply("v2", "a", json!({"size": 1, "color": "red"})),
        ),
        (200, Step::get(things.path("v1", "/x"))),
        (409, things.apply("v1", "b", json!({"size": 2}))),
        (
            200,
            Step::patch(things.path("v1", "/x"), MERGE, json!({"spec": {"size": 3}})),
        ),
        (200, things.apply("v1", "a", json!({"size": 3}))),
        (
            200,
            Step::patch(
                things.path("v2", "/x"),
                MERGE,
                json!({"spec": {"color": "blue"}}),
            ),
        ),
        (
            200,
            Step::get(things.path("v2", "?fieldSelector=spec.size=3")),
        ),
        (
            200,
            Step::get(things.path("v2", "?fieldSelector=spec.size!=3")),
        ),
        (404, Step::get(things.path("v1", "/x/bogus"))),
        (
            415,
            Step::patch(
                things.path("v1", "/x"),
                "application/strategic-merge-patch+json",
                json!({}),
            ),
        ),
        (
            400,
            Step::post(things.path("v1", ""), things.body("v2", json!({}))),
        ),
        (
            200,
            Step::delete(
                things.path("v2", "/x"),
                json!({"propagationPolicy": "Foreground"}),
            ),
        ),
    ];
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn entries_at_a_version_that_the_crd_has_lost() {
    let mut things = Things::new(json!({"color": {"type": "string"}})).await;
    let steps = [
        (201, things.apply("v2", "a", json!({"size": 1}))),
        (200, things.apply("v1", "b", json!({"color": "red"}))),
    ];
    agree(&mut things.pair, steps).await;
    things.remove_v2().await;
    let object = things.path("v1", "/x");
    let steps = [
        (500, things.apply("v1", "b", json!({"color": "blue"}))),
        (
            200,
            Step::patch(
                format!("{object}/status"),
                MERGE,
                json!({"status": {"ready": 1}}),
            ),
        ),
        (
            200,
            Step::patch(&object, MERGE, json!({"spec": {"size": 2}})),
        ),
        // Those patches dropped every entry, so the color now belongs to `before-first-apply`.
        (409, things.apply("v1", "b", json!({"color": "blue"}))),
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
    // A PUT can create a Lease, unless it names a uid.
    for (of_lease, metadata) in [
        (
            409,
            json!({"name": "x", "uid": "gone", "resourceVersion": "7"}),
        ),
        (201, json!({"name": "x", "resourceVersion": "7"})),
    ] {
        let mut thing = things.body("v1", json!({}));
        thing["metadata"] = metadata.clone();
        let body = json!({"metadata": metadata, "spec": {"holderIdentity": "me"}});
        steps.extend([
            (404, Step::put(things.path("v1", "/x"), thing.clone())),
            (404, Step::put(things.path("v1", "/x/status"), thing)),
            (404, Step::put(format!("{core}/configmaps/x"), body.clone())),
            (of_lease, Step::put(format!("{leases}/x"), body)),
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
    let mut steps = vec![(201, things.apply("v1", "a", json!({})))];
    for (of_apply, of_merge, body) in [
        (400, 422, with("/kind", json!("Other"))),
        (400, 422, with("/kind", json!(null))),
        (400, 422, with("/apiVersion", json!("other/v1"))),
        (
            200,
            200,
            with("/metadata", json!({"name": "x", "labels": {"k": null}})),
        ),
        (
            500,
            422,
            with("/metadata", json!({"name": "x", "labels": {"k": 1}})),
        ),
        (
            500,
            200,
            with(
                "/metadata",
                json!({"name": "x", "labels": null, "bogus": 1}),
            ),
        ),
        (
            200,
            200,
            with(
                "/metadata",
                json!({"name": "x", "finalizers": ["plain"], "generateName": "x-"}),
            ),
        ),
        (
            422,
            422,
            with("/metadata", json!({"name": "x", "finalizers": ["a b"]})),
        ),
        (422, 422, with("/spec/inner/kind", json!(""))),
        (422, 422, with("/spec/inner/kind", json!("Two words"))),
        (422, 422, with("/spec/inner/apiVersion", json!("a/b/c"))),
        (
            422,
            422,
            with(
                "/spec/inner/metadata",
                json!({"name": "a/b", "generateName": "%"}),
            ),
        ),
        (
            422,
            422,
            with(
                "/spec/inner/metadata",
                json!({"name": "A_b", "namespace": "A_b"}),
            ),
        ),
        (
            422,
            422,
            with("/spec/inner/metadata", json!({"creationTimestamp": "noon"})),
        ),
        (
            200,
            200,
            with(
                "/spec/inner/metadata",
                json!({"creationTimestamp": null, "name": "y"}),
            ),
        ),
        (
            422,
            422,
            with("/spec/inner/metadata", json!({"labels": {"a b": "c"}})),
        ),
    ] {
        let forced = format!("{object}&force=true");
        steps.push((of_apply, Step::patch(forced, APPLY, body.clone())));
        steps.push((of_merge, Step::patch(&object, MERGE, body)));
    }
    agree(&mut things.pair, steps).await;
}
