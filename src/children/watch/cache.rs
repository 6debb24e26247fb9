//! The cache of one kind's children, indexed by parent. A reflector has no such index.

use std::any::Any;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::core::DynamicObject;
use kube::runtime::watcher;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::children::parent::Candidate;
use crate::client::error::ApplyError;
use crate::schema::Kind;

type AnyObject = Arc<dyn Any + Send + Sync>;
/// The namespace and the name.
pub(crate) type Name = (Option<String>, String);

/// Where the rounds of a kind find its cache, while a controller runs one.
pub(crate) struct CacheHandle {
    /// `None` for an object that the kind's Rust type cannot read. One such must not stop the watch.
    pub parse: fn(&DynamicObject) -> Option<AnyObject>,
    cache: Mutex<Option<watch::Receiver<Cache>>>,
}

pub(crate) struct Cache {
    /// The one namespace that it covers.
    namespace: Option<Arc<str>>,
    pub state: State,
}

pub(crate) enum State {
    Filling,
    /// The watch keeps trying.
    Failed(Arc<watcher::Error>),
    Filled(Store),
}

#[derive(Default)]
pub(crate) struct Store {
    pub children: HashMap<Name, Child>,
    by_parent: HashMap<String, BTreeSet<Name>>,
}

pub(crate) struct Child {
    pub object: Option<AnyObject>,
    pub resource_version: Option<String>,
    pub controller: Option<OwnerReference>,
    pub candidate: Option<Candidate>,
}

impl CacheHandle {
    pub fn of<K: DeserializeOwned + Send + Sync + 'static>() -> Self {
        let parse = |object: &DynamicObject| {
            let typed: K = serde_json::to_value(object)
                .and_then(serde_json::from_value)
                .ok()?;
            Some(Arc::new(typed) as AnyObject)
        };
        Self {
            parse,
            cache: Mutex::default(),
        }
    }

    /// Starts a new cache, which serves for as long as the sender lives.
    pub fn open(&self, namespace: Option<Arc<str>>) -> watch::Sender<Cache> {
        let (sender, receiver) = watch::channel(Cache {
            namespace,
            state: State::Filling,
        });
        *self.cache.lock().unwrap_or_else(PoisonError::into_inner) = Some(receiver);
        sender
    }

    /// Waits for the cache to fill, and looks into it. `None` if no running cache covers the namespace.
    pub async fn read<T>(
        &self,
        kind: &Kind<'_>,
        namespace: Option<&str>,
        look: impl FnOnce(&Store) -> T,
    ) -> Result<Option<T>, ApplyError> {
        let receiver = self
            .cache
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        let covers =
            |cache: &Cache| cache.namespace.is_none() || cache.namespace.as_deref() == namespace;
        let is_of_use = |receiver: &watch::Receiver<Cache>| {
            receiver.has_changed().is_ok() && covers(&receiver.borrow())
        };
        let Some(mut receiver) = receiver.filter(is_of_use) else {
            return Ok(None);
        };
        let Ok(cache) = receiver
            .wait_for(|cache| !matches!(cache.state, State::Filling))
            .await
        else {
            return Ok(None);
        };
        match &cache.state {
            State::Filled(store) => Ok(Some(look(store))),
            State::Failed(error) => Err(ApplyError::request(
                kind.id(namespace, None),
                cause_of(error),
            )),
            State::Filling => Ok(None),
        }
    }
}

/// The server's own answer if there is one, since that tells whether a retry can help.
fn cause_of(error: &Arc<watcher::Error>) -> kube::Error {
    match std::error::Error::source(&**error).and_then(|source| source.downcast_ref()) {
        Some(kube::Error::Api(status)) => kube::Error::Api(status.clone()),
        _ => kube::Error::Service(Box::new(Arc::clone(error))),
    }
}

impl Store {
    pub fn get<K: Send + Sync + 'static>(
        &self,
        namespace: Option<&str>,
        name: &str,
    ) -> Option<Arc<K>> {
        let child = self
            .children
            .get(&(namespace.map(str::to_owned), name.to_owned()))?;
        child.object.clone()?.downcast().ok()
    }

    pub fn children_of(&self, parent_uid: &str) -> Vec<Candidate> {
        let names = self.by_parent.get(parent_uid).into_iter().flatten();
        names
            .filter_map(|name| self.children.get(name)?.candidate.clone())
            .collect()
    }

    /// Gives back the child that had the name.
    pub fn insert(&mut self, name: Name, child: Child) -> Option<Child> {
        let previous = self.remove(&name);
        if let Some(controller) = &child.controller {
            self.by_parent
                .entry(controller.uid.clone())
                .or_default()
                .insert(name.clone());
        }
        self.children.insert(name, child);
        previous
    }

    pub fn remove(&mut self, name: &Name) -> Option<Child> {
        let child = self.children.remove(name)?;
        if let Some(controller) = &child.controller
            && let Some(siblings) = self.by_parent.get_mut(&controller.uid)
        {
            siblings.remove(name);
            if siblings.is_empty() {
                self.by_parent.remove(&controller.uid);
            }
        }
        Some(child)
    }
}
