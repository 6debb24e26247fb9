//! Applying one child.

use std::fmt::{self, Debug, Formatter};
use std::pin::Pin;
use std::sync::Arc;

use kube::Resource;
use kube::core::ObjectMeta;
use tracing::Instrument;

use super::child::Child;
use super::label::{LABEL, Labelling};
use super::parent::ControlledBy;
use super::wanted::Ticket;
use super::{ChildKind, Round};
use crate::client::applied::{Applied, Outcome};
use crate::client::error::{ApplyError, FieldConflict};
use crate::client::guarded;
use crate::client::guarded::{WriteGuard, WriteVerdict};
use crate::client::options::{Options, Pending};
use crate::client::recreate::{DecisionGuard, Recreate};
use crate::client::request::{Call, Progress, Target};
use crate::fields::Operation;
use crate::generated::apimachinery::pkg::apis::meta::v1::ObjectMetaApply;
use crate::readiness::Readiness;
use crate::schema::{Kind, TypeOrigin};
use crate::types::{ApplyConfiguration, Migration};

type Rule<'a, K> = Box<dyn FnOnce(&K) -> Readiness + Send + 'a>;
/// With the cache's copy from before the apply, if it had one. An object can take kilobytes, so it
/// is shared until it is returned.
type Written<K> = Result<(Applied<Arc<K>>, Option<Arc<Child>>), ApplyError>;

/// The apply of a child, which is sent when it is awaited. Its options combine.
#[must_use = "a child is applied only when this is awaited, and until then the round does not prune"]
pub struct ApplyChild<'a, A: ApplyConfiguration> {
    guard: ChildGuard<'a>,
    ticket: Ticket,
    configuration: &'a A,
    options: Options,
    rule: Option<Rule<'a, A::Object>>,
}

/// Says which object of the child's name may be written.
#[derive(Clone, Copy)]
struct ChildGuard<'a> {
    round: &'a Round,
    adopts: bool,
    uses_existing: bool,
}

impl Round {
    /// Applies a child, unless that would change nothing.
    ///
    /// It gets the round's namespace, the controller reference and the label `kube-apply/manager`.
    /// An object of its name that the parent does not control is [`ApplyError::NotOurs`], even one that
    /// appears meanwhile. If the parent is being deleted, nothing is written and the error is `Gone`.
    pub fn apply<'a, A: ApplyConfiguration>(&'a self, configuration: &'a A) -> ApplyChild<'a, A> {
        let kind = configuration.__kind();
        let child = kind.id(
            self.namespace_for(&kind, configuration.namespace()),
            configuration.name(),
        );
        ApplyChild {
            guard: ChildGuard {
                round: self,
                adopts: false,
                uses_existing: false,
            },
            ticket: self.wanted().ask(child),
            configuration,
            options: Options::of(&self.children.applier),
            rule: None,
        }
    }
}

impl<'a, A: ApplyConfiguration> ApplyChild<'a, A> {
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

    /// As [`Apply::recreate`](crate::Apply::recreate). **This destroys data**, though never for a parent that has changed.
    pub fn recreate(mut self, recreate: Recreate) -> Self {
        self.options.recreate = Some(recreate);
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
    pub fn adopt(mut self) -> Self {
        self.guard.adopts = true;
        self
    }

    /// Returns an object of this name that is not ours as [`Skipped`](Outcome::Skipped), and not as an
    /// error. It is left untouched, and is never pruned.
    pub fn or_use_existing(mut self) -> Self {
        self.guard.uses_existing = true;
        self
    }

    /// Judges this child's readiness by `rule`, and not by the rule for its kind. A child that is being
    /// deleted is terminating all the same.
    pub fn ready_when(mut self, rule: impl FnOnce(&A::Object) -> Readiness + Send + 'a) -> Self {
        self.rule = Some(Box::new(rule));
        self
    }

    async fn send(&mut self) -> Result<Applied<A::Object>, ApplyError> {
        let (round, ticket) = (self.guard.round, &self.ticket);
        let kind = self.configuration.__kind();
        let applied = self
            .guard
            .apply(ticket, &kind, self.configuration, &mut self.options)
            .await;
        let (applied, cached) = applied.inspect_err(|error| round.wanted().fail(ticket, error))?;
        let metadata = applied.object.meta();
        // Only a Rust type knows its kind's columns.
        let kind = match kind.origin {
            TypeOrigin::Dynamic => &round.children.declared(&kind)?.kind,
            _ => &kind,
        };
        let by_kind = || Arc::new(Readiness::of_child(&*applied.object, kind));
        let readiness = match (
            self.rule
                .take()
                .filter(|_| metadata.deletion_timestamp.is_none()),
            cached,
        ) {
            (Some(rule), _) => Arc::new(rule(&applied.object)),
            (None, Some(cached)) => cached.readiness::<A::Object>(metadata, by_kind),
            (None, None) => by_kind(),
        };
        round.wanted().succeed(ticket, metadata, readiness);
        Ok(applied.map(Arc::unwrap_or_clone))
    }
}

impl ChildGuard<'_> {
    async fn apply<A: ApplyConfiguration>(
        &self,
        ticket: &Ticket,
        kind: &Kind<'_>,
        configuration: &A,
        options: &mut Options,
    ) -> Written<A::Object> {
        let round = self.round;
        let Round {
            children, parent, ..
        } = round;
        let declared = children.declared(kind)?;
        let namespace = round.namespace_for(kind, configuration.namespace());
        parent.check_child(kind, namespace, configuration.metadata())?;
        round.check_namespace(kind, &ticket.child)?;
        let progress = Progress::default();
        let call = children
            .applier
            .call_in(kind, namespace, configuration, &progress)?;
        let call = &options.configure(call)?;
        round.wanted().start(ticket)?;
        parent.check_alive()?;

        // What was made for a child that seemed absent must not replace one that is there after all.
        let was_missed = round.wanted().missed.contains(&ticket.child);
        let must_be_new = was_missed && !options.if_absent && !self.adopts;
        options.if_absent |= must_be_new;
        let (applied, cached) = self
            .write(call, declared, configuration, options)
            .instrument(call.span("apply_child"))
            .await?;
        let is_ours = || parent.controlled_by(applied.object.meta()) == ControlledBy::Parent;
        if must_be_new && is_ours() && applied.outcome != Outcome::Created {
            return Err(call.target.stale());
        }
        Ok((applied, cached))
    }

