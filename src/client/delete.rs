//! `Applier::delete`.

use kube::Resource;
use kube::api::PropagationPolicy;
use kube::core::{ApiResource, DynamicObject, ObjectMeta};
use tracing::Instrument;

use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::request::Progress;
use crate::schema::Kind;

impl Applier {
    /// Deletes this object, and never a later one of its name. Its dependents go in the background.
    ///
    /// An object that is gone or replaced counts as done. The call does not wait for finalizers.
    ///
    /// # Errors
    ///
    /// If `object` was not read from the server and so has no uid, or if the request fails.
    pub async fn delete<K: Resource<DynamicType = ()>>(
        &self,
        object: &K,
    ) -> Result<(), ApplyError> {
        delete(self, &Kind::of_typed(object), object.meta()).await
    }

    /// [`delete`](Self::delete) for an object of any kind.
    ///
    /// # Errors
    ///
    /// As for [`delete`](Self::delete).
    pub async fn delete_dynamic(
        &self,
        object: &DynamicObject,
        resource: &ApiResource,
    ) -> Result<(), ApplyError> {
        delete(
            self,
            &Kind::of_object(resource, &object.metadata),
            &object.metadata,
        )
        .await
    }
}

async fn delete(applier: &Applier, kind: &Kind<'_>, object: &ObjectMeta) -> Result<(), ApplyError> {
    let progress = Progress::default();
    let call = applier.call_about(kind, object, &progress)?;
    let any_version = ObjectMeta {
        uid: object.uid.clone(),
        ..ObjectMeta::default()
    };
    let deleted = call.delete(&any_version, PropagationPolicy::Background);
    match deleted.instrument(call.span("delete")).await {
        Err(ApplyError::Gone { .. }) => Ok(()),
        done => done.map(drop),
    }
}
