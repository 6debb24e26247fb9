//! What no recorded history shows, beside the real server.

use serde_json::{Value, json};
use testbed::Cluster;

use crate::wire::{APPLY, JSON, JSON_PATCH, MERGE, Pair, Step};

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

async fn agree(pair: &mut Pair, steps: impl IntoIterator<Item = Step>) {
    for step in steps {
        pair.ask(step).await;
    }
    pair.assert_same();
}

fn scale(replicas: i32) -> Value {
    json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": "x"}, "spec": {"replicas": replicas}})
}

/// The steps of scaling `object`, each followed by a look at it.
fn scalings(object: &str) -> Vec<Step> {
    let by = |manager: &str| format!("{object}/scale?fieldManager={manager}");
    let steps = [
        Step::get(by("reader")),
        Step::patch(by("h"), APPLY, scale(2)),
        Step::patch(by("h"), APPLY, scale(3)),
        Step::patch(by("h&force=true"), APPLY, scale(3)),
        Step::patch(by("u"), MERGE, json!({"spec": {"replicas": 4}})),
        Step::patch(by("h"), APPLY, scale(5)),
        Step::put(by("v"), scale(6)),
        Step::put(by("v"), scale(7)),
        Step::put(by("v"), scale(-1)),
        Step::patch(
            by("u"),
            MERGE,
            json!({"metadata": {"resourceVersion": "rv-1"}}),
        ),
        Step::put(by("v"), scale(0)),
        Step::patch(by("h"), APPLY, scale(1)),
        Step::patch(by("u"), MERGE, json!({"spec": {"replicas": 1}})),
    ];
    steps
        .into_iter()
        .flat_map(|step| [step, Step::get(object)])
        .collect()
}

#[tokio::test]
async fn scaling_a_custom_resource() {
    let mut things = Things::new(json!({})).await;
    let mut steps = vec![things.apply("v1", "a", json!({"size": 2}))];
    steps.extend(scalings(&things.path("v1", "/x")));
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn scaling_a_deployment() {
    let real = Cluster::new().await;
    let mut pair = Pair::new(&real, None).await;
    let labels = json!({"app": "x", "tier": "web"});
    let body = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "x"}, "spec": {
        "replicas": 2,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "x", "image": "x"}]}},
    }});
    let object = format!("/apis/apps/v1/namespaces/{}/deployments/x", real.namespace);
    let apply = Step::patch(format!("{object}?fieldManager=a"), APPLY, body);
    for step in [apply].into_iter().chain(scalings(&object)) {
        let undefaulted = |answer: &Value| {
            json!([
                answer["metadata"],
                answer["spec"]["replicas"],
                answer["status"]
            ])
        };
        pair.ask_about(step, undefaulted).await;
    }
    pair.assert_same();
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
async fn malformed_requests_get_the_servers_errors() {
    let real = Cluster::new().await;
    let all = format!("/api/v1/namespaces/{}/configmaps", real.namespace);
    let one = format!("{all}/x");
    let create = |metadata: Value| Step::post(&all, json!({"metadata": metadata}));
    let owner = |uid: &str| json!({"apiVersion": "v1", "kind": "Pod", "name": uid, "uid": uid, "controller": true});
    let apply = |body: Value| Step::patch(format!("{one}?fieldManager=a"), APPLY, body);
    let configuration = |field: &str, value: Value| {
        apply(
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x"}, field: value}),
        )
    };
    let steps = [
        create(json!({"name": "x"})),
        create(json!({})),
        create(json!({"name": "Upper"})),
        create(json!({"name": "y", "resourceVersion": "7"})),
        create(json!({"name": "y", "labels": {"a b": "c"}})),
        create(json!({"name": "y", "labels": {"a": "b/c"}})),
        create(json!({"name": "y", "labels": {"a": 1}})),
        create(json!({"name": "y", "annotations": {"a/b/c": ""}})),
        create(json!({"name": "y", "ownerReferences": [owner("p"), owner("q")]})),
        create(json!({"name": "y", "ownerReferences": [owner("")]})),
        create(json!(7)),
        Step::post(&all, json!("{")),
        Step::post(&all, json!([])),
        Step::post(&all, json!({"kind": "Secret", "metadata": {"name": "y"}})),
        Step::post(
            format!("{all}?fieldValidation=Strict"),
            json!({"metadata": {"name": "y"}, "bogus": 1}),
        ),
        Step::post(
            format!("{all}?fieldValidation=Bogus&dryRun=Some"),
            json!({}),
        ),
        Step::post(format!("{all}?fieldManager=a%0Ab"), json!({})),
        Step::post(&one, json!({})),
        Step::new("POST", &all, "text/plain", json!({})),
        Step::put(
            &one,
            json!({"metadata": {"name": "x", "resourceVersion": "new"}}),
        ),
        Step::put(
            &one,
            json!({"metadata": {"name": "x", "deletionTimestamp": "2020-01-01T00:00:00Z"}}),
        ),
        Step::patch(&one, JSON, json!({})),
        Step::patch(&one, MERGE, json!([])),
        Step::patch(&one, MERGE, json!({"data": 1})),
        Step::patch(&one, MERGE, json!({"metadata": null})),
        Step::patch(
            format!("{one}?fieldValidation=Strict"),
            MERGE,
            json!({"bogus": 1}),
        ),
        Step::patch(&one, JSON_PATCH, json!({})),
        Step::patch(&one, JSON_PATCH, json!([{"op": "bogus", "path": "/data"}])),
        Step::patch(
            &one,
            JSON_PATCH,
            json!([{"op": "test", "path": "/metadata/finalizers", "value": null}]),
        ),
        Step::patch(
            &one,
            JSON_PATCH,
            json!([{"op": "replace", "path": "/data", "value": {"a": "b"}}]),
        ),
        apply(json!("[")),
        apply(json!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x}\ndata:\n  k: v\n"
        )),
        configuration("metadata", json!("x")),
        configuration("binaryData", json!({"k": "?"})),
        configuration("data", json!({"k": null})),
        Step::get(format!("{one}/status")),
        Step::get("/api/v1/bogus"),
        Step::get("/api/v1/configmaps/x"),
        Step::get(format!("{all}?labelSelector=a%20in%20b")),
        Step::get(format!("{all}?fieldSelector=a")),
        Step::get(format!("{all}?limit=many")),
        Step::get(format!("{all}?continue=bogus")),
        Step::get(format!("{all}?resourceVersion=new")),
        Step::get(format!("{all}?resourceVersionMatch=Exact")),
        Step::get(format!("{all}?watch=1&sendInitialEvents=true")),
        Step::delete(&one, json!({"propagationPolicy": "Bogus"})),
        Step::delete(&one, json!("{")),
    ];
    agree(&mut Pair::new(&real, None).await, steps).await;
}

