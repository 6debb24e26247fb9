#![doc = needs!("client")]
//! The builders that calls return, and why an apply was not skipped.
//!
//! A program seldom names these. The calls themselves are on [`Applier`](crate::Applier) and
//! [`Round`](crate::Round).

pub(crate) mod applied;
pub(crate) mod applier;
pub(crate) mod apply;
mod defaults;
mod delete;
mod diff;
pub(crate) mod discover;
mod edit;
mod emptied;
pub(crate) mod error;
pub(crate) mod field_owner;
mod finalizer;
#[cfg(test)]
mod fixtures;
pub(crate) mod guarded;
mod initially;
mod migrate;
mod modify;
pub(crate) mod options;
pub(crate) mod pruned;
pub(crate) mod recreate;
pub(crate) mod request;
mod scale;
mod skip;
pub(crate) mod stateful;

#[doc = needs!("client")]
pub use applied::Reason;
#[doc = needs!("client")]
pub use modify::Modify;
#[doc = needs!("client")]
pub use scale::ApplyScale;

#[cfg(feature = "bundle")]
#[doc = needs!("bundle")]
pub use crate::bundle::ApplyBundle;
#[doc = needs!("client")]
pub use crate::children::ApplyChild;
