//! The `fieldsV1` format of `managedFields`, and the path syntax of the server's messages.

mod element;
mod entry;
#[cfg(feature = "client")]
mod items;
pub(crate) mod path;
mod set;

pub(crate) use element::Element;
pub(crate) use entry::EntryExt;
#[cfg(feature = "client")]
pub(crate) use items::{items, may_be_item};
pub(crate) use set::{FieldSet, take, union};

/// The deepest field set or path that is read. serde_json stops at the same depth.
pub(crate) const MAX_DEPTH: usize = 128;
