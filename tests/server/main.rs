//! Tests on a real kube-apiserver. They share one, and take a namespace each.
//!
//! `tests/fake` runs `children`, `migration`, `pruning`, `recreate` and `stale_parents` on the fake too.

mod apply;
mod bundles;
mod caches;
mod children;
mod converging;
mod defaults;
mod derived;
mod diff;
mod emptied;
mod every_kind;
mod extraction;
mod faults;
mod field_owner;
mod finalizers;
mod fixtures;
mod from_kube;
mod histories;
mod if_absent;
mod if_changed;
mod law;
mod migration;
mod migration_across_versions;
mod migration_from_kubectl;
mod modify;
mod operator;
mod paths;
mod pruning;
mod ready_columns;
mod recreate;
mod recreate_policies;
mod refusals;
mod resending;
mod results;
mod secrets;
mod stale_parents;
mod status;
mod stories;
mod subresources;
#[path = "../support/mod.rs"]
mod support;
#[path = "../../examples/operator/website.rs"]
mod website;

/// The cluster of a `Setup`.
async fn cluster() -> testbed::Cluster {
    testbed::Cluster::new().await
}
