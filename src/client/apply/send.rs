//! The order of an apply.

use kube::Resource;
use kube::core::{DynamicObject, ObjectMeta};

use crate::client::applied::{Applied, Outcome, Reason};
use crate::client::defaults::Defaulted;
use crate::client::edit::Edit;
use crate::client::edit::atomic::Contested;
use crate::client::error::ApplyError;
use crate::client::initially;
use crate::client::migrate;
use crate::client::migrate::Plan;
use crate::client::options::{Options, Pending};
use crate::client::recreate;
use crate::client::recreate::DecisionGuard;
use crate::client::request::{Body, Call, Reply, Target};
use crate::fields::entries;
use crate::schema::TypeOrigin;
use crate::types::ApplyConfiguration;
use crate::value::{AsNode, recode};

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
    let intent = Intent::new(call, configuration, options)?;
    let (copy, reason) = match *skip_check {
        SkipCheck::Off => (None, None),
        SkipCheck::NoCopy => (None, Some(Reason::NoCopy)),
        SkipCheck::Against(live) => {
            let (copy, judge) = (call.snapshot::<A>(live), || {
                intent.reason_to_send(call, live)
            });
            match copy.unless_skipped_before("skip", configuration, options.for_skip(), judge) {
                None => return Ok(call.skipped(live.clone())),
                reason => (copy.doubt().is_none().then_some(live), reason),
            }
        }
    };
    intent.write_unskipped(call, copy, reason).await
}

/// A configuration, with all that its options ask for.
pub(crate) struct Intent<'a, A> {
    configuration: &'a A,
    options: &'a Options,
    plan: Plan<'a>,
    guard: Option<&'a dyn DecisionGuard>,
}

impl<'a, A: ApplyConfiguration> Intent<'a, A> {
    pub fn new(
        call: &Call<'a>,
        configuration: &'a A,
        options: &'a Options,
    ) -> Result<Self, ApplyError> {
        let plan = options.plan(&call.target, configuration)?;
        Ok(Self {
            configuration,
            options,
            plan,
            guard: None,
        })
    }

    pub fn guarded_by(self, guard: &'a dyn DecisionGuard) -> Self {
        Self {
            guard: Some(guard),
            ..self
        }
    }

    /// `None` only if the apply is known to change nothing.
    pub fn reason_to_send(&self, call: &Call<'_>, live: &A::Object) -> Option<Reason> {
        let copy = call.snapshot::<A>(live);
        if self.options.if_absent {
            return copy.doubt();
        }
        let reason = self.with_wanted(call, live, |wanted| copy.reason_to_apply(wanted));
        reason
            .unwrap_or(Some(Reason::Unserializable))
            .or_else(|| {
                self.plan
                    .is_pending(live.meta())
                    .then_some(Reason::Migration)
            })
            .or_else(|| self.outdated_default(call, live))
    }

