//! What a delete would destroy.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::DynamicObject;

use super::Recreate;
use super::evidence::RecreateCause;
use crate::client::error::RecreateRefusal;
use crate::client::request::{Body, Target};
use crate::client::stateful;
use crate::fields::{EntryExt, Owner, PathSet};
use crate::schema::LAST_APPLIED_ANNOTATION;
use crate::walk::present_in;

/// The checks that need no request. `entries` are the object's, as a migration would leave them.
pub(crate) fn check(
    target: &Target<'_>,
    body: &Body,
    live: &DynamicObject,
    entries: &[ManagedFieldsEntry],
    cause: RecreateCause,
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
    if options.allows_partial {
        Ok(())
    } else {
        check_nothing_is_lost(target, body, entries, cause)
    }
}

/// On evidence, what others wrote by update is given up: controllers write it again.
fn check_nothing_is_lost(
    target: &Target<'_>,
    body: &Body,
    entries: &[ManagedFieldsEntry],
    cause: RecreateCause,
) -> Result<(), RecreateRefusal> {
    if entries.is_empty() {
        return Err(RecreateRefusal::NoManagedFields);
    }
    let counts = |entry: &&ManagedFieldsEntry| {
        !target.owns(entry)
            && entry.subresource() != "status"
            && (entry.is_apply() || cause == RecreateCause::Validation)
    };
    for entry in entries.iter().filter(counts) {
        let owner = Owner::of(entry);
        let Ok(paths) = entry.paths() else {
            return Err(RecreateRefusal::UnreadableEntry { owner });
        };
        if let Some(field) = first_lost(paths, body, target) {
            return Err(RecreateRefusal::Partial { owner, field });
        }
    }
    Ok(())
}

fn first_lost(mut paths: PathSet, body: &Body, target: &Target<'_>) -> Option<String> {
    paths.take(&["status"]);
    // kubectl's record of the old object is no part of the new one.
    paths.take(&["metadata", "annotations", LAST_APPLIED_ANNOTATION]);
    let mut lost = paths.difference(&present_in(&paths, &body.0, target.kind.schema));
    // An updater owns the bare map too, and no empty one is stored.
    for map in ["annotations", "labels"] {
        if !lost.at(&["metadata", map]).has_children() {
            lost.take(&["metadata", map]);
        }
    }
    // The last path has none below it, and so says the most.
    lost.paths().pop()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{body, live, target};
    use crate::fields::entries;

    #[test]
    fn whose_fields_stand_in_the_way() {
        let target = target("v1 Service");
        let sent = body(&target, &json!({"spec": {"ports": [{"port": 53}]}}));
        let port = |protocol| json!({"f:spec": {"f:ports": {format!(r#"k:{{"port":53,"protocol":"{protocol}"}}"#): {}}}});
        for (entry, cause, is_refused) in [
            (
                Some(("me", "Apply", port("UDP"))),
                RecreateCause::Validation,
                false,
            ),
            (
                Some(("other", "Apply", port("TCP"))),
                RecreateCause::Validation,
                false,
            ),
            (
                Some(("other", "Apply", port("UDP"))),
                RecreateCause::Evidence,
                true,
            ),
            (
                Some(("other", "Update", port("UDP"))),
                RecreateCause::Evidence,
                false,
            ),
            (
                Some(("other", "Update", port("UDP"))),
                RecreateCause::Validation,
                true,
            ),
            (
                Some(("other", "Update", json!({"f:status": {}}))),
                RecreateCause::Validation,
                false,
            ),
            (None, RecreateCause::Validation, true),
        ] {
            let object = live(&target, json!({}), entry.as_slice());
            let checked = |options| {
                check(
                    &target,
                    &sent,
                    &object,
                    entries(&object.metadata),
                    cause,
                    &options,
                )
            };
            assert_eq!(
                checked(Recreate::default()).is_err(),
                is_refused,
                "{entry:?} on {cause:?}"
            );
            assert_eq!(checked(Recreate::default().allow_partial()), Ok(()));
        }
    }
}
