//! Raw requests, and answers in the form that the READMEs of `tests/data/histories` and
//! `tests/data/builtin` compare.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use k8s_openapi::jiff::Timestamp;
use kube::Client;
use kube_apply::testing::FakeCluster;
use serde::Deserialize;
use serde_json::{Value, json};
use testbed::Cluster;

use crate::difference::Difference;

pub const APPLY: &str = "application/apply-patch+yaml";
pub const MERGE: &str = "application/merge-patch+json";
pub const JSON_PATCH: &str = "application/json-patch+json";
pub const JSON: &str = "application/json";

pub fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data")
        .join(path)
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn widget_crd() -> Value {
    read_json(&data("histories/crds/widget.json"))
}

pub fn install(fake: &FakeCluster, crd: &Value) {
    fake.install(&Deserialize::deserialize(crd).unwrap())
        .unwrap();
}

pub async fn with_namespace(name: &str) -> FakeCluster {
    let fake = FakeCluster::new();
    let step = Step::post("/api/v1/namespaces", json!({"metadata": {"name": name}}));
    assert_eq!(step.send(&fake.client()).await.0, 201);
    fake
}

#[derive(Clone, Deserialize)]
pub struct Step {
    pub method: String,
    pub path: String,
    #[serde(default)]
    pub content_type: String,
    /// A string is sent as it is.
    #[serde(default)]
    pub body: Value,
}

impl Step {
    pub fn new(method: &str, path: impl Into<String>, content_type: &str, body: Value) -> Self {
        Self {
            method: method.to_owned(),
            path: path.into(),
            content_type: content_type.to_owned(),
            body,
        }
    }

    pub fn get(path: impl Into<String>) -> Self {
        Self::new("GET", path, "", Value::Null)
    }

    pub fn post(path: impl Into<String>, body: Value) -> Self {
        Self::new("POST", path, JSON, body)
    }

    pub fn put(path: impl Into<String>, body: Value) -> Self {
        Self::new("PUT", path, JSON, body)
    }

    pub fn patch(path: impl Into<String>, content_type: &str, body: Value) -> Self {
        Self::new("PATCH", path, content_type, body)
    }

    pub fn delete(path: impl Into<String>, options: Value) -> Self {
        Self::new("DELETE", path, JSON, options)
    }

    pub async fn send(&self, client: &Client) -> (u16, Value) {
        let body = match &self.body {
            Value::Null => String::new(),
            Value::String(raw) => raw.clone(),
            json => json.to_string(),
        };
        let request = http::Request::builder()
            .method(self.method.as_str())
            .uri(&self.path)
            .header("content-type", &self.content_type)
            .body(body.into_bytes().into());
        let response = client.send(request.unwrap()).await.unwrap();
        let code = response.status().as_u16();
        let bytes = response.into_body().collect_bytes().await.unwrap();
        (code, serde_json::from_slice(&bytes).unwrap_or_default())
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} {} {} {}",
            self.method, self.path, self.content_type, self.body
        )
    }
}

/// One history on one server, which calls uids and resourceVersions `uid-N` and `rv-N`.
/// A request can also say `rv-last`. What a Service is allocated becomes `ip-N` and `port-N`.
pub struct Conversation {
    pub client: Client,
    uids: Vec<Value>,
    versions: Vec<Value>,
    addresses: Vec<Value>,
    ports: Vec<Value>,
    /// The latest time that an entry has shown.
    clock: Option<Timestamp>,
}

impl Conversation {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            uids: Vec::new(),
            versions: Vec::new(),
            addresses: Vec::new(),
            ports: Vec::new(),
            clock: None,
        }
    }

    pub async fn ask(&mut self, step: &Step) -> (u16, Value) {
        self.answer(step).await.comparable()
    }

    pub async fn answer(&mut self, step: &Step) -> Answer {
        let mut step = step.clone();
        self.resolve(&mut step.body);
        let (code, mut answer) = step.send(&self.client).await;
        if code < 300 {
            self.normalize(&mut answer);
        }
        Answer { code, body: answer }
    }

    fn resolve(&self, json: &mut Value) {
        match json {
            Value::Object(entries) => entries.values_mut().for_each(|entry| self.resolve(entry)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.resolve(item)),
            Value::String(text) => {
                let known = match text.split_once('-') {
                    Some(("uid", number)) => number
                        .parse::<usize>()
                        .ok()
                        .and_then(|number| self.uids.get(number - 1)),
                    Some(("rv", "last")) => self.versions.last(),
                    Some(("rv", number)) => number
                        .parse::<usize>()
                        .ok()
                        .and_then(|number| self.versions.get(number - 1)),
                    _ => None,
                };
                if let Some(known) = known {
                    json.clone_from(known);
                }
            }
            _ => {}
        }
    }

    fn normalize(&mut self, answer: &mut Value) {
        if let Some(Value::Array(items)) = answer.get_mut("items") {
            items.iter_mut().for_each(|item| self.normalize(item));
            let metadata = answer["metadata"].as_object_mut().unwrap();
            metadata.remove("resourceVersion");
            if let Some(token) = metadata.get_mut("continue").filter(|token| *token != "") {
                *token = "token".into();
            }
        }
        rename(answer.pointer_mut("/metadata/uid"), "uid", &mut self.uids);
        rename(answer.pointer_mut("/details/uid"), "uid", &mut self.uids);
        rename(
            answer.pointer_mut("/metadata/resourceVersion"),
            "rv",
            &mut self.versions,
        );
        self.rename_known_uids(answer);
        if let Some(spec) = answer.get_mut("spec") {
            self.rename_allocations(spec);
        }
        for pointer in [
            "/metadata/creationTimestamp",
            "/metadata/deletionTimestamp",
            "/status/lastPhaseTransitionTime",
        ] {
            if let Some(time) = answer.pointer_mut(pointer) {
                *time = "time".into();
            }
        }
        if let Some(Value::Array(entries)) = answer.pointer_mut("/metadata/managedFields") {
            for time in entries.iter_mut().filter_map(|entry| entry.get_mut("time")) {
                self.clock = self.clock.max(time.as_str().unwrap().parse().ok());
                *time = "time".into();
            }
            entries.sort_by_key(|entry| {
                ["operation", "manager", "subresource", "apiVersion"]
                    .map(|name| entry[name].as_str().map(str::to_owned))
            });
        }
    }

    /// A Job has its own uid in labels and in its selector.
    fn rename_known_uids(&mut self, json: &mut Value) {
        match json {
            Value::Object(entries) => entries
                .values_mut()
                .for_each(|entry| self.rename_known_uids(entry)),
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.rename_known_uids(item)),
            _ if self.uids.contains(json) => rename(Some(json), "uid", &mut self.uids),
            _ => {}
        }
    }

    fn rename_allocations(&mut self, spec: &mut Value) {
        let is_address = |ip: &&mut Value| ip.as_str().is_some_and(|ip| ip.starts_with("10.96."));
        let is_node_port = |port: &&mut Value| matches!(port.as_u64(), Some(30000..=32767));
        let mut address =
            |ip: Option<&mut Value>| rename(ip.filter(is_address), "ip", &mut self.addresses);
        let mut node_port =
            |port: Option<&mut Value>| rename(port.filter(is_node_port), "port", &mut self.ports);
        address(spec.get_mut("clusterIP"));
        if let Some(Value::Array(ips)) = spec.get_mut("clusterIPs") {
            ips.iter_mut().for_each(|ip| address(Some(ip)));
        }
        if let Some(Value::Array(ports)) = spec.get_mut("ports") {
            ports
                .iter_mut()
                .for_each(|port| node_port(port.get_mut("nodePort")));
        }
        node_port(spec.get_mut("healthCheckNodePort"));
    }
}

