//! All that 0.1 offers.

mod client;
mod custom;
mod generated;
mod generator;
mod types;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The user's own type for a generated kind.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "compat.example.com", version = "v1", kind = "Zone")]
pub struct ZoneSpec {
    region: String,
}
