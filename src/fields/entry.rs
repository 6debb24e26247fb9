//! Reading one entry of `managedFields`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry, ObjectMeta};

use super::{FieldSet, PathSet};
use crate::value::Error;

/// An entry of `managedFields` that cannot be read or rewritten.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct ManagedFieldsError(Problem);

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("the managedFields entry of {manager:?} is malformed: {cause}")]
    Malformed { manager: String, cause: Error },
    #[error(
        "Migration::from_api_versions needs the whole object, which managed_fields cannot see; pass it to `.migrate(..)`"
    )]
    NeedsObject,
}

impl ManagedFieldsError {
    pub(crate) fn needs_object() -> Self {
        Self(Problem::NeedsObject)
    }
}

pub(crate) fn entries(object: &ObjectMeta) -> &[ManagedFieldsEntry] {
    object.managed_fields.as_deref().unwrap_or_default()
}

pub(crate) trait EntryExt: Sized {
    fn manager(&self) -> &str;
    /// `""` for the main resource.
    fn subresource(&self) -> &str;
    fn is_apply(&self) -> bool;
    fn field_set(&self) -> Result<FieldSet<'_>, Error>;
    /// Whether the server takes the two for one entry.
    fn is_same_as(&self, other: &Self) -> bool;
    /// Adds paths to the entry among these that is the same as this one, or else as a new one.
    fn add_to(
        &self,
        entries: &mut Vec<Self>,
        mut paths: PathSet,
    ) -> Result<(), ManagedFieldsError> {
        match entries.iter_mut().find(|entry| entry.is_same_as(self)) {
            Some(entry) => {
                paths.union(entry.paths()?);
                *entry = entry.with_paths(&paths);
            }
            None => entries.extend((!paths.is_empty()).then(|| self.with_paths(&paths))),
        }
        Ok(())
    }

    /// The same entry, owning these paths.
    fn with_paths(&self, paths: &PathSet) -> Self;

    fn paths(&self) -> Result<PathSet, ManagedFieldsError> {
        let paths = self.field_set().and_then(PathSet::parse);
        paths.map_err(|cause| {
            ManagedFieldsError(Problem::Malformed {
                manager: self.manager().to_owned(),
                cause,
            })
        })
    }

    /// Whether this is the entry that the manager's applies to the subresource write.
    fn is_apply_by(&self, manager: &str, subresource: &str) -> bool {
        self.manager() == manager && self.is_apply() && self.subresource() == subresource
    }
}

impl EntryExt for ManagedFieldsEntry {
    fn manager(&self) -> &str {
        self.manager.as_deref().unwrap_or_default()
    }

    fn subresource(&self) -> &str {
        self.subresource.as_deref().unwrap_or_default()
    }

    fn is_apply(&self) -> bool {
        self.operation.as_deref() == Some("Apply")
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.manager() == other.manager()
            && self.subresource() == other.subresource()
            && self.is_apply() == other.is_apply()
            && (self.is_apply() || self.api_version == other.api_version)
    }

    fn with_paths(&self, paths: &PathSet) -> Self {
        Self {
            fields_v1: Some(FieldsV1(paths.to_json())),
            ..self.clone()
        }
    }

    fn field_set(&self) -> Result<FieldSet<'_>, Error> {
        match (self.fields_type.as_deref(), &self.fields_v1) {
            (Some("FieldsV1") | None, Some(fields)) => FieldSet::root(&fields.0),
            (Some("FieldsV1") | None, None) => Err(Error::malformed("the entry has no fieldsV1")),
            (Some(other), _) => Err(Error::malformed(format_args!(
                "unknown fieldsType {other:?}"
            ))),
        }
    }
}
