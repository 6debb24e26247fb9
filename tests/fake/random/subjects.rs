//! The kinds that histories are about.

use serde_json::{Value, json};

use crate::wire::{data, read_json};

pub struct Subject {
    pub crd: Option<Value>,
    /// The group and version's path.
    pub root: &'static str,
    pub plural: String,
    /// What every body has.
    pub base: Value,
    /// The JSON pointers of the fields that vary, with their schemas.
    pub fields: Vec<(String, Value)>,
    /// The schema of the status, if that has a subresource.
    pub status: Option<Value>,
}

/// Widget has every kind of list and map, and so gets most of the histories.
pub fn all() -> Vec<Subject> {
    let mut subjects: Vec<_> = (0..6).map(|_| custom("widget")).collect();
    subjects.extend([custom("gadget"), custom("blob"), deployment(), secret()]);
    subjects
}

fn custom(name: &str) -> Subject {
    let crd = read_json(&data(&format!("histories/crds/{name}.json")));
    let version = &crd["spec"]["versions"][0];
    let properties = &version["schema"]["openAPIV3Schema"]["properties"];
    let mut fields: Vec<_> = match properties["spec"]["properties"].as_object() {
        Some(fields) => fields
            .iter()
            .map(|(name, schema)| (format!("/spec/{name}"), schema.clone()))
            .collect(),
        None => vec![
            ("/spec".to_owned(), json!({})),
            ("/other".to_owned(), json!({})),
        ],
    };
    let status = version
        .get("subresources")
        .map(|_| properties["status"].clone());
    if status.is_none() {
        fields.push(("/status".to_owned(), properties["status"].clone()));
    }
    Subject {
        root: "/apis/example.com/v1",
        plural: format!("{name}s"),
        base: json!({"apiVersion": "example.com/v1", "kind": crd["spec"]["names"]["kind"]}),
        fields,
        status,
        crd: Some(crd),
    }
}

fn map_of(values: Value) -> Value {
    json!({"type": "object", "nullable": true, "additionalProperties": values})
}

fn keyed(key: &str, properties: Value) -> Value {
    let item = json!({"type": "object", "required": [key], "properties": properties});
    json!({"type": "array", "nullable": true, "x-kubernetes-list-map-keys": [key], "items": item})
}

/// It spells out every default.
fn deployment() -> Subject {
    let string = json!({"type": "string"});
    let container = json!({
        "name": "web",
        "image": "web",
        "imagePullPolicy": "Always",
        "resources": {},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    });
    let spec = json!({
        "replicas": 1,
        "progressDeadlineSeconds": 600,
        "revisionHistoryLimit": 10,
        "selector": {"matchLabels": {"app": "web"}},
        "strategy": {"type": "Recreate"},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": {
            "containers": [container],
            "dnsPolicy": "ClusterFirst",
            "restartPolicy": "Always",
            "schedulerName": "default-scheduler",
            "securityContext": {},
            "terminationGracePeriodSeconds": 30,
        }},
    });
    let pod = "/spec/template/spec";
    let strings = json!({"type": "array", "nullable": true, "items": string});
    let fields = [
        ("/metadata/annotations".to_owned(), map_of(string.clone())),
        ("/spec/minReadySeconds".to_owned(), json!({"enum": [1, 2]})),
        (
            "/spec/template/metadata/annotations".to_owned(),
            map_of(string.clone()),
        ),
        (format!("{pod}/nodeSelector"), map_of(string.clone())),
        (
            format!("{pod}/imagePullSecrets"),
            keyed("name", json!({"name": string})),
        ),
        (
            format!("{pod}/dnsConfig"),
            json!({"type": "object", "properties": {"searches": strings}}),
        ),
        (format!("{pod}/containers/0/args"), strings),
        (
            format!("{pod}/containers/0/env"),
            keyed("name", json!({"name": string, "value": string})),
        ),
    ];
    Subject {
        crd: None,
        root: "/apis/apps/v1",
        plural: "deployments".to_owned(),
        base: json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}),
        fields: fields.into(),
        status: Some(
            json!({"type": "object", "properties": {"replicas": {"enum": [1, 2]}, "observedGeneration": {"enum": [1, 2]}}}),
        ),
    }
}

fn secret() -> Subject {
    Subject {
        crd: None,
        root: "/api/v1",
        plural: "secrets".to_owned(),
        base: json!({"apiVersion": "v1", "kind": "Secret", "type": "Opaque"}),
        fields: vec![
            (
                "/data".to_owned(),
                map_of(json!({"enum": ["cA==", "cQ=="]})),
            ),
            ("/stringData".to_owned(), map_of(json!({"type": "string"}))),
        ],
        status: None,
    }
}
