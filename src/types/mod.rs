//! What users name: the traits, the builders and `DynamicApply`.

pub(crate) mod builders;
pub(crate) mod conditions;
mod configuration;
mod controller;
mod convert;
mod diff;
mod dynamic;
pub(crate) mod has_apply;
pub(crate) mod into_field;
mod merge;
mod metadata;
mod migration;
mod object;
mod partial;

pub use conditions::{ConditionError, Conditions};
pub use configuration::{ApplyConfiguration, Extract, ExtractStatus};
pub(crate) use controller::Controller;
pub use controller::ControllerError;
pub use convert::convert;
pub use diff::{Change, Diff};
pub(crate) use dynamic::manifest_id;
pub use dynamic::{DynamicApply, ManifestError};
pub use has_apply::HasApply;
pub use into_field::IntoField;
pub use merge::Merge;
pub use metadata::WithMetadata;
pub use migration::Migration;
pub(crate) use migration::{movable, move_fields};
pub use partial::Partial;
