//! `testing::FakeCluster`, against recorded answers, beside the real server, and under kube.

mod applier;
mod caches;
mod collector;
mod difference;
mod handle;
mod histories;
mod kinds;
mod log;
mod random;
mod ready;
mod runtime;
mod scripted;
mod wire;

// The library's own tests, which `tests/server` runs on the real server.
#[path = "../server/children.rs"]
mod children;
#[allow(dead_code, reason = "tests/server uses the rest")]
#[path = "../server/fixtures.rs"]
mod fixtures;
#[path = "../server/migration.rs"]
mod migration;
#[path = "../server/pruning.rs"]
mod pruning;
#[path = "../server/recreate.rs"]
mod recreate;
#[path = "../server/stale_parents.rs"]
mod stale_parents;
#[path = "../support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the example uses the rest")]
#[path = "../../examples/operator/website.rs"]
mod website;

/// The cluster of a `Setup`.
async fn cluster() -> testbed::Cluster {
    testbed::Cluster::behind(kube_apply::testing::FakeCluster::new().client()).await
}
