//! The keys of a Secret that nobody owns.
//!
//! The server moves `stringData` into `data`, and records no owner there. So when the last owner of
//! a key in `data` lets go, it deletes the whole map, with the keys that others sent as strings.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use serde_json::Value;

use crate::client::error::ApplyError;
use crate::client::request::{Body, Target};
use crate::fields::PathSet;

pub(super) fn may_empty_data(target: &Target<'_>, body: &Body) -> bool {
    target.kind.is("", "Secret") && target.subresource.is_empty() && body.0["data"].is_null()
}

/// Empty for any other kind.
pub(crate) fn unowned_keys(
    target: &Target<'_>,
    object: &Value,
    entries: &[ManagedFieldsEntry],
) -> Result<PathSet, ApplyError> {
    let mut keys = PathSet::default();
    if let Some(data) = object["data"]
        .as_object()
        .filter(|_| target.kind.is("", "Secret"))
    {
        for key in data.keys() {
            keys.union(PathSet::of_fields(&["data", key]));
        }
        keys.subtract(&target.owned(entries)?);
        keys.subtract(&target.owned_by_others(entries)?);
    }
    Ok(keys)
}
