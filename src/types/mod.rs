//! What users name: the traits, the builders and `DynamicApply`.

pub(crate) mod builders;
pub(crate) mod conditions;
mod dynamic;
pub(crate) mod has_apply;
mod into_field;
mod kind;
mod metadata;
mod migration;

pub use dynamic::{DynamicApply, ManifestError};
pub use has_apply::HasApply;
pub use into_field::IntoField;
pub use kind::{ApplyConfiguration, Extract, ExtractStatus};
pub use metadata::{ControllerError, WithMetadata};
pub use migration::Migration;
