//! Why a call failed.

mod bundle;
mod recreate;

use std::error::Error;
use std::fmt::{self, Display, Formatter};

use kube::core::{DynamicObject, Status};

use crate::client::applied::Applied;
use crate::client::pruned::Pruned;
use crate::fields::{ManagedFieldsError, Operation, Owner};
use crate::schema::ObjectId;
use crate::types::{ControllerError, ManifestError};
use crate::value::REDACTED;
use crate::walk::ExtractError;

pub use bundle::NotInBundle;
pub use recreate::{LastState, RecreateRefusal, RecreateStage};

/// Why a call of an [`Applier`](crate::Applier) failed.
///
/// `Display` has the whole cause, so `Error::source` gives only another `ApplyError`, and an error that is
/// printed with its sources says each cause once. [`status`](Self::status) gives the server's answer, and
/// the field `source` kube's own error. None of these shows a Secret's values.
// thiserror takes a field that is spelled `r#source` for no source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "the fields are described above and on their variants"
)]
pub enum ApplyError {
    /// Other managers own fields that the apply would change.
    #[error(
        "cannot apply {object}: {}; leave each field out, send its present value to share it, or force the apply to take it",
        listed(conflicts)
    )]
    #[non_exhaustive]
    Conflict {
        object: ObjectId,
        conflicts: Vec<FieldConflict>,
        r#source: kube::Error,
    },

    /// The object that the uid names was deleted, or replaced by another of its name.
    #[error("{object} is gone: it was deleted or replaced since it was read")]
    #[non_exhaustive]
    Gone {
        object: ObjectId,
        r#source: Option<kube::Error>,
    },

    /// The object has changed since the resourceVersion that the call named.
    #[error("{object} has changed since it was read; read it again and retry")]
    #[non_exhaustive]
    Stale {
        object: ObjectId,
        r#source: Option<kube::Error>,
    },

    /// The server's schema, validation or an admission policy refused the content. No retry can help.
    #[error("{object} is invalid: {}", listed(causes))]
    #[non_exhaustive]
    Invalid {
        object: ObjectId,
        causes: Vec<InvalidField>,
        r#source: kube::Error,
        #[doc(hidden)]
        withheld: Withheld,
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
        r#source: kube::Error,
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
        r#source: kube::Error,
    },

    /// An object has the name of a child, and the parent is not its controller. Or it has the name of
    /// a bundle's member or parent, and `bundle` says why it is not that. Nothing was written.
    ///
    /// `controller` is the one that it has. `is_earlier` says that this has the parent's kind and name, and another uid.
    #[error("{object} {}", whose(controller.as_ref(), *is_earlier, bundle.as_deref()))]
    #[non_exhaustive]
    NotOurs {
        object: ObjectId,
        controller: Option<ObjectId>,
        is_earlier: bool,
        bundle: Option<Box<NotInBundle>>,
    },
    /// Some members of a bundle could not be applied, listed or deleted, and the run did all the rest.
    /// It prunes nothing after a failed apply. `object` is the parent.
    ///
    /// `members` are those that were applied. `held_back` are the webhooks and admission policies
    /// that were not created, since a member that they may rely on failed.
    #[error(
        "the bundle of {object} is unfinished: {}{}",
        listed(failures),
        bundle::held_back(held_back)
    )]
    #[non_exhaustive]
    BundleUnfinished {
        object: ObjectId,
        failures: Vec<ApplyError>,
        members: Vec<Applied<DynamicObject>>,
        held_back: Vec<ObjectId>,
        pruned: Box<Pruned>,
    },
    /// Nothing was pruned, because the apply of `child` failed or did not finish. `object` is the parent.
    #[error("the children of {object} were not pruned, because {child} was not applied: {cause}")]
    #[non_exhaustive]
    RoundUnfinished {
        object: ObjectId,
        child: ObjectId,
        cause: String,
        #[doc(hidden)]
        is_retryable: bool,
    },

    /// A prune could not list some kinds or delete some children, and did all the rest. `object` is the parent.
    #[error(
        "not all unwanted children of {object} were pruned: {}",
        listed(failures)
    )]
    #[non_exhaustive]
    PruneUnfinished {
        object: ObjectId,
        failures: Vec<ApplyError>,
        pruned: Box<Pruned>,
    },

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

    /// An edit would replace an atomic value that `owner` has, and that the edit never saw. Force does
    /// not change that. Nothing was written.
    #[error(
        "cannot edit {object}: {field} is atomic, so the edit would replace all that {owner} has there, unseen. \
         To share it, give it `x-kubernetes-list-type: map` with `x-kubernetes-list-map-keys`, or \
         `x-kubernetes-map-type: granular`, in its CRD; to replace it, force an apply that is built afresh"
    )]
    #[non_exhaustive]
    UnseenValue {
        object: ObjectId,
        field: String,
        owner: Owner,
    },

    /// A write of an edit got no clear answer, and the object does not show whether it landed. To
    /// call again could make the edit twice.
    #[error(
        "the edit of {object} may or may not have been stored; read the object before you make it again"
    )]
    #[non_exhaustive]
    OutcomeUnknown {
        object: ObjectId,
        source: Box<ApplyError>,
    },

    /// Any other failure of a request: a permission, a webhook, the server or the network.
    #[error("the request for {object} failed: {}", summary(source))]
    #[non_exhaustive]
    Request {
        object: ObjectId,
        r#source: kube::Error,
        #[doc(hidden)]
        withheld: Withheld,
    },

    /// An argument was refused before any write, such as a manager's or an object's name.
    #[error("{message}")]
    #[non_exhaustive]
    BadInput {
        message: String,
        r#source: Option<Box<dyn Error + Send + Sync>>,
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

/// An answer that may quote a Secret. `Debug` shows none of it.
#[derive(Default)]
pub struct Withheld(pub(crate) Option<Box<Status>>);

impl fmt::Debug for Withheld {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { REDACTED } else { "None" })
    }
}

