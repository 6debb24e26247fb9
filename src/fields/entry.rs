//! Reading one entry of `managedFields`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;

use super::FieldSet;
use crate::reflect::Error;

pub(crate) trait EntryExt {
    fn manager(&self) -> &str;
    /// `""` for the main resource.
    fn subresource(&self) -> &str;
    fn is_apply(&self) -> bool;
    fn field_set(&self) -> Result<FieldSet<'_>, Error>;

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
