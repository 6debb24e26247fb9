//! JSON patches that are pinned to a resourceVersion.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;
use serde_json::{Map, Value, json};

/// A JSON patch that makes `live` into `wanted`, and fails with a 409 if the object has changed.
pub(crate) fn between(live: &Value, wanted: &Value) -> Value {
    let pointer = |name: &str| format!("/{}", name.replace('~', "~0").replace('/', "~1"));
    let mut operations = Vec::new();
    for (name, value) in wanted.as_object().into_iter().flatten() {
        if live.get(name) != Some(value) {
            operations.push(json!({"op": "add", "path": pointer(name), "value": value}));
        }
    }
    for name in live
        .as_object()
        .into_iter()
        .flat_map(Map::keys)
        .filter(|name| wanted.get(name).is_none())
    {
        operations.push(json!({"op": "remove", "path": pointer(name)}));
    }
    operations.push(version_guard(live["metadata"]["resourceVersion"].as_str()));
    operations.into()
}

/// A JSON patch that sets `managedFields`, and fails with a 409 if the object has changed.
pub(crate) fn managed_fields(entries: &[ManagedFieldsEntry], live: &ObjectMeta) -> Value {
    // The server reads `[]` as "leave them as they are".
    let entries = if entries.is_empty() {
        json!([{}])
    } else {
        json!(entries)
    };
    let set = json!({"op": "add", "path": "/metadata/managedFields", "value": entries});
    json!([set, version_guard(live.resource_version.as_deref())])
}

/// A stale `replace` is a 409, where a failed `test` is a 422 that tells nothing.
fn version_guard(resource_version: Option<&str>) -> Value {
    json!({"op": "replace", "path": "/metadata/resourceVersion", "value": resource_version})
}
