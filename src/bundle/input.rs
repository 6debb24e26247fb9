//! Checks a manifest, and takes out what would make its apply fail or fight. No I/O.

use std::fmt::Display;

use serde_json::Value;

use super::record::PART_OF;
use crate::client::error::ApplyError;
use crate::generated::apimachinery::pkg::apis::meta::v1::OBJECT_META;
use crate::schema::{LAST_APPLIED_ANNOTATION, ObjectId, names};
use crate::types::manifest_id;

/// An exported object has these, and their writers would take them back.
const OTHERS_ANNOTATIONS: [&str; 3] = [
    LAST_APPLIED_ANNOTATION,
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
];

pub(super) struct Manifest {
    /// Its place in the input, from 1.
    pub number: usize,
    /// With the namespace that it names itself.
    pub id: ObjectId,
    pub api_version: String,
    pub json: Value,
}

pub(super) fn refuse(number: usize, id: &ObjectId, cause: impl Display) -> ApplyError {
    ApplyError::bad_input(format!("manifest {number}, {id}: {cause}"))
}

pub(super) fn read(
    manifests: Vec<serde_json::Result<Value>>,
    set_id: &str,
) -> Result<Vec<Manifest>, ApplyError> {
    if manifests.is_empty() {
        return Err(ApplyError::bad_input(
            "there is no manifest, so the run would prune every member; if you mean that, call `delete`",
        ));
    }
    let read_one = |(json, number): (serde_json::Result<Value>, usize)| {
        let mut json = json.map_err(|error| {
            ApplyError::bad_input(format!("manifest {number} cannot be serialized: {error}"))
        })?;
        let id = manifest_id(&json, "an object with no kind");
        check(&json, set_id).map_err(|cause| refuse(number, &id, cause))?;
        tidy(&mut json);
        Ok(Manifest {
            number,
            id,
            api_version: json["apiVersion"].as_str().unwrap_or_default().to_owned(),
            json,
        })
    };
    manifests.into_iter().zip(1..).map(read_one).collect()
}

/// The kind and the namespace go into URLs, and into the record's lists.
fn check(manifest: &Value, set_id: &str) -> Result<(), String> {
    let text = |path: &str| {
        let value = manifest.pointer(&path.replace('.', "/"));
        let text = value
            .and_then(Value::as_str)
            .filter(|text| !text.is_empty());
        text.ok_or_else(|| format!("{path} is missing, or is not a string"))
    };
    let (api_version, kind) = (text(".apiVersion")?, text(".kind")?);
    if !names::is_api_version(api_version) {
        return Err(format!(
            "{api_version:?} is neither VERSION nor GROUP/VERSION"
        ));
    }
    if !names::is_word(kind, &['-']) {
        return Err(format!("{kind:?} cannot be a kind"));
    }
    text(".metadata.name")?;
    if let Ok(namespace) = text(".metadata.namespace")
        && !names::is_word(namespace, &['-'])
    {
        return Err(format!("{namespace:?} cannot be a namespace"));
    }
    match manifest["metadata"]["labels"].get(PART_OF) {
        Some(id) if id != set_id => Err(format!("its label {PART_OF} names another set")),
        _ => Ok(()),
    }
}

fn tidy(manifest: &mut Value) {
    if let Some(metadata) = manifest["metadata"].as_object_mut() {
        metadata.retain(|name, _| !OBJECT_META.field(name).is_some_and(|it| it.server_written));
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.retain(|key, _| !OTHERS_ANNOTATIONS.contains(&key.as_str()));
        }
    }
    // A controller fills these in, and an empty list would wipe them again and again.
    let is_aggregated =
        manifest["kind"] == "ClusterRole" && manifest["aggregationRule"].is_object();
    let has_no_rules = manifest["rules"].as_array().is_none_or(Vec::is_empty);
    if let Some(fields) = manifest
        .as_object_mut()
        .filter(|_| is_aggregated && has_no_rules)
    {
        fields.remove("rules");
    }
}
