//! The entry point of the client, and what its calls return.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use kube::Client;

use crate::decide::{ApplyError, Fetched, Memory, Reason, manager};

/// Applies configurations as one field manager.
///
/// It is cheap to clone. Make one for each manager and keep it: its clones share what it remembers
/// of its own writes, which [`Apply::if_changed`](super::Apply::if_changed) and
/// [`modify`](Self::modify) rely on.
///
/// ```
/// use kube_apply::api::core::v1::ConfigMapApply;
/// use kube_apply::{Applier, ApplyError};
///
/// async fn set_mode(client: kube::Client) -> Result<(), ApplyError> {
///     let applier = Applier::new(client, "my-controller")?.force(true);
///     let settings = ConfigMapApply::new("settings", "shop").with_data([("mode", "fast")]);
///     let applied = applier.apply(&settings).await?;
///     println!("{:?}, with {} warnings", applied.outcome, applied.warnings.len());
///     Ok(())
/// }
/// ```
#[derive(Clone)]
pub struct Applier {
    pub(super) client: Client,
    pub(super) manager: Arc<str>,
    pub(crate) force: bool,
    pub(super) memory: Arc<Memory>,
    pub(super) fetched: Arc<Fetched>,
}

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
    /// Why [`if_changed`](super::Apply::if_changed) did not skip. Log it to find a hot loop.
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

impl Applier {
    /// An applier that does not force.
    ///
    /// # Errors
    ///
    /// If `manager` is empty, is longer than 128 bytes, or has a character that is not printable.
    pub fn new(client: Client, manager: impl Into<String>) -> Result<Self, ApplyError> {
        Ok(Self {
            client,
            manager: manager::validated(manager.into())?.into(),
            force: false,
            memory: Arc::default(),
            fetched: Arc::default(),
        })
    }

    /// Sets whether calls take conflicting fields from their owners, unless a call says otherwise.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// The field manager's name.
    pub fn manager(&self) -> &str {
        &self.manager
    }

    /// The client that it sends with.
    pub fn client(&self) -> &Client {
        &self.client
    }
}

impl Debug for Applier {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Applier")
            .field("manager", &self.manager)
            .field("force", &self.force)
            .finish_non_exhaustive()
    }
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
