//! Which ConfigMaps and Secrets the pods of a workload may still mount. No I/O.

use foldhash::HashSet;
use kube::core::DynamicObject;
use serde_json::Value;

use crate::schema::{Kind, ObjectId};
use crate::value::items;

const CONFIG_MAP: &str = "ConfigMap";
const SECRET: &str = "Secret";

/// The group and the kind of each workload, with the place of its pods' spec.
const WORKLOADS: [(&str, &str, &str); 8] = [
    ("apps", "Deployment", "/spec/template/spec"),
    ("apps", "StatefulSet", "/spec/template/spec"),
    ("apps", "DaemonSet", "/spec/template/spec"),
    ("apps", "ReplicaSet", "/spec/template/spec"),
    ("", "ReplicationController", "/spec/template/spec"),
    ("batch", "Job", "/spec/template/spec"),
    ("batch", "CronJob", "/spec/jobTemplate/spec/template/spec"),
    ("", "Pod", "/spec"),
];

pub(super) fn can_be_mounted(kind: &Kind<'_>) -> bool {
    kind.is("", CONFIG_MAP) || kind.is("", SECRET)
}

pub(super) fn is_workload(kind: &Kind<'_>) -> bool {
    pod_spec_pointer(kind).is_some()
}

fn pod_spec_pointer(kind: &Kind<'_>) -> Option<&'static str> {
    WORKLOADS
        .iter()
        .find(|(group, name, _)| kind.is(group, name))
        .map(|(.., pointer)| *pointer)
}

/// What the workloads of one namespace may mount.
#[derive(Default)]
pub(super) struct Mounts {
    /// Some pods may have a template that can no longer be seen.
    is_any: bool,
    named: HashSet<ObjectId>,
}

impl Mounts {
    pub fn any() -> Self {
        Self {
            is_any: true,
            ..Self::default()
        }
    }

    pub fn add(&mut self, kind: &Kind<'_>, workload: &DynamicObject) {
        let pod_spec = pod_spec_pointer(kind).and_then(|pointer| workload.data.pointer(pointer));
        if let Some(pod_spec) = pod_spec.filter(|_| !has_ended(&workload.data["status"])) {
            self.add_named_in(pod_spec);
        }
        self.is_any |= may_have_earlier_pods(kind, workload);
    }

    pub fn has(&self, kind: &Kind<'_>, name: &str) -> bool {
        self.is_any || self.named.contains(&kind.id(None, Some(name)))
    }

    /// Volumes of all sorts, `env`, `envFrom` and `imagePullSecrets` use the same few field names.
    fn add_named_in(&mut self, value: &Value) {
        for item in items(value) {
            self.add_named_in(item);
        }
        for (field, value) in value.as_object().into_iter().flatten() {
            let mut add = |kind: &str, name: &Value| {
                self.named.extend(
                    name.as_str()
                        .map(|name| ObjectId::new("", kind, None, Some(name))),
                )
            };
            match field.as_str() {
                "configMap" | "configMapRef" | "configMapKeyRef" => add(CONFIG_MAP, &value["name"]),
                "secret" | "secretRef" | "secretKeyRef" | "nodePublishSecretRef" => {
                    add(SECRET, &value["name"])
                }
                "secretName" => add(SECRET, value),
                "imagePullSecrets" => items(value)
                    .iter()
                    .for_each(|secret| add(SECRET, &secret["name"])),
                _ => {}
            }
            self.add_named_in(value);
        }
    }
}

/// Only a Job and a Pod can end.
fn has_ended(status: &Value) -> bool {
    let is_end = |condition: &Value| {
        matches!(condition["type"].as_str(), Some("Complete" | "Failed"))
            && condition["status"] == "True"
    };
    matches!(status["phase"].as_str(), Some("Succeeded" | "Failed"))
        || items(&status["conditions"]).iter().any(is_end)
}

fn may_have_earlier_pods(kind: &Kind<'_>, workload: &DynamicObject) -> bool {
    let status = &workload.data["status"];
    // The server leaves out zeros.
    let count = |name: &str| status[name].as_i64().unwrap_or(0);
    let has_earlier = if kind.is("apps", "Deployment") {
        count("replicas") > count("updatedReplicas") || count("terminatingReplicas") > 0
    } else if kind.is("apps", "StatefulSet") {
        // A missing pod below the partition comes back at the earlier revision.
        let wanted = workload.data["spec"]["replicas"].as_i64().unwrap_or(1);
        let is_rolling = status["currentRevision"] != status["updateRevision"]
            && status["currentRevision"].is_string();
        count("replicas") > count("updatedReplicas")
            || (is_rolling && wanted > count("updatedReplicas"))
    } else if kind.is("apps", "DaemonSet") {
        count("currentNumberScheduled") > count("updatedNumberScheduled")
    } else {
        return false;
    };
    // One that was never observed has no pods.
    let observed = count("observedGeneration");
    has_earlier || (observed > 0 && Some(observed) < workload.metadata.generation)
}

#[cfg(test)]
mod tests {
    use kube::core::{ApiResource, GroupVersionKind};
    use serde_json::json;

    use super::*;

    fn kind(group: &str, name: &str) -> Kind<'static> {
        Kind::dynamic(
            &ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", name)),
            true,
        )
        .into_owned()
    }

    fn mounts(group: &str, name: &str, mut workload: Value) -> Mounts {
        workload["metadata"] = json!({"generation": 2});
        let mut mounts = Mounts::default();
        mounts.add(
            &kind(group, name),
            &serde_json::from_value(workload).unwrap(),
        );
        mounts
    }

    #[test]
    fn each_way_to_name_one_counts_for_its_own_kind() {
        let container = |field: &str, item: Value| json!({"initContainers": [{field: [item]}]});
        let volume = |source: Value| json!({"volumes": [source]});
        let named = json!({"name": "x"});
        for (named_kind, pod_spec) in [
            (CONFIG_MAP, volume(json!({"configMap": named}))),
            (
                CONFIG_MAP,
                volume(json!({"projected": {"sources": [{"configMap": named}]}})),
            ),
            (
                CONFIG_MAP,
                container("envFrom", json!({"configMapRef": named})),
            ),
            (
                CONFIG_MAP,
                container("env", json!({"valueFrom": {"configMapKeyRef": named}})),
            ),
            (SECRET, volume(json!({"secret": {"secretName": "x"}}))),
            (
                SECRET,
                volume(json!({"projected": {"sources": [{"secret": named}]}})),
            ),
            (
                SECRET,
                volume(json!({"csi": {"nodePublishSecretRef": named}})),
            ),
            (SECRET, volume(json!({"iscsi": {"secretRef": named}}))),
            (
                SECRET,
                container("env", json!({"valueFrom": {"secretKeyRef": named}})),
            ),
            (SECRET, json!({"imagePullSecrets": [named]})),
        ] {
            let mounts = mounts(
                "apps",
                "Deployment",
                json!({"spec": {"template": {"spec": pod_spec}}}),
            );
            for name in [CONFIG_MAP, SECRET] {
                assert_eq!(
                    mounts.has(&kind("", name), "x"),
                    name == named_kind,
                    "{pod_spec}"
                );
                assert!(!mounts.has(&kind("", name), "y"), "{pod_spec}");
            }
        }
    }

    #[test]
    fn a_job_holds_what_it_names_until_it_has_ended() {
        for (status, is_held) in [("False", true), ("True", false)] {
            let job = json!({"spec": {"template": {"spec": {"imagePullSecrets": [{"name": "x"}]}}}, "status": {"conditions": [{"type": "Complete", "status": status}]}});
            assert_eq!(
                mounts("batch", "Job", job).has(&kind("", SECRET), "x"),
                is_held
            );
        }
    }

    #[test]
    fn all_are_held_while_pods_of_an_earlier_revision_may_run() {
        for (name, status, is_held) in [
            ("Deployment", json!({}), false),
            ("Deployment", json!({"observedGeneration": 1}), true),
            (
                "Deployment",
                json!({"observedGeneration": 2, "replicas": 3, "updatedReplicas": 1}),
                true,
            ),
            (
                "Deployment",
                json!({"observedGeneration": 2, "replicas": 3, "updatedReplicas": 3}),
                false,
            ),
            (
                "Deployment",
                json!({"observedGeneration": 2, "terminatingReplicas": 1}),
                true,
            ),
            (
                "StatefulSet",
                json!({"observedGeneration": 2, "replicas": 1}),
                true,
            ),
            (
                "StatefulSet",
                json!({"observedGeneration": 2, "currentRevision": "a", "updateRevision": "b"}),
                true,
            ),
            // With `OnDelete`, the current revision never moves on.
            (
                "StatefulSet",
                json!({"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "currentRevision": "a", "updateRevision": "b"}),
                false,
            ),
            (
                "DaemonSet",
                json!({"observedGeneration": 2, "currentNumberScheduled": 2, "updatedNumberScheduled": 1}),
                true,
            ),
            (
                "DaemonSet",
                json!({"observedGeneration": 2, "currentNumberScheduled": 2, "updatedNumberScheduled": 2}),
                false,
            ),
        ] {
            let mounts = mounts("apps", name, json!({"status": status}));
            assert_eq!(
                mounts.has(&kind("", CONFIG_MAP), "x"),
                is_held,
                "{name} {status}"
            );
        }
    }
}
