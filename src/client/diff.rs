//! `Apply::diff`: reads the object, applies as a dry run, and compares the two.

use kube::core::ObjectMeta;
use serde_json::{Map, Value};
use tracing::Instrument;

use crate::client::applied::Outcome;
use crate::client::apply::{Apply, Intent};
use crate::client::emptied;
use crate::client::error::ApplyError;
use crate::client::recreate;
use crate::client::request::{Body, Call, Progress};
use crate::fields::PathSet;
use crate::generated::apimachinery::pkg::apis::meta::v1::OBJECT_META;
use crate::schema::Kind;
use crate::types::{ApplyConfiguration, Diff};
use crate::value::{AsNode, retain};
use crate::walk::{Layout, remove_sent};

impl<A: ApplyConfiguration> Apply<'_, A> {
    /// Asks the server what the apply would change, and writes nothing.
    ///
    /// It compares the live object with a dry run's answer, so it shows defaults and what the apply
    /// and its migration would remove, but not the metadata that the server writes. For a missing object all is new.
    ///
    /// # Errors
    ///
    /// As the apply would fail.
    pub async fn diff(self) -> Result<Diff, ApplyError> {
        let (kind, progress) = (self.configuration.__kind(), Progress::default());
        let call = self.call(&kind, &progress)?.dry();
        let body = Body::checked(self.configuration, &call.target)?;
        let intent = Intent::new(&call, self.configuration, &self.options)?;
        let diff = async {
            match run(&call, &body, &intent, self.options.if_absent).await {
                Err(error) => Err(call.truest_error(&body, error).await),
                diff => diff,
            }
        };
        diff.instrument(call.span("diff")).await
    }
}

/// `call` is a dry run.
async fn run<A: ApplyConfiguration>(
    call: &Call<'_>,
    body: &Body,
    intent: &Intent<'_, A>,
    if_absent: bool,
) -> Result<Diff, ApplyError> {
    loop {
        let live = call.find().await?;
        if if_absent && live.is_some() {
            return Ok(Diff::default());
        }
        let answer = intent.send(call, &mut body.clone(), None).await?;
        // A dry run answers with the version that it saw. Against another, others' writes would show.
        let seen =
            (answer.outcome != Outcome::Created).then_some(&answer.metadata.resource_version);
        if seen != live.as_ref().map(|live| &live.metadata.resource_version) {
            call.retries.after(call.target.stale()).await?;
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
        |(old, _)| without_server_metadata(old, kind),
    );
    let new = without_server_metadata(new.0, kind);
    Ok(Diff::of(&old.as_node(), &new.as_node(), layout.shape(kind)))
}

fn without_server_metadata(mut object: Value, kind: &Kind<'_>) -> Value {
    if kind.is("apps", "DaemonSet") {
        let counter = PathSet::of_fields(&[
            "metadata",
            "annotations",
            "deprecated.daemonset.template.generation",
        ]);
        remove_sent(&mut object, &counter, kind.schema);
        emptied::leave_out_empty_maps(&mut object, kind.schema);
    }
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        retain(metadata, &mut |name, _| {
            !OBJECT_META
                .field(name)
                .is_some_and(|field| field.server_written)
        });
    }
    object
}
