//! An entry of `managedFields`, as the field manager holds it.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, Time};
use k8s_openapi::jiff::Timestamp;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::fields::{EntryExt, Operation, PathSet};

#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    pub manager: String,
    pub operation: Operation,
    pub api_version: String,
    /// `""` for the main resource.
    pub subresource: String,
    pub time: Option<Timestamp>,
    /// Shared by the revisions of an object that leave it as it is.
    pub paths: Arc<PathSet>,
}

impl Entry {
    /// `None` if any entry is malformed. Of two with one owner, the later counts.
    pub fn parse_all(entries: &[Value]) -> Option<Vec<Self>> {
        let mut parsed: Vec<Self> = Vec::new();
        for entry in entries {
            let entry = Self::parse(entry)?;
            parsed.retain(|earlier| !earlier.has_owner_of(&entry));
            parsed.push(entry);
        }
        Some(parsed)
    }

    fn parse(json: &Value) -> Option<Self> {
        let entry = ManagedFieldsEntry::deserialize(json).ok()?;
        let operation = match (entry.operation.as_deref()?, entry.fields_type.as_deref()?) {
            ("Apply", "FieldsV1") => Operation::Apply,
            ("Update", "FieldsV1") => Operation::Update,
            _ => return None,
        };
        let paths = match entry.fields_v1 {
            Some(_) => entry.paths().ok()?,
            None => PathSet::default(),
        };
        Some(Self {
            manager: entry.manager().to_owned(),
            operation,
            subresource: entry.subresource().to_owned(),
            api_version: entry.api_version.filter(|version| !version.is_empty())?,
            time: entry.time.map(|time| time.0),
            paths: Arc::new(paths),
        })
    }

    /// Whether the two are the same entry, whatever they own.
    pub fn has_owner_of(&self, other: &Self) -> bool {
        self.manager == other.manager
            && self.operation == other.operation
            && self.subresource == other.subresource
            && (self.operation == Operation::Apply || self.api_version == other.api_version)
    }

    pub fn equals_but_for_time(&self, other: &Self) -> bool {
        self.has_owner_of(other)
            && self.api_version == other.api_version
            && self.paths == other.paths
    }

    pub fn gain(&mut self, paths: PathSet) {
        Arc::make_mut(&mut self.paths).union(paths);
    }

    pub fn lose(&mut self, paths: &PathSet) {
        if !paths.intersection(&self.paths).is_empty() {
            Arc::make_mut(&mut self.paths).subtract(paths);
        }
    }

    /// Drops the entries that own nothing, and puts the rest in the server's order.
    pub fn tidy(entries: &mut Vec<Self>) {
        entries.retain(|entry| !entry.paths.is_empty());
        entries.sort_by(|left, right| left.sort_key().cmp(&right.sort_key()));
    }

    fn sort_key(&self) -> impl Ord {
        let second = self.time.map(Timestamp::as_second);
        (
            self.operation == Operation::Update,
            second,
            &self.manager,
            &self.api_version,
            &self.subresource,
        )
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if !self.manager.is_empty() {
            map.serialize_entry("manager", &self.manager)?;
        }
        let operation = match self.operation {
            Operation::Apply => "Apply",
            Operation::Update => "Update",
        };
        map.serialize_entry("operation", operation)?;
        map.serialize_entry("apiVersion", &self.api_version)?;
        if let Some(time) = self.time {
            map.serialize_entry("time", &Time(time))?;
        }
        map.serialize_entry("fieldsType", "FieldsV1")?;
        map.serialize_entry("fieldsV1", &*self.paths)?;
        if !self.subresource.is_empty() {
            map.serialize_entry("subresource", &self.subresource)?;
        }
        map.end()
    }
}
