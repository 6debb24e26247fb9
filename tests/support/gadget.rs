//! A derived kind that uses every shape that the derive supports.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use k8s_openapi::api::core::v1::{Container, ResourceRequirements};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, LabelSelector};
use kube::{CustomResource, KubeSchema};
use kube_apply::prelude::*;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(
    CustomResource,
    ApplyConfiguration,
    KubeSchema,
    Clone,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
)]
#[kube(
    group = "derived.example.com",
    version = "v1",
    kind = "Gadget",
    namespaced,
    status = "GadgetStatus",
    shortname = "gd"
)]
#[kube(
    scale(
        spec_replicas_path = ".spec.size",
        status_replicas_path = ".status.size"
    ),
    derive = "PartialEq"
)]
#[serde(rename_all = "camelCase")]
pub struct GadgetSpec {
    pub image: Option<String>,
    #[serde(default = "one")]
    pub size: i32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
    #[serde(rename = "kind", alias = "legacyKind")]
    pub r#type: Option<Tier>,
    pub ratio: Option<f32>,
    pub nickname: MaybeName,
    pub storage: Option<Box<Storage>>,
    pub pinned: Option<Pinned>,
    pub range: Option<Range<u16>>,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    #[x_kube(merge_strategy = ListMerge::Map(port_keys()))]
    pub ports: Vec<Port>,
    #[serde(default)]
    #[schemars(extend("x-kubernetes-list-type" = "set"))]
    pub tags: BTreeSet<String>,
    #[serde(default)]
    pub zones: HashSet<String>,
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    #[serde(default)]
    pub volumes: HashMap<String, Storage>,
    #[serde(default)]
    pub by_code: BTreeMap<String, Name>,
    #[x_kube(merge_strategy = MapMerge::Atomic)]
    pub node_labels: Option<BTreeMap<String, String>>,
    pub resources: Option<ResourceRequirements>,
    pub selector: Option<LabelSelector>,
    pub sidecar: Option<Container>,
    pub source: Option<Source>,
    #[serde(default)]
    #[schemars(schema_with = "any_object")]
    pub auth: Option<Auth>,
    #[serde(default)]
    #[schemars(schema_with = "any_object")]
    pub limit: Option<Limit>,
    #[serde(default)]
    #[schemars(schema_with = "any_object")]
    pub target: Option<Target>,
    #[serde(default)]
    #[schemars(schema_with = "any_object")]
    pub tree: Option<Tree>,
    #[serde(default)]
    #[schemars(schema_with = "any_object")]
    pub free: Option<Value>,
    #[serde(default, with = "seconds")]
    #[schemars(with = "Option<u64>")]
    pub timeout: Option<Duration>,
    #[apply(as_is)]
    pub window: Option<Foreign>,
    #[serde(flatten)]
    pub common: Common,
    #[serde(skip)]
    pub cache: Option<std::sync::Arc<str>>,
    #[cfg(any())]
    pub absent: NoSuchType,
}

#[derive(
    ApplyConfiguration, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema,
)]
pub struct GadgetStatus {
    pub size: Option<i32>,
    pub phase: Option<Tier>,
    #[serde(default)]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    #[serde(default)]
    #[schemars(schema_with = "members")]
    #[apply(list_keys("id"))]
    pub members: Vec<Member>,
}

pub type MaybeName = Option<Name>;

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Name(pub String);

#[derive(ApplyConfiguration, Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    FreeTrial,
    Paid,
}

#[derive(
    ApplyConfiguration, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub struct Storage {
    pub class_name: Option<String>,
    pub gigabytes: Option<u32>,
}

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
pub struct Pinned {
    pub node: Option<String>,
    #[serde(default = "one")]
    pub weight: i32,
}

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Range<T> {
    pub from: Option<T>,
    pub to: Option<T>,
}

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Port {
    pub number: u16,
    #[serde(default = "tcp")]
    pub protocol: String,
    pub note: Option<String>,
}

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub id: i64,
    pub role: Option<String>,
}

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Source {
    GitRepo {
        clone_url: Option<String>,
        revision: Option<String>,
    },
    Bucket(Storage),
    Inline(String),
}

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method")]
pub enum Auth {
    Token { secret: String },
    Anonymous,
}

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "unit", content = "amount")]
pub enum Limit {
    Bytes(u64),
    Share { percent: u8 },
}

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Target {
    Host { host: String },
    Address { ip: String },
}

