//! What the rules read of an object. A value of an odd shape counts as absent.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::Value;

use crate::schema::split_api_version;
use crate::value::items;

/// An object, whose values are named by JSON pointers.
#[derive(Clone, Copy)]
pub(super) struct Observed<'a> {
    json: &'a Value,
    metadata: &'a ObjectMeta,
}

/// An item of `status.conditions`.
#[derive(Clone, Copy)]
pub(super) struct Condition<'a>(&'a Value);

impl<'a> Observed<'a> {
    pub fn new(json: &'a Value, metadata: &'a ObjectMeta) -> Self {
        Self { json, metadata }
    }

    pub fn group_and_kind(self) -> Option<(&'a str, &'a str)> {
        let kind = self.text("/kind").filter(|kind| !kind.is_empty())?;
        let (group, _) = split_api_version(self.text("/apiVersion")?);
        Some((group, kind))
    }

    pub fn is_terminating(self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// Whether the status holds any value. A typed status that nobody wrote has nulls and empty lists.
    pub fn has_status(self) -> bool {
        fn holds_something(value: &Value) -> bool {
            match value {
                Value::Null => false,
                Value::Bool(_) | Value::Number(_) => true,
                Value::String(text) => !text.is_empty(),
                Value::Array(items) => items.iter().any(holds_something),
                Value::Object(fields) => fields.values().any(holds_something),
            }
        }
        holds_something(&self.json["status"])
    }

    /// Whether the status is about another spec.
    pub fn has_stale_status(self) -> bool {
        self.is_other_generation(&self.json["status"]["observedGeneration"])
    }

    /// Whether the condition is about another spec.
    pub fn is_stale(self, condition: Condition<'_>) -> bool {
        self.is_other_generation(&condition.0["observedGeneration"])
    }

    /// Some controllers write the generation as a string, and some write a hash there, which says nothing.
    fn is_other_generation(self, observed: &Value) -> bool {
        let observed = observed
            .as_i64()
            .or_else(|| observed.as_str()?.parse().ok());
        match (observed, self.metadata.generation) {
            (Some(observed), Some(current)) => observed != current,
            _ => false,
        }
    }

    pub fn phase(self) -> &'a str {
        self.text("/status/phase").unwrap_or_default()
    }

    /// The reason and the message of the status itself.
    pub fn cause(self) -> Option<String> {
        cause_in(&self.json["status"])
    }

    pub fn text(self, pointer: &str) -> Option<&'a str> {
        self.json.pointer(pointer)?.as_str()
    }

    pub fn integer(self, pointer: &str) -> Option<i64> {
        self.json.pointer(pointer)?.as_i64()
    }

    pub fn items(self, pointer: &str) -> &'a [Value] {
        self.json.pointer(pointer).map(items).unwrap_or_default()
    }

    /// A count in the status, where the server leaves out zeros.
    pub fn count(self, name: &str) -> i64 {
        self.json["status"][name].as_i64().unwrap_or(0)
    }

    pub fn conditions(self) -> impl Iterator<Item = Condition<'a>> {
        self.items("/status/conditions").iter().map(Condition)
    }

    pub fn condition(self, type_: &str) -> Option<Condition<'a>> {
        self.conditions().find(|item| item.0["type"] == type_)
    }

    /// The condition of this type, if it is `"False"`.
    pub fn denied(self, type_: &str) -> Option<Condition<'a>> {
        self.condition(type_)
            .filter(|condition| condition.is_false())
    }

    /// The condition of this type, if it is `"True"`.
    pub fn holding(self, type_: &str) -> Option<Condition<'a>> {
        self.condition(type_).filter(|condition| condition.holds())
    }
}

impl<'a> Condition<'a> {
    pub fn holds(self) -> bool {
        self.0["status"] == "True"
    }

    pub fn is_false(self) -> bool {
        self.0["status"] == "False"
    }

    pub fn reason(self) -> Option<&'a str> {
        self.0["reason"].as_str()
    }

    pub fn cause(self) -> Option<String> {
        cause_in(self.0)
    }
}

/// The `reason` and the `message` of a status, a condition or a container's state, as far as it has them.
pub(super) fn cause_in(value: &Value) -> Option<String> {
    let text = |name: &str| {
        value[name]
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
    };
    match (text("reason"), text("message")) {
        (Some(reason), Some(message)) if reason != message => Some(format!("{reason}: {message}")),
        (reason, message) => reason.or(message).map(str::to_owned),
    }
}
