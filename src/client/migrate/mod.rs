//! Moves fields from other managers to ours, so that an apply can remove them. Both a [`Migration`]
//! and `exclusive` say which.
//!
//! 1. Apply. If there is nothing to move, stop.
//! 2. Have the server check the object as it would be without the fields (`preview`). If it refuses, stop.
//! 3. Patch `managedFields`, so that our entry owns the fields.
//! 4. Apply again. The server removes the moved fields that the body lacks.
//! 5. If that apply fails, patch the fields back.
//!
//! A migration that can only fail moves nothing, and so does a dry run, which answers with step 2.
//! Finalizers never move, nor the paths of `initially`, nor replicas that only an update has an opinion on.
//!
//! [`Migration`]: crate::Migration

mod plan;
mod preview;
mod send;

pub(crate) use plan::Plan;
pub(crate) use send::{Migrator, apply};
