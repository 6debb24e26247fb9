//! The requests of a migration.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;

use super::{Plan, plan};
use crate::client::applied::Outcome;
use crate::client::emptied;
use crate::client::error::ApplyError;
use crate::client::request::{Body, Call, JSON_PATCH, Reply, patch};
use crate::fields::entries;
use crate::types::Migration;

/// If `body` has a resourceVersion, it follows the writes that are made here.
pub(crate) async fn apply(
    call: &Call<'_>,
    body: &mut Body,
    migration: Option<&Migration>,
) -> Result<Reply, ApplyError> {
    let Some(migration) = migration else {
        return Box::pin(emptied::apply(call, body)).await;
    };
    let migrator = Migrator::new(call, migration);
    loop {
        match Box::pin(migrator.attempt(body)).await {
            Err(error) if body.version().is_none() => call.retries.after(error).await?,
            result => return result,
        }
    }
}

pub(crate) struct Migrator<'a> {
    call: &'a Call<'a>,
    plan: Plan<'a>,
}

/// Ownership that has moved, and can be moved back.
pub(crate) struct Move {
    before: ObjectMeta,
    pub after: Reply,
}

impl<'a> Migrator<'a> {
    pub fn new(call: &'a Call<'a>, migration: &'a Migration) -> Self {
        Self {
            call,
            plan: Plan {
                migration,
                target: &call.target,
            },
        }
    }

    async fn attempt(&self, body: &mut Body) -> Result<Reply, ApplyError> {
        let first = match emptied::apply(self.call, body).await {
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
        if self.call.dry_run || applied.outcome == Outcome::Created {
            return Ok(applied);
        }
        body.follow(&applied.metadata);
        self.move_the_rest(body, applied).await
    }

    /// Moves the entries that the server cannot convert to the configuration's version, and applies.
    async fn unblock(&self, body: &mut Body, blocked: ApplyError) -> Result<Reply, ApplyError> {
        let live = self.call.get().await?;
        body.check_version(&live.metadata, &self.call.target)?;
        let Some(patched) = self.change_versions(&live, true).await? else {
            return Err(blocked);
        };
        body.follow(&patched.metadata);
        emptied::apply(self.call, body).await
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
        match self.plan.moved(&tracked)?.filter(|_| !self.call.dry_run) {
            Some(entries) => self.move_and_apply(body, &live.metadata, &entries).await,
            None if matches!(refusal, ApplyError::Conflict { .. }) => {
                self.force_old_managers(body, &tracked).await
            }
            None => Err(refusal),
        }
    }

    /// No patch can move fields in a dry run, or between versions. Forcing is safe once the
    /// conflicts were seen after the read of the version that the apply is pinned to.
    async fn force_old_managers(
        &self,
        body: &Body,
        live: &ObjectMeta,
    ) -> Result<Reply, ApplyError> {
        let pinned = body.pinned_to(live);
        match emptied::apply(self.call, &pinned).await {
            Err(conflict @ ApplyError::Conflict { .. }) => {
                let remaining = self.without_migrated(conflict, live)?;
                if has_conflicts(&remaining) {
                    return Err(remaining);
                }
            }
            result => return result,
        }
        emptied::apply(&self.call.forced(true), &pinned).await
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
        if let Some(patched) = self.change_versions(&applied, false).await? {
            return Ok(Reply {
                warnings: applied.warnings,
                ..patched
            });
        }
        while let Some(entries) = self.plan.moved_after_apply(&applied.metadata)? {
            self.call.count_attempt()?;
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
        let applied = emptied::apply(self.call, body).await;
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
        let after = match self
            .call
            .at("")
            .patch(JSON_PATCH, &patch::managed_fields(entries, live))
            .await
        {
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
        Ok(self
            .call
            .at("")
            .patch(JSON_PATCH, &patch::managed_fields(&entries, now))
            .await?
            .metadata)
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
        let patch = patch::managed_fields(&rewritten, &live.metadata);
        // An update that meets such an entry does not fail: it loses all of them.
        let checked = self.call.at("").dry().patch(JSON_PATCH, &patch).await?;
        if !plan::are_stored(&rewritten, &checked.metadata) {
            return Ok(None);
        }
        tracing::info!("moving entries from old apiVersions");
        self.call.at("").patch(JSON_PATCH, &patch).await.map(Some)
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
