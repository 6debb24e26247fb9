//! A fake API server for tests, which applies as the real one does. See [`FakeCluster`].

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
mod store;

pub use cluster::FakeCluster;
pub use request::Request;
