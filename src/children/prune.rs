//! Deleting the children that a round did not ask for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;
use kube::core::DynamicObject;
use tracing::Instrument;

use super::child::{Child, Name};
use super::lookup::Found;
use super::mounts::{self, Mounts};
use super::{ChildKind, Round};
use crate::client::error::ApplyError;
use crate::client::guarded;
use crate::client::guarded::{DeleteGuard, PruneVerdict};
use crate::client::pruned::Pruned;
use crate::client::request::{Progress, Target};
use crate::schema::Kind;
use crate::types::Extract;

impl Round {
    /// Deletes the children of the declared kinds that this round neither applied nor kept.
    ///
    /// A child has the parent's controller reference, and an entry of our manager that owns our
    /// label. A CustomResourceDefinition is never deleted, nor a stateful kind unless
    /// [allowed](super::Children::allow_stateful_kinds). A ConfigMap or a Secret stays for as long as
    /// the pods of another child may mount it.
    ///
    /// # Errors
    ///
    /// [`ApplyError::RoundUnfinished`] after an apply that failed or did not finish. The parent is read
    /// before each delete: `Stale` if it has changed, and `Gone` if it is gone or going. After any other
    /// failure the prune goes on, and ends with [`ApplyError::PruneUnfinished`].
    pub async fn prune(&self) -> Result<Pruned, ApplyError> {
        self.prune_where(&|_| true).await
    }

    /// Like [`prune`](Self::prune), for one kind. Children of other kinds can still be applied after it.
    ///
    /// # Errors
    ///
    /// As for [`prune`](Self::prune), and if the kind was not declared.
    pub async fn prune_kind<A: Extract>(&self) -> Result<Pruned, ApplyError> {
        let kind = A::__static_kind();
        self.children.declared(&kind)?;
        self.prune_where(&|other| other.is(kind.group_version().0, &kind.kind))
            .await
    }

    async fn prune_where(&self, is_pruned: Choice<'_>) -> Result<Pruned, ApplyError> {
        self.parent.check_alive()?;
        let kinds = self.children.kinds.iter().map(|declared| &declared.kind);
        self.wanted()
            .start_pruning(&self.parent, kinds.filter(|kind| is_pruned(kind)))?;
        let mut prune = Prune {
            round: self,
            pruned: Pruned::default(),
            failures: Vec::new(),
            found: Vec::new(),
        };
        match prune.run(is_pruned).await {
            Err(outdated @ (ApplyError::Stale { .. } | ApplyError::Gone { .. })) => {
                return Err(outdated);
            }
            stopped => prune.failures.extend(stopped.err()),
        }
        let Prune {
            pruned, failures, ..
        } = prune;
        match failures.is_empty() {
            true => Ok(pruned),
            false => Err(ApplyError::PruneUnfinished {
                object: self.parent.id(),
                failures,
                pruned: Box::new(pruned),
            }),
        }
    }

    fn verdict(&self, child: &Child) -> PruneVerdict {
        child.verdict(&self.parent.uid, self.children.allows_stateful_kinds)
    }
}

impl DeleteGuard for Round {
    fn judge(&self, target: &Target<'_>, live: &DynamicObject) -> PruneVerdict {
        self.verdict(&Child::new(target.kind, live.clone(), &self.children.label))
    }
}

