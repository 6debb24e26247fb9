//! What `configuration!` expands to. The macro sees no types, so every choice that depends on one is made here.
//!
//! Bounds are on the field's side, as `T: Accepts<V>`. Where `T` accepts only itself, the compiler then
//! infers `V`, as it does for a builder that takes a plain `T`.

mod containers;
mod field;
mod optional;
mod ways;

pub use containers::{
    entry, insert_default, item, open_empty, open_list, open_map, open_struct, push_default, root,
};
pub use field::{AsField, WholeSlot, set_null, table};
pub use optional::{Borrowed, Optional};
pub use ways::ways;
