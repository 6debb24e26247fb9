//! Moving fields from old managers to ours, as a rewrite of `managedFields`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, ObjectMeta};
use kube::Resource;
use kube::core::{ApiResource, GroupVersionKind};
use serde_json::Value;

use crate::fields::{EntryExt, ManagedFieldsError, PathSet, entries};
use crate::schema::{Kind, LAST_APPLIED_ANNOTATION, split_api_version};
use crate::walk::present_in;

/// All that these managers own came from a manifest.
const KUBECTL: [&str; 2] = ["kubectl-client-side-apply", "kubectl"];
/// kubectl leaves the last-applied annotation to this manager when it migrates, and so do we.
const LAST_APPLIED_MANAGER: &str = "kubectl-last-applied";
pub(crate) const LAST_APPLIED: [&str; 3] = ["metadata", "annotations", LAST_APPLIED_ANNOTATION];
const FINALIZERS: [&str; 2] = ["metadata", "finalizers"];

/// Whose fields to take over, so that a later apply can remove them.
///
/// Only entries of the subresource being applied move. Finalizers stay with their owner, and
/// kubectl's last-applied annotation survives. So do `replicas` that an update set, unless the
/// configuration of an apply sets them.
///
/// ```
/// # use k8s_openapi::api::core::v1::ConfigMap;
/// # fn plan(settings: &ConfigMap) -> Result<(), kube_apply::error::ManagedFieldsError> {
/// let migration = kube_apply::Migration::from_managers(["old-name"]);
/// if let Some(entries) = migration.managed_fields(settings, "new-name", None)? {
///     println!("managedFields would have {} entries", entries.len());
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Migration {
    from: Old,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Old {
    ClientSideApply,
    Managers(Vec<String>),
    ApiVersions(Vec<String>),
}

impl Migration {
    /// Takes what client-side `kubectl apply` wrote.
    ///
    /// That is kubectl's own entry. From any other `Update` entry that owns the last-applied annotation,
    /// such as a restore tool's, it is only what the annotation lists.
    pub fn client_side_apply() -> Self {
        Self {
            from: Old::ClientSideApply,
        }
    }

    /// Takes the entries of these managers, whether they applied or updated.
    pub fn from_managers(managers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            from: Old::Managers(managers.into_iter().map(Into::into).collect()),
        }
    }

    /// Moves every entry at these `apiVersion`s to the configuration's. Each keeps its manager, and
    /// the paths that the object has.
    ///
    /// An entry at a version that a CRD has removed blocks every apply, and this removes the block.
    pub fn from_api_versions(api_versions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            from: Old::ApiVersions(api_versions.into_iter().map(Into::into).collect()),
        }
    }

    /// The object's `managedFields` once the fields have moved to `manager`, or `None` if none would.
    ///
    /// This is the step that `Apply::migrate` sends as a patch. Paths are spelled in their entry's
    /// `apiVersion`, so an entry at another version than the manager's own stays where it is.
    ///
    /// # Errors
    ///
    /// If an entry that would be rewritten is malformed. Always for [`from_api_versions`](Self::from_api_versions),
    /// which needs to see the whole object.
    pub fn managed_fields(
        &self,
        object: &impl Resource,
        manager: &str,
        subresource: Option<&str>,
    ) -> Result<Option<Vec<ManagedFieldsEntry>>, ManagedFieldsError> {
        if self.api_versions().is_some() {
            return Err(ManagedFieldsError::needs_object());
        }
        let (object, subresource) = (object.meta(), subresource.unwrap_or_default());
        let taken = |entry: &_| self.taken_from(entry, object, manager, subresource);
        move_fields(entries(object), manager, subresource, true, &taken)
    }

    /// The paths that move from this entry to `manager`.
    pub(crate) fn taken_from(
        &self,
        entry: &ManagedFieldsEntry,
        object: &ObjectMeta,
        manager: &str,
        subresource: &str,
    ) -> Result<PathSet, ManagedFieldsError> {
        if entry.subresource() != subresource || entry.is_apply_by(manager, subresource) {
            return Ok(PathSet::default());
        }
        let taken = match &self.from {
            // The server would silently ignore a patch that holds a malformed entry, so that is an error.
            Old::Managers(_) if self.names(entry.manager()) => entry.paths()?,
            Old::ClientSideApply if entry.is_apply() || !owns_last_applied(entry) => {
                PathSet::default()
            }
            Old::ClientSideApply if KUBECTL.contains(&entry.manager()) => entry.paths()?,
            Old::ClientSideApply => {
                listed_in_last_applied(&entry.paths()?, object).unwrap_or_default()
            }
            Old::Managers(_) | Old::ApiVersions(_) => PathSet::default(),
        };
        Ok(movable(taken))
    }

    /// Whether this is one of the old managers that were given by name.
    pub(crate) fn names(&self, manager: &str) -> bool {
        matches!(&self.from, Old::Managers(managers) if managers.iter().any(|old| old == manager))
    }

    pub(crate) fn is_client_side_apply(&self) -> bool {
        self.from == Old::ClientSideApply
    }

    pub(crate) fn api_versions(&self) -> Option<&[String]> {
        match &self.from {
            Old::ApiVersions(versions) => Some(versions),
            _ => None,
        }
    }
}

