//! The second half of a write: preconditions, the server's own fields, validation and storage.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::body::Verb;
use super::propose::Write;
use super::{NAMESPACES, Server, delete};
use crate::testing::catalog::{Resource, definition};
use crate::testing::failure::{Cause, Failure, Result, Subject};
use crate::testing::json::{self, text};
use crate::testing::metadata;
use crate::testing::object::{Object, time_text};

impl Server {
    /// Returns the object as it is stored, or would be.
    pub(super) fn commit_create(
        &mut self,
        write: &Write<'_>,
        mut new: Object,
    ) -> Result<Arc<Object>> {
        let resource = &*write.target.resource;
        self.give_identity(&mut new);
        self.check_open_to(resource, &new)?;
        if resource.drops_status_on_create() {
            json::take(&mut new.content, &["status"]);
            if !resource.is_custom() {
                json::set(&mut new.content, &["status"], Map::new());
            }
        }
        if resource.has_generation() {
            new.set_meta("generation", 1);
        }
        if resource.is("Namespace") {
            activate_namespace(&mut new);
        }
        let causes = metadata::validate_name(&new, resource.name_rule());
        self.finish(resource, None, &mut new, Vec::from_iter(causes))?;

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
        json::set(
            &mut new.content,
            &["apiVersion"],
            resource.stored_api_version(),
        );
        Ok(match write.options.is_dry_run {
            true => Arc::new(new),
            false => self.save(&resource.collection, new),
        })
    }

    /// `live` is `stored` as the request's version reads it.
    pub(super) fn commit_update(
        &mut self,
        write: &Write<'_>,
        stored: &Object,
        live: &Object,
        mut new: Object,
    ) -> Result<Arc<Object>> {
        let resource = &*write.target.resource;
        check_preconditions(write, live, &new)?;
        keep_unwritable(resource, write.target.subresource, live, &mut new);
        if write.target.subresource != "status" && moves_generation(resource, live, &new) {
            new.advance_generation();
        }
        let causes = metadata::validate_change(live, &new);
        self.finish(resource, Some(live), &mut new, causes)?;

        let mut pairs = new.entries.iter().zip(&live.entries);
        let has_same_owners = new.entries.len() == live.entries.len()
            && pairs.all(|(new, old)| new.equals_but_for_time(old));
        if has_same_owners && new.content == live.content {
            new.entries.clone_from(&live.entries);
        }
        json::set(
            &mut new.content,
            &["apiVersion"],
            resource.stored_api_version(),
        );
        if write.options.is_dry_run || new == *stored {
            return Ok(Arc::new(new));
        }
        if delete::is_released(&resource.collection, &new) {
            self.remove(&resource.collection, stored);
            return Ok(Arc::new(new));
        }
        Ok(self.save(&resource.collection, new))
    }

    /// Stores an object, and serves what it defines if it is a CRD.
    pub(super) fn save(&mut self, collection: &str, object: Object) -> Arc<Object> {
        if collection == definition::PLURAL {
            let old = self.store.get(collection, "", object.name());
            if old.is_none_or(|old| old.content["spec"] != object.content["spec"]) {
                self.catalog.define(object.name(), &object.content);
            }
        }
        self.store.put(collection, object)
    }

    /// Gives a new object its uid, its creation time and, if it asks for one, its name.
    pub(super) fn give_identity(&mut self, object: &mut Object) {
        self.uids += 1;
        object.set_meta("uid", format!("00000000-0000-4000-8000-{:012x}", self.uids));
        object.set_meta("creationTimestamp", time_text(self.now));
        for field in [
            "deletionTimestamp",
            "deletionGracePeriodSeconds",
            "selfLink",
        ] {
            object.remove_meta(field);
        }
        let prefix: String = text(object.meta("generateName")).chars().take(58).collect();
        if object.name().is_empty() && !prefix.is_empty() {
            object.set_meta("name", format!("{prefix}{:05x}", self.uids));
        }
    }

