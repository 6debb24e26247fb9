//! How the server divides a value among managers, and what a kind is.

mod division;
mod kind;
pub(crate) mod names;
mod object_id;
mod table;
mod union;

pub use division::Schema;
pub use kind::{Kind, TypeOrigin};
pub(crate) use names::split_api_version;
pub use object_id::ObjectId;
pub(crate) use table::{CONDITION_KEYS, FieldPlace};
pub use table::{Field, Table};
pub(crate) use union::Union;

/// Where client-side `kubectl apply` keeps its copy of a manifest.
pub(crate) const LAST_APPLIED_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A pod's `serviceAccountName`, and its older spelling. The server fills each in from the other, so
/// a manager must own both to be able to drop the first.
pub(crate) const SERVICE_ACCOUNT: [&str; 2] = ["serviceAccountName", "serviceAccount"];
