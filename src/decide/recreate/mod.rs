//! Whether an object may be deleted, so that a new one can take its place.

mod evidence;
mod guards;
mod options;
pub(crate) mod service;
pub(crate) mod twin;

pub(crate) use evidence::grounds;
pub(crate) use guards::{check, holds_state, is_crd};
pub use options::{LastState, Recreate, RecreateRefusal, RecreateStage};
