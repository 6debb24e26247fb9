//! What a seed decides beforehand: the parents, the names of their children, and the options of each.

use std::collections::BTreeMap;

use fastrand::Rng;
use kube::CustomResource;
use kube_apply::ApplyConfiguration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Each Secret's value starts with this. Its length is a multiple of 3, so its base64 is fixed too.
pub const PASSWORD: &str = "hunter2--";
pub const PASSWORD_IN_BASE64: &str = "aHVudGVyMi0t";
pub const FINALIZER: &str = "example.com/hold";

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "App")]
#[kube(namespaced, status = "AppStatus")]
pub struct AppSpec {
    /// The wanted children, each with a number that its content follows from.
    pub children: BTreeMap<String, i32>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AppStatus {
    pub ready: Option<bool>,
}

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Widget", namespaced)]
pub struct WidgetSpec {
    #[serde(default)]
    pub data: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    ConfigMap,
    /// An immutable ConfigMap.
    Frozen,
    Secret,
    Deployment,
    Claim,
    Widget,
}

/// How a child of some name is applied.
#[derive(Clone, Copy)]
pub struct Slot {
    pub sort: Sort,
    pub recreate: bool,
    pub migrate: bool,
    pub if_absent: bool,
    pub initially: bool,
    pub exclusive: bool,
    pub adopt: bool,
}

#[derive(Debug)]
pub struct World {
    pub parents: Vec<&'static str>,
    /// A name starts with its parent's, or is `shared`, which all parents may want.
    pub slots: BTreeMap<String, Slot>,
    pub force: bool,
    pub replicas: usize,
    pub keeps_ledger: bool,
    /// Others then create no immutable object, which would refuse a wrong apply by itself.
    pub has_mutable_strangers: bool,
}

impl World {
    pub fn new(rng: &mut Rng) -> Self {
        let parents = ["a", "b", "c"][..rng.choice([1, 1, 2, 2, 3]).unwrap()].to_vec();
        let mut names = vec!["shared".to_owned()];
        for parent in &parents {
            names.extend((0..rng.usize(1..=4 - parents.len())).map(|it| format!("{parent}-{it}")));
        }
        Self {
            parents,
            slots: names
                .into_iter()
                .map(|name| (name, Slot::new(rng)))
                .collect(),
            force: rng.bool(),
            replicas: if rng.u8(..4) == 0 { 2 } else { 1 },
            keeps_ledger: rng.u8(..4) == 0,
            has_mutable_strangers: false,
        }
    }

    /// Every change of a child is a forced recreate.
    pub fn of_recreates(rng: &mut Rng) -> Self {
        let mut world = Self::new(rng);
        (world.force, world.has_mutable_strangers) = (true, true);
        for slot in world.slots.values_mut() {
            *slot = Slot {
                sort: Sort::Frozen,
                recreate: true,
                migrate: false,
                if_absent: false,
                initially: false,
                exclusive: false,
                adopt: false,
            };
        }
        world
    }

    pub fn slots_of<'a>(&'a self, parent: &str) -> Vec<&'a String> {
        let is_own = |name: &&String| name.starts_with(parent) || *name == "shared";
        self.slots.keys().filter(is_own).collect()
    }

    pub fn has(&self, sort: Sort) -> bool {
        self.slots.values().any(|slot| slot.sort == sort)
    }
}

impl Slot {
    fn new(rng: &mut Rng) -> Self {
        use Sort::*;
        let sorts = [
            ConfigMap, ConfigMap, Frozen, Frozen, Frozen, Secret, Widget, Widget, Deployment, Claim,
        ];
        let sort = rng.choice(sorts).unwrap();
        let is_fixed = matches!(sort, Frozen | Claim);
        let if_absent = !is_fixed && rng.u8(..8) < if sort == Secret { 6 } else { 1 };
        let is_plain = !is_fixed && !if_absent;
        Self {
            sort,
            if_absent,
            recreate: is_fixed && rng.u8(..8) > 0,
            migrate: rng.u8(..5) < 2,
            initially: is_plain && sort != Secret && rng.u8(..3) == 0,
            exclusive: is_plain && rng.u8(..4) == 0,
            adopt: rng.u8(..3) == 0,
        }
    }
}

