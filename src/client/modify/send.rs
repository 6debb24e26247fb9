//! The requests of a `modify`.

use std::borrow::Cow;
use std::sync::Arc;

use kube::Resource;
use kube::core::DynamicObject;

use super::edit::Edit;
use super::trust::Trust;
use crate::client::applied::{Applied, Outcome};
use crate::client::emptied::EmptiedContainers;
use crate::client::error::ApplyError;
use crate::client::migrate;
use crate::client::migrate::{Migrator, Plan};
use crate::client::request::{Body, Call, Fetched, Reply};
use crate::fields::entries;
use crate::types::{ApplyConfiguration, Migration};
use crate::walk::ExtractErrorKind;

/// One call of `modify`.
pub(super) struct Editing<'a, A> {
    pub call: &'a Call<'a>,
    /// The object's name, namespace and uid, as a configuration.
    pub identity: &'a A,
    pub edit: &'a mut (dyn FnMut(&mut A) + Send),
    pub migration: Option<&'a Migration>,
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
struct Edited<A> {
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

impl<'a, A: ApplyConfiguration> Editing<'a, A> {
    pub async fn run(mut self, given: &A::Object, kept: &Fetched) -> Done<A> {
        let mut base = first_base::<A>(self.call, given, kept).await?;
        loop {
            let error = match self.migrate_and_edit(&base).await {
                Err(error) if error.may_be_lost_race() => error,
                done => return done,
            };
            // The server looks for conflicts first, so one can hide that the copy is stale.
            let conflict = match error {
                ApplyError::Conflict { .. } => Some(error),
                stale => self.call.retries.after(stale).await.map(|()| None)?,
            };
            let fetched = fetch::<A>(self.call).await?;
            // A migration reads the object itself, and moving its fields back gives it a new version.
            let was_fresh = is_same_state(&fetched, &base)
                || (self.pending_migration(&base).is_some()
                    && self.pending_migration(&fetched).is_some());
            if let Some(conflict) = conflict
                && (was_fresh || !self.call.retries.count_attempt())
            {
                return Err(conflict);
            }
            base = fetched;
        }
    }

    fn pending_migration(&self, base: &EditBase<'_, A::Object>) -> Option<&'a Migration> {
        let metadata = base.object.meta();
        let target = &self.call.target;
        self.migration.filter(|&migration| {
            entries(metadata).is_empty() || Plan { migration, target }.is_pending(metadata)
        })
    }

    async fn migrate_and_edit(&mut self, base: &EditBase<'_, A::Object>) -> Done<A> {
        let call = self.call;
        let Some(migration) = self.pending_migration(base) else {
            return self.edit(base).await;
        };
        let migrator = Migrator::new(call, migration);
        let Some(moved) = migrator.move_now(&call.get().await?).await? else {
            return self.edit(base).await;
        };
        let done = match from_server::<A>(call, Arc::clone(&moved.after.json)) {
            Ok(migrated) => self.edit(&migrated).await,
            Err(error) => Err(error),
        };
        if done.is_err() && !call.dry_run {
            migrator.undo(&moved).await;
        }
        done.map(|applied| Applied {
            outcome: Outcome::Applied,
            ..applied
        })
    }

    async fn edit(&mut self, base: &EditBase<'_, A::Object>) -> Done<A> {
        let call = self.call;
        let edited = self.run_closure(self.extract(&base.object)?);
        if edited.edit().is_idle(&call.snapshot::<A>(&base.object))? {
            return Ok(call.skipped(base.object.clone().into_owned()));
        }
        if !matches!(base.source, Source::Caller(Trust::ToSkip)) {
            return self.write(&edited, base).await;
        }

        let fetched = fetch::<A>(call).await?;
        let before = self.extract(&fetched.object)?;
        // The closure may count its calls, so it runs again only if it would see something else.
        let edited = if before == edited.before {
            edited
        } else {
            self.run_closure(before)
        };
        if edited
            .edit()
            .is_idle(&call.snapshot::<A>(&fetched.object))?
        {
            return Ok(call.skipped(fetched.object.into_owned()));
        }
        self.write(&edited, &fetched).await
    }

    fn extract(&self, object: &A::Object) -> Result<A, ApplyError> {
        let target = &self.call.target;
        match self
            .identity
            .__extract(object, target.manager, target.subresource)
        {
            // No copy without them gets here, so the server itself has none, and this manager owns nothing.
            Err(error) if error.kind() == ExtractErrorKind::NoManagedFields => {
                Ok(self.identity.clone())
            }
            extracted => Ok(extracted?),
        }
    }

    fn run_closure(&mut self, before: A) -> Edited<A> {
        let mut after = before.clone();
        (self.edit)(&mut after);
        Edited { before, after }
    }

    async fn write(&mut self, edited: &Edited<A>, base: &EditBase<'_, A::Object>) -> Done<A> {
        let call = self.call;
        let metadata = base.object.meta();
        let stored: Option<DynamicObject> = match &base.source {
            Source::Server(json) => Some(call.parse(json)?),
            Source::Caller(_) => None,
        };
        let bodies = edited
            .edit()
            .bodies(&call.target, metadata, stored.as_ref())?;
        // In a dry run the fields have not moved, and their old managers would conflict.
        let migration = self.migration.filter(|_| call.dry_run);
        let send =
            async |body: Body| migrate::apply(call, &mut body.pinned_to(metadata), migration).await;

        // A container that the edit emptied is left out, unless the schema turns out to require it.
        let without_emptied = bodies.to_send(&call.target, &|_| false);
        let reply: Reply = match send(without_emptied.clone()).await {
            Ok(reply) => reply,
            Err(refusal) => {
                let refused = EmptiedContainers::of(&refusal, &call.target);
                let with_required = refused
                    .map(|refused| bodies.to_send(&call.target, &|path| refused.misses(path)));
                send(
                    with_required
                        .filter(|body| *body != without_emptied)
                        .ok_or(refusal)?,
                )
                .await?
            }
        };

        let applied = call.applied::<A::Object>(reply)?;
        if let Some(extracted) = self.extract(&applied.object).ok().filter(|_| !call.dry_run) {
            let answer = call.snapshot::<A>(&applied.object);
            answer.remember_edit(&extracted, &edited.after);
            answer.remember_if_partial();
        }
        Ok(applied)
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

fn is_same_state<K: Resource + Clone>(left: &EditBase<'_, K>, right: &EditBase<'_, K>) -> bool {
    left.object.meta().resource_version == right.object.meta().resource_version
}
