//! The handle that a test holds, and the service behind its clients.

use std::convert::Infallible;
use std::fmt;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures::future::{self, Either, FutureExt};
use futures::stream::{self, BoxStream, StreamExt};
use http::header::{CONTENT_TYPE, WARNING};
use http::{HeaderValue, Response, StatusCode};
use http_body::Frame;
use http_body_util::StreamBody;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::jiff::Timestamp;
use kube::client::Body;
use kube::{Client, Resource};
use serde::de::DeserializeOwned;

use super::Request;
use super::failure::Failure;
use super::log::Log;
use super::server::{Answer, Content, Server, Watch};

/// A Kubernetes API server in memory, with a real field manager. It needs no process, port or download.
///
/// Built-in kinds get their defaults, their immutable fields and the common part of their
/// validation, so a real server may still refuse an object that this one takes. **It runs no CEL,
/// webhooks or RBAC.** Test what depends on those on a real server. Any other request that it cannot
/// answer rightly gets a 501 that says why.
///
/// Like envtest, it starts with no controllers. [`with_garbage_collector`](Self::with_garbage_collector)
/// adds those that finish a deletion, and [`make_ready`](Self::make_ready) reports for those that
/// run workloads.
///
/// It serves every built-in kind and the CRDs that you [install](Self::install), to any kube `Api`,
/// watcher or controller. It starts with the namespace `default`. Clones share one cluster, and
/// separate clusters share nothing. The same requests always get the same uids and resourceVersions.
///
/// ```
/// use kube_apply::Applier;
/// use kube_apply::api::core::v1::ConfigMapApply;
/// use kube_apply::testing::FakeCluster;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let cluster = FakeCluster::new();
/// let settings = |mode| ConfigMapApply::new("settings", "default").with_data([("mode", mode)]);
/// Applier::new(cluster.client(), "ours")?.apply(&settings("fast")).await?;
///
/// let theirs = Applier::new(cluster.client(), "theirs")?;
/// assert!(theirs.apply(&settings("safe")).await.is_err()); // a conflict
/// assert_eq!(cluster.writes().len(), 2);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct FakeCluster(Arc<Shared>);

/// Each part has its own lock, so that a fault's predicate can look at the cluster.
struct Shared {
    server: Mutex<Server>,
    requests: Mutex<Log>,
    /// Apart from the reads, which would push them out.
    writes: Mutex<Log>,
    faults: Mutex<Vec<Fault>>,
}

struct Fault {
    matches: Box<dyn FnMut(&Request) -> bool + Send>,
    code: u16,
}

pub(super) type Frames = StreamBody<BoxStream<'static, Result<Frame<Bytes>, Infallible>>>;

impl FakeCluster {
    /// A cluster that holds only the namespace `default`.
    pub fn new() -> Self {
        Self(Arc::new(Shared {
            server: Mutex::new(Server::new()),
            requests: Mutex::default(),
            writes: Mutex::default(),
            faults: Mutex::default(),
        }))
    }

    /// Turns on the controllers that finish a deletion, for this cluster and its clones.
    ///
    /// - An object is deleted once its last owner has gone. `Foreground` and `Orphan` deletions end.
    /// - A deleted Namespace loses its objects, Pods first, and goes after the last.
    /// - A deleted claim goes once no Pod uses it, and a deleted volume once it is not bound. A Pod
    ///   uses its claims while it has a `nodeName` or is `Running`.
    ///
    /// They act before the next request is answered, also on the objects that are already there, and
    /// their writes are not counted as requests. As on a real cluster, an object is never collected
    /// while it names an owner whose kind is not served, or is cluster-scoped and names a namespaced
    /// owner. There is no kubelet, so a Pod with a `nodeName` stays until it is deleted with no grace.
    #[must_use]
    pub fn with_garbage_collector(self) -> Self {
        self.change(Server::start_collector);
        self
    }

    /// A client whose default namespace is `default`. It does not retry.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime, which every kube client needs.
    pub fn client(&self) -> Client {
        let cluster = self.clone();
        let service = tower::service_fn(move |request| cluster.clone().respond(request));
        Client::new(service, "default")
    }

    /// Installs or updates a CRD, whose kind is served at once. This is not counted as a request.
    ///
    /// # Errors
    ///
    /// With the server's `Status`, if the CRD is invalid.
    pub fn install(&self, crd: &CustomResourceDefinition) -> kube::Result<()> {
        let Err(failure) = self.change(|server| server.install(crd)) else {
            return Ok(());
        };
        let status = serde_json::from_value(failure.to_json()).map_err(kube::Error::SerdeError)?;
        Err(kube::Error::Api(status))
    }

    /// Gives every workload, Job, claim, budget and load balancer the status of one that is done.
    ///
    /// That covers Deployments, StatefulSets, DaemonSets, ReplicaSets, ReplicationControllers, Pods,
    /// Jobs, PersistentVolumeClaims, PodDisruptionBudgets, Ingresses and Services of the type
    /// `LoadBalancer`. It creates no Pods or volumes. Call it again after a spec has changed.
    ///
    /// The manager `kube-controller-manager` updates each status, which is not counted as a request.
    /// A second call changes nothing. It leaves alone an object that is being deleted, a Job or a Pod
    /// that has failed or succeeded, and a status of yours from which the server allows no such change.
    pub fn make_ready(&self) {
        self.change(Server::make_ready);
    }

