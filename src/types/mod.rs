//! What users name: the traits, the builders and `DynamicApply`.

pub(crate) mod builders;
mod conditions;
mod diff;
mod dynamic;
pub(crate) mod has_apply;
mod into_field;
mod kind;
mod merge;
mod metadata;
mod migration;

pub use conditions::SetCondition;
pub use diff::{Change, Diff};
pub use dynamic::{DynamicApply, ManifestError};
pub use has_apply::HasApply;
pub use into_field::IntoField;
pub use kind::{ApplyConfiguration, Extract, ExtractStatus};
pub use merge::Merge;
pub use metadata::{ControllerError, WithMetadata};
pub use migration::Migration;

/// The traits of the prelude.
pub(crate) mod prelude {
    pub use super::{
        ApplyConfiguration, Extract, ExtractStatus, HasApply, Merge, SetCondition, WithMetadata,
    };
}
