//! The decisions of a migration: what can move, what a refusal has to do with it, and how to undo it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;
use serde_json::Value;

use crate::client::error::{ApplyError, FieldConflict};
use crate::client::request::Target;
use crate::fields::{EntryExt, Operation, PathSet, entries, path};
use crate::types::Migration;
use crate::walk::present_in;

type Entries = Vec<ManagedFieldsEntry>;

/// A migration for one call.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub migration: &'a Migration,
    pub target: &'a Target<'a>,
}

impl Plan<'_> {
    /// The new `managedFields`, if any field can move to the manager.
    pub fn moved(&self, live: &ObjectMeta) -> Result<Option<Entries>, ApplyError> {
        Ok(self.migration.rewrite(
            live,
            entries(live),
            self.target.manager,
            self.target.subresource,
        )?)
    }

    /// Like [`Self::moved`], when the next apply restores the manager's entry. That can then make way
    /// for an old entry at another `apiVersion`, whose paths only the server can convert.
    pub fn moved_after_apply(&self, live: &ObjectMeta) -> Result<Option<Entries>, ApplyError> {
        let Target {
            manager,
            subresource,
            ..
        } = self.target;
        if let Some(moved) = self.moved(live)? {
            return Ok(Some(moved));
        }
        if !entries(live)
            .iter()
            .any(|entry| self.is_at_other_version(entry))
        {
            return Ok(None);
        }
        let others: Entries = entries(live)
            .iter()
            .filter(|entry| !self.target.owns(entry))
            .cloned()
            .collect();
        Ok(self
            .migration
            .rewrite(live, &others, manager, subresource)?)
    }

    /// Whether an apply would have anything to migrate. True in doubt.
    pub fn is_pending(&self, live: &ObjectMeta) -> bool {
        self.has_old_versions(live, false) || !matches!(self.moved_after_apply(live), Ok(None))
    }

    /// Whether old managers could be the cause, as far as can be told without reading the object.
    pub fn may_be_in_the_way(&self, error: &ApplyError) -> bool {
        let may_be_old = |FieldConflict { owner, .. }: &FieldConflict| {
            self.migration.names(&owner.manager)
                || (self.migration.is_client_side_apply() && owner.operation == Operation::Update)
        };
        match error {
            ApplyError::Conflict { conflicts, .. } => conflicts.iter().all(may_be_old),
            // An old manager's field can be in the way, as `rollingUpdate` is for the strategy `Recreate`.
            ApplyError::Invalid { .. } => error.has_code(422),
            _ => false,
        }
    }

    /// Drops each conflict over a field that the migration moves.
    pub fn drop_migrated(
        &self,
        conflicts: &mut Vec<FieldConflict>,
        live: &ObjectMeta,
    ) -> Result<(), ApplyError> {
        let Target {
            manager,
            subresource,
            ..
        } = self.target;
        let mut taken = std::collections::HashSet::new();
        for entry in entries(live) {
            let paths = self
                .migration
                .taken_from(entry, live, manager, subresource)?
                .paths();
            taken.extend(
                paths
                    .into_iter()
                    .map(|path| (entry.manager().to_owned(), path)),
            );
        }
        conflicts.retain(|FieldConflict { field, owner }| {
            let is_taken = |path: String| taken.contains(&(owner.manager.clone(), path));
            let is_old = self.migration.names(&owner.manager)
                || is_taken(field.clone())
                || path::canonical(field).is_ok_and(is_taken);
            !is_old || owner.subresource.as_deref().unwrap_or_default() != *subresource
        });
        Ok(())
    }

    /// Whether some entry is to move to the configuration's `apiVersion`. Those of old managers do
    /// so only when they block the apply, since the server converts them better than we can.
    pub fn has_old_versions(&self, live: &ObjectMeta, is_blocked: bool) -> bool {
        entries(live)
            .iter()
            .any(|entry| self.changes_version(entry, is_blocked))
    }

    /// The `managedFields` with those entries at the configuration's `apiVersion`.
    pub fn at_new_version(
        &self,
        live: &ObjectMeta,
        object: &Value,
        is_blocked: bool,
    ) -> Result<Entries, ApplyError> {
        let (old, mut rewritten): (Entries, Entries) = entries(live)
            .iter()
            .cloned()
            .partition(|entry| self.changes_version(entry, is_blocked));
        for entry in old {
            let paths = present_in(&entry.paths()?, object, self.target.kind.schema);
            let api_version = Some(self.target.kind.api_version.to_string());
            ManagedFieldsEntry {
                api_version,
                ..entry
            }
            .add_to(&mut rewritten, paths)?;
        }
        Ok(rewritten)
    }

    fn changes_version(&self, entry: &ManagedFieldsEntry, is_blocked: bool) -> bool {
        let is_listed = |versions: &[String]| {
            entry
                .api_version
                .as_ref()
                .is_some_and(|version| versions.contains(version))
        };
        self.is_at_other_version(entry)
            && (self.migration.api_versions().is_some_and(is_listed)
                || (is_blocked && self.migration.names(entry.manager())))
    }

    fn is_at_other_version(&self, entry: &ManagedFieldsEntry) -> bool {
        entry.api_version.as_deref() != Some(&self.target.kind.api_version)
    }
}

