//! An apply that may take the last entry from a custom resource's container.

mod containers;
mod last_entries;
mod send;

pub(crate) use containers::leave_out_emptied;
pub(crate) use last_entries::EmptiedContainers;
pub(crate) use send::apply;