    /// The objects of a kind in all namespaces, in the order of a list. This is not counted as a request.
    ///
    /// A kind that is not served has none. An object that `K` cannot read is left out; ask for
    /// [`DeserializeGuard<K>`](kube::core::DeserializeGuard) to get its error instead. So is one that
    /// is stored in a version from which the fake cannot convert it.
    pub fn objects<K>(&self) -> Vec<K>
    where
        K: Resource<DynamicType = ()> + DeserializeOwned,
    {
        let objects = lock(&self.0.server).objects(&K::api_version(&()), &K::plural(&()));
        objects
            .into_iter()
            .filter_map(|object| serde_json::from_value(object).ok())
            .collect()
    }

    /// The requests so far, oldest first.
    ///
    /// Only the latest 10,000 are kept, and fewer if their bodies exceed 32 MiB.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.0.requests).to_vec()
    }

    /// The [writing](Request::is_write) requests so far, with those that failed or changed nothing.
    ///
    /// They have the same bounds as [`requests`](Self::requests), and reads do not count towards them.
    /// Two results are equal only if no write came between them, so compare them, not their lengths.
    pub fn writes(&self) -> Vec<Request> {
        lock(&self.0.writes).to_vec()
    }

    /// Refuses the next request that matches with this HTTP status, from 400 to 599. It has no effect.
    ///
    /// Each call fails one request. If several match it, the earliest is used up.
    pub fn fail_next(&self, matches: impl FnMut(&Request) -> bool + Send + 'static, code: u16) {
        let matches = Box::new(matches);
        lock(&self.0.faults).push(Fault { matches, code });
    }

    /// Sets the time that the server writes into objects.
    ///
    /// The clock starts at 2026-01-01T00:00:00Z, and only this method or a
    /// [`Simulation`](super::Simulation) moves it.
    pub fn set_time(&self, time: Timestamp) {
        lock(&self.0.server).set_time(time);
    }

    /// Lets the collector finish before anybody else sees the server.
    fn change<T>(&self, change: impl FnOnce(&mut Server) -> T) -> T {
        let mut server = lock(&self.0.server);
        let result = change(&mut server);
        server.collect();
        result
    }

    pub(super) fn server(&self) -> MutexGuard<'_, Server> {
        lock(&self.0.server)
    }

    async fn respond(self, request: http::Request<Body>) -> kube::Result<Response<Frames>> {
        Ok(self.response(self.answer(&Request::read(request).await?)))
    }

    pub(super) fn answer(&self, request: &Request) -> Answer {
        lock(&self.0.requests).push(request.clone());
        if request.is_write() {
            lock(&self.0.writes).push(request.clone());
        }
        let outcome = match self.take_fault(request) {
            Some(failure) => Err(failure),
            None => self.change(|server| server.answer(request)),
        };
        outcome.unwrap_or_else(Answer::from)
    }

    pub(super) fn response(&self, answer: Answer) -> Response<Frames> {
        let (content_type, chunks) = match answer.content {
            Content::Json(json) => ("application/json", stream::iter([json]).boxed()),
            Content::Text(text) => (
                "text/plain; charset=utf-8",
                stream::iter([text.into()]).boxed(),
            ),
            Content::Watch(watch) => ("application/json", self.clone().events(*watch)),
        };
        let frames = chunks.map(|chunk| Ok(Frame::data(chunk.into())));
        let mut response = Response::new(StreamBody::new(frames.boxed()));
        *response.status_mut() = answer.code;
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        for warning in answer.warnings {
            if let Ok(value) = format!("299 - {warning:?}").try_into() {
                headers.append(WARNING, value);
            }
        }
        response
    }

    fn take_fault(&self, request: &Request) -> Option<Failure> {
        let mut faults = lock(&self.0.faults);
        let Fault { code, .. } = faults
            .extract_if(.., |fault| (fault.matches)(request))
            .next()?;
        Some(match StatusCode::from_u16(code) {
            Ok(status) if (400..600).contains(&code) => {
                Failure::new(status, "injected by FakeCluster::fail_next")
            }
            _ => Failure::unclassified(format_args!(
                "FakeCluster::fail_next needs a status from 400 to 599, and was given {code}"
            )),
        })
    }

    /// The lines of a watch. They are made when the client asks for them, so no task runs.
    fn events(self, watch: Watch) -> BoxStream<'static, Vec<u8>> {
        let timeout = match watch.timeout_seconds {
            0 => future::pending().boxed(),
            seconds => tokio::time::sleep(Duration::from_secs(seconds)).boxed(),
        };
        let writes = lock(&self.0.server).subscribe();
        let state = (self, watch, writes, timeout);
        let lines = stream::unfold(state, async |mut state| {
            let (cluster, watch, writes, timeout) = &mut state;
            loop {
                let lines = watch.advance(&lock(&cluster.0.server))?;
                if !lines.is_empty() {
                    return Some((lines, state));
                }
                if let Either::Left(_) = future::select(&mut *timeout, pin!(writes.changed())).await
                {
                    return None;
                }
            }
        });
        lines.fuse().boxed()
    }
}

/// A predicate that panics has failed its own request, and need not fail the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Default for FakeCluster {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for FakeCluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FakeCluster").finish_non_exhaustive()
    }
}
