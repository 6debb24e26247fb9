//! What the benchmarks that run code share. Those that build code are in the xtask.

pub mod table;
pub mod timing;
#[path = "../../examples/operator/website.rs"]
pub mod website;

use k8s_openapi::api::apps::v1::Deployment;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;

/// As a server returned it: `owner` applied all of it, and `annotator` one annotation.
pub fn deployment() -> Deployment {
    serde_json::from_str(include_str!("../deployment.json")).unwrap()
}

/// What `owner` applied, for the client's default namespace.
pub fn applied_by_owner() -> DeploymentApply {
    let mut applied = DeploymentApply::extract(&deployment(), "owner").unwrap();
    applied.metadata_mut().namespace = None;
    applied.metadata_mut().uid = None;
    applied.metadata_mut().resource_version = None;
    applied
}