#[tokio::test]
async fn selecting_and_deleting() {
    let real = Cluster::new().await;
    let namespace = format!("/api/v1/namespaces/{}", real.namespace);
    let all = format!("{namespace}/configmaps");
    let create = |name: &str, labels: Value| {
        Step::post(&all, json!({"metadata": {"name": name, "labels": labels}}))
    };
    let mut steps = vec![
        create("c", json!({"k": "1"})),
        create("a", json!({"k": "2", "l": ""})),
        create("b", json!({})),
    ];
    for labels in [
        "k",
        "!k",
        "k=1",
        "k==1",
        "k!=1",
        "l=",
        "k+in+(1,2),!l",
        "k+notin+(1)",
        "k%3E1",
        "k%3C2",
    ] {
        steps.push(Step::get(format!("{all}?labelSelector={labels}")));
    }
    steps.extend([
        Step::get(format!("{all}?fieldSelector=metadata.name!=a")),
        Step::get(format!("{all}?limit=2")),
        Step::delete(format!("{all}/b"), json!({"propagationPolicy": "Orphan"})),
        Step::delete(
            format!("{all}/b"),
            json!({"propagationPolicy": "Foreground"}),
        ),
        Step::delete(
            format!("{all}/b"),
            json!({"propagationPolicy": "Background"}),
        ),
        Step::delete(format!("{all}?labelSelector=l"), Value::Null),
        Step::get(&all),
        Step::delete("/api/v1/namespaces/default", Value::Null),
    ]);
    let mut pair = Pair::new(&real, None).await;
    agree(&mut pair, steps).await;

    let pod = format!("{namespace}/pods/x");
    let spec = json!({"nodeName": "n", "containers": [{"name": "x", "image": "x"}]});
    for step in [
        Step::post(
            format!("{namespace}/pods"),
            json!({"metadata": {"name": "x"}, "spec": spec}),
        ),
        Step::delete(&pod, Value::Null),
        Step::get(&pod),
        Step::delete(&pod, json!({"gracePeriodSeconds": 0})),
        Step::get(&pod),
        Step::delete(&namespace, Value::Null),
    ] {
        let deletion = |answer: &Value| {
            json!(
                ["deletionTimestamp", "deletionGracePeriodSeconds"]
                    .map(|field| &answer["metadata"][field])
            )
        };
        pair.ask_about(step, deletion).await;
    }
    pair.assert_same();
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
