//! `Apply::diff`.

use serde_json::{Map, Value};

use super::{Call, Cures, Outcome, Reply, Retries};
use crate::decide::{ApplyError, Body};
use crate::generated::apimachinery::pkg::apis::meta::v1::OBJECT_META;
use crate::types::{ApplyConfiguration, Diff};
use crate::value::AsNode;

/// `call` is a dry run.
pub(super) async fn run<A: ApplyConfiguration>(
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
        let answer = cures.apply(call, body.clone()).await?;
        // A dry run answers with the version that it saw. Against another, others' writes would show.
        let seen =
            (answer.outcome != Outcome::Created).then_some(&answer.metadata.resource_version);
        if seen != live.as_ref().map(|live| &live.metadata.resource_version) {
            retries.after(call.target.stale()).await?;
            continue;
        }
        let old = live.map_or_else(|| Ok(Map::new().into()), |live| written(call, &live))?;
        if answer.outcome == Outcome::Recreated {
            let new = written(
                call,
                &super::recreate::successor(call, body, &answer).await?,
            )?;
            return Ok(between::<A>(call, &old, &new));
        }
        return Ok(between::<A>(call, &old, &written(call, &answer)?));
    }
}

/// The object without the metadata that the server writes.
fn written(call: &Call<'_>, reply: &Reply) -> Result<Value, ApplyError> {
    let mut object: Value = call.object(reply)?;
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|name, _| {
            !OBJECT_META
                .field(name)
                .is_some_and(|field| field.server_written)
        });
    }
    Ok(object)
}

fn between<A: ApplyConfiguration>(call: &Call<'_>, old: &Value, new: &Value) -> Diff {
    Diff::of(&old.as_node(), &new.as_node(), call.target.kind.schema)
}