    // Boxed out of line, so that a call that skips pays for none of it.
    #[inline(never)]
    fn write_unskipped<'c>(
        &'c self,
        call: &'c Call<'c>,
        copy: Option<&'c A::Object>,
        reason: Option<Reason>,
    ) -> Pending<'c, A::Object> {
        Box::pin(async move {
            let mut body = Body::checked(self.configuration, &call.target)?;
            match self.write(call, &mut body, copy, reason).await {
                Err(error) => Err(call.truest_error(&body, error).await),
                applied => applied,
            }
        })
    }

    /// Sends the body of a configuration that was not skipped, and remembers the answer. `copy` is the
    /// object before, if the caller has a current one.
    pub async fn write(
        &self,
        call: &Call<'_>,
        body: &mut Body,
        copy: Option<&A::Object>,
        reason: Option<Reason>,
    ) -> Result<Applied<A::Object>, ApplyError> {
        let trace = |reason: &Option<Reason>| {
            reason
                .iter()
                .for_each(|reason| tracing::debug!(%reason, "not skipped"))
        };
        copy.inspect(|copy| call.saw(copy));
        let sent = self.send(call, body, copy.map(Resource::meta)).await;
        let applied = call.compared::<A::Object>(sent.inspect_err(|_| trace(&reason))?)?;
        if applied.outcome == Outcome::Skipped {
            return Ok(applied);
        }

        let answer = call.snapshot::<A>(&applied.object);
        if !call.dry_run {
            let is_new = applied.outcome != Outcome::Applied;
            self.with_wanted(call, &applied.object, |wanted| {
                answer.remember(wanted, body, is_new)
            });
        }
        let reason = match (reason, copy) {
            (
                Some(
                    first @ (Reason::Differs { .. }
                    | Reason::NotOwned { .. }
                    | Reason::Dropped { .. }),
                ),
                Some(copy),
            ) => Some(call.snapshot::<A>(copy).change_to(&answer).unwrap_or(first)),
            (reason, _) => reason,
        };
        trace(&reason);
        Ok(Applied { reason, ..applied })
    }

    /// The requests of an apply. If `body` has a resourceVersion, it follows the writes that are made here.
    pub async fn send(
        &self,
        call: &Call<'_>,
        body: &mut Body,
        copy: Option<&ObjectMeta>,
    ) -> Result<Reply, ApplyError> {
        if self.options.if_absent {
            return create_if_absent(call, body).await;
        }
        let kind = call.target.kind;
        let given = self.configuration.metadata();
        let is_extraction = body.version().is_some()
            && given.is_some_and(|given| given.uid.is_some() && given.resource_version.is_some());
        if !is_extraction {
            return self.send_pinned(call, body, copy).await;
        }
        // What the extraction did not touch is sent as the server has it, since a Rust type may lack parts of that.
        if kind.origin != TypeOrigin::Dynamic {
            let read = call.get_to_write().await?;
            body.check_version(&read.metadata, &call.target)?;
            self.rebase(call, body, &read, &call.object(&read)?)?;
        }
        match kind.is_built_in() {
            true => self.send_pinned(call, body, copy).await,
            false => self.send_custom_extraction(call, body).await,
        }
    }

    /// Forces no value that the extraction holds in part, as it does just after a CRD made that atomic.
    async fn send_custom_extraction(
        &self,
        call: &Call<'_>,
        body: &mut Body,
    ) -> Result<Reply, ApplyError> {
        let target = &call.target;
        let mut has_whole = false;
        loop {
            let conflict = match self.send_pinned(&call.forced(false), body, None).await {
                Err(conflict @ ApplyError::Conflict { .. }) => conflict,
                done => return done,
            };
            let read = call.get_to_write().await?;
            body.check_version(&read.metadata, target)?;
            let stored = call.object(&read)?;
            let contested = Contested::of(&conflict, target, &stored)?;
            match contested.taken_whole(target, &stored)? {
                Some(whole) if !has_whole => self.rebase(call, body, &read, &whole)?,
                None if call.force => return self.send_pinned(call, body, None).await,
                _ => return Err(conflict),
            }
            has_whole = true;
        }
    }

    /// Takes the configuration for an edit of what the manager has in `read`, and carries that over to `stored`.
    fn rebase(
        &self,
        call: &Call<'_>,
        body: &mut Body,
        read: &Reply,
        stored: &DynamicObject,
    ) -> Result<(), ApplyError> {
        let Target {
            manager,
            subresource,
            ..
        } = call.target;
        let object = call.object::<A::Object>(read).ok();
        // If this fails, the configuration is no extraction of this version.
        if let Some(before) = object.and_then(|object| {
            self.configuration
                .__extract(&object, manager, subresource)
                .ok()
        }) {
            let edit = Edit {
                before: &before,
                after: self.configuration,
            };
            *body = edit
                .bodies(&call.target, &stored.metadata, Some(stored))?
                .after
                .pinned_to(&read.metadata);
        }
        Ok(())
    }

    /// Reads the object if the body depends on it, and pins the write to what was read.
    async fn send_pinned(
        &self,
        call: &Call<'_>,
        body: &mut Body,
        copy: Option<&ObjectMeta>,
    ) -> Result<Reply, ApplyError> {
        let target = &call.target;
        let is_pinned = body.version().is_some();
        // The server ignores the uid there, and honours the resourceVersion.
        let needs_version =
            target.is_status() && !target.kind.is_built_in() && target.uid.is_some() && !is_pinned;
        if self.plan.initial.is_empty() && !needs_version {
            return self.send_in_place_or_anew(call, body, None).await;
        }
        if let Some(copy) = copy.filter(|copy| needs_version && copy.resource_version.is_some()) {
            match self
                .send_in_place_or_anew(call, &mut body.pinned_to(copy), None)
                .await
            {
                Err(error) if error.may_be_lost_race() => {}
                done => return done,
            }
        }
        let mut live = call.find_to_write().await?;
        loop {
            let mut pinned = match &live {
                Some(read) => {
                    body.check_version(&read.metadata, target)?;
                    self.body_for(call, body, call.object(read)?)?
                        .pinned_to(&read.metadata)
                }
                None => body.create_only(),
            };
            let error = match self
                .send_in_place_or_anew(call, &mut pinned, Some(body))
                .await
            {
                Err(error) if error.may_be_lost_race() && !is_pinned => error,
                done => return done,
            };
            let now = call.find_to_write().await?;
            call.after_race(error, pinned.version(), now.as_ref())
                .await?;
            live = now;
        }
    }

    /// A migration comes before a recreate: it can make a change possible in place. `configured` is the
    /// body with its starting values, if `body` lacks those.
    async fn send_in_place_or_anew(
        &self,
        call: &Call<'_>,
        body: &mut Body,
        configured: Option<&Body>,
    ) -> Result<Reply, ApplyError> {
        let refusal = match migrate::apply(call, body, &self.plan).await {
            Ok(reply) => return Ok(reply),
            Err(refusal) => refusal,
        };
        let Some(recreate) = &self.options.recreate else {
            return Err(refusal);
        };
        let whole = match configured {
            Some(configured) => {
                &initially::for_successor(&call.target, configured, &self.plan.initial, body)
            }
            None => &*body,
        };
        Box::pin(recreate::run(
            call,
            [body, whole],
            &self.plan,
            recreate,
            self.guard,
            refusal,
        ))
        .await
    }

    fn body_for(
        &self,
        call: &Call<'_>,
        body: &Body,
        live: DynamicObject,
    ) -> Result<Body, ApplyError> {
        match self.plan.initial.is_empty() {
            true => Ok(body.clone()),
            false => initially::body_for(&call.target, body, &self.plan.initial, live),
        }
    }

    /// Shows `look` what an apply over `live` would send. `None` if that cannot be made.
    fn with_wanted<T>(
        &self,
        call: &Call<'_>,
        live: &A::Object,
        look: impl FnOnce(&dyn AsNode) -> T,
    ) -> Option<T> {
        if self.plan.initial.is_empty() {
            return Some(look(self.configuration));
        }
        let body = Body::new(self.configuration, &call.target).ok()?;
        let live = recode(live).ok()?;
        Some(look(&self.body_for(call, &body, live).ok()?.0))
    }

    fn outdated_default(&self, call: &Call<'_>, live: &A::Object) -> Option<Reason> {
        let target = &call.target;
        let default = Defaulted::of(target).filter(|default| default.can_be_outdated())?;
        let object = recode(live)
            .ok()
            .filter(|object| default.is_outdated(object))?;
        let body = Body::new(self.configuration, target).ok()?;
        let is_unwanted = default
            .is_unwanted(target, &body, &object, entries(live.meta()))
            .ok()?;
        let path = default.path().paths().pop().filter(|_| is_unwanted)?;
        Some(Reason::Differs { path })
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