    #[cfg_attr(
        not(feature = "runtime"),
        expect(unused_variables, reason = "there is no cache")
    )]
    async fn write<A: ApplyConfiguration>(
        &self,
        call: &Call<'_>,
        declared: &ChildKind,
        child: &A,
        options: &Options,
    ) -> Written<A::Object> {
        let send = || async {
            Ok(guarded::write(call, child, options, self)
                .await?
                .map(Arc::new))
        };
        #[cfg(feature = "runtime")]
        if let Some(cache) = self.round.cache(declared, call.target.namespace) {
            let (copy, applying) = cache.before_apply(call, &self.round.parent).await?;
            let is_settled =
                |copy: &Arc<_>| guarded::is_settled(call, child, &**copy, options, self);
            let applied = match copy.filter(is_settled) {
                Some(copy) => Ok(call.skipped(copy)),
                None => send().await,
            };
            let cached = applying.after_apply(call, &applied);
            return Ok((applied?, cached));
        }
        send().await.map(|applied| (applied, None))
    }
}

impl DecisionGuard for ChildGuard<'_> {
    fn check_current(&self) -> Pin<Box<dyn Future<Output = Result<(), ApplyError>> + Send + '_>> {
        self.round.check_current()
    }
}

impl WriteGuard for ChildGuard<'_> {
    fn judge(&self, target: &Target<'_>, live: &ObjectMeta) -> Result<WriteVerdict, ApplyError> {
        let parent = &self.round.parent;
        let controller = match parent.controlled_by(live) {
            ControlledBy::Parent => return Ok(WriteVerdict::Write),
            ControlledBy::Nobody if self.adopts => return Ok(WriteVerdict::Adopt),
            _ if self.uses_existing => return Ok(WriteVerdict::Use),
            ControlledBy::Nobody => None,
            ControlledBy::Other(controller) => Some(controller),
        };
        Err(ApplyError::NotOurs {
            object: target.id(),
            is_earlier: controller
                .as_ref()
                .is_some_and(|controller| parent.is_named_like(controller)),
            controller,
            bundle: None,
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
        metadata.namespace = target.namespace.map(str::to_owned);
        parent.claim(metadata, target.kind, &children.label)?;
        parent.keep_spelling_of(live, metadata, target.manager);
        Ok(())
    }

    fn is_marked(&self, live: &ObjectMeta) -> bool {
        let Round {
            children, parent, ..
        } = self.round;
        children.label.on(live) == Labelling::Applied
            && parent.controlled_by(live) == ControlledBy::Parent
            && parent.is_reference_current(live, children.applier.manager())
    }

    fn label(&self) -> &str {
        LABEL
    }

    fn overrules(&self, conflict: &FieldConflict) -> bool {
        conflict.owner.operation == Operation::Update
            && conflict.field == self.round.parent.reference_path()
    }
}

impl<A: ApplyConfiguration> Debug for ApplyChild<'_, A> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApplyChild")
            .field("round", self.guard.round)
            .field("configuration", self.configuration)
            .finish_non_exhaustive()
    }
}

impl<'a, A: ApplyConfiguration> IntoFuture for ApplyChild<'a, A> {
    type Output = Result<Applied<A::Object>, ApplyError>;
    type IntoFuture = Pending<'a, A::Object>;

    fn into_future(mut self) -> Self::IntoFuture {
        Box::pin(async move { self.send().await })
    }
}
