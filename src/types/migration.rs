//! Moving fields from old managers to ours, as a rewrite of `managedFields`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::Resource;

use crate::fields::{EntryExt, ManagedFieldsError};
use crate::schema::LAST_APPLIED_ANNOTATION;

/// kubectl leaves the last-applied annotation to this manager when it migrates, and so do we.
const LAST_APPLIED_KEEPER: &str = "kubectl-last-applied";
const LAST_APPLIED: [&str; 3] = ["metadata", "annotations", LAST_APPLIED_ANNOTATION];
const FINALIZERS: [&str; 2] = ["metadata", "finalizers"];

/// Whose fields to take over, so that a later apply can remove them.
///
/// Only entries of the subresource being applied move. Finalizers stay with their owner, and
/// kubectl's last-applied annotation survives.
///
/// ```
/// # use k8s_openapi::api::core::v1::ConfigMap;
/// # fn plan(settings: &ConfigMap) -> Result<(), kube_apply::ManagedFieldsError> {
/// let migration = kube_apply::Migration::from_managers(["old-name"]);
/// if let Some(entries) = migration.managed_fields(settings, "new-name", None)? {
///     println!("managedFields would have {} entries", entries.len());
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Migration {
    /// `None` for client-side apply.
    managers: Option<Vec<String>>,
}

impl Migration {
    /// Takes the `Update` entries that own kubectl's last-applied annotation, under any name.
    pub fn client_side_apply() -> Self {
        Self { managers: None }
    }

    /// Takes the entries of these managers, whether they applied or updated.
    pub fn from_managers(managers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            managers: Some(managers.into_iter().map(Into::into).collect()),
        }
    }

    /// The object's `managedFields` once the fields have moved to `manager`, or `None` if none would.
    ///
    /// This is the step that `Apply::migrate` sends as a patch. Paths are spelled in their entry's
    /// `apiVersion`, so an entry at another version than the manager's own stays where it is.
    ///
    /// # Errors
    ///
    /// If an entry that would be rewritten is malformed.
    pub fn managed_fields(
        &self,
        object: &impl Resource,
        manager: &str,
        subresource: Option<&str>,
    ) -> Result<Option<Vec<ManagedFieldsEntry>>, ManagedFieldsError> {
        self.rewrite(
            object.meta().managed_fields.as_deref().unwrap_or_default(),
            manager,
            subresource.unwrap_or_default(),
        )
    }

    pub(crate) fn rewrite(
        &self,
        entries: &[ManagedFieldsEntry],
        manager: &str,
        subresource: &str,
    ) -> Result<Option<Vec<ManagedFieldsEntry>>, ManagedFieldsError> {
        let mine = entries
            .iter()
            .find(|entry| entry.is_apply_by(manager, subresource));
        let mut version = mine.map(|entry| &entry.api_version);
        let (mut rewritten, mut gifts) = (Vec::new(), Vec::new());
        for entry in entries {
            if !self.takes(entry, manager, subresource)
                || version.is_some_and(|version| *version != entry.api_version)
            {
                rewritten.push(entry.clone());
                continue;
            }
            let mut moved = entry.paths()?;
            let kept = moved.take(&FINALIZERS);
            let annotation = moved.take(&LAST_APPLIED);
            if moved.is_empty() {
                rewritten.push(entry.clone());
                continue;
            }
            version = Some(&entry.api_version);
            rewritten.extend((!kept.is_empty()).then(|| entry.with_paths(&kept)));
            gifts.push((entry, manager, subresource, moved));
            gifts.extend((!annotation.is_empty()).then_some((
                entry,
                LAST_APPLIED_KEEPER,
                "",
                annotation,
            )));
        }
        if gifts.is_empty() {
            return Ok(None);
        }

        for (giver, manager, subresource, gift) in gifts {
            match rewritten
                .iter_mut()
                .find(|entry| entry.is_apply_by(manager, subresource))
            {
                Some(receiver) => {
                    let mut merged = receiver.paths()?;
                    merged.union(gift);
                    *receiver = receiver.with_paths(&merged);
                }
                None => rewritten.push(ManagedFieldsEntry {
                    manager: Some(manager.to_owned()),
                    operation: Some("Apply".to_owned()),
                    subresource: (!subresource.is_empty()).then(|| subresource.to_owned()),
                    ..giver.with_paths(&gift)
                }),
            }
        }
        Ok(Some(rewritten))
    }

    /// Whether this is the entry of an old manager.
    pub(crate) fn takes(
        &self,
        entry: &ManagedFieldsEntry,
        manager: &str,
        subresource: &str,
    ) -> bool {
        let owns_annotation = || {
            let set = entry.field_set().ok();
            LAST_APPLIED
                .iter()
                .fold(set, |set, name| set?.field(name).ok()?)
                .is_some()
        };
        entry.subresource() == subresource
            && !entry.is_apply_by(manager, subresource)
            && self
                .names(entry.manager())
                .unwrap_or_else(|| !entry.is_apply() && owns_annotation())
    }

    /// Whether a manager is an old one, if its name can tell.
    pub(crate) fn names(&self, manager: &str) -> Option<bool> {
        Some(self.managers.as_ref()?.iter().any(|old| old == manager))
    }
}
