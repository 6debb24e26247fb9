//! Keeps a cache of each kind, and wakes a parent when what its round read could be different.
//!
//! 1. The first controller that runs starts a task for each kind, and the last one ends it (`cache`).
//! 2. The task lists and watches the objects with our label (`events`), and keeps them (`tasks`, `store`).
//! 3. A change wakes the child's controller, once the store shows it. A new list wakes all parents.
//! 4. A parent that found a child's name taken is woken when that object changes (`taken`).
//!
//! A round is answered from the store only while a watch is open. Otherwise it asks the server.

mod cache;
mod events;
mod store;
mod taken;
mod tasks;

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use futures::{StreamExt, stream};
use kube::Resource;
use kube::core::{ApiResource, DynamicObject};
use kube::runtime::Controller;
use kube::runtime::reflector::{self, ObjectRef};
use serde::de::DeserializeOwned;

use super::{ChildKind, Children, Round};
use crate::schema::ObjectId;
use cache::Cache;
pub(super) use cache::Caches;
pub(super) use store::Store;

/// Whom to reconcile.
#[derive(Clone, Debug, PartialEq)]
enum Wake {
    /// The namespace may be that of a cluster-scoped parent's child.
    Parent(ObjectId),
    All,
}

impl Children {
    #[doc = needs!("runtime")]
    /// Keeps a cache of each declared kind while the controller runs, and wakes a parent once a
    /// cache shows a change of one of its children. A settled round then makes no request.
    ///
    /// The caches hold only objects with our label. A round waits for them to fill, and asks the server
    /// while a watch is down. Declare the kinds first. All clones, and all controllers, share the caches.
    pub fn watch<K>(&self, controller: Controller<K>) -> Controller<K>
    where
        K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + Sync + 'static,
    {
        self.watch_with(controller, &())
    }

    #[doc = needs!("runtime")]
    /// Like [`watch`](Self::watch), for parents whose kind is known only at run time. `resource` is
    /// the one that the controller was made with.
    pub fn watch_dynamic(
        &self,
        controller: Controller<DynamicObject>,
        resource: &ApiResource,
    ) -> Controller<DynamicObject> {
        self.watch_with(controller, resource)
    }

    fn watch_with<K>(
        &self,
        controller: Controller<K>,
        parent_type: &K::DynamicType,
    ) -> Controller<K>
    where
        K: Resource + Clone + DeserializeOwned + Debug + Send + Sync + 'static,
        K::DynamicType: Clone + Eq + Hash + Send + Sync,
    {
        self.kinds.iter().fold(controller, |controller, declared| {
            let (children, declared) = (self.clone(), Arc::clone(declared));
            let (parents, parent_type) = (controller.store(), parent_type.clone());
            // Nothing starts until the controller polls this.
            let wakes =
                stream::once(async move { Cache::subscribe(&children, &declared) }).flatten();
            controller.reconcile_on(
                wakes.flat_map(move |wake| stream::iter(wake.among(&parents, &parent_type))),
            )
        })
    }

    /// The one namespace that the cache of this kind covers.
    fn namespace_to_watch(&self, declared: &ChildKind) -> Option<&str> {
        self.namespace
            .as_deref()
            .filter(|_| declared.kind.namespaced)
    }
}

impl Round {
    /// `None` if no running controller keeps a cache that covers the namespace.
    pub(super) fn cache(
        &self,
        declared: &ChildKind,
        namespace: Option<&str>,
    ) -> Option<Arc<Cache>> {
        let own = self
            .children
            .namespace_to_watch(declared)
            .filter(|own| Some(*own) == namespace);
        own.and_then(|own| declared.caches.find(Some(own)))
            .or_else(|| declared.caches.find(None))
    }
}

impl Wake {
    /// A parent that the controller does not know yet is reconciled when it arrives.
    fn among<K>(
        &self,
        parents: &reflector::Store<K>,
        parent_type: &K::DynamicType,
    ) -> Vec<ObjectRef<K>>
    where
        K: Resource + Clone + 'static,
        K::DynamicType: Clone + Eq + Hash,
    {
        let woken = match self {
            Self::All => parents.state(),
            Self::Parent(parent)
                if parent.kind() == K::kind(parent_type)
                    && parent.group() == K::group(parent_type) =>
            {
                let mut key =
                    ObjectRef::new_with(parent.name().unwrap_or_default(), parent_type.clone());
                key.namespace = parent.namespace().map(str::to_owned);
                // The store tries again with no namespace.
                parents.get(&key).into_iter().collect()
            }
            Self::Parent(_) => Vec::new(),
        };
        woken
            .iter()
            .map(|parent| ObjectRef::from_obj_with(&**parent, parent_type.clone()))
            .collect()
    }
}
