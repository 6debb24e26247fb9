//! Applying one child.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use kube::Resource;
use kube::core::{DynamicObject, ObjectMeta};
use serde_json::json;
use tracing::Instrument;

use super::label::has_label;
use super::parent::ControlledBy;
use super::{ChildKind, Round};
use crate::client::applied::{Applied, Pending, Why};
use crate::client::apply::Options;
use crate::client::error::ApplyError;
use crate::client::recreate::Recreate;
use crate::client::request::{Body, Call, Reply, Retries, stored};
use crate::generated::apimachinery::pkg::apis::meta::v1::ObjectMetaApply;
use crate::readiness::Readiness;
use crate::types::{ApplyConfiguration, Migration};

/// The apply of a child, which is sent when it is awaited. Its options combine.
#[must_use = "a child is applied only when this is awaited, and until then the round does not prune"]
pub struct ApplyChild<'a, A> {
    round: &'a Round,
    configuration: &'a A,
    force: bool,
    if_absent: bool,
    adopts: bool,
    migration: Option<Migration>,
    recreate: Option<Recreate>,
}

impl Round {
    /// Applies a child, unless that would change nothing.
    ///
    /// It gets the parent's namespace, the controller reference and the label `kube-apply/manager`.
    /// An object of its name that the parent does not control is [`ApplyError::NotOurs`], even one that
    /// appears meanwhile. If the parent is being deleted, nothing is written and the error is `Gone`.
    pub fn apply<'a, A: ApplyConfiguration>(&'a self, configuration: &'a A) -> ApplyChild<'a, A> {
        self.ask();
        let force = self.children.applier.force;
        ApplyChild {
            round: self,
            configuration,
            force,
            if_absent: false,
            adopts: false,
            migration: None,
            recreate: None,
        }
    }
}

