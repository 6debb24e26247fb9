//! The requests of a `modify`.

use std::borrow::Cow;
use std::sync::Arc;

use kube::Resource;
use kube::core::DynamicObject;
use serde_json::json;

use super::trust::Trust;
use crate::client::applied::{Applied, Outcome};
use crate::client::edit::Edit;
use crate::client::edit::atomic::Contested;
use crate::client::emptied;
use crate::client::emptied::EmptiedContainers;
use crate::client::error::ApplyError;
use crate::client::migrate;
use crate::client::migrate::{Migrator, Plan};
use crate::client::request::{Body, Call, Fetched, Reply};
use crate::fields::entries;
use crate::types::ApplyConfiguration;
use crate::walk::ExtractErrorKind;

/// One call of `modify`.
pub(super) struct Editing<'a, A> {
    pub call: &'a Call<'a>,
    /// The object's name, namespace and uid, as a configuration.
    pub identity: &'a A,
    pub edit: &'a mut (dyn FnMut(&mut A) + Send),
    pub plan: Plan<'a>,
    /// The closure may count its calls, so between two lost races it runs again only to see something else.
    pub last: Option<Arc<Edited<A>>>,
}

/// The object that an edit starts from.
struct EditBase<'a, K: Clone> {
    object: Cow<'a, K>,
    source: Source,
}

enum Source {
    Caller(Trust),
    Server(Arc<[u8]>),
}

/// The manager's fields, and what the closure made of them.
pub(super) struct Edited<A> {
    before: A,
    after: A,
}

impl<A: ApplyConfiguration> Edited<A> {
    fn edit(&self) -> Edit<'_> {
        Edit {
            before: &self.before,
            after: &self.after,
        }
    }
}

type Done<A> = Result<Applied<<A as ApplyConfiguration>::Object>, ApplyError>;

