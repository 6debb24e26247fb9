//! `Apply::diff`.

use super::{Call, Cures, Outcome, Retries, recreate};
use crate::decide::{ApplyError, Body, diff};
use crate::types::Diff;

/// `call` is a dry run.
pub(super) async fn run(
    call: &Call<'_>,
    body: &Body,
    cures: Cures<'_>,
    if_absent: bool,
) -> Result<Diff, ApplyError> {
    let mut retries = Retries::default();
    loop {
        let live = call.find().await?;
        if if_absent && live.is_some() {
            return Ok(Diff::default());
        }
        let answer = cures.apply(call, &mut body.clone()).await?;
        // A dry run answers with the version that it saw. Against another, others' writes would show.
        let seen =
            (answer.outcome != Outcome::Created).then_some(&answer.metadata.resource_version);
        if seen != live.as_ref().map(|live| &live.metadata.resource_version) {
            retries.after(call.target.stale()).await?;
            continue;
        }
        let new = match answer.outcome {
            Outcome::Recreated => recreate::successor(call, body, &answer).await?,
            _ => answer,
        };
        let old = match &live {
            Some(live) => Some((call.object(live)?, &live.metadata)),
            None => None,
        };
        return diff::between(call.target.kind, old, (call.object(&new)?, &new.metadata));
    }
}
