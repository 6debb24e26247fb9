//! JSON patch and merge patch, with the server's departures from their RFCs.

use http::StatusCode;
use json_patch::jsonptr::Pointer;
use json_patch::{AddOperation, PatchOperation};
use serde::Deserialize;
use serde_json::Value;

use super::body;
use crate::testing::failure::{Failure, Result, Subject};
use crate::testing::json;

pub(super) fn merge(object: &mut Value, mut patch: Value) {
    clean_lists(&mut patch, object);
    json_patch::merge(object, &patch);
}

/// The RFC takes a list as it is. The server does so only where the list replaces an object.
fn clean_lists(patch: &mut Value, live: &Value) {
    match patch {
        Value::Object(entries) => {
            for (name, entry) in entries {
                clean_lists(entry, &live[name]);
            }
        }
        list if !live.is_object() => drop_null_entries(list),
        _ => {}
    }
}

pub(super) fn drop_null_entries(json: &mut Value) {
    match json {
        Value::Object(entries) => {
            entries.retain(|_, entry| !entry.is_null());
            entries.values_mut().for_each(drop_null_entries);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_null_entries),
        _ => {}
    }
}

pub(super) fn run(object: &mut Value, operations: &Value) -> Result<()> {
    let can_be_operation = |item: &Value| item.is_object() || item.is_null();
    if !json::items(operations).iter().all(can_be_operation) {
        return Err(Failure::bad_request(
            "each operation of a JSON patch must be an object",
        ));
    }
    for operation in json::items(operations) {
        let mut operation = operation.clone();
        if operation.get("value").is_none() {
            json::set(&mut operation, &["value"], Value::Null);
        }
        let operation = PatchOperation::deserialize(operation).map_err(|_| rejected())?;
        let parent = operation
            .path()
            .parent()
            .and_then(|parent| parent.resolve(&*object).ok());
        let is_missing_field = is_missing(object, operation.path());
        let last_step = operation
            .path()
            .last()
            .and_then(|step| step.decoded().parse::<i64>().ok());
        if parent.is_some_and(Value::is_array) && last_step.is_some_and(i64::is_negative) {
            return Err(Failure::not_modelled("a negative index in a JSON patch"));
        }
        // To the server a missing field is there, and `null`. kube's finalizers rely on that.
        let operation = match operation {
            PatchOperation::Test(test) if is_missing_field && test.value.is_null() => continue,
            PatchOperation::Replace(replace) if is_missing_field => {
                PatchOperation::Add(AddOperation {
                    path: replace.path,
                    value: replace.value,
                })
            }
            PatchOperation::Copy(copy) if is_missing(object, &copy.from) => {
                PatchOperation::Add(AddOperation {
                    path: copy.path,
                    value: Value::Null,
                })
            }
            other => other,
        };
        json_patch::patch(object, &[operation]).map_err(|_| rejected())?;
        body::normalize(object)?;
    }
    match object {
        Value::Object(_) => Ok(()),
        _ => Err(rejected()),
    }
}

/// The server does not say what failed.
pub(super) fn rejected() -> Failure {
    let message = "the server rejected our request due to an error in our request";
    Failure::new(StatusCode::UNPROCESSABLE_ENTITY, message).with_details(Subject::default())
}

/// Whether a pointer names a field that its object lacks.
fn is_missing(json: &Value, pointer: &Pointer) -> bool {
    let parent = pointer
        .parent()
        .and_then(|parent| parent.resolve(json).ok());
    parent.is_some_and(Value::is_object) && pointer.resolve(json).is_err()
}
