//! JSON patches that are pinned to a resourceVersion.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;
use serde_json::{Value, json};

/// Makes the object into `wanted`, and fails with a 409 unless it has the resourceVersion of that.
///
/// It replaces the whole object. After a race, a patch of the parts that differ can name a path
/// that is gone, which is a 422 that tells nothing.
pub(crate) fn replace(wanted: &Value) -> Value {
    json!([{"op": "replace", "path": "", "value": wanted}])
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
