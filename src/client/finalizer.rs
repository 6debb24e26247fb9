//! Adding and removing finalizers.

use kube::Resource;
use kube::core::{ApiResource, DynamicObject, ObjectMeta};
use serde::de::DeserializeOwned;
use serde_json::json;
use tracing::Instrument;

use crate::client::applied::Applied;
use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::request::{Body, Call, MERGE_PATCH, Progress, Target, manager};
use crate::fields::{Element, EntryExt, ItemKey, entries};
use crate::schema::Kind;
use crate::value::Canonical;

impl Applier {
    /// Adds a finalizer, unless `object` has it already.
    ///
    /// It is applied under a manager of its own, `<manager>/finalizer/<finalizer>`, so no other
    /// apply drops it. `object` needs no `managedFields`.
    ///
    /// # Errors
    ///
    /// [`ApplyError::Gone`] if the object was deleted or replaced: it is never brought back.
    /// [`ApplyError::Invalid`] if it is being deleted.
    pub async fn add_finalizer<K>(
        &self,
        object: &K,
        finalizer: &str,
    ) -> Result<Applied<K>, ApplyError>
    where
        K: Resource<DynamicType = ()> + Clone + DeserializeOwned,
    {
        add(self, &Kind::of_typed(object), object, finalizer).await
    }

    /// Removes a finalizer, whoever added it, and leaves the others alone.
    ///
    /// An object that is gone, or that lacks the finalizer, counts as done.
    ///
    /// # Errors
    ///
    /// If a request fails.
    pub async fn remove_finalizer<K: Resource<DynamicType = ()>>(
        &self,
        object: &K,
        finalizer: &str,
    ) -> Result<(), ApplyError> {
        remove(self, &Kind::of_typed(object), object.meta(), finalizer).await
    }

    /// [`add_finalizer`](Self::add_finalizer) for an object of any kind.
    ///
    /// # Errors
    ///
    /// As for [`add_finalizer`](Self::add_finalizer).
    pub async fn add_finalizer_dynamic(
        &self,
        object: &DynamicObject,
        resource: &ApiResource,
        finalizer: &str,
    ) -> Result<Applied<DynamicObject>, ApplyError> {
        add(
            self,
            &Kind::of_object(resource, &object.metadata),
            object,
            finalizer,
        )
        .await
    }

    /// [`remove_finalizer`](Self::remove_finalizer) for an object of any kind.
    ///
    /// # Errors
    ///
    /// If a request fails.
    pub async fn remove_finalizer_dynamic(
        &self,
        object: &DynamicObject,
        resource: &ApiResource,
        finalizer: &str,
    ) -> Result<(), ApplyError> {
        remove(
            self,
            &Kind::of_object(resource, &object.metadata),
            &object.metadata,
            finalizer,
        )
        .await
    }
}

async fn add<K: Resource + Clone + DeserializeOwned>(
    applier: &Applier,
    kind: &Kind<'_>,
    object: &K,
    finalizer: &str,
) -> Result<Applied<K>, ApplyError> {
    let manager = manager::validated(manager::of_finalizer(applier.manager(), finalizer))?;
    let progress = Progress::default();
    let call = applier.call_about(kind, object.meta(), &progress)?;
    let call = Call {
        target: Target {
            manager: &manager,
            ..call.target
        },
        ..call
    };
    let span = call.span("add_finalizer");
    if is_safely_held(object.meta(), finalizer, applier.manager()) && call.is_current(object.meta())
    {
        return Ok(span.in_scope(|| call.skipped(object.clone())));
    }
    let mut body = Body::identity(&call.target);
    body.0["metadata"]["finalizers"] = json!([finalizer]);
    let applied = call.applied::<K>(call.apply(&body).instrument(span).await?)?;
    let has_moved = applied.object.meta().resource_version != object.meta().resource_version;
    let changed = Some(has_moved && !has(object.meta(), finalizer));
    Ok(Applied { changed, ..applied })
}

/// A finalizer that only the controller's own applies hold would go with the next one that lacks it.
fn is_safely_held(object: &ObjectMeta, finalizer: &str, manager: &str) -> bool {
    let key = Element::Item(ItemKey::Value(Canonical::Str(finalizer.to_owned().into())));
    let owners = entries(object).iter().filter(|entry| {
        entry.paths().is_ok_and(|paths| {
            paths
                .at(&["metadata", "finalizers"])
                .child(&key)
                .is_member()
        })
    });
    let is_ours: Vec<_> = owners
        .map(|entry| entry.is_apply() && entry.manager() == manager)
        .collect();
    has(object, finalizer) && (is_ours.is_empty() || is_ours.contains(&false))
}

async fn remove(
    applier: &Applier,
    kind: &Kind<'_>,
    object: &ObjectMeta,
    finalizer: &str,
) -> Result<(), ApplyError> {
    let progress = Progress::default();
    let call = applier.call_about(kind, object, &progress)?;
    match patch_away(&call, object, finalizer)
        .instrument(call.span("remove_finalizer"))
        .await
    {
        Err(ApplyError::Gone { .. }) => Ok(()),
        result => result,
    }
}

/// A patch, because an apply only gives up its own claim, and a patch never creates the object.
async fn patch_away(
    call: &Call<'_>,
    object: &ObjectMeta,
    finalizer: &str,
) -> Result<(), ApplyError> {
    // A copy that lacks the finalizer may be older than it, so only the server can say that it is gone.
    let mut given =
        Some(object.clone()).filter(|copy| has(copy, finalizer) && copy.resource_version.is_some());
    loop {
        let copy = match given.take() {
            Some(copy) => copy,
            None => call.get().await?.metadata,
        };
        if !has(&copy, finalizer) {
            return Ok(());
        }
        let others: Vec<_> = finalizers(&copy)
            .iter()
            .filter(|other| *other != finalizer)
            .collect();
        let patch = json!({"metadata": {"resourceVersion": copy.resource_version, "finalizers": (!others.is_empty()).then_some(others)}});
        match call.patch(MERGE_PATCH, &patch).await {
            Ok(_) => return Ok(()),
            Err(error) => call.retries.after(error).await?,
        }
    }
}

fn has(object: &ObjectMeta, finalizer: &str) -> bool {
    finalizers(object).iter().any(|held| held == finalizer)
}

fn finalizers(object: &ObjectMeta) -> &[String] {
    object.finalizers.as_deref().unwrap_or_default()
}
