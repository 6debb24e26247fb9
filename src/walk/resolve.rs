//! Reading a path that a caller wrote. Map keys are not escaped, so only the schema and the value
//! can tell where one step ends.

use super::{ItemPaths, Shape};
use crate::fields::path::{PathError, parse_selector};
use crate::fields::{Element, ItemKey, MAX_DEPTH, PathSet};
use crate::schema::{Kind, Schema, TypeOrigin};
use crate::value::{Name, Node, View};

const INSIDE_ATOMIC: &str = "it lies inside a value that is owned as a whole; name that value";

/// The set of this one path. Fails unless a manager can own it in a configuration of the kind.
pub(crate) fn resolve(
    path: &str,
    kind: &Kind<'_>,
    configuration: &Node<'_>,
) -> Result<PathSet, PathError> {
    // Nothing says which fields such a kind has.
    let is_open = kind.origin == TypeOrigin::Dynamic && !kind.is_built_in();
    let resolved = match path.matches(['.', '[']).count() {
        _ if !path.starts_with('.') => {
            Err("it must start with a dot, as in `.spec.replicas`".to_owned())
        }
        steps if steps > MAX_DEPTH => Err(format!("it is nested deeper than {MAX_DEPTH} levels")),
        _ if is_open && !path.starts_with(".metadata.") => {
            below(path, Schema::Unknown, configuration, &[])
        }
        _ => below(path, kind.schema, configuration, &[]),
    };
    resolved.map_err(|cause| PathError::new(path, cause))
}

/// `keys` are the fields that identify `value` in its list.
fn below(rest: &str, schema: Schema, value: &Node<'_>, keys: &[&str]) -> Result<PathSet, String> {
    let schema = schema.of(value);
    let view = value.view().unwrap_or(View::Absent);
    match rest.split_at_checked(1) {
        _ if rest.is_empty() => Ok(PathSet::of_fields(&[])),
        Some((".", rest)) => in_object(rest, schema, view, keys),
        Some(("[", rest)) => in_list(rest, schema, view),
        _ => Err(format!("expected a dot before {rest:?}")),
    }
}

fn in_object(
    rest: &str,
    schema: Schema,
    object: View<'_>,
    keys: &[&str],
) -> Result<PathSet, String> {
    let table = match (object, schema) {
        (_, Schema::Keyed(..) | Schema::Set) => {
            return Err(r#"it enters a list; name an item, as in `[name="web"]`"#.to_owned());
        }
        (_, Schema::Atomic) => return Err(INSIDE_ATOMIC.to_owned()),
        _ if !object.is_object() && !object.is_unset() => return Err(INSIDE_ATOMIC.to_owned()),
        (View::Struct(value), _) => Some(value.table()),
        (_, Schema::Struct(table)) => Some(table),
        _ => None,
    };
    let next = rest.find(['.', '[']).unwrap_or(rest.len());
    let end = match (table, schema) {
        (Some(_), _) => next,
        (None, Schema::Map(Schema::Atomic)) => rest.len(),
        (None, _) => longest_key(rest, object).unwrap_or(next),
    };
    let (text, rest) = rest.split_at(end);
    let is_known =
        table.is_none_or(|table| table.field(text).is_some() || table.flattened().next().is_some());
    if text.is_empty() || !is_known {
        return Err(format!("the kind has no field {text:?} there"));
    }
    if keys.contains(&text) {
        return Err(format!("{text:?} is a key of its list; name the item"));
    }
    let place = object.entry(text).and_then(|entry| entry.place);
    let child = below(
        rest,
        schema.field(Name { text, place }),
        &object.get(text),
        &[],
    )?;
    Ok(under(Element::Field(text.into()), child))
}

/// The length of the longest start of `rest` that ends with a step and is a key of the object.
fn longest_key(rest: &str, object: View<'_>) -> Option<usize> {
    let ends = rest
        .match_indices(['.', '['])
        .map(|(end, _)| end)
        .chain([rest.len()]);
    ends.filter(|&end| !object.get(&rest[..end]).is_absent())
        .max()
}

fn in_list(rest: &str, schema: Schema, list: View<'_>) -> Result<PathSet, String> {
    let (element, rest) =
        parse_selector(rest).ok_or(r#"expected `[name="value"]` or `[="value"]`"#)?;
    let Element::Item(key) = &element else {
        return Err("it names an item by its position, and no manager owns a position".to_owned());
    };
    let names: Vec<&str> = key.fields().iter().map(|(name, _)| name.as_ref()).collect();
    match (schema.list_keys(), schema) {
        (Some(keys), _)
            if keys.len() != names.len() || keys.iter().any(|key| !names.contains(key)) =>
        {
            return Err(format!("the keys of that list are {keys:?}"));
        }
        (Some(_), _) | (None, Schema::Unknown) => {}
        (None, _) => return Err(INSIDE_ATOMIC.to_owned()),
    }
    let alone = under(element.clone(), PathSet::of_fields(&[]));
    let paths = ItemPaths::of(schema, &alone);
    let is_named = |item: &Node<'_>| item.view().is_ok_and(|item| paths.of_sent(item).is_some());
    let item = match list {
        View::List(list) => list.items().find(is_named),
        _ => None,
    };
    let schema = match key {
        ItemKey::Fields(_) => schema.item(),
        ItemKey::Value(_) => Schema::Atomic,
    };
    let child = below(rest, schema, &item.unwrap_or(Node::ABSENT), &names)?;
    Ok(under(element, child))
}

fn under(element: Element<'_>, child: PathSet) -> PathSet {
    let mut set = PathSet::default();
    set.add_child(element.into_owned(), child);
    set
}
