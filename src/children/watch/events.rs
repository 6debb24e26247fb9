//! Lists and watches a collection, for ever. kube's watcher does not tell when a watch is open, goes on
//! from an old list after a refusal, and forgets its backoff before each list.

use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures::StreamExt;
use futures::stream::BoxStream;
use kube::api::{WatchEvent, WatchParams};
use kube::core::DynamicObject;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use crate::client::error::ApplyError;
use crate::client::request::Collection;

/// The jitter can double a pause.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_secs(1))
    .with_factor(3.0)
    .with_max_delay(Duration::from_secs(15))
    .without_max_times()
    .with_jitter();
/// How long rounds wait for the server to answer a request for a watch.
const OPENS_WITHIN: Duration = Duration::from_secs(2);
/// The server ends a watch after 290 seconds, so a connection that is silent for longer is dead.
const DEAD_AFTER: Duration = Duration::from_secs(295);
/// A watch that ends sooner counts as failed, so that a proxy which cuts each one causes no hot loop.
const HEALTHY_AFTER: Duration = Duration::from_secs(10);

/// What takes the events of a collection.
pub(super) trait Sink: Sync {
    /// What it keeps of a list.
    type List: Default + Send;

    /// Whether it needs the objects, and not only their names as they change.
    const NEEDS_OBJECTS: bool;

    fn add(&self, list: &mut Self::List, object: DynamicObject);

    /// `Break` ends the watch.
    fn take(&self, event: Event<Self::List>) -> ControlFlow<()>;
}

pub(super) enum Event<L> {
    /// A list has ended at this resourceVersion. `is_watched` says that a watch from there is open.
    Listed {
        list: L,
        version: String,
        is_watched: bool,
    },
    NotServed,
    /// The watch has run its time, and the next is being opened.
    Renewing,
    Renewed,
    /// Changes may go unseen from now on.
    Interrupted,
    Changed(DynamicObject),
    Deleted(DynamicObject),
    Bookmark(String),
}

enum End {
    /// The sink has had enough.
    Stopped,
    NotServed,
    Failed(ApplyError),
}

/// `retry_now` cuts a pause short.
pub(super) async fn follow(collection: &Collection<'_>, sink: &impl Sink, retry_now: &Notify) {
    let mut pauses = PAUSES.build();
    loop {
        let mut was_healthy = false;
        let event = match list_and_watch(collection, sink, &mut was_healthy).await {
            End::Stopped => return,
            End::NotServed => Event::NotServed,
            End::Failed(error) => {
                tracing::warn!(%error, "the watch of children failed, and will start again");
                Event::Interrupted
            }
        };
        if sink.take(event).is_break() {
            return;
        }
        if was_healthy {
            pauses = PAUSES.build();
        }
        drop(timeout(pauses.next().unwrap_or(DEAD_AFTER), retry_now.notified()).await);
    }
}

async fn list_and_watch<S: Sink>(
    collection: &Collection<'_>,
    sink: &S,
    was_healthy: &mut bool,
) -> End {
    let failed = |cause: &str| End::Failed(collection.failed(kube::Error::Service(cause.into())));
    let tell = |event| sink.take(event).is_break();
    let mut list = S::List::default();
    let listed = async {
        match S::NEEDS_OBJECTS {
            true => collection.list(|object| sink.add(&mut list, object)).await,
            false => collection.version().await,
        }
    };
    let mut version = match timeout(DEAD_AFTER, listed).await {
        Ok(Ok(Some(version))) => version,
        Ok(Ok(None)) => return End::NotServed,
        Ok(Err(error)) => return End::Failed(error),
        Err(_) => return failed("the list was not answered"),
    };
    let mut list = Some(list);
    loop {
        let from = version.clone();
        let mut opening = pin!(open::<S>(collection, &from));
        let opened = match timeout(OPENS_WITHIN, &mut opening).await {
            Ok(opened) => opened,
            Err(_) if tell(Event::Interrupted) => return End::Stopped,
            Err(_) => match timeout(DEAD_AFTER, opening).await {
                Ok(opened) => opened,
                Err(_) => return failed("the watch was not answered"),
            },
        };
        let event = match (list.take(), opened.is_ok()) {
            (Some(list), is_watched) => Event::Listed {
                list,
                version: version.clone(),
                is_watched,
            },
            (None, true) => Event::Renewed,
            (None, false) => Event::Interrupted,
        };
        if tell(event) {
            return End::Stopped;
        }
        let mut events = match opened {
            Ok(events) => events,
            Err(error) => return End::Failed(error),
        };
        let start = Instant::now();
        let error = loop {
            let event = match timeout(DEAD_AFTER, events.next()).await {
                Ok(Some(Ok(WatchEvent::Added(object) | WatchEvent::Modified(object)))) => {
                    Event::Changed(object)
                }
                Ok(Some(Ok(WatchEvent::Deleted(object)))) => Event::Deleted(object),
                Ok(Some(Ok(WatchEvent::Bookmark(bookmark)))) => {
                    Event::Bookmark(bookmark.metadata.resource_version)
                }
                Ok(Some(Ok(WatchEvent::Error(status)))) => break Some(kube::Error::Api(status)),
                Ok(Some(Err(error))) => break Some(error),
                Ok(None) | Err(_) => break None,
            };
            version = event.version().map_or(version, str::to_owned);
            if tell(event) {
                return End::Stopped;
            }
        };
        let is_healthy = start.elapsed() >= HEALTHY_AFTER;
        *was_healthy |= is_healthy;
        match error {
            Some(error) => return End::Failed(collection.failed(error)),
            None if !is_healthy => return failed("the watch ended at once"),
            None if tell(Event::Renewing) => return End::Stopped,
            None => {}
        }
    }
}

async fn open<S: Sink>(
    collection: &Collection<'_>,
    version: &str,
) -> Result<BoxStream<'static, kube::Result<WatchEvent<DynamicObject>>>, ApplyError> {
    let params = WatchParams::default().labels(collection.selector);
    let request = match S::NEEDS_OBJECTS {
        true => collection.request()?.watch(&params, version),
        false => collection.request()?.watch_metadata(&params, version),
    };
    let request = request.map_err(|error| collection.failed(kube::Error::BuildRequest(error)))?;
    let events = collection
        .client
        .request_events::<DynamicObject>(request)
        .await;
    let events = events.map_err(|error| collection.failed(error))?;
    Ok(events.boxed())
}

impl<L> Event<L> {
    fn version(&self) -> Option<&str> {
        match self {
            Self::Changed(object) | Self::Deleted(object) => {
                object.metadata.resource_version.as_deref()
            }
            Self::Bookmark(version) => Some(version),
            _ => None,
        }
    }
}
