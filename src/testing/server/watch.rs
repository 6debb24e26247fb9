//! A watch, as a position in the store's history.

use std::borrow::Cow;

use http::StatusCode;
use serde::Serialize;
use serde_json::json;

use super::list::named_revision;
use super::route::Target;
use super::{Answer, Content, Server, options};
use crate::testing::Request;
use crate::testing::failure::{Cause, Result};
use crate::testing::json::to_text;
use crate::testing::object::Object;
use crate::testing::selector::Selector;
use crate::testing::store::{Event, Version};

pub(in crate::testing) struct Watch {
    /// 0 for none.
    pub timeout_seconds: u64,
    target: Target,
    selector: Selector,
    /// The last revision that has been looked at.
    revision: u64,
    /// The events that the client has yet to get, one to a line.
    lines: Vec<u8>,
    is_over: bool,
}

#[derive(Serialize)]
struct Line<'a, T> {
    #[serde(rename = "type")]
    event_type: &'a str,
    object: T,
}

impl Server {
    pub(super) fn watch(&self, request: &Request, target: Target) -> Result<Answer> {
        let sends_initial = request.flag("sendInitialEvents");
        let matching = request.parameter("resourceVersionMatch");
        if matching.as_deref() != sends_initial.map(|_| "NotOlderThan") {
            let why = "a watch takes NotOlderThan together with sendInitialEvents, or neither";
            options::check(request, &[Cause::forbidden("resourceVersionMatch", why)])?;
        }
        let asked = named_revision(request)?;
        let timeout = options::number(request, "timeoutSeconds")?.unwrap_or(0);
        let mut watch = Watch {
            timeout_seconds: timeout.try_into().unwrap_or(0),
            selector: Selector::of(request, &target.resource, &target.namespace)?,
            target,
            revision: asked.unwrap_or(self.store.revision()),
            lines: Vec::new(),
            is_over: false,
        };
        if sends_initial.unwrap_or(asked.is_none()) {
            self.reached_revision(request)?;
            watch.revision = self.store.revision();
            for stored in self.store.objects(&watch.target.resource.collection) {
                if let Some(object) = watch.select(Some(stored))? {
                    watch.send_object("ADDED", &object);
                }
            }
        }
        if sends_initial == Some(true) && request.flag("allowWatchBookmarks") == Some(true) {
            watch.mark_end_of_initial_events();
        }
        Ok(Answer::of(StatusCode::OK, Content::Watch(Box::new(watch))))
    }
}

impl Watch {
    /// The lines that are due, which may be none. `None` once the watch has ended.
    pub fn advance(&mut self, server: &Server) -> Option<Vec<u8>> {
        if self.is_over {
            return None;
        }
        // The server ends the watches of a CRD that changes or goes.
        self.is_over = !server.catalog.still_serves(&self.target.resource);
        if let Err(failure) = self.catch_up(server) {
            self.send("ERROR", failure.to_json());
            self.is_over = true;
        }
        (!self.is_over || !self.lines.is_empty()).then(|| std::mem::take(&mut self.lines))
    }

    fn catch_up(&mut self, server: &Server) -> Result<()> {
        for event in server
            .store
            .events_after(&self.target.resource.collection, self.revision)?
        {
            self.report(event)?;
            self.revision = event.revision;
        }
        Ok(())
    }

    /// An object that enters or leaves the selection is added or deleted.
    fn report(&mut self, event: &Event) -> Result<()> {
        let old = event.old.as_deref().map(Version::object).transpose()?;
        let new = event.new.as_deref().map(Version::object).transpose()?;
        match (self.select(old.as_deref())?, self.select(new.as_deref())?) {
            (None, None) => {}
            (None, Some(new)) => self.send_object("ADDED", &new),
            (Some(_), Some(new)) => self.send_object("MODIFIED", &new),
            (Some(mut old), None) => {
                old.to_mut()
                    .set_meta("resourceVersion", event.revision.to_string());
                self.send_object("DELETED", &old);
            }
        }
        Ok(())
    }

    fn select<'a>(&self, stored: Option<&'a Object>) -> Result<Option<Cow<'a, Object>>> {
        stored.map_or(Ok(None), |stored| {
            self.selector.select(&self.target.resource, stored)
        })
    }

    fn mark_end_of_initial_events(&mut self) {
        let resource = &self.target.resource;
        let bookmark = Object {
            content: json!({
                "apiVersion": resource.api_version,
                "kind": resource.kind,
                "metadata": {
                    "resourceVersion": self.revision.to_string(),
                    "annotations": {"k8s.io/initial-events-end": "true"},
                },
            }),
            entries: Vec::new(),
        };
        self.send_object("BOOKMARK", &bookmark);
    }

    fn send_object(&mut self, event_type: &str, object: &Object) {
        self.send(event_type, object.shown(self.target.form));
    }

    fn send(&mut self, event_type: &str, object: impl Serialize) {
        let line = to_text(&Line { event_type, object });
        self.lines.extend_from_slice(line.as_bytes());
        self.lines.push(b'\n');
    }
}
