//! The generated code, as a library so that clippy, rustdoc and the doctest runner all see it.

use kube::CustomResource;
use kube::core::DynamicObject;
use kube_apply::Extract;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

include!(concat!(env!("OUT_DIR"), "/all.rs"));
include!(concat!(env!("OUT_DIR"), "/own_object.rs"));

/// Does something with each of several kinds.
pub trait Visitor {
    /// `name` is that of the kind's file in `tests/data`.
    fn visit<A: Extract<Object = DynamicObject>>(&mut self, name: &'static str);
}

/// A user's own type for a generated kind.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "own.example.com",
    version = "v1",
    kind = "Sample",
    namespaced,
    status = "serde_json::Value"
)]
pub struct SampleSpec {
    /// `size`.
    pub size: Option<i64>,
    /// `note`.
    pub note: Option<String>,
}
