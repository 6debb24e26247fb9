//! Writes and deletes that touch only objects that are ours.
//!
//! 1. Read the object, and ask the guard whether it is ours.
//! 2. Write or delete it, pinned to the uid and the resourceVersion that were judged. If there is
//!    none, send an apply that can only create.
//! 3. If that loses a race, read the object and judge it again.
//!
//! So an object that changes hands at any moment is neither overwritten nor deleted.

use kube::Resource;
use kube::api::PropagationPolicy;
use kube::core::{DynamicObject, ObjectMeta};
use serde_json::json;

use crate::client::applied::{Applied, Reason};
use crate::client::apply::Intent;
use crate::client::error::ApplyError;
use crate::client::options::Options;
use crate::client::request::{Body, Call, Reply, Target, stored};
use crate::generated::apimachinery::pkg::apis::meta::v1::ObjectMetaApply;
use crate::schema::ObjectId;
use crate::types::ApplyConfiguration;

/// Says which objects may be written, and how ours are marked.
pub(crate) trait WriteGuard: Sync {
    /// Fails unless this object is ours, or may become ours.
    fn check_may_write(
        &self,
        call: &Call<'_>,
        live: &ObjectMeta,
    ) -> impl Future<Output = Result<(), ApplyError>> + Send;

    /// Gives a configuration the marks of ours, for a write over `live`.
    fn mark(
        &self,
        target: &Target<'_>,
        metadata: &mut ObjectMetaApply,
        live: &ObjectMeta,
    ) -> Result<(), ApplyError>;

    fn is_marked(&self, live: &ObjectMeta) -> bool;
}

/// Says which objects may be deleted.
pub(crate) trait DeleteGuard: Sync {
    /// Fails if the list of wanted objects may be out of date.
    fn check_current(&self) -> impl Future<Output = Result<(), ApplyError>> + Send;

    fn judge(&self, target: &Target<'_>, live: &DynamicObject) -> PruneVerdict;
}

/// What a prune does with an object that is no longer wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PruneVerdict {
    Delete,
    /// It holds state.
    Spare,
    /// It is not ours, or is on its way out.
    Ignore,
}

/// What a prune did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pruned {
    /// The objects that were deleted.
    pub deleted: Vec<ObjectId>,
    /// The objects that are no longer wanted, and were spared because they hold state.
    pub spared: Vec<ObjectId>,
}

/// Applies a configuration that has its marks. A `cached` copy can only show that there is nothing to do.
pub(crate) async fn write<A: ApplyConfiguration>(
    call: &Call<'_>,
    configuration: &A,
    cached: Option<&A::Object>,
    options: &Options,
    guard: &impl WriteGuard,
) -> Result<Applied<A::Object>, ApplyError> {
    if let Some(cached) = cached.filter(|cached| guard.is_marked(cached.meta())) {
        let wanted = marked(call, configuration, cached.meta(), guard)?;
        if Intent::new(call, &wanted, options)?
            .reason_to_send(call, cached)
            .is_none()
        {
            return Ok(call.skipped(cached.clone()));
        }
    }
    let mut live = call.for_uid(None).find().await?;
    loop {
        let written = match &live {
            Some(read) => write_over(call, configuration, read, options, guard).await,
            None => create(call, configuration, options).await,
        };
        let error = match written {
            Err(error) if error.may_be_lost_race() || is_gone(&error, call) => error,
            done => return done,
        };
        let now = call.for_uid(None).find().await?;
        let pinned = live
            .as_ref()
            .and_then(|read| read.metadata.resource_version.as_deref());
        call.after_race(error, pinned, now.as_ref()).await?;
        live = now;
    }
}

async fn create<A: ApplyConfiguration>(
    call: &Call<'_>,
    configuration: &A,
    options: &Options,
) -> Result<Applied<A::Object>, ApplyError> {
    // A new object needs no option, but a bad path must not wait for the next round to be found.
    options.plan(&call.target, configuration)?;
    let (mut body, options) = (
        Body::new(configuration, &call.target)?.create_only(),
        Options::default(),
    );
    let intent = Intent::new(call, configuration, &options)?;
    Box::pin(intent.write(call, &mut body, None, Some(Reason::NoCopy))).await
}

