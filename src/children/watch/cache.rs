//! One kind's cache while it runs: its tasks, who it wakes, and what a round asks of it.

use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use futures::{Stream, stream};
use kube::Resource;
use kube::core::ObjectMeta;
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Wake;
use super::store::{State, Store};
use super::taken::AnyObject;
use super::tasks::{Content, Labelled, Shared, Unlabelled};
use crate::children::child::{Child, Name};
use crate::children::label::Labelling;
use crate::children::parent::{ControlledBy, Parent};
use crate::children::{ChildKind, Children};
use crate::client::applied::Applied;
use crate::client::error::ApplyError;
use crate::client::request::{Call, lock};

/// After this a round fails, and is woken when the cache has filled.
const FILLS_WITHIN: Duration = Duration::from_secs(15);

/// Where rounds find a kind's running caches. Clones of a `Children` can differ in their namespace.
#[derive(Default)]
pub(in crate::children) struct Caches(Mutex<Vec<Weak<Cache>>>);

/// Its tasks end when the last controller and the last round have let go of it.
pub(in crate::children) struct Cache {
    shared: Arc<Shared>,
    tasks: Mutex<JoinSet<()>>,
}

impl Caches {
    pub(super) fn find(&self, namespace: Option<&str>) -> Option<Arc<Cache>> {
        running_in(&lock(&self.0), namespace)
    }
}

fn running_in(caches: &[Weak<Cache>], namespace: Option<&str>) -> Option<Arc<Cache>> {
    caches
        .iter()
        .filter_map(Weak::upgrade)
        .find(|cache| cache.shared.namespace.as_deref() == namespace)
}

impl Cache {
    /// Starts the cache unless it runs, and keeps it running for as long as the stream lives.
    ///
    /// It runs in a task, since a controller stops polling the stream when it begins to shut down.
    pub(super) fn subscribe(
        children: &Children,
        declared: &ChildKind,
    ) -> impl Stream<Item = Wake> + use<> {
        let namespace = children.namespace_to_watch(declared);
        let mut caches = lock(&declared.caches.0);
        let cache = running_in(&caches, namespace).unwrap_or_else(|| {
            let shared = Arc::new(Shared {
                client: children.applier.client().clone(),
                kind: declared.kind.clone(),
                namespace: namespace.map(str::to_owned),
                label: Arc::clone(&children.label),
                state: watch::Sender::default(),
                content: Mutex::default(),
                list_now: Notify::new(),
            });
            let cache = Arc::new(Self {
                tasks: Mutex::new(JoinSet::from_iter([Labelled(Arc::clone(&shared)).follow()])),
                shared,
            });
            caches.retain(|other| other.strong_count() > 0);
            caches.push(Arc::downgrade(&cache));
            cache
        });
        let (controller, mut wakes) = mpsc::unbounded_channel();
        lock(&cache.shared.content).controllers.push(controller);
        stream::poll_fn(move |context| {
            let _running = &cache;
            wakes.poll_recv(context)
        })
    }

    /// Looks into the store, of which there is none if the kind is not served. `None` if only the server can tell.
    pub async fn read<T>(
        &self,
        look: impl FnOnce(Option<&Store>) -> T,
    ) -> Result<Option<T>, ApplyError> {
        let (state, content) = self.opened().await?;
        Ok(match state {
            State::Current => Some(look(Some(&content.store))),
            State::NotServed => Some(look(None)),
            State::Opening | State::Interrupted => None,
        })
    }

