//! What the rules read of an object. A value of an odd shape counts as absent.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::Value;

use crate::schema::split_api_version;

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

    /// Whether something that was observed at this generation is about another spec.
    pub fn is_stale(self, observed_generation: Option<i64>) -> bool {
        match (observed_generation, self.metadata.generation) {
            (Some(observed), Some(current)) => observed != current,
            _ => false,
        }
    }

    pub fn text(self, pointer: &str) -> Option<&'a str> {
        self.json.pointer(pointer)?.as_str()
    }

    pub fn integer(self, pointer: &str) -> Option<i64> {
        self.json.pointer(pointer)?.as_i64()
    }

    pub fn items(self, pointer: &str) -> &'a [Value] {
        match self.json.pointer(pointer) {
            Some(Value::Array(items)) => items,
            _ => &[],
        }
    }

    /// A count in the status, where the server leaves out zeros.
    pub fn count(self, name: &str) -> i64 {
        self.json["status"][name].as_i64().unwrap_or(0)
    }

    pub fn condition(self, type_: &str) -> Option<Condition<'a>> {
        let mut conditions = self.items("/status/conditions").iter();
        conditions.find(|item| item["type"] == type_).map(Condition)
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

    pub fn observed_generation(self) -> Option<i64> {
        self.0["observedGeneration"].as_i64()
    }

    /// `predicate`, followed by the condition's own account if it gives one.
    pub fn explain(self, predicate: &str) -> String {
        let mut accounts = [self.0["message"].as_str(), self.reason()].into_iter();
        match accounts.find_map(|account| account.filter(|text| !text.is_empty())) {
            Some(account) => format!("{predicate}: {account}"),
            None => predicate.to_owned(),
        }
    }
}
