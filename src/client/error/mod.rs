//! Why a call failed.

mod recreate;

use std::error::Error;
use std::fmt::{self, Display, Formatter};

use crate::fields::{ManagedFieldsError, Operation, Owner};
use crate::schema::ObjectId;
use crate::types::{ControllerError, ManifestError};
use crate::walk::ExtractError;

pub use recreate::{LastState, RecreateRefusal, RecreateStage};

/// Why a call of an [`Applier`](crate::Applier) failed.
///
/// Where the server answered, kube's error is the source, and [`status`](Self::status) gives the answer.
/// A Secret's values are taken out of the server's words.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "the fields are described above and on their variants"
)]
pub enum ApplyError {
    /// Other managers own fields that the apply would change.
    ///
    /// The server looks for conflicts first, so a stale or replaced object can answer like this too.
    #[error(
        "cannot apply {object}: {}; leave each field out, send its present value to share it, or force the apply to take it",
        listed(conflicts)
    )]
    #[non_exhaustive]
    Conflict {
        object: ObjectId,
        conflicts: Vec<FieldConflict>,
        source: kube::Error,
    },

    /// The object that the uid names was deleted, or replaced by another of its name.
    #[error("{object} is gone: it was deleted or replaced since it was read")]
    #[non_exhaustive]
    Gone {
        object: ObjectId,
        source: Option<kube::Error>,
    },

    /// The object has changed since the resourceVersion that the call named.
    #[error("{object} has changed since it was read; read it again and retry")]
    #[non_exhaustive]
    Stale {
        object: ObjectId,
        source: Option<kube::Error>,
    },

    /// The server's schema, validation or an admission policy refused the content. No retry can help.
    #[error("{object} is invalid: {}", listed(causes))]
    #[non_exhaustive]
    Invalid {
        object: ObjectId,
        causes: Vec<InvalidField>,
        source: kube::Error,
    },

    /// `missing` does not exist: the kind, the subresource, the namespace, an object named without a
    /// uid, or another object that this one refers to.
    ///
    /// `is_kind` says that the server does not serve the kind, or not yet: a new CRD takes a moment.
    #[error("cannot write {object}: {missing} does not exist")]
    #[non_exhaustive]
    NotFound {
        object: ObjectId,
        missing: String,
        is_kind: bool,
        source: kube::Error,
    },

    /// An entry of `managedFields` is at a version of the CRD that the server can no longer convert
    /// to. That blocks every apply, whoever sends it.
    #[error(
        "cannot apply {object}: an entry of its managedFields is at an apiVersion that the CRD has removed or outgrown; \
         move it with Migration::from_api_versions. The server says: {}",
        summary(source)
    )]
    #[non_exhaustive]
    OldApiVersion {
        object: ObjectId,
        source: kube::Error,
    },

    /// An object has the name of a child, and the parent is not its controller. Nothing was written.
    ///
    /// `controller` is the one that it has.
    #[error("{object} is not a child of this parent: {}", whose(controller.as_ref()))]
    #[non_exhaustive]
    NotOurs {
        object: ObjectId,
        controller: Option<ObjectId>,
    },

    /// Nothing was pruned, because an apply of the round failed or did not finish. `object` is the parent.
    #[error(
        "the children of {object} were not pruned: an apply of this round failed or did not finish"
    )]
    #[non_exhaustive]
    RoundUnfinished { object: ObjectId },

    /// The apply failed, and recreating the object would not be safe. Nothing was deleted.
    #[error("{object} was not recreated: {reason}")]
    #[non_exhaustive]
    RecreateRefused {
        object: ObjectId,
        reason: RecreateRefusal,
        source: Box<ApplyError>,
    },

    /// A recreate failed after it had asked for the deletion. `last_state` is the object before that.
    #[error("recreating {object} did not finish: {stage}; its last state is in this error")]
    #[non_exhaustive]
    RecreateUnfinished {
        object: ObjectId,
        stage: RecreateStage,
        last_state: LastState,
        source: Option<Box<ApplyError>>,
    },

    /// Any other failure of a request: a permission, a webhook, the server or the network.
    #[error("the request for {object} failed: {}", summary(source))]
    #[non_exhaustive]
    Request {
        object: ObjectId,
        source: kube::Error,
    },

    /// An argument was refused before any write, such as a manager's or an object's name.
    #[error("{message}")]
    #[non_exhaustive]
    BadInput {
        message: String,
        source: Option<Box<dyn Error + Send + Sync>>,
    },

    /// The manager's fields could not be extracted.
    #[error(transparent)]
    Extract(#[from] ExtractError),

    /// A migration met an entry that it cannot read.
    #[error(transparent)]
    ManagedFields(#[from] ManagedFieldsError),
}

/// A field that another manager owns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldConflict {
    /// The path, spelled in the owner's `apiVersion`.
    pub field: String,
    /// The owner. It can have our own name, under another operation or subresource.
    pub owner: Owner,
}

