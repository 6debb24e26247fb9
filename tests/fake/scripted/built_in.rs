//! Requests about built-in kinds.

use serde_json::{Value, json};
use testbed::Cluster;

use super::{agree, agree_about, scalings};
use crate::wire::{APPLY, JSON, JSON_PATCH, MERGE, Pair, Step};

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
    let steps = [(201, apply)].into_iter().chain(scalings(&object, 200));
    let undefaulted = |answer: &Value| {
        json!([
            answer["metadata"],
            answer["spec"]["replicas"],
            answer["status"]
        ])
    };
    agree_about(&mut pair, steps, undefaulted).await;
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
        (201, create(json!({"name": "x"}))),
        (422, create(json!({}))),
        (422, create(json!({"name": "Upper"}))),
        (500, create(json!({"name": "y", "resourceVersion": "7"}))),
        (422, create(json!({"name": "y", "labels": {"a b": "c"}}))),
        (422, create(json!({"name": "y", "labels": {"a": "b/c"}}))),
        (400, create(json!({"name": "y", "labels": {"a": 1}}))),
        (
            422,
            create(json!({"name": "y", "annotations": {"a/b/c": ""}})),
        ),
        (
            422,
            create(json!({"name": "y", "ownerReferences": [owner("p"), owner("q")]})),
        ),
        (
            422,
            create(json!({"name": "y", "ownerReferences": [owner("")]})),
        ),
        (400, create(json!(7))),
        (400, Step::post(&all, json!("{"))),
        (400, Step::post(&all, json!([]))),
        (
            400,
            Step::post(&all, json!({"kind": "Secret", "metadata": {"name": "y"}})),
        ),
        (
            400,
            Step::post(
                format!("{all}?fieldValidation=Strict"),
                json!({"metadata": {"name": "y"}, "bogus": 1}),
            ),
        ),
        (
            422,
            Step::post(
                format!("{all}?fieldValidation=Bogus&dryRun=Some"),
                json!({}),
            ),
        ),
        (
            422,
            Step::post(format!("{all}?fieldManager=a%0Ab"), json!({})),
        ),
        (405, Step::post(&one, json!({}))),
        (415, Step::new("POST", &all, "text/plain", json!({}))),
        (
            500,
            Step::put(
                &one,
                json!({"metadata": {"name": "x", "resourceVersion": "new"}}),
            ),
        ),
        (
            422,
            Step::put(
                &one,
                json!({"metadata": {"name": "x", "deletionTimestamp": "2020-01-01T00:00:00Z"}}),
            ),
        ),
        (415, Step::patch(&one, JSON, json!({}))),
        (400, Step::patch(&one, MERGE, json!([]))),
        (422, Step::patch(&one, MERGE, json!({"data": 1}))),
        (400, Step::patch(&one, MERGE, json!({"metadata": null}))),
        (
            422,
            Step::patch(
                format!("{one}?fieldValidation=Strict"),
                MERGE,
                json!({"bogus": 1}),
            ),
        ),
        (400, Step::patch(&one, JSON_PATCH, json!({}))),
        (
            422,
            Step::patch(&one, JSON_PATCH, json!([{"op": "bogus", "path": "/data"}])),
        ),
        (
            200,
            Step::patch(
                &one,
                JSON_PATCH,
                json!([{"op": "test", "path": "/metadata/finalizers", "value": null}]),
            ),
        ),
        (
            200,
            Step::patch(
                &one,
                JSON_PATCH,
                json!([{"op": "replace", "path": "/data", "value": {"a": "b"}}]),
            ),
        ),
        (400, apply(json!("["))),
        (
            200,
            apply(json!(
                "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x}\ndata:\n  k: v\n"
            )),
        ),
        (500, configuration("metadata", json!("x"))),
        (500, configuration("binaryData", json!({"k": "?"}))),
        (200, configuration("data", json!({"k": null}))),
        (404, Step::get(format!("{one}/status"))),
        (404, Step::get("/api/v1/bogus")),
        (404, Step::get("/api/v1/configmaps/x")),
        (400, Step::get(format!("{all}?labelSelector=a%20in%20b"))),
        (400, Step::get(format!("{all}?fieldSelector=a"))),
        (400, Step::get(format!("{all}?limit=many"))),
        (400, Step::get(format!("{all}?timeoutSeconds=long"))),
        (400, Step::get(format!("{all}?continue=bogus"))),
        (400, Step::get(format!("{all}?resourceVersion=new"))),
        (422, Step::get(format!("{all}?resourceVersionMatch=Exact"))),
        (
            422,
            Step::get(format!("{all}?watch=1&sendInitialEvents=true")),
        ),
        (
            422,
            Step::delete(&one, json!({"propagationPolicy": "Bogus"})),
        ),
        (500, Step::delete(&one, json!("{"))),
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
        (201, create("c", json!({"k": "1"}))),
        (201, create("a", json!({"k": "2", "l": ""}))),
        (201, create("b", json!({}))),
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
        steps.push((200, Step::get(format!("{all}?labelSelector={labels}"))));
    }
    steps.extend([
        (
            200,
            Step::get(format!("{all}?fieldSelector=metadata.name!=a")),
        ),
        (200, Step::get(format!("{all}?limit=2"))),
        (
            200,
            Step::delete(format!("{all}/b"), json!({"propagationPolicy": "Orphan"})),
        ),
        (
            200,
            Step::delete(
                format!("{all}/b"),
                json!({"propagationPolicy": "Foreground"}),
            ),
        ),
        (
            200,
            Step::delete(
                format!("{all}/b"),
                json!({"propagationPolicy": "Background"}),
            ),
        ),
        (
            200,
            Step::delete(format!("{all}?labelSelector=l"), Value::Null),
        ),
        (200, Step::get(&all)),
        (403, Step::delete("/api/v1/namespaces/default", Value::Null)),
    ]);
    let mut pair = Pair::new(&real, None).await;
    agree(&mut pair, steps).await;

    let pod = format!("{namespace}/pods/x");
    let spec = json!({"nodeName": "n", "containers": [{"name": "x", "image": "x"}]});
    let steps = [
        (
            201,
            Step::post(
                format!("{namespace}/pods"),
                json!({"metadata": {"name": "x"}, "spec": spec}),
            ),
        ),
        (200, Step::delete(&pod, Value::Null)),
        (200, Step::get(&pod)),
        (200, Step::delete(&pod, json!({"gracePeriodSeconds": 0}))),
        (404, Step::get(&pod)),
        (200, Step::delete(&namespace, Value::Null)),
    ];
    let deletion = |answer: &Value| {
        json!(
            ["deletionTimestamp", "deletionGracePeriodSeconds"]
                .map(|field| &answer["metadata"][field])
        )
    };
    agree_about(&mut pair, steps, deletion).await;
}

