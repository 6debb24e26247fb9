//! Writes and deletes that touch only objects that are ours.
//!
//! 1. Read the object, and ask the guard whether it is ours.
//! 2. Write or delete it, pinned to the uid and the resourceVersion that were judged. If there is
//!    none, send an apply that can only create.
//! 3. If that loses a race, read the object and judge it again.
//!
//! So an object that changes hands at any moment is neither overwritten nor deleted.

mod delete;
mod given;
mod stale;
mod write;

pub(crate) use delete::{DeleteGuard, PruneVerdict, delete};
pub(crate) use given::Given;
#[cfg(any(feature = "bundle", feature = "runtime"))]
pub(crate) use write::is_settled;
pub(crate) use write::{WriteGuard, WriteVerdict, controller_of, has_applied_label, write};
