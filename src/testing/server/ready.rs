//! The status that each kind has once its controller, the kubelet or the cloud is done.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use serde_json::{Value, json};

use super::Server;
use super::controller::{condition, unless_empty};
use crate::testing::json::{self, items, text};
use crate::testing::object::{Object, time_text};

/// A merge patch for an object's status, or `None` to leave the object alone.
type Rule = fn(&Server, &Object) -> Option<Value>;

const RULES: [(&str, &str, Rule); 11] = [
    ("apps/v1", "daemonsets", daemon_set),
    ("apps/v1", "deployments", deployment),
    ("apps/v1", "replicasets", replica_set),
    ("apps/v1", "statefulsets", stateful_set),
    ("batch/v1", "jobs", job),
    ("networking.k8s.io/v1", "ingresses", load_balancer),
    ("policy/v1", "poddisruptionbudgets", budget),
    ("v1", "persistentvolumeclaims", claim),
    ("v1", "pods", pod),
    ("v1", "replicationcontrollers", replica_set),
    ("v1", "services", service),
];

/// From the range that is reserved for documentation.
const LOAD_BALANCER_IP: &str = "192.0.2.1";

impl Server {
    pub fn make_ready(&mut self) {
        for (api_version, plural, rule) in RULES {
            let Some(resource) = self.catalog.find(api_version, plural).map(Arc::clone) else {
                continue;
            };
            let objects: Vec<_> = self.store.objects(&resource.collection).cloned().collect();
            for object in objects.iter().filter(|object| !object.is_terminating()) {
                if let Some(status) = rule(self, object) {
                    let patch = json!({"status": status});
                    // A status that a test wrote can rule this one out. That status then stays.
                    let _ = self.patch_as_controller(&resource, object, "status", patch);
                }
            }
        }
    }
}

fn deployment(server: &Server, object: &Object) -> Option<Value> {
    let conditions = [
        condition(
            "Available",
            true,
            "MinimumReplicasAvailable",
            "Deployment has minimum availability.",
        ),
        condition(
            "Progressing",
            true,
            "NewReplicaSetAvailable",
            "Deployment has successfully progressed.",
        ),
    ];
    let mut status = replicas(object, &["updatedReplicas"]);
    status["unavailableReplicas"] = Value::Null;
    status["conditions"] = without(server.with_conditions(object, conditions), "ReplicaFailure");
    Some(status)
}

fn replica_set(server: &Server, object: &Object) -> Option<Value> {
    let mut status = replicas(object, &["fullyLabeledReplicas"]);
    status["conditions"] = without(server.with_conditions(object, []), "ReplicaFailure");
    Some(status)
}

fn stateful_set(_: &Server, object: &Object) -> Option<Value> {
    let template = json::to_text(&object.content["spec"]["template"]);
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(template);
    let revision = json!(format!("{}-{:010x}", object.name(), hash >> 24));
    let mut status = replicas(object, &["currentReplicas", "updatedReplicas"]);
    status["currentRevision"] = revision.clone();
    status["updateRevision"] = revision;
    Some(status)
}

/// A status in which the usual counts, and `others`, are what the spec asks for.
fn replicas(object: &Object, others: &[&str]) -> Value {
    let wanted = object.content["spec"]["replicas"].as_i64().unwrap_or(1);
    let mut status = observed(object);
    for count in ["replicas", "readyReplicas", "availableReplicas"]
        .iter()
        .chain(others)
    {
        status[count] = wanted.into();
    }
    status
}

/// There is one node, unless the status already counts more.
fn daemon_set(_: &Server, object: &Object) -> Option<Value> {
    let nodes = count(object, "desiredNumberScheduled").max(1);
    Some(json!({
        "observedGeneration": object.meta("generation"),
        "desiredNumberScheduled": nodes,
        "currentNumberScheduled": nodes,
        "updatedNumberScheduled": nodes,
        "numberReady": nodes,
        "numberAvailable": nodes,
        "numberMisscheduled": 0,
        "numberUnavailable": null,
    }))
}

