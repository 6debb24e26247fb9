//! Gets a default that nobody owns out of the way of a change.
//!
//! An apply removes only what its manager owned. So the server keeps a default that it filled in for
//! an earlier configuration, though it no longer fits.
//!
//! 1. Apply. Stop unless a default of the [`table`] is all that was refused, or is outdated in the answer.
//! 2. Patch `managedFields`, so that our entry owns the default.
//! 3. Apply again. The server removes the default, and fills in the one that fits.
//!
//! What any other entry owns is never removed.

mod send;
mod table;

pub(crate) use send::apply;
pub(crate) use table::Defaulted;
