//! What one reconcile has done to its parent's children so far.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Debug, Formatter};
use std::sync::{Mutex, MutexGuard, PoisonError};

use kube::core::ObjectMeta;

use super::Children;
use super::parent::Parent;
use crate::client::error::ApplyError;
use crate::client::request::{Progress, Target};
use crate::readiness::{Readiness, ReadyState};
use crate::schema::{Kind, ObjectId};
use crate::types::Extract;

/// One reconcile's work on a parent's children: apply each that it wants, and then prune the rest.
///
/// Its methods take `&self`, so applies can run side by side.
#[must_use]
pub struct Round {
    pub(super) children: Children,
    pub(super) parent: Parent,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The applies that were asked for and have not succeeded.
    unfinished: usize,
    /// With the readiness of each child whose apply succeeded.
    applied: BTreeMap<ObjectId, Option<Readiness>>,
    /// These have no namespace.
    kept: BTreeSet<ObjectId>,
    is_pruning: bool,
}

impl Round {
    pub(super) fn new(children: Children, parent: Parent) -> Result<Self, ApplyError> {
        children
            .applier
            .call_about(&parent.kind, &parent.metadata, &Progress::default())?;
        Ok(Self {
            children,
            parent,
            state: Mutex::default(),
        })
    }

    /// Spares the children of this kind and name, in any namespace, without applying them.
    pub fn keep<A: Extract>(&self, name: impl AsRef<str>) {
        self.state()
            .kept
            .insert(A::__static_kind().id(None, Some(name.as_ref())));
    }

    /// The readiness of all the children that this round applied.
    ///
    /// It is in progress at best while an apply has failed or has not finished.
    pub fn readiness(&self) -> Readiness {
        let state = self.state();
        let unfinished = (state.unfinished > 0)
            .then(|| Readiness::new(ReadyState::InProgress, "not all children were applied"));
        Readiness::all(state.applied.values().flatten().cloned().chain(unfinished))
    }

    /// Counts an apply from the moment that it is asked for: one that is never awaited is no more done than one that fails.
    pub(super) fn ask(&self) {
        self.state().unfinished += 1;
    }

    pub(super) fn start(&self, child: &Target<'_>) -> Result<(), ApplyError> {
        let mut state = self.state();
        let is_pruning = state.is_pruning;
        let mistake = match state.applied.entry(child.id()) {
            _ if is_pruning => "comes after the round's prune",
            Entry::Occupied(_) => {
                "is applied twice in one round, and the second would undo the first"
            }
            Entry::Vacant(vacant) => {
                vacant.insert(None);
                return Ok(());
            }
        };
        Err(ApplyError::bad_input(format!("{} {mistake}", child.id())))
    }

    pub(super) fn finish(&self, child: &Target<'_>, readiness: Readiness) {
        let mut state = self.state();
        state.applied.insert(child.id(), Some(readiness));
        state.unfinished -= 1;
    }

    /// Fails unless the round knows every child that is wanted. No apply starts after this.
    pub(super) fn start_pruning(&self) -> Result<(), ApplyError> {
        let mut state = self.state();
        if state.unfinished > 0 {
            return Err(ApplyError::RoundUnfinished {
                object: self.parent.id(),
            });
        }
        state.is_pruning = true;
        Ok(())
    }

    pub(super) fn wants(&self, kind: &Kind<'_>, child: &ObjectMeta) -> bool {
        let state = self.state();
        state.applied.contains_key(&kind.id_of(child))
            || state.kept.contains(&kind.id(None, child.name.as_deref()))
    }

    /// Reads the parent again, and fails if what this round decided may be out of date.
    pub(super) async fn check_parent(&self) -> Result<(), ApplyError> {
        let progress = Progress::default();
        let call = self.children.applier.call_about(
            &self.parent.kind,
            &self.parent.metadata,
            &progress,
        )?;
        self.parent
            .check_unchanged(&call.get().await?.metadata, &call.target)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Debug for Round {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Round")
            .field("parent", &self.parent.id())
            .finish_non_exhaustive()
    }
}
