//! The requests of a recreate.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use kube::core::DynamicObject;
use serde_json::Value;

use super::evidence::Refusal;
use super::{DecisionGuard, Recreate, guards, service, size, trial};
use crate::client::applied::Outcome;
use crate::client::error::{ApplyError, LastState, RecreateRefusal, RecreateStage};
use crate::client::migrate;
use crate::client::migrate::Plan;
use crate::client::request::{Body, Call, Reply, Target, status};
use crate::fields::entries;

const POLLS: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(20))
    .with_max_delay(Duration::from_secs(1))
    .without_max_times();

enum Verdict {
    /// The body applies after all.
    AppliedInPlace(Reply),
    /// The object as it was checked.
    MayDelete(Reply),
}

/// `refusal` is the server's answer to the apply of `body`. `whole` is that with its starting values.
pub(crate) async fn run(
    call: &Call<'_>,
    [body, whole]: [&Body; 2],
    plan: &Plan<'_>,
    recreate: &Recreate,
    guard: Option<&dyn DecisionGuard>,
    mut refusal: ApplyError,
) -> Result<Reply, ApplyError> {
    loop {
        let old = match check(call, [body, whole], plan, recreate, refusal).await? {
            Verdict::AppliedInPlace(applied) => return Ok(applied),
            Verdict::MayDelete(old) => old,
        };
        let fresh = match guard {
            // A guarded write must not take over what somebody else creates first.
            Some(guard) => guard
                .check_current()
                .await
                .map(|()| whole.afresh().create_only())?,
            None => whole.afresh(),
        };
        match replace(call, &fresh, recreate, old).await {
            Err(changed @ ApplyError::Stale { .. }) => call.retries.after(changed).await?,
            result => return result,
        }
        // The guards saw another version of the object, so all starts again.
        refusal = match migrate::apply(call, &mut body.clone(), plan).await {
            Err(refusal) => refusal,
            applied => return applied,
        };
    }
}

async fn check(
    call: &Call<'_>,
    [body, whole]: [&Body; 2],
    plan: &Plan<'_>,
    recreate: &Recreate,
    refusal: ApplyError,
) -> Result<Verdict, ApplyError> {
    let target = &call.target;
    let Some(first) = Refusal::of(&refusal, target) else {
        return Err(refusal);
    };
    let read = match call.get().await {
        Err(ApplyError::NotFound { .. }) => return Err(refusal),
        read => read?,
    };
    body.check_version(&read.metadata, target)?;
    let live: DynamicObject = call.object(&read)?;
    let old: Value = call.object(&read)?;
    let migrated = plan.moved_after_apply(&live.metadata)?;
    let in_place = async |call| migrate::apply(&call, &mut body.clone(), plan).await;
    let refused = |reason, source| ApplyError::RecreateRefused {
        object: target.id(),
        reason,
        source: Box::new(source),
    };

    // The object that was read may be newer than the one that refused. A dry run moves no field,
    // so it cannot repeat a refusal that came after a migration.
    let (evidence, refusal) = match in_place(call.dry()).await {
        Ok(_) if migrated.is_some() => (first, refusal),
        Ok(_) => return in_place(*call).await.map(Verdict::AppliedInPlace),
        Err(error) => match Refusal::of(&error, target) {
            Some(evidence) => (evidence, error),
            None => return Err(error),
        },
    };
    let dry_run = call.dry().for_uid(None);
    if !evidence.shows_immutability(recreate, [&body.0, &old]) {
        let probe = service::probe(target, whole, &live).unwrap_or_else(|_| whole.afresh());
        return Err(
            match in_any_range(target, || dry_run.create(&probe)).await {
                // A new object is refused too, so no pattern would help.
                Err(error) if status::is_of_content(&error) => refusal,
                _ => refused(RecreateRefusal::UnclearDenial, refusal),
            },
        );
    }

    let checked = guards::check_object(target, &live, recreate);
    let probe = match checked.and_then(|()| service::probe(target, whole, &live)) {
        Ok(probe) => probe,
        Err(reason) => return Err(refused(reason, refusal)),
    };
    match in_any_range(target, || dry_run.create(&probe)).await {
        Ok(_) => return in_place(*call).await.map(Verdict::AppliedInPlace),
        // Validation and admission come before the server looks for the name.
        Err(error)
            if error
                .status()
                .is_some_and(|status| status.is_already_exists()) => {}
        Err(error @ ApplyError::Invalid { .. }) => return Err(error),
        Err(error) => return Err(refused(RecreateRefusal::NotCreatable, error)),
    }

    let trial = match create_trial(call, &probe).await {
        Ok(trial) => Some(trial),
        // The same body has just passed under its own name, so its kind insists on that.
        Err(error) if status::is_of_content(&error) => None,
        Err(error) => return Err(refused(RecreateRefusal::NotCreatable, error)),
    };
    let new: Value = match &trial {
        Some(trial) => call.object(trial)?,
        None => probe.0.clone(),
    };
    let entries = migrated.as_deref().unwrap_or(entries(&live.metadata));
    if let Err(reason) = guards::check_successor(target, body, [&old, &new], entries, recreate) {
        return Err(refused(reason, refusal));
    }
    if size::is_too_large(target.kind, &new) {
        return Err(refused(RecreateRefusal::TooLarge, refusal));
    }
    if let Some(trial) = &trial
        && trial::changes_nothing(
            target,
            [whole, &probe],
            [&live, &call.object(trial)?],
            entries,
        )?
    {
        return Err(refused(RecreateRefusal::Unchanged, refusal));
    }
    Ok(Verdict::MayDelete(read))
}

