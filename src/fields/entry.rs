//! Reading one entry of `managedFields`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry, ObjectMeta};

use super::{FieldSet, PathSet};
use crate::value::Error;

/// An entry of `managedFields` that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("the managedFields entry of {manager:?} is malformed: {cause}")]
pub struct ManagedFieldsError {
    manager: String,
    cause: Error,
}

pub(crate) fn entries(object: &ObjectMeta) -> &[ManagedFieldsEntry] {
    object.managed_fields.as_deref().unwrap_or_default()
}

pub(crate) trait EntryExt {
    fn manager(&self) -> &str;
    /// `""` for the main resource.
    fn subresource(&self) -> &str;
    fn is_apply(&self) -> bool;
    fn field_set(&self) -> Result<FieldSet<'_>, Error>;
    /// The same entry, owning these paths.
    fn with_paths(&self, paths: &PathSet) -> Self;

    fn paths(&self) -> Result<PathSet, ManagedFieldsError> {
        let paths = self.field_set().and_then(PathSet::parse);
        paths.map_err(|cause| ManagedFieldsError {
            manager: self.manager().to_owned(),
            cause,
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
