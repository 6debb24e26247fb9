//! When an object may be deleted.

use kube::core::DynamicObject;
use serde_json::Value;

use super::{Recreate, RecreateRefusal};
use crate::Migration;
use crate::client::body::Body;
use crate::client::call::Call;
use crate::client::{ApplyError, InvalidField, refusal};
use crate::fields::EntryExt;
use crate::walk::held;

const STATEFUL_KINDS: [&str; 3] = ["Namespace", "PersistentVolume", "PersistentVolumeClaim"];

/// Whether the refusal is of a kind that a new object could avoid.
pub(super) fn may_be_cured(error: &ApplyError, body: &Body, options: &Recreate) -> bool {
    let Some(status) = error.status().filter(|status| status.code < 500) else {
        return false;
    };
    match (error, refusal::denial_text(status)) {
        (ApplyError::Invalid { .. } | ApplyError::Request { .. }, Some(text)) => {
            let text = text.to_lowercase();
            options
                .denial_patterns
                .iter()
                .any(|pattern| text.contains(pattern))
        }
        // No reason code and no phrase marks an immutable field, so the dry run has to tell.
        (ApplyError::Invalid { causes, .. }, None) => {
            !causes.iter().any(|cause| comes_of_emptying(cause, body))
        }
        _ => false,
    }
}

/// An apply turns what it empties into `null`, or removes it. A create would not, but neither would
/// an apply that left it out.
fn comes_of_emptying(cause: &InvalidField, body: &Body) -> bool {
    match cause.reason.as_str() {
        "FieldValueTypeInvalid" => cause.message.contains("\"null\""),
        "FieldValueRequired" => {
            let mut steps = cause
                .field
                .split(['.', '[', ']'])
                .filter(|step| !step.is_empty());
            let top = steps.next().and_then(|name| body.0.get(name));
            steps
                .fold(top, |parent, step| {
                    parent?
                        .get(step)
                        .or_else(|| parent?.get(step.parse::<usize>().ok()?))
                })
                .is_some()
        }
        _ => false,
    }
}

/// The checks that need no request.
pub(super) fn check(
    call: &Call<'_>,
    body: &Body,
    live: &DynamicObject,
    options: &Recreate,
    migration: Option<&Migration>,
) -> Result<(), RecreateRefusal> {
    if !call.subresource.is_empty() {
        return Err(RecreateRefusal::Subresource);
    }
    if call
        .target
        .is("apiextensions.k8s.io", "CustomResourceDefinition")
    {
        return Err(RecreateRefusal::CustomResourceDefinition);
    }
    if !options.allows_stateful_kinds && STATEFUL_KINDS.iter().any(|kind| call.target.is("", kind))
    {
        return Err(RecreateRefusal::StatefulKind);
    }
    if options.allows_partial {
        return Ok(());
    }

    let mut whole = Value::from(body.0.clone());
    // kubectl's record of the old object is no part of the new one.
    whole["metadata"]["annotations"][crate::schema::LAST_APPLIED_ANNOTATION] = "".into();
    for entry in live.metadata.managed_fields.iter().flatten() {
        let is_ours = entry.is_apply_by(call.manager, "")
            || migration.is_some_and(|migration| migration.takes(entry, call.manager, ""));
        if !entry.is_apply() || is_ours || entry.subresource() == "status" {
            continue;
        }
        let lacking = match entry.paths() {
            Ok(mut paths) => {
                paths.take(&["status"]);
                paths
                    .difference(&held(&paths, &whole, call.target.kind.schema))
                    .paths()
                    .into_iter()
                    .next()
            }
            Err(_) => Some("fields that cannot be read".to_owned()),
        };
        if let Some(field) = lacking {
            return Err(RecreateRefusal::Partial {
                manager: entry.manager().to_owned(),
                field,
            });
        }
    }
    Ok(())
}
