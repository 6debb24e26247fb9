//! Deleting the paths of a set from a value.

use serde_json::Value;

use super::{ItemPaths, Shape};
use crate::fields::{Element, Path, PathSet};
use crate::value::{View, is_empty_container};

type OnEmptied<'a> = dyn FnMut(&Path<'_>, &mut Value) + 'a;

/// Deletes each path of `set` from a stored object, with all below it.
///
/// Each container that this enters and leaves empty goes to `on_emptied`. The server makes it `null`.
pub(crate) fn remove<'s>(
    value: &mut Value,
    set: &PathSet,
    shape: impl Shape<'s>,
    on_emptied: &mut OnEmptied<'_>,
) {
    let mut removal = Removal {
        is_sent: false,
        on_emptied,
    };
    removal.below(&Path::Root, value, set, shape);
}

/// Like [`remove`], for a configuration, whose items may leave a key to its default.
pub(crate) fn remove_sent<'s>(value: &mut Value, set: &PathSet, shape: impl Shape<'s>) {
    let mut removal = Removal {
        is_sent: true,
        on_emptied: &mut |_, _| {},
    };
    removal.below(&Path::Root, value, set, shape);
}

struct Removal<'a, 'e> {
    is_sent: bool,
    on_emptied: &'a mut OnEmptied<'e>,
}

impl Removal<'_, '_> {
    fn below<'s>(
        &mut self,
        path: &Path<'_>,
        value: &mut Value,
        set: &PathSet,
        shape: impl Shape<'s>,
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
                        self.below(
                            &path.field(name),
                            entry,
                            child,
                            shape.field(name.as_ref().into()),
                        );
                    }
                }
            }
            Value::Array(items) => {
                let paths = ItemPaths::of(shape, set);
                items.retain_mut(|item| {
                    let step = match self.is_sent {
                        true => paths.of_sent(View::of_json(item)),
                        false => paths.of_stored(item),
                    };
                    let Some((element, child)) = step else {
                        return true;
                    };
                    if !child.is_member() {
                        self.below(&path.step(element.clone()), item, child, shape.item());
                    }
                    !child.is_member()
                });
            }
            _ => {}
        }
        if set.has_children() && is_empty_container(value) {
            (self.on_emptied)(path, value);
        }
    }
}
