//! The decisions of a migration: what can move, what a refusal has to do with it, and how to undo it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;
use serde_json::Value;

use crate::client::error::{ApplyError, FieldConflict};
use crate::client::request::Target;
use crate::fields::{EntryExt, ManagedFieldsError, Operation, PathSet, entries, path};
use crate::types::{Migration, movable, move_fields};
use crate::walk::present_in;

type Entries = Vec<ManagedFieldsEntry>;

/// Which fields one call takes over.
pub(crate) struct Plan<'a> {
    pub target: Target<'a>,
    pub migration: Option<&'a Migration>,
    /// The paths of `exclusive`.
    pub exclusive: PathSet,
    /// The paths of `initially`.
    pub initial: PathSet,
    /// The body has no `.spec.replicas`, so to take them would reset them.
    pub lacks_replicas: bool,
}

impl<'a> Plan<'a> {
    pub fn new(target: Target<'a>, migration: Option<&'a Migration>) -> Self {
        Self {
            target,
            migration,
            exclusive: PathSet::default(),
            initial: PathSet::default(),
            lacks_replicas: false,
        }
    }

    pub fn takes_nothing(&self) -> bool {
        self.migration.is_none() && self.exclusive.is_empty()
    }

    /// The new `managedFields`, if any field can move to the manager.
    pub fn moved(&self, live: &ObjectMeta) -> Result<Option<Entries>, ApplyError> {
        self.moved_among(entries(live), live)
    }

    /// Like [`Self::moved`], when the next apply restores the manager's entry. That can then make way
    /// for an old entry at another `apiVersion`, whose paths only the server can convert.
    pub fn moved_after_apply(&self, live: &ObjectMeta) -> Result<Option<Entries>, ApplyError> {
        let moved = self.moved(live)?;
        if moved.is_some()
            || !entries(live)
                .iter()
                .any(|entry| self.is_at_other_version(entry))
        {
            return Ok(moved);
        }
        self.moved_among(
            &self.target.with_owned(entries(live), PathSet::default()),
            live,
        )
    }

    fn moved_among(
        &self,
        among: &[ManagedFieldsEntry],
        live: &ObjectMeta,
    ) -> Result<Option<Entries>, ApplyError> {
        // `exclusive` lets others share a value that we set. They would only take it back.
        let shared = match self.exclusive.is_empty() {
            true => PathSet::default(),
            false => self.target.owned(entries(live))?,
        };
        let Target {
            manager,
            subresource,
            ..
        } = self.target;
        let taken = |entry: &_| self.taken_from(entry, live, &shared);
        Ok(move_fields(
            among,
            manager,
            subresource,
            self.migration.is_some(),
            &taken,
        )?)
    }

    fn taken_from(
        &self,
        entry: &ManagedFieldsEntry,
        live: &ObjectMeta,
        shared: &PathSet,
    ) -> Result<PathSet, ManagedFieldsError> {
        let Target {
            manager,
            subresource,
            ..
        } = self.target;
        let mut taken = match self.migration {
            Some(migration) => migration.taken_from(entry, live, manager, subresource)?,
            None => PathSet::default(),
        };
        if !self.exclusive.is_empty() && entry.subresource().is_empty() && !self.target.owns(entry)
        {
            taken.union(movable(
                entry.paths()?.inside(&self.exclusive).difference(shared),
            ));
        }
        let mut spared = self.initial.clone();
        if self.lacks_replicas && !entry.is_apply() {
            spared.union(PathSet::of_fields(&["spec", "replicas"]));
        }
        // An item goes with the owner of its own path, whoever owns what is in it.
        Ok(taken.difference(&taken.inside(&spared).with_ancestors()))
    }

    /// Whether an apply would have anything to move. True in doubt.
    pub fn is_pending(&self, live: &ObjectMeta) -> bool {
        !self.takes_nothing()
            && (self.has_old_versions(live, false)
                || !matches!(self.moved_after_apply(live), Ok(None)))
    }

    /// Whether fields that would move could be the cause, as far as can be told without reading the object.
    pub fn may_be_in_the_way(&self, error: &ApplyError) -> bool {
        let may_be_old = |FieldConflict { owner, .. }: &FieldConflict| {
            self.names(&owner.manager)
                || (self.migration.is_some_and(Migration::is_client_side_apply)
                    && owner.operation == Operation::Update)
                || (!self.exclusive.is_empty() && owner.subresource.is_none())
        };
        match error {
            ApplyError::Conflict { conflicts, .. } => conflicts.iter().all(may_be_old),
            // An old manager's field can be in the way, as `rollingUpdate` is for the strategy `Recreate`.
            ApplyError::Invalid { .. } => error.has_code(422),
            _ => false,
        }
    }

    /// Drops each conflict over a field that the plan takes.
    pub fn drop_migrated(
        &self,
        conflicts: &mut Vec<FieldConflict>,
        live: &ObjectMeta,
    ) -> Result<(), ApplyError> {
        let mut taken = std::collections::HashSet::new();
        for entry in entries(live) {
            let paths = self.taken_from(entry, live, PathSet::EMPTY)?.paths();
            taken.extend(paths.into_iter().map(|path| (entry.manager(), path)));
        }
        conflicts.retain(|FieldConflict { field, owner }| {
            let is_taken = |path: String| taken.contains(&(owner.manager.as_str(), path));
            let is_old = self.names(&owner.manager)
                || is_taken(field.clone())
                || path::canonical(field).is_ok_and(is_taken);
            !is_old || owner.subresource.as_deref().unwrap_or_default() != self.target.subresource
        });
        Ok(())
    }

    fn names(&self, manager: &str) -> bool {
        self.migration
            .is_some_and(|migration| migration.names(manager))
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
            && (self
                .migration
                .and_then(Migration::api_versions)
                .is_some_and(is_listed)
                || (is_blocked && self.names(entry.manager())))
    }

    pub fn is_at_other_version(&self, entry: &ManagedFieldsEntry) -> bool {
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
            let plan = Plan::new(target, Some(&migration));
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

    #[test]
    fn what_stays_with_its_owner() {
        let target = target("example.com/v1 Rule");
        let migration = Migration::from_managers(["old"]);
        let theirs = json!({"f:spec": {"f:replicas": {}, "f:seed": {}, "f:shared": {}, "f:added": {}}, "f:top": {}});
        let plan = |migration, exclusive: &[&str], lacks_replicas| Plan {
            exclusive: if exclusive.is_empty() {
                PathSet::default()
            } else {
                PathSet::of_fields(exclusive)
            },
            initial: PathSet::of_fields(&["spec", "seed"]),
            lacks_replicas,
            ..Plan::new(target, migration)
        };
        for (plan, operation, left) in [
            (
                plan(Some(&migration), &[], true),
                "Update",
                "old: .spec.replicas .spec.seed",
            ),
            (
                plan(Some(&migration), &[], true),
                "Apply",
                "old: .spec.seed",
            ),
            (
                plan(Some(&migration), &[], false),
                "Update",
                "old: .spec.seed",
            ),
            (
                plan(None, &["spec"], false),
                "Apply",
                "old: .spec.seed .spec.shared .top",
            ),
        ] {
            let entries = [
                ("me", "Apply", json!({"f:spec": {"f:shared": {}}})),
                ("old", operation, theirs.clone()),
            ];
            let mut object = live(&target, json!({}), &entries).metadata;
            object.managed_fields = plan.moved(&object).unwrap();
            assert_eq!(owned(object.managed_fields.as_ref().unwrap())[1], left);
            assert!(!plan.is_pending(&object));
        }
    }
}