/// One reason why an object is invalid.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InvalidField {
    /// The path, or `""` if the cause is not about one field.
    pub field: String,
    /// The server's code, such as `FieldValueForbidden`, or `""`.
    pub reason: String,
    /// The server's words.
    pub message: String,
}

impl ApplyError {
    /// Whether the call could succeed later with nothing changed in the program or its input.
    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Stale { .. } | Self::RecreateUnfinished { .. } | Self::RoundUnfinished { .. } => {
                true
            }
            Self::NotFound { is_kind, .. } => *is_kind,
            Self::RecreateRefused {
                reason: RecreateRefusal::Terminating,
                ..
            } => true,
            Self::Request {
                source: kube::Error::Api(status),
                ..
            } => matches!(status.code, 408 | 409 | 429 | 500..),
            Self::Request { source, .. } => !matches!(
                source,
                kube::Error::SerdeError(_) | kube::Error::HttpError(_)
            ),
            Self::RecreateRefused { source, .. } => source.is_retryable(),
            _ => false,
        }
    }

    /// The object that the error is about. `None` for a fault in an argument or in `managedFields`.
    pub fn object(&self) -> Option<&ObjectId> {
        match self {
            Self::Conflict { object, .. }
            | Self::Gone { object, .. }
            | Self::Stale { object, .. }
            | Self::Invalid { object, .. }
            | Self::NotFound { object, .. }
            | Self::OldApiVersion { object, .. }
            | Self::NotOurs { object, .. }
            | Self::RoundUnfinished { object }
            | Self::RecreateRefused { object, .. }
            | Self::RecreateUnfinished { object, .. }
            | Self::Request { object, .. } => Some(object),
            Self::Extract(error) => Some(error.object()),
            Self::BadInput { .. } | Self::ManagedFields(_) => None,
        }
    }

    /// The server's answer, if a refusal led to this error. For a recreate that is the refusal in its source.
    pub fn status(&self) -> Option<&kube::core::Status> {
        let mut causes = std::iter::successors(self.source(), |&cause| cause.source());
        causes.find_map(|cause| match cause.downcast_ref()? {
            kube::Error::Api(status) => Some(&**status),
            _ => None,
        })
    }

    fn caused_by_input(cause: impl Error + Send + Sync + 'static) -> Self {
        Self::BadInput {
            message: cause.to_string(),
            source: Some(Box::new(cause)),
        }
    }

    pub(crate) fn bad_input(message: impl Display) -> Self {
        Self::BadInput {
            message: message.to_string(),
            source: None,
        }
    }

    pub(crate) fn has_code(&self, code: u16) -> bool {
        self.status().is_some_and(|status| status.code == code)
    }

    /// Whether a pinned write may have failed only because the object is no longer as it was read.
    pub(crate) fn may_be_lost_race(&self) -> bool {
        matches!(self, Self::Stale { .. } | Self::Conflict { .. })
    }
}

impl From<ControllerError> for ApplyError {
    fn from(error: ControllerError) -> Self {
        Self::caused_by_input(error)
    }
}

impl From<ManifestError> for ApplyError {
    fn from(error: ManifestError) -> Self {
        Self::caused_by_input(error)
    }
}

fn whose(controller: Option<&ObjectId>) -> String {
    match controller {
        Some(controller) => format!("its controller is {controller}"),
        None => "it has no controller; to take it over, use `.adopt()`".to_owned(),
    }
}

fn listed(items: &[impl Display]) -> String {
    items
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join("; ")
}

fn summary(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => format!("{} (status {})", status.message, status.code),
        other => other.to_string(),
    }
}

impl Display for FieldConflict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} is owned by {:?}", self.field, self.owner.manager)?;
        if let Some(subresource) = &self.owner.subresource {
            write!(f, " through {subresource}")?;
        }
        f.write_str(if self.owner.operation == Operation::Update {
            " (by an update)"
        } else {
            ""
        })
    }
}

impl Display for InvalidField {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let separator = if self.field.is_empty() { "" } else { ": " };
        write!(f, "{}{separator}{}", self.field, self.message.trim_end())
    }
}
