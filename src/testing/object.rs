//! An object, with its `managedFields` kept apart and parsed.

use k8s_openapi::jiff::Timestamp;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::entry::Entry;
use super::failure::{Failure, Result};
use super::json::{self, text};

#[derive(Clone, PartialEq)]
pub(super) struct Object {
    /// All but `managedFields`.
    pub content: Value,
    pub entries: Vec<Entry>,
}

impl Object {
    /// A field of the metadata, which is `null` if absent.
    pub fn meta(&self, field: &str) -> &Value {
        &self.content["metadata"][field]
    }

    pub fn set_meta(&mut self, field: &str, value: impl Into<Value>) {
        json::set(&mut self.content, &["metadata", field], value);
    }

    pub fn remove_meta(&mut self, field: &str) {
        json::take(&mut self.content, &["metadata", field]);
    }

    pub fn name(&self) -> &str {
        text(self.meta("name"))
    }

    pub fn namespace(&self) -> &str {
        text(self.meta("namespace"))
    }

    pub fn uid(&self) -> &str {
        text(self.meta("uid"))
    }

    pub fn resource_version(&self) -> &str {
        text(self.meta("resourceVersion"))
    }

    pub fn finalizers(&self) -> &[Value] {
        json::items(self.meta("finalizers"))
    }

    pub fn is_terminating(&self) -> bool {
        !self.meta("deletionTimestamp").is_null()
    }

    /// Does nothing for a kind that has no generation.
    pub fn advance_generation(&mut self) {
        if let Some(generation) = self.meta("generation").as_i64() {
            self.set_meta("generation", generation.saturating_add(1));
        }
    }

    pub fn equals_but_for_times(&self, other: &Self) -> bool {
        let mut pairs = self.entries.iter().zip(&other.entries);
        self.entries.len() == other.entries.len()
            && pairs.all(|(one, other)| one.equals_but_for_time(other))
            && self.content == other.content
    }

    pub fn shown(&self, form: Form) -> Shown<'_> {
        Shown(self, form)
    }
}

/// An object that is seldom read. As text it takes about a fifteenth of the memory.
pub(super) struct Packed {
    content: Box<str>,
    entries: Vec<Entry>,
}

impl Packed {
    pub fn new(object: &Object) -> Self {
        Self {
            content: json::to_text(&object.content).into(),
            entries: object.entries.clone(),
        }
    }

    pub fn unpack(&self) -> Result<Object> {
        Ok(Object {
            content: serde_json::from_str(&self.content).map_err(Failure::unclassified)?,
            entries: self.entries.clone(),
        })
    }
}

/// A time as the server writes it, in whole seconds.
pub(super) fn time_text(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// How much of an object an answer has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Whole,
    /// The items of a built-in kind's list have no `apiVersion` or `kind`.
    Untyped,
    /// `PartialObjectMetadata`.
    Metadata,
}

/// An object as it is sent, with its `managedFields` in place.
pub(super) struct Shown<'a>(&'a Object, Form);

impl Serialize for Shown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(object, form) = *self;
        let mut map = serializer.serialize_map(None)?;
        if form == Form::Metadata {
            map.serialize_entry("apiVersion", "meta.k8s.io/v1")?;
            map.serialize_entry("kind", "PartialObjectMetadata")?;
        }
        for (name, value) in json::entries(&object.content) {
            match (name.as_str(), form) {
                ("metadata", _) => map.serialize_entry(name, &Metadata(object))?,
                (_, Form::Metadata) | ("apiVersion" | "kind", Form::Untyped) => {}
                _ => map.serialize_entry(name, value)?,
            }
        }
        map.end()
    }
}

struct Metadata<'a>(&'a Object);

impl Serialize for Metadata<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Object { content, entries } = self.0;
        let mut map = serializer.serialize_map(None)?;
        for (name, value) in json::entries(&content["metadata"]) {
            map.serialize_entry(name, value)?;
        }
        if !entries.is_empty() {
            map.serialize_entry("managedFields", entries)?;
        }
        map.end()
    }
}
