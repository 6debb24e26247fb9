//! Why an extraction was refused.

use super::Extraction;
use crate::schema::{ObjectId, TypeOrigin};
use crate::value::{Error, Fault};

/// An extraction that could have made the next apply lose data.
///
/// The message names the object, the cause and the way out.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot extract {object} for {manager:?}: {cause}")]
pub struct ExtractError {
    kind: ExtractErrorKind,
    object: ObjectId,
    manager: String,
    cause: String,
}

/// The cause of an [`ExtractError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExtractErrorKind {
    /// The object holds data but no `managedFields`, most often because a cache stripped them.
    NoManagedFields,
    /// The manager owns a path that the apply type does not know.
    UnknownField,
    /// The manager applied at another `apiVersion`, and its paths do not carry over to this one.
    OtherApiVersion,
    /// An owned list key occurs twice.
    DuplicateKey,
    /// `fieldsV1` cannot be read, or is nested deeper than 128 levels.
    MalformedFields,
    /// The object is of another kind or `apiVersion` than the apply type.
    WrongKind,
    /// The manager owns a map's entry or a list's item that the object lacks, most often because a
    /// cache dropped it.
    MissingValue,
    /// An owned value does not fit the apply type's field.
    WrongType,
}

impl ExtractError {
    /// The cause, for a program to act on.
    pub fn kind(&self) -> ExtractErrorKind {
        self.kind
    }

    /// The object that could not be extracted from.
    pub fn object(&self) -> &ObjectId {
        &self.object
    }

    fn new(extraction: &Extraction<'_>, kind: ExtractErrorKind, cause: String) -> Self {
        Self {
            kind,
            object: extraction.kind.id_of(extraction.metadata),
            manager: extraction.manager.to_owned(),
            cause,
        }
    }

    pub(super) fn no_managed_fields(extraction: &Extraction<'_>) -> Self {
        let cause = "it has no managedFields; if your cache strips them, keep them for this kind, \
                     and if the server has none, apply a configuration built afresh";
        Self::new(
            extraction,
            ExtractErrorKind::NoManagedFields,
            cause.to_owned(),
        )
    }

    pub(super) fn wrong_kind(extraction: &Extraction<'_>, api_version: &str, kind: &str) -> Self {
        let cause = format!(
            "the object is a {api_version} {kind}; read it as a {} {}, or use the apply type of its own kind",
            extraction.kind.api_version, extraction.kind.kind,
        );
        Self::new(extraction, ExtractErrorKind::WrongKind, cause)
    }

    /// `other_version` is the `apiVersion` of the manager's entry, if that is not the object's.
    pub(super) fn of_walk(
        extraction: &Extraction<'_>,
        other_version: Option<&str>,
        error: Error,
    ) -> Self {
        let (path, fault) = error.into_parts();
        let place = if path.is_empty() {
            "the top level"
        } else {
            &path
        };
        let newer_type = match extraction.kind.origin {
            TypeOrigin::Generated => "regenerate the type from the current CRD",
            TypeOrigin::Derived => "change the type to match the CRD",
            TypeOrigin::BuiltIn | TypeOrigin::Dynamic => {
                "choose a newer Kubernetes release on k8s-openapi"
            }
        };
        let (kind, cause) = match (fault, other_version) {
            (Fault::UnknownField | Fault::MissingAtThisVersion, Some(version)) => (
                ExtractErrorKind::OtherApiVersion,
                format!(
                    "it applied {place} at apiVersion {version}, and {} has nothing there; \
                     read the object at {version}, or apply a configuration built afresh",
                    extraction.kind.api_version,
                ),
            ),
            (Fault::UnknownField | Fault::MissingAtThisVersion, None) => (
                ExtractErrorKind::UnknownField,
                format!(
                    "it owns {place}, which the apply type does not know and an apply would delete; {newer_type}, or use DynamicApply"
                ),
            ),
            (Fault::MissingFromCopy, _) => (
                ExtractErrorKind::MissingValue,
                format!(
                    "it owns {place}, which this copy lacks and an apply would delete; \
                     if your cache drops values, keep them for this kind, or use Applier::modify"
                ),
            ),
            (Fault::DuplicateKey, _) => (
                ExtractErrorKind::DuplicateKey,
                format!(
                    "the list key {place} is a duplicate; remove one of the items, or force an apply built afresh, which merges them"
                ),
            ),
            (Fault::MalformedFields(cause), _) => (
                ExtractErrorKind::MalformedFields,
                format!(
                    "fieldsV1 is malformed at {place}: {cause}; fetch the object again, with its managedFields unchanged"
                ),
            ),
            (Fault::Message(cause), _) => (
                ExtractErrorKind::WrongType,
                format!("{place}: {cause}; {newer_type}, or use DynamicApply"),
            ),
        };
        Self::new(extraction, kind, cause)
    }
}
