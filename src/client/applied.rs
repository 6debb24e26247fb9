//! What a call returns.

use std::fmt::{self, Debug, Display, Formatter};

use crate::value::REDACTED;
use crate::walk::ExtractErrorKind;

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
    pub(super) withheld_warnings: Vec<String>,
    pub(super) changed: Option<bool>,
    pub(super) is_secret: bool,
}

impl<K> Applied<K> {
    /// Whether the call changed the object, or in a dry run would. A write that moved only the
    /// resourceVersion or `managedFields` is no change.
    ///
    /// It is `None` if the call did not see the object before, as a plain apply does not. It is
    /// always known for a child, and for a call that skipped or created.
    pub fn changed(&self) -> Option<bool> {
        self.changed
    }

    /// The warnings about a Secret, in their own words. **Those can quote the Secret's values**, and
    /// so [`warnings`](Self::warnings) has only a note for each.
    pub fn withheld_warnings(&self) -> &[String] {
        &self.withheld_warnings
    }

    pub(crate) fn map<T>(self, convert: impl FnOnce(K) -> T) -> Applied<T> {
        Applied {
            object: convert(self.object),
            outcome: self.outcome,
            warnings: self.warnings,
            reason: self.reason,
            withheld_warnings: self.withheld_warnings,
            changed: self.changed,
            is_secret: self.is_secret,
        }
    }
}

/// What a call did, or in a dry run would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The object did not exist.
    Created,
    /// The object existed. [`Applied::changed`] may know whether it changed.
    Applied,
    /// Nothing was written, because nothing would have changed.
    Skipped,
    /// The object was deleted and created again.
    Recreated,
}

impl<K: Debug> Debug for Applied<K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let hidden = format_args!("{REDACTED}");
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
            .field("changed", &self.changed)
            .finish()
    }
}

/// Why [`if_changed`](crate::Apply::if_changed) did not skip. It holds no values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each `path` is spelled as `Ownership` takes it"
)]
pub enum Reason {
    /// There is no copy of the object to compare with.
    NoCopy,
    /// The copy has another name, namespace, uid or resourceVersion than the configuration.
    OtherObject,
    /// The copy may be older than this applier's last write to the object.
    OldCopy,
    /// A migration, or `exclusive`, has fields to move.
    Migration,
    /// The manager's fields cannot be extracted from the copy.
    Unreadable(ExtractErrorKind),
    /// The configuration cannot be serialized.
    Unserializable,
    /// The object has another value at this path.
    Differs { path: String },
    /// The object lacks this path, or the manager does not own it.
    NotOwned { path: String },
    /// The manager owns this path, and the configuration lacks it.
    Dropped { path: String },
    /// No value differs, but the manager's entry in `managedFields` may change.
    EntryMayChange,
    /// A child lacks its label, the entry that owns that, or the controller reference as it should be.
    Unlabelled,
}

impl Display for Reason {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCopy => f.write_str("there is no copy of the object to compare with"),
            Self::OtherObject => {
                f.write_str("the copy has another name, namespace, uid or resourceVersion")
            }
            Self::OldCopy => f.write_str("the copy may be older than this applier's last write"),
            Self::Migration => f.write_str("other managers have fields to take over"),
            Self::Unreadable(ExtractErrorKind::NoManagedFields) => {
                f.write_str("the copy has no managedFields")
            }
            Self::Unreadable(kind) => write!(
                f,
                "the manager's fields cannot be extracted from the copy ({kind:?})"
            ),
            Self::Unserializable => f.write_str("the configuration cannot be serialized"),
            Self::Differs { path } => write!(f, "{path} differs"),
            Self::NotOwned { path } => write!(
                f,
                "{path} is missing from the object, or is not the manager's"
            ),
            Self::Dropped { path } => write!(f, "{path} is no longer in the configuration"),
            Self::EntryMayChange => {
                f.write_str("no value differs, but the manager's entry in managedFields may change")
            }
            Self::Unlabelled => {
                f.write_str("the child lacks its label or its controller reference")
            }
        }
    }
}
