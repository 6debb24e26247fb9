//! The objects that `modify` fetched because a cache's copy lacked something that the manager owns.
//!
//! An edit must see the whole object even to find that it changes nothing. Keeping it saves a
//! request on each reconcile.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kube::core::ObjectMeta;

const MAX_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(crate) struct Fetched {
    hashing: RandomState,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The resourceVersion and the JSON, by the hash of the uid and the apiVersion.
    objects: BTreeMap<u64, (Option<String>, Arc<[u8]>)>,
    bytes: usize,
}

impl Fetched {
    /// The object as the server had it at the copy's resourceVersion.
    pub fn get(&self, api_version: &str, copy: &ObjectMeta) -> Option<Arc<[u8]>> {
        let state = self.lock();
        let (version, json) = state
            .objects
            .get(&self.hashing.hash_one((&copy.uid, api_version)))?;
        (*version == copy.resource_version).then(|| Arc::clone(json))
    }

    pub fn keep(&self, api_version: &str, object: &ObjectMeta, json: Arc<[u8]>) {
        let key = self.hashing.hash_one((&object.uid, api_version));
        let mut state = self.lock();
        state.remove(key);
        // Keys are hashes, so the next one is as good as one picked at random.
        while state.bytes + json.len() > MAX_BYTES
            && let Some((&next, _)) = state
                .objects
                .range(key..)
                .chain(state.objects.range(..key))
                .next()
        {
            state.remove(next);
        }
        state.bytes += json.len();
        state
            .objects
            .insert(key, (object.resource_version.clone(), json));
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn remove(&mut self, key: u64) {
        self.bytes -= self.objects.remove(&key).map_or(0, |(_, json)| json.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_version_of_each_object_is_kept_within_the_bound() {
        let at = |uid: usize, version: &str| ObjectMeta {
            uid: Some(uid.to_string()),
            resource_version: Some(version.to_owned()),
            ..ObjectMeta::default()
        };
        let fetched = Fetched::default();
        let json: Arc<[u8]> = vec![0; MAX_BYTES / 4].into();
        for uid in 0..10 {
            fetched.keep("v1", &at(uid, "1"), Arc::clone(&json));
            fetched.keep("v1", &at(uid, "2"), Arc::clone(&json));
        }
        let kept = |version| {
            (0..10)
                .filter(|&uid| fetched.get("v1", &at(uid, version)).is_some())
                .count()
        };
        assert_eq!([kept("1"), kept("2")], [0, 4]);
    }
}
