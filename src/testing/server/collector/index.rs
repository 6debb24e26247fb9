//! What refers to what, so that the collector never searches the store.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{FOREGROUND, NAMESPACES, protection, waits_for};
use crate::testing::json::{items, text};
use crate::testing::object::Object;

/// Where an object is stored.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub collection: String,
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(collection: &str, namespace: &str, name: &str) -> Self {
        Self {
            collection: collection.to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    pub fn of(collection: &str, object: &Object) -> Self {
        Self::new(collection, object.namespace(), object.name())
    }
}

#[derive(Default)]
pub(super) struct Index {
    /// By the owner's uid.
    dependents: Groups<String>,
    /// The dependents with `blockOwnerDeletion`.
    blockers: Groups<String>,
    /// By namespace.
    contents: Groups<String>,
    /// The Pods that use each claim.
    users: Groups<Key>,
    /// The objects that are being deleted in the foreground, by uid.
    waiting: BTreeMap<String, Key>,
    /// The removed objects that are still named as owners, by uid. Their CRD may have gone too.
    removed: BTreeMap<String, Key>,
    terminating_namespaces: BTreeSet<String>,
}

impl Index {
    pub fn update(&mut self, key: &Key, old: Option<&Object>, new: Option<&Object>) {
        if let Some(old) = old {
            self.set(key, old, false);
        }
        match (old, new) {
            (_, Some(new)) => self.set(key, new, true),
            (Some(old), None) if self.dependents.has(old.uid()) => {
                self.removed.insert(old.uid().to_owned(), key.clone());
            }
            _ => {}
        }
        for reference in old.into_iter().flat_map(|old| owners(key, old)) {
            if !self.dependents.has(uid(reference)) {
                self.removed.remove(uid(reference));
            }
        }
    }

    /// Enters an object, or takes it out.
    fn set(&mut self, key: &Key, object: &Object, is_in: bool) {
        for reference in owners(key, object) {
            self.dependents.set(uid(reference).to_owned(), key, is_in);
            if is_blocking(reference) {
                self.blockers.set(uid(reference).to_owned(), key, is_in);
            }
        }
        for claim in protection::claims_used_by(key, object) {
            self.users.set(claim, key, is_in);
        }
        self.contents.set(key.namespace.clone(), key, is_in);
        if is_in && waits_for(object, FOREGROUND) {
            self.waiting.insert(object.uid().to_owned(), key.clone());
        } else {
            self.waiting.remove(object.uid());
        }
        if key.collection == NAMESPACES {
            match is_in && object.is_terminating() {
                true => self.terminating_namespaces.insert(key.name.clone()),
                false => self.terminating_namespaces.remove(&key.name),
            };
        }
    }

    pub fn dependents(&self, uid: &str) -> impl Iterator<Item = &Key> {
        self.dependents.0.get(uid).into_iter().flatten()
    }

    pub fn is_blocked(&self, uid: &str) -> bool {
        self.blockers.has(uid)
    }

    /// The owners of an object that are being deleted in the foreground.
    pub fn waiting_owners(&self, object: &Object) -> impl Iterator<Item = &Key> {
        let references = items(object.meta("ownerReferences")).iter();
        references.filter_map(|reference| self.waiting.get(uid(reference)))
    }

    pub fn removed(&self, uid: &str) -> Option<&Key> {
        self.removed.get(uid)
    }

    pub fn contents(&self, namespace: &str) -> impl Iterator<Item = &Key> {
        self.contents.0.get(namespace).into_iter().flatten()
    }

    pub fn is_terminating_namespace(&self, name: &str) -> bool {
        self.terminating_namespaces.contains(name)
    }

    pub fn is_used(&self, claim: &Key) -> bool {
        self.users.0.contains_key(claim)
    }
}

/// Sets of objects, of which none is empty.
struct Groups<K>(BTreeMap<K, BTreeSet<Key>>);

impl<K> Default for Groups<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord> Groups<K> {
    fn set(&mut self, group: K, member: &Key, is_in: bool) {
        if is_in {
            self.0.entry(group).or_default().insert(member.clone());
        } else if let Some(members) = self.0.get_mut(&group) {
            members.remove(member);
            if members.is_empty() {
                self.0.remove(&group);
            }
        }
    }
}

impl Groups<String> {
    fn has(&self, group: &str) -> bool {
        self.0.contains_key(group)
    }
}

/// The owner references that the collector follows. It does not watch Events.
pub(super) fn owners<'a>(key: &Key, object: &'a Object) -> &'a [Value] {
    match key.collection.as_str() {
        "events" => &[],
        _ => items(object.meta("ownerReferences")),
    }
}

pub(super) fn uid(reference: &Value) -> &str {
    text(&reference["uid"])
}

pub(super) fn is_blocking(reference: &Value) -> bool {
    reference["blockOwnerDeletion"] == true
}
