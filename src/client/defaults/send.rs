//! The requests that remove a default.

use kube::core::ObjectMeta;
use serde_json::Value;

use super::Defaulted;
use crate::client::emptied;
use crate::client::error::ApplyError;
use crate::client::request::{Body, Call, Reply, stored};
use crate::fields::entries;
use crate::value::AsNode;
use crate::walk::{graft, merge};

/// If `body` has a resourceVersion, it follows the writes that are made here.
pub(crate) async fn apply(call: &Call<'_>, body: &mut Body) -> Result<Reply, ApplyError> {
    let Some(default) = Defaulted::of(&call.target) else {
        return emptied::apply(call, body).await;
    };
    loop {
        let refusal = match call.apply(body).await {
            Ok(reply) if default.can_be_outdated() => {
                return renew(call, body, default, reply).await;
            }
            Err(refusal) if default.is_only_cause(&refusal) => refusal,
            done => return done,
        };
        match get_past(call, body, default, refusal).await {
            Err(error) if body.version().is_none() => call.retries.after(error).await?,
            done => return done,
        }
    }
}

async fn get_past(
    call: &Call<'_>,
    body: &mut Body,
    default: &Defaulted,
    refusal: ApplyError,
) -> Result<Reply, ApplyError> {
    let target = &call.target;
    let Some(read) = call.find_to_write().await? else {
        return Err(refusal);
    };
    body.check_version(&read.metadata, target)?;
    let live = call.object(&read)?;
    if !default.is_unwanted(target, body, &live, entries(&read.metadata))? {
        return Err(refusal);
    }
    default.remove_from(target, &mut body.0);
    if call.dry_run {
        return preview(call, body, default, &live, &read.metadata).await;
    }
    let claimed = claim(call, default, &read.metadata).await?;
    body.follow(&claimed);
    call.apply(&body.pinned_to(&claimed)).await
}

/// A dry run moves no field. So it applies with the default's parent as it is, and patches the rest in.
async fn preview(
    call: &Call<'_>,
    body: &Body,
    default: &Defaulted,
    live: &Value,
    read: &ObjectMeta,
) -> Result<Reply, ApplyError> {
    let schema = call.target.kind.schema;
    let mut unchanged = body.pinned_to(read);
    graft(&mut unchanged.0, live, &default.parent(), schema);
    let halfway = call.apply(&unchanged).await?;

    let mut configured: Value =
        merge(&live.as_node(), &body.0.as_node(), schema).map_err(ApplyError::bad_input)?;
    default.remove_from(&call.target, &mut configured);
    let mut wanted = call.object(&halfway)?;
    graft(&mut wanted, &configured, &default.parent(), schema);
    let entries = entries(&halfway.metadata);
    let owned = call.target.owned(entries)?.outside(&default.path());
    let checked = call
        .preview(&wanted, &call.target.with_owned(entries, owned))
        .await?;
    Ok(Reply {
        warnings: halfway.warnings,
        ..checked
    })
}

/// Has the server fill in a default again, if the answer to the apply shows that it is outdated.
async fn renew(
    call: &Call<'_>,
    body: &Body,
    default: &Defaulted,
    applied: Reply,
) -> Result<Reply, ApplyError> {
    let target = &call.target;
    let mut now = applied.clone();
    let renewed = loop {
        let mut object = call.object(&now)?;
        let entries = entries(&now.metadata);
        if !default.is_outdated(&object) || !default.is_unwanted(target, body, &object, entries)? {
            break now;
        }
        if call.dry_run {
            default.remove_from(target, &mut object);
            break call.preview(&object, entries).await?;
        }
        // The body has landed. What we own now reverts nobody's later write, as the body might.
        let mut owned = Body::of_json(
            stored::extract_as_stored(target, &call.object(&now)?)?,
            target,
        );
        default.remove_from(target, &mut owned.0);
        let renewed = match claim(call, default, &now.metadata).await {
            Ok(claimed) => call.apply(&owned.pinned_to(&claimed)).await,
            Err(error) => Err(error),
        };
        match renewed {
            Err(error) if error.may_be_lost_race() => call.retries.after(target.stale()).await?,
            renewed => break renewed?,
        }
        now = call.get_to_write().await?;
    };
    Ok(Reply {
        outcome: applied.outcome,
        warnings: applied.warnings,
        ..renewed
    })
}

async fn claim(
    call: &Call<'_>,
    default: &Defaulted,
    live: &ObjectMeta,
) -> Result<ObjectMeta, ApplyError> {
    let mut owned = call.target.owned(entries(live))?;
    owned.union(default.path());
    let entries = call.target.with_owned(entries(live), owned);
    Ok(call.set_entries(&entries, live).await?.metadata)
}
