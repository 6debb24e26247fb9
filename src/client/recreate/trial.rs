//! What a dry run that creates the object under another name tells about its successor.

use std::hash::{BuildHasher, RandomState};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::DynamicObject;
use serde_json::Value;

use super::loss;
use crate::client::error::ApplyError;
use crate::client::request::{Body, Target, stored};
use crate::fields::{EntryExt, PathSet, entries};
use crate::schema::names::cut_to;
use crate::value::AsNode;
use crate::walk::present_in;

/// A name of the same length and form, since kinds have rules for both.
pub(crate) fn name_like(name: &str) -> String {
    const RANDOM_LETTERS: usize = 8;
    let stem = cut_to(name, name.len().saturating_sub(RANDOM_LETTERS));
    let random = RandomState::new().hash_one(name).to_le_bytes();
    stem.chars()
        .chain(random.map(|byte| char::from(b'a' + byte % 26)))
        .collect()
}

/// Whether the trial has what is live at each path that the configuration sets or the manager owns.
///
/// `probe` is the body that made the trial: the configuration, less what it shares with `live` and
/// no dry run can take. `live_entries` are those of `live`, as a migration would leave them.
pub(crate) fn changes_nothing(
    target: &Target<'_>,
    [body, probe]: [&Body; 2],
    [live, trial]: [&DynamicObject; 2],
    live_entries: &[ManagedFieldsEntry],
) -> Result<bool, ApplyError> {
    let schema = target.kind.schema;
    let is_comparable = |entry: &&ManagedFieldsEntry| {
        entry.api_version.as_deref() == Some(&target.kind.api_version)
    };
    let mut paths = PathSet::default();
    // An entry is the only schema of some kinds, so the configuration's paths are found through those.
    for entry in live_entries
        .iter()
        .chain(entries(&trial.metadata))
        .filter(is_comparable)
    {
        let recorded = loss::stored_paths(target, entry)?;
        paths.union(if target.owns(entry) {
            recorded
        } else {
            present_in(&recorded, &body.0, schema)
        });
    }
    paths = paths.difference(
        &present_in(&paths, &body.0, schema).difference(&present_in(&paths, &probe.0, schema)),
    );
    let entry = ManagedFieldsEntry {
        manager: Some(target.manager.to_owned()),
        operation: Some("Apply".to_owned()),
        api_version: Some(target.kind.api_version.to_string()),
        ..ManagedFieldsEntry::default()
    };

    // Both are read through the same entries, so that both are divided alike.
    let others = live_entries
        .iter()
        .chain(entries(&trial.metadata))
        .filter(|entry| !target.owns(entry))
        .cloned();
    let shared_entries: Vec<_> = others.chain([entry.with_paths(&paths)]).collect();
    let at_paths = |object: &DynamicObject| -> Result<Value, ApplyError> {
        let mut object = object.clone();
        object.metadata.managed_fields = Some(shared_entries.clone());
        stored::extract_as_stored(target, &object)
    };
    Ok(at_paths(live)?
        .as_node()
        .same_as(&at_paths(trial)?.as_node()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{body, live, target};

    #[test]
    fn only_the_paths_of_the_configuration_and_of_the_entry_are_compared() {
        let target = target("v1 Secret");
        let owning = |name: &str| {
            [(
                "me",
                "Apply",
                json!({"f:stringData": {format!("f:{name}"): {}}}),
            )]
        };
        let old = live(
            &target,
            json!({"data": {"a": "MQ==", "theirs": "MQ=="}}),
            &owning("a"),
        );
        for (data, owned, expected) in [
            (json!({"a": "MQ=="}), "a", true),
            (json!({"a": "Mg=="}), "a", false),
            (json!({"theirs": "MQ=="}), "theirs", false),
        ] {
            let sent = body(&target, &json!({"data": data}));
            let trial = live(
                &target,
                json!({"data": data}),
                &[(
                    "me",
                    "Update",
                    json!({"f:data": {format!("f:{owned}"): {}}}),
                )],
            );
            let found = changes_nothing(
                &target,
                [&sent, &sent],
                [&old, &trial],
                entries(&old.metadata),
            );
            assert_eq!(found.unwrap(), expected, "{data}");
        }
    }

    #[test]
    fn a_trials_name_is_no_longer_than_it_must_be() {
        assert_eq!(
            [name_like("x").len(), name_like(&"x".repeat(63)).len()],
            [8, 63]
        );
        assert_ne!(name_like("web"), name_like("web"));
    }
}