/// The entries once the paths that `taken_from` gives have moved to `manager`, or `None` if none would.
///
/// With `replaces_giver`, an entry that gives also hands kubectl's annotation over, as kubectl has it.
pub(crate) fn move_fields(
    entries: &[ManagedFieldsEntry],
    manager: &str,
    subresource: &str,
    replaces_giver: bool,
    taken_from: &dyn Fn(&ManagedFieldsEntry) -> Result<PathSet, ManagedFieldsError>,
) -> Result<Option<Vec<ManagedFieldsEntry>>, ManagedFieldsError> {
    let mine = entries
        .iter()
        .find(|entry| entry.is_apply_by(manager, subresource));
    let mut version = mine.map(|entry| &entry.api_version);
    let mut rewritten = Vec::new();
    let mut gifts = Vec::new();
    for entry in entries {
        let moved = taken_from(entry)?;
        if moved.is_empty() || version.is_some_and(|version| *version != entry.api_version) {
            rewritten.push(entry.clone());
            continue;
        }
        version = Some(&entry.api_version);
        let mut kept = entry.paths()?.difference(&moved);
        let annotation = if replaces_giver {
            kept.take(&LAST_APPLIED)
        } else {
            PathSet::default()
        };
        rewritten.extend((!kept.is_empty()).then(|| entry.with_paths(&kept)));
        gifts.push((entry, manager, subresource, moved));
        gifts.extend((!annotation.is_empty()).then_some((
            entry,
            LAST_APPLIED_MANAGER,
            "",
            annotation,
        )));
    }
    if gifts.is_empty() {
        return Ok(None);
    }
    for (giver, manager, subresource, gift) in gifts {
        let receiver = ManagedFieldsEntry {
            manager: Some(manager.to_owned()),
            operation: Some("Apply".to_owned()),
            subresource: (!subresource.is_empty()).then(|| subresource.to_owned()),
            ..giver.clone()
        };
        receiver.add_to(&mut rewritten, gift)?;
    }
    Ok(Some(rewritten))
}

/// Leaves out what never moves: finalizers, and kubectl's annotation.
pub(crate) fn movable(mut paths: PathSet) -> PathSet {
    paths.take(&FINALIZERS);
    paths.take(&LAST_APPLIED);
    paths
}

fn owns_last_applied(entry: &ManagedFieldsEntry) -> bool {
    let set = entry.field_set().ok();
    LAST_APPLIED
        .iter()
        .fold(set, |set, name| set?.field(name).ok()?)
        .is_some()
}

/// `None` if the annotation cannot be read, and so proves nothing.
fn listed_in_last_applied(paths: &PathSet, object: &ObjectMeta) -> Option<PathSet> {
    let manifest: Value =
        serde_json::from_str(object.annotations.as_ref()?.get(LAST_APPLIED_ANNOTATION)?).ok()?;
    // A built-in kind's schema has the defaults of list keys.
    let api_version = manifest["apiVersion"].as_str().unwrap_or_default();
    let (group, version) = split_api_version(api_version);
    let kind = manifest["kind"].as_str().unwrap_or_default();
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
    Some(present_in(
        paths,
        &manifest,
        Kind::dynamic(&resource, true).schema,
    ))
}
