//! Reading and editing JSON of any shape, without the panics of indexing.

use serde::Serialize;
use serde_json::{Map, Value};

pub(super) use crate::value::items;

/// The names of the fields that lead to a value.
pub(super) type FieldPath = &'static [&'static str];

pub(super) fn get<'a>(json: &'a Value, path: &[impl AsRef<str>]) -> Option<&'a Value> {
    path.iter()
        .try_fold(json, |json, name| json.get(name.as_ref()))
}

/// Sets a field, and makes an object of whatever is on the way to it.
pub(super) fn set(json: &mut Value, path: &[impl AsRef<str>], value: impl Into<Value>) {
    let place = path.iter().fold(json, |json, name| {
        if !json.is_object() {
            *json = Map::new().into();
        }
        &mut json[name.as_ref()]
    });
    *place = value.into();
}

pub(super) fn take(json: &mut Value, path: &[&str]) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    let parent = parents
        .iter()
        .try_fold(json, |json, name| json.get_mut(name))?;
    parent.as_object_mut()?.remove(*last)
}

/// Makes a field of `to` what it is in `from`, even if that is absent.
pub(super) fn copy(from: &Value, to: &mut Value, path: &[&str]) {
    match get(from, path) {
        Some(value) => set(to, path, value.clone()),
        None => drop(take(to, path)),
    }
}

/// Compact JSON.
pub(super) fn to_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the fake's maps have strings as keys")
}

/// The fields of a path such as `.spec.replicas`.
pub(super) fn split_path(path: &str) -> Vec<String> {
    let fields = path.trim_start_matches('.').split('.');
    fields.map(str::to_owned).collect()
}

/// `""` for anything but a string, as Go has it for an absent one.
pub(super) fn text(json: &Value) -> &str {
    json.as_str().unwrap_or_default()
}

pub(super) fn texts(json: &Value) -> Vec<String> {
    items(json)
        .iter()
        .map(|item| text(item).to_owned())
        .collect()
}

pub(super) fn entries(json: &Value) -> impl Iterator<Item = (&String, &Value)> {
    json.as_object().into_iter().flatten()
}

/// The type's name in a schema.
pub(super) fn type_name(json: &Value) -> &'static str {
    match json {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Where a value is. It displays as in the causes of an error: `spec.ports[0].name`.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Root,
    Field(&'a Place<'a>, &'a str),
    /// A map's entry, which `{:#}` shows in brackets, as some of the server's checks do.
    Key(&'a Place<'a>, &'a str),
    Item(&'a Place<'a>, usize),
}

impl<'a> Place<'a> {
    pub fn field(&'a self, name: &'a str) -> Self {
        Self::Field(self, name)
    }

    pub fn item(&'a self, index: usize) -> Self {
        Self::Item(self, index)
    }
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Field(Self::Root, name) | Self::Key(Self::Root, name) => f.write_str(name),
            Self::Key(parent, key) if f.alternate() => write!(f, "{parent:#}[{key}]"),
            Self::Field(parent, name) | Self::Key(parent, name) => {
                parent.fmt(f)?;
                write!(f, ".{name}")
            }
            Self::Item(parent, index) => {
                parent.fmt(f)?;
                write!(f, "[{index}]")
            }
        }
    }
}
