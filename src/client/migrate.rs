//! An apply that also takes over the fields of old managers.
//!
//! The apply goes first, since its answer shows whether there is anything to migrate.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;
use serde_json::json;

use super::body::Body;
use super::call::{Call, JSON_PATCH, Reply};
use super::retry::Retries;
use super::{ApplyError, FieldConflict, Outcome};
use crate::fields::EntryExt;
use crate::{Migration, Operation};

/// If `body` has a resourceVersion, it follows the writes that are made here.
pub(super) async fn apply(
    call: &Call<'_>,
    body: &mut Body,
    migration: &Migration,
) -> Result<Reply, ApplyError> {
    let mut retries = Retries::default();
    let mut conflicted_at = None;
    loop {
        let mut result = call.apply(body).await;
        let mut live = match &result {
            Ok(reply) if call.dry_run || reply.outcome == Outcome::Created => return result,
            Ok(reply) => reply.metadata.clone(),
            Err(error) if !may_help(call, migration, error) => return result,
            Err(_) => match call.get("").await {
                Ok(reply) => call
                    .check_version(body, &reply.metadata)
                    .map(|()| reply.metadata)?,
                Err(ApplyError::NotFound { .. }) => return result,
                Err(error) => return Err(error),
            },
        };

        if let Err(ApplyError::Conflict { conflicts, .. }) = &mut result {
            conflicts.retain(|conflict| !is_old(call, migration, conflict, &live));
            if !conflicts.is_empty() {
                return result;
            }
            // No patch can move fields in a dry run, or from `before-first-apply` before it has an
            // entry. Forcing is safe once the conflicts were seen between two reads of one version.
            if call.dry_run || plan(call, migration, &live, false)?.is_none() {
                let is_proved = call.dry_run || conflicted_at == live.resource_version;
                conflicted_at.clone_from(&live.resource_version);
                let forced = Call {
                    force: true,
                    ..call.clone()
                };
                result = match is_proved {
                    true => {
                        forced
                            .apply(&body.at_version(live.resource_version.as_deref()))
                            .await
                    }
                    false => Err(call.stale()),
                };
                match result {
                    Ok(reply) if call.dry_run => return Ok(reply),
                    Ok(ref reply) => live = reply.metadata.clone(),
                    Err(error) => {
                        retries.after(error).await?;
                        continue;
                    }
                }
            }
        }

        let Some(entries) = plan(call, migration, &live, result.is_ok())? else {
            return result;
        };
        tracing::info!("moving fields from old managers");
        let patch = json!([
            {"op": "replace", "path": "/metadata/managedFields", "value": entries},
            // A stale `replace` is a 409, where a failed `test` is a 422 that tells nothing.
            {"op": "replace", "path": "/metadata/resourceVersion", "value": live.resource_version},
        ]);
        match call.patch("", JSON_PATCH, &patch).await {
            Ok(patched) => {
                live = patched.metadata;
                retries.count_round(call)?;
            }
            Err(error) => retries.after(error).await?,
        }
        if body.metadata("resourceVersion").is_some() {
            body.set_metadata("resourceVersion", live.resource_version.as_deref());
        }
    }
}

/// The new `managedFields`, if anything can move.
///
/// When the manager's entry is `just_applied`, the next apply restores it. It can then make way for
/// an old entry at another `apiVersion`, whose paths only the server can convert.
pub(super) fn plan(
    call: &Call<'_>,
    migration: &Migration,
    live: &ObjectMeta,
    just_applied: bool,
) -> Result<Option<Vec<ManagedFieldsEntry>>, ApplyError> {
    let entries = live.managed_fields.as_deref().unwrap_or_default();
    let has_old = entries
        .iter()
        .any(|entry| migration.takes(entry, call.manager, call.subresource));
    if !has_old {
        return Ok(None);
    }
    match migration.rewrite(entries, call.manager, call.subresource)? {
        None if just_applied => {
            let others: Vec<_> = entries
                .iter()
                .filter(|entry| !entry.is_apply_by(call.manager, call.subresource))
                .cloned()
                .collect();
            Ok(migration.rewrite(&others, call.manager, call.subresource)?)
        }
        rewritten => Ok(rewritten),
    }
}

/// Whether old managers could be the cause, as far as can be told without reading the object.
fn may_help(call: &Call<'_>, migration: &Migration, error: &ApplyError) -> bool {
    match error {
        ApplyError::Conflict { conflicts, .. } => {
            conflicts.iter().all(|FieldConflict { owner, .. }| {
                migration
                    .names(&owner.manager)
                    .unwrap_or(owner.operation == Operation::Update)
            })
        }
        // An old manager's field can be in the way, as `rollingUpdate` is for the strategy `Recreate`.
        ApplyError::Invalid { .. } => {
            !call.dry_run && error.status().is_some_and(|status| status.code == 422)
        }
        _ => false,
    }
}

fn is_old(
    call: &Call<'_>,
    migration: &Migration,
    FieldConflict { owner, .. }: &FieldConflict,
    live: &ObjectMeta,
) -> bool {
    let mut entries = live
        .managed_fields
        .iter()
        .flatten()
        .filter(|entry| migration.takes(entry, call.manager, call.subresource));
    owner.subresource.as_deref().unwrap_or_default() == call.subresource
        && migration
            .names(&owner.manager)
            .unwrap_or_else(|| entries.any(|entry| entry.manager() == owner.manager))
}
