//! What chooses the faults of a run, and is told of all that happens in it.
//!
//! `check` has one such director. The project's simulation of the library has another, and so these
//! names are public, but no part of the API.
#![allow(missing_docs)]

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::FailureKind;
use super::end::Name;
use super::fault::{Fault, Point};
use crate::testing::object::{Form, Object};
use crate::testing::server::Server;
use crate::testing::{FakeCluster, Request};

pub trait Director {
    /// There is no request at a step, where only `Stale` and `Relist` can strike.
    fn fault_at(&mut self, point: &Point, request: Option<&Request>) -> Option<Fault>;

    /// Judges a request of the controller, once it has had its effect.
    fn answered(&mut self, exchange: &Exchange<'_>) -> Result<(), (FailureKind, String)>;

    /// What steps and `make_ready` have done.
    fn others_changed(&mut self, changes: &[Change]);

    fn step_begins(&mut self) {}

    /// How late a watch delivers its events.
    fn lag(&mut self, _watch: &Request) -> Duration {
        Duration::ZERO
    }

    /// Whether the cluster gives out other uids, versions, addresses and times than it usually does.
    fn is_shifted(&self) -> bool {
        false
    }
}

pub struct Exchange<'a> {
    pub cluster: &'a FakeCluster,
    pub point: &'a Point,
    pub request: &'a Request,
    /// Its `User-Agent`.
    pub agent: &'a str,
    /// What the server answered, even if the controller never learns it.
    pub code: u16,
    pub answer: &'a [u8],
    /// In order, so those of the garbage collector come last.
    pub changes: &'a [Change],
}

/// One write to one object.
pub struct Change {
    collection: String,
    old: Option<Arc<Object>>,
    new: Option<Arc<Object>>,
}

impl Change {
    /// Moves `revision` up to the server's.
    pub(super) fn since(server: &Server, revision: &mut u64) -> Vec<Self> {
        let since = std::mem::replace(revision, server.store().revision());
        let changes = server.store().changes_after(since).into_iter();
        changes
            .map(|(collection, event)| Self {
                collection: collection.to_owned(),
                old: event.old.as_ref().and_then(|old| old.object().ok()),
                new: event.new.as_ref().and_then(|new| new.object().ok()),
            })
            .collect()
    }

    /// The object before and after, with no `managedFields`.
    pub fn contents(&self) -> [Option<&Value>; 2] {
        [&self.old, &self.new].map(|object| Some(&object.as_ref()?.content))
    }

    /// The object afterwards, whole.
    pub fn whole(&self) -> Value {
        json!(self.new.as_ref().map(|new| new.shown(Form::Whole)))
    }

    /// Whether the object has gone, or begins to.
    pub fn is_deletion(&self) -> bool {
        let is_alive =
            |it: &Option<Arc<Object>>| it.as_ref().is_some_and(|it| !it.is_terminating());
        is_alive(&self.old) && !is_alive(&self.new)
    }

    pub(super) fn name(&self) -> Name {
        let object = self.new.as_ref().or(self.old.as_ref());
        object.map_or_else(Name::default, |object| Name::of(&self.collection, object))
    }

    /// Whether another object stays that has the same `generateName`, so that this one was a duplicate.
    pub(super) fn has_sibling_in(&self, cluster: &FakeCluster) -> bool {
        let (name, server) = (self.name(), cluster.server());
        let mut others = server.store().objects(&self.collection);
        others.any(|other| !other.is_terminating() && Name::of(&self.collection, other) == name)
    }
}
