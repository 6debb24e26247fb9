//! Tests of writing and combining configurations.

mod conditions;
mod configuration;
mod convert;
mod diff;
mod merge;
mod merge_on_server;
mod partial;
mod readiness;
#[path = "../support/mod.rs"]
mod support;
// The frozen files name their objects by these paths.
mod v0_1;
mod v0_1_shapes;
