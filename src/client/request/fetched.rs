//! The objects that `modify` fetched because a cache's copy lacked something that the manager owns.
//!
//! An edit must see the whole object even to find that it changes nothing. Keeping it saves a
//! request on each reconcile.

use std::sync::Arc;

use kube::core::ObjectMeta;
use quick_cache::Weighter;
use quick_cache::sync::Cache;

const MAX_BYTES: usize = 16 << 20;
/// The cache makes one shard for so few, which then has room for the largest object.
const ESTIMATED_OBJECTS: usize = 32;

/// The uid and the apiVersion.
type Key = (Option<String>, String);
/// The resourceVersion and the JSON.
type Object = (Option<String>, Arc<[u8]>);

pub(crate) struct Fetched(Cache<Key, Object, Bytes>);

#[derive(Clone)]
struct Bytes;

impl Weighter<Key, Object> for Bytes {
    fn weight(&self, _: &Key, (_, json): &Object) -> u64 {
        json.len() as u64
    }
}

impl Default for Fetched {
    fn default() -> Self {
        Self(Cache::with_weighter(
            ESTIMATED_OBJECTS,
            MAX_BYTES as u64,
            Bytes,
        ))
    }
}

impl Fetched {
    /// The object as the server had it at the copy's resourceVersion.
    pub fn get(&self, api_version: &str, copy: &ObjectMeta) -> Option<Arc<[u8]>> {
        let (version, json) = self.0.get(&(copy.uid.clone(), api_version.to_owned()))?;
        (version == copy.resource_version).then_some(json)
    }

    pub fn keep(&self, api_version: &str, object: &ObjectMeta, json: Arc<[u8]>) {
        let key = (object.uid.clone(), api_version.to_owned());
        self.0.insert(key, (object.resource_version.clone(), json));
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
