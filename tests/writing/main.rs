//! Tests of writing and combining configurations.

mod conditions;
mod configuration;
mod convert;
mod diff;
mod generated;
mod merge;
mod merge_on_server;
mod newtypes;
mod partial;
mod readiness;
mod short_forms;
#[path = "../support/mod.rs"]
mod support;
mod unions_on_server;
mod whole;
