//! One walker for each operation on values, and one matcher of list items.

mod compare;
mod extract;
#[cfg(feature = "testing")]
mod field_set;
mod graft;
mod items;
mod merge;
mod present;
mod prune;
mod recorded;
mod remove;
mod resolve;
mod shape;

pub(crate) use compare::{Difference, compare};
pub(crate) use extract::Extraction;
pub use extract::{ExtractError, ExtractErrorKind, Live};
#[cfg(feature = "testing")]
pub(crate) use field_set::{Changes, field_set, with_declared_parents};
pub(crate) use graft::graft;
pub(crate) use items::{ItemPaths, Keying, RecordedItems};
pub(crate) use merge::{Origin, merge, merge_into, merged_order};
pub(crate) use present::{locate, present_in};
pub(crate) use prune::pruned;
pub(crate) use recorded::Layout;
pub(crate) use remove::{remove, remove_sent};
pub(crate) use resolve::resolve;
pub(crate) use shape::Shape;
