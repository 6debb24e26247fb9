//! The entry point of the client, which makes each call.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use kube::Client;
use kube::core::ObjectMeta;

use crate::client::error::ApplyError;
use crate::client::request::{Call, Fetched, Memory, Progress, Target, WriteLog, manager};
use crate::schema::Kind;
use crate::types::ApplyConfiguration;

/// Applies configurations as one field manager.
///
/// It is cheap to clone. Make one for each manager and keep it: its clones share what it remembers
/// of its own writes, which [`Apply::if_changed`](crate::Apply::if_changed) and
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
    client: Client,
    manager: Arc<str>,
    pub(super) force: bool,
    memory: Arc<Memory>,
    pub(super) fetched: Arc<Fetched>,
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

impl Applier {
    /// A call about the object that a configuration names.
    pub(crate) fn call_for<'a>(
        &'a self,
        kind: &'a Kind<'a>,
        configuration: &'a impl ApplyConfiguration,
        progress: &'a Progress,
    ) -> Result<Call<'a>, ApplyError> {
        self.call_in(kind, configuration.namespace(), configuration, progress)
    }

    /// Like [`Self::call_for`], whatever namespace the configuration names.
    pub(crate) fn call_in<'a>(
        &'a self,
        kind: &'a Kind<'a>,
        namespace: Option<&'a str>,
        configuration: &'a impl ApplyConfiguration,
        progress: &'a Progress,
    ) -> Result<Call<'a>, ApplyError> {
        let uid = configuration
            .metadata()
            .and_then(|metadata| metadata.uid.as_deref());
        let target = self.target(kind, namespace, configuration.name(), uid)?;
        Ok(self.call(target, progress))
    }

    /// A call about exactly this object: not one of its name that is created later.
    pub(crate) fn call_about<'a>(
        &'a self,
        kind: &'a Kind<'a>,
        object: &'a ObjectMeta,
        progress: &'a Progress,
    ) -> Result<Call<'a>, ApplyError> {
        let target = self.target(
            kind,
            object.namespace.as_deref(),
            object.name.as_deref(),
            object.uid.as_deref(),
        )?;
        match target.uid {
            Some(_) => Ok(self.call(target, progress)),
            None => Err(ApplyError::bad_input(format!(
                "{} has no uid; pass an object that was read from the server",
                target.id()
            ))),
        }
    }

    /// A call about whichever object has this name.
    pub(crate) fn call_by_name<'a>(
        &'a self,
        kind: &'a Kind<'a>,
        namespace: Option<&'a str>,
        name: &'a str,
        progress: &'a Progress,
    ) -> Result<Call<'a>, ApplyError> {
        Ok(self.call(self.target(kind, namespace, Some(name), None)?, progress))
    }

    /// Notes this applier's writes to an object, until the result is dropped.
    pub(crate) fn log_writes_to(&self, uid: &str) -> WriteLog {
        self.memory.logs.open(uid)
    }

    fn target<'a>(
        &'a self,
        kind: &'a Kind<'a>,
        namespace: Option<&'a str>,
        name: Option<&'a str>,
        uid: Option<&'a str>,
    ) -> Result<Target<'a>, ApplyError> {
        let namespace = namespace
            .filter(|namespace| !namespace.is_empty())
            .unwrap_or(self.client.default_namespace());
        Target::new(kind, namespace, name, uid, &self.manager)
    }

    fn call<'a>(&'a self, target: Target<'a>, progress: &'a Progress) -> Call<'a> {
        Call {
            client: &self.client,
            memory: &self.memory,
            retries: &progress.retries,
            progress,
            target,
            force: false,
            dry_run: false,
            is_edit: false,
        }
    }
}
