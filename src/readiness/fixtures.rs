//! What the tables of the rules share.

use kube::core::DynamicObject;
use serde_json::{Value, json};

use super::Readiness;

/// An object named `x`, at generation 5.
pub fn object(api_version: &str, kind: &str, status: &Value) -> DynamicObject {
    let metadata = json!({"name": "x", "generation": 5});
    let object =
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "status": status});
    serde_json::from_value(object).unwrap()
}

/// A condition with a reason and a message, either of which may be empty.
pub fn condition(type_: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": type_, "status": status, "reason": reason, "message": message, "lastTransitionTime": "2026-01-01T00:00:00Z"})
}

/// The state, and the message without the object's name.
pub fn told(readiness: &Readiness) -> String {
    let message = readiness.to_string();
    format!(
        "{}: {}",
        readiness.state(),
        message.split_once(" x ").unwrap().1
    )
}

/// Checks what is told of an object with each status.
#[track_caller]
pub fn check(api_version: &str, kind: &str, table: &[(Value, &str)]) {
    for (status, expected) in table {
        let readiness = Readiness::of(&object(api_version, kind, status));
        assert_eq!(told(&readiness), *expected, "{kind} {status}");
    }
}
