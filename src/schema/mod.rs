//! How the server divides a value among managers, and what a kind is.

mod division;
mod kind;
mod table;

pub use division::Schema;
pub use kind::{Kind, TypeOrigin};
pub(crate) use table::{CONDITION_KEYS, FieldPlace};
pub use table::{Field, Table};

/// Where client-side `kubectl apply` keeps its copy of a manifest.
pub(crate) const LAST_APPLIED_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";