    /// Nothing is created in a namespace, or of a CRD, that is missing or being deleted.
    fn check_open_to(&self, resource: &Resource, new: &Object) -> Result<()> {
        let crd = self.store.get(definition::PLURAL, "", &resource.collection);
        if crd.is_some_and(|crd| crd.is_terminating()) {
            let why = "create not allowed while custom resource definition is terminating";
            return Err(Failure::forbidden(resource.by_plural(new.name()), why));
        }
        let name = new.namespace();
        match self.store.get(NAMESPACES, "", name) {
            None if resource.is_namespaced => Err(Failure::not_found(Subject {
                name,
                group: "",
                kind: NAMESPACES,
            })),
            Some(namespace) if namespace.is_terminating() => {
                let why = format!(
                    "unable to create new content in namespace {name} because it is being terminated"
                );
                let message = format!("namespace {name} is being terminated");
                let cause = Cause::new("NamespaceTerminating", "metadata.namespace", message);
                Err(Failure::forbidden(resource.by_plural(new.name()), why).with_causes(&[cause]))
            }
            _ => Ok(()),
        }
    }

    /// Validates a new or changed object, whose faults so far are `causes`, and gives a CRD its status.
    fn finish(
        &self,
        resource: &Resource,
        live: Option<&Object>,
        new: &mut Object,
        mut causes: Vec<Cause>,
    ) -> Result<()> {
        let old = live.map(|live| &live.content);
        causes.extend(metadata::validate(new));
        if resource.is_custom() {
            causes.extend(resource.schema.validate(&new.content, old));
        } else if resource.is(definition::KIND) {
            causes.extend(definition::validate(&new.content, old));
            self.check_kind_is_free(new)?;
            definition::establish(&mut new.content, self.now);
        }
        Failure::unless_valid(resource.by_kind(new.name()), &causes)
    }

    fn check_kind_is_free(&self, crd: &Object) -> Result<()> {
        let spec = &crd.content["spec"];
        let mut others = self
            .catalog
            .all()
            .filter(|other| other.collection != crd.name());
        match others
            .find(|other| spec["group"] == *other.group && spec["names"]["kind"] == *other.kind)
        {
            Some(other) => Err(Failure::not_modelled(format_args!(
                "a second definition of the kind {}",
                other.kind
            ))),
            None => Ok(()),
        }
    }
}

pub(super) fn activate_namespace(namespace: &mut Object) {
    json::set(
        &mut namespace.content,
        &["status"],
        json!({"phase": "Active"}),
    );
}

fn check_preconditions(write: &Write<'_>, live: &Object, new: &Object) -> Result<()> {
    let resource = &write.target.resource;
    let subject = resource.by_plural(live.name());
    if write.verb == Verb::Replace {
        check_uid(subject, live, new)?;
    }
    match new.resource_version() {
        "" | "0" if resource.needs_resource_version() => {
            let cause = Cause::invalid(
                "metadata.resourceVersion",
                0,
                "must be specified for an update",
            );
            Err(Failure::invalid(subject, &[cause]))
        }
        "" | "0" => Ok(()),
        sent if sent == live.resource_version() => Ok(()),
        sent if sent.parse::<u64>().is_ok() => Err(Failure::conflict(
            subject,
            "the object has been modified; please apply your changes to the latest version and try again",
        )),
        sent => Err(Failure::unclassified(format_args!(
            "invalid resourceVersion {sent:?}"
        ))),
    }
}

/// Takes the body's uid, if it has one, as a precondition.
pub(super) fn check_uid(subject: Subject<'_>, live: &Object, new: &Object) -> Result<()> {
    if new.uid().is_empty() || new.uid() == live.uid() {
        return Ok(());
    }
    let why = format!(
        "Precondition failed: UID in precondition: {}, UID in object meta: {}",
        new.uid(),
        live.uid()
    );
    Err(Failure::conflict(subject, why))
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
