//! From a request to its answer. Nothing here waits or does I/O.

mod body;
mod checks;
mod collector;
mod commit;
mod controller;
mod decode;
mod delete;
mod identity;
mod install;
mod list;
mod options;
mod patch;
mod propose;
mod ready;
mod route;
mod scale;
mod spelling;
mod strategic;
mod watch;
mod write;

use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use self::collector::Collector;
pub(super) use self::controller::MANAGER as CONTROLLER_MANAGER;
use self::route::{Route, Target};
pub(super) use self::watch::Watch;
use super::Request;
use super::builtin::Allocations;
use super::catalog::{Catalog, Resource};
use super::failure::{Failure, Result};
use super::json::{text, to_text};
use super::object::{Form, Object};
use super::store::Store;

/// 2026-01-01T00:00:00Z.
const START: Timestamp = Timestamp::constant(1_767_225_600, 0);
const NAMESPACES: &str = "namespaces";
const SERVICES: &str = "services";

pub(super) struct Server {
    catalog: Catalog,
    store: Store,
    collector: Collector,
    allocations: Allocations,
    now: Timestamp,
    /// How many uids have been given out.
    uids: u64,
}

pub(super) struct Answer {
    pub code: StatusCode,
    pub content: Content,
    pub warnings: Vec<String>,
}

pub(super) enum Content {
    Json(Vec<u8>),
    Text(String),
    Watch(Box<Watch>),
}

impl Answer {
    fn new(code: StatusCode, body: impl Serialize) -> Self {
        Self::of(code, Content::Json(to_text(&body).into()))
    }

    fn of(code: StatusCode, content: Content) -> Self {
        Self {
            code,
            content,
            warnings: Vec::new(),
        }
    }

    fn ok(body: impl Serialize) -> Self {
        Self::new(StatusCode::OK, body)
    }
}

impl From<Failure> for Answer {
    fn from(failure: Failure) -> Self {
        match failure.as_plain_text() {
            Some(text) => Self::of(failure.code, Content::Text(format!("{text}\n"))),
            None => Self::new(failure.code, failure.to_json()),
        }
    }
}

impl Server {
    pub fn new() -> Self {
        let mut server = Self {
            catalog: Catalog::default(),
            store: Store::new(),
            collector: Collector::default(),
            allocations: Allocations::default(),
            now: START,
            uids: 0,
        };
        server.add_namespace("default");
        server
    }

    pub fn set_time(&mut self, now: Timestamp) {
        self.now = now;
    }

    pub fn pass_time(&mut self, time: Duration) {
        self.now = self.now.checked_add(time).unwrap_or(self.now);
    }

    /// Makes all that the server chooses differ from what it would be.
    pub fn shift(&mut self) {
        self.uids += 1 << 20;
        self.store.skip_revisions(1 << 20);
        self.allocations.skip(1000);
        self.pass_time(Duration::from_secs(99_999));
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// At the version in which the object is stored, if that is served.
    pub fn resource_of(&self, collection: &str, object: &Object) -> Option<&Arc<Resource>> {
        let stored_at = text(&object.content["apiVersion"]);
        self.catalog
            .all()
            .filter(|resource| resource.collection == collection)
            .min_by_key(|resource| resource.api_version != stored_at)
    }

    pub fn subscribe(&self) -> tokio::sync::watch::Receiver<()> {
        self.store.subscribe()
    }

    /// The objects of a kind, as a get at this version would show each.
    pub fn objects(&self, api_version: &str, plural: &str) -> Vec<Value> {
        let Some(resource) = self.catalog.find(api_version, plural) else {
            return Vec::new();
        };
        self.store
            .objects(&resource.collection)
            .filter_map(|stored| resource.read(stored).ok())
            .map(|object| json!(object.shown(Form::Whole)))
            .collect()
    }

    pub fn answer(&mut self, request: &Request) -> Result<Answer> {
        let method = request.method().as_str();
        if !matches!(method, "GET" | "POST" | "PUT" | "PATCH" | "DELETE") {
            return Err(Failure::not_modelled(format_args!("the method {method}")));
        }
        let target = match route::of(request, &self.catalog)? {
            Route::Objects(target) => target,
            Route::Document(json) if method == "GET" => {
                return Ok(Answer::ok(json));
            }
            Route::Document(_) => return Err(Failure::not_modelled("a write to discovery")),
        };
        let is_collection = target.name.is_empty();
        let is_scoped = !target.resource.is_namespaced || !target.namespace.is_empty();
        let is_custom = target.resource.is_custom();
        match (method, is_collection) {
            ("GET", true) if request.flag("watch") == Some(true) => self.watch(request, target),
            ("GET", true) => self.list(request, &target),
            ("GET", false) => self.get(request, &target),
            _ if !is_scoped && is_custom => Err(Failure::no_such_page()),
            _ if !is_scoped => Err(Failure::method_not_allowed()),
            ("POST", true) | ("PUT" | "PATCH", false) => self.write(request, &target),
            ("DELETE", true) if !target.resource.is("Namespace") => {
                self.delete_collection(request, &target)
            }
            ("DELETE", false) if target.subresource.is_empty() => self.delete(request, &target),
            ("PUT" | "PATCH", true) if is_custom => {
                Err(Failure::bad_request("name must be provided"))
            }
            ("POST", false) if is_custom && target.subresource.is_empty() => {
                Err(Failure::not_modelled("a create at an object's own path"))
            }
            _ => Err(Failure::method_not_allowed()),
        }
    }

    fn get(&self, request: &Request, target: &Target) -> Result<Answer> {
        self.reached_revision(request)?;
        let stored = self.stored(target).ok_or_else(|| target.not_found())?;
        show(StatusCode::OK, target, &stored)
    }

    fn stored(&self, target: &Target) -> Option<Arc<Object>> {
        self.store
            .get(&target.resource.collection, &target.namespace, &target.name)
    }
}

/// A stored object, as the request's version and subresource have it.
fn show(code: StatusCode, target: &Target, stored: &Object) -> Result<Answer> {
    show_as_is(code, target, &*target.resource.read(stored)?)
}

fn show_as_is(code: StatusCode, target: &Target, object: &Object) -> Result<Answer> {
    Ok(match target.scale() {
        Some(paths) => Answer::new(code, scale::shown(&target.resource, paths, object)?),
        None => Answer::new(code, object.shown(target.form)),
    })
}