#[tokio::test]
async fn a_body_whose_spelling_matters_gets_a_501() {
    let real = Cluster::new().await;
    let pair = Pair::new(&real, None).await;
    let object = format!("/api/v1/namespaces/{}/configmaps/x", real.namespace);

    for (data, matters) in [
        (
            r#""k": "a\\/b\u00e9\\ud83d", "l" : "\": ""#.to_owned(),
            false,
        ),
        (r#""k": "a\/b""#.to_owned(), true),
        (r#""k": "\ud83d\ude00""#.to_owned(), true),
        ("\"k\": \"a\u{7f}b\"".to_owned(), true),
        (r#""k": "a", "k": "b""#.to_owned(), true),
        ("k: a, k: b".to_owned(), true),
        ("<<: {k: a}, k: b".to_owned(), true),
        ("<<: {k: a}, l: b".to_owned(), false),
        (format!(r#""{}": """#, "k".repeat(1023)), true),
    ] {
        let body = format!(
            r#"{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "x"}}, "data": {{{data}}}}}"#
        );
        let path = format!("{object}?fieldManager=a&fieldValidation=Strict&dryRun=All");
        let [(real, _), (fake, _)] = pair.send(&Step::patch(path, APPLY, body.into())).await;
        assert_eq!(
            (real, fake),
            if matters { (400, 501) } else { (201, 201) },
            "{data}"
        );
    }
}
