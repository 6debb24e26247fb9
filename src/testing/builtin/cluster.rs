//! Namespaces, limit ranges, priority classes and leases.

use serde_json::{Value, json};

use super::defaults::inherit;
use super::{Change, Rules};
use crate::testing::failure::Result;
use crate::testing::json::{self, items};

pub(super) const NAMESPACE: Rules = Rules {
    prepare: prepare_namespace,
    ..Rules::NONE
};

pub(super) const PRIORITY_CLASS: Rules = Rules {
    object: |class| {
        let value = class.get("value");
        value.forbidden_if(
            value.count() > 1_000_000_000
                && !class.get("metadata.name").text().starts_with("system-"),
            "maximum allowed value of a user defined priority is 1000000000",
        );
        let policies = ["PreemptLowerPriority", "Never"];
        class.get("preemptionPolicy").one_of(&policies);
    },
    update: |new, old| {
        let value = new.get("value");
        value.forbidden_if(
            *value.value != old["value"],
            "may not be changed in an update.",
        );
        new.immutable(old, &["preemptionPolicy"]);
    },
    ..Rules::NONE
};

pub(super) const LEASE: Rules = Rules {
    object: |lease| {
        lease.get("spec.leaseDurationSeconds").at_least(1);
        lease.get("spec.leaseTransitions").at_least(0);
    },
    ..Rules::NONE
};

pub(super) fn default_namespace(namespace: &mut Value) {
    if let Some(name) = namespace["metadata"].get("name").cloned() {
        let label = ["metadata", "labels", "kubernetes.io/metadata.name"];
        json::set(namespace, &label, name);
    }
}

pub(super) fn default_limits(item: &mut Value) {
    if item["type"] == "Container" {
        for (to, from) in [
            ("default", "max"),
            ("defaultRequest", "default"),
            ("defaultRequest", "min"),
        ] {
            let from = item[from].clone();
            inherit(item, to, &from);
        }
    }
}

fn prepare_namespace(change: &mut Change<'_>) -> Result<()> {
    match change.old {
        Some(old) => json::copy(old, change.new, &["spec"]),
        None => activate_namespace(change.new),
    }
    Ok(())
}

/// Gives a new namespace all that the server adds.
pub(in crate::testing) fn activate_namespace(namespace: &mut Value) {
    default_namespace(namespace);
    let mut finalizers = items(&namespace["spec"]["finalizers"]).to_vec();
    if !finalizers.contains(&"kubernetes".into()) {
        finalizers.push("kubernetes".into());
    }
    namespace["spec"] = json!({"finalizers": finalizers});
    namespace["status"] = json!({"phase": "Active"});
}
