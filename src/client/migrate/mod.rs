//! An apply that also takes over the fields of old managers.

mod plan;
mod send;

pub(crate) use plan::Plan;
pub(crate) use send::{Migrator, apply};
