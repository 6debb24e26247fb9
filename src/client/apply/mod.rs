//! `Applier::apply` and its options.

mod send;

use std::fmt::{self, Debug, Formatter};

use tracing::Instrument;

pub(crate) use send::Options;

use crate::client::applied::{Applied, Outcome, Pending, Why};
use crate::client::applier::Applier;
use crate::client::diff;
use crate::client::error::ApplyError;
use crate::client::recreate::Recreate;
use crate::client::request::{Body, Call, Retries, target};

use crate::schema::Kind;
use crate::types::{ApplyConfiguration, Diff, Migration};

/// An apply that is sent when it is awaited. Its options combine.
#[must_use = "an apply is sent only when it is awaited"]
pub struct Apply<'a, A: ApplyConfiguration> {
    applier: &'a Applier,
    configuration: &'a A,
    subresource: &'a str,
    force: bool,
    dry_run: bool,
    /// What `if_changed` was given, if it was called.
    live: Option<Option<&'a A::Object>>,
    if_absent: bool,
    migration: Option<Migration>,
    recreate: Option<Recreate>,
}

impl Applier {
    /// Applies a configuration: sets its fields, and removes those that this manager applied before
    /// and that it lacks.
    ///
    /// A namespaced kind with no namespace takes the client's default. Empty labels, annotations,
    /// finalizers and owner references are not sent.
    pub fn apply<'a, A: ApplyConfiguration>(&'a self, configuration: &'a A) -> Apply<'a, A> {
        self.apply_subresource("", configuration)
    }

    /// Applies a configuration's `status`. Its spec is not sent, and one with a spec and no status is refused.
    ///
    /// A uid does not guard a custom resource's status, so prefer [`modify_status`](Self::modify_status) there.
    pub fn apply_status<'a, A: ApplyConfiguration>(&'a self, configuration: &'a A) -> Apply<'a, A> {
        self.apply_subresource("status", configuration)
    }

    /// Applies to a subresource that takes the object itself: `resize`, `ephemeralcontainers` or `approval`.
    pub fn apply_subresource<'a, A: ApplyConfiguration>(
        &'a self,
        subresource: &'a str,
        configuration: &'a A,
    ) -> Apply<'a, A> {
        Apply {
            applier: self,
            configuration,
            subresource,
            force: self.force,
            dry_run: false,
            live: None,
            if_absent: false,
            migration: None,
            recreate: None,
        }
    }
}

impl<'a, A: ApplyConfiguration> Apply<'a, A> {
    /// Sets whether conflicting fields are taken from their owners.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Has the server check everything and store nothing.
    pub fn dry_run(self) -> Self {
        Self {
            dry_run: true,
            ..self
        }
    }

    /// Sends nothing if the apply would change neither `live` nor who owns its fields, and then
    /// returns `live` as [`Skipped`](Outcome::Skipped). Otherwise [`Applied::reason`] says why not.
    ///
    /// Where the server rewrites a value (`1000m` to `1`), each new applier applies once to learn
    /// the result. It always applies if `live` is `None`, cannot be extracted from, or is older than
    /// this applier's last write to the object.
    pub fn if_changed(self, live: Option<&'a A::Object>) -> Self {
        Self {
            live: Some(live),
            ..self
        }
    }

    /// Creates the object, and never changes one that exists, even in a race. That one is returned
    /// as [`Skipped`](Outcome::Skipped). It is for values that are made once, such as a password.
    ///
    /// It reads the object first, unless [`if_changed`](Self::if_changed) has a copy that shows it.
    pub fn if_absent(self) -> Self {
        Self {
            if_absent: true,
            ..self
        }
    }

    /// Also takes over the fields of old managers, and so removes those that the configuration lacks.
    ///
    /// A conflict with only those managers is no error. With nothing to migrate there is no extra
    /// request. If the apply fails, the fields go back to their old managers. A dry run moves nothing,
    /// so its result still shows the fields that would go.
    pub fn migrate(self, migration: Migration) -> Self {
        Self {
            migration: Some(migration),
            ..self
        }
    }

