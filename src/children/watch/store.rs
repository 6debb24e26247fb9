//! One kind's objects with our label, indexed by parent, and whether they are current. No I/O.
//!
//! A reflector has no such index, and does not tell when it is out of date.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::Wake;
use crate::children::child::{Child, Name};
use crate::children::lookup::Found;
use crate::schema::{ObjectId, split_api_version};

/// What a round may make of the store.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum State {
    /// The first list, or the next watch, is about to be there. A round waits.
    #[default]
    Opening,
    /// A watch is open. A round reads the store.
    Current,
    /// The kind has no objects, since the server does not serve it.
    NotServed,
    /// Changes may go unseen. A round asks the server.
    Interrupted,
}

#[derive(Default)]
pub(in crate::children) struct Store {
    objects: HashMap<Name, Arc<Child>>,
    by_parent: HashMap<String, BTreeSet<Name>>,
    /// How far the watch has come. Versions are increasing integers, except on some aggregated servers.
    version: u64,
    /// By the parent's uid, the versions that rounds have written and the watch has not reached.
    awaited: HashMap<String, HashMap<Name, u64>>,
}

impl Store {
    pub fn get(&self, name: &Name) -> Option<&Arc<Child>> {
        self.objects.get(name)
    }

    /// A reference to a parent in another namespace makes no child of it.
    pub fn children_of(&self, parent_uid: &str, namespace: Option<&str>) -> Found {
        let is_near = |name: &&Name| namespace.is_none() || name.0.as_deref() == namespace;
        let mut found = Found::default();
        let names = self.by_parent.get(parent_uid).into_iter().flatten();
        for name in names.filter(is_near) {
            let Some(child) = self.get(name) else {
                continue;
            };
            found.children.push(Arc::clone(child));
            found
                .behind
                .extend(child.is_outdated().then(|| name.clone()));
        }
        let awaited = self
            .awaited
            .get(parent_uid)
            .into_iter()
            .flat_map(HashMap::keys);
        let awaited = awaited.filter(|name| self.is_behind(parent_uid, name));
        found.behind.extend(awaited.cloned());
        found.behind.sort();
        found.behind.dedup();
        found
    }

    pub fn is_behind(&self, parent_uid: &str, name: &Name) -> bool {
        let awaited = self
            .awaited
            .get(parent_uid)
            .and_then(|awaited| awaited.get(name));
        awaited.is_some_and(|&version| version > self.version)
            || self.get(name).is_some_and(|child| child.is_outdated())
    }

    /// Notes that the server has this version of a child, or a later one.
    pub(super) fn await_version(&mut self, parent_uid: &str, name: &Name, version: u64) {
        if version > self.version {
            self.awaited
                .entry(parent_uid.to_owned())
                .or_default()
                .insert(name.clone(), version);
        }
    }

    /// Takes the objects of a new list.
    pub(super) fn replace(&mut self, listed: Self, version: &str) {
        *self = Self {
            awaited: std::mem::take(&mut self.awaited),
            ..listed
        };
        self.reach_all(version);
    }

    pub(super) fn reach_all(&mut self, version: &str) {
        self.version = version.parse().unwrap_or(u64::MAX);
        self.awaited.retain(|_, awaited| {
            awaited.retain(|_, version| *version > self.version);
            !awaited.is_empty()
        });
    }

    /// Takes an event of the watch. `child` is `None` for a deletion. Returns the old and the new controller.
    pub(super) fn update(
        &mut self,
        name: &Name,
        child: Option<Child>,
        version: Option<&str>,
    ) -> Vec<Wake> {
        self.version = version
            .and_then(|version| version.parse().ok())
            .unwrap_or(self.version);
        let old = self.remove(name);
        let new = child.map(|child| self.insert(child));
        let mut wakes = Vec::new();
        for controller in old
            .iter()
            .chain(&new)
            .filter_map(|child| child.controller.as_ref())
        {
            if !self.is_behind(&controller.uid, name) {
                remove_from(&mut self.awaited, &controller.uid, |awaited| {
                    awaited.remove(name);
                    awaited.is_empty()
                });
            }
            let (group, _) = split_api_version(&controller.api_version);
            wakes.push(Wake::Parent(ObjectId::new(
                group,
                &controller.kind,
                name.0.as_deref(),
                Some(&controller.name),
            )));
        }
        wakes.dedup();
        wakes
    }

    pub(super) fn insert(&mut self, child: Child) -> Arc<Child> {
        if let Some(controller) = &child.controller {
            self.by_parent
                .entry(controller.uid.clone())
                .or_default()
                .insert(child.name());
        }
        let child = Arc::new(child);
        self.objects.insert(child.name(), Arc::clone(&child));
        child
    }

    fn remove(&mut self, name: &Name) -> Option<Arc<Child>> {
        let child = self.objects.remove(name)?;
        if let Some(controller) = &child.controller {
            remove_from(&mut self.by_parent, &controller.uid, |siblings| {
                siblings.remove(name);
                siblings.is_empty()
            });
        }
        Some(child)
    }
}

/// `remove` tells whether it has left the parent's entry empty.
fn remove_from<V>(
    by_parent: &mut HashMap<String, V>,
    uid: &str,
    remove: impl FnOnce(&mut V) -> bool,
) {
    if by_parent.get_mut(uid).is_some_and(remove) {
        by_parent.remove(uid);
    }
}