#[derive(ApplyConfiguration, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left: Option<Box<Self>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Tree>,
}

#[derive(
    ApplyConfiguration, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema,
)]
pub struct Common {
    pub team: Option<String>,
    pub priority: Option<i64>,
}

/// Stands for a type of another crate: it has no derive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Foreign {
    pub start: u8,
    pub end: u8,
}

fn one() -> i32 {
    1
}

fn tcp() -> String {
    "TCP".to_owned()
}

fn port_keys() -> Vec<String> {
    vec!["number".to_owned(), "protocol".to_owned()]
}

fn any_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "nullable": true, "x-kubernetes-preserve-unknown-fields": true})
}

fn members(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"],
        "items": {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}, "role": {"type": "string"}}},
    })
}

mod seconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        duration: &Option<Duration>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        duration
            .map(|duration| duration.as_secs())
            .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Duration>, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(Duration::from_secs))
    }
}

/// Parts of a spec that can be combined at will. `choice` picks among the values.
pub fn spec_parts(choice: u8) -> Vec<Value> {
    use serde_json::json;
    let text = ["a", "b", "é\n"][usize::from(choice % 3)];
    let number = choice % 3;
    vec![
        json!({"image": text}),
        json!({"size": number}),
        json!({"paused": number == 1}),
        json!({"kind": (["free-trial", "paid"][usize::from(choice % 2)])}),
        json!({"ratio": ([0.1, 0.5, 2.25][usize::from(number)])}),
        json!({"nickname": text}),
        json!({"storage": {"className": text}}),
        json!({"storage": {"gigabytes": number}}),
        json!({"pinned": {"node": text}}),
        json!({"range": {"from": number}}),
        json!({"range": {"to": 9}}),
        json!({"args": (vec![text; usize::from(number)])}),
        json!({"ports": [{"number": 80, "note": text}]}),
        json!({"ports": [{"number": 53, "protocol": "UDP"}]}),
        json!({"tags": [text]}),
        json!({"zones": ["east", "north", "west"]}),
        json!({"settings": {text: "x"}}),
        json!({"volumes": {"data": {"gigabytes": number}}}),
        json!({"volumes": {"data": {"className": text}}}),
        json!({"byCode": {"404": text}}),
        json!({"nodeLabels": {text: "x"}}),
        json!({"resources": {"limits": {"cpu": format!("{number}000m")}}}),
        json!({"selector": {"matchLabels": {text: "x"}}}),
        json!({"sidecar": {"name": "side", "env": [{"name": text}]}}),
        json!({"source": {"gitRepo": {"cloneUrl": text}}}),
        json!({"source": {"gitRepo": {"revision": text}}}),
        // Constant, or managers would come to share them and leave halves that no schema refuses.
        json!({"auth": {"method": "Token", "secret": "s"}}),
        json!({"limit": {"unit": "Share", "amount": {"percent": 0}}}),
        json!({"target": {"host": text}}),
        json!({"tree": {"left": {"label": text}}}),
        json!({"tree": {"others": [{"label": text, "others": []}]}}),
        json!({"free": {text: {"list": [number, null]}}}),
        json!({"timeout": number}),
        json!({"window": {"start": number, "end": 9}}),
        json!({"team": text}),
        json!({"priority": number}),
    ]
}

/// Merges objects, and joins lists.
pub fn merge(into: &mut Value, part: &Value) {
    match (into, part) {
        (Value::Object(into), Value::Object(part)) => {
            for (name, value) in part {
                match (into.get_mut(name), value) {
                    (Some(Value::Array(items)), Value::Array(more)) => {
                        items.extend(more.iter().cloned())
                    }
                    (Some(existing), _) => merge(existing, value),
                    (None, _) => drop(into.insert(name.clone(), value.clone())),
                }
            }
        }
        (into, _) => *into = part.clone(),
    }
}
