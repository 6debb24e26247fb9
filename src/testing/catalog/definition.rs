//! What the server makes of a CustomResourceDefinition.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::resource::Custom;
use super::{Resource, ScalePaths};
use crate::testing::failure::Cause;
use crate::testing::json::{self, entries, items, text};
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
        if text(&names[name]).is_empty() {
            json::set(&mut names, &[name], default);
        }
    }
    names
}

/// Writes the status that the server's own controllers give a CRD a moment after it is stored.
pub(in crate::testing) fn establish(crd: &mut Value, now: Timestamp) {
    let mut stored = json::texts(&crd["status"]["storedVersions"]);
    for version in storage_versions(&crd["spec"]) {
        if !stored.iter().any(|earlier| earlier == version) {
            stored.push(version.to_owned());
        }
    }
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

/// The faults that would keep a CRD from being served as it is written.
pub(in crate::testing) fn validate(crd: &Value, old: Option<&Value>) -> Vec<Cause> {
    let spec = &crd["spec"];
    let mut causes = Vec::new();
    for field in [
        "spec.group",
        "spec.names.plural",
        "spec.names.kind",
        "spec.scope",
    ] {
        let path = json::split_path(field);
        let value = json::get(crd, &path);
        if value.map_or("", text).is_empty() {
            causes.push(Cause::required(field));
        } else if old.is_some_and(|old| json::get(old, &path) != value) {
            causes.push(Cause::invalid(field, value, "field is immutable"));
        }
    }
    let group = text(&spec["group"]);
    let name = text(&crd["metadata"]["name"]);
    if name != format!("{}.{group}", text(&spec["names"]["plural"])) {
        causes.push(Cause::invalid(
            "metadata.name",
            name,
            r#"must be spec.names.plural+"."+spec.group"#,
        ));
    }
    if !group.is_empty() && !group.contains('.') {
        causes.push(Cause::invalid(
            "spec.group",
            group,
            "should be a domain with at least one dot",
        ));
    }
    if !matches!(text(&spec["scope"]), "" | "Cluster" | "Namespaced") {
        causes.push(Cause::unsupported(
            "spec.scope",
            &spec["scope"],
            &["Cluster", "Namespaced"],
        ));
    }
    let stored: Vec<_> = storage_versions(spec).collect();
    if stored.len() != 1 {
        let why = "must have exactly one version marked as storage version";
        causes.push(Cause::invalid("spec.versions", stored, why));
    }
    let versions = items(&spec["versions"]);
    for (index, stored) in items(&crd["status"]["storedVersions"]).iter().enumerate() {
        if !versions.iter().any(|version| version["name"] == *stored) {
            let field = format!("status.storedVersions[{index}]");
            causes.push(Cause::invalid(field, stored, "missing from spec.versions"));
        }
    }
    for (index, version) in versions.iter().enumerate() {
        let field = format!("spec.versions[{index}].schema.openAPIV3Schema");
        match version["schema"].get("openAPIV3Schema") {
            Some(schema) => validate_schema(schema, &field, &mut causes),
            None => causes.push(Cause::required(field)),
        }
    }
    causes
}

/// A structural schema gives every value a type, and every keyed list its keys.
fn validate_schema(schema: &Value, field: &str, causes: &mut Vec<Cause>) {
    const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
    let may_lack_type = schema["x-kubernetes-int-or-string"] == true
        || schema["x-kubernetes-preserve-unknown-fields"] == true;
    match text(&schema["type"]) {
        "" if may_lack_type => {}
        "" => causes.push(Cause::required(format_args!("{field}.type"))),
        "array" if !schema["items"].is_object() => {
            causes.push(Cause::required(format_args!("{field}.items")))
        }
        name if TYPES.contains(&name) => {}
        name => causes.push(Cause::unsupported(
            format_args!("{field}.type"),
            name,
            &TYPES,
        )),
    }
    if schema.get("$ref").is_some() {
        causes.push(Cause::forbidden(
            format_args!("{field}.$ref"),
            "$ref is not supported",
        ));
    }
    if schema["x-kubernetes-list-type"] == "map" {
        validate_list_keys(schema, field, causes);
    }
    for (name, property) in entries(&schema["properties"]) {
        validate_schema(property, &format!("{field}.properties[{name}]"), causes);
    }
    for keyword in ["items", "additionalProperties"] {
        if schema[keyword].is_object() {
            validate_schema(&schema[keyword], &format!("{field}.{keyword}"), causes);
        }
    }
}

fn validate_list_keys(list: &Value, field: &str, causes: &mut Vec<Cause>) {
    let keys = items(&list["x-kubernetes-list-map-keys"]);
    if keys.is_empty() {
        causes.push(Cause::required(format_args!(
            "{field}.x-kubernetes-list-map-keys"
        )));
    }
    for key in keys {
        let name = text(key);
        let has_default = !list["items"]["properties"][name]["default"].is_null();
        if !has_default && !items(&list["items"]["required"]).contains(key) {
            causes.push(Cause::new(
                "FieldValueRequired",
                format_args!("{field}.items.properties[{name}].default"),
                "Required value: a list's key must have a default or be required",
            ));
        }
    }
}