impl<A: ApplyConfiguration> ApplyChild<'_, A> {
    /// Sets whether conflicting fields are taken from their owners.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// As [`Apply::migrate`](crate::Apply::migrate).
    pub fn migrate(self, migration: Migration) -> Self {
        Self {
            migration: Some(migration),
            ..self
        }
    }

    /// As [`Apply::recreate`](crate::Apply::recreate). **This destroys data.**
    pub fn recreate(self, recreate: Recreate) -> Self {
        Self {
            recreate: Some(recreate),
            ..self
        }
    }

    /// Only creates the child. One that exists gets a missing label or reference, and keeps all else.
    pub fn if_absent(self) -> Self {
        Self {
            if_absent: true,
            ..self
        }
    }

    /// Takes over an object of this name that has no controller. It is then deleted with the parent.
    pub fn adopt(self) -> Self {
        Self {
            adopts: true,
            ..self
        }
    }

    async fn send(self) -> Result<Applied<A::Object>, ApplyError> {
        let Round {
            children, parent, ..
        } = self.round;
        let kind = self.configuration.__kind();
        let Some(declared) = children.declared(&kind) else {
            return Err(ApplyError::bad_input(format!(
                "the kind {} of {} was not declared with `Children::kind`, \
                 so it could not be pruned",
                kind.kind, kind.api_version,
            )));
        };
        let mut child = self.configuration.clone();
        parent.claim(child.metadata_mut(), &kind, &children.label)?;
        let call = Call {
            force: self.force,
            ..children.applier.call_for(&kind, &child)?
        };
        self.round.start(&call.target)?;
        parent.check_alive()?;

        let applied = self
            .converge(&call, declared, &child)
            .instrument(call.span("apply_child"))
            .await?;
        self.round
            .finish(&call.target, Readiness::of(&applied.object));
        Ok(applied)
    }

    /// Each write is guarded by what was read before it. If that has changed, the child is judged again.
    async fn converge(
        &self,
        call: &Call<'_>,
        declared: &ChildKind,
        child: &A,
    ) -> Result<Applied<A::Object>, ApplyError> {
        if let Some(cached) = declared.cached::<A::Object>(call).await?
            && let Some(skipped) = self.skip(call, child, &cached)
        {
            return Ok(skipped);
        }
        let mut retries = Retries::default();
        let mut live = call.for_uid(None).find().await?;
        loop {
            let error = match self.write(call, child, live.as_ref()).await {
                Err(error) if error.may_be_lost_race() || is_gone(&error, call) => error,
                done => return done,
            };
            let now = call.for_uid(None).find().await?;
            if version_of(now.as_ref()) == version_of(live.as_ref()) && live.is_some() {
                return Err(error);
            }
            retries
                .after(call.target.stale())
                .await
                .map_err(|_| error)?;
            live = now;
        }
    }

    /// A cached copy can only show that there is nothing to do.
    fn skip(&self, call: &Call<'_>, child: &A, cached: &A::Object) -> Option<Applied<A::Object>> {
        let is_settled = self.round.parent.controlled_by(cached.meta()) == ControlledBy::Parent
            && self
                .check_settled(call, &self.controlled(child, Some(cached.meta())), cached)
                .is_ok();
        is_settled.then(|| call.skipped(cached.clone()))
    }

    fn check_settled(&self, call: &Call<'_>, child: &A, live: &A::Object) -> Result<(), Why> {
        if !self.if_absent {
            return self.options().check_settled(call, child, live);
        }
        call.snapshot::<A>(live).check_current()?;
        let is_marked = has_label(live.meta(), &self.round.children.label)
            && self.round.parent.controlled_by(live.meta()) == ControlledBy::Parent;
        if is_marked {
            Ok(())
        } else {
            Err(Why::Differs(".metadata".to_owned()))
        }
    }

    async fn write(
        &self,
        call: &Call<'_>,
        child: &A,
        read: Option<&Reply>,
    ) -> Result<Applied<A::Object>, ApplyError> {
        let child = self.controlled(child, read.map(|read| &read.metadata));
        let Some(read) = read else {
            let body = Body::new(&child, &call.target)?.create_only();
            return Ok(Options::default()
                .send(call, &child, body)
                .await?
                .because(Some(Why::NoCopy.traced())));
        };
        self.check_may_write(call, &read.metadata).await?;
        let live: A::Object = call.object(read)?;
        let reason = match self.check_settled(call, &child, &live) {
            Ok(()) => return Ok(call.skipped(live)),
            Err(why) => Some(why.traced()),
        };

        let call = &call.for_uid(read.metadata.uid.as_deref());
        let applied = if self.if_absent {
            call.applied(
                call.apply(&self.marks_only(call, read)?.pinned_to(&read.metadata))
                    .await?,
            )?
        } else {
            let body = Body::new(&child, &call.target)?;
            body.check_version(&read.metadata, &call.target)?;
            self.options()
                .send(call, &child, body.pinned_to(&read.metadata))
                .await?
        };
        Ok(applied.because(reason))
    }

    async fn check_may_write(&self, call: &Call<'_>, live: &ObjectMeta) -> Result<(), ApplyError> {
        call.target.check_uid(live)?;
        let controller = match self.round.parent.controlled_by(live) {
            ControlledBy::Parent => return Ok(()),
            ControlledBy::Nobody if self.adopts => return self.round.check_parent().await,
            ControlledBy::Nobody => None,
            ControlledBy::Other(controller) => Some(controller),
        };
        Err(ApplyError::NotOurs {
            object: call.target.describe(),
            controller,
        })
    }

    fn controlled(&self, child: &A, live: Option<&ObjectMeta>) -> A {
        let mut child = child.clone();
        self.round.parent.control(child.metadata_mut(), live);
        child
    }

    /// All that we own in the object, as the server has it, with the label and the reference.
    fn marks_only(&self, call: &Call<'_>, read: &Reply) -> Result<Body, ApplyError> {
        let Round {
            children, parent, ..
        } = self.round;
        let stored: DynamicObject = call.object(read)?;
        let mut body = Body::of_json(
            stored::extract_as_stored(&call.target, &stored)?,
            &call.target,
        );
        let mut metadata: ObjectMetaApply = serde_json::from_value(body.0["metadata"].take())
            .map_err(|error| call.failed(kube::Error::SerdeError(error)))?;
        parent.claim(&mut metadata, call.target.kind, &children.label)?;
        parent.control(&mut metadata, Some(&read.metadata));
        body.0["metadata"] = json!(metadata);
        Ok(body)
    }

    fn options(&self) -> Options<'_> {
        Options {
            migration: self.migration.as_ref(),
            recreate: self.recreate.as_ref(),
            never_takes_over: true,
        }
    }
}

/// Whether the child that was read has been deleted since. A configuration with a uid wants no other.
fn is_gone(error: &ApplyError, call: &Call<'_>) -> bool {
    call.target.uid.is_none()
        && matches!(error, ApplyError::Gone { object, .. } if *object == call.target.describe())
}

fn version_of(read: Option<&Reply>) -> Option<&str> {
    read?.metadata.resource_version.as_deref()
}

impl<A: Debug> Debug for ApplyChild<'_, A> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApplyChild")
            .field("round", self.round)
            .field("configuration", self.configuration)
            .finish_non_exhaustive()
    }
}

impl<'a, A: ApplyConfiguration> IntoFuture for ApplyChild<'a, A> {
    type Output = Result<Applied<A::Object>, ApplyError>;
    type IntoFuture = Pending<'a, A::Object>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}

impl ChildKind {
    /// The cache's copy of the call's object, once the cache has filled.
    #[cfg(feature = "runtime")]
    async fn cached<K: Send + Sync + 'static>(
        &self,
        call: &Call<'_>,
    ) -> Result<Option<Arc<K>>, ApplyError> {
        let target = &call.target;
        let found = self.cache.read(&self.kind, target.namespace, |store| {
            store.get(target.namespace, target.name)
        });
        Ok(found.await?.flatten())
    }

    #[cfg(not(feature = "runtime"))]
    async fn cached<K>(&self, _: &Call<'_>) -> Result<Option<Arc<K>>, ApplyError> {
        Ok(None)
    }
}
