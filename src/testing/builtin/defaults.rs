//! Filling in a decoded built-in value.

use serde_json::Value;

use super::quantity::Quantity;
use super::{apps, autoscaling, batch, cluster, config, networking, pod, rbac, service};
use crate::testing::json::{self, text};
use crate::testing::schema::Link;

/// The defaults of a type that have a condition. They see the value before its constant ones.
fn conditional(schema: &str) -> Option<fn(&mut Value)> {
    Some(match schema {
        "apps.v1.DaemonSet" => apps::default_daemon_set,
        "apps.v1.DeploymentStrategy" => apps::default_strategy,
        "apps.v1.StatefulSetSpec" => apps::default_stateful_set,
        "autoscaling.v2.HorizontalPodAutoscalerBehavior" => autoscaling::default_behavior,
        "batch.v1.Job" => batch::default_job,
        "core.v1.Container" | "core.v1.EphemeralContainer" => pod::default_pull_policy,
        "core.v1.LimitRangeItem" => cluster::default_limits,
        "core.v1.Namespace" => cluster::default_namespace,
        "core.v1.Pod" => pod::default_pod,
        "core.v1.PodSpec" => pod::default_account,
        "core.v1.ReplicationController" => apps::default_replication_controller,
        "core.v1.Secret" => config::default_secret,
        "core.v1.Service" => service::default_service,
        "core.v1.Volume" => pod::default_volume,
        "networking.v1.NetworkPolicySpec" => networking::default_policy_types,
        "rbac.v1.Subject" => rbac::default_subject,
        _ => return None,
    })
}

/// Top down, so that a default gets defaults of its own.
pub(in crate::testing) fn fill_defaults(schema: &Link, value: &mut Value) {
    // These are large, and have none.
    if matches!(
        schema.name(),
        "apiextensions.v1.JSONSchemaProps" | "meta.v1.ObjectMeta"
    ) {
        return;
    }
    if let Some(rule) = conditional(schema.name()).filter(|_| value.is_object()) {
        rule(value);
    }
    match (value, &schema.items, &schema.additional) {
        (Value::Object(amounts), _, Some(values)) if values.format == "quantity" => {
            for amount in amounts.values_mut() {
                if let Some(rounded) = Quantity::parse(text(amount)).and_then(Quantity::rounded_up)
                {
                    *amount = rounded.to_string().into();
                }
            }
        }
        (Value::Object(entries), ..) => {
            for (name, default) in &schema.go.defaults {
                let entry = entries.entry(name).or_insert(Value::Null);
                if entry.is_null() || schema.go.zeros.get(name) == Some(entry) {
                    entry.clone_from(default);
                }
            }
            for (name, entry) in entries {
                if (entry.is_object() || entry.is_array())
                    && let Some(schema) = schema.entry(name)
                {
                    fill_defaults(schema, entry);
                }
            }
        }
        (Value::Array(items), Some(schema), _) => {
            for item in items {
                fill_defaults(schema, item);
            }
        }
        _ => {}
    }
}

/// Sets a field of an object unless it is there.
pub(super) fn or_default(object: &mut Value, name: &str, default: impl Into<Value>) {
    if object[name].is_null() {
        json::set(object, &[name], default);
    }
}

/// Adds the entries of `from` that a map lacks.
pub(super) fn inherit(object: &mut Value, map: &str, from: &Value) {
    for (key, value) in json::entries(from) {
        if object[map][key].is_null() {
            json::set(object, &[map, key], value.clone());
        }
    }
}

/// The items of a list in an object, to change.
pub(super) fn items_mut<'a>(object: &'a mut Value, list: &str) -> &'a mut [Value] {
    match object.get_mut(list) {
        Some(Value::Array(items)) => items,
        _ => &mut [],
    }
}
