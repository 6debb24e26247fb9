//! Why the server refuses the object that a write asks for.

use serde_json::Value;

use super::body::Verb;
use super::identity::SYSTEM_NAMESPACES;
use super::propose::Write;
use super::route::Target;
use super::{NAMESPACES, Server};
use crate::testing::catalog::{Resource, ScalePaths, definition};
use crate::testing::failure::{Cause, Failure, Result, Subject};
use crate::testing::json::{self, Place};
use crate::testing::metadata;
use crate::testing::object::Object;

impl Server {
    /// Nothing is created in a namespace, or of a CRD, that is missing or being deleted.
    pub(super) fn check_open_to(&self, resource: &Resource, new: &Object) -> Result<()> {
        let crd = self.store.get(definition::PLURAL, "", &resource.collection);
        if crd.is_some_and(|crd| crd.is_terminating()) {
            let why = "create not allowed while custom resource definition is terminating";
            return Err(Failure::forbidden(resource.by_plural(new.name()), why));
        }
        let name = new.namespace();
        match self.store.get(NAMESPACES, "", name) {
            None if resource.is_namespaced && !SYSTEM_NAMESPACES.contains(&name) => {
                Err(Failure::not_found(Subject {
                    name,
                    group: "",
                    kind: NAMESPACES,
                }))
            }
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

    /// Validates a new or changed object, whose faults so far are `causes`.
    pub(super) fn validate(
        &self,
        target: &Target,
        live: Option<&Object>,
        new: &Object,
        mut causes: Vec<Cause>,
    ) -> Result<()> {
        let resource = &target.resource;
        let old = live.map(|live| &live.content);
        let place = Place::Root.field("metadata");
        causes.extend(metadata::validate(&new.content["metadata"], &place));
        let list = place.field("managedFields");
        for (index, entry) in new.entries.iter().enumerate() {
            causes.extend(metadata::validate_entry(
                &entry.manager,
                &entry.subresource,
                &list.item(index),
            ));
        }
        // A custom resource's name is checked only when it is created.
        if live.is_none() || !resource.is_custom() {
            causes.extend(metadata::validate_prefix(new, resource.name_rule()));
        }
        if resource.needs_qualified_finalizers() {
            causes.extend(metadata::validate_finalizer_domains(new));
        }
        if resource.is_custom() {
            // On its own endpoint, a status of `null` counts as unchanged from none.
            let has_no_status = |object: &Value| object["status"].is_null();
            let stays_empty = target.subresource == "status"
                && old.is_some_and(has_no_status)
                && has_no_status(&new.content);
            if !stays_empty {
                causes.extend(resource.schema.validate(&new.content, old)?);
            }
            causes.extend(
                resource
                    .scale
                    .iter()
                    .flat_map(|paths| validate_counts(paths, new)),
            );
        } else if resource.is(definition::KIND) {
            causes.extend(definition::validate(&new.content, old));
            self.check_kind_is_free(new)?;
        } else {
            let is_status = target.subresource == "status";
            causes.extend(resource.rules().validate(&new.content, old, is_status));
        }
        Failure::unless_valid(resource.by_kind(new.name()), &causes)
    }

    pub(super) fn check_kind_is_free(&self, crd: &Object) -> Result<()> {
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

fn validate_counts(paths: &ScalePaths, object: &Object) -> impl Iterator<Item = Cause> {
    [&paths.wanted, &paths.observed]
        .into_iter()
        .filter_map(|path| {
            let count = json::get(&object.content, path)?;
            let is_valid = count
                .as_i64()
                .is_some_and(|count| (0..=i32::MAX.into()).contains(&count));
            let field = format!(".{}", path.join("."));
            (!is_valid)
                .then(|| Cause::invalid(field, count, "should be a non-negative 32-bit integer"))
        })
}

pub(super) fn check_preconditions(write: &Write<'_>, live: &Object, new: &Object) -> Result<()> {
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
