//! Extract, edit, apply.

use std::borrow::Cow;
use std::fmt::{self, Debug, Formatter};

use kube::Resource;
use kube::core::{ApiResource, DynamicObject};
use tracing::Instrument;

use super::apply::compare;
use super::body::Body;
use super::call::Call;
use super::retry::Retries;
use super::settled::Comparison;
use super::{Applied, Applier, ApplyError, Pending, emptied};
use crate::schema::Kind;
use crate::{
    ApplyConfiguration, DynamicApply, Extract, ExtractError, ExtractErrorKind, ExtractStatus,
};

/// A modification that is made when it is awaited.
#[must_use = "a modification is made only when it is awaited"]
pub struct Modify<'a, A: ApplyConfiguration> {
    applier: &'a Applier,
    object: &'a A::Object,
    /// The object's name, namespace and uid, as a configuration.
    identity: A,
    subresource: &'static str,
    extract: fn(&A::Object, &Kind<'_>, &str, &str) -> Result<A, ExtractError>,
    edit: Box<dyn FnMut(&mut A) + Send + 'a>,
    force: bool,
    dry_run: bool,
}

impl Applier {
    /// Extracts this manager's fields, lets `edit` change them, and applies them if it did.
    ///
    /// The apply is pinned to the object's uid and resourceVersion, so it neither reverts a newer
    /// write nor touches a replacement, which is [`ApplyError::Gone`]. If `object` is stale or has
    /// no `managedFields`, it is fetched and `edit` runs again, up to 30 times. A map, struct or
    /// keyed list that `edit` empties is removed.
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
        Modify {
            applier: self,
            object,
            identity: A::for_object(object),
            subresource: "",
            extract: |object, _, manager, subresource| {
                A::extract_subresource(object, manager, subresource)
            },
            edit: Box::new(edit),
            force: self.force,
            dry_run: false,
        }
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
        Modify {
            applier: self,
            object,
            identity: DynamicApply::for_object(object, resource),
            subresource: "",
            extract: |object, kind, manager, subresource| {
                DynamicApply::extract_subresource(
                    object,
                    &kind.api_resource(),
                    manager,
                    subresource,
                )
            },
            edit: Box::new(edit),
            force: self.force,
            dry_run: false,
        }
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

impl<A: ApplyConfiguration> Modify<'_, A> {
    /// Sets whether conflicting fields are taken from their owners.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Has the server check everything and store nothing.
    pub fn dry_run(self) -> Self {
        Self {
            dry_run: true,
            ..self
        }
    }

    async fn send(mut self) -> Result<Applied<A::Object>, ApplyError> {
        let identity = self.identity.clone();
        let kind = identity.__kind();
        let call = Call {
            subresource: self.subresource,
            force: self.force,
            dry_run: self.dry_run,
            ..self.applier.call_about(&kind, self.object.meta())?
        };
        self.until_done(&call).instrument(call.span("modify")).await
    }

    async fn until_done(&mut self, call: &Call<'_>) -> Result<Applied<A::Object>, ApplyError> {
        let mut retries = Retries::default();
        let mut copy = Cow::Borrowed(self.object);
        let version = self.object.meta().resource_version.as_deref();
        if version.is_none() || !self.applier.memory.is_current(&call.target, version) {
            copy = Cow::Owned(call.object(&call.get("").await?)?);
        }
        loop {
            let was_fetched = matches!(copy, Cow::Owned(_));
            let conflict = match self.attempt(call, &copy, was_fetched).await {
                Err(ApplyError::Extract(_)) if !was_fetched => None,
                // The server looks for conflicts first, so one can hide that the copy is stale.
                Err(conflict @ ApplyError::Conflict { .. }) => Some(conflict),
                Err(error) => retries.after(error).await.map(|()| None)?,
                done => return done,
            };
            let fetched: A::Object = call.object(&call.get("").await?)?;
            match conflict {
                Some(conflict)
                    if fetched.meta().resource_version == copy.meta().resource_version
                        || retries.count_round(call).is_err() =>
                {
                    return Err(conflict);
                }
                _ => copy = Cow::Owned(fetched),
            }
        }
    }

    async fn attempt(
        &mut self,
        call: &Call<'_>,
        copy: &A::Object,
        was_fetched: bool,
    ) -> Result<Applied<A::Object>, ApplyError> {
        let before = match (self.extract)(copy, call.target.kind, call.manager, call.subresource) {
            // The server itself has none, so this manager owns nothing.
            Err(error) if was_fetched && error.kind() == ExtractErrorKind::NoManagedFields => {
                self.identity.clone()
            }
            extracted => extracted?,
        };
        let mut after = before.clone();
        (self.edit)(&mut after);
        let comparison = |copy| Comparison {
            is_modify: true,
            ..compare(call, &after, copy)
        };
        if after == before || comparison(copy).would_change_nothing() {
            return Ok(Applied::skipped(copy.clone()));
        }

        let [before, body] =
            [&before, &after].map(|configuration| Body::new(configuration, &call.target));
        let body = body?.at_version(copy.meta().resource_version.as_deref());
        let applied = call.applied(emptied::apply(call, &before?, body, copy.meta()).await?)?;
        Comparison {
            is_modify: true,
            ..compare(call, &after, &applied.object)
        }
        .remember(applied.outcome);
        Ok(applied)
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
