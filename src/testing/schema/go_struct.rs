//! What the Go struct of a built-in type adds to its schema. The facts are in `openapi/builtin/`.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::Link;
use crate::testing::json::{entries, text, texts};

#[derive(Default)]
pub(in crate::testing) struct GoStruct {
    /// The fields that Go writes even when they were never set, and what it writes then.
    pub zeros: Map<String, Value>,
    /// The scalars that Go leaves out when they are zero.
    pub omits_zero: Vec<String>,
    /// The defaults that have no condition.
    pub defaults: Map<String, Value>,
    pub patches: BTreeMap<String, Patch>,
    /// For a value that can be of several types, the struct that an object is read into.
    pub if_object: Option<Link>,
}

/// A field's `patchStrategy`.
pub(in crate::testing) enum Patch {
    /// A list that is merged by this key, which is `""` for a list of scalars.
    Merge(String),
    Replace,
}

impl GoStruct {
    pub(super) fn read(&mut self, keyword: &str, value: &Value) {
        let map = || value.as_object().cloned().unwrap_or_default();
        let patch = |(name, tags): (&String, &Value)| match text(&tags["strategy"]) {
            "merge" => (name.clone(), Patch::Merge(text(&tags["key"]).to_owned())),
            _ => (name.clone(), Patch::Replace),
        };
        match keyword {
            "x-zeros" => self.zeros = map(),
            "x-omits-zero" => self.omits_zero = texts(value),
            "x-defaults" => self.defaults = map(),
            "x-patch" => self.patches = entries(value).map(patch).collect(),
            "x-if-object" => self.if_object = value.as_str().map(Link::built_in),
            _ => {}
        }
    }
}
