//! Builders, `to_apply` and the metadata helpers.

use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::core::DynamicObject;
use kube_apply::api::core::v1::*;
use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
use kube_apply::error::ControllerError;
use kube_apply::prelude::*;
use serde_json::json;

use crate::support::{json, parse};

#[test]
fn a_keyed_list_replaces_in_place_and_an_absent_key_equals_its_default() {
    let port = |number| ContainerPortApply::default().with_container_port(number);
    let container = ContainerApply::default()
        .with_ports([port(80).with_protocol("TCP"), port(53)])
        .with_ports([port(80).with_name("new"), port(53).with_protocol("UDP")]);
    let expected = json!([{"containerPort": 80, "name": "new"}, {"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}]);
    assert_eq!(json(&container)["ports"], expected);
}

#[test]
fn a_builder_keeps_what_it_is_given_in_that_order() {
    // A letter is a variable's name, and a digit its value.
    let variables = |text: &str| -> Vec<_> {
        let variable = |word: &str| {
            EnvVarApply::default()
                .with_name(&word[..1])
                .with_value(&word[1..])
        };
        text.split_whitespace().map(variable).collect()
    };
    for (old, given, expected) in [
        ("U1", "H2 U2", "H2 U2"),
        ("A1 B1 C1", "C2 A2", "B1 C2 A2"),
        ("", "A1 A2", "A1 A2"),
        ("", "A1 B1 A1", "A1 B1"),
        ("A1 B1 A2", "A3", "A3 B1"),
        ("A1 B1", "A2 A3 A2", "A2 B1 A3"),
    ] {
        let container = ContainerApply {
            env: Some(variables(old)),
            ..Default::default()
        };
        let once = container.with_env(variables(given));
        assert_eq!(once.env, Some(variables(expected)), "{old} with {given}");
        assert_eq!(
            once.clone().with_env(variables(given)),
            once,
            "{old} with {given}"
        );
    }
}

#[test]
fn maps_and_sets_add_and_other_lists_are_replaced() {
    let pod = PodApply::default()
        .with_labels([("a", "1"), ("b", "1")])
        .with_labels([("b", "2")])
        .with_finalizers(["x", "y"])
        .with_finalizers(["z", "x"]);
    assert_eq!(
        json(&pod)["metadata"],
        json!({"labels": {"a": "1", "b": "2"}, "finalizers": ["z", "x", "y"]})
    );
    assert_eq!(
        ContainerApply::default()
            .with_args(["a"])
            .with_args(["b"])
            .args,
        Some(vec!["b".to_owned()])
    );
}

#[test]
fn with_nothing_to_add_only_an_atomic_list_is_set() {
    let none = Vec::<String>::new;
    assert_eq!(
        json(&ContainerApply::default().with_env([]).with_args(none())),
        json!({"args": []})
    );
    assert_eq!(
        PodTemplateSpecApply::default()
            .with_finalizers(none())
            .with_labels([("", ""); 0]),
        PodTemplateSpecApply::default()
    );
}

#[test]
fn builders_take_plain_values() {
    let port = ServicePortApply::default();
    assert_eq!(
        [
            json(&port.clone().with_target_port(80)),
            json(&port.with_target_port("http"))
        ],
        [json!({"targetPort": 80}), json!({"targetPort": "http"})]
    );
    assert_eq!(
        json(&ResourceRequirementsApply::default().with_limits([("cpu", "500m")])),
        json!({"limits": {"cpu": "500m"}})
    );
    assert_eq!(
        json(&SecretApply::default().with_data([("a", b"b")]))["data"],
        json!({"a": "Yg=="})
    );
}

#[test]
fn editing_in_place_starts_from_empty() {
    let mut pod = PodApply::new("web", "shop");
    pod.spec_mut()
        .node_selector_mut()
        .insert("disk".into(), "ssd".into());
    assert_eq!(json(&pod)["spec"], json!({"nodeSelector": {"disk": "ssd"}}));
}

#[test]
fn to_apply_leaves_out_the_status_and_what_the_server_writes() {
    let written = json!({"name": "web", "labels": {"a": "b"}});
    let mut metadata = json!({"uid": "u", "resourceVersion": "1", "generation": 2, "creationTimestamp": "2020-01-01T00:00:00Z", "managedFields": [{}]});
    crate::support::gadget::merge(&mut metadata, &written);
    let pod: Pod = parse(
        json!({"metadata": metadata, "spec": {"containers": [], "hostPID": false}, "status": {"phase": "Running"}}),
    );
    assert_eq!(
        json(&pod.to_apply()),
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": written, "spec": {"containers": [], "hostPID": false}})
    );
}

fn owner(name: &str, uid: Option<&str>) -> ConfigMap {
    parse(json!({"metadata": {"name": name, "namespace": "shop", "uid": uid}}))
}

#[test]
fn with_controller_is_idempotent_and_follows_a_replaced_owner() {
    let replacement: DynamicObject = parse(json(&owner("a", Some("2"))));
    let pod = PodApply::new("web", "shop")
        .with_controller(&owner("a", Some("1")))
        .unwrap()
        .with_controller(&replacement)
        .unwrap();
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "2", "controller": true});
    assert_eq!(
        json(&pod.with_controller(&replacement).unwrap())["metadata"]["ownerReferences"],
        json!([reference])
    );
}

#[test]
fn with_controller_refuses_what_would_break_garbage_collection() {
    let pod = PodApply::new("web", "shop");
    let first = owner("a", Some("1"));
    assert_eq!(
        pod.clone().with_controller(&owner("a", None)),
        Err(ControllerError::Incomplete("uid"))
    );
    assert_eq!(
        PodApply::new("web", "other").with_controller(&first),
        Err(ControllerError::OtherNamespace("shop".into()))
    );
    let second = pod
        .with_controller(&first)
        .unwrap()
        .with_controller(&owner("b", Some("2")));
    assert!(
        matches!(second, Err(ControllerError::AlreadyControlled(other)) if other.to_string() == "ConfigMap a")
    );
}

#[test]
fn with_controller_gives_a_kind_its_owners_namespace_and_refuses_a_cluster_scoped_child() {
    let owner = owner("a", Some("1"));
    let pod = PodApply::default().with_controller(&owner).unwrap();
    assert_eq!(pod.namespace(), Some("shop"));
    let template = PodTemplateSpecApply::default()
        .with_controller(&owner)
        .unwrap();
    assert_eq!(template.metadata.unwrap().namespace, None);
    assert_eq!(
        NamespaceApply::new("shop").with_controller(&owner),
        Err(ControllerError::ClusterScoped)
    );
}

#[test]
fn a_condition_keeps_its_time_until_its_status_changes() {
    let at = |second| Some(Time(Timestamp::from_second(second).unwrap()));
    let ready = |status, reason, second| ConditionApply {
        last_transition_time: at(second),
        ..ConditionApply::new("Ready", status, reason)
    };
    let mut conditions = vec![ready(true, "A", 1), ConditionApply::new("Other", true, "A")];
    conditions.put_condition(ready(true, "B", 2));
    assert_eq!(
        (conditions.len(), &conditions[0]),
        (2, &ready(true, "B", 1))
    );
    conditions.put_condition(ready(false, "C", 3));
    assert_eq!(conditions[0], ready(false, "C", 3));
    conditions.put_condition(ConditionApply::new("Ready", true, "D"));
    assert!(conditions[0].last_transition_time > at(3));
}
