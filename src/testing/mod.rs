#![doc = needs!("testing")]
//! A fake API server for tests, which applies as the real one does. See [`FakeCluster`], and
//! [`Simulation`] for what a controller does when requests fail.

mod builtin;
mod catalog;
mod cluster;
mod entry;
mod failure;
#[path = "../../generated/schemas/mod.rs"]
#[rustfmt::skip]
mod generated;
mod json;
mod log;
mod manager;
mod metadata;
mod object;
mod request;
mod schema;
mod selector;
mod server;
mod simulation;
mod store;

#[doc = needs!("testing")]
pub use cluster::FakeCluster;
#[doc = needs!("testing")]
pub use request::Request;
#[doc = needs!("testing")]
pub use simulation::{Failure, FailureKind, Report, Simulation};

/// For the project's own simulation. It can change in any release.
#[doc(hidden)]
pub mod __simulation {
    pub use crate::testing::simulation::{Change, Director, Exchange, Fault, Point};
}
