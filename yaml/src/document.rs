//! A document, and the objects in it if it is a list.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

/// A value, and where in the text it is.
#[derive(Debug)]
pub struct Document {
    /// The line on which the whole document starts, counted from 1.
    pub line: usize,
    /// The way to an item of a list, such as `.items[2]`. Empty for a whole document.
    pub path: String,
    /// What it holds.
    pub value: Value,
}

impl Document {
    pub(super) fn new(line: usize, value: Value) -> Self {
        Self {
            line,
            path: String::new(),
            value,
        }
    }

    /// Reads the value as a `T`. An error comes with the path at which `T` gave up.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, (String, serde_json::Error)> {
        serde_path_to_error::deserialize(&self.value).map_err(|error| {
            let steps = error.path().iter().map(|step| match step {
                Segment::Seq { .. } => step.to_string(),
                _ => format!(".{step}"),
            });
            let path = self.path.clone() + &steps.collect::<String>();
            (path, error.into_inner())
        })
    }

    /// The items of a `List` or an array, at any depth, or else the document itself.
    pub fn into_objects(mut self) -> Vec<Self> {
        let (field, items) = match &mut self.value {
            Value::Array(items) => ("", std::mem::take(items)),
            Value::Null => return Vec::new(),
            object => match take_items(object) {
                Some(items) => (".items", items),
                None => return vec![self],
            },
        };
        let item = |(index, value)| Self {
            line: self.line,
            path: format!("{}{field}[{index}]", self.path),
            value,
        };
        let items = items.into_iter().enumerate().map(item);
        items.flat_map(Self::into_objects).collect()
    }
}

fn take_items(list: &mut Value) -> Option<Vec<Value>> {
    let item_kind = list["kind"].as_str()?.strip_suffix("List")?.to_owned();
    let mut items = match list.get_mut("items")? {
        Value::Array(items) => std::mem::take(items),
        // Go writes an empty list so.
        Value::Null => Vec::new(),
        _ => return None,
    };
    if !item_kind.is_empty() {
        // The server leaves out the type of each item of a typed list.
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.entry("kind").or_insert(item_kind.as_str().into());
            if let Some(api_version) = list.get("apiVersion") {
                item.entry("apiVersion").or_insert(api_version.clone());
            }
        }
    }
    Some(items)
}
