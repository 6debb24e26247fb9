//! Requests about custom resources.

use serde_json::{Value, json};
use testbed::Cluster;

use super::{agree, scalings};
use crate::wire::{APPLY, MERGE, Pair, Step};

/// A CRD of two versions, in a group that is the test's own.
fn crd(group: &str, spec: &Value) -> Value {
    let status = json!({"type": "object", "properties": {"ready": {"type": "integer"}}});
    let version = |name: &str| {
        json!({
            "name": name,
            "served": true,
            "storage": name == "v1",
            "schema": {"openAPIV3Schema": {
                "type": "object",
                "properties": {"spec": {"type": "object", "properties": spec}, "status": status},
            }},
            "subresources": {
                "status": {},
                "scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.ready"},
            },
            "selectableFields": [{"jsonPath": ".spec.size"}],
        })
    };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("things.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Thing", "plural": "things"},
            "versions": [version("v1"), version("v2")],
        },
    })
}

struct Things {
    pair: Pair,
    group: String,
    namespace: String,
}

impl Things {
    async fn new(mut spec: Value) -> Self {
        let real = Cluster::new().await;
        let group = format!("{}.example.com", real.namespace);
        spec["size"] = json!({"type": "integer"});
        let crd = crd(&group, &spec);
        real.install(&crd).await;
        Self {
            pair: Pair::new(&real, Some(&crd)).await,
            group,
            namespace: real.namespace,
        }
    }

    fn path(&self, version: &str, rest: &str) -> String {
        format!(
            "/apis/{}/{version}/namespaces/{}/things{rest}",
            self.group, self.namespace
        )
    }

    fn body(&self, version: &str, spec: Value) -> Value {
        let api_version = format!("{}/{version}", self.group);
        json!({"apiVersion": api_version, "kind": "Thing", "metadata": {"name": "x"}, "spec": spec})
    }

    fn apply(&self, version: &str, manager: &str, spec: Value) -> Step {
        let path = self.path(version, &format!("/x?fieldManager={manager}"));
        Step::patch(path, APPLY, self.body(version, spec))
    }
}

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
async fn a_custom_resource_is_validated() {
    let mut things = Things::new(json!({
        "mode": {"type": "string", "enum": ["on", "off"]},
        "maybe": {"type": "string", "enum": ["on", null], "nullable": true},
        "count": {"type": "integer", "minimum": 0, "maximum": 9, "exclusiveMaximum": true},
        "small": {"type": "integer", "format": "int32"},
        "word": {"type": "string", "minLength": 2, "maxLength": 3},
        "few": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 2},
        "when": {"type": "string", "format": "date-time"},
        "open": {"type": "object", "additionalProperties": true},
        "keyed": {
            "type": "array",
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["name"],
            "items": {"type": "object", "properties": {"name": {"type": "string", "default": ""}, "a": {"type": "integer"}}},
        },
    }))
    .await;
    let specs = [
        json!({"mode": "on", "count": 0, "word": "éé", "few": ["a"], "when": "2020-01-01T00:00:00Z"}),
        json!({"mode": "dim"}),
        json!({"mode": null}),
        json!({"maybe": null}),
        json!({"count": -1, "word": "a", "few": []}),
        json!({"count": 9, "word": "abcd", "few": ["a", "b", "c"]}),
        json!({"size": 1.5}),
        json!({"small": 1_u64 << 40}),
        json!({"when": "noon"}),
        json!({"open": {"a": 1, "b": {"c": 1}, "d": null}}),
        json!({"keyed": [{"a": 1}]}),
        json!({"keyed": [{"a": 2}]}),
    ];
    let steps = specs.map(|spec| things.apply("v1", "a", spec));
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
