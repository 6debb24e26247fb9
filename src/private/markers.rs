//! The merge markers that a derived field declares, evaluated as kube evaluates them for the CRD.

use kube::core::cel::MergeStrategy;
use kube::core::{ListMerge, MapMerge};
use serde::Serialize;
use serde_json::Value;

use crate::schema::Schema;
use crate::value::Node;

/// The markers of one field or type.
#[derive(Default)]
#[must_use]
pub struct Markers {
    list_type: Option<String>,
    keys: Vec<String>,
    map_type: Option<String>,
    hand_written: bool,
}

impl Markers {
    /// `#[x_kube(merge_strategy = ..)]`.
    pub fn merge_strategy(self, strategy: impl Into<MergeStrategy>) -> Self {
        match strategy.into() {
            MergeStrategy::ListType(ListMerge::Atomic) => self.list_type("atomic"),
            MergeStrategy::ListType(ListMerge::Set) => self.list_type("set"),
            MergeStrategy::ListType(ListMerge::Map(keys)) => Self {
                keys,
                ..self.list_type("map")
            },
            MergeStrategy::MapType(MapMerge::Atomic) => self.map_type("atomic"),
            MergeStrategy::MapType(MapMerge::Granular) => self.map_type("granular"),
            // A CRD has no `x-kubernetes-struct-type`, so this never reaches the server.
            MergeStrategy::StructType(_) => self,
        }
    }

    /// `#[schemars(extend(name = value))]`.
    pub fn extension(self, name: &str, value: Value) -> Self {
        match (name, value) {
            ("x-kubernetes-list-type", Value::String(list_type)) => self.list_type(&list_type),
            ("x-kubernetes-map-type", Value::String(map_type)) => self.map_type(&map_type),
            ("x-kubernetes-list-map-keys", keys) => Self {
                keys: serde_json::from_value(keys).unwrap_or_default(),
                ..self
            },
            // These bring markers of their own, further down.
            (
                "x-kubernetes-embedded-resource" | "items" | "properties" | "additionalProperties",
                _,
            ) => self.hand_written(),
            _ => self,
        }
    }

    /// `#[apply(list_keys(..))]`.
    pub fn list_keys(self, keys: &[&str]) -> Self {
        self.merge_strategy(ListMerge::Map(
            keys.iter().map(|&key| key.to_owned()).collect(),
        ))
    }

    /// Code that the derive cannot see makes the schema.
    pub fn hand_written(self) -> Self {
        Self {
            hand_written: true,
            ..self
        }
    }

    /// Leaks the keys, so call it once for each field.
    pub fn into_schema(self) -> Option<Schema> {
        let below = if self.hand_written {
            &Schema::Unknown
        } else {
            &Schema::Deduced
        };
        match (self.list_type.as_deref(), self.map_type.as_deref()) {
            (Some("atomic"), _) | (_, Some("atomic")) => Some(Schema::Atomic),
            (Some("set"), _) => Some(Schema::Set),
            (Some("map"), _) if !self.keys.is_empty() => {
                let keys: Vec<&str> = self.keys.into_iter().map(|key| &*key.leak()).collect();
                Some(Schema::Keyed(keys.leak(), below))
            }
            (_, Some(_)) => Some(Schema::Map(below)),
            _ => self.hand_written.then_some(Schema::Unknown),
        }
    }

    fn list_type(self, list_type: &str) -> Self {
        Self {
            list_type: Some(list_type.to_owned()),
            ..self
        }
    }

    fn map_type(self, map_type: &str) -> Self {
        Self {
            map_type: Some(map_type.to_owned()),
            ..self
        }
    }
}

/// The JSON of a field's default, for when the field is a list key.
pub fn default_json(default: &Node<'_>) -> Option<Value> {
    serde_json::to_value(default)
        .ok()
        .filter(|json| !json.is_null())
}

/// What the function of `#[schemars(default = "..")]` returns, which need not have the field's type.
pub struct DefaultOf<T>(pub T);

impl<T: Serialize> DefaultOf<T> {
    /// The default in the schema. The compiler prefers this to the method of [`LacksSerialize`].
    pub fn json(&self) -> Option<Value> {
        default_json(&Node::serialized(&self.0))
    }
}

/// schemars leaves out a default that it cannot write.
pub trait LacksSerialize {
    /// See [`DefaultOf`].
    fn json(&self) -> Option<Value> {
        None
    }
}

impl<T> LacksSerialize for DefaultOf<T> {}
