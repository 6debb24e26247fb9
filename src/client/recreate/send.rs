//! Deleting an object that cannot be changed in place, and creating it again.

use std::ops::ControlFlow;
use std::time::Duration;

use kube::core::DynamicObject;

use super::{Recreate, evidence, guards, service, trial};
use crate::client::applied::Outcome;
use crate::client::apply::Options;
use crate::client::error::{ApplyError, LastState, RecreateRefusal, RecreateStage};
use crate::client::migrate::Plan;
use crate::client::request::{Body, Call, Reply, Retries, Target, status};
use crate::fields::entries;

const FIRST_POLL: Duration = Duration::from_millis(20);
const LONGEST_POLL: Duration = Duration::from_secs(1);

pub(crate) struct Recreation<'a> {
    pub call: &'a Call<'a>,
    pub body: &'a Body,
    pub options: Options<'a>,
    pub recreate: &'a Recreate,
}

impl Recreation<'_> {
    /// `refusal` is the server's answer to the apply of the body.
    pub async fn run(&self, mut refusal: ApplyError) -> Result<Reply, ApplyError> {
        let mut retries = Retries::default();
        loop {
            let old = match self.vet(refusal).await? {
                ControlFlow::Continue(old) => old,
                ControlFlow::Break(applied) => return Ok(applied),
            };
            match self.replace(old).await {
                Err(changed @ ApplyError::Stale { .. }) => retries.after(changed).await?,
                result => return result,
            }
            // The guards saw another version of the object, so all starts again.
            refusal = match self.apply(self.call).await {
                Err(refusal) => refusal,
                applied => return applied,
            };
        }
    }

    async fn apply(&self, call: &Call<'_>) -> Result<Reply, ApplyError> {
        self.options
            .apply_in_place(call, &mut self.body.clone())
            .await
    }

    /// Goes on with the object if it may be deleted, and ends if the body applies after all.
    async fn vet(&self, refusal: ApplyError) -> Result<ControlFlow<Reply, Reply>, ApplyError> {
        let Self {
            call,
            body,
            recreate,
            ..
        } = *self;
        let target = &call.target;
        let Some(first_cause) = evidence::recreate_cause(&refusal, target, recreate) else {
            return Err(refusal);
        };
        let read = match call.get().await {
            Err(ApplyError::NotFound { .. }) => return Err(refusal),
            read => read?,
        };
        body.check_version(&read.metadata, target)?;
        let live: DynamicObject = call.object(&read)?;
        let plan = self
            .options
            .migration
            .map(|migration| Plan { migration, target });
        let migrated = plan
            .map(|plan| plan.moved_after_apply(&live.metadata))
            .transpose()?
            .flatten();

        // The object that was read may be newer than the one that refused. A dry run moves no field,
        // so it cannot repeat a refusal that came after a migration.
        let cause = match self.apply(&call.dry()).await {
            Ok(_) if migrated.is_some() => first_cause,
            Ok(_) => return self.apply(call).await.map(ControlFlow::Break),
            Err(error) => evidence::recreate_cause(&error, target, recreate).ok_or(error)?,
        };
        let entries = migrated.as_deref().unwrap_or(entries(&live.metadata));
        let checked = guards::check(target, body, &live, entries, cause, recreate);
        let probe = match checked.and_then(|()| service::probe(target, body, &live)) {
            Ok(probe) => probe,
            Err(reason) => return Err(self.refused(reason, refusal)),
        };

        let dry_run = call.dry().for_uid(None);
        match in_any_range(target, || dry_run.create(&probe)).await {
            Ok(_) => return self.apply(call).await.map(ControlFlow::Break),
            // Validation and admission come before the server looks for the name.
            Err(error)
                if error
                    .status()
                    .is_some_and(|status| status.is_already_exists()) => {}
            Err(error @ ApplyError::Invalid { .. }) => return Err(error),
            Err(error) => return Err(self.refused(RecreateRefusal::NotCreatable, error)),
        }

        let (bytes, trial) = sized_trial(call, &probe)
            .await
            .map_err(|error| self.refused(RecreateRefusal::NotCreatable, error))?;
        match trial {
            _ if trial::is_too_large(bytes) => {
                Err(self.refused(RecreateRefusal::TooLarge, refusal))
            }
            Some(trial)
                if trial::changes_nothing(target, [body, &probe], [&live, &trial], entries)? =>
            {
                Err(self.refused(RecreateRefusal::Unchanged, refusal))
            }
            _ => Ok(ControlFlow::Continue(read)),
        }
    }

    fn refused(&self, reason: RecreateRefusal, source: ApplyError) -> ApplyError {
        ApplyError::RecreateRefused {
            object: self.call.target.describe(),
            reason,
            source: Box::new(source),
        }
    }

    async fn replace(&self, old: Reply) -> Result<Reply, ApplyError> {
        let call = self.call;
        let last_state = LastState(Box::new(call.object(&old)?));
        if call.dry_run {
            call.delete(&old.metadata, self.recreate.propagation.clone())
                .await?;
            return Ok(Reply {
                outcome: Outcome::Recreated,
                ..old
            });
        }
        self.delete(&last_state).await?;
        self.wait_until_gone(&last_state).await?;

        let fresh = if self.options.never_takes_over {
            self.body.afresh().create_only()
        } else {
            self.body.afresh()
        };
        let created = call.for_uid(None).apply(&fresh).await;
        let created = created
            .map_err(|error| self.unfinished(RecreateStage::Creating, &last_state, Some(error)))?;
        // If it is not new, a rival was first.
        let outcome = if created.outcome == Outcome::Created || self.call.target.uid.is_some() {
            Outcome::Recreated
        } else {
            created.outcome
        };
        Ok(Reply { outcome, ..created })
    }

    /// kube may send a delete twice, so a failure says nothing until the object has been read.
    async fn delete(&self, old: &LastState) -> Result<(), ApplyError> {
        let call = self.call.for_uid(old.metadata.uid.as_deref());
        tracing::warn!(
            uid = old.metadata.uid,
            "deleting the object, which cannot be changed in place"
        );
        let Err(error) = call
            .delete(&old.metadata, self.recreate.propagation.clone())
            .await
        else {
            return Ok(());
        };
        let is_answered = error.status().is_some_and(|status| status.code < 500);
        match call.find().await {
            Ok(Some(now)) if now.metadata.deletion_timestamp.is_none() && is_answered => Err(error),
            Ok(Some(now)) if now.metadata.deletion_timestamp.is_none() => {
                Err(self.unfinished(RecreateStage::Deleting, old, Some(error)))
            }
            // Somebody else may have been first, and a configuration with a uid must not undo that.
            Ok(_) if self.call.target.uid.is_none() => Ok(()),
            _ => Err(self.unfinished(RecreateStage::Deleting, old, Some(error))),
        }
    }

    async fn wait_until_gone(&self, old: &LastState) -> Result<(), ApplyError> {
        let call = self.call.for_uid(old.metadata.uid.as_deref());
        let mut finalizers = old.metadata.finalizers.clone();
        let mut last_error = None;
        let poll = async {
            let mut pause = FIRST_POLL;
            loop {
                last_error = match call.find().await {
                    Ok(None) => return,
                    Ok(Some(now)) => {
                        finalizers = now.metadata.finalizers;
                        None
                    }
                    Err(error) => Some(error),
                };
                tokio::time::sleep(pause).await;
                pause = LONGEST_POLL.min(pause * 2);
            }
        };
        let waited = tokio::time::timeout(self.recreate.timeout, poll).await;
        let stage = RecreateStage::Waiting {
            finalizers: finalizers.unwrap_or_default(),
        };
        waited.map_err(|_| self.unfinished(stage, old, last_error))
    }

    fn unfinished(
        &self,
        stage: RecreateStage,
        old: &LastState,
        source: Option<ApplyError>,
    ) -> ApplyError {
        let object = self.call.target.describe();
        ApplyError::RecreateUnfinished {
            object,
            stage,
            last_state: old.clone(),
            source: source.map(Box::new),
        }
    }
}

/// The size of the new object, and the object itself unless its kind insists on the name.
async fn sized_trial(
    call: &Call<'_>,
    probe: &Body,
) -> Result<(usize, Option<DynamicObject>), ApplyError> {
    match create_trial(call, probe).await {
        Ok(trial) => Ok((trial.json.len(), Some(call.object(&trial)?))),
        // The same body has just passed under its own name. Its entry is no larger than itself.
        Err(error) if status::is_of_content(&error) => Ok((2 * probe.0.to_string().len(), None)),
        Err(error) => Err(error),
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