fn job(server: &Server, object: &Object) -> Option<Value> {
    let (spec, status) = (&object.content["spec"], &object.content["status"]);
    let is_decided = items(&status["conditions"]).iter().any(|condition| {
        let type_ = text(&condition["type"]);
        matches!(type_, "Complete" | "Failed" | "FailureTarget") && condition["status"] == "True"
    });
    if is_decided {
        return None;
    }
    let completions = spec["completions"].as_i64().unwrap_or(1);
    let indexes = match completions {
        _ if spec["completionMode"] != "Indexed" => None,
        ..=0 => None,
        1 => Some("0".to_owned()),
        2 => Some("0,1".to_owned()),
        _ => Some(format!("0-{}", completions - 1)),
    };
    let message = "Reached expected number of succeeded pods";
    let conditions = ["SuccessCriteriaMet", "Complete"]
        .map(|type_| condition(type_, true, "CompletionsReached", message));
    let started = start_time(server, object);
    Some(json!({
        "conditions": without(server.with_conditions(object, conditions), "Suspended"),
        "startTime": started,
        // A test can set the clock back.
        "completionTime": time_text(server.now).max(started),
        "succeeded": count(object, "succeeded").max(completions),
        "completedIndexes": indexes,
        "failedIndexes": null,
        "active": null,
        "ready": 0,
        "terminating": 0,
        "uncountedTerminatedPods": null,
    }))
}

fn pod(server: &Server, object: &Object) -> Option<Value> {
    let (spec, old) = (&object.content["spec"], &object.content["status"]);
    if matches!(text(&old["phase"]), "Succeeded" | "Failed") {
        return None;
    }
    let gates = items(&spec["readinessGates"]).iter();
    let conditions = [
        "PodReadyToStartContainers",
        "Initialized",
        "Ready",
        "ContainersReady",
        "PodScheduled",
    ]
    .into_iter()
    .chain(gates.map(|gate| text(&gate["conditionType"])))
    .map(|type_| json!({"type": type_, "status": "True"}));
    let started = start_time(server, object);
    let mut status = json!({
        "observedGeneration": object.meta("generation"),
        "phase": "Running",
        "startTime": started,
        "conditions": server.with_conditions(object, conditions),
    });
    for (list, statuses) in [
        ("initContainers", "initContainerStatuses"),
        ("containers", "containerStatuses"),
    ] {
        let new = items(&spec[list]).iter().map(|container| {
            let runs = list == "containers" || container["restartPolicy"] == "Always";
            container_status(container, items(&old[statuses]), runs, &started)
        });
        status[statuses] = unless_empty(new.collect());
    }
    Some(status)
}

fn container_status(container: &Value, old: &[Value], runs: bool, started: &str) -> Value {
    let old = old.iter().find(|old| old["name"] == container["name"]);
    let state = match runs {
        true => json!({"running": {"startedAt": started}}),
        false => json!({"terminated": {
            "exitCode": 0, "reason": "Completed", "startedAt": started, "finishedAt": started,
        }}),
    };
    json!({
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": true,
        "started": runs,
        "restartCount": old.and_then(|old| old["restartCount"].as_i64()).unwrap_or(0),
        "state": state,
    })
}

fn claim(_: &Server, object: &Object) -> Option<Value> {
    let spec = &object.content["spec"];
    Some(json!({
        "phase": "Bound",
        "accessModes": spec["accessModes"],
        "capacity": spec["resources"]["requests"],
    }))
}

fn budget(_: &Server, object: &Object) -> Option<Value> {
    Some(observed(object))
}

fn service(server: &Server, object: &Object) -> Option<Value> {
    load_balancer(server, object).filter(|_| object.content["spec"]["type"] == "LoadBalancer")
}

fn load_balancer(_: &Server, object: &Object) -> Option<Value> {
    items(&object.content["status"]["loadBalancer"]["ingress"])
        .is_empty()
        .then(|| json!({"loadBalancer": {"ingress": [{"ip": LOAD_BALANCER_IP}]}}))
}

fn observed(object: &Object) -> Value {
    json!({"observedGeneration": object.meta("generation")})
}

fn count(object: &Object, name: &str) -> i64 {
    object.content["status"][name].as_i64().unwrap_or(0)
}

fn start_time(server: &Server, object: &Object) -> String {
    let earlier = object.content["status"]["startTime"].as_str();
    earlier.map_or_else(|| time_text(server.now), str::to_owned)
}

/// The conditions but those of one type, or `null` if that leaves none.
fn without(mut conditions: Vec<Value>, type_: &str) -> Value {
    conditions.retain(|condition| condition["type"] != type_);
    unless_empty(conditions)
}
