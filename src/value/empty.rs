//! Empty containers in JSON. `client/emptied/containers.rs` says what each means to the server.

use serde_json::{Map, Value};

pub(crate) fn is_empty_container(json: &Value) -> bool {
    json.as_object().is_some_and(Map::is_empty) || json.as_array().is_some_and(Vec::is_empty)
}

pub(crate) fn holds_empty_container(json: &Value) -> bool {
    match json {
        Value::Object(entries) => entries.is_empty() || entries.values().any(holds_empty_container),
        Value::Array(items) => items.is_empty() || items.iter().any(holds_empty_container),
        _ => false,
    }
}
