//! Why an object does not belong to a bundle.

use crate::schema::ObjectId;

/// Why a bundle refused to write a member or its parent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are described on their variants")]
pub enum NotInBundle {
    /// The object exists, and is in no set.
    #[error("it is in no set; to take it over, use `.adopt()`")]
    InNoSet,
    /// The object has a controller.
    #[error("it has a controller")]
    Controlled,
    /// The object is of the set with this `id`. `parent` is known if this library wrote it.
    #[error("it is in the set {}; to move it, use `.take_from(..)`", parent.as_ref().map_or(id.clone(), |it| format!("of {it}")))]
    #[non_exhaustive]
    OtherSet {
        id: String,
        parent: Option<ObjectId>,
    },
    /// The parent was written by another `tool`, or under another manager's name.
    #[error("its set is kept by {tool:?}; to take that over, use `.take_over({tool:?})`")]
    #[non_exhaustive]
    OtherTool { tool: String },
    /// An object has the parent's name, and records no set.
    #[error("it has the parent's name, and records no set; choose another name, or use `.adopt()`")]
    NoRecord,
}

pub(super) fn held_back(objects: &[ObjectId]) -> String {
    match objects {
        [] => String::new(),
        _ => format!("; so these were not created: {objects:?}"),
    }
}
