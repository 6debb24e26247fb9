//! What a prune returns.

use crate::schema::ObjectId;

/// What a prune did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pruned {
    /// The objects whose deletion the server accepted.
    pub deleted: Vec<ObjectId>,
    /// The objects that are no longer wanted, and were spared because they hold state.
    pub spared: Vec<ObjectId>,
    /// The objects that are no longer wanted and still exist, because a finalizer holds them or pods may
    /// still mount them. One whose deletion has just begun is in `deleted` too.
    pub pending: Vec<ObjectId>,
}
