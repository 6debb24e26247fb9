//! One walker for each operation on values, and one matcher of list items.

mod extract;
mod held;
mod items;
mod shape;

pub(crate) use extract::Extraction;
pub use extract::{ExtractError, ExtractErrorKind, Live};
pub(crate) use held::{held, locate};
pub(crate) use items::{Keying, RecordedItems};
pub(crate) use shape::Shape;
