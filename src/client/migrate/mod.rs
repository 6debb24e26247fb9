//! Moves fields from old managers to ours, so that an apply can remove them.
//!
//! 1. Apply. If no old manager owns a field, stop.
//! 2. Patch `managedFields`, so that our entry owns the old managers' fields.
//! 3. Apply again. The server removes the moved fields that the body lacks.
//! 4. If that apply fails, patch the fields back.
//!
//! Finalizers never move, and a dry run moves nothing.

mod plan;
mod send;

pub(crate) use plan::Plan;
pub(crate) use send::{Migrator, apply};
