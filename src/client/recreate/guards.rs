//! What a delete would destroy, and which option allows that.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::DynamicObject;
use serde_json::Value;

use super::{Recreate, loss};
use crate::client::error::RecreateRefusal;
use crate::client::request::{Body, Target};
use crate::client::stateful;

/// The checks that need only the live object.
pub(crate) fn check_object(
    target: &Target<'_>,
    live: &DynamicObject,
    options: &Recreate,
) -> Result<(), RecreateRefusal> {
    if stateful::is_crd(target.kind) {
        return Err(RecreateRefusal::CustomResourceDefinition);
    }
    if !options.allows_stateful_kinds
        && stateful::holds_state(target.kind, live, &options.propagation)
    {
        return Err(RecreateRefusal::StatefulKind);
    }
    if live.metadata.deletion_timestamp.is_some() {
        return Err(RecreateRefusal::Terminating);
    }
    Ok(())
}

/// The checks that compare the live object with the one that would take its place.
///
/// `entries` are the live object's, as a migration would leave them.
pub(crate) fn check_successor(
    target: &Target<'_>,
    body: &Body,
    [old, new]: [&Value; 2],
    entries: &[ManagedFieldsEntry],
    options: &Recreate,
) -> Result<(), RecreateRefusal> {
    if !options.allows_stateful_kinds && stateful::scales_claims_away(target.kind, old, new) {
        return Err(RecreateRefusal::StatefulKind);
    }
    if options.allows_partial {
        return Ok(());
    }
    loss::check(target, body, [old, new], entries)
}