impl ApplyError {
    /// Whether the call could succeed later with nothing changed in the program or its input.
    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Stale { .. } | Self::RecreateUnfinished { .. } => true,
            Self::RoundUnfinished { is_retryable, .. } => *is_retryable,
            Self::PruneUnfinished { failures, .. } => failures.iter().any(Self::is_retryable),
            // Nothing can be created in a Namespace, or of a CRD, until that has gone.
            Self::BundleUnfinished {
                failures, members, ..
            } => {
                failures.iter().any(Self::is_retryable)
                    || members
                        .iter()
                        .any(|it| it.object.metadata.deletion_timestamp.is_some())
            }
            Self::NotFound { is_kind, .. } => *is_kind,
            Self::RecreateRefused {
                reason: RecreateRefusal::Terminating,
                ..
            } => true,
            Self::Request {
                source: kube::Error::Api(status),
                ..
            } => matches!(status.code, 408 | 409 | 410 | 429 | 500..),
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
            | Self::RoundUnfinished { object, .. }
            | Self::PruneUnfinished { object, .. }
            | Self::BundleUnfinished { object, .. }
            | Self::RecreateRefused { object, .. }
            | Self::RecreateUnfinished { object, .. }
            | Self::UnseenValue { object, .. }
            | Self::OutcomeUnknown { object, .. }
            | Self::Request { object, .. } => Some(object),
            Self::Extract(error) => Some(error.object()),
            Self::BadInput { .. } | Self::ManagedFields(_) => None,
        }
    }

    /// The server's answer, if a refusal led to this error or to its source.
    pub fn status(&self) -> Option<&Status> {
        let source = match self.origin() {
            Self::Conflict { source, .. }
            | Self::Invalid { source, .. }
            | Self::NotFound { source, .. }
            | Self::OldApiVersion { source, .. }
            | Self::Request { source, .. } => source,
            Self::Gone { source, .. } | Self::Stale { source, .. } => source.as_ref()?,
            _ => return None,
        };
        match source {
            kube::Error::Api(status) => Some(status),
            _ => None,
        }
    }

    /// The answer of a webhook or a policy that refused a Secret, with its own words. **Those can quote
    /// the Secret's values**, and so nothing else shows them.
    pub fn withheld_status(&self) -> Option<&Status> {
        match self.origin() {
            Self::Invalid { withheld, .. } | Self::Request { withheld, .. } => {
                withheld.0.as_deref()
            }
            _ => None,
        }
    }

    /// The last of the error's sources, or the error itself.
    fn origin(&self) -> &Self {
        match self {
            Self::RecreateRefused { source, .. }
            | Self::OutcomeUnknown { source, .. }
            | Self::RecreateUnfinished {
                source: Some(source),
                ..
            } => source.origin(),
            Self::PruneUnfinished { failures, .. } | Self::BundleUnfinished { failures, .. } => {
                failures.first().map_or(self, Self::origin)
            }
            _ => self,
        }
    }

    pub(crate) fn request(object: ObjectId, source: kube::Error) -> Self {
        Self::Request {
            object,
            source,
            withheld: Withheld::default(),
        }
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

fn whose(controller: Option<&ObjectId>, is_earlier: bool, bundle: Option<&NotInBundle>) -> String {
    let cause = match (controller, bundle) {
        (_, Some(why)) if *why != NotInBundle::Controlled => why.to_string(),
        (Some(controller), _) if is_earlier => {
            format!("its controller is an earlier {controller}, which had another uid")
        }
        (Some(controller), _) => format!("its controller is {controller}"),
        (None, _) => "it has no controller; to take it over, use `.adopt()`".to_owned(),
    };
    match bundle {
        Some(_) => format!("does not belong to this bundle: {cause}"),
        None => format!("is not a child of this parent: {cause}"),
    }
}

fn listed(items: &[impl Display]) -> String {
    items
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join("; ")
}

/// The error with its sources, of which many repeat the next one's words.
fn summary(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error {
        return format!("{} (status {})", status.message, status.code);
    }
    let mut summary = error.to_string();
    for cause in
        std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string)
    {
        if !summary.contains(&cause) {
            summary = format!("{summary}: {cause}");
        }
    }
    summary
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
