//! Deleting the paths of a set from a stored value.

use serde_json::Value;

use super::{ItemPaths, Shape};
use crate::fields::{Element, Path, PathSet};
use crate::value::is_empty_container;

type OnEmptied<'a> = dyn FnMut(&Path<'_>, &mut Value) + 'a;

/// Deletes each path of `set`, with all below it.
///
/// Each container that this enters and leaves empty goes to `on_emptied`. The server makes it `null`.
pub(crate) fn remove<'s>(
    value: &mut Value,
    set: &PathSet,
    shape: impl Shape<'s>,
    on_emptied: &mut OnEmptied<'_>,
) {
    remove_below(&Path::Root, value, set, shape, on_emptied);
}

fn remove_below<'s>(
    path: &Path<'_>,
    value: &mut Value,
    set: &PathSet,
    shape: impl Shape<'s>,
    on_emptied: &mut OnEmptied<'_>,
) {
    match value {
        Value::Object(entries) => {
            for (element, child) in set.children() {
                let Element::Field(name) = element else {
                    continue;
                };
                if child.is_member() {
                    entries.remove(name.as_ref());
                } else if let Some(entry) = entries.get_mut(name.as_ref()) {
                    remove_below(
                        &path.field(name),
                        entry,
                        child,
                        shape.field(name.as_ref().into()),
                        on_emptied,
                    );
                }
            }
        }
        Value::Array(items) => {
            let paths = ItemPaths::of(shape, set);
            items.retain_mut(|item| {
                let Some((element, child)) = paths.of_stored(item) else {
                    return true;
                };
                if !child.is_member() {
                    remove_below(
                        &path.step(element.clone()),
                        item,
                        child,
                        shape.item(),
                        on_emptied,
                    );
                }
                !child.is_member()
            });
        }
        _ => {}
    }
    if set.has_children() && is_empty_container(value) {
        on_emptied(path, value);
    }
}
