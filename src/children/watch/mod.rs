//! Keeping the caches, and waking a parent when one of its children changes.

mod cache;

use std::any::TypeId;
use std::fmt::Debug;
use std::sync::Arc;

use futures::{Stream, StreamExt, stream};
use kube::core::{DynamicObject, NamespaceResourceScope, TypeMeta};
use kube::runtime::reflector::ObjectRef;
use kube::runtime::watcher::{self, Event};
use kube::runtime::{Controller, WatchStreamExt};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::label::LABEL;
use super::parent::{Candidate, controller_of};
use super::{ChildKind, Children};
use crate::client::request::target;
use crate::schema::split_api_version;
pub(super) use cache::CacheHandle;
use cache::{Cache, Child, Name, State, Store};

impl Children {
    /// Keeps a cache of each declared kind while the controller runs, and wakes a parent once a
    /// cache shows a change of one of its children. A settled round then makes no request.
    ///
    /// The caches hold only objects with our label. A round waits for them to fill, and fails with
    /// the watch's error if one cannot. Declare the kinds first; all clones share their caches.
    pub fn watch<K>(&self, controller: Controller<K>) -> Controller<K>
    where
        K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + Sync + 'static,
    {
        self.kinds.iter().fold(controller, |controller, declared| {
            controller.reconcile_on(self.parents_to_wake(declared))
        })
    }

    fn parents_to_wake<K: Resource<DynamicType = ()> + 'static>(
        &self,
        declared: &Arc<ChildKind>,
    ) -> impl Stream<Item = ObjectRef<K>> + Send + use<K> {
        let client = self.applier.client().clone();
        let resource = declared.kind.api_resource();
        let namespace = self.namespace.clone().filter(|_| declared.kind.namespaced);
        let api = match &namespace {
            // kube puts it in the URL as it is.
            Some(namespace) => {
                Api::namespaced_with(client, &target::escaped(namespace).to_string(), &resource)
            }
            None => Api::all_with(client, &resource),
        };
        let mut writer = CacheWriter {
            cache: declared.cache.open(namespace),
            declared: Arc::clone(declared),
            manager: self.applier.manager().to_owned(),
            label: Arc::clone(&self.label),
            relisted: Store::default(),
        };
        let config = watcher::Config::default().labels(&format!("{LABEL}={}", self.label));
        let wakes = watcher::watcher(api, config)
            .default_backoff()
            .map(move |event| writer.take(event));
        wakes.flat_map(|wakes| {
            stream::iter(wakes.iter().filter_map(Wake::parent).collect::<Vec<_>>())
        })
    }
}

/// Writes one kind's events into its cache.
struct CacheWriter {
    cache: watch::Sender<Cache>,
    declared: Arc<ChildKind>,
    manager: String,
    label: Arc<str>,
    /// The objects of a list that is still coming in.
    relisted: Store,
}

/// The controller of a child that has changed, in the child's namespace.
struct Wake {
    api_version: String,
    kind: String,
    namespace: Option<String>,
    name: String,
}

impl CacheWriter {
    /// The cache shows the change before any parent is woken.
    fn take(&mut self, event: watcher::Result<Event<DynamicObject>>) -> Vec<Wake> {
        let mut wakes = Vec::new();
        match event {
            Ok(Event::Init) => self.relisted = Store::default(),
            Ok(Event::InitApply(object)) => {
                drop(self.relisted.insert(name_of(&object), self.child(object)))
            }
            Ok(Event::InitDone) => {
                let relisted = std::mem::take(&mut self.relisted);
                self.cache.send_modify(|cache| {
                    let empty = Store::default();
                    let old = if let State::Filled(old) = &cache.state {
                        old
                    } else {
                        &empty
                    };
                    wakes.extend(changed(old, &relisted).chain(changed(&relisted, old)));
                    cache.state = State::Filled(relisted);
                });
            }
            Ok(Event::Apply(object)) => {
                let name = name_of(&object);
                let child = self.child(object);
                wakes.extend(Wake::of(&name, &child));
                self.update(|store| {
                    wakes.extend(
                        store
                            .insert(name.clone(), child)
                            .and_then(|old| Wake::of(&name, &old)),
                    )
                });
            }
            Ok(Event::Delete(object)) => {
                let name = name_of(&object);
                self.update(|store| {
                    wakes.extend(store.remove(&name).and_then(|old| Wake::of(&name, &old)))
                });
            }
            Err(error) => {
                tracing::warn!(kind = %self.declared.kind.kind, %error, "the watch of children failed, and will try again");
                self.cache.send_modify(|cache| {
                    if !matches!(cache.state, State::Filled(_)) {
                        cache.state = State::Failed(Arc::new(error));
                    }
                });
            }
        }
        wakes
    }

    fn update(&self, change: impl FnOnce(&mut Store)) {
        self.cache.send_modify(|cache| {
            if let State::Filled(store) = &mut cache.state {
                change(store);
            }
        });
    }

    fn child(&self, mut object: DynamicObject) -> Child {
        let kind = &self.declared.kind;
        // The server leaves these out of the items of a list.
        object.types = Some(TypeMeta {
            api_version: kind.api_version.to_string(),
            kind: kind.kind.to_string(),
        });
        Child {
            object: (self.declared.cache.parse)(&object),
            candidate: Candidate::of(kind, &object, &self.manager, &self.label),
            controller: controller_of(&object.metadata).cloned(),
            resource_version: object.metadata.resource_version,
        }
    }
}

fn name_of(object: &DynamicObject) -> Name {
    (object.namespace(), object.name_any())
}

/// A wake for each child of `store` that `other` lacks, or has at another version.
fn changed<'a>(store: &'a Store, other: &'a Store) -> impl Iterator<Item = Wake> + 'a {
    let is_changed = |(name, child): &(&Name, &Child)| {
        other
            .children
            .get(*name)
            .is_none_or(|same| same.resource_version != child.resource_version)
    };
    store
        .children
        .iter()
        .filter(is_changed)
        .filter_map(|(name, child)| Wake::of(name, child))
}

impl Wake {
    fn of((namespace, _): &Name, child: &Child) -> Option<Self> {
        let controller = child.controller.clone()?;
        Some(Self {
            api_version: controller.api_version,
            kind: controller.kind,
            namespace: namespace.clone(),
            name: controller.name,
        })
    }

    /// `None` if the controller is of another kind. Its version does not matter.
    fn parent<K: Resource<DynamicType = ()> + 'static>(&self) -> Option<ObjectRef<K>> {
        let (group, _) = split_api_version(&self.api_version);
        if self.kind != K::kind(&()) || group != K::group(&()) {
            return None;
        }
        let is_namespaced = TypeId::of::<K::Scope>() == TypeId::of::<NamespaceResourceScope>();
        let mut parent = ObjectRef::new(&self.name);
        parent.namespace = self.namespace.clone().filter(|_| is_namespaced);
        Some(parent)
    }
}
