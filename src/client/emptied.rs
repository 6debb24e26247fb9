//! Applying an edit that removed the last entry of something.
//!
//! Applied as `{}`, a container whose entries one owned becomes `null` in a custom resource, and
//! the apply fails. Left out, it is removed.

use kube::core::ObjectMeta;
use serde_json::{Map, Value, json};

use super::ApplyError;
use super::body::Body;
use super::call::{Call, MERGE_PATCH, Reply};
use crate::fields::{EntryExt, PathSet};
use crate::schema::Schema;
use crate::value::{View, holds_empty_container, is_empty_container};
use crate::walk::RecordedItems;

/// `before` is the manager's extraction from `live`, and `after` its edit.
pub(super) async fn apply(
    call: &Call<'_>,
    before: &Body,
    after: Body,
    live: &ObjectMeta,
) -> Result<Reply, ApplyError> {
    let entry = live
        .managed_fields
        .iter()
        .flatten()
        .find(|entry| entry.is_apply_by(call.manager, call.subresource));
    let mut body = after.clone();
    if let Some(owned) = entry.and_then(|entry| entry.paths().ok()) {
        leave_out_emptied(&mut body.0, &before.0, &owned);
    }
    if call.target.kind.is_built_in() {
        leave_out_empty_maps(&mut body.0, call.target.kind.schema);
    }
    let error = match call.apply(&body).await {
        Err(error) => error,
        applied => return applied,
    };

    // Leaving it out fails too if the schema requires it, or if another manager owns the bare container.
    // Then the rest of the edit is applied with those entries still there, and a patch removes them.
    let ApplyError::Invalid { causes, .. } = &error else {
        return Err(error);
    };
    let mut removal = Value::Null;
    for cause in causes.iter().filter(|cause| {
        matches!(
            cause.reason.as_str(),
            "FieldValueRequired" | "FieldValueTypeInvalid"
        )
    }) {
        let path: Vec<_> = cause.field.split('.').collect();
        if let (Some(old), Some(new), None) = (
            at(&before.0, &path),
            at(&after.0, &path),
            at(&body.0, &path),
        ) {
            *path[1..].iter().fold(
                body.0.entry(path[0]).or_insert(Value::Null),
                |parent, name| &mut parent[name],
            ) = old.clone();
            *path
                .iter()
                .fold(&mut removal, |parent, name| &mut parent[name]) = merge_patch(old, new);
        }
    }
    if removal.is_null() {
        return Err(error);
    }
    removal["metadata"] =
        json!({"resourceVersion": call.apply(&body).await?.metadata.resource_version});
    call.patch(call.subresource, MERGE_PATCH, &removal).await
}

fn leave_out_emptied(after: &mut Map<String, Value>, before: &Map<String, Value>, owned: &PathSet) {
    after.retain(|name, after| {
        // With nothing owned below it a value may be atomic, and then `{}` can mean "everything".
        let owned = owned.at(&[name]);
        let Some(before) = before.get(name) else {
            return true;
        };
        if after == before || !owned.has_children() {
            return true;
        }
        match (&mut *after, before) {
            (Value::Object(after), Value::Object(before)) => {
                leave_out_emptied(after, before, owned)
            }
            (Value::Array(after), Value::Array(before)) => leave_out_in_items(after, before, owned),
            _ => {}
        }
        !is_empty_container(after)
    });
}

fn leave_out_in_items(after: &mut [Value], before: &[Value], owned: &PathSet) {
    let (recorded, children) = RecordedItems::of_set(Schema::Unknown, owned);
    let find = |item: &Value| recorded.find_sent(View::of_json(item)).ok().flatten();
    let before: std::collections::HashMap<_, _> =
        before.iter().map(|item| (find(item), item)).collect();
    for item in after.iter_mut().filter(|item| holds_empty_container(item)) {
        let Some(index) = find(item) else { continue };
        if let (Value::Object(after), Some(Value::Object(before))) =
            (item, before.get(&Some(index)))
        {
            leave_out_emptied(after, before, children[index].1);
        }
    }
}

/// A built-in kind stores no empty map, and the owner of one would block the next manager's entries.
/// `data_mut().remove(..)` is enough to make one.
fn leave_out_empty_maps(fields: &mut Map<String, Value>, schema: Schema) {
    let Schema::Struct(table) = schema else {
        return;
    };
    fields.retain(|name, value| {
        match (
            table
                .field(name)
                .map(|field| table.schema_of(field, schema)),
            value,
        ) {
            (Some(Schema::Map(_)), value) => return !is_empty_container(value),
            (Some(schema), Value::Object(fields)) => leave_out_empty_maps(fields, schema),
            (Some(schema), Value::Array(items)) => {
                items
                    .iter_mut()
                    .filter_map(Value::as_object_mut)
                    .for_each(|item| leave_out_empty_maps(item, schema.element()));
            }
            _ => {}
        }
        true
    });
}

fn at<'a>(fields: &'a Map<String, Value>, path: &[&str]) -> Option<&'a Value> {
    path[1..]
        .iter()
        .try_fold(fields.get(path[0])?, |parent, name| parent.get(name))
}

fn merge_patch(old: &Value, new: &Value) -> Value {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old
            .iter()
            .map(|(name, old)| {
                (
                    name.clone(),
                    new.get(name)
                        .map_or(Value::Null, |new| merge_patch(old, new)),
                )
            })
            .collect(),
        _ => new.clone(),
    }
}
