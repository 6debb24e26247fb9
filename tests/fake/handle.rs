//! What a test does with the cluster itself.

use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{DeleteParams, PostParams};
use kube::{Api, ResourceExt};
use kube_apply::api::core::v1::{ConfigMapApply, SecretApply};
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, Outcome};
use serde_json::{Value, json};

use crate::wire::{APPLY, MERGE, Step, install, widget_crd};

const WIDGET: &str = "/apis/example.com/v1/namespaces/default/widgets/x";

fn settings(mode: &str) -> ConfigMapApply {
    ConfigMapApply::new("settings", "default").with_data([("mode", mode)])
}

fn apply_widget(manager: &str, finalizers: &[&str], spec: Value) -> Step {
    let metadata = json!({"name": "x", "finalizers": finalizers});
    let body = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": spec});
    Step::patch(format!("{WIDGET}?fieldManager={manager}"), APPLY, body)
}

#[tokio::test]
async fn writes_are_the_requests_that_ask_for_a_change() {
    let cluster = FakeCluster::new();
    let applier = Applier::new(cluster.client(), "me").unwrap();
    let first = applier.apply(&settings("fast")).await.unwrap().object;
    let idle = applier.apply(&settings("fast")).await.unwrap().object;
    assert_eq!(first, idle);
    let writes = cluster.writes();
    assert_eq!(writes.len(), 2);

    let skipped = applier
        .apply(&settings("fast"))
        .if_changed(Some(&idle))
        .await
        .unwrap();
    assert_eq!(skipped.outcome, Outcome::Skipped);
    let api = Api::<ConfigMap>::default_namespaced(cluster.client());
    api.delete("settings", &DeleteParams::default().dry_run())
        .await
        .unwrap();
    api.get("settings").await.unwrap();
    assert_eq!(cluster.writes(), writes);
    assert_eq!(cluster.requests().len(), 4);
}

#[tokio::test]
async fn a_request_does_not_show_its_body() {
    let cluster = FakeCluster::new();
    let secret = SecretApply::new("s", "default").with_string_data([("k", "hunter2")]);
    let applied = Applier::new(cluster.client(), "me")
        .unwrap()
        .apply(&secret)
        .await
        .unwrap();
    assert_eq!(applied.object.data.unwrap()["k"].0, b"hunter2");
    let [request] = &cluster.writes()[..] else {
        panic!("expected one write")
    };
    assert!(String::from_utf8_lossy(request.body()).contains("aHVudGVyMg=="));
    assert_eq!(format!("{request:?}"), format!("PATCH {}", request.uri()));
}

#[tokio::test]
async fn each_fault_fails_one_matching_request() {
    let cluster = FakeCluster::new();
    install(&cluster, &widget_crd());
    for code in [503, 429, 200] {
        cluster.fail_next(|request| request.method() == "PATCH", code);
    }
    let mut codes = Vec::new();
    for _ in 0..4 {
        for step in [apply_widget("a", &[], json!({})), Step::get(WIDGET)] {
            codes.push(step.send(&cluster.client()).await.0);
        }
    }
    assert_eq!(codes, [503, 404, 429, 404, 500, 404, 201, 200]);
}

#[tokio::test]
async fn clusters_share_nothing_and_answer_alike() {
    let mut objects = Vec::new();
    for cluster in [FakeCluster::new(), FakeCluster::new()] {
        let api = Api::<ConfigMap>::default_namespaced(cluster.client());
        let unnamed = serde_json::from_value(json!({"metadata": {"generateName": "x-"}})).unwrap();
        objects.push(api.create(&PostParams::default(), &unnamed).await.unwrap());
        let default = Api::<Namespace>::all(cluster.client())
            .get("default")
            .await
            .unwrap();
        assert_ne!(default.resource_version().unwrap(), "1");
    }
    assert_eq!(objects[0], objects[1]);
}

#[tokio::test]
async fn the_clock_moves_when_it_is_set() {
    let cluster = FakeCluster::new();
    let applier = Applier::new(cluster.client(), "me").unwrap();
    applier.apply(&settings("fast")).await.unwrap();
    cluster.set_time("2030-05-06T07:08:09.5Z".parse().unwrap());
    let mut times = Vec::new();
    for mode in ["fast", "safe"] {
        let metadata = json!(
            applier
                .apply(&settings(mode))
                .await
                .unwrap()
                .object
                .metadata
        );
        assert_eq!(metadata["creationTimestamp"], "2026-01-01T00:00:00Z");
        times.push(metadata["managedFields"][0]["time"].clone());
    }
    assert_eq!(times, ["2026-01-01T00:00:00Z", "2030-05-06T07:08:09Z"]);
}

