//! Which children a round has asked for, and what became of each apply. No I/O.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use kube::core::ObjectMeta;

use super::parent::Parent;
use crate::client::error::ApplyError;
use crate::readiness::{Readiness, ReadyState};
use crate::schema::{Kind, ObjectId};

#[derive(Default)]
pub(super) struct Wanted {
    /// In the order in which they were asked for.
    applies: Vec<Attempt>,
    /// For each child, the last apply that got as far as the server or the cache.
    started: HashMap<ObjectId, usize>,
    uids: HashSet<String>,
    /// These have no namespace. One with no name stands for its whole kind.
    kept: HashSet<ObjectId>,
    /// The kinds whose prune has begun.
    pruned: Vec<Kind<'static>>,
    /// The children that `get` did not find.
    pub missed: HashSet<ObjectId>,
}

/// Names one apply of a round.
pub(super) struct Ticket {
    index: usize,
    pub child: ObjectId,
}

struct Attempt {
    child: ObjectId,
    state: State,
}

enum State {
    /// It was never awaited, was cancelled, or still runs.
    Unfinished,
    Failed {
        message: String,
        is_retryable: bool,
    },
    /// It failed, and a later apply of the child has taken its place.
    Repeated,
    Applied(Arc<Readiness>),
}

impl Wanted {
    /// Counts an apply from the moment that it is asked for: one that is never awaited is no more done than one that fails.
    pub fn ask(&mut self, child: ObjectId) -> Ticket {
        let index = self.applies.len();
        self.applies.push(Attempt {
            child: child.clone(),
            state: State::Unfinished,
        });
        Ticket { index, child }
    }

    pub fn start(&mut self, Ticket { index, child }: &Ticket) -> Result<(), ApplyError> {
        let refuse = |mistake| Err(ApplyError::bad_input(format!("{child} {mistake}")));
        if self
            .pruned
            .iter()
            .any(|kind| kind.is(child.group(), child.kind()))
        {
            return refuse("comes after the prune of its kind");
        }
        match self
            .started
            .get(child)
            .map(|&earlier| &mut self.applies[earlier].state)
        {
            None => {}
            Some(earlier @ State::Failed { .. }) => *earlier = State::Repeated,
            Some(_) => {
                return refuse(
                    "is applied twice in one round, and the second would undo the first",
                );
            }
        }
        self.started.insert(child.clone(), *index);
        Ok(())
    }

    pub fn succeed(&mut self, ticket: &Ticket, object: &ObjectMeta, readiness: Arc<Readiness>) {
        self.uids.extend(object.uid.clone());
        self.applies[ticket.index].state = State::Applied(readiness);
    }

    pub fn fail(&mut self, ticket: &Ticket, error: &ApplyError) {
        self.applies[ticket.index].state = State::Failed {
            message: error.to_string(),
            is_retryable: error.is_retryable(),
        };
    }

    /// With no name, keeps the whole kind.
    pub fn keep(&mut self, kind: &Kind<'_>, name: Option<&str>) {
        self.kept.insert(kind.id(None, name));
    }

    /// Fails unless it is known of each child whether it is wanted. No apply of these kinds starts after this.
    pub fn start_pruning<'k>(
        &mut self,
        parent: &Parent,
        kinds: impl Iterator<Item = &'k Kind<'static>>,
    ) -> Result<(), ApplyError> {
        let open = self
            .applies
            .iter()
            .filter(|apply| !self.is_kept(&apply.child));
        let obstacles = open.filter_map(|apply| match &apply.state {
            State::Unfinished => Some((true, &apply.child, "its apply did not finish")),
            State::Failed {
                message,
                is_retryable,
            } => Some((*is_retryable, &apply.child, message.as_str())),
            State::Repeated | State::Applied(_) => None,
        });
        // One that no retry gets past comes first.
        if let Some((is_retryable, child, cause)) =
            obstacles.min_by_key(|(is_retryable, ..)| *is_retryable)
        {
            return Err(ApplyError::RoundUnfinished {
                object: parent.id(),
                child: child.clone(),
                cause: cause.to_owned(),
                is_retryable,
            });
        }
        self.pruned.extend(kinds.cloned());
        Ok(())
    }

    /// It goes by the uid too, since two groups can serve one object.
    pub fn has(&self, kind: &Kind<'_>, child: &ObjectMeta) -> bool {
        let has_name = || {
            let id = kind.id_of(child);
            self.started.contains_key(&id) || self.is_kept(&id)
        };
        child
            .uid
            .as_ref()
            .is_some_and(|uid| self.uids.contains(uid))
            || has_name()
    }

    pub fn keeps_any(&self, kind: &Kind<'_>) -> bool {
        self.kept
            .iter()
            .any(|child| kind.is(child.group(), child.kind()))
    }

    /// The names of the children of a kind in a namespace that were applied, or kept one by one.
    pub fn names(&self, kind: &Kind<'_>, namespace: Option<&str>) -> Vec<String> {
        let applied = self
            .started
            .keys()
            .filter(|child| child.namespace() == namespace);
        let of_kind = applied
            .chain(&self.kept)
            .filter(|child| kind.is(child.group(), child.kind()));
        of_kind
            .filter_map(|child| child.name().map(str::to_owned))
            .collect()
    }

    /// A failure counts even if the child is kept, since the child is not as it was asked for.
    pub fn each_readiness(&self) -> Vec<(ObjectId, Readiness)> {
        let judge = |Attempt { child, state }: &Attempt| {
            let readiness = match state {
                State::Unfinished => Readiness::new(
                    ReadyState::InProgress,
                    format!("{child} is not applied yet"),
                ),
                State::Failed {
                    message,
                    is_retryable: true,
                } => Readiness::new(ReadyState::InProgress, message),
                State::Failed { message, .. } => Readiness::new(ReadyState::Failed, message),
                State::Repeated => return None,
                State::Applied(readiness) => Readiness::clone(readiness),
            };
            Some((child.clone(), readiness))
        };
        self.applies.iter().filter_map(judge).collect()
    }

    /// How many parts [`Self::each_readiness`] has, if all of them are ready.
    pub fn count_if_all_ready(&self) -> Option<usize> {
        let counts = self.applies.iter().map(|apply| match &apply.state {
            State::Repeated => Some(0),
            State::Applied(readiness) if readiness.is_ready() => Some(1),
            _ => None,
        });
        counts.sum()
    }

    fn is_kept(&self, child: &ObjectId) -> bool {
        let is_kept = |name| {
            self.kept
                .contains(&ObjectId::new(child.group(), child.kind(), None, name))
        };
        !self.kept.is_empty() && (is_kept(None) || is_kept(child.name()))
    }
}
