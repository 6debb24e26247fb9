//! The stored objects, and their recent history.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use http::StatusCode;
use tokio::sync::watch;

use super::failure::{Failure, Result};
use super::object::{Object, Packed};

/// How many writes to one kind a watch or a page can go back. This bounds the memory of a long test.
const REMEMBERED_EVENTS: usize = 10_000;
/// How many replaced versions of one kind stay unpacked, for the watches that have yet to read them.
const RECENT_EVENTS: usize = 32;

pub(super) struct Store {
    revision: u64,
    collections: BTreeMap<String, Collection>,
    writes: watch::Sender<()>,
}

/// The objects of one kind, at all of its versions.
#[derive(Default)]
struct Collection {
    objects: BTreeMap<String, Current>,
    events: VecDeque<Event>,
    /// The revision of the last event that was dropped.
    forgotten: u64,
}

struct Current {
    object: Arc<Object>,
    /// The same, for the event that replaces it.
    version: Arc<Version>,
}

pub(super) struct Event {
    pub revision: u64,
    key: String,
    pub old: Option<Arc<Version>>,
    pub new: Option<Arc<Version>>,
}

/// An object at one revision, shared by the event that wrote it and the event that replaced it.
pub(super) struct Version(Mutex<Held>);

enum Held {
    Whole(Arc<Object>),
    Packed(Packed),
}

impl Version {
    pub fn object(&self) -> Result<Arc<Object>> {
        match &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Held::Whole(object) => Ok(Arc::clone(object)),
            Held::Packed(packed) => packed.unpack().map(Arc::new),
        }
    }

    fn pack(&self) {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Held::Whole(object) = &*held {
            *held = Held::Packed(Packed::new(object));
        }
    }
}

/// Lists are in the order of these.
fn key(namespace: &str, name: &str) -> String {
    format!("{namespace}/{name}")
}

impl Store {
    pub fn new() -> Self {
        Self {
            // An apply with the resourceVersion "1" can only create, because no object has it.
            revision: 1,
            collections: BTreeMap::new(),
            writes: watch::Sender::new(()),
        }
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Signals each later write.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.writes.subscribe()
    }

    pub fn get(&self, collection: &str, namespace: &str, name: &str) -> Option<Arc<Object>> {
        let objects = &self.collections.get(collection)?.objects;
        Some(Arc::clone(&objects.get(&key(namespace, name))?.object))
    }

    pub fn objects(&self, collection: &str) -> impl Iterator<Item = &Arc<Object>> + use<'_> {
        let collection = self.collections.get(collection);
        collection
            .into_iter()
            .flat_map(|found| found.objects.values())
            .map(|current| &current.object)
    }

    /// Every object, with its collection.
    pub fn all(&self) -> impl Iterator<Item = (&str, &Arc<Object>)> {
        let names = self.collections.keys();
        names.flat_map(|name| {
            self.objects(name)
                .map(move |object| (name.as_str(), object))
        })
    }

    /// The remembered writes to all collections since a revision, in order.
    pub fn changes_after(&self, revision: u64) -> Vec<(&str, &Event)> {
        let mut changes = Vec::new();
        for (name, collection) in self.collections.iter().filter(|_| revision < self.revision) {
            let events = collection.events.iter().rev();
            let events = events.take_while(|event| event.revision > revision);
            changes.extend(events.map(|event| (name.as_str(), event)));
        }
        changes.sort_by_key(|(_, event)| event.revision);
        changes
    }

    pub fn skip_revisions(&mut self, count: u64) {
        self.revision += count;
    }

    /// The objects as they were at a revision, by key.
    pub fn snapshot(
        &self,
        collection: &str,
        revision: u64,
    ) -> Result<BTreeMap<&str, Cow<'_, Object>>> {
        let current = self
            .collections
            .get(collection)
            .into_iter()
            .flat_map(|found| &found.objects);
        let mut objects: BTreeMap<_, _> = current
            .map(|(key, current)| (key.as_str(), Cow::Borrowed(&*current.object)))
            .collect();
        let mut before = BTreeMap::new();
        for event in self.events_after(collection, revision)? {
            before.entry(event.key.as_str()).or_insert(&event.old);
        }
        for (key, old) in before {
            match old {
                Some(old) => objects.insert(key, Cow::Owned(Arc::unwrap_or_clone(old.object()?))),
                None => objects.remove(key),
            };
        }
        Ok(objects)
    }

    pub fn events_after(&self, collection: &str, revision: u64) -> Result<Vec<&Event>> {
        let Some(Collection {
            events, forgotten, ..
        }) = self.collections.get(collection)
        else {
            return Ok(Vec::new());
        };
        if revision < *forgotten {
            let message = format!("too old resource version: {revision} ({forgotten})");
            return Err(Failure::new(StatusCode::GONE, message));
        }
        let first = events.partition_point(|event| event.revision <= revision);
        Ok(events.range(first..).collect())
    }

    /// Stores an object under the next resourceVersion.
    pub fn put(&mut self, collection: &str, mut object: Object) -> Arc<Object> {
        object.set_meta("resourceVersion", (self.revision + 1).to_string());
        let object = Arc::new(object);
        self.put_shared(collection, Arc::clone(&object));
        object
    }

    /// Stores an object that has the next resourceVersion already.
    pub fn put_shared(&mut self, collection: &str, object: Arc<Object>) {
        let key = key(object.namespace(), object.name());
        self.record(collection, key, Some(object));
    }

    pub fn remove(&mut self, collection: &str, object: &Object) {
        self.record(collection, key(object.namespace(), object.name()), None);
    }

    fn record(&mut self, collection: &str, key: String, object: Option<Arc<Object>>) {
        self.revision += 1;
        let collection = self.collections.entry(collection.to_owned()).or_default();
        let current = object.map(|object| Current {
            version: Arc::new(Version(Mutex::new(Held::Whole(Arc::clone(&object))))),
            object,
        });
        let new = current.as_ref().map(|current| Arc::clone(&current.version));
        let replaced = match current {
            Some(current) => collection.objects.insert(key.clone(), current),
            None => collection.objects.remove(&key),
        };
        if collection.events.len() == REMEMBERED_EVENTS
            && let Some(oldest) = collection.events.pop_front()
        {
            collection.forgotten = oldest.revision;
        }
        collection.events.push_back(Event {
            revision: self.revision,
            key,
            old: replaced.map(|replaced| replaced.version),
            new,
        });
        let aged = collection.events.iter().nth_back(RECENT_EVENTS);
        if let Some(Event { old: Some(old), .. }) = aged {
            old.pack();
        }
        self.writes.send_replace(());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn old_versions_are_packed_and_still_read_the_same() {
        let mut store = Store::new();
        let object = |count| Object {
            content: json!({"metadata": {"name": "a"}, "count": count}),
            entries: Vec::new(),
        };
        let written: Vec<_> = (0..100)
            .map(|count| Arc::downgrade(&store.put("things", object(count))))
            .collect();
        let whole = written.iter().filter(|object| object.strong_count() > 0);
        assert_eq!(whole.count(), RECENT_EVENTS + 1);

        let events = store.events_after("things", 0).ok().unwrap();
        let counts = events.iter().map(|event| {
            let object = event.new.as_ref()?.object().ok()?;
            object.content["count"].as_i64()
        });
        assert!(counts.eq((0..100).map(Some)));
    }
}
