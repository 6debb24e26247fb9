//! The second half of a write: from the object that it asks for to the one that is stored.

use std::sync::Arc;

use http::StatusCode;
use serde_json::Value;

use super::body::Verb;
use super::checks::check_preconditions;
use super::propose::Write;
use super::{Answer, NAMESPACES, SERVICES, Server, delete, show, show_as_is};
use crate::testing::builtin::Change;
use crate::testing::catalog::{Resource, definition};
use crate::testing::failure::{Failure, Result};
use crate::testing::json;
use crate::testing::metadata;
use crate::testing::object::Object;

impl Server {
    pub(super) fn commit_create(&mut self, write: &Write<'_>, mut new: Object) -> Result<Answer> {
        let resource = &*write.target.resource;
        self.give_identity(&mut new);
        self.check_open_to(resource, &new)?;
        if resource.drops_status_on_create() {
            json::take(&mut new.content, &["status"]);
            if let Some(status) = resource
                .schema
                .entry("status")
                .filter(|_| !resource.is_custom())
            {
                json::set(&mut new.content, &["status"], status.zero_value());
            }
        }
        if resource.has_generation() {
            new.set_meta("generation", 1);
        }
        self.run_rule(write, None, &mut new, resource.rules().prepare)?;
        let causes = metadata::validate_name(&new, resource.name_rule());
        self.validate(write.target, None, &new, Vec::from_iter(causes))?;

        let has_version = !matches!(new.resource_version(), "" | "0");
        if write.verb == Verb::Create && has_version && !write.options.is_dry_run {
            return Err(Failure::unclassified(
                "resourceVersion should not be set on objects to be created",
            ));
        }
        if let Some(existing) = self
            .store
            .get(&resource.collection, new.namespace(), new.name())
        {
            return Err(Failure::already_exists(
                resource.by_plural(new.name()),
                existing.is_terminating(),
            ));
        }
        self.complete(resource, &mut new);
        if write.options.is_dry_run {
            return show(StatusCode::CREATED, write.target, &new);
        }
        if self.store.get(NAMESPACES, "", new.namespace()).is_none() && resource.is_namespaced {
            self.add_namespace(new.namespace());
        }
        show(
            StatusCode::CREATED,
            write.target,
            &self.save(&resource.collection, new),
        )
    }

    /// `live` is `stored` as the request's version reads it.
    pub(super) fn commit_update(
        &mut self,
        write: &Write<'_>,
        stored: &Object,
        live: &Object,
        mut new: Object,
    ) -> Result<Answer> {
        let resource = &*write.target.resource;
        check_preconditions(write, live, &new)?;
        keep_unwritable(resource, write.target.subresource, live, &mut new);
        self.run_rule(write, Some(live), &mut new, resource.rules().prepare)?;
        if write.target.subresource != "status"
            && (write.decoded.seems_changed || moves_generation(resource, live, &new))
        {
            new.advance_generation();
        }
        let causes = metadata::validate_change(live, &new);
        self.validate(write.target, Some(live), &new, causes)?;
        self.run_rule(write, Some(live), &mut new, resource.rules().admit)?;
        if delete::is_released(&resource.collection, &new) {
            if !write.options.is_dry_run {
                self.remove(&resource.collection, stored);
            }
            // It is never stored, and so never cleaned.
            return show_as_is(StatusCode::OK, write.target, &new);
        }

        let is_unchanged = new.equals_but_for_times(live) && !write.decoded.has_fraction;
        if is_unchanged {
            new.entries.clone_from(&live.entries);
        }
        self.complete(resource, &mut new);
        // The server compares with its cache, which holds what a read gives, and then with etcd.
        let is_idle = (is_unchanged || !resource.is_custom()) && new == *stored;
        if write.options.is_dry_run || is_idle {
            return show(StatusCode::OK, write.target, &new);
        }
        show(
            StatusCode::OK,
            write.target,
            &self.save(&resource.collection, new),
        )
    }

    fn run_rule(
        &self,
        write: &Write<'_>,
        live: Option<&Object>,
        new: &mut Object,
        rule: fn(&mut Change<'_>) -> Result<()>,
    ) -> Result<()> {
        rule(&mut Change {
            new: &mut new.content,
            old: live.map(|live| &live.content),
            is_status: write.target.subresource == "status",
            is_dry_run: write.options.is_dry_run,
            decoded: &write.decoded,
            now: self.now,
            store: &self.store,
            allocations: &self.allocations,
        })
    }

    /// Makes a valid object ready to be stored.
    fn complete(&self, resource: &Resource, new: &mut Object) {
        json::set(
            &mut new.content,
            &["apiVersion"],
            resource.stored_api_version(),
        );
        if resource.is(definition::KIND) {
            definition::establish(&mut new.content, self.now);
        }
    }

    /// Stores an object, and serves what it defines if it is a CRD.
    pub(super) fn save(&mut self, collection: &str, object: Object) -> Arc<Object> {
        if collection == definition::PLURAL {
            let old = self.store.get(collection, "", object.name());
            if old.is_none_or(|old| old.content["spec"] != object.content["spec"]) {
                self.catalog.define(object.name(), &object.content);
            }
        }
        if collection == SERVICES {
            let old = self
                .store
                .get(collection, object.namespace(), object.name());
            let old = old.as_ref().map(|old| &old.content);
            self.allocations.note(old, Some(&object.content));
        }
        self.note_save(collection, &object);
        self.store.put(collection, object)
    }
}

/// Puts back what this endpoint cannot write.
fn keep_unwritable(resource: &Resource, subresource: &str, live: &Object, new: &mut Object) {
    if subresource == "status" && resource.is_custom() {
        let sent = std::mem::replace(&mut new.content, live.content.clone());
        json::copy(&sent, &mut new.content, &["status"]);
        return;
    }
    for path in resource.unwritten_by(subresource) {
        json::copy(&live.content, &mut new.content, path);
    }
    let mut kept = vec![
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "selfLink",
    ];
    if new.uid().is_empty() {
        kept.push("uid");
    }
    if live.is_terminating() {
        kept.push("deletionTimestamp");
    }
    if new.meta("deletionGracePeriodSeconds").is_null() {
        kept.push("deletionGracePeriodSeconds");
    }
    for field in kept {
        json::copy(&live.content, &mut new.content, &["metadata", field]);
    }
}

fn moves_generation(resource: &Resource, live: &Object, new: &Object) -> bool {
    let counts = |name: &str| name != "metadata" && !(name == "status" && resource.has_status);
    let has_news = |one: &Value, other: &Value| {
        json::entries(one).any(|(name, value)| counts(name) && other.get(name) != Some(value))
    };
    let in_metadata = resource.metadata_in_generation();
    resource.has_generation()
        && (has_news(&live.content, &new.content)
            || has_news(&new.content, &live.content)
            || in_metadata.is_some_and(|field| live.meta(field) != new.meta(field)))
}
