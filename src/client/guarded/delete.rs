//! The guarded delete.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::api::PropagationPolicy;
use kube::core::{DynamicObject, ObjectMeta};

use crate::client::error::ApplyError;
use crate::client::pruned::Pruned;
use crate::client::recreate::DecisionGuard;
use crate::client::request::{Call, Target};
use crate::schema::ObjectId;

/// Says which objects may be deleted.
pub(crate) trait DeleteGuard: DecisionGuard {
    fn judge(&self, target: &Target<'_>, live: &DynamicObject) -> PruneVerdict;

    /// Entries that the object is given before the last check of the decision. Whoever decides
    /// otherwise after that check sees them and writes the object, so the pinned delete fails.
    fn entries_before_delete(&self, _live: &ObjectMeta) -> Option<Vec<ManagedFieldsEntry>> {
        None
    }
}

/// What a prune does with an object that is no longer wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PruneVerdict {
    Delete,
    /// It holds state.
    Spare,
    /// It is on its way out.
    Wait,
    /// It is not ours.
    Ignore,
}

impl Pruned {
    /// Notes an object that is not deleted.
    pub(crate) fn leave(&mut self, object: ObjectId, verdict: PruneVerdict) {
        match verdict {
            PruneVerdict::Spare => self.spared.push(object),
            PruneVerdict::Wait => self.pending.push(object),
            PruneVerdict::Delete | PruneVerdict::Ignore => {}
        }
    }
}

/// Deletes an object that the guard has judged so, and notes in `pruned` what became of it.
pub(crate) async fn delete(
    call: &Call<'_>,
    mut judged: ObjectMeta,
    guard: &impl DeleteGuard,
    pruned: &mut Pruned,
) -> Result<(), ApplyError> {
    let answer = loop {
        guard.check_current().await?;
        // If this fails, the delete either loses the same race, or is of an object that allows no update.
        if let Some(entries) = guard.entries_before_delete(&judged) {
            if let Ok(written) = call.set_entries(&entries, &judged).await {
                judged = written.metadata;
            }
            guard.check_current().await?;
        }
        // Without this policy a Job orphans its pods.
        match call.delete(&judged, PropagationPolicy::Background).await {
            Ok(answer) => break answer,
            Err(ApplyError::Gone { .. }) => return Ok(()),
            Err(error) => call.retries.after(error).await?,
        }
        let Some(read) = call.find().await? else {
            return Ok(());
        };
        match guard.judge(&call.target, &call.object(&read)?) {
            PruneVerdict::Delete => judged = read.metadata,
            verdict => {
                pruned.leave(call.target.id(), verdict);
                return Ok(());
            }
        }
    };
    tracing::info!("pruned");
    pruned.deleted.push(call.target.id());
    if outlasts_its_delete(&answer) {
        pruned.pending.push(call.target.id());
    }
    Ok(())
}

/// Some kinds answer a delete with the object even when it has gone at once.
fn outlasts_its_delete(answer: &ObjectMeta) -> bool {
    let has_finalizers = answer
        .finalizers
        .as_ref()
        .is_some_and(|names| !names.is_empty());
    answer.deletion_timestamp.is_some()
        && (has_finalizers || answer.deletion_grace_period_seconds != Some(0))
}
