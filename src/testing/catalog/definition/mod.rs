//! What the server makes of a CustomResourceDefinition.

mod conversion;
mod defaults;
mod faults;
mod markers;
mod regex;
mod rules;
mod schema;
mod spec;
mod versions;

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

pub(in crate::testing) use self::spec::validate;
use super::resource::Custom;
use super::{Resource, ScalePaths};
use crate::testing::json::{self, items, text};
use crate::testing::object::time_text;
use crate::testing::schema::Link;

pub(in crate::testing) const API_VERSION: &str = "apiextensions.k8s.io/v1";
pub(in crate::testing) const KIND: &str = "CustomResourceDefinition";
pub(in crate::testing) const PLURAL: &str = "customresourcedefinitions";

/// The versions that a valid CRD serves.
pub(super) fn resources(crd: &Value) -> Vec<Resource> {
    let spec = &crd["spec"];
    let group = text(&spec["group"]);
    let api_version = |version: &str| format!("{group}/{version}");
    let schemas = items(&spec["versions"]).iter().map(|version| {
        let schema = Link::of_custom_resource(&version["schema"]["openAPIV3Schema"]);
        (api_version(text(&version["name"])), schema)
    });
    let schemas = Arc::new(schemas.collect::<BTreeMap<_, _>>());
    let served = items(&spec["versions"])
        .iter()
        .filter(|version| version["served"] == true);
    let resources = served.map(|version| {
        let name = text(&version["name"]);
        let scale = version["subresources"].get("scale");
        Resource {
            group: group.to_owned(),
            version: name.to_owned(),
            api_version: api_version(name),
            kind: text(&spec["names"]["kind"]).to_owned(),
            plural: text(&spec["names"]["plural"]).to_owned(),
            collection: text(&crd["metadata"]["name"]).to_owned(),
            is_namespaced: spec["scope"] == "Namespaced",
            has_status: version["subresources"]["status"].is_object(),
            scale: scale.map(|scale| ScalePaths {
                wanted: json::split_path(text(&scale["specReplicasPath"])),
                observed: json::split_path(text(&scale["statusReplicasPath"])),
                selector: scale["labelSelectorPath"].as_str().map(json::split_path),
            }),
            schema: schemas[&api_version(name)].clone(),
            custom: Some(Custom {
                names: names(spec),
                stored_api_version: api_version(storage_versions(spec).next().unwrap_or(name)),
                schemas: Arc::clone(&schemas),
                converts_by_webhook: spec["conversion"]["strategy"] == "Webhook",
                selectable_fields: items(&version["selectableFields"])
                    .iter()
                    .map(|field| text(&field["jsonPath"]).trim_start_matches('.').to_owned())
                    .collect(),
            }),
        }
    });
    resources.collect()
}

fn storage_versions(spec: &Value) -> impl Iterator<Item = &str> {
    let stored = items(&spec["versions"])
        .iter()
        .filter(|version| version["storage"] == true);
    stored.map(|version| text(&version["name"]))
}

fn names(spec: &Value) -> Value {
    let mut names = spec["names"].clone();
    let kind = text(&spec["names"]["kind"]);
    for (name, default) in [
        ("singular", kind.to_lowercase()),
        ("listKind", format!("{kind}List")),
    ] {
        if text(&names[name]).is_empty() && !kind.is_empty() {
            json::set(&mut names, &[name], default);
        }
    }
    names
}

/// The defaults that depend on other fields.
pub(in crate::testing) fn set_defaults(crd: &mut Value) {
    let names = names(&crd["spec"]);
    json::set(crd, &["spec", "names"], names);
    if items(&crd["status"]["storedVersions"]).is_empty() {
        let stored = stored_versions(crd);
        if !stored.is_empty() {
            json::set(crd, &["status", "storedVersions"], stored);
        }
    }
}

/// Every version that has been the storage version, the present one included.
fn stored_versions(crd: &Value) -> Vec<String> {
    let mut stored = json::texts(&crd["status"]["storedVersions"]);
    if let Some(version) = storage_versions(&crd["spec"]).next()
        && !stored.iter().any(|earlier| earlier == version)
    {
        stored.push(version.to_owned());
    }
    stored
}

/// Writes the status that the server's own controllers give a CRD a moment after it is stored.
pub(in crate::testing) fn establish(crd: &mut Value, now: Timestamp) {
    let stored = stored_versions(crd);
    let names = names(&crd["spec"]);
    json::set(crd, &["status", "storedVersions"], stored);
    json::set(crd, &["status", "acceptedNames"], names);
    if crd["status"]["conditions"].is_null() {
        let conditions = [
            ("NamesAccepted", "NoConflicts", "no conflicts found"),
            (
                "Established",
                "InitialNamesAccepted",
                "the initial names have been accepted",
            ),
        ];
        let conditions = conditions.map(|(name, reason, message)| {
            let time = time_text(now);
            json!({"type": name, "status": "True", "reason": reason, "message": message, "lastTransitionTime": time})
        });
        json::set(crd, &["status", "conditions"], conditions);
    }
}
