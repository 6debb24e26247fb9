//! Copying the paths of a set from one value into another.

use serde_json::{Value, json};

use super::{ItemPaths, Shape};
use crate::fields::{Element, PathSet};
use crate::schema::Schema;
use crate::value::object_of;

/// Copies the paths of `set` from `live` into a body, with the parents and the keys that they need.
pub(crate) fn graft(body: &mut Value, live: &Value, set: &PathSet, schema: Schema) {
    if set.is_member() {
        return body.clone_from(live);
    }
    match (body, live) {
        (body @ Value::Null, Value::Object(_) | Value::Array(_)) => {
            *body = if live.is_array() {
                json!([])
            } else {
                json!({})
            };
            graft(body, live, set, schema);
        }
        (Value::Object(body), Value::Object(live)) => {
            for (element, child) in set.children() {
                if let Element::Field(name) = element
                    && let Some(value) = live.get(name.as_ref())
                {
                    let entry = body.entry(name.as_ref()).or_insert(Value::Null);
                    graft(entry, value, child, schema.field(name.as_ref().into()));
                }
            }
        }
        (Value::Array(body), Value::Array(live)) => graft_items(body, live, set, schema),
        _ => {}
    }
}

fn graft_items(body: &mut Vec<Value>, live: &[Value], set: &PathSet, schema: Schema) {
    let paths = ItemPaths::of(schema, set);
    let positions = paths.positions_in(body);
    for item in live {
        let Some((element, below)) = paths.of_stored(item) else {
            continue;
        };
        let position = positions.get(element).copied().unwrap_or_else(|| {
            let key = |&name: &&str| Some((name.to_owned(), item.get(name)?.clone()));
            body.push(object_of(paths.key_names().iter().filter_map(key)));
            body.len() - 1
        });
        graft(&mut body[position], item, below, schema.item());
    }
}
