//! What an applier remembers of its own requests: how new a copy must be to be trusted, and which
//! applies are known to change nothing.

use std::collections::HashMap;
use std::hash::{BuildHasher, DefaultHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::target::Target;

/// Up to twice this many objects are remembered, at about 200 bytes each.
const GENERATION_SIZE: usize = 32_768;

#[derive(Default)]
pub(super) struct Memory {
    /// Keyed at random, so that nobody can prepare two values with one fingerprint.
    hashing: RandomState,
    state: Mutex<State>,
}

/// Two generations make a cheap least-recently-used cache: a use moves a record to the young one.
#[derive(Default)]
struct State {
    young: HashMap<Key, Record>,
    old: HashMap<Key, Record>,
    /// For each resource, the newest version among its forgotten objects. A copy of an unknown
    /// object that is older than this may be older than a write of ours.
    forgotten: HashMap<u64, u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    resource: u64,
    object: u64,
}

#[derive(Default)]
struct Record {
    /// The version that the server last answered with.
    version: Option<String>,
    /// A write got no answer, so the object may be newer than `version`.
    in_doubt: bool,
    in_flight: u32,
    /// Requests have overlapped, so their answers can come out of order.
    overlapped: bool,
    /// By the hash of the subresource.
    settled: Vec<(u64, Settled)>,
}

/// A configuration, and the state of the object in which applying it changes nothing.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Settled {
    pub configuration: u64,
    pub state: u64,
    /// False while a second apply might still change the object.
    pub is_certain: bool,
}

/// A request on its way. Dropped without an answer, a write leaves its object in doubt.
pub(super) struct Exchange<'a> {
    memory: &'a Memory,
    key: Key,
    may_have_written: bool,
    answer: Option<String>,
}

impl Memory {
    pub fn hasher(&self) -> DefaultHasher {
        self.hashing.build_hasher()
    }

    /// Whether a copy is at least as new as every write of this applier to its object.
    pub fn is_current(&self, target: &Target<'_>, version: Option<&str>) -> bool {
        let (key, mut state) = (self.key(target), self.lock());
        let forgotten = state.forgotten.get(&key.resource).copied();
        let record = state.find(key);
        if record
            .as_ref()
            .is_some_and(|record| record.in_doubt || record.in_flight > 0)
        {
            return false;
        }
        match record.and_then(|record| record.version.as_deref()) {
            Some(known) => {
                version.is_some_and(|version| version == known || is_newer(version, known))
            }
            None => forgotten.is_none_or(|forgotten| {
                version
                    .and_then(number)
                    .is_some_and(|version| version >= forgotten)
            }),
        }
    }

    pub fn settled(&self, target: &Target<'_>, subresource: &str) -> Option<Settled> {
        let subresource = self.hashing.hash_one(subresource);
        self.lock()
            .find(self.key(target))?
            .settled
            .iter()
            .find(|(known, _)| *known == subresource)
            .map(|(_, settled)| *settled)
    }

    pub fn settle(&self, target: &Target<'_>, subresource: &str, settled: Settled) {
        let (subresource, mut state) = (self.hashing.hash_one(subresource), self.lock());
        let all = &mut state.find_or_insert(self.key(target)).settled;
        all.retain(|(known, _)| *known != subresource);
        all.reserve_exact(1);
        all.push((subresource, settled));
    }

