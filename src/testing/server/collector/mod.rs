//! The controllers that finish a deletion: the garbage collector, the namespace controller, and
//! those that protect claims and volumes.
//!
//! 1. Each write updates the [`Index`], and queues the objects that it may concern.
//! 2. [`Server::collect`] takes them in turn, and takes at most one step with each.
//! 3. A step is a write, and so queues whatever follows from it.
//!
//! So a write costs the same however many objects there are, and a chain of owners uses no stack.

mod index;
mod namespaces;
mod owners;
mod protection;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::DeleteOptions;
use serde_json::{Value, json};

use self::index::{Index, Key};
use super::controller::unless_empty;
use super::delete::FOREGROUND;
use super::{NAMESPACES, Server};
use crate::testing::catalog::{Resource, definition};
use crate::testing::failure::Result;
use crate::testing::object::Object;

const PODS: &str = "pods";

/// It is empty, and stays so, until it is turned on.
#[derive(Default)]
pub(super) struct Collector {
    is_on: bool,
    index: Index,
    queue: Queue,
    /// The objects with an owner whose kind is not served. A new CRD may serve it.
    unresolved: BTreeSet<Key>,
}

/// First in, first out, and with no key twice.
#[derive(Default)]
struct Queue {
    order: VecDeque<Key>,
    members: BTreeSet<Key>,
}

/// A stored object, with what it takes to write it.
struct Item {
    key: Key,
    resource: Arc<Resource>,
    object: Arc<Object>,
}

impl Queue {
    fn extend(&mut self, keys: impl IntoIterator<Item = Key>) {
        let new = keys
            .into_iter()
            .filter(|key| self.members.insert(key.clone()));
        self.order.extend(new);
    }

    fn pop(&mut self) -> Option<Key> {
        let key = self.order.pop_front()?;
        self.members.remove(&key);
        Some(key)
    }
}

impl Collector {
    fn note(&mut self, key: Key, old: Option<&Object>, new: Option<&Object>) {
        let Self { index, queue, .. } = self;
        index.update(&key, old, new);
        if let Some(owner) = new.or(old)
            && new.is_none_or(|new| waits_for(new, FOREGROUND))
        {
            queue.extend(index.dependents(owner.uid()).cloned());
        }
        if let Some(old) = old {
            queue.extend(index.waiting_owners(old).cloned());
            queue.extend(protection::claims_used_by(&key, old));
        }
        if index.is_terminating_namespace(&key.namespace) {
            queue.extend([Key::new(NAMESPACES, "", &key.namespace)]);
        }
        if key.collection == definition::PLURAL {
            queue.extend(std::mem::take(&mut self.unresolved));
        }
        self.unresolved.remove(&key);
        if new.is_some_and(|new| new.is_terminating() || !index::owners(&key, new).is_empty()) {
            queue.extend([key]);
        }
    }
}

impl Server {
    pub fn start_collector(&mut self) {
        if std::mem::replace(&mut self.collector.is_on, true) {
            return;
        }
        let collections: BTreeSet<_> = self.catalog.all().map(|kind| &kind.collection).collect();
        for collection in collections {
            for object in self.store.objects(collection) {
                let key = Key::of(collection, object);
                self.collector.note(key, None, Some(object));
            }
        }
    }

    /// Tells the collector of an object that is about to be stored.
    pub(super) fn note_save(&mut self, collection: &str, new: &Object) {
        if self.collector.is_on {
            let key = Key::of(collection, new);
            let old = self.object_at(&key);
            self.collector.note(key, old.as_deref(), Some(new));
        }
    }

    pub(super) fn note_removal(&mut self, collection: &str, old: &Object) {
        if self.collector.is_on {
            let key = Key::of(collection, old);
            self.collector.note(key, Some(old), None);
        }
    }

    /// Does all that follows from the writes so far.
    pub fn collect(&mut self) {
        while let Some(key) = self.collector.queue.pop() {
            if let Some(item) = self.item(key) {
                // A real controller would be refused too. The object's next change queues it again.
                let _ = self.step(&item);
            }
        }
    }

    fn step(&mut self, item: &Item) -> Result<()> {
        if !item.object.is_terminating() {
            self.check_owners(item)
        } else if let Some(finalizer) = self.settle_dependents(item)? {
            self.remove_finalizer(item, finalizer)
        } else if let Some(finalizer) = self.needless_protection(item) {
            self.remove_finalizer(item, finalizer)
        } else if item.key.collection == NAMESPACES {
            self.empty_namespace(item)
        } else {
            Ok(())
        }
    }

    fn object_at(&self, key: &Key) -> Option<Arc<Object>> {
        self.store.get(&key.collection, &key.namespace, &key.name)
    }

    fn item(&self, key: Key) -> Option<Item> {
        let object = self.object_at(&key)?;
        let resource = self.resource_of(&key.collection, &object)?;
        Some(Item {
            key,
            resource: Arc::clone(resource),
            object,
        })
    }

    fn delete_item(&mut self, item: &Item, policy: &str) -> Result<()> {
        let options = DeleteOptions {
            propagation_policy: Some(policy.to_owned()),
            ..DeleteOptions::default()
        };
        self.delete_object(&item.resource, &item.object, &options)
            .map(drop)
    }

    fn remove_finalizer(&mut self, item: &Item, name: &str) -> Result<()> {
        let others = item.object.finalizers().iter();
        let others = others.filter(|finalizer| *finalizer != name);
        self.replace_list(item, "finalizers", others.cloned().collect())
    }

    /// Replaces a list in the metadata, or removes it if it would be empty.
    fn replace_list(&mut self, item: &Item, field: &str, list: Vec<Value>) -> Result<()> {
        let patch = json!({"metadata": {field: unless_empty(list)}});
        self.patch_as_controller(&item.resource, &item.object, "", patch)
    }
}

fn has_finalizer(object: &Object, name: &str) -> bool {
    object.finalizers().iter().any(|held_by| held_by == name)
}

/// Whether an object is deleted, and held by this finalizer.
fn waits_for(object: &Object, finalizer: &str) -> bool {
    object.is_terminating() && has_finalizer(object, finalizer)
}
