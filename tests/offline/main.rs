//! Tests that need no server.

mod builders;
mod client;
mod derive;
mod extraction_cases;
mod extraction_rules;
mod migration;
mod ownership;
mod serde_impls;
#[path = "../support/mod.rs"]
mod support;
