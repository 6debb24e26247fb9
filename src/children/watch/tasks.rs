//! A cache's two tasks, and what they make of their events.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use kube::Client;
use kube::core::DynamicObject;
use tokio::sync::{Notify, mpsc, watch};

use super::Wake;
use super::events::{self, Event, Sink};
use super::store::{State, Store};
use super::taken::Taken;
use crate::children::child::{Child, name_of};
use crate::children::label::{LABEL, Label};
use crate::client::request::{Collection, lock};
use crate::schema::Kind;

/// What a cache shares with its tasks.
pub(super) struct Shared {
    pub client: Client,
    pub kind: Kind<'static>,
    /// The one namespace that it covers.
    pub namespace: Option<String>,
    pub label: Arc<Label>,
    /// Changed only under the lock of `content`.
    pub state: watch::Sender<State>,
    pub content: Mutex<Content>,
    pub list_now: Notify,
}

#[derive(Default)]
pub(super) struct Content {
    pub store: Store,
    pub taken: Taken,
    /// What the last list said. An apply that succeeds all the same must not lead to a wake, and so to the next.
    was_not_served: bool,
    pub controllers: Vec<mpsc::UnboundedSender<Wake>>,
}

impl Shared {
    pub fn collection<'a>(&'a self, selector: &'a str) -> Collection<'a> {
        Collection {
            client: &self.client,
            kind: &self.kind,
            namespace: self.namespace.as_deref(),
            selector,
        }
    }
}

impl Content {
    fn wake(&mut self, wakes: impl IntoIterator<Item = Wake>) {
        for wake in wakes {
            self.controllers
                .retain(|controller| controller.send(wake.clone()).is_ok());
        }
    }
}

/// Follows the objects that have our label.
pub(super) struct Labelled(pub Arc<Shared>);

impl Labelled {
    pub async fn follow(self) {
        let selector = self.0.label.selector();
        events::follow(&self.0.collection(&selector), &self, &self.0.list_now).await;
    }
}

impl Sink for Labelled {
    type List = Store;

    const NEEDS_OBJECTS: bool = true;

    fn add(&self, list: &mut Store, object: DynamicObject) {
        list.insert(Child::new(&self.0.kind, object, &self.0.label));
    }

    fn take(&self, event: Event<Store>) -> ControlFlow<()> {
        let Shared {
            kind, label, state, ..
        } = &*self.0;
        let mut content = lock(&self.0.content);
        let is_deleted = matches!(event, Event::Deleted(_));
        match event {
            Event::Listed {
                list,
                version,
                is_watched,
            } => {
                content.store.replace(list, &version);
                content.was_not_served = false;
                state.send_replace(if is_watched {
                    State::Current
                } else {
                    State::Interrupted
                });
                // A round may have read anything meanwhile, even a child that is in neither list.
                content.taken.all_changed();
                content.wake([Wake::All]);
            }
            Event::NotServed => {
                content.store = Store::default();
                state.send_replace(State::NotServed);
                if !std::mem::replace(&mut content.was_not_served, true) {
                    content.wake([Wake::All]);
                }
            }
            Event::Renewing => drop(state.send_replace(State::Opening)),
            Event::Renewed => drop(state.send_replace(State::Current)),
            Event::Interrupted => drop(state.send_replace(State::Interrupted)),
            Event::Bookmark(version) => content.store.reach_all(&version),
            Event::Changed(object) | Event::Deleted(object) => {
                let (name, version) = (
                    name_of(&object.metadata),
                    object.metadata.resource_version.clone(),
                );
                let child = (!is_deleted).then(|| Child::new(kind, object, label));
                let mut wakes = content.store.update(&name, child, version.as_deref());
                wakes.extend(content.taken.changed(&name));
                wakes.dedup();
                content.wake(wakes);
            }
        }
        ControlFlow::Continue(())
    }
}

/// The task's runtime can end before that of another controller.
impl Drop for Labelled {
    fn drop(&mut self) {
        _ = self.take(Event::Interrupted);
    }
}

/// Follows the names of the objects that lack our label, for as long as one has a name that a parent wants.
pub(super) struct Unlabelled(pub Arc<Shared>);

impl Unlabelled {
    pub async fn follow(self) {
        let selector = format!("{LABEL}!={}", self.0.label.value);
        events::follow(&self.0.collection(&selector), &self, &Notify::new()).await;
    }
}

impl Sink for Unlabelled {
    type List = ();

    const NEEDS_OBJECTS: bool = false;

    fn add(&self, (): &mut (), _: DynamicObject) {}

    fn take(&self, event: Event<()>) -> ControlFlow<()> {
        let mut content = lock(&self.0.content);
        let taken = &mut content.taken;
        let wakes = match event {
            Event::Listed { is_watched, .. } => {
                taken.is_current = is_watched;
                taken.all_changed()
            }
            Event::Changed(object) | Event::Deleted(object) => {
                taken.changed(&name_of(&object.metadata))
            }
            Event::Bookmark(_) => Vec::new(),
            Event::Renewed => {
                taken.is_current = true;
                Vec::new()
            }
            Event::Renewing | Event::NotServed if taken.is_empty() => {
                (taken.is_followed, taken.is_current) = (false, false);
                return ControlFlow::Break(());
            }
            Event::Renewing | Event::NotServed | Event::Interrupted => {
                taken.is_current = false;
                Vec::new()
            }
        };
        content.wake(wakes);
        ControlFlow::Continue(())
    }
}
