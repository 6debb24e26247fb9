//! What the server does to built-in kinds alone. A write passes these steps:
//!
//! 1. `decode.rs` reads it as Go does, and `defaults.rs` fills it in. An apply has been merged and
//!    recorded by then, and any other write has not.
//! 2. [`Rules::prepare`] adds what the kind and admission add.
//! 3. [`Rules::validate`] refuses it or lets it pass.
//!
//! What holds with no condition is data in `openapi/builtin/`. The rest is in one module for each
//! group of kinds. A rule may miss a fault, but must never refuse what the server takes.

mod apps;
mod autoscaling;
mod batch;
mod cluster;
mod config;
mod decode;
mod defaults;
mod events;
mod field;
mod networking;
mod pod;
mod policy;
mod quantity;
mod rbac;
mod service;
mod storage;
mod syntax;
mod webhooks;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

pub(super) use self::cluster::activate_namespace;
pub(super) use self::decode::Decoded;
pub(super) use self::defaults::fill_defaults;
pub(super) use self::events::convert_event;
use self::field::Field;
pub(super) use self::service::Allocations;
pub(super) use self::storage::{CLAIM_PROTECTION, VOLUME_PROTECTION};
use super::failure::{Cause, Result};
use super::json::Place;
use super::schema::Link;
use super::store::Store;

/// Decodes an object and fills in its defaults. The error describes a value of the wrong type.
pub(super) fn read(schema: &Link, object: &mut Value) -> Result<Decoded, String> {
    let mut found = Decoded {
        seems_changed: schema.name() == "networking.v1.NetworkPolicy"
            && networking::seems_changed(&object["spec"]),
        ..Decoded::default()
    };
    schema.decode(object, &Place::Root, &mut found)?;
    found.had_no_labels = object["metadata"]["labels"].is_null();
    fill_defaults(schema, object);
    Ok(found)
}

/// A write that is about to be validated.
pub(super) struct Change<'a> {
    pub new: &'a mut Value,
    pub old: Option<&'a Value>,
    pub is_status: bool,
    pub is_dry_run: bool,
    pub decoded: &'a Decoded,
    pub now: Timestamp,
    pub store: &'a Store,
    pub allocations: &'a Allocations,
}

/// What is particular to one kind.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub prepare: fn(&mut Change<'_>) -> Result<()>,
    /// Admission that sees only valid objects.
    pub admit: fn(&mut Change<'_>) -> Result<()>,
    object: fn(Field<'_>),
    /// These two take the new object, and then the old one.
    update: fn(Field<'_>, &Value),
    status: fn(Field<'_>, &Value),
}

impl Rules {
    pub const NONE: Self = Self {
        prepare: |_| Ok(()),
        admit: |_| Ok(()),
        object: |_| {},
        update: |_, _| {},
        status: |_, _| {},
    };

    /// By the name of a kind's schema.
    pub fn of(schema: &str) -> Self {
        match schema {
            "admissionregistration.v1.MutatingWebhookConfiguration"
            | "admissionregistration.v1.ValidatingWebhookConfiguration" => webhooks::CONFIGURATION,
            "apps.v1.DaemonSet" => apps::DAEMON_SET,
            "apps.v1.Deployment" => apps::DEPLOYMENT,
            "apps.v1.ReplicaSet" => apps::REPLICA_SET,
            "apps.v1.StatefulSet" => apps::STATEFUL_SET,
            "autoscaling.v2.HorizontalPodAutoscaler" => autoscaling::AUTOSCALER,
            "batch.v1.CronJob" => batch::CRON_JOB,
            "batch.v1.Job" => batch::JOB,
            "coordination.v1.Lease" => cluster::LEASE,
            "core.v1.ConfigMap" => config::CONFIG_MAP,
            "core.v1.Namespace" => cluster::NAMESPACE,
            "core.v1.PersistentVolume" => storage::VOLUME,
            "core.v1.PersistentVolumeClaim" => storage::CLAIM,
            "core.v1.Pod" => pod::POD,
            "core.v1.PodTemplate" => pod::POD_TEMPLATE,
            "core.v1.Secret" => config::SECRET,
            "core.v1.Service" => service::SERVICE,
            "core.v1.ServiceAccount" => rbac::SERVICE_ACCOUNT,
            "discovery.v1.EndpointSlice" => networking::ENDPOINT_SLICE,
            "events.v1.Event" => events::EVENT,
            "networking.v1.Ingress" => networking::INGRESS,
            "networking.v1.IngressClass" => networking::INGRESS_CLASS,
            "networking.v1.NetworkPolicy" => networking::NETWORK_POLICY,
            "policy.v1.PodDisruptionBudget" => policy::BUDGET,
            "rbac.v1.ClusterRole" | "rbac.v1.Role" => rbac::ROLE,
            "rbac.v1.ClusterRoleBinding" | "rbac.v1.RoleBinding" => rbac::BINDING,
            "scheduling.v1.PriorityClass" => cluster::PRIORITY_CLASS,
            "storage.v1.CSIDriver" => storage::DRIVER,
            "storage.v1.StorageClass" => storage::CLASS,
            _ => Self::NONE,
        }
    }

    pub fn validate(&self, new: &Value, old: Option<&Value>, is_status: bool) -> Vec<Cause> {
        Field::check(new, old.is_none(), |new| match old {
            Some(old) if is_status => (self.status)(new, old),
            Some(old) => {
                (self.object)(new);
                (self.update)(new, old);
            }
            None => (self.object)(new),
        })
    }
}
