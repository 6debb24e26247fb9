//! `Applier::modify` and its options.

mod edit;
mod rebase;
mod send;
mod trust;

use std::fmt::{self, Debug, Formatter};

use kube::Resource;
use kube::core::{ApiResource, DynamicObject};
use tracing::Instrument;

use crate::client::applied::{Applied, Pending};
use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::request::Call;
use crate::types::{ApplyConfiguration, DynamicApply, Extract, ExtractStatus, Migration};
use send::{Editing, Editor};

/// A modification that is made when it is awaited.
#[must_use = "a modification is made only when it is awaited"]
pub struct Modify<'a, A: ApplyConfiguration> {
    applier: &'a Applier,
    object: &'a A::Object,
    editor: Editor<'a, A>,
    subresource: &'static str,
    migration: Option<Migration>,
    force: bool,
    dry_run: bool,
}

impl Applier {
    /// Extracts this manager's fields, lets `edit` change them, and applies them if it did.
    ///
    /// The apply is pinned to the object's uid and resourceVersion, so it neither reverts a newer
    /// write nor touches a replacement, which is [`ApplyError::Gone`]. If `object` is stale, or lacks
    /// `managedFields` or an owned field, it is fetched, and `edit` may run up to 30 times. What `edit`
    /// does not touch is sent as the server has it. A map, struct or keyed list that it empties is removed.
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
            editor: Editor {
                identity: A::for_object(object),
                extract: |object, _, manager, subresource| {
                    A::extract_subresource(object, manager, subresource)
                },
                edit: Box::new(edit),
            },
            subresource: "",
            migration: None,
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
            editor: Editor {
                identity: DynamicApply::for_object(object, resource),
                extract: |object, kind, manager, subresource| {
                    DynamicApply::extract_subresource(
                        object,
                        &kind.api_resource(),
                        manager,
                        subresource,
                    )
                },
                edit: Box::new(edit),
            },
            subresource: "",
            migration: None,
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

    /// First takes over the fields of old managers, so that the edit sees them and can remove them.
    ///
    /// If the edit fails, they go back. A dry run moves nothing.
    pub fn migrate(self, migration: Migration) -> Self {
        Self {
            migration: Some(migration),
            ..self
        }
    }

    async fn send(self) -> Result<Applied<A::Object>, ApplyError> {
        let identity = self.editor.identity.clone();
        let kind = identity.__kind();
        let call = self
            .applier
            .call_about(&kind, self.object.meta())?
            .at(self.subresource);
        let call = &Call {
            force: self.force,
            dry_run: self.dry_run,
            ..call
        };
        let editing = Editing {
            call,
            editor: self.editor,
            migration: self.migration.as_ref(),
        };
        editing
            .run(self.object)
            .instrument(call.span("modify"))
            .await
    }
}

impl<A: ApplyConfiguration> Debug for Modify<'_, A> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Modify")
            .field("object", &self.editor.identity)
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
