//! The client's decisions, as functions with no I/O: the body to send, whether to skip, what a
//! refusal means and whether a recreate is safe.

mod body;
pub(crate) mod diff;
pub(crate) mod edit;
pub(crate) mod emptied;
pub(crate) mod empty;
pub(crate) mod encode;
mod error;
mod fetched;
pub(crate) mod manager;
mod memory;
pub(crate) mod migrate;
pub(crate) mod rebase;
pub(crate) mod recreate;
pub(crate) mod refusal;
mod secrets;
pub(crate) mod skip;
pub(crate) mod target;
pub(crate) mod trust;
mod twice;
pub(crate) mod warnings;

pub(crate) use body::Body;
pub use error::{ApplyError, FieldConflict, InvalidField};
pub(crate) use fetched::Fetched;
pub(crate) use memory::Memory;
pub use recreate::{LastState, Recreate, RecreateRefusal, RecreateStage};
pub(crate) use secrets::Secrets;
pub use skip::Reason;
pub(crate) use target::Target;

#[cfg(test)]
mod fixtures;
