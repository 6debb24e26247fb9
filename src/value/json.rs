//! Containers in JSON. `client/emptied/containers.rs` says what an empty one means to the server.
//!
//! A map's own `retain` and `collect` are compiled anew for each closure, at a cost to every build.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Reads an object as another type. It goes through text, so that users compile the object's
/// `Serialize` and `Deserialize` for one format only.
pub(crate) fn recode<T: DeserializeOwned>(
    object: &(impl Serialize + ?Sized),
) -> serde_json::Result<T> {
    serde_json::from_slice(&serde_json::to_vec(object)?)
}

/// Empty for anything but a list.
pub(crate) fn items(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn object_of(entries: impl IntoIterator<Item = (String, Value)>) -> Value {
    let mut object = Map::new();
    for (name, value) in entries {
        object.insert(name, value);
    }
    object.into()
}

pub(crate) fn retain(
    object: &mut Map<String, Value>,
    keeps: &mut dyn FnMut(&str, &mut Value) -> bool,
) {
    object.retain(|name, value| keeps(name, value));
}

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
