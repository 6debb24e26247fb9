//! What an applier remembers of its own requests: how new a copy must be to be trusted, and which
//! writes are known to change nothing. No cache crate fits, since an eviction must leave doubt behind.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;

use super::{Fingerprint, Target, WriteLogs, lock};

/// How many objects are remembered.
const CAPACITY: usize = 1 << 18;
/// How many edits of one object can be known to change nothing.
const MAX_PROOFS: usize = 4096;

pub(crate) struct Memory {
    /// Keyed at random, so that nobody can prepare two values with one fingerprint.
    hashing: RandomState,
    capacity: usize,
    state: Mutex<State>,
    pub logs: WriteLogs,
}

#[derive(Default)]
struct State {
    /// By the hash of the object. A tree never holds two tables at once, as a growing hash map does.
    records: BTreeMap<u64, Record>,
    /// For each group, the newest version among its forgotten objects. A copy of an unknown object
    /// that is older than this may be older than a write of ours.
    forgotten: HashMap<Group, u64>,
    evictions: u64,
}

/// A small share of one resource's objects, so that forgetting one casts doubt on few others.
type Group = (u32, u16);

#[derive(Clone, Copy)]
struct Key {
    object: u64,
    resource: u32,
}

#[derive(Default)]
struct Record {
    /// The version that the server last answered with.
    version: Option<Version>,
    proofs: Box<[Proof]>,
    resource: u32,
    in_flight: u16,
    /// A write did not succeed, so the object may be newer than `version`.
    in_doubt: bool,
    /// Requests have overlapped, so their answers can come out of order.
    overlapped: bool,
}

/// Versions of one resource are increasing integers, except on some aggregated servers.
#[derive(Clone, Copy, PartialEq)]
enum Version {
    Number(u64),
    Hashed(u64),
}

/// A write, and the state of the object in which it changes nothing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Proof {
    /// The sort of call and its subresource. The proofs of one topic are all for one state.
    pub topic: u32,
    pub state: u64,
    pub write: u64,
    /// False while the same write again might still change the object.
    pub is_certain: bool,
}

/// A request on its way. Dropped without an answer, a write leaves its object in doubt. So does a
/// refusal: kube sends a request again after a 429, 503 or 504, and the first one may have landed.
pub(crate) struct Exchange<'a> {
    memory: &'a Memory,
    key: Key,
    is_write: bool,
    answer: Option<Version>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            hashing: RandomState::new(),
            capacity: CAPACITY,
            state: Mutex::default(),
            logs: WriteLogs::default(),
        }
    }
}

impl Memory {
    pub fn hasher(&self) -> Fingerprint {
        Fingerprint::new(self.hashing.build_hasher())
    }

    pub fn hash_one(&self, value: impl Hash) -> u64 {
        self.hashing.hash_one(value)
    }

    pub fn topic(&self, call: &str, target: &Target<'_>) -> u32 {
        self.hashing.hash_one((call, target.subresource)) as u32
    }

    /// Whether a copy is at least as new as every write of this applier to its object.
    pub fn is_current(&self, target: &Target<'_>, version: Option<&str>) -> bool {
        let key = self.key(target);
        let version = version.map(|version| self.version(version));
        let state = self.lock();
        let record = state.records.get(&key.object);
        if record.is_some_and(|record| record.in_doubt || record.in_flight > 0) {
            return false;
        }
        let forgotten = || {
            state
                .forgotten
                .get(&key.group())
                .copied()
                .map(Version::Number)
        };
        match record.and_then(|record| record.version).or_else(forgotten) {
            Some(known) => {
                version.is_some_and(|version| version == known || version.is_newer(known))
            }
            None => true,
        }
    }

    pub fn has(&self, target: &Target<'_>, proof: Proof) -> bool {
        let key = self.key(target);
        self.lock()
            .records
            .get(&key.object)
            .is_some_and(|record| record.proofs.contains(&proof))
    }

    /// Replaces the proofs of the topic.
    pub fn replace(&self, target: &Target<'_>, proof: Proof) {
        self.store(target, proof, |_| false);
    }

    /// Keeps the topic's other proofs if they are for the same state.
    pub fn add(&self, target: &Target<'_>, proof: Proof) {
        self.store(target, proof, |other| {
            other.state == proof.state && other.write != proof.write
        });
    }

    fn store(&self, target: &Target<'_>, proof: Proof, still_holds: impl Fn(&Proof) -> bool) {
        let key = self.key(target);
        let mut state = self.lock();
        let record = self.record(&mut state, key);
        let kept = record
            .proofs
            .iter()
            .filter(|other| other.topic != proof.topic || still_holds(other));
        record.proofs = [&proof]
            .into_iter()
            .chain(kept)
            .take(MAX_PROOFS)
            .copied()
            .collect();
    }

