//! Tests that need kube-controller-manager beside the API server, for the garbage collector or for
//! service accounts. `cargo xtask test-controllers` runs them.

mod collector;
#[allow(dead_code, reason = "tests/server uses the rest")]
#[path = "../server/fixtures.rs"]
mod fixtures;
mod pruning;
mod recreate;
#[path = "../support/mod.rs"]
mod support;

/// The cluster of a `Setup`.
async fn cluster() -> testbed::Cluster {
    testbed::Cluster::with_controllers().await
}
