//! The requests of an apply that may empty a container.

use kube::core::ObjectMeta;
use serde_json::Value;

use super::last_entries::LastEntries;
use super::{EmptiedContainers, containers, secret};
use crate::client::applied::Outcome;
use crate::client::error::ApplyError;
use crate::client::request::{Body, Call, JSON_PATCH, Reply, patch, stored};
use crate::fields::{PathSet, entries};
use crate::value::holds_empty_container;

/// Like [`Call::apply`], but a container can become empty.
pub(crate) async fn apply(call: &Call<'_>, body: &Body) -> Result<Reply, ApplyError> {
    loop {
        let reply = if secret::may_empty_data(&call.target, body) {
            apply_without_keys(call, body).await
        } else {
            match call.apply(body).await {
                Ok(reply) => Ok(reply),
                Err(refusal) => match EmptiedContainers::of(&refusal, &call.target) {
                    Some(refused) => apply_refused(call, body, &refused, refusal).await,
                    None => return Err(refusal),
                },
            }
        };
        match reply {
            Ok(reply) => return put_back_empty(call, body, reply).await,
            Err(error) if body.version().is_none() => call.retries.after(error).await?,
            Err(error) => return Err(error),
        }
    }
}

async fn apply_without_keys(call: &Call<'_>, body: &Body) -> Result<Reply, ApplyError> {
    let target = &call.target;
    let Some(read) = call.find_to_write().await? else {
        return call.apply(body).await;
    };
    let entries = entries(&read.metadata);
    let mut owned = target.owned(entries)?;
    let mut keys = owned.take(&["data"]);
    if keys.is_empty() {
        return call.apply(body).await;
    }
    body.check_version(&read.metadata, target)?;
    let live = call.object(&read)?;
    if secret::unowned_keys(target, &live, entries)?.is_empty() {
        return call.apply(&body.pinned_to(&read.metadata)).await;
    }
    keys.subtract(&PathSet::of_fields(&["data"]));
    if keys.is_empty() && !call.dry_run {
        // We own the bare map, and have no key to hold it by.
        let released = call
            .set_entries(&target.with_owned(entries, owned), &read.metadata)
            .await?;
        return call.apply(&body.pinned_to(&released.metadata)).await;
    }
    let last = LastEntries::new(
        keys.difference(&target.owned_by_others(entries)?),
        target.kind.schema,
    );
    apply_in_steps(call, body, &last, &live, &read.metadata).await
}

async fn apply_refused(
    call: &Call<'_>,
    body: &Body,
    refused: &EmptiedContainers,
    refusal: ApplyError,
) -> Result<Reply, ApplyError> {
    let read = match call.find().await {
        Ok(Some(read)) => read,
        Err(error) if error.is_retryable() => return Err(error),
        // A caller who may not read still learns what is wrong.
        Ok(None) | Err(_) => return Err(refusal),
    };
    body.check_version(&read.metadata, &call.target)?;
    let live: Value = call.object(&read)?;
    let Some(last) = LastEntries::find(&call.target, body, &live, &read.metadata, refused)? else {
        // The object that was read may be newer than the one that refused.
        return call.apply(&body.pinned_to(&read.metadata)).await;
    };
    apply_in_steps(call, body, &last, &live, &read.metadata).await
}

/// Applies the body with the last entries still in it, removes them by a patch, and applies the body.
async fn apply_in_steps(
    call: &Call<'_>,
    body: &Body,
    last: &LastEntries,
    live: &Value,
    read: &ObjectMeta,
) -> Result<Reply, ApplyError> {
    let with_last = last.kept_in(body, live).pinned_to(read);

    // The server's rules and its admission have seen neither state yet.
    let halfway = call.dry().apply(&with_last).await?;
    let wanted = last.removed_from(&call.object(&halfway)?);
    let checked = call
        .preview(&wanted, &last.entries_without(&halfway.metadata)?)
        .await?;
    if call.dry_run {
        return Ok(Reply {
            warnings: halfway.warnings,
            ..checked
        });
    }

    let halfway = call.apply(&with_last).await?;
    let applied = call.object(&halfway)?;
    match call
        .patch(JSON_PATCH, &patch::replace(&last.removed_from(&applied)))
        .await
    {
        Ok(patched) => apply_unless_raced(call, body, patched).await,
        // The rest of an edit has landed, so it must not start again.
        Err(ApplyError::Stale { .. }) if body.version().is_some() => {
            remove_after_race(call, last, &applied).await
        }
        Err(error) => Err(error),
    }
}

/// Removes what is left of the last entries, and leaves all that others wrote since `applied`.
async fn remove_after_race(
    call: &Call<'_>,
    last: &LastEntries,
    applied: &Value,
) -> Result<Reply, ApplyError> {
    loop {
        let read = call.get().await?;
        let now = call.object(&read)?;
        let left = last.untouched_in(&call.target, applied, &now, &read.metadata)?;
        let error = match call
            .patch(JSON_PATCH, &patch::replace(&left.removed_from(&now)))
            .await
        {
            Err(error) => error,
            removed => return removed,
        };
        call.retries
            .after(error)
            .await
            .map_err(|error| match error {
                ApplyError::Stale {
                    source: Some(source),
                    ..
                } => call.failed(source),
                other => other,
            })?;
    }
}

/// An emptied list, or an emptied map that may be `null`, is not refused. It is just not there.
async fn put_back_empty(call: &Call<'_>, body: &Body, reply: Reply) -> Result<Reply, ApplyError> {
    if call.target.kind.is_built_in()
        || reply.outcome == Outcome::Created
        || !holds_empty_container(&body.0)
    {
        return Ok(reply);
    }
    let owned = call.target.owned(entries(&reply.metadata))?;
    let mut stored = call.object(&reply)?;
    match containers::put_back_empty(body, &mut stored, &owned, &call.target) {
        false => Ok(reply),
        true if call.dry_run => call.predicted(reply, &stored),
        true => apply_unless_raced(call, body, reply).await,
    }
}

/// A last apply that only tidies up. A pinned body gives it up once somebody has written to our
/// fields, since it could revert that.
async fn apply_unless_raced(
    call: &Call<'_>,
    body: &Body,
    written: Reply,
) -> Result<Reply, ApplyError> {
    let ours = |reply: &Reply| {
        let paths = call.target.owned(entries(&reply.metadata)).ok()?;
        let values = stored::extract_as_stored(&call.target, &call.object(reply).ok()?).ok()?;
        Some((paths, values))
    };
    let mut pinned = body.pinned_to(&written.metadata);
    loop {
        let error = match call.apply(&pinned).await {
            Err(error) => error,
            applied => return applied,
        };
        if body.version().is_none() {
            call.retries.after(error).await?;
            pinned = body.pinned_to(&call.get().await?.metadata);
            continue;
        }
        if !error.may_be_lost_race() {
            return Err(error);
        }
        let now = call
            .for_uid(written.metadata.uid.as_deref())
            .get_to_write()
            .await?;
        let is_untouched = ours(&written).is_some_and(|before| Some(before) == ours(&now));
        if !is_untouched
            || call
                .after_race(error, pinned.version(), Some(&now))
                .await
                .is_err()
        {
            return Ok(written);
        }
        pinned = body.pinned_to(&now.metadata);
    }
}