    pub fn begin(&self, target: &Target<'_>, is_write: bool) -> Exchange<'_> {
        let key = self.key(target);
        let mut state = self.lock();
        let record = self.record(&mut state, key);
        record.overlapped = record.in_flight > 0;
        record.in_flight = record.in_flight.saturating_add(1);
        Exchange {
            memory: self,
            key,
            is_write,
            answer: None,
        }
    }

    /// The same at every version of a group, since those are views of one object.
    fn key(&self, target: &Target<'_>) -> Key {
        let resource = self
            .hashing
            .hash_one((target.kind.group_version().0, &target.kind.plural));
        Key {
            object: self
                .hashing
                .hash_one((resource, target.namespace, target.name)),
            resource: resource as u32,
        }
    }

    fn version(&self, text: &str) -> Version {
        text.parse().map_or_else(
            |_| Version::Hashed(self.hashing.hash_one(text)),
            Version::Number,
        )
    }

    fn record<'s>(&self, state: &'s mut State, key: Key) -> &'s mut Record {
        if state.records.len() >= self.capacity && !state.records.contains_key(&key.object) {
            state.evictions += 1;
            state.forget_one_from(self.hashing.hash_one(state.evictions));
        }
        state.records.entry(key.object).or_insert_with(|| Record {
            resource: key.resource,
            ..Record::default()
        })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl State {
    /// At random. A resync visits all objects in turn, so the least recently used is the next one needed.
    fn forget_one_from(&mut self, start: u64) {
        let mut candidates = self
            .records
            .range(start..)
            .chain(self.records.range(..start));
        let Some((&object, _)) = candidates.find(|(_, record)| record.in_flight == 0) else {
            return;
        };
        let Some(record) = self.records.remove(&object) else {
            return;
        };
        let version = match record.version {
            Some(Version::Number(version)) => version.saturating_add(record.in_doubt.into()),
            Some(Version::Hashed(_)) => u64::MAX,
            None if record.in_doubt => u64::MAX,
            None => return,
        };
        let newest = self
            .forgotten
            .entry(
                Key {
                    object,
                    resource: record.resource,
                }
                .group(),
            )
            .or_default();
        *newest = version.max(*newest);
    }
}

impl Key {
    fn group(self) -> Group {
        (self.resource, self.object as u16)
    }
}

impl Version {
    fn is_newer(self, than: Self) -> bool {
        matches!((self, than), (Self::Number(version), Self::Number(than)) if version > than)
    }
}

impl Exchange<'_> {
    pub fn answered(mut self, version: &str) {
        self.answer = Some(self.memory.version(version));
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        let mut state = self.memory.lock();
        let record = self.memory.record(&mut state, self.key);
        record.in_flight = record.in_flight.saturating_sub(1);
        match (self.answer, record.version) {
            (None, _) => record.in_doubt |= self.is_write,
            (Some(answer), Some(known)) if record.overlapped && known.is_newer(answer) => {}
            // A lone answer is the truth even if it is older, as after a restore of etcd.
            (answer, _) => {
                record.version = answer;
                record.in_doubt &= record.overlapped;
            }
        }
        if record.version.is_none()
            && record.proofs.is_empty()
            && !record.in_doubt
            && record.in_flight == 0
        {
            state.records.remove(&self.key.object);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::fixtures::target;

    fn about<T>(name: &str, act: impl FnOnce(&Target<'_>) -> T) -> T {
        thread_local!(static TARGET: Target<'static> = target("v1 ConfigMap"));
        act(&Target {
            name,
            ..TARGET.with(Clone::clone)
        })
    }

    /// How many of these objects need a write in a resync, given that each needs a proof.
    fn resync(memory: &Memory, objects: u64) -> u64 {
        let proof = Proof {
            topic: 0,
            state: 0,
            write: 0,
            is_certain: true,
        };
        let is_sent = |index: &u64| {
            about(&index.to_string(), |target| {
                let version = (index + 10).to_string();
                if memory.is_current(target, Some(&version)) && memory.has(target, proof) {
                    return false;
                }
                memory.begin(target, true).answered(&version);
                memory.replace(target, proof);
                true
            })
        };
        (0..objects).filter(is_sent).count() as u64
    }

    #[test]
    fn memory_is_bounded_and_a_forgotten_write_still_counts() {
        let memory = Memory {
            capacity: 100,
            ..Memory::default()
        };
        resync(&memory, 300);
        assert_eq!(memory.lock().records.len(), 100);
        for index in 0..300 {
            assert!(!about(&index.to_string(), |target| memory
                .is_current(target, Some(&(index + 9).to_string()))));
            assert!(about(&index.to_string(), |target| memory
                .is_current(target, Some("999999"))));
        }
    }

    #[test]
    fn past_the_bound_the_cost_grows_gradually() {
        for (objects, most) in [(4000, 0), (4400, 1600)] {
            let memory = Memory {
                capacity: 4000,
                ..Memory::default()
            };
            let sent = [(); 3].map(|()| resync(&memory, objects));
            assert!(sent[2] <= most, "{sent:?}");
        }
    }

    #[test]
    fn an_object_with_two_proofs_takes_under_200_bytes() {
        // A tree of random keys is over half full, and an allocation has a header.
        assert!(size_of::<(u64, Record)>() * 2 + size_of::<[Proof; 2]>() + 16 <= 200);
        const { assert!(CAPACITY >= 200_000) };
    }

    #[test]
    fn answers_out_of_order_keep_the_newest_version() {
        let memory = Memory::default();
        about("web", |target| {
            let first = memory.begin(target, true);
            let second = memory.begin(target, true);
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
