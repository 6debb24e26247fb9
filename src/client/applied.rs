//! What a call returns.

use std::fmt::{self, Debug, Display, Formatter};

use crate::client::error::ApplyError;
use crate::walk::{ExtractError, ExtractErrorKind};

/// The result of a call that succeeded. `Debug` does not show a Secret.
#[derive(Clone)]
#[non_exhaustive]
pub struct Applied<K> {
    /// The object as the server has it now; or, if the call was skipped, the copy that it was given.
    pub object: K,
    /// What was done.
    pub outcome: Outcome,
    /// The server's warnings, such as those about deprecated versions.
    pub warnings: Vec<String>,
    /// Why [`if_changed`](crate::Apply::if_changed) did not skip. Log it to find a hot loop.
    pub reason: Option<Reason>,
    pub(super) is_secret: bool,
}

/// What a call did, or in a dry run would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The object did not exist.
    Created,
    /// The object existed. The server does not say whether it changed.
    Applied,
    /// Nothing was written, because nothing would have changed.
    Skipped,
    /// The object was deleted and created again.
    Recreated,
}

impl<K: Debug> Debug for Applied<K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let hidden = format_args!("<redacted>");
        let object: &dyn Debug = if self.is_secret {
            &hidden
        } else {
            &self.object
        };
        f.debug_struct("Applied")
            .field("object", object)
            .field("outcome", &self.outcome)
            .field("warnings", &self.warnings)
            .field("reason", &self.reason)
            .finish()
    }
}

impl<K> Applied<K> {
    pub(crate) fn because(self, reason: Option<Reason>) -> Self {
        Self { reason, ..self }
    }
}

/// Why [`if_changed`](crate::Apply::if_changed) did not skip.
///
/// `Display` names the first path that differs, or the doubt. It holds no values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason(pub(crate) Why);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Why {
    NoCopy,
    OtherObject,
    OldCopy,
    Migration,
    Unreadable(ExtractErrorKind),
    Unserializable,
    Differs(String),
    NotOwned(String),
    Dropped(String),
    EntryMayChange,
}

impl Display for Reason {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Why::NoCopy => f.write_str("there is no copy of the object to compare with"),
            Why::OtherObject => {
                f.write_str("the copy has another name, namespace, uid or resourceVersion")
            }
            Why::OldCopy => f.write_str("the copy may be older than this applier's last write"),
            Why::Migration => f.write_str("the migration has fields to move"),
            Why::Unreadable(ExtractErrorKind::NoManagedFields) => {
                f.write_str("the copy has no managedFields")
            }
            Why::Unreadable(kind) => write!(
                f,
                "the manager's fields cannot be extracted from the copy ({kind:?})"
            ),
            Why::Unserializable => f.write_str("the configuration cannot be serialized"),
            Why::Differs(path) => write!(f, "{path} differs"),
            Why::NotOwned(path) => write!(
                f,
                "{path} is missing from the object, or is not the manager's"
            ),
            Why::Dropped(path) => write!(f, "{path} is no longer in the configuration"),
            Why::EntryMayChange => {
                f.write_str("no value differs, but the manager's entry in managedFields may change")
            }
        }
    }
}

impl From<ExtractError> for Why {
    fn from(error: ExtractError) -> Self {
        Self::Unreadable(error.kind())
    }
}

impl Why {
    pub(crate) fn traced(self) -> Reason {
        let reason = Reason(self);
        tracing::debug!(%reason, "not skipped");
        reason
    }
}

/// What the builders turn into when they are awaited.
pub(crate) type Pending<'a, K> =
    std::pin::Pin<Box<dyn Future<Output = Result<Applied<K>, ApplyError>> + Send + 'a>>;