async fn write_over<A: ApplyConfiguration>(
    call: &Call<'_>,
    configuration: &A,
    read: &Reply,
    options: &Options,
    guard: &impl WriteGuard,
) -> Result<Applied<A::Object>, ApplyError> {
    call.target.check_uid(&read.metadata)?;
    guard.check_may_write(call, &read.metadata).await?;
    let wanted = marked(call, configuration, &read.metadata, guard)?;
    let live: A::Object = call.object(read)?;
    let unlabelled = || (!guard.is_marked(&read.metadata)).then_some(Reason::Unlabelled);
    let intent = Intent::new(call, &wanted, options)?;
    let reason = intent.reason_to_send(call, &live).or_else(unlabelled);
    if reason.is_none() {
        return Ok(call.skipped(live));
    }

    let call = &call.for_uid(read.metadata.uid.as_deref());
    if options.if_absent {
        let body = marks_only(call, read, guard)?.pinned_to(&read.metadata);
        let applied = call.compared(call.apply(&body).await?)?;
        return Ok(Applied { reason, ..applied });
    }
    let body = Body::new(&wanted, &call.target)?;
    body.check_version(&read.metadata, &call.target)?;
    Box::pin(intent.write(
        call,
        &mut body.pinned_to(&read.metadata),
        Some(&live),
        reason,
    ))
    .await
}

fn marked<A: ApplyConfiguration>(
    call: &Call<'_>,
    configuration: &A,
    live: &ObjectMeta,
    guard: &impl WriteGuard,
) -> Result<A, ApplyError> {
    let mut marked = configuration.clone();
    guard.mark(&call.target, marked.metadata_mut(), live)?;
    Ok(marked)
}

/// All that we own in the object, as the server has it, with our marks.
fn marks_only(call: &Call<'_>, read: &Reply, guard: &impl WriteGuard) -> Result<Body, ApplyError> {
    let owned = stored::extract_as_stored(&call.target, &call.object(read)?)?;
    let mut body = Body::of_json(owned, &call.target);
    let mut metadata = serde_json::from_value(body.0["metadata"].take())
        .map_err(|error| call.failed(kube::Error::SerdeError(error)))?;
    guard.mark(&call.target, &mut metadata, &read.metadata)?;
    body.0["metadata"] = json!(metadata);
    Ok(body)
}

/// Whether the object that was read has been deleted since. A configuration with a uid wants no other.
fn is_gone(error: &ApplyError, call: &Call<'_>) -> bool {
    call.target.uid.is_none()
        && matches!(error, ApplyError::Gone { object, .. } if *object == call.target.id())
}

/// Deletes an object that the guard has judged so, and notes in `pruned` what became of it.
pub(crate) async fn delete(
    call: &Call<'_>,
    mut judged: ObjectMeta,
    guard: &impl DeleteGuard,
    pruned: &mut Pruned,
) -> Result<(), ApplyError> {
    loop {
        guard.check_current().await?;
        // Without this policy a Job orphans its pods.
        match call.delete(&judged, PropagationPolicy::Background).await {
            Ok(()) => break,
            Err(ApplyError::Gone { .. }) => return Ok(()),
            Err(error) => call.retries.after(error).await?,
        }
        let Some(read) = call.find().await? else {
            return Ok(());
        };
        match guard.judge(&call.target, &call.object(&read)?) {
            PruneVerdict::Delete => judged = read.metadata,
            PruneVerdict::Spare => {
                pruned.spared.push(call.target.id());
                return Ok(());
            }
            PruneVerdict::Ignore => return Ok(()),
        }
    }
    tracing::info!("pruned");
    pruned.deleted.push(call.target.id());
    Ok(())
}
