//! Finding the paths of a set in a configuration's JSON.

use serde_json::Value;

use super::{ItemPaths, Shape};
use crate::fields::{Element, Path, PathSet};
use crate::schema::Schema;
use crate::value::View;

type Visit<'a, 'v> = dyn FnMut(&Path<'_>, &PathSet, &'v Value) + 'a;

/// The paths of `set` at which the configuration has a value.
pub(crate) fn present_in(set: &PathSet, configuration: &Value, schema: Schema) -> PathSet {
    let mut present = PathSet::default();
    locate(set, configuration, schema, &mut |path, node, _| {
        if node.is_member() {
            present.insert(path);
        }
    });
    present
}

/// Visits each node of `set` at which the configuration has a value, a parent before its children.
pub(crate) fn locate<'v>(
    set: &PathSet,
    configuration: &'v Value,
    schema: Schema,
    visit: &mut Visit<'_, 'v>,
) {
    locate_below(&Path::Root, set, configuration, schema, visit);
}

fn locate_below<'v>(
    path: &Path<'_>,
    set: &PathSet,
    value: &'v Value,
    schema: Schema,
    visit: &mut Visit<'_, 'v>,
) {
    visit(path, set, value);
    for (element, child) in set.children() {
        let (below, schema) = match element {
            Element::Field(name) => (value.get(name.as_ref()), schema.field(name.as_ref().into())),
            Element::Index(index) => (value.get(index), schema.item()),
            Element::Item(_) => continue,
        };
        if let Some(below) = below {
            locate_below(&path.step(element.clone()), child, below, schema, visit);
        }
    }
    let Value::Array(items) = value else { return };
    let paths = ItemPaths::of(schema, set);
    for item in items.iter().filter(|_| set.has_children()) {
        if let Some((element, child)) = paths.of_sent(View::of_json(item)) {
            locate_below(
                &path.step(element.clone()),
                child,
                item,
                schema.item(),
                visit,
            );
        }
    }
}
