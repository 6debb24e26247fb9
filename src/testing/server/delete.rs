//! Deleting, and what holds a deleted object back.

use std::sync::Arc;

use http::StatusCode;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::DeleteOptions;
use k8s_openapi::jiff::SignedDuration;
use serde_json::{Value, json};

use super::route::Target;
use super::{Answer, NAMESPACES, SERVICES, Server, options, show};
use crate::testing::Request;
use crate::testing::catalog::{Resource, definition};
use crate::testing::failure::{Cause, Failure, Result};
use crate::testing::json::{self, text};
use crate::testing::object::{Object, time_text};
use crate::testing::selector::Selector;

pub(super) const ORPHAN: &str = "orphan";
pub(super) const FOREGROUND: &str = "foregroundDeletion";
/// Holds a CRD until its objects are gone.
const CLEANUP: &str = "customresourcecleanup.apiextensions.k8s.io";

impl Server {
    pub(super) fn delete(&mut self, request: &Request, target: &Target) -> Result<Answer> {
        let resource = &target.resource;
        let options = options_of(request)?;
        let stored = self.stored(target).ok_or_else(|| target.not_found())?;
        let marked = self.delete_object(resource, &stored, &options)?;
        // Only a Pod is marked even when nothing holds it.
        if resource.is("Pod") || !is_released(&resource.collection, &marked) {
            return show(StatusCode::OK, target, &marked);
        }
        if resource.returns_deleted() {
            let mut last = Object::clone(&stored);
            last.set_meta("resourceVersion", marked.resource_version());
            return show(StatusCode::OK, target, &last);
        }
        let mut details = json!(resource.by_plural(&target.name));
        details["uid"] = stored.uid().into();
        Ok(Answer::ok(
            json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "details": details}),
        ))
    }

    pub(super) fn delete_collection(
        &mut self,
        request: &Request,
        target: &Target,
    ) -> Result<Answer> {
        let resource = &target.resource;
        let options = options_of(request)?;
        if request.parameter("limit").is_some() || request.parameter("continue").is_some() {
            return Err(Failure::not_modelled("deleting one page of a collection"));
        }
        let listed = self.list(request, target)?;
        let selector = Selector::of(request, resource, &target.namespace)?;
        let objects: Vec<_> = self.store.objects(&resource.collection).cloned().collect();
        for stored in objects {
            if selector.select(resource, &stored)?.is_some() {
                self.delete_object(resource, &stored, &options)?;
            }
        }
        Ok(listed)
    }

    /// Returns the object marked as deleted, whether or not it is held back.
    pub(super) fn delete_object(
        &mut self,
        resource: &Resource,
        stored: &Object,
        options: &DeleteOptions,
    ) -> Result<Arc<Object>> {
        check_preconditions(resource, stored, options)?;
        let is_immortal = matches!(stored.name(), "default" | "kube-public" | "kube-system");
        if resource.is("Namespace") && is_immortal {
            return Err(Failure::forbidden(
                resource.by_plural(stored.name()),
                "this namespace may not be deleted",
            ));
        }
        let live = resource.read(stored)?;
        let mut marked = live.clone().into_owned();
        if resource.is_custom() {
            json::copy(&stored.content, &mut marked.content, &["apiVersion"]);
        }
        set_finalizers(resource, &mut marked, options);
        self.mark(
            &resource.collection,
            &mut marked,
            grace_seconds(resource, &live, options),
        );

        if options.dry_run.is_some() || marked == *stored {
            return Ok(Arc::new(marked));
        }
        if is_released(&resource.collection, &marked) {
            self.remove(&resource.collection, stored);
            marked.set_meta("resourceVersion", self.store.revision().to_string());
            return Ok(Arc::new(marked));
        }
        let marked = self.save(&resource.collection, marked);
        if resource.is(definition::KIND) {
            self.delete_instances(marked.name());
        }
        Ok(marked)
    }

    /// Marks an object as being deleted. A second delete can only shorten its grace.
    fn mark(&self, collection: &str, object: &mut Object, grace: i64) {
        let earlier = object.meta("deletionGracePeriodSeconds").as_i64();
        if object.is_terminating() && earlier.is_none_or(|earlier| earlier <= grace) {
            return;
        }
        let is_first = !object.is_terminating();
        let deadline = self.now.checked_add(SignedDuration::from_secs(grace));
        object.set_meta("deletionTimestamp", time_text(deadline.unwrap_or(self.now)));
        match collection {
            NAMESPACES => json::set(&mut object.content, &["status", "phase"], "Terminating"),
            definition::PLURAL => {}
            _ => {
                object.set_meta("deletionGracePeriodSeconds", grace);
                if is_first {
                    object.advance_generation();
                }
            }
        }
    }

    pub(super) fn remove(&mut self, collection: &str, object: &Object) {
        if collection == SERVICES {
            self.allocations.note(Some(&object.content), None);
        }
        self.note_removal(collection, object);
        self.store.remove(collection, object);
        match collection {
            definition::PLURAL => self.catalog.forget(object.name()),
            _ => self.release_definition(collection),
        }
    }

    /// The API server itself deletes the objects of a deleted CRD.
    fn delete_instances(&mut self, collection: &str) {
        let instances: Vec<_> = self.store.objects(collection).cloned().collect();
        for instance in instances
            .iter()
            .filter(|instance| !instance.is_terminating())
        {
            let mut marked = Object::clone(instance);
            self.mark(collection, &mut marked, 0);
            if is_released(collection, &marked) {
                self.remove(collection, instance);
            } else {
                self.save(collection, marked);
            }
        }
        self.release_definition(collection);
    }

    /// Lets a deleted CRD go once it has no objects.
    fn release_definition(&mut self, name: &str) {
        let Some(crd) = self.store.get(definition::PLURAL, "", name) else {
            return;
        };
        if !crd.is_terminating() || self.store.objects(name).next().is_some() {
            return;
        }
        let mut released = Object::clone(&crd);
        set_finalizer(&mut released, CLEANUP, false);
        if is_released(definition::PLURAL, &released) {
            self.remove(definition::PLURAL, &crd);
        } else if released != *crd {
            self.save(definition::PLURAL, released);
        }
    }
}

