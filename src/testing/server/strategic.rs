//! Strategic merge patch: a merge patch that also merges lists, and has directives such as `$patch`.

use std::mem;

use serde_json::{Map, Value};

use super::patch::{drop_null_entries, rejected};
use crate::testing::failure::{Failure, Result};
use crate::testing::json::{items, text};
use crate::testing::schema::{Patch, Schema};

const DIRECTIVE: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const DELETE_FROM_LIST: &str = "$deleteFromPrimitiveList";
const SET_ORDER: &str = "$setElementOrder";

type Entries = Map<String, Value>;

/// Patches one object with another.
pub(super) fn merge(live: &mut Value, patch: Value, schema: &Schema) -> Result<()> {
    let (Value::Object(live), Value::Object(mut patch)) = (live, patch) else {
        return Err(Failure::unclassified("expected a map"));
    };
    if let Some(directive) = patch.remove(DIRECTIVE) {
        *live = match text(&directive) {
            "replace" => patch,
            "delete" => Entries::new(),
            _ => return Err(unknown_directive(&directive)),
        };
        return Ok(());
    }
    if let Some(retained) = patch.remove(RETAIN_KEYS) {
        retain_keys(live, &patch, &retained)?;
    }
    let (orders, mut patch): (Entries, Entries) = patch
        .into_iter()
        .partition(|(name, _)| name.starts_with(SET_ORDER));
    for (name, order) in &orders {
        let order = as_list(order)?;
        let name = field_of(name, SET_ORDER)?;
        merge_in_order(live, name, patch.remove(name), order, schema)?;
    }
    for (name, value) in patch {
        match name.starts_with(DELETE_FROM_LIST) {
            true => delete_from_list(live, field_of(&name, DELETE_FROM_LIST)?, &value),
            false => merge_field(live, name, value, schema)?,
        }
    }
    Ok(())
}

fn merge_field(live: &mut Entries, name: String, mut value: Value, schema: &Schema) -> Result<()> {
    match (live.get_mut(&name), &mut value) {
        (_, Value::Null) => drop(live.remove(&name)),
        (Some(old @ Value::Object(_)), Value::Object(_)) => match schema.patch(&name) {
            Some(Patch::Replace) => *old = value,
            _ => merge(old, value, field_schema(schema, &name)?)?,
        },
        (Some(Value::Array(old)), Value::Array(new)) => {
            List::of(schema, &name)?.merge(old, mem::take(new))?
        }
        (_, Value::Object(new)) if new.contains_key(DIRECTIVE) => drop(live.remove(&name)),
        _ => {
            drop_null_entries(&mut value);
            drop_directed(&mut value);
            live.insert(name, value);
        }
    }
    Ok(())
}

fn retain_keys(live: &mut Entries, patch: &Entries, retained: &Value) -> Result<()> {
    let is_retained = |name: &String| items(retained).iter().any(|listed| listed == name);
    let sets_other = patch.iter().any(|(name, value)| {
        let is_directive = name.starts_with(DELETE_FROM_LIST) || name.starts_with(SET_ORDER);
        !is_directive && !value.is_null() && !is_retained(name)
    });
    if !retained.is_array() || sets_other {
        return Err(Failure::bad_request("invalid patch format of retainKeys"));
    }
    live.retain(|name, _| is_retained(name));
    Ok(())
}

fn delete_from_list(live: &mut Entries, name: &str, deleted: &Value) {
    match (live.get_mut(name), deleted) {
        (_, Value::Null) => drop(live.remove(name)),
        (Some(Value::Array(list)), Value::Array(deleted)) => {
            list.retain(|item| !deleted.contains(item))
        }
        _ => {}
    }
}

/// Merges a list that has a `$setElementOrder`.
fn merge_in_order(
    live: &mut Entries,
    name: &str,
    mut patch: Option<Value>,
    order: &[Value],
    schema: &Schema,
) -> Result<()> {
    let old = live.get(name).map(as_list).transpose()?;
    let new = patch.as_ref().map(as_list).transpose()?;
    let list = List::of(schema, name)?;
    list.check_follows(new.unwrap_or_default(), order)?;
    let mut merged = old.unwrap_or_default().to_vec();
    match (old, new) {
        (None, None) => return Ok(()),
        (Some(_), None) => {}
        (Some(_), Some(new)) => list.merge(&mut merged, new.to_vec())?,
        (None, Some(_)) => {
            patch.iter_mut().for_each(drop_directed);
            merged.extend(patch.iter().flat_map(items).cloned());
        }
    }
    // The server edits its list in place, so that added items take the places of deleted ones.
    let old = old.unwrap_or_default();
    let kept = old
        .iter()
        .filter(|item| list.position(&merged, item).is_some());
    let added = merged
        .iter()
        .filter(|item| list.position(old, item).is_none());
    let old: Vec<_> = kept.chain(added).take(old.len()).cloned().collect();
    live.insert(name.to_owned(), list.arrange(merged, order, &old)?.into());
    Ok(())
}

/// How a list is patched.
struct List<'s> {
    is_merged: bool,
    /// The field that tells its items apart, if they are objects.
    key: Option<&'s str>,
    item: Option<&'s Schema>,
}

impl<'s> List<'s> {
    fn of(parent: &'s Schema, name: &str) -> Result<Self> {
        let key = match parent.patch(name) {
            Some(Patch::Merge(key)) => Some(key.as_str()),
            _ => None,
        };
        Ok(Self {
            is_merged: key.is_some(),
            key: key.filter(|key| !key.is_empty()),
            item: field_schema(parent, name)?.items.as_deref(),
        })
    }

