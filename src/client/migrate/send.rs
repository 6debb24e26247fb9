//! The requests of a migration.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;
use serde_json::Value;

use super::{Plan, plan, preview};
use crate::client::applied::Outcome;
use crate::client::defaults;
use crate::client::error::ApplyError;
use crate::client::request::{Body, Call, Reply};
use crate::fields::entries;

/// If `body` has a resourceVersion, it follows the writes that are made here.
pub(crate) async fn apply(
    call: &Call<'_>,
    body: &mut Body,
    plan: &Plan<'_>,
) -> Result<Reply, ApplyError> {
    if plan.takes_nothing() {
        return Box::pin(defaults::apply(call, body)).await;
    }
    loop {
        match Box::pin(Migrator { call, plan }.attempt(body)).await {
            Err(error) if body.version().is_none() => call.retries.after(error).await?,
            result => return result,
        }
    }
}

pub(crate) struct Migrator<'a> {
    pub call: &'a Call<'a>,
    pub plan: &'a Plan<'a>,
}

/// Ownership that has moved, and can be moved back.
pub(crate) struct Move {
    before: ObjectMeta,
    pub after: Reply,
}

impl Migrator<'_> {
    async fn attempt(&self, body: &mut Body) -> Result<Reply, ApplyError> {
        let first = match defaults::apply(self.call, body).await {
            Err(blocked @ ApplyError::OldApiVersion { .. }) if !self.call.dry_run => {
                self.unblock(body, blocked).await
            }
            first => first,
        };
        let applied = match first {
            Err(refusal) if self.plan.may_be_in_the_way(&refusal) => {
                self.get_past(body, refusal).await?
            }
            first => first?,
        };
        if applied.outcome == Outcome::Created {
            return Ok(applied);
        }
        body.follow(&applied.metadata);
        self.move_the_rest(body, applied).await
    }

    /// Has the server check the object as the migration would leave it. `merged` has the body in it.
    ///
    /// `None` if the moved paths are of another `apiVersion`, which only the server can read.
    async fn preview(
        &self,
        body: &Body,
        mut merged: Value,
        moved: &[ManagedFieldsEntry],
    ) -> Result<Option<Reply>, ApplyError> {
        let target = &self.call.target;
        if moved
            .iter()
            .any(|entry| target.owns(entry) && self.plan.is_at_other_version(entry))
        {
            return Ok(None);
        }
        let entries = preview::prune(target, body, &mut merged, moved)?;
        self.call.preview(&merged, &entries).await.map(Some)
    }

    /// The object with a body in it that the server has refused.
    async fn merged(
        &self,
        body: &Body,
        live: &Reply,
        refusal: &ApplyError,
    ) -> Result<Value, ApplyError> {
        let mut pinned = body.pinned_to(&live.metadata);
        if matches!(refusal, ApplyError::Conflict { .. }) {
            match defaults::apply(&self.call.dry().forced(true), &mut pinned).await {
                Err(ApplyError::Invalid { .. }) => {}
                forced => return self.call.object(&forced?),
            }
        }
        preview::merged(
            &self.call.target,
            &pinned,
            &self.call.object(live)?,
            &live.metadata,
        )
    }

    /// Moves the entries that the server cannot convert to the configuration's version, and applies.
    async fn unblock(&self, body: &mut Body, blocked: ApplyError) -> Result<Reply, ApplyError> {
        let live = self.call.get().await?;
        body.check_version(&live.metadata, &self.call.target)?;
        let Some(patched) = self.change_versions(&live, true).await? else {
            return Err(blocked);
        };
        body.follow(&patched.metadata);
        defaults::apply(self.call, body).await
    }

    /// Applies in spite of a refusal, if the old managers are all that is in the way.
    async fn get_past(&self, body: &mut Body, refusal: ApplyError) -> Result<Reply, ApplyError> {
        let Some(live) = self.call.find().await? else {
            return Err(refusal);
        };
        body.check_version(&live.metadata, &self.call.target)?;
        let tracked = self.tracked(&live.metadata).await?;
        let refusal = self.without_migrated(refusal, &tracked)?;
        if has_conflicts(&refusal) {
            return Err(refusal);
        }
        if let Some(moved) = self.plan.moved(&tracked)? {
            let merged = self.merged(body, &live, &refusal).await?;
            match (self.preview(body, merged, &moved).await?, self.call.dry_run) {
                (_, false) => return self.move_and_apply(body, &live.metadata, &moved).await,
                (Some(previewed), true) => return Ok(previewed),
                (None, true) => {}
            }
        }
        match refusal {
            ApplyError::Conflict { .. } => self.force_old_managers(body, &tracked).await,
            _ => Err(refusal),
        }
    }

    /// No patch can move fields between versions, or end the sharing of a value. Forcing is safe once the
    /// conflicts were seen after the read of the version that the apply is pinned to.
    async fn force_old_managers(
        &self,
        body: &Body,
        live: &ObjectMeta,
    ) -> Result<Reply, ApplyError> {
        let mut pinned = body.pinned_to(live);
        match defaults::apply(self.call, &mut pinned).await {
            Err(conflict @ ApplyError::Conflict { .. }) => {
                let remaining = self.without_migrated(conflict, live)?;
                if has_conflicts(&remaining) {
                    return Err(remaining);
                }
            }
            result => return result,
        }
        defaults::apply(&self.call.forced(true), &mut pinned).await
    }

    /// The refusal, with only the conflicts that would remain after the migration.
    fn without_migrated(
        &self,
        mut refusal: ApplyError,
        live: &ObjectMeta,
    ) -> Result<ApplyError, ApplyError> {
        if let ApplyError::Conflict { conflicts, .. } = &mut refusal {
            self.plan.drop_migrated(conflicts, live)?;
        }
        Ok(refusal)
    }

    /// Each turn takes the old entries of one `apiVersion`.
    async fn move_the_rest(
        &self,
        body: &mut Body,
        mut applied: Reply,
    ) -> Result<Reply, ApplyError> {
        if !self.call.dry_run
            && let Some(patched) = self.change_versions(&applied, false).await?
        {
            return Ok(Reply {
                warnings: applied.warnings,
                ..patched
            });
        }
        while let Some(entries) = self.plan.moved_after_apply(&applied.metadata)? {
            self.call.count_attempt()?;
            let previewed = self
                .preview(body, self.call.object(&applied)?, &entries)
                .await?;
            if self.call.dry_run {
                let warnings = applied.warnings.clone();
                return Ok(Reply {
                    warnings,
                    ..previewed.unwrap_or(applied)
                });
            }
            applied = self
                .move_and_apply(body, &applied.metadata, &entries)
                .await?;
        }
        Ok(applied)
    }

    async fn move_and_apply(
        &self,
        body: &mut Body,
        live: &ObjectMeta,
        entries: &[ManagedFieldsEntry],
    ) -> Result<Reply, ApplyError> {
        let moved = self.move_to(live, entries).await?;
        body.follow(&moved.after.metadata);
        let applied = defaults::apply(self.call, body).await;
        if applied.is_err()
            && let Some(restored) = self.undo(&moved).await
        {
            body.follow(&restored);
        }
        applied
    }

    /// Moves all that can move with no apply, for an edit to see.
    pub async fn move_now(&self, live: &Reply) -> Result<Option<Move>, ApplyError> {
        // Nothing else would show whether the server can still convert a custom resource's entries.
        let patched = self
            .change_versions(live, !self.call.target.kind.is_built_in())
            .await?;
        let current = &patched.as_ref().unwrap_or(live).metadata;
        match self.plan.moved(&self.tracked(current).await?)? {
            Some(entries) => self.move_to(current, &entries).await.map(Some),
            None => Ok(patched.map(|after| Move {
                before: after.metadata.clone(),
                after,
            })),
        }
    }

    async fn move_to(
        &self,
        live: &ObjectMeta,
        entries: &[ManagedFieldsEntry],
    ) -> Result<Move, ApplyError> {
        tracing::info!("moving fields from old managers");
        let after = match self.call.set_entries(entries, live).await {
            Ok(after) => after,
            // The patch may have landed all the same, and only this call knows how to undo it.
            Err(error) => match self.call.get().await {
                Ok(now) if plan::are_stored(entries, &now.metadata) => now,
                _ => return Err(error),
            },
        };
        Ok(Move {
            before: live.clone(),
            after,
        })
    }

    /// Gives the moved fields back to their old managers, and returns the object's metadata if
    /// nobody else wrote in between.
    ///
    /// Otherwise each later apply would try to remove them, and fail in the same way.
    pub async fn undo(&self, moved: &Move) -> Option<ObjectMeta> {
        let mut undone = self.undo_at(moved, &moved.after.metadata).await.map(Some);
        while let Err(error) = undone {
            if let Err(error) = self.call.retries.after_failed_undo(error).await {
                tracing::warn!(%error, "the fields could not be given back to their old managers");
                return None;
            }
            undone = async {
                self.undo_at(moved, &self.call.get().await?.metadata)
                    .await
                    .map(|_| None)
            }
            .await;
        }
        undone.ok().flatten()
    }

    async fn undo_at(&self, moved: &Move, now: &ObjectMeta) -> Result<ObjectMeta, ApplyError> {
        let entries = plan::undone(&moved.before, &moved.after.metadata, now)?;
        Ok(self.call.set_entries(&entries, now).await?.metadata)
    }

    /// `None` if no entry is to change, or if another one that the server cannot convert remains.
    async fn change_versions(
        &self,
        live: &Reply,
        is_blocked: bool,
    ) -> Result<Option<Reply>, ApplyError> {
        if !self.plan.has_old_versions(&live.metadata, is_blocked) {
            return Ok(None);
        }
        let rewritten =
            self.plan
                .at_new_version(&live.metadata, &self.call.object(live)?, is_blocked)?;
        // An update that meets such an entry does not fail: it loses all of them.
        let checked = self
            .call
            .dry()
            .set_entries(&rewritten, &live.metadata)
            .await?;
        if !plan::are_stored(&rewritten, &checked.metadata) {
            return Ok(None);
        }
        tracing::info!("moving entries from old apiVersions");
        self.call
            .set_entries(&rewritten, &live.metadata)
            .await
            .map(Some)
    }

    /// The metadata with the entry `before-first-apply` that an apply gives an object that has none.
    async fn tracked(&self, live: &ObjectMeta) -> Result<ObjectMeta, ApplyError> {
        if !entries(live).is_empty() {
            return Ok(live.clone());
        }
        Ok(self
            .call
            .dry()
            .apply(&Body::identity(&self.call.target).pinned_to(live))
            .await?
            .metadata)
    }
}

fn has_conflicts(error: &ApplyError) -> bool {
    matches!(error, ApplyError::Conflict { conflicts, .. } if !conflicts.is_empty())
}
