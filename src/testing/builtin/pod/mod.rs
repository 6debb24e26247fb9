//! Pods, and the templates that other kinds hold.

mod admission;
mod container;
mod defaults;
mod env;
mod probe;
mod resources;
mod scheduling;
mod security;
mod spec;
mod volume;

use serde_json::Value;

pub(super) use self::defaults::{
    default_account, default_pod, default_pull_policy, default_volume,
};
use super::Rules;
use super::defaults::items_mut;
use super::field::Field;
use super::quantity::is_same;
use crate::testing::json::{self, items};

pub(super) const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

pub(super) const POD: Rules = Rules {
    prepare: admission::prepare,
    object: pod,
    update,
    status,
    ..Rules::NONE
};

pub(super) const POD_TEMPLATE: Rules = Rules {
    object: |object| template(object.get("template")),
    ..Rules::NONE
};

pub(super) fn template(template: Field<'_>) {
    let metadata = &template.value["metadata"];
    template.get("labels").holding(&metadata["labels"]).labels();
    let annotations = template.get("annotations");
    annotations.holding(&metadata["annotations"]).annotations();
    spec::validate(template.get("spec"));
    if let Some(containers) = template.find("spec.ephemeralContainers") {
        containers.forbidden("ephemeral containers not allowed in pod template");
    }
}

fn containers(spec: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    let lists = CONTAINER_LISTS.into_iter();
    lists.flat_map(move |list| spec.get(list).items())
}

fn pod(pod: Field<'_>) {
    let spec = pod.get("spec");
    spec::validate(spec);
    for image in containers(spec).map(|container| container.get("image")) {
        image.invalid_if(
            image.text().trim() != image.text(),
            "must not have leading or trailing whitespace",
        );
    }
}

fn update(new: Field<'_>, old: &Value) {
    let (spec, old) = (new.get("spec"), &old["spec"]);
    for list in CONTAINER_LISTS {
        if spec.get(list).len() != items(&old[list]).len() {
            return spec
                .get(list)
                .forbidden("pod updates may not add or remove containers");
        }
    }
    let deadline = spec.get("activeDeadlineSeconds");
    if let Some(before) = old["activeDeadlineSeconds"].as_i64() {
        match deadline.int() {
            None => deadline.invalid("must not update from a positive integer to nil value"),
            Some(now) if now > before => {
                return deadline.invalid("must be less than or equal to previous value");
            }
            Some(_) => {}
        }
    }
    if deadline.count() < 0 {
        return;
    }
    let tolerations = spec.get("tolerations");
    let is_kept = |old: &Value| {
        let same =
            |new: &Value| ["key", "operator", "value", "effect"].map(|it| old[it] == new[it]);
        items(tolerations.value)
            .iter()
            .any(|new| same(new) == [true; 4])
    };
    tolerations.forbidden_if(
        !items(&old["tolerations"]).iter().all(is_kept),
        "existing toleration can not be modified except its tolerationSeconds",
    );
    let is_gated = !old["schedulingGates"].is_null();
    spec.forbidden_if(
        !is_same(
            &fixed_part(spec.value, is_gated),
            &fixed_part(old, is_gated),
        ),
        "pod updates may not change fields other than `spec.containers[*].image`,\
         `spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only \
         additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be \
         set to 1 if it was previously negative)",
    );
}

/// A pod that still waits at a gate can be sent elsewhere.
fn fixed_part(spec: &Value, is_gated: bool) -> Value {
    let mut spec = spec.clone();
    for list in CONTAINER_LISTS {
        for container in items_mut(&mut spec, list) {
            json::take(container, &["image"]);
        }
    }
    let when_gated = ["schedulingGates", "nodeSelector", "affinity"];
    let when_gated = when_gated.into_iter().filter(|_| is_gated);
    for name in when_gated.chain(["activeDeadlineSeconds", "tolerations"]) {
        json::take(&mut spec, &[name]);
    }
    spec
}

fn status(new: Field<'_>, _: &Value) {
    for address in new.get("status.podIPs").items() {
        address.holding(&address.value["ip"]).ip();
    }
    for condition in new.get("status.conditions").items() {
        let type_ = &condition.value["type"];
        condition.get("Type").holding(type_).qualified_name();
    }
}
