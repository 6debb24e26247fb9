//! What is kept of upstream's documents.

use serde_json::{Map, Value, json};

use super::entries;

pub const APPLY_PATCH: &str = "application/apply-patch+yaml";
pub const GVK: &str = "x-kubernetes-group-version-kind";

const KEPT_AS_THEY_ARE: [&str; 8] = [
    "default",
    "enum",
    "format",
    "required",
    GVK,
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
];

/// What an apply goes by in a list that has no list type.
const PATCH_MARKERS: [&str; 2] = [
    "x-kubernetes-patch-merge-key",
    "x-kubernetes-patch-strategy",
];

/// A path that accepts an apply patch of this kind.
pub fn apply_path(gvk: &Value) -> Value {
    json!({"patch": {GVK: gvk, "requestBody": {"content": {APPLY_PATCH: {}}}, "responses": {}}})
}

/// A schema's facts in OpenAPI v3's spelling, from that or from JSON Schema.
pub fn of_schema(schema: &Value) -> Value {
    if !schema.is_object() {
        return schema.clone();
    }
    let mut facts = Map::new();
    for (keyword, value) in entries(schema) {
        let (keyword, fact) = match (keyword.as_str(), value) {
            ("type", Value::Array(types)) => (
                "type",
                types
                    .iter()
                    .find(|name| *name != "null")
                    .cloned()
                    .unwrap_or_default(),
            ),
            ("properties", _) => (
                "properties",
                entries(value)
                    .map(|(name, property)| (name.clone(), of_schema(property)))
                    .collect(),
            ),
            (keyword @ ("items" | "additionalProperties"), _) => (keyword, of_schema(value)),
            ("oneOf", Value::Array(schemas)) => ("oneOf", schemas.iter().map(of_schema).collect()),
            // OpenAPI ignores the siblings of a bare `$ref`, and markers are such siblings.
            ("$ref", Value::String(target)) => (
                "allOf",
                json!([{"$ref": format!("#/components/schemas/{}", target.rsplit('/').next().unwrap_or_default())}]),
            ),
            (keyword, _)
                if ["type", "allOf"].contains(&keyword) || KEPT_AS_THEY_ARE.contains(&keyword) =>
            {
                (keyword, value.clone())
            }
            (keyword, _) if PATCH_MARKERS.contains(&keyword) && is_unmarked_list(schema) => {
                (keyword, value.clone())
            }
            _ => continue,
        };
        facts.insert(keyword.to_owned(), fact);
    }
    facts.into()
}

fn is_unmarked_list(schema: &Value) -> bool {
    let is_list = schema["type"] == "array" || schema.get("items").is_some();
    is_list && schema.get("x-kubernetes-list-type").is_none()
}
