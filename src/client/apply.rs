//! `Applier::apply` and its options.

use kube::Resource;
use tracing::Instrument;

use super::body::Body;
use super::call::{Call, Reply};
use super::settled::Comparison;
use super::{Applied, Applier, ApplyError, Pending, Recreate, migrate, recreate, target};
use crate::{ApplyConfiguration, Migration};

/// An apply that is sent when it is awaited. Its options combine.
#[derive(Debug)]
#[must_use = "an apply is sent only when it is awaited"]
pub struct Apply<'a, A: ApplyConfiguration> {
    applier: &'a Applier,
    configuration: &'a A,
    subresource: &'a str,
    force: bool,
    dry_run: bool,
    live: Option<&'a A::Object>,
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

    /// Applies a configuration's `status`.
    ///
    /// A uid does not guard a custom resource's status. If the object was replaced, the call reports
    /// [`ApplyError::Gone`], but the write has landed on the replacement. Only a resourceVersion
    /// prevents that; [`modify_status`](Self::modify_status) sends one.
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
    /// returns `live` as [`Skipped`](super::Outcome::Skipped).
    ///
    /// Where the server rewrites a value (`1000m` to `1`), each new applier applies once to learn
    /// the result. It always applies if `live` is `None`, cannot be extracted from, or is older than
    /// this applier's last write to the object.
    pub fn if_changed(self, live: Option<&'a A::Object>) -> Self {
        Self { live, ..self }
    }

    /// Also takes over the fields of old managers, and so removes those that the configuration lacks.
    ///
    /// A conflict with only those managers is no error. With nothing to migrate there is no extra
    /// request. A dry run moves nothing, so its result still shows the fields that would go.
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

    async fn send(self) -> Result<Applied<A::Object>, ApplyError> {
        let Self {
            applier,
            configuration,
            subresource,
            force,
            dry_run,
            ..
        } = self;
        if !subresource.is_empty() {
            target::check_segment("subresource", subresource)?;
        }
        let (kind, uid) = (
            configuration.__kind(),
            configuration
                .metadata()
                .and_then(|metadata| metadata.uid.as_deref()),
        );
        let call = Call {
            subresource,
            force,
            dry_run,
            ..applier.call(&kind, configuration.namespace(), configuration.name(), uid)?
        };
        let span = call.span("apply");
        if let Some(live) = self.live.filter(|live| self.can_skip(&call, live)) {
            return Ok(span.in_scope(|| Applied::skipped(live.clone())));
        }

        let body = Body::new(configuration, &call.target)?;
        let reply = apply(
            &call,
            &body,
            self.migration.as_ref(),
            self.recreate.as_ref(),
        )
        .instrument(span)
        .await?;
        let applied = call.applied(reply)?;
        compare(&call, configuration, &applied.object).remember(applied.outcome);
        Ok(applied)
    }

    fn can_skip(&self, call: &Call<'_>, live: &A::Object) -> bool {
        let pinned = self
            .configuration
            .metadata()
            .and_then(|metadata| metadata.resource_version.as_ref());
        pinned.is_none_or(|pinned| Some(pinned) == live.meta().resource_version.as_ref())
            && self.migration.as_ref().is_none_or(|migration| {
                matches!(migrate::plan(call, migration, live.meta(), true), Ok(None))
            })
            && compare(call, self.configuration, live).would_change_nothing()
    }
}

pub(super) fn compare<'a, A: ApplyConfiguration>(
    call: &'a Call<'a>,
    configuration: &'a A,
    live: &'a A::Object,
) -> Comparison<'a> {
    Comparison {
        call,
        configuration,
        is_modify: false,
        live: A::__live(live),
        metadata: live.meta(),
    }
}

/// Migration comes first: it can make a change possible in place.
async fn apply(
    call: &Call<'_>,
    body: &Body,
    migration: Option<&Migration>,
    recreate: Option<&Recreate>,
) -> Result<Reply, ApplyError> {
    let mut body = body.clone();
    let result = match migration {
        Some(migration) => migrate::apply(call, &mut body, migration).await,
        None => call.apply(&body).await,
    };
    match (result, recreate) {
        (Err(error), Some(options)) => recreate::run(call, &body, options, migration, error).await,
        (result, _) => result,
    }
}

impl<'a, A: ApplyConfiguration> IntoFuture for Apply<'a, A> {
    type Output = Result<Applied<A::Object>, ApplyError>;
    type IntoFuture = Pending<'a, A::Object>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}
