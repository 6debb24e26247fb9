//! What admission and the kind add to a Pod.

use serde_json::{Value, json};

use super::CONTAINER_LISTS;
use crate::testing::builtin::Change;
use crate::testing::builtin::defaults::or_default;
use crate::testing::builtin::quantity::Quantity;
use crate::testing::failure::{Failure, Result, Subject};
use crate::testing::json::{self, items, text};
use crate::testing::object::time_text;

/// Every cluster has these.
const SYSTEM_PRIORITIES: [(&str, i64); 2] = [
    ("system-cluster-critical", 2_000_000_000),
    ("system-node-critical", 2_000_001_000),
];

pub(super) fn prepare(change: &mut Change<'_>) -> Result<()> {
    if let Some(old) = change.old {
        for (part, name) in [
            ("spec", "priority"),
            ("spec", "preemptionPolicy"),
            ("status", "qosClass"),
        ] {
            if change.new[part][name].is_null() {
                json::copy(old, change.new, &[part, name]);
            }
        }
    } else {
        let name = text(&change.new["metadata"]["name"]).to_owned();
        let subject = Subject {
            name: &name,
            group: "",
            kind: "pods",
        };
        set_priority(change)
            .and_then(|()| check_runtime_class(change))
            .map_err(|why| Failure::forbidden(subject, why))?;
        change.new["status"] = first_status(change);
    }
    if !change.is_status {
        tolerate_lost_nodes(&mut change.new["spec"]);
    }
    Ok(())
}

fn set_priority(change: &mut Change<'_>) -> Result<(), String> {
    let spec = &mut change.new["spec"];
    let name = text(&spec["priorityClassName"]);
    let mut classes = change.store.objects("priorityclasses");
    let class = classes.find(|class| match name {
        "" => class.content["globalDefault"] == true,
        name => class.name() == name,
    });
    let system = SYSTEM_PRIORITIES.iter().find(|(known, _)| *known == name);
    let (priority, policy) = match (class, system) {
        (Some(class), _) => {
            spec["priorityClassName"] = class.name().into();
            let class = &class.content;
            (class["value"].clone(), class["preemptionPolicy"].clone())
        }
        (None, None) if !name.is_empty() => {
            return Err(format!("no PriorityClass with name {name} was found"));
        }
        _ => {
            let priority = system.map_or(0, |(_, priority)| *priority);
            (priority.into(), "PreemptLowerPriority".into())
        }
    };
    for (field, value) in [("priority", priority), ("preemptionPolicy", policy)] {
        or_default(spec, field, value.clone());
        if spec[field] != value {
            return Err(format!(
                "{field} must not be provided in pod spec; the PriorityClass gives {value}"
            ));
        }
    }
    Ok(())
}

fn check_runtime_class(change: &Change<'_>) -> Result<(), String> {
    match change.new["spec"]["runtimeClassName"].as_str() {
        Some(name) if change.store.get("runtimeclasses", "", name).is_none() => {
            Err(format!("pod rejected: RuntimeClass {name:?} not found"))
        }
        _ => Ok(()),
    }
}

fn tolerate_lost_nodes(spec: &mut Value) {
    let mut tolerations = items(&spec["tolerations"]).to_vec();
    for key in [
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/unreachable",
    ] {
        let covers = |toleration: &Value| {
            ["", key].contains(&text(&toleration["key"]))
                && matches!(text(&toleration["effect"]), "" | "NoExecute")
        };
        if !tolerations.iter().any(covers) {
            tolerations.push(json!({
                "key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300,
            }));
        }
    }
    spec["tolerations"] = tolerations.into();
}

fn first_status(change: &Change<'_>) -> Value {
    let spec = &change.new["spec"];
    let mut status = json!({"phase": "Pending", "qosClass": qos_class(spec)});
    if !spec["schedulingGates"].is_null() {
        status["conditions"] = json!([{
            "type": "PodScheduled",
            "status": "False",
            "reason": "SchedulingGated",
            "message": "Scheduling is blocked due to non-empty scheduling gates",
            "lastProbeTime": null,
            "lastTransitionTime": time_text(change.now),
        }]);
    }
    status
}

fn qos_class(spec: &Value) -> &'static str {
    let containers = CONTAINER_LISTS.iter().flat_map(|list| items(&spec[list]));
    let (mut has_any, mut is_guaranteed) = (false, true);
    for resources in containers.map(|container| &container["resources"]) {
        for name in ["cpu", "memory"] {
            let amount = |list: &str| {
                Quantity::parse(text(&resources[list][name])).map_or(0, |amount| amount.nanos)
            };
            let (request, limit) = (amount("requests"), amount("limits"));
            has_any |= request > 0 || limit > 0;
            is_guaranteed &= limit > 0 && request == limit;
        }
    }
    match (has_any, is_guaranteed) {
        (false, _) => "BestEffort",
        (true, true) => "Guaranteed",
        (true, false) => "Burstable",
    }
}
