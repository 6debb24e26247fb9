//! `testing::FakeCluster`, against recorded answers, beside the real server, and under kube.

mod applier;
mod caches;
mod difference;
mod handle;
mod histories;
mod kinds;
mod random;
mod runtime;
mod scripted;
mod wire;
