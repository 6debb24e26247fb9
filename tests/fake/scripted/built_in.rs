//! Requests about built-in kinds.

use serde_json::{Value, json};
use testbed::Cluster;

use super::{agree, scalings};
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
        Step::get(format!("{all}?timeoutSeconds=long")),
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