/// The entries `now`, with the change from `before` to `moved` taken back.
///
/// What others wrote since stays theirs: a path goes back only if its receiver still has it.
pub(crate) fn undone(
    before: &ObjectMeta,
    moved: &ObjectMeta,
    now: &ObjectMeta,
) -> Result<Entries, ApplyError> {
    if moved.resource_version == now.resource_version {
        return Ok(entries(before).to_vec());
    }
    let paths_of = |like: &ManagedFieldsEntry, object| {
        let same = entries(object)
            .iter()
            .find(|entry| entry.is_same_as(like) && entry.api_version == like.api_version);
        same.map(EntryExt::paths)
            .transpose()
            .map(Option::unwrap_or_default)
    };
    let mut restored = Vec::new();
    let mut still_held = PathSet::default();
    for entry in entries(now) {
        let paths = entry.paths()?;
        let after_move = paths_of(entry, moved)?;
        let gained = after_move.difference(&paths_of(entry, before)?);
        if !gained.is_empty() {
            still_held.union(paths.clone());
        }
        entry.add_to(&mut restored, paths.difference(&gained))?;
    }
    for entry in entries(before) {
        let lost = entry.paths()?.difference(&paths_of(entry, moved)?);
        entry.add_to(&mut restored, lost.intersection(&still_held))?;
    }
    Ok(restored)
}

/// Whether the object has just these entries, in any order.
pub(crate) fn are_stored(wanted: &[ManagedFieldsEntry], object: &ObjectMeta) -> bool {
    let is_stored = |entry: &ManagedFieldsEntry| {
        entries(object).iter().any(|stored| {
            stored.is_same_as(entry)
                && stored.api_version == entry.api_version
                && stored.paths().ok() == entry.paths().ok()
        })
    };
    wanted.len() == entries(object).len() && wanted.iter().all(is_stored)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{live, target};

    fn owned(entries: &[ManagedFieldsEntry]) -> Vec<String> {
        let describe = |entry: &ManagedFieldsEntry| {
            format!(
                "{}: {}",
                entry.manager(),
                entry.paths().unwrap().paths().join(" ")
            )
        };
        entries.iter().map(describe).collect()
    }

    #[test]
    fn undoing_gives_back_only_what_nobody_took_since() {
        let target = target("v1 ConfigMap");
        let at = |version: &str, entries: &[(&str, &str, Value)]| ObjectMeta {
            resource_version: Some(version.to_owned()),
            ..live(&target, json!({}), entries).metadata
        };
        let before = at(
            "1",
            &[
                ("me", "Apply", json!({"f:a": {}})),
                ("old", "Update", json!({"f:a": {}, "f:b": {}, "f:c": {}})),
            ],
        );
        let moved = at(
            "2",
            &[("me", "Apply", json!({"f:a": {}, "f:b": {}, "f:c": {}}))],
        );
        let raced = at(
            "3",
            &[
                ("me", "Apply", json!({"f:a": {}, "f:b": {}})),
                ("other", "Update", json!({"f:c": {}})),
            ],
        );
        assert_eq!(
            owned(&undone(&before, &moved, &moved).unwrap()),
            ["me: .a", "old: .a .b .c"]
        );
        assert_eq!(
            owned(&undone(&before, &moved, &raced).unwrap()),
            ["me: .a", "other: .c", "old: .a .b"]
        );
    }

    #[test]
    fn an_entry_changes_its_version_and_keeps_the_paths_that_the_object_has() {
        let old = target("example.com/v1beta1 Rule");
        let target = target("example.com/v1 Rule");
        let object = live(
            &old,
            json!({"spec": {"a": 1}}),
            &[("x", "Update", json!({"f:spec": {"f:a": {}, "f:gone": {}}}))],
        );
        for (migration, is_blocked, moves) in [
            (
                Migration::from_api_versions(["example.com/v1beta1"]),
                false,
                true,
            ),
            (
                Migration::from_api_versions(["example.com/v2"]),
                true,
                false,
            ),
            (Migration::from_managers(["x"]), false, false),
            (Migration::from_managers(["x"]), true, true),
        ] {
            let plan = Plan {
                migration: &migration,
                target: &target,
            };
            assert_eq!(plan.has_old_versions(&object.metadata, is_blocked), moves);
            let entries = plan
                .at_new_version(&object.metadata, &json!(object), is_blocked)
                .unwrap();
            assert_eq!(
                owned(&entries),
                [if moves {
                    "x: .spec.a"
                } else {
                    "x: .spec.a .spec.gone"
                }]
            );
            assert_eq!(plan.is_at_other_version(&entries[0]), !moves);
        }
    }
}
