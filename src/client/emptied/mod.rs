//! Applies a body that may take the last entry from a custom resource's map, struct or list.
//!
//! The server makes such a container `null` or drops it, and often refuses the result.
//!
//! 1. Apply. Unless the refusal names only emptied containers, stop.
//! 2. Check by dry runs the apply with the last entries still in it, and the object without them.
//! 3. Send that apply, remove the entries by a patch, and apply the body.
//!
//! A Secret's body with no keys takes the same steps, since the server would delete others' keys too.
//!
//! Each write is pinned to the resourceVersion before it. The apply goes before the patch, so a
//! failure in between has lost nothing.

mod containers;
mod last_entries;
mod secret;
mod send;

pub(crate) use containers::{leave_out_emptied, leave_out_empty_maps};
pub(crate) use last_entries::EmptiedContainers;
pub(crate) use secret::unowned_keys;
pub(crate) use send::apply;
