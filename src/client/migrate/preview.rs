//! The object as a migration would leave it. No dry run can move fields, so it is worked out here.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;
use serde_json::Value;

use crate::client::defaults::Defaulted;
use crate::client::emptied;
use crate::client::error::ApplyError;
use crate::client::request::{Body, Target};
use crate::fields::{Element, PathSet};
use crate::schema::Schema;
use crate::value::AsNode;
use crate::walk::{Layout, Shape, merge, pruned, remove};

/// The body laid over the object, for when the server refuses to show that.
pub(super) fn merged(
    target: &Target<'_>,
    body: &Body,
    live: &Value,
    metadata: &ObjectMeta,
) -> Result<Value, ApplyError> {
    let layout = Layout::of(target.kind, [metadata])?;
    merge(
        &live.as_node(),
        &body.0.as_node(),
        layout.shape(target.kind),
    )
    .map_err(ApplyError::bad_input)
}

/// Takes from `merged` what an apply of the body removes once the entries are `moved`, and returns the entries after that.
pub(super) fn prune(
    target: &Target<'_>,
    body: &Body,
    merged: &mut Value,
    moved: &[ManagedFieldsEntry],
) -> Result<Vec<ManagedFieldsEntry>, ApplyError> {
    let schema = target.kind.schema;
    let owned = as_applied(&target.owned(moved)?, schema);
    let mut others = target.owned_by_others(moved)?;
    others.union(emptied::unowned_keys(target, merged, moved)?);
    let removed = pruned(&owned, &body.0, schema, &others);
    remove(merged, &removed, schema, &mut |_, _| {});

    let entries = target.with_owned(moved, owned.outside(&removed));
    if let Some(default) = Defaulted::of(target)
        && default.is_unwanted(target, body, merged, &entries)?
    {
        default.remove_from(target, merged);
    }
    Ok(entries)
}

/// An update also owns each struct that it made, where an apply owns only the fields in it.
fn as_applied(paths: &PathSet, schema: Schema) -> PathSet {
    let mut applied = PathSet::default();
    for (element, child) in paths.children() {
        let (is_declared, below) = match element {
            Element::Field(name) => (
                !matches!(schema, Schema::Map(_)),
                schema.field(name.as_ref().into()),
            ),
            _ => (false, schema.item()),
        };
        let mut kept = as_applied(child, below);
        if child.is_member() && !(is_declared && child.has_children()) {
            kept.union(PathSet::of_fields(&[]));
        }
        applied.add_child(element.clone(), kept);
    }
    applied
}