async fn replace(
    call: &Call<'_>,
    fresh: &Body,
    recreate: &Recreate,
    old: Reply,
) -> Result<Reply, ApplyError> {
    if call.dry_run {
        call.delete(&old.metadata, recreate.propagation.clone())
            .await?;
        return Ok(Reply {
            outcome: Outcome::Recreated,
            ..old
        });
    }
    let old = LastState(Box::new(call.object(&old)?));
    delete(call, recreate, &old).await?;
    wait_until_gone(call, recreate, &old).await?;

    let created = call.for_uid(None).apply(fresh).await;
    let created =
        created.map_err(|error| unfinished(call, RecreateStage::Creating, &old, Some(error)))?;
    // If it is not new, a rival was first.
    let outcome = if created.outcome == Outcome::Created || call.target.uid.is_some() {
        Outcome::Recreated
    } else {
        created.outcome
    };
    Ok(Reply { outcome, ..created })
}

/// kube may send a delete twice, so a failure says nothing until the object has been read.
async fn delete(call: &Call<'_>, recreate: &Recreate, old: &LastState) -> Result<(), ApplyError> {
    let of_old = call.for_uid(old.metadata.uid.as_deref());
    tracing::warn!(
        uid = old.metadata.uid,
        "deleting the object, which cannot be changed in place"
    );
    let Err(error) = of_old
        .delete(&old.metadata, recreate.propagation.clone())
        .await
    else {
        return Ok(());
    };
    let is_answered = error.status().is_some_and(|status| status.code < 500);
    let is_alive = |now: Reply| now.metadata.deletion_timestamp.is_none();
    match of_old.find().await.map(|now| now.is_some_and(is_alive)) {
        Ok(true) if is_answered => Err(error),
        // Somebody else may have been first, and a configuration with a uid must not undo that.
        Ok(false) if call.target.uid.is_none() => Ok(()),
        _ => Err(unfinished(call, RecreateStage::Deleting, old, Some(error))),
    }
}

async fn wait_until_gone(
    call: &Call<'_>,
    recreate: &Recreate,
    old: &LastState,
) -> Result<(), ApplyError> {
    let of_old = call.for_uid(old.metadata.uid.as_deref());
    let mut finalizers = old.metadata.finalizers.clone();
    let mut last_error = None;
    let poll = async {
        for pause in POLLS.build() {
            last_error = match of_old.find().await {
                Ok(None) => return,
                Ok(Some(now)) => {
                    finalizers = now.metadata.finalizers;
                    None
                }
                Err(error) => Some(error),
            };
            tokio::time::sleep(pause).await;
        }
    };
    let waited = tokio::time::timeout(recreate.timeout, poll).await;
    let stage = RecreateStage::Waiting {
        finalizers: finalizers.unwrap_or_default(),
    };
    waited.map_err(|_| unfinished(call, stage, old, last_error))
}

fn unfinished(
    call: &Call<'_>,
    stage: RecreateStage,
    old: &LastState,
    source: Option<ApplyError>,
) -> ApplyError {
    ApplyError::RecreateUnfinished {
        object: call.target.id(),
        stage,
        last_state: old.clone(),
        source: source.map(Box::new),
    }
}

/// What a recreate would put in the place of `old`, as far as a dry run can tell.
pub(crate) async fn successor(
    call: &Call<'_>,
    body: &Body,
    old: &Reply,
) -> Result<Reply, ApplyError> {
    let probe =
        service::probe(&call.target, body, &call.object(old)?).unwrap_or_else(|_| body.afresh());
    match create_trial(call, &probe).await {
        Err(error) if status::is_of_content(&error) => call.reply(
            Outcome::Created,
            probe.0.to_string().into_bytes().into(),
            Vec::new(),
        ),
        trial => trial,
    }
}

/// Creates the object in a dry run under another name, and gives it back under its own.
async fn create_trial(call: &Call<'_>, probe: &Body) -> Result<Reply, ApplyError> {
    let target = &call.target;
    let name = trial::name_like(target.name);
    let dry_run = Call {
        target: Target {
            name: &name,
            uid: None,
            ..*target
        },
        ..call.dry()
    };
    let mut renamed = probe.clone();
    renamed.set_metadata("name", Some(&name));
    let trial = in_any_range(target, || dry_run.create(&renamed)).await?;
    // Admission can write the name into other fields too.
    let own_name = serde_json::json!(target.name).to_string();
    let trial_name = serde_json::json!(name).to_string();
    let json = String::from_utf8_lossy(&trial.json)
        .replace(trial_name.trim_matches('"'), own_name.trim_matches('"'));
    call.reply(trial.outcome, json.into_bytes().into(), trial.warnings)
}

/// Repeats a dry run until it meets the range of a Service's own address.
async fn in_any_range<F>(target: &Target<'_>, send: impl Fn() -> F) -> Result<Reply, ApplyError>
where
    F: Future<Output = Result<Reply, ApplyError>>,
{
    for _ in 1..service::RANGE_ATTEMPTS {
        match send().await {
            Err(error) if service::tried_another_range(target, &error) => {}
            answer => return answer,
        }
    }
    send().await
}