impl std::fmt::Debug for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", self.sort)?;
        let options = [
            (self.recreate, "recreate"),
            (self.migrate, "migrate"),
            (self.if_absent, "if_absent"),
            (self.initially, "initially"),
            (self.exclusive, "exclusive"),
            (self.adopt, "adopt"),
        ];
        let mut chosen = options.iter().filter(|(is_on, _)| *is_on);
        chosen.try_for_each(|(_, name)| write!(f, " {name}"))
    }
}

impl Sort {
    pub fn collection(self) -> &'static str {
        match self {
            Self::ConfigMap | Self::Frozen => "/api/v1/namespaces/default/configmaps",
            Self::Secret => "/api/v1/namespaces/default/secrets",
            Self::Deployment => "/apis/apps/v1/namespaces/default/deployments",
            Self::Claim => "/api/v1/namespaces/default/persistentvolumeclaims",
            Self::Widget => "/apis/example.com/v1/namespaces/default/widgets",
        }
    }

    /// The map in which other managers put their keys, as a JSON pointer.
    pub fn map(self) -> &'static str {
        match self {
            Self::ConfigMap | Self::Secret => "/data",
            Self::Frozen | Self::Claim => "/metadata/annotations",
            Self::Deployment => "/spec/template/metadata/annotations",
            Self::Widget => "/spec/data",
        }
    }

    /// Where a child has the number that its parent gives it.
    pub fn value(self) -> String {
        match self {
            Self::Frozen => "/data/value".to_owned(),
            Self::Claim => "/spec/storageClassName".to_owned(),
            _ => format!("{}/value", self.map()),
        }
    }

    /// What `initially` sets.
    pub fn start(self) -> String {
        match self {
            Self::Deployment => "/spec/replicas".to_owned(),
            _ => format!("{}/start", self.map()),
        }
    }

    /// A number as the child spells it. A Secret's text is base64 as it stands.
    pub fn spell(self, number: i32) -> String {
        match self {
            Self::Secret => format!("{PASSWORD_IN_BASE64}{number:04}"),
            _ => format!("v{number}"),
        }
    }

    /// A valid object with this value.
    pub fn manifest(self, name: &str, value: &str) -> Value {
        let (labels, size) = (
            json!({"app": name}),
            json!({"requests": {"storage": "1Gi"}}),
        );
        let (api_version, kind, mut object) = match self {
            Self::ConfigMap => ("v1", "ConfigMap", json!({})),
            Self::Frozen => ("v1", "ConfigMap", json!({"immutable": true})),
            Self::Secret => ("v1", "Secret", json!({})),
            Self::Widget => ("example.com/v1", "Widget", json!({})),
            Self::Claim => (
                "v1",
                "PersistentVolumeClaim",
                json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": size}}),
            ),
            Self::Deployment => (
                "apps/v1",
                "Deployment",
                json!({"spec": {
                    "selector": {"matchLabels": labels},
                    "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "c", "image": "c:1"}]}},
                }}),
            ),
        };
        set(&mut object, "/apiVersion", api_version);
        set(&mut object, "/kind", kind);
        set(&mut object, "/metadata/name", name);
        set(&mut object, &self.value(), value);
        object
    }
}

pub fn set(object: &mut Value, pointer: &str, value: impl Into<Value>) {
    let steps = pointer.split('/').skip(1);
    *steps.fold(object, |object, name| &mut object[name]) = value.into();
}

pub fn get<'a>(object: &'a Value, pointer: &str) -> &'a Value {
    object.pointer(pointer).unwrap_or(&Value::Null)
}
