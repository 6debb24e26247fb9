//! The calls of an [`Applier`].

pub(crate) mod applied;
pub(crate) mod applier;
pub(crate) mod apply;
mod diff;
mod discover;
mod emptied;
pub(crate) mod error;
pub(crate) mod field_owner;
mod finalizer;
#[cfg(test)]
mod fixtures;
mod migrate;
pub(crate) mod modify;
pub(crate) mod recreate;
pub(crate) mod request;
pub(crate) mod scale;
mod skip;
pub(crate) mod stateful;
