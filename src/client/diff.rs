//! `Apply::diff`.

use kube::core::ObjectMeta;
use serde_json::{Map, Value};

use crate::client::applied::Outcome;
use crate::client::apply::Options;
use crate::client::error::ApplyError;
use crate::client::recreate;
use crate::client::request::{Body, Call, Retries};
use crate::generated::apimachinery::pkg::apis::meta::v1::OBJECT_META;
use crate::schema::Kind;
use crate::types::Diff;
use crate::value::AsNode;
use crate::walk::Layout;

/// `call` is a dry run.
pub(crate) async fn run(
    call: &Call<'_>,
    body: &Body,
    options: Options<'_>,
    if_absent: bool,
) -> Result<Diff, ApplyError> {
    let mut retries = Retries::default();
    loop {
        let live = call.find().await?;
        if if_absent && live.is_some() {
            return Ok(Diff::default());
        }
        let answer = options.apply(call, &mut body.clone()).await?;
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
        return between(call.target.kind, old, (call.object(&new)?, &new.metadata));
    }
}

/// An object's JSON, with its metadata.
type Stored<'a> = (Value, &'a ObjectMeta);

/// Leaves out the metadata that the server writes. With no old object, all is new.
fn between(kind: &Kind<'_>, old: Option<Stored<'_>>, new: Stored<'_>) -> Result<Diff, ApplyError> {
    let layout = Layout::of(
        kind,
        old.iter().chain([&new]).map(|(_, metadata)| *metadata),
    )?;
    let old = old.map_or_else(
        || Map::new().into(),
        |(old, _)| without_server_metadata(old),
    );
    let new = without_server_metadata(new.0);
    Ok(Diff::of(&old.as_node(), &new.as_node(), layout.shape(kind)))
}

fn without_server_metadata(mut object: Value) -> Value {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|name, _| {
            !OBJECT_META
                .field(name)
                .is_some_and(|field| field.server_written)
        });
    }
    object
}
