//! `Readiness`, on objects that a server returned.

use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, StatefulSet};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use kube::core::{ApiResource, DynamicObject, GroupVersionKind};
use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
use kube_apply::{Readiness, ReadyState};
use serde_json::{Value, json};

use crate::support::{parse, read_json};

fn cases() -> Vec<Value> {
    parse(read_json("tests/data/readiness.json"))
}

fn of(object: Value) -> Readiness {
    Readiness::of(&parse::<DynamicObject>(object))
}

fn of_case(about: &str) -> Readiness {
    let case = cases().into_iter().find(|case| case["about"] == about);
    of(case.unwrap()["object"].take())
}

#[test]
fn each_recorded_object_has_its_state() {
    assert_eq!(cases().len(), 48);
    for case in cases() {
        let readiness = of(case["object"].clone());
        let state = readiness.state().to_string();
        assert_eq!(state, case["expected"], "{}: {readiness}", case["about"]);
        assert_eq!(readiness.is_ready(), state == "Ready");
        assert_eq!(readiness.is_failed(), state == "Failed");
    }
}

#[test]
fn a_typed_object_is_judged_as_its_json_is() {
    for mut case in cases() {
        let object = case["object"].take();
        let typed = match object["kind"].as_str().unwrap() {
            "Deployment" => Readiness::of(&parse::<Deployment>(object.clone())),
            "StatefulSet" => Readiness::of(&parse::<StatefulSet>(object.clone())),
            "DaemonSet" => Readiness::of(&parse::<DaemonSet>(object.clone())),
            "Job" => Readiness::of(&parse::<Job>(object.clone())),
            "Pod" => Readiness::of(&parse::<Pod>(object.clone())),
            _ => continue,
        };
        assert_eq!(typed, of(object), "{}", case["about"]);
    }
}

#[test]
fn a_listed_object_with_no_types_is_judged_only_with_its_resource() {
    for case in cases() {
        let mut object: DynamicObject = parse(case["object"].clone());
        let with_types = Readiness::of(&object);
        let kind = GroupVersionKind::try_from(object.types.take().unwrap()).unwrap();
        assert_eq!(
            Readiness::of_dynamic(&object, &ApiResource::from_gvk(&kind)),
            with_types
        );
        let unknown = Readiness::of(&object);
        if with_types.state() != ReadyState::Terminating {
            assert_eq!(unknown.state(), ReadyState::InProgress, "{}", case["about"]);
            assert!(unknown.to_string().contains("of_dynamic"), "{unknown}");
        }
    }
}

#[test]
fn the_message_names_the_object_and_what_it_waits_for() {
    assert_eq!(
        of_case("Deployment in mid rollout, with enough old Pods available").to_string(),
        "Deployment shop/web has 1 of 2 replicas updated"
    );
    let widget = of(json!({
        "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"},
        "status": {"conditions": [{"type": "Ready", "status": "False", "reason": "NoDisk", "message": ""}]},
    }));
    assert_eq!(widget.to_string(), "Widget w is not ready: NoDisk");
}

#[test]
fn rules_that_no_recorded_object_shows() {
    let state = |api_version: &str, kind: &str, spec: Value, status: Value| {
        let metadata = json!({"name": "x", "generation": 2});
        of(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})).state()
    };
    let crashing = json!([{"name": "init", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]);
    let status = json!({"phase": "Pending", "initContainerStatuses": crashing});
    assert_eq!(state("v1", "Pod", json!({}), status), ReadyState::Failed);

    let status = json!({"observedGeneration": 2, "replicas": 1, "availableReplicas": 1});
    assert_eq!(
        state("v1", "ReplicationController", json!({}), status),
        ReadyState::Ready
    );
    let status = json!({"observedGeneration": "2"});
    assert_eq!(
        state(
            "v1",
            "ReplicationController",
            json!({"replicas": 0}),
            status
        ),
        ReadyState::InProgress
    );

    let status =
        json!({"conditions": [{"type": "Stalled", "status": "True", "observedGeneration": 1}]});
    assert_eq!(
        state("example.com/v1", "Widget", json!({}), status),
        ReadyState::InProgress
    );
    assert_eq!(
        state("example.com/v1", "Widget", json!(1), json!("odd")),
        ReadyState::Ready
    );
}

#[test]
fn all_takes_the_worst_state_in_any_order() {
    use ReadyState::{Failed, InProgress, Ready, Terminating};
    let worst_first = [Failed, Terminating, InProgress, Ready];
    for (index, &worst) in worst_first.iter().enumerate() {
        let mut parts = Vec::new();
        for &state in &worst_first[index..] {
            parts.extend(["b", "a"].map(|name| Readiness::new(state, format!("{name} {state}"))));
        }
        let all = Readiness::all(parts.clone());
        assert_eq!(all.state(), worst);
        assert_eq!(all.to_string(), format!("a {worst}; b {worst}"));
        let nested = parts.into_iter().rev().map(|part| Readiness::all([part]));
        assert_eq!(Readiness::all(nested), all);
    }
    assert!(Readiness::all([]).is_ready());
}

#[test]
fn a_condition_has_no_time_and_a_message_that_the_server_takes() {
    let waiting = |message: String| Readiness::new(ReadyState::InProgress, message);
    assert_eq!(
        Readiness::all((1..=9).map(|number| waiting(number.to_string()))).to_condition("Ready"),
        ConditionApply::new("Ready", false, "InProgress").with_message("1; 2; 3; 4; 5; and 4 more")
    );
    let long = waiting("€".repeat(20_000)).to_condition("Ready");
    assert_eq!(long.message.unwrap().len(), 32_766);
    assert_eq!(
        of_case("ConfigMap").to_condition("Ready").status.unwrap(),
        "True"
    );
}