/// Whether a deleted object has nothing left to wait for. A namespace waits for its controller.
pub(super) fn is_released(collection: &str, object: &Object) -> bool {
    let grace = object
        .meta("deletionGracePeriodSeconds")
        .as_i64()
        .unwrap_or(0);
    object.is_terminating()
        && object.finalizers().is_empty()
        && grace == 0
        && collection != NAMESPACES
}

/// The options are in the body if there is one, and else in the query.
fn options_of(request: &Request) -> Result<DeleteOptions> {
    let mut options = match request.body() {
        [] => DeleteOptions {
            grace_period_seconds: options::number(request, "gracePeriodSeconds")?,
            orphan_dependents: request.flag("orphanDependents"),
            propagation_policy: request.parameter("propagationPolicy"),
            ..DeleteOptions::default()
        },
        body => serde_json::from_slice::<Option<_>>(body)
            .map_err(Failure::unclassified)?
            .unwrap_or_default(),
    };
    if options.orphan_dependents.is_some() {
        return Err(Failure::not_modelled(
            "the deprecated option orphanDependents",
        ));
    }
    let mut causes = Vec::new();
    let policies = ["Foreground", "Background", "Orphan"];
    if let Some(policy) = options.propagation_policy.as_deref()
        && !policies.contains(&policy)
    {
        causes.push(Cause::unsupported("propagationPolicy", policy, &policies));
    }
    options.dry_run = options::is_dry_run(request, &mut causes).then(|| request.dry_run());
    options::check(request, &causes).map(|()| options)
}

fn check_preconditions(
    resource: &Resource,
    object: &Object,
    options: &DeleteOptions,
) -> Result<()> {
    let Some(wanted) = &options.preconditions else {
        return Ok(());
    };
    for (field, wanted, actual, fate) in [
        (
            "UID",
            &wanted.uid,
            object.uid(),
            "deleted and then recreated",
        ),
        (
            "ResourceVersion",
            &wanted.resource_version,
            object.resource_version(),
            "modified",
        ),
    ] {
        if let Some(wanted) = wanted.as_deref().filter(|wanted| *wanted != actual) {
            let why = format!(
                "the {field} in the precondition ({wanted}) does not match the {field} in record ({actual}). \
                 The object might have been {fate}"
            );
            return Err(Failure::conflict(resource.by_kind(object.name()), why));
        }
    }
    Ok(())
}

/// Adds the finalizers that ask a controller for its part. Without the collector, `orphan` and
/// `foregroundDeletion` stay until a test removes them.
fn set_finalizers(resource: &Resource, object: &mut Object, options: &DeleteOptions) {
    if resource.is(definition::KIND) && !object.is_terminating() {
        return set_finalizer(object, CLEANUP, true);
    }
    let has_policy = object
        .finalizers()
        .iter()
        .any(|finalizer| matches!(text(finalizer), ORPHAN | FOREGROUND));
    let policy = match options.propagation_policy.as_deref() {
        _ if resource.is("Event") => return,
        Some(policy) => policy,
        None if resource.orphans_by_default() && !has_policy => "Orphan",
        None => return,
    };
    set_finalizer(object, ORPHAN, policy == "Orphan");
    set_finalizer(object, FOREGROUND, policy == "Foreground");
}

fn set_finalizer(object: &mut Object, name: &str, is_wanted: bool) {
    let mut finalizers = object.finalizers().to_vec();
    if !is_wanted {
        finalizers.retain(|finalizer| finalizer != name);
    } else if !finalizers.iter().any(|finalizer| finalizer == name) {
        finalizers.push(name.into());
    }
    match finalizers.is_empty() {
        true => object.remove_meta("finalizers"),
        false => object.set_meta("finalizers", Value::Array(finalizers)),
    }
}

/// Only a Pod that runs on a node is given time to stop.
fn grace_seconds(resource: &Resource, object: &Object, options: &DeleteOptions) -> i64 {
    let spec = &object.content["spec"];
    let has_ended = matches!(
        text(&object.content["status"]["phase"]),
        "Succeeded" | "Failed"
    );
    if !resource.is("Pod") || text(&spec["nodeName"]).is_empty() || has_ended {
        return 0;
    }
    match options
        .grace_period_seconds
        .or(spec["terminationGracePeriodSeconds"].as_i64())
    {
        None => 30,
        Some(..0) => 1,
        Some(seconds) => seconds,
    }
}