    fn identity<'v>(&self, item: &'v Value) -> Result<&'v Value> {
        let Some(key) = self.key else { return Ok(item) };
        item.get(key).ok_or_else(|| {
            Failure::unclassified(format_args!(
                "map: {item} does not contain declared merge key: {key}"
            ))
        })
    }

    fn position(&self, list: &[Value], item: &Value) -> Option<usize> {
        list.iter().position(|other| match self.key {
            Some(key) => other[key] == item[key],
            None => other == item,
        })
    }

    fn merge(&self, live: &mut Vec<Value>, patch: Vec<Value>) -> Result<()> {
        if !self.is_merged {
            *live = patch;
            return Ok(());
        }
        check_alike(live.iter().chain(&patch))?;
        let (directives, mut patch): (Vec<_>, Vec<_>) = patch
            .into_iter()
            .partition(|item| item.get(DIRECTIVE).is_some());
        for item in &directives {
            match text(&item[DIRECTIVE]) {
                "delete" => {
                    let deleted = self.identity(item)?;
                    live.retain(|item| self.identity(item).ok() != Some(deleted));
                }
                "replace" => {}
                _ => return Err(unknown_directive(&item[DIRECTIVE])),
            }
        }
        if directives.iter().any(|item| item[DIRECTIVE] == "replace") {
            *live = mem::take(&mut patch);
        }
        let mut merged: Vec<Value> = Vec::new();
        for item in live.iter() {
            // Scalars are a set. Objects may share a key, as a port for TCP and for UDP do.
            if self.key.is_some() || !merged.contains(item) {
                merged.push(item.clone());
            }
        }
        for item in &patch {
            match (self.position(&merged, item), self.key.and(self.item)) {
                (Some(index), Some(schema)) => merge(&mut merged[index], item.clone(), schema)?,
                (Some(_), None) => {}
                (None, _) => merged.push(item.clone()),
            }
        }
        *live = self.arrange(merged, &patch, live)?;
        Ok(())
    }

    /// The items that `order` names come in its order. Any other goes before the next of them only if it stood before it in `old`.
    fn arrange(&self, merged: Vec<Value>, order: &[Value], old: &[Value]) -> Result<Vec<Value>> {
        for item in merged.iter().chain(order) {
            self.identity(item)?;
        }
        let (mut named, mut others): (Vec<_>, Vec<_>) = merged
            .into_iter()
            .partition(|item| self.position(order, item).is_some());
        named.sort_by_cached_key(|item| self.position(order, item));
        others.sort_by_cached_key(|item| self.position(old, item).unwrap_or(usize::MAX));
        let mut others = others.into_iter().peekable();
        let mut arranged = Vec::new();
        for item in named {
            let place = self.position(old, &item);
            let stood_before = |other: &Value| {
                self.position(old, other)
                    .zip(place)
                    .is_some_and(|(other, place)| other < place)
            };
            arranged.extend(std::iter::from_fn(|| others.next_if(stood_before)));
            arranged.push(item);
        }
        arranged.extend(others);
        Ok(arranged)
    }

    /// The items of a patch must be in the order that it sets.
    fn check_follows(&self, patch: &[Value], order: &[Value]) -> Result<()> {
        let mut rest = order;
        for item in patch
            .iter()
            .filter(|item| !order.is_empty() && item.get(DIRECTIVE).is_none())
        {
            let index = self.position(rest, item).ok_or_else(|| {
                Failure::unclassified(format_args!(
                    "The order in patch list doesn't match {SET_ORDER} list, at {item}"
                ))
            })?;
            rest = &rest[index + 1..];
        }
        Ok(())
    }
}

fn check_alike<'v>(mut items: impl Iterator<Item = &'v Value>) -> Result<()> {
    match items.next() {
        Some(Value::Array(_)) => Err(rejected()),
        Some(first) if items.any(|item| mem::discriminant(item) != mem::discriminant(first)) => {
            Err(Failure::unclassified(
                "list element types are not identical",
            ))
        }
        _ => Ok(()),
    }
}

/// In a value that is new, a part with a `$patch` has nothing to act on, and is left out.
fn drop_directed(value: &mut Value) {
    let clean = |part: &mut Value| {
        let is_kept = part.get(DIRECTIVE).is_none();
        drop_directed(part);
        is_kept
    };
    match value {
        Value::Object(entries) => entries.retain(|_, entry| clean(entry)),
        Value::Array(items) => items.retain_mut(clean),
        _ => {}
    }
}

/// The field that a directive such as `$setElementOrder/ports` is about.
fn field_of<'n>(name: &'n str, directive: &str) -> Result<&'n str> {
    match name.split_once('/') {
        Some((prefix, field)) if prefix == directive => Ok(field),
        _ => Err(Failure::bad_request(format_args!(
            "invalid patch format of {directive}"
        ))),
    }
}

/// The server cannot merge into a free-form value, such as a `RawExtension`.
fn field_schema<'s>(parent: &'s Schema, name: &str) -> Result<&'s Schema> {
    let field = parent.entry(name).map(|link| &**link);
    field.ok_or_else(|| {
        Failure::unclassified(format_args!(
            "unable to find api field for the json field {name:?}"
        ))
    })
}

fn as_list(value: &Value) -> Result<&[Value]> {
    let list = value.as_array().map(Vec::as_slice);
    list.ok_or_else(|| Failure::unclassified(format_args!("expected a list, but received {value}")))
}

fn unknown_directive(directive: &Value) -> Failure {
    Failure::unclassified(format_args!("unknown patch type: {directive}"))
}