type Choice<'a> = &'a (dyn Fn(&Kind<'_>) -> bool + Sync);
type Unwanted<'a> = Vec<(&'a ChildKind, Arc<Child>)>;

struct Prune<'a> {
    round: &'a Round,
    pruned: Pruned,
    failures: Vec<ApplyError>,
    /// The kinds that were looked up. `None` for one that could not be.
    found: Vec<(&'a ChildKind, Option<Found>)>,
}

impl<'a> Prune<'a> {
    /// Fails only if the parent is outdated or cannot be read, since nothing may be deleted then.
    async fn run(&mut self, is_pruned: Choice<'_>) -> Result<(), ApplyError> {
        // Two groups can serve one object, as they do an Event, and it is wanted if either says so.
        let kinds = &self.round.children.kinds;
        self.look_up(&|kind| {
            kinds
                .iter()
                .any(|other| other.kind.kind == kind.kind && is_pruned(&other.kind))
        })
        .await;
        let mut mountable = BTreeMap::<_, Unwanted<'_>>::new();
        for (declared, child) in self.unwanted(is_pruned) {
            match self.round.verdict(&child) {
                PruneVerdict::Delete if mounts::can_be_mounted(&declared.kind) => {
                    mountable
                        .entry(child.metadata.namespace.clone())
                        .or_default()
                        .push((declared, child));
                }
                // Boxed, so that a prune with nothing to do pays for none of it.
                PruneVerdict::Delete => Box::pin(self.delete(declared, &child)).await?,
                verdict => self
                    .pruned
                    .leave(declared.kind.id_of(&child.metadata), verdict),
            }
        }
        for (namespace, children) in mountable {
            for (declared, child) in Box::pin(self.unmounted(namespace.as_deref(), children)).await
            {
                Box::pin(self.delete(declared, &child)).await?;
            }
        }
        Ok(())
    }

    async fn look_up(&mut self, is_needed: Choice<'_>) {
        for declared in self.round.children.kinds.iter().map(Arc::as_ref) {
            let is_known = self
                .found
                .iter()
                .any(|(known, _)| std::ptr::eq(*known, declared));
            if is_needed(&declared.kind) && !is_known {
                let found = self.round.find(declared).await;
                self.found.push((
                    declared,
                    found.map_err(|error| self.failures.push(error)).ok(),
                ));
            }
        }
    }

    fn unwanted(&self, is_pruned: Choice<'_>) -> Unwanted<'a> {
        let wanted = self.round.wanted();
        let (mut kept, mut unwanted) = (Vec::new(), Vec::new());
        for (declared, found) in &self.found {
            // What is kept under a group that could not be listed may be any of these.
            let is_in_doubt = self.found.iter().any(|(other, found)| {
                found.is_none()
                    && other.kind.kind == declared.kind.kind
                    && wanted.keeps_any(&other.kind)
            });
            for child in found.as_ref().map_or(&[][..], |found| &found.children) {
                if wanted.has(&declared.kind, &child.metadata) {
                    kept.push(child);
                } else if is_pruned(&declared.kind) && !is_in_doubt {
                    unwanted.push((*declared, Arc::clone(child)));
                }
            }
        }
        if !unwanted.is_empty() {
            // One object that two groups serve is wanted if either says so, and is deleted once.
            let mut seen: HashSet<_> = kept
                .iter()
                .map(|child| child.metadata.uid.clone())
                .collect();
            unwanted.retain(|(_, child)| seen.insert(child.metadata.uid.clone()));
        }
        unwanted
    }

    /// Those of the children that no pod may mount. The others are pending.
    async fn unmounted(
        &mut self,
        namespace: Option<&str>,
        mut children: Unwanted<'a>,
    ) -> Unwanted<'a> {
        self.look_up(&mounts::is_workload).await;
        // The cache is enough to go on waiting, but only the server can end the wait.
        for asks_server in [false, true] {
            if children.is_empty() {
                break;
            }
            let mounts = self
                .mounts(namespace, asks_server)
                .await
                .unwrap_or_else(|error| {
                    self.failures.push(error);
                    Mounts::any()
                });
            children.retain(|(declared, child)| {
                let is_mounted = mounts.has(&declared.kind, &child.name().1);
                self.pruned
                    .pending
                    .extend(is_mounted.then(|| declared.kind.id_of(&child.metadata)));
                !is_mounted
            });
        }
        children
    }

    async fn mounts(
        &self,
        namespace: Option<&str>,
        asks_server: bool,
    ) -> Result<Mounts, ApplyError> {
        let mut mounts = Mounts::default();
        for (declared, found) in self
            .found
            .iter()
            .filter(|(declared, _)| mounts::is_workload(&declared.kind))
        {
            let kind = &declared.kind;
            let Some(found) = found else {
                return Ok(Mounts::any());
            };
            let mut workloads = found.children.clone();
            workloads.retain(|workload| workload.metadata.namespace.as_deref() == namespace);
            if asks_server {
                let asked = self
                    .round
                    .wanted()
                    .names(kind, namespace)
                    .into_iter()
                    .map(|name| (namespace.map(str::to_owned), name));
                let behind = found
                    .behind
                    .iter()
                    .filter(|name| name.0.as_deref() == namespace)
                    .cloned();
                let names: BTreeSet<Name> = workloads
                    .drain(..)
                    .map(|workload| workload.name())
                    .chain(asked)
                    .chain(behind)
                    .collect();
                for name in &names {
                    workloads.extend(self.round.read(kind, name).await?);
                }
            } else {
                workloads.retain(|workload| {
                    !workload.is_outdated() && found.behind.binary_search(&workload.name()).is_err()
                });
            }
            for workload in workloads {
                mounts.add(kind, &*self.round.parse(kind, &workload)?);
            }
        }
        Ok(mounts)
    }

    async fn delete(&mut self, declared: &ChildKind, child: &Child) -> Result<(), ApplyError> {
        let progress = Progress::default();
        let call =
            self.round
                .children
                .applier
                .call_about(&declared.kind, &child.metadata, &progress)?;
        let deleted = guarded::delete(&call, child.metadata.clone(), self.round, &mut self.pruned);
        match deleted.instrument(call.span("prune")).await {
            Err(error) if error.object() == Some(&self.round.parent.id()) => return Err(error),
            Err(error) => self.failures.push(error),
            Ok(()) => child.outdate(),
        }
        Ok(())
    }
}