    /// A current copy of the call's object if there is one, and what is to be told of the apply's result.
    pub async fn before_apply<'a, K>(
        &'a self,
        call: &Call<'_>,
        parent: &'a Parent,
    ) -> Result<(Option<Arc<K>>, Applying<'a>), ApplyError>
    where
        K: DeserializeOwned + Send + Sync + 'static,
    {
        let name = (
            call.target.namespace.map(str::to_owned),
            call.target.name.to_owned(),
        );
        let (state, mut content) = self.opened().await?;
        let child = content
            .store
            .get(&name)
            .filter(|_| state == State::Current)
            .cloned();
        let is_ours = child.as_ref().is_some_and(|child| child.is_of(&parent.uid));
        let (serial, unlabelled) = (!is_ours)
            .then(|| content.taken.ask(&name, parent.id()))
            .unzip();
        drop(content);
        let copy = match &child {
            Some(child) => child.object(call).ok(),
            None => unlabelled.flatten().and_then(|copy| copy.downcast().ok()),
        };
        Ok((
            copy,
            Applying {
                cache: self,
                parent,
                name,
                serial,
                child,
            },
        ))
    }

    async fn opened(&self) -> Result<(State, MutexGuard<'_, Content>), ApplyError> {
        let Shared { state, content, .. } = &*self.shared;
        if *state.borrow() == State::Opening {
            // Boxed, so that a round with open caches pays for none of it.
            Box::pin(self.wait_until_opened()).await?;
        }
        let content = lock(content);
        Ok((*state.borrow(), content))
    }

    async fn wait_until_opened(&self) -> Result<(), ApplyError> {
        let mut changes = self.shared.state.subscribe();
        let opened = changes.wait_for(|state| *state != State::Opening);
        timeout(FILLS_WITHIN, opened).await.map(drop).map_err(|_| {
            let cause = kube::Error::Service("the cache of this kind has not filled yet".into());
            self.shared.collection("").failed(cause)
        })
    }
}

/// An apply that the cache is to hear the end of.
pub(in crate::children) struct Applying<'a> {
    cache: &'a Cache,
    parent: &'a Parent,
    name: Name,
    /// Set while the parent has asked for the name.
    serial: Option<u64>,
    /// What the store had of that name.
    child: Option<Arc<Child>>,
}

impl Applying<'_> {
    /// Returns what the store had of the name before the apply.
    pub fn after_apply<K: Resource + Send + Sync + 'static>(
        mut self,
        call: &Call<'_>,
        applied: &Result<Applied<Arc<K>>, ApplyError>,
    ) -> Option<Arc<Child>> {
        let object = applied.as_ref().ok().map(|applied| &applied.object);
        self.note(
            call,
            object.map(|object| (object.meta(), object.clone() as AnyObject)),
        );
        self.child.take()
    }

    /// `applied` is `None` after a failure.
    fn note(&mut self, call: &Call<'_>, applied: Option<(&ObjectMeta, AnyObject)>) {
        let shared = &self.cache.shared;
        let mut content = lock(&shared.content);
        if applied.is_some() && *shared.state.borrow() == State::NotServed {
            shared.state.send_replace(State::Interrupted);
            shared.list_now.notify_one();
        }
        match applied {
            Some((object, _)) if self.parent.controlled_by(object) == ControlledBy::Parent => {
                let version = object.resource_version.as_ref();
                let version = version
                    .and_then(|version| version.parse().ok())
                    .unwrap_or(0);
                return content
                    .store
                    .await_version(&self.parent.uid, &self.name, version);
            }
            // A failure may end when the object that was found changes or goes.
            None if call.progress.before().is_none() => return,
            _ => {}
        }
        // If the store had it for ours, the event that shows otherwise is on its way.
        let Some(serial) = self.serial.take().filter(|_| self.child.is_none()) else {
            return;
        };
        if let Some((object, copy)) = applied
            && shared.label.on(object) == Labelling::Absent
        {
            content.taken.keep(&self.name, serial, copy);
        }
        if !std::mem::replace(&mut content.taken.is_followed, true) {
            let mut tasks = lock(&self.cache.tasks);
            while tasks.try_join_next().is_some() {}
            tasks.spawn(Unlabelled(Arc::clone(shared)).follow());
        }
    }
}

impl Drop for Applying<'_> {
    fn drop(&mut self) {
        if self.serial.is_some() {
            lock(&self.cache.shared.content)
                .taken
                .withdraw(&self.name, &self.parent.id());
        }
    }
}
