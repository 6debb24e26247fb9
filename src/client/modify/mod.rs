//! Lets a closure edit the manager's fields, and applies the result.
//!
//! 1. Start from the caller's copy if it can be trusted (`trust`), and else from the server's object.
//! 2. Extract, and run the closure. If that changed nothing, stop.
//! 3. If there is a migration, check the edit by a dry run, and move the old managers' fields.
//! 4. Apply the edit at that resourceVersion, without force.
//! 5. After a conflict, force if that is asked for and replaces no atomic value unseen.
//! 6. After a lost race, read the object and start again. After no clear answer, read whether the edit landed.
//!
//! An edit lands at most once, never reverts a newer write, never lands on a replacement, and sends
//! what it did not touch as the server has it.

mod send;
mod trust;

use std::fmt::{self, Debug, Formatter};

use kube::Resource;
use kube::core::{ApiResource, DynamicObject};
use tracing::Instrument;

use crate::client::applied::Applied;
use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::migrate::Plan;
use crate::client::options::{Options, Pending};
use crate::client::request::Progress;
use crate::types::{ApplyConfiguration, DynamicApply, Extract, ExtractStatus, Migration};
use send::Editing;

/// A modification that is made when it is awaited.
#[must_use = "a modification is made only when it is awaited"]
pub struct Modify<'a, A: ApplyConfiguration> {
    applier: &'a Applier,
    object: &'a A::Object,
    /// The object's name, namespace and uid, as a configuration.
    identity: A,
    edit: Box<dyn FnMut(&mut A) + Send + 'a>,
    subresource: &'static str,
    options: Options,
}

impl Applier {
    /// Extracts this manager's fields, lets `edit` change them, and applies them if it did.
    ///
    /// The apply is pinned to the object's uid and resourceVersion, so it neither reverts a newer
    /// write nor touches a replacement, which is [`ApplyError::Gone`]. If `object` is stale, or lacks
    /// `managedFields` or an owned field, it is fetched, and `edit` may run up to 30 times. What `edit`
    /// does not touch is sent as the server has it. A map, struct or keyed list that it empties is removed.
    ///
    /// The edit lands at most once. If it cannot be known whether it did, the error is
    /// [`ApplyError::OutcomeUnknown`].
    ///
    /// ```
    /// # use k8s_openapi::api::core::v1::ConfigMap;
    /// # use kube_apply::{Applier, ApplyError, api::core::v1::ConfigMapApply};
    /// # async fn set(applier: &Applier, settings: &ConfigMap) -> Result<(), ApplyError> {
    /// applier.modify(settings, |mine: &mut ConfigMapApply| {
    ///     mine.data_mut().insert("mode".into(), "fast".into());
    /// }).await?;
    /// # Ok(()) }
    /// ```
    pub fn modify<'a, A: Extract>(
        &'a self,
        object: &'a A::Object,
        edit: impl FnMut(&mut A) + Send + 'a,
    ) -> Modify<'a, A> {
        Modify::new(self, object, A::for_object(object), edit)
    }

    /// [`modify`](Self::modify) for `status`.
    pub fn modify_status<'a, A: ExtractStatus>(
        &'a self,
        object: &'a A::Object,
        edit: impl FnMut(&mut A) + Send + 'a,
    ) -> Modify<'a, A> {
        Modify {
            subresource: "status",
            ..self.modify(object, edit)
        }
    }

    /// [`modify`](Self::modify) for an object of any kind.
    pub fn modify_dynamic<'a>(
        &'a self,
        object: &'a DynamicObject,
        resource: &ApiResource,
        edit: impl FnMut(&mut DynamicApply) + Send + 'a,
    ) -> Modify<'a, DynamicApply> {
        Modify::new(
            self,
            object,
            DynamicApply::for_object(object, resource),
            edit,
        )
    }

    /// [`modify_status`](Self::modify_status) for an object of any kind.
    pub fn modify_status_dynamic<'a>(
        &'a self,
        object: &'a DynamicObject,
        resource: &ApiResource,
        edit: impl FnMut(&mut DynamicApply) + Send + 'a,
    ) -> Modify<'a, DynamicApply> {
        Modify {
            subresource: "status",
            ..self.modify_dynamic(object, resource, edit)
        }
    }
}

impl<'a, A: ApplyConfiguration> Modify<'a, A> {
    fn new(
        applier: &'a Applier,
        object: &'a A::Object,
        identity: A,
        edit: impl FnMut(&mut A) + Send + 'a,
    ) -> Self {
        Self {
            applier,
            object,
            identity,
            edit: Box::new(edit),
            subresource: "",
            options: Options::of(applier),
        }
    }

    /// Sets whether conflicting fields are taken from their owners. An atomic value that the closure
    /// did not see is never taken; that is [`ApplyError::UnseenValue`].
    pub fn force(mut self, force: bool) -> Self {
        self.options.force = force;
        self
    }

    /// Has the server check everything and store nothing.
    pub fn dry_run(mut self) -> Self {
        self.options.dry_run = true;
        self
    }

    /// First takes over the fields of old managers, so that the edit sees them and can remove them.
    ///
    /// An edit that the server refuses moves nothing, and neither does a dry run.
    pub fn migrate(mut self, migration: Migration) -> Self {
        self.options.migration = Some(migration);
        self
    }

    async fn send(mut self) -> Result<Applied<A::Object>, ApplyError> {
        let (kind, progress) = (self.identity.__kind(), Progress::default());
        let call = self
            .applier
            .call_about(&kind, self.object.meta(), &progress)?;
        let call = &self.options.configure(call.at(self.subresource))?;
        let editing = Editing {
            call,
            identity: &self.identity,
            edit: &mut *self.edit,
            plan: Plan::new(call.target, self.options.migration.as_ref()),
            last: None,
        };
        let edited = editing.run(self.object, &self.applier.fetched);
        edited.instrument(call.span("modify")).await
    }
}

impl<A: ApplyConfiguration> Debug for Modify<'_, A> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Modify")
            .field("object", &self.identity)
            .field("subresource", &self.subresource)
            .finish_non_exhaustive()
    }
}

impl<'a, A: ApplyConfiguration> IntoFuture for Modify<'a, A> {
    type Output = Result<Applied<A::Object>, ApplyError>;
    type IntoFuture = Pending<'a, A::Object>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}
