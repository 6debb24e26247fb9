//! Applies a configuration. [`send::apply`] has the steps in order.
//!
//! 1. Skip, if a copy of the object shows that nothing would change (`skip`).
//! 2. With `if_absent`, only create.
//! 3. Read the object if the body depends on it: for an extraction (`edit`), for
//!    starting values (`initially`), and for a uid that a custom resource's status would ignore.
//! 4. Apply, and take over other managers' fields (`migrate`, and below it `defaults` and `emptied`).
//! 5. If that is refused, recreate the object where that is allowed and safe (`recreate`).
//! 6. Remember the answer, so that the same apply can be skipped next time.
//!
//! The common apply, which needs none of steps 2, 3 and 5, is one request.

mod send;

use std::fmt::{self, Debug, Formatter};

use tracing::Instrument;

use crate::client::applied::Applied;
use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::options::{Options, Pending};
use crate::client::recreate::Recreate;
use crate::client::request::{Call, Progress};
pub(crate) use send::Intent;
use send::SkipCheck;

use crate::schema::Kind;
use crate::types::{ApplyConfiguration, Migration};

/// An apply that is sent when it is awaited. Its options combine.
#[must_use = "an apply is sent only when it is awaited"]
pub struct Apply<'a, A: ApplyConfiguration> {
    applier: &'a Applier,
    pub(super) configuration: &'a A,
    subresource: &'a str,
    pub(super) options: Options,
    skip_check: SkipCheck<'a, A::Object>,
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

    /// Applies a configuration's `status`, and sends no other field of it. One that has other fields
    /// and no status is refused.
    ///
    /// With a uid, the status never lands on another object of that name. For a custom resource that
    /// costs a read, unless [`if_changed`](Apply::if_changed) has a copy.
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
            options: Options::of(self),
            skip_check: SkipCheck::Off,
        }
    }
}

impl<'a, A: ApplyConfiguration> Apply<'a, A> {
    #[cfg(feature = "bundle")]
    pub(crate) fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Sets whether conflicting fields are taken from their owners.
    pub fn force(mut self, force: bool) -> Self {
        self.options.force = force;
        self
    }

    /// Has the server check everything and store nothing.
    pub fn dry_run(mut self) -> Self {
        self.options.dry_run = true;
        self
    }

    /// Sends nothing if the apply would change neither `live` nor who owns its fields, and then
    /// returns `live` as [`Skipped`](crate::Outcome::Skipped). Otherwise [`Applied::reason`] says why not.
    ///
    /// Where the server rewrites a value (`1000m` to `1`), each new applier applies once to learn
    /// the result. It always applies if `live` is `None`, cannot be extracted from, or is older than
    /// this applier's last write to the object.
    pub fn if_changed(self, live: Option<&'a A::Object>) -> Self {
        Self {
            skip_check: live.map_or(SkipCheck::NoCopy, SkipCheck::Against),
            ..self
        }
    }

    /// Creates the object, and never changes one that exists, even in a race. That one is returned
    /// as [`Skipped`](crate::Outcome::Skipped). It is for values that are made once, such as a password.
    ///
    /// It reads the object first, unless [`if_changed`](Self::if_changed) has a copy that shows it.
    pub fn if_absent(mut self) -> Self {
        self.options.if_absent = true;
        self
    }

    /// Also takes over the fields of old managers, and so removes those that the configuration lacks.
    ///
    /// A conflict with only those managers is no error. With nothing to migrate there is no extra
    /// request. A dry run checks the result first, so a migration that the server refuses moves nothing.
    /// Replicas that an update set stay, unless the configuration sets them.
    pub fn migrate(mut self, migration: Migration) -> Self {
        self.options.migration = Some(migration);
        self
    }

    /// Makes the configuration's value at `path` only a starting value, as `replicas` are beside an
    /// autoscaler. It is sent when the object is created, and later applies leave the live value as it is.
    ///
    /// The path is spelled as [`Ownership`](crate::Ownership) takes it, and the option can be repeated.
    /// An apply that is not skipped reads the object first.
    pub fn initially(mut self, path: impl Into<String>) -> Self {
        self.options.initially.push(path.into());
        self
    }

    /// Also removes what other managers added at or below `path`, and overrules their changes there.
    ///
    /// What was written through `scale` or `status` is left alone, and so are finalizers, the paths of
    /// [`initially`](Self::initially), and replicas that an update set. The option can be repeated.
    pub fn exclusive(mut self, path: impl Into<String>) -> Self {
        self.options.exclusive.push(path.into());
        self
    }

    /// Deletes the object and creates it again if it cannot be changed in place. **This destroys data**;
    /// [`Recreate`] says when it is done.
    pub fn recreate(mut self, recreate: Recreate) -> Self {
        self.options.recreate = Some(recreate);
        self
    }

    pub(super) fn call<'c>(
        &'c self,
        kind: &'c Kind<'c>,
        progress: &'c Progress,
    ) -> Result<Call<'c>, ApplyError> {
        let call = self.applier.call_for(kind, self.configuration, progress)?;
        self.options.configure(call.at(self.subresource))
    }
}

/// Shows no full object, which may be a Secret.
impl<A: ApplyConfiguration> Debug for Apply<'_, A> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Apply")
            .field("applier", self.applier)
            .field("configuration", self.configuration)
            .field("subresource", &self.subresource)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

impl<'a, A: ApplyConfiguration> IntoFuture for Apply<'a, A> {
    type Output = Result<Applied<A::Object>, ApplyError>;
    type IntoFuture = Pending<'a, A::Object>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let (kind, progress) = (self.configuration.__kind(), Progress::default());
            let call = self.call(&kind, &progress)?;
            let applied = send::apply(&call, self.configuration, &self.skip_check, &self.options);
            applied.instrument(call.span("apply")).await
        })
    }
}
