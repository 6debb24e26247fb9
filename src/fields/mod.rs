//! Paths, sets of them, the `fieldsV1` format, and who owns what.

mod element;
mod entry;
mod key;
pub(crate) mod manager;
mod ownership;
pub(crate) mod path;
mod path_set;
mod set;

pub(crate) use element::{Element, field_name, is_item_key, spell_item_key};
pub use entry::ManagedFieldsError;
pub(crate) use entry::{EntryExt, entries};
pub(crate) use key::{ItemKey, KeyFields};
pub use ownership::{Operation, Owner, Ownership};
pub(crate) use path::Path;
pub use path::PathError;
pub(crate) use path_set::PathSet;
pub(crate) use set::FieldSet;

/// The deepest field set or path that is read. serde_json stops at the same depth.
pub(crate) const MAX_DEPTH: usize = 128;
