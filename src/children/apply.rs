//! Applying one child.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use kube::core::ObjectMeta;
use tracing::Instrument;

use super::label::has_label;
use super::parent::ControlledBy;
use super::{ChildKind, Round};
use crate::client::applied::{Applied, Pending};
use crate::client::error::ApplyError;
use crate::client::guarded;
use crate::client::guarded::WriteGuard;
use crate::client::options::Options;
use crate::client::recreate::Recreate;
use crate::client::request::{Call, Progress, Target};
use crate::generated::apimachinery::pkg::apis::meta::v1::ObjectMetaApply;
use crate::readiness::Readiness;
use crate::types::{ApplyConfiguration, Migration};

/// The apply of a child, which is sent when it is awaited. Its options combine.
#[must_use = "a child is applied only when this is awaited, and until then the round does not prune"]
pub struct ApplyChild<'a, A> {
    round: &'a Round,
    configuration: &'a A,
    options: Options,
    adopts: bool,
}

impl Round {
    /// Applies a child, unless that would change nothing.
    ///
    /// It gets the parent's namespace, the controller reference and the label `kube-apply/manager`.
    /// An object of its name that the parent does not control is [`ApplyError::NotOurs`], even one that
    /// appears meanwhile. If the parent is being deleted, nothing is written and the error is `Gone`.
    pub fn apply<'a, A: ApplyConfiguration>(&'a self, configuration: &'a A) -> ApplyChild<'a, A> {
        self.ask();
        ApplyChild {
            round: self,
            configuration,
            options: Options::of(&self.children.applier),
            adopts: false,
        }
    }
}

impl<A: ApplyConfiguration> ApplyChild<'_, A> {
    /// Sets whether conflicting fields are taken from their owners.
    pub fn force(mut self, force: bool) -> Self {
        self.options.force = force;
        self
    }

    /// As [`Apply::migrate`](crate::Apply::migrate).
    pub fn migrate(mut self, migration: Migration) -> Self {
        self.options.migration = Some(migration);
        self
    }

    /// As [`Apply::recreate`](crate::Apply::recreate). **This destroys data.**
    pub fn recreate(mut self, recreate: Recreate) -> Self {
        self.options.recreate = Some(Recreate {
            only_creates: true,
            ..recreate
        });
        self
    }

    /// As [`Apply::initially`](crate::Apply::initially).
    pub fn initially(mut self, path: impl Into<String>) -> Self {
        self.options.initially.push(path.into());
        self
    }

    /// As [`Apply::exclusive`](crate::Apply::exclusive).
    pub fn exclusive(mut self, path: impl Into<String>) -> Self {
        self.options.exclusive.push(path.into());
        self
    }

    /// Only creates the child. One that exists gets a missing label or reference, and keeps all else.
    pub fn if_absent(mut self) -> Self {
        self.options.if_absent = true;
        self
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
        let progress = Progress::default();
        let call = &self
            .options
            .configure(children.applier.call_for(&kind, &child, &progress)?)?;
        self.round.start(&call.target)?;
        parent.check_alive()?;

        let written = async {
            let cached = declared.cached::<A::Object>(call).await?;
            guarded::write(call, &child, cached.as_deref(), &self.options, &self).await
        };
        let applied = written.instrument(call.span("apply_child")).await?;
        let readiness = Readiness::of_child(&applied.object, &kind);
        self.round.finish(&call.target, readiness);
        Ok(applied)
    }
}

impl<A: Sync> WriteGuard for ApplyChild<'_, A> {
    async fn check_may_write(&self, call: &Call<'_>, live: &ObjectMeta) -> Result<(), ApplyError> {
        let controller = match self.round.parent.controlled_by(live) {
            ControlledBy::Parent => return Ok(()),
            ControlledBy::Nobody if self.adopts => {
                return self.round.check_parent().await;
            }
            ControlledBy::Nobody => None,
            ControlledBy::Other(controller) => Some(controller),
        };
        Err(ApplyError::NotOurs {
            object: call.target.id(),
            controller,
        })
    }

    fn mark(
        &self,
        target: &Target<'_>,
        metadata: &mut ObjectMetaApply,
        live: &ObjectMeta,
    ) -> Result<(), ApplyError> {
        let Round {
            children, parent, ..
        } = self.round;
        parent.claim(metadata, target.kind, &children.label)?;
        parent.keep_spelling_of(live, metadata);
        Ok(())
    }

    fn is_marked(&self, live: &ObjectMeta) -> bool {
        has_label(live, &self.round.children.label)
            && self.round.parent.controlled_by(live) == ControlledBy::Parent
    }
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
