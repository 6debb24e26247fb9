//! The `scale` subresource: a small object of its own, whose one field stands for one of its parent.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Deserialize;
use serde_json::{Value, json};

use super::body::Verb;
use super::checks::check_uid;
use super::propose::Write;
use crate::fields::{Element, Path, PathSet};
use crate::testing::catalog::{Resource, SCALE, ScalePaths};
use crate::testing::entry::Entry;
use crate::testing::failure::{Cause, Failure, Result};
use crate::testing::json;
use crate::testing::object::Object;

/// The `Scale` of an answer.
pub(super) fn shown(resource: &Resource, paths: &ScalePaths, parent: &Object) -> Result<Value> {
    if resource.is_custom() && json::get(&parent.content, &paths.wanted).is_none() {
        return Err(no_replicas(paths));
    }
    Ok(content(resource, paths, parent))
}

/// The parent as a write to its `Scale` leaves it.
pub(super) fn propose(
    write: &mut Write<'_>,
    paths: &ScalePaths,
    parent: &Object,
    body: Value,
) -> Result<Object> {
    let resource = &*write.target.resource;
    let in_parent = only(&paths.wanted);
    let in_scale = only(&json::split_path("spec.replicas"));
    let owners = parent
        .entries
        .iter()
        .filter(|entry| in_parent.is_subset(&entry.paths));
    let old = Object {
        content: content(resource, paths, parent),
        entries: owners
            .map(|entry| moved(entry, &SCALE, &in_scale))
            .collect(),
    };
    let new = write.propose(Some(&old), body)?;
    if resource.is_custom() && write.verb == Verb::Apply && new.content != old.content {
        // A fault of the real server, which a test had better find.
        return Err(Failure::unclassified(
            "failed to convert new object to proper version: request to convert CR to an invalid group/version: autoscaling/v1",
        ));
    }
    if !resource.is_custom() || write.verb == Verb::Replace {
        check_uid(resource.by_plural(parent.name()), parent, &new)?;
    }
    let replicas = new.content["spec"]["replicas"].as_i64().unwrap_or(0);
    if replicas < 0 && !resource.is_custom() {
        let cause = Cause::invalid(
            "spec.replicas",
            replicas,
            "must be greater than or equal to 0",
        );
        return Err(Failure::invalid(SCALE.by_kind(parent.name()), &[cause]));
    }

    let mut scaled = parent.clone();
    json::set(&mut scaled.content, &paths.wanted, replicas);
    if !new.resource_version().is_empty() {
        scaled.set_meta("resourceVersion", new.resource_version());
    }
    let mut owners: Vec<_> = new
        .entries
        .iter()
        .filter(|entry| in_scale.is_subset(&entry.paths))
        .map(|entry| moved(entry, resource, &in_parent))
        .collect();
    for entry in &mut scaled.entries {
        match owners.iter().position(|owner| owner.has_owner_of(entry)) {
            Some(index) => entry.gain((*owners.remove(index).paths).clone()),
            None => entry.lose(&in_parent),
        }
    }
    scaled.entries.extend(owners);
    Entry::tidy(&mut scaled.entries);
    Ok(scaled)
}

fn no_replicas(paths: &ScalePaths) -> Failure {
    Failure::new(
        http::StatusCode::INTERNAL_SERVER_ERROR,
        format_args!(
            "the spec replicas field \".{}\" does not exist",
            paths.wanted.join(".")
        ),
    )
}

fn content(resource: &Resource, paths: &ScalePaths, parent: &Object) -> Value {
    let count = |path| json::get(&parent.content, path).and_then(Value::as_i64);
    let mut scale = json!({
        "apiVersion": SCALE.api_version,
        "kind": SCALE.kind,
        "spec": {},
        "status": {"replicas": count(&paths.observed).unwrap_or(0)},
    });
    for field in [
        "name",
        "namespace",
        "uid",
        "resourceVersion",
        "creationTimestamp",
    ] {
        json::copy(&parent.content, &mut scale, &["metadata", field]);
    }
    // Every built-in kind that scales has one replica by default.
    let wanted = count(&paths.wanted).unwrap_or(i64::from(!resource.is_custom()));
    if wanted != 0 {
        scale["spec"]["replicas"] = wanted.into();
    }
    let selector = paths
        .selector
        .as_ref()
        .and_then(|path| json::get(&parent.content, path));
    if let Some(text) = selector.and_then(|selector| selector_text(resource, selector)) {
        scale["status"]["selector"] = text.into();
    }
    scale
}

fn selector_text(resource: &Resource, selector: &Value) -> Option<String> {
    let selector = match selector {
        Value::String(text) => return Some(text.clone()),
        labels if resource.is("ReplicationController") => &json!({"matchLabels": labels}),
        selector => selector,
    };
    let selector = kube::core::Selector::try_from(LabelSelector::deserialize(selector).ok()?);
    selector.ok().map(|selector| selector.to_string())
}

/// The same owner, with this one path of another kind. The server loses the time on the way.
fn moved(entry: &Entry, to: &Resource, path: &PathSet) -> Entry {
    Entry {
        api_version: to.api_version.clone(),
        time: None,
        paths: Arc::new(path.clone()),
        ..entry.clone()
    }
}

/// The set of one path.
fn only(fields: &[String]) -> PathSet {
    let mut set = PathSet::default();
    match fields {
        [] => set.insert(&Path::Root),
        [first, rest @ ..] => set.add_child(Element::Field(first.clone().into()), only(rest)),
    }
    set
}
