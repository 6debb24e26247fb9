//! The order of an apply.

use kube::Resource;

use crate::client::applied::{Applied, Outcome, Reason};
use crate::client::error::ApplyError;
use crate::client::migrate;
use crate::client::migrate::Plan;
use crate::client::options::Options;
use crate::client::recreate;
use crate::client::request::{Body, Call, Reply};
use crate::types::ApplyConfiguration;

/// What `if_changed` was given.
pub(super) enum SkipCheck<'a, K> {
    Off,
    NoCopy,
    Against(&'a K),
}

pub(super) async fn apply<A: ApplyConfiguration>(
    call: &Call<'_>,
    configuration: &A,
    skip_check: &SkipCheck<'_, A::Object>,
    options: &Options,
) -> Result<Applied<A::Object>, ApplyError> {
    let reason = match *skip_check {
        SkipCheck::Off => None,
        SkipCheck::NoCopy => Some(Reason::NoCopy),
        SkipCheck::Against(live) => match reason_to_send(call, configuration, live, options) {
            None => return Ok(call.skipped(live.clone())),
            reason => reason,
        },
    };
    let body = Body::checked(configuration, &call.target)?;
    write(call, configuration, body, options, reason).await
}

/// `None` only if the apply is known to change nothing.
pub(crate) fn reason_to_send<A: ApplyConfiguration>(
    call: &Call<'_>,
    configuration: &A,
    live: &A::Object,
    options: &Options,
) -> Option<Reason> {
    let copy = call.snapshot::<A>(live);
    if options.if_absent {
        return copy.doubt();
    }
    copy.reason_to_apply(configuration).or_else(|| {
        let plan = Plan {
            migration: options.migration.as_ref()?,
            target: &call.target,
        };
        plan.is_pending(live.meta()).then_some(Reason::Migration)
    })
}

/// Sends the body of a configuration that was not skipped, and remembers the answer.
pub(crate) async fn write<A: ApplyConfiguration>(
    call: &Call<'_>,
    configuration: &A,
    mut body: Body,
    options: &Options,
    reason: Option<Reason>,
) -> Result<Applied<A::Object>, ApplyError> {
    if let Some(reason) = &reason {
        tracing::debug!(%reason, "not skipped");
    }
    // Boxed, so that a call that skips pays for none of it.
    let applied = call.applied(Box::pin(send(call, &mut body, options)).await?)?;
    if applied.outcome == Outcome::Skipped {
        return Ok(applied);
    }
    if !call.dry_run {
        let is_new = applied.outcome != Outcome::Applied;
        call.snapshot::<A>(&applied.object)
            .remember(configuration, &body, is_new);
    }
    Ok(Applied { reason, ..applied })
}

/// The requests of an apply. A migration comes before a recreate: it can make a change possible in place.
pub(crate) async fn send(
    call: &Call<'_>,
    body: &mut Body,
    options: &Options,
) -> Result<Reply, ApplyError> {
    if options.if_absent {
        return create_if_absent(call, body).await;
    }
    let migration = options.migration.as_ref();
    let refusal = match migrate::apply(call, body, migration).await {
        Ok(reply) => return Ok(reply),
        Err(refusal) => refusal,
    };
    match &options.recreate {
        Some(recreate) => Box::pin(recreate::run(call, body, migration, recreate, refusal)).await,
        None => Err(refusal),
    }
}

async fn create_if_absent(call: &Call<'_>, body: &Body) -> Result<Reply, ApplyError> {
    loop {
        if let Some(existing) = call.for_uid(None).find().await? {
            call.target.check_uid(&existing.metadata)?;
            return Ok(Reply {
                outcome: Outcome::Skipped,
                ..existing
            });
        }
        match call.apply(&body.create_only()).await {
            Err(error) if error.may_be_lost_race() => call.count_attempt()?,
            created => return created,
        }
    }
}