    /// Deletes the object and creates it again if it cannot be changed in place. **This destroys data**;
    /// [`Recreate`] says when it is done.
    pub fn recreate(self, recreate: Recreate) -> Self {
        Self {
            recreate: Some(recreate),
            ..self
        }
    }

    /// Asks the server what the apply would change, and writes nothing.
    ///
    /// It compares the live object with a dry run's answer, so it shows defaults and what the apply
    /// would remove, but not the metadata that the server writes. For a missing object all is new.
    ///
    /// # Errors
    ///
    /// As the apply would fail.
    pub async fn diff(self) -> Result<Diff, ApplyError> {
        let kind = self.configuration.__kind();
        let call = self.call(&kind)?.dry();
        let body = Body::checked(self.configuration, &call.target)?;
        let diff = diff::run(&call, &body, self.options(), self.if_absent);
        diff.instrument(call.span("diff")).await
    }

    fn call<'c>(&'c self, kind: &'c Kind<'c>) -> Result<Call<'c>, ApplyError> {
        if !self.subresource.is_empty() {
            target::check_segment("subresource", self.subresource)?;
            if self.if_absent {
                return Err(ApplyError::bad_input(
                    "`if_absent` creates an object, which a subresource cannot do",
                ));
            }
        }
        let call = self
            .applier
            .call_for(kind, self.configuration)?
            .at(self.subresource);
        Ok(Call {
            force: self.force,
            dry_run: self.dry_run,
            ..call
        })
    }

    fn options(&self) -> Options<'_> {
        Options {
            migration: self.migration.as_ref(),
            recreate: self.recreate.as_ref(),
            never_takes_over: false,
        }
    }

    async fn send(self) -> Result<Applied<A::Object>, ApplyError> {
        let kind = self.configuration.__kind();
        let call = self.call(&kind)?;
        let span = call.span("apply");
        let reason = match self.live {
            None => None,
            Some(None) => Some(Why::NoCopy),
            Some(Some(live)) => match self.check_skip(&call, live) {
                Ok(()) => return Ok(span.in_scope(|| call.skipped(live.clone()))),
                Err(why) => Some(why),
            },
        };
        let reason = reason.map(|why| span.in_scope(|| why.traced()));
        let body = Body::checked(self.configuration, &call.target)?;
        // Boxed, so that a call that skips pays for none of it.
        let applied = match self.if_absent {
            true => Box::pin(create_if_absent(&call, &body).instrument(span)).await?,
            false => {
                Box::pin(
                    self.options()
                        .send(&call, self.configuration, body)
                        .instrument(span),
                )
                .await?
            }
        };
        let is_skipped = applied.outcome == Outcome::Skipped;
        Ok(applied.because(reason.filter(|_| !is_skipped)))
    }

    fn check_skip(&self, call: &Call<'_>, live: &A::Object) -> Result<(), Why> {
        match self.if_absent {
            true => call.snapshot::<A>(live).check_current(),
            false => self.options().check_settled(call, self.configuration, live),
        }
    }
}

async fn create_if_absent<K: serde::de::DeserializeOwned>(
    call: &Call<'_>,
    body: &Body,
) -> Result<Applied<K>, ApplyError> {
    let mut retries = Retries::default();
    loop {
        if let Some(existing) = call.for_uid(None).find().await? {
            call.target.check_uid(&existing.metadata)?;
            return Ok(call.skipped(call.object(&existing)?));
        }
        match call.apply(&body.create_only()).await {
            Err(error) if error.may_be_lost_race() => retries.count_attempt(call)?,
            created => return call.applied(created?),
        }
    }
}

/// Shows no full object, which may be a Secret.
impl<A: ApplyConfiguration> Debug for Apply<'_, A> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Apply")
            .field("applier", self.applier)
            .field("configuration", self.configuration)
            .field("subresource", &self.subresource)
            .field("force", &self.force)
            .field("dry_run", &self.dry_run)
            .field("migration", &self.migration)
            .field("recreate", &self.recreate)
            .finish_non_exhaustive()
    }
}

impl<'a, A: ApplyConfiguration> IntoFuture for Apply<'a, A> {
    type Output = Result<Applied<A::Object>, ApplyError>;
    type IntoFuture = Pending<'a, A::Object>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}