impl<A: ApplyConfiguration> Editing<'_, A> {
    pub async fn run(mut self, given: &A::Object, kept: &Fetched) -> Done<A> {
        let call = self.call;
        let target = &call.target;
        let mut base = first_base::<A>(call, given, kept).await?;
        let (mut forces, mut has_whole) = (false, false);
        loop {
            let conflict = match self.migrate_and_edit(&call.forced(forces), &mut base).await {
                Err(conflict @ ApplyError::Conflict { .. }) => Some(conflict),
                Err(error) => call.retries.after(error).await.map(|()| None)?,
                done => return done,
            };
            // The server looks for conflicts first, so one can hide that the copy is stale.
            let read = call.get().await?;
            let is_same = read.metadata.resource_version == base.object.meta().resource_version;
            match conflict {
                Some(conflict) if is_same => {
                    let stored = call.object(&read)?;
                    let contested = Contested::of(&conflict, target, &stored)?;
                    let may_take_whole = !has_whole && !self.is_migrating(&base);
                    if may_take_whole && let Some(whole) = contested.taken_whole(target, &stored)? {
                        base =
                            from_server::<A>(call, json!(whole).to_string().into_bytes().into())?;
                        has_whole = true;
                    } else if call.force && !forces {
                        contested.check_all_seen(target)?;
                        forces = true;
                    } else {
                        return Err(conflict);
                    }
                }
                Some(conflict) if !call.retries.count_attempt() => return Err(conflict),
                _ => {
                    base = from_server::<A>(call, read.json)?;
                    (forces, has_whole, self.last) = (false, false, None);
                }
            }
        }
    }

    fn is_migrating(&self, base: &EditBase<'_, A::Object>) -> bool {
        let metadata = base.object.meta();
        !self.plan.takes_nothing()
            && (entries(metadata).is_empty() || self.plan.is_pending(metadata))
    }

    /// If it reads the object, that becomes the `base`.
    async fn migrate_and_edit(
        &mut self,
        call: &Call<'_>,
        base: &mut EditBase<'_, A::Object>,
    ) -> Done<A> {
        if !self.is_migrating(base) {
            return self.edit(call, base).await;
        }
        let read = call.get().await?;
        if call.force && read.metadata.resource_version != base.object.meta().resource_version {
            // Force was found safe for another version.
            return Err(call.target.stale());
        }
        *base = from_server::<A>(call, Arc::clone(&read.json))?;

        let dry_run = call.dry();
        let Some(planned) = self.migrator(&dry_run).move_now(&read).await? else {
            return self.edit(call, base).await;
        };
        let mut done = self.edit_moved(&dry_run, &planned.after).await;
        // No dry run gets past an entry at a version that the CRD has lost.
        if !call.dry_run && matches!(done, Ok(_) | Err(ApplyError::OldApiVersion { .. })) {
            let Some(moved) = self.migrator(call).move_now(&read).await? else {
                return Err(call.target.stale());
            };
            done = self.edit_moved(call, &moved.after).await;
            if done.is_err() {
                self.migrator(call).undo(&moved).await;
            }
        }
        done.map(|applied| Applied {
            outcome: Outcome::Applied,
            ..applied
        })
    }

    fn migrator<'c>(&'c self, call: &'c Call<'c>) -> Migrator<'c> {
        Migrator {
            call,
            plan: &self.plan,
        }
    }

    async fn edit_moved(&mut self, call: &Call<'_>, moved: &Reply) -> Done<A> {
        self.edit(call, &mut from_server::<A>(call, Arc::clone(&moved.json))?)
            .await
    }

    async fn edit(&mut self, call: &Call<'_>, base: &mut EditBase<'_, A::Object>) -> Done<A> {
        loop {
            let edited = self.run_closure(&base.object)?;
            if edited.edit().is_idle(&call.snapshot::<A>(&base.object))? {
                return Ok(call.skipped(base.object.clone().into_owned()));
            }
            match base.source {
                Source::Caller(Trust::ToSkip) => *base = fetch::<A>(call).await?,
                _ => return self.write(call, &edited, base).await,
            }
        }
    }

    fn run_closure(&mut self, object: &A::Object) -> Result<Arc<Edited<A>>, ApplyError> {
        let before = self.extract(object)?;
        let edited = self
            .last
            .take()
            .filter(|last| last.before == before)
            .unwrap_or_else(|| {
                let mut after = before.clone();
                (self.edit)(&mut after);
                Arc::new(Edited { before, after })
            });
        Ok(Arc::clone(self.last.insert(edited)))
    }

    /// With no resourceVersion, so that two versions with the same fields are equal.
    fn extract(&self, object: &A::Object) -> Result<A, ApplyError> {
        let target = &self.call.target;
        let mut mine = match self
            .identity
            .__extract(object, target.manager, target.subresource)
        {
            // No copy without them gets here, so the server itself has none, and this manager owns nothing.
            Err(error) if error.kind() == ExtractErrorKind::NoManagedFields => {
                self.identity.clone()
            }
            extracted => extracted?,
        };
        mine.metadata_mut().resource_version = None;
        Ok(mine)
    }

    async fn write(
        &mut self,
        call: &Call<'_>,
        edited: &Edited<A>,
        base: &EditBase<'_, A::Object>,
    ) -> Done<A> {
        let target = &call.target;
        let metadata = base.object.meta();
        let stored: Option<DynamicObject> = match &base.source {
            Source::Server(json) => Some(call.parse(json)?),
            Source::Caller(_) => None,
        };
        call.saw(&*base.object);
        let bodies = edited.edit().bodies(target, metadata, stored.as_ref())?;
        // In a dry run the fields have not moved, and their old managers would conflict.
        let plan = Plan::new(*target, self.plan.migration.filter(|_| call.dry_run));
        let once = call.as_edit(true);

        // A container that the edit emptied is left out, unless the schema turns out to require it.
        let mut body = bodies.to_send(target, &|_| false);
        let mut sent = migrate::apply(&once, &mut body.pinned_to(metadata), &plan).await;
        if let Some(refused) = sent
            .as_ref()
            .err()
            .and_then(|refusal| EmptiedContainers::of(refusal, target))
            && let with_required = bodies.to_send(target, &|path| refused.misses(path))
            && with_required != body
        {
            body = with_required;
            sent = migrate::apply(&once, &mut body.pinned_to(metadata), &plan).await;
        }
        let reply = match (sent, call.progress.take_edit_may_have_landed()) {
            (Err(error), true) => self.find_outcome(edited, &body, error).await?,
            (sent, _) => sent?,
        };
        edited.edit().check_stored(target, &body, &reply.metadata)?;

        let applied = call.compared::<A::Object>(reply)?;
        if let Some(extracted) = self.extract(&applied.object).ok().filter(|_| !call.dry_run) {
            let answer = call.snapshot::<A>(&applied.object);
            answer.remember_edit(&extracted, &edited.after);
            answer.remember_if_partial();
        }
        Ok(applied)
    }

    /// Reads whether an edit that ended in `error` landed all the same. Gives `error` back if it did not.
    async fn find_outcome(
        &mut self,
        edited: &Edited<A>,
        body: &Body,
        error: ApplyError,
    ) -> Result<Reply, ApplyError> {
        let call = self.call.forced(false);
        let unknown = |error| ApplyError::OutcomeUnknown {
            object: call.target.id(),
            source: Box::new(error),
        };
        let now = match call.get().await {
            Ok(now) => now,
            Err(gone @ ApplyError::Gone { .. }) => return Err(gone),
            Err(_) => return Err(unknown(error)),
        };
        let Some(mine) = self.extract_reply(&now) else {
            return Err(unknown(error));
        };
        if mine == edited.before {
            return Err(error);
        }
        if mine == edited.after {
            return Ok(now);
        }
        // The server may have rewritten what was sent, and would do so again.
        match emptied::apply(&call.dry(), &body.pinned_to(&now.metadata)).await {
            Ok(again) if self.extract_reply(&again) == Some(mine) => Ok(now),
            _ => Err(unknown(error)),
        }
    }

    fn extract_reply(&self, reply: &Reply) -> Option<A> {
        self.extract(&self.call.object(reply).ok()?).ok()
    }
}