fn rename(value: Option<&mut Value>, prefix: &str, seen: &mut Vec<Value>) {
    let Some(value) = value else { return };
    if !seen.contains(value) {
        seen.push(value.clone());
    }
    let index = seen.iter().position(|known| known == value).unwrap();
    *value = format!("{prefix}-{}", index + 1).into();
}

/// An HTTP status, with a normalised object or the whole `Status` of an error.
pub struct Answer {
    pub code: u16,
    pub body: Value,
}

impl Answer {
    pub fn comparable(&self) -> (u16, Value) {
        (self.code, comparable(self.code, self.body.clone()))
    }
}

/// All of a success. Of an error, its reason and causes, and their messages only for field conflicts.
pub fn comparable(code: u16, answer: Value) -> Value {
    if code < 300 {
        return answer;
    }
    let causes = answer["details"]["causes"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    let is_conflict = causes
        .iter()
        .any(|cause| cause["reason"] == "FieldManagerConflict");
    let message = |json: &Value| is_conflict.then(|| json["message"].clone());
    let causes: BTreeSet<_> = causes
        .iter()
        .map(|cause| json!([cause["reason"], cause["field"], message(cause)]).to_string())
        .collect();
    json!({"reason": answer["reason"], "message": message(&answer), "causes": causes})
}

/// The same history on the real server and on a fake.
pub struct Pair {
    pub cluster: FakeCluster,
    real: Conversation,
    fake: Conversation,
    /// The steps that the two answered differently.
    pub differences: Vec<Difference>,
}

impl Pair {
    /// The CRD must be installed on the real server already.
    pub async fn new(real: &Cluster, crd: Option<&Value>) -> Self {
        let cluster = with_namespace(&real.namespace).await;
        if let Some(crd) = crd {
            install(&cluster, crd);
        }
        Self {
            real: Conversation::new(real.client.clone()),
            fake: Conversation::new(cluster.client()),
            cluster,
            differences: Vec::new(),
        }
    }

    /// Returns the real server's answer.
    pub async fn ask(&mut self, step: Step) -> (u16, Value) {
        self.ask_about(step, Value::clone).await
    }

    /// The real server's answer and the fake's, as they are.
    pub async fn send(&self, step: &Step) -> [(u16, Value); 2] {
        [
            step.send(&self.real.client).await,
            step.send(&self.fake.client).await,
        ]
    }

    /// Compares only a part of a successful answer.
    pub async fn ask_about(&mut self, step: Step, part: impl Fn(&Value) -> Value) -> (u16, Value) {
        let mut real = self.real.answer(&step).await;
        // A new time alone can reorder the entries, and so make a write.
        if let Some(time) = self.real.clock {
            self.cluster.set_time(time);
        }
        let mut fake = self.fake.answer(&step).await;
        let whole = real.comparable();
        for answer in [&mut real, &mut fake] {
            if answer.code < 300 {
                answer.body = part(&answer.body);
            }
        }
        if real.comparable() != fake.comparable() {
            self.differences.push(Difference { step, real, fake });
        }
        whole
    }

    /// Waits until the real server's cache has the last write. An idle write is judged by that cache.
    pub async fn await_cache(&self, object: &str) {
        if let Some(Value::String(version)) = self.real.versions.last() {
            Step::get(format!("{object}?resourceVersion={version}"))
                .send(&self.real.client)
                .await;
        }
    }

    #[track_caller]
    pub fn assert_same(&self) {
        let differences: Vec<_> = self.differences.iter().map(Difference::to_string).collect();
        assert!(differences.is_empty(), "{}", differences.join("\n"));
    }
}
