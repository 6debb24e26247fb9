//! Deleting an object that cannot be changed in place, and creating it again.

mod guards;
mod options;
mod service;

use std::time::Duration;

use http::Method;
use kube::core::DynamicObject;
use serde_json::json;

pub use options::{LastState, Recreate, RecreateRefusal, RecreateStage};

use super::body::Body;
use super::call::{Call, JSON, Reply};
use super::{ApplyError, Outcome};
use crate::Migration;

const FIRST_POLL: Duration = Duration::from_millis(20);
const LONGEST_POLL: Duration = Duration::from_secs(1);

/// `refusal` is the server's answer to the apply of `body`.
pub(super) async fn run(
    call: &Call<'_>,
    body: &Body,
    options: &Recreate,
    migration: Option<&Migration>,
    refusal: ApplyError,
) -> Result<Reply, ApplyError> {
    if !guards::may_be_cured(&refusal, body, options) {
        return Err(refusal);
    }
    let refused = |reason, source| ApplyError::RecreateRefused {
        object: call.target.describe(),
        reason,
        source: Box::new(source),
    };
    let mut reply = match call.get("").await {
        Err(ApplyError::NotFound { .. }) => return Err(refusal),
        reply => reply?,
    };
    call.check_version(body, &reply.metadata)?;
    let live: DynamicObject = call.object(&reply)?;
    if live.metadata.deletion_timestamp.is_some() {
        return Err(refusal);
    }
    let probe = match guards::check(call, body, &live, options, migration)
        .and_then(|()| service::probe(call, body, &live))
    {
        Ok(probe) => probe,
        Err(reason) => return Err(refused(reason, refusal)),
    };

    // The object that was read may be newer than the one that refused, and fit the configuration.
    let dry_run = Call {
        dry_run: true,
        ..call.clone()
    };
    match dry_run.apply(body).await {
        Ok(_) => return call.apply(body).await,
        Err(error) if !guards::may_be_cured(&error, body, options) => return Err(error),
        Err(_) => {}
    }
    match try_creating(&dry_run.for_any_uid(), &probe).await {
        Ok(_) => return call.apply(body).await,
        Err(error) => match error.status() {
            Some(status)
                if status.is_already_exists()
                    && status.message.starts_with("object is being deleted") =>
            {
                return Err(refusal);
            }
            // Validation and admission come before the server looks for the name.
            Some(status) if status.is_already_exists() => {}
            _ if matches!(error, ApplyError::Invalid { .. }) => return Err(error),
            _ => return Err(refused(RecreateRefusal::NotCreatable, error)),
        },
    }

    if !call.dry_run {
        return replace(call, body, options, live).await;
    }
    delete(call, options, &live).await?;
    reply.outcome = Outcome::Recreated;
    Ok(reply)
}

async fn try_creating(dry_run: &Call<'_>, probe: &Body) -> Result<Reply, ApplyError> {
    let send = || {
        let (path, body) = (
            dry_run.target.collection_path(),
            serde_json::to_vec(&probe.0),
        );
        dry_run.write(Method::POST, path, "&fieldValidation=Strict", JSON, body)
    };
    for _ in 1..service::RANGE_ATTEMPTS {
        match send().await {
            Err(error) if service::tried_another_range(dry_run, &error) => {}
            answer => return answer,
        }
    }
    send().await
}

async fn replace(
    call: &Call<'_>,
    body: &Body,
    options: &Recreate,
    old: DynamicObject,
) -> Result<Reply, ApplyError> {
    let unfinished = |stage, source: Option<ApplyError>| ApplyError::RecreateUnfinished {
        object: call.target.describe(),
        stage,
        last_state: LastState(Box::new(old.clone())),
        source: source.map(Box::new),
    };
    tracing::warn!(
        uid = old.metadata.uid,
        "deleting the object, which cannot be changed in place"
    );
    match delete(call, options, &old).await {
        Ok(()) => {}
        // Somebody else was first. A configuration with a uid must not undo that.
        Err(ApplyError::Gone { .. } | ApplyError::NotFound { .. }) if call.target.uid.is_none() => {
            return call.apply(body).await;
        }
        Err(error) if error.status().is_some_and(|status| status.code < 500) => return Err(error),
        Err(error) => return Err(unfinished(RecreateStage::Deleting, Some(error))),
    }

    let call = call.for_any_uid();
    let (mut finalizers, mut last_error) = (old.metadata.finalizers.clone(), None);
    let wait_until_gone = async {
        let mut pause = FIRST_POLL;
        loop {
            match call.get("").await {
                Ok(reply) if reply.metadata.uid == old.metadata.uid => {
                    (finalizers, last_error) = (reply.metadata.finalizers, None)
                }
                Ok(_) | Err(ApplyError::NotFound { .. }) => return,
                Err(error) => last_error = Some(error),
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_POLL.min(pause * 2);
        }
    };
    if tokio::time::timeout(options.timeout, wait_until_gone)
        .await
        .is_err()
    {
        return Err(unfinished(
            RecreateStage::Waiting {
                finalizers: finalizers.unwrap_or_default(),
            },
            last_error,
        ));
    }
    let mut reply = call
        .apply(&body.afresh())
        .await
        .map_err(|error| unfinished(RecreateStage::Creating, Some(error)))?;
    reply.outcome = Outcome::Recreated;
    Ok(reply)
}

async fn delete(
    call: &Call<'_>,
    options: &Recreate,
    object: &DynamicObject,
) -> Result<(), ApplyError> {
    let delete_options = json!({
        "preconditions": {"uid": object.metadata.uid},
        "propagationPolicy": options.propagation,
        // Once a delete has a body, the server ignores the `dryRun` in its URL.
        "dryRun": call.dry_run.then_some(["All"]),
    });
    call.write(
        Method::DELETE,
        call.target.path(""),
        "",
        JSON,
        serde_json::to_vec(&delete_options),
    )
    .await
    .map(drop)
}