#[tokio::test]
async fn what_is_not_modelled_gets_a_501_that_names_it() {
    let client = FakeCluster::new().client();
    let pod = "/api/v1/namespaces/default/pods/x";
    let scalers = |version| {
        format!("/apis/autoscaling/{version}/namespaces/default/horizontalpodautoscalers")
    };
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "x"});
    let spec = json!({"scaleTargetRef": target, "maxReplicas": 1});
    let created = Step::post(
        scalers("v2"),
        json!({"metadata": {"name": "x"}, "spec": spec}),
    )
    .send(&client)
    .await;
    assert_eq!(created.0, 201);
    for (step, named) in [
        (Step::get(format!("{pod}/exec?command=ls")), "pods/exec"),
        (Step::get(format!("{pod}/log")), "pods/log"),
        (
            Step::get("/api/v1/pods?fieldSelector=spec.nodeName=a%5C,b"),
            "escape",
        ),
        (Step::get(scalers("v1")), "conversion"),
        (Step::get("/openapi/v3"), "/openapi/v3"),
        (Step::new("HEAD", pod, "", json!(null)), "HEAD"),
        (
            Step::post("/apis/authentication.k8s.io/v1/tokenreviews", json!({})),
            "authentication.k8s.io",
        ),
    ] {
        let (code, status) = step.send(&client).await;
        assert_eq!(code, 501, "{step}");
        assert!(
            status["message"].as_str().unwrap().contains(named),
            "{status}"
        );
    }
}

#[tokio::test]
async fn a_bound_that_overflows_in_go_gets_a_501() {
    let cluster = FakeCluster::new();
    let mut crd = widget_crd();
    let spec = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    spec["properties"]["size"]["maximum"] = i64::MAX.into();
    install(&cluster, &crd);
    let (code, status) = apply_widget("a", &[], json!({"size": 1}))
        .send(&cluster.client())
        .await;
    assert_eq!(code, 501);
    assert!(
        status["message"].as_str().unwrap().contains("spec.size"),
        "{status}"
    );
}

#[test]
fn an_invalid_crd_is_refused_with_the_field_at_fault() {
    for (pointer, value, field) in [
        ("/metadata/name", json!("other"), "metadata.name"),
        ("/spec/scope", json!("Global"), "spec.scope"),
        ("/spec/versions/0/storage", json!(false), "spec.versions"),
        (
            "/spec/versions/0/schema",
            json!({}),
            "schema.openAPIV3Schema",
        ),
        (
            "/spec/versions/0/schema/openAPIV3Schema/properties/spec",
            json!({}),
            "properties[spec].type",
        ),
    ] {
        let mut crd = widget_crd();
        *crd.pointer_mut(pointer).unwrap() = value;
        let crd: CustomResourceDefinition = serde_json::from_value(crd).unwrap();
        let error = FakeCluster::new().install(&crd).unwrap_err().to_string();
        assert!(error.contains(field), "{error}");
    }
}

#[tokio::test]
async fn a_changed_crd_takes_effect_at_once() {
    let cluster = FakeCluster::new();
    let client = cluster.client();
    let mut crd = widget_crd();
    install(&cluster, &crd);
    apply_widget(
        "a",
        &[],
        json!({"size": 5, "color": "red", "params": {"k": "1"}}),
    )
    .send(&client)
    .await;

    let spec = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
    spec["params"]["x-kubernetes-map-type"] = "atomic".into();
    spec["size"]["maximum"] = 1.into();
    spec.as_object_mut().unwrap().remove("color");
    install(&cluster, &crd);
    let (code, widget) = Step::patch(WIDGET, MERGE, json!({"spec": {"enabled": true}}))
        .send(&client)
        .await;
    assert_eq!(
        code, 200,
        "a value that is now too large passes while it is unchanged"
    );
    assert_eq!(
        widget["spec"],
        json!({"size": 5, "enabled": true, "params": {"k": "1"}})
    );
    let (_, conflict) = apply_widget("b", &[], json!({"params": {"l": "2"}}))
        .send(&client)
        .await;
    assert_eq!(conflict["details"]["causes"][0]["field"], ".spec.params");
}

#[tokio::test]
async fn a_deleted_crd_goes_once_its_objects_have() {
    let cluster = FakeCluster::new();
    install(&cluster, &widget_crd());
    let crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com";
    for (step, code) in [
        (apply_widget("a", &["example.com/hold"], json!({})), 201),
        (Step::delete(crd, Value::Null), 200),
        (Step::get(crd), 200),
        (apply_widget("a", &[], json!({})), 200),
        (Step::get(crd), 404),
        (Step::get("/apis/example.com/v1"), 404),
    ] {
        assert_eq!(step.send(&cluster.client()).await.0, code, "{step}");
    }
}