/// The caller's copy if it can be trusted, and else the server's object.
async fn first_base<'a, A: ApplyConfiguration>(
    call: &Call<'_>,
    given: &'a A::Object,
    kept: &Fetched,
) -> Result<EditBase<'a, A::Object>, ApplyError> {
    let metadata = given.meta();
    if metadata.resource_version.is_none() || !call.is_current(metadata) {
        return fetch::<A>(call).await;
    }
    let trust = call.snapshot::<A>(given).trust();
    if trust != Trust::None {
        return Ok(EditBase {
            object: Cow::Borrowed(given),
            source: Source::Caller(trust),
        });
    }
    let api_version = &call.target.kind.api_version;
    if let Some(json) = kept.get(api_version, metadata) {
        return from_server::<A>(call, json);
    }
    let reply = call.get().await?;
    let fetched = from_server::<A>(call, Arc::clone(&reply.json))?;
    call.snapshot::<A>(&fetched.object).remember_whole();
    if !call.snapshot::<A>(given).is_known_whole() {
        kept.keep(api_version, &reply.metadata, reply.json);
    }
    Ok(fetched)
}

async fn fetch<A: ApplyConfiguration>(
    call: &Call<'_>,
) -> Result<EditBase<'static, A::Object>, ApplyError> {
    from_server::<A>(call, call.get().await?.json)
}

fn from_server<A: ApplyConfiguration>(
    call: &Call<'_>,
    json: Arc<[u8]>,
) -> Result<EditBase<'static, A::Object>, ApplyError> {
    Ok(EditBase {
        object: Cow::Owned(call.parse(&json)?),
        source: Source::Server(json),
    })
}