    pub fn begin(&self, target: &Target<'_>, is_write: bool) -> Exchange<'_> {
        let (key, mut state) = (self.key(target), self.lock());
        let record = state.find_or_insert(key);
        record.overlapped = record.in_flight > 0;
        record.in_flight += 1;
        Exchange {
            memory: self,
            key,
            may_have_written: is_write,
            answer: None,
        }
    }

    /// The same at every version of a group, since those are views of one object.
    fn key(&self, target: &Target<'_>) -> Key {
        let resource = self
            .hashing
            .hash_one((target.kind.group_version().0, &target.kind.plural));
        Key {
            resource,
            object: self.hashing.hash_one((target.namespace, target.name)),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn find(&mut self, key: Key) -> Option<&mut Record> {
        (self.young.contains_key(&key) || self.old.contains_key(&key))
            .then(|| self.find_or_insert(key))
    }

    fn find_or_insert(&mut self, key: Key) -> &mut Record {
        let promoted = self.old.remove(&key);
        if self.young.len() >= GENERATION_SIZE && !self.young.contains_key(&key) {
            for (key, record) in std::mem::replace(&mut self.old, std::mem::take(&mut self.young)) {
                let Some(version) = record.version else {
                    continue;
                };
                let newest = self.forgotten.entry(key.resource).or_default();
                *newest = number(&version)
                    .map_or(u64::MAX, |version| {
                        version.saturating_add(record.in_doubt.into())
                    })
                    .max(*newest);
            }
        }
        self.young
            .entry(key)
            .or_insert_with(|| promoted.unwrap_or_default())
    }
}

impl Exchange<'_> {
    pub fn answered(mut self, version: &str) {
        self.answer = Some(version.to_owned());
    }

    pub fn refused(mut self) {
        self.may_have_written = false;
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        let mut state = self.memory.lock();
        let record = state.find_or_insert(self.key);
        record.in_flight = record.in_flight.saturating_sub(1);
        match (self.answer.take(), &record.version) {
            (None, _) => record.in_doubt |= self.may_have_written,
            (Some(answer), Some(known)) if record.overlapped && is_newer(known, &answer) => {}
            // A lone answer is the truth even if it is older, as after a restore of etcd.
            (answer, _) => {
                record.version = answer;
                record.in_doubt &= record.overlapped;
            }
        }
    }
}

/// Versions of one resource are increasing integers, except on some aggregated servers.
fn number(version: &str) -> Option<u64> {
    version.parse().ok()
}

fn is_newer(version: &str, than: &str) -> bool {
    number(version)
        .zip(number(than))
        .is_some_and(|(version, than)| version > than)
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ConfigMap;

    use super::*;
    use crate::schema::Kind;
    use crate::schema::Schema;

    fn about<T>(name: &str, act: impl FnOnce(&Target<'_>) -> T) -> T {
        act(&Target::new(
            &Kind::derived::<ConfigMap>(true, Schema::Unknown),
            "shop",
            Some(name),
            None,
        )
        .unwrap())
    }

    #[test]
    fn memory_is_bounded_and_a_forgotten_write_still_counts() {
        let memory = Memory::default();
        for index in 0..3 * GENERATION_SIZE {
            about(&index.to_string(), |target| {
                memory
                    .begin(target, true)
                    .answered(&(index + 10).to_string())
            });
        }
        let state = memory.lock();
        assert_eq!(state.young.len() + state.old.len(), 2 * GENERATION_SIZE);
        drop(state);
        assert!(!about("0", |target| memory.is_current(target, Some("9"))));
        assert!(about("0", |target| memory.is_current(target, Some("999999"))));
    }

    #[test]
    fn answers_out_of_order_keep_the_newest_version() {
        let memory = Memory::default();
        about("web", |target| {
            let (first, second) = (memory.begin(target, true), memory.begin(target, true));
            second.answered("8");
            assert!(
                !memory.is_current(target, Some("8")),
                "a write is still on its way"
            );
            first.answered("7");
            assert_eq!(
                [Some("7"), Some("8"), None].map(|copy| memory.is_current(target, copy)),
                [false, true, false]
            );
        });
    }

    #[test]
    fn a_write_with_no_answer_makes_every_copy_suspect_until_the_next_answer() {
        let memory = Memory::default();
        about("web", |target| {
            drop(memory.begin(target, true));
            assert!(!memory.is_current(target, Some("100")));
            memory.begin(target, false).answered("5");
            assert!(memory.is_current(target, Some("5")));
        });
    }
}
