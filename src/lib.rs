//! Safe Kubernetes server-side apply.

mod builders;
#[cfg(feature = "client")]
mod client;
mod conditions;
mod convert;
mod dynamic;
mod extract;
mod fields;
#[path = "../generated/mod.rs"]
#[rustfmt::skip]
mod generated;
mod has_apply;
mod int_or_string;
mod kind;
mod metadata;
mod migration;
mod ownership;
mod reflect;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

#[cfg(feature = "client")]
pub use client::{
    Applied, Applier, Apply, ApplyError, ApplyScale, FieldConflict, InvalidField, LastState, Modify, Outcome, Recreate,
    RecreateRefusal, RecreateStage, with_field_owner,
};
pub use conditions::SetCondition;
pub use convert::IntoField;
pub use dynamic::{DynamicApply, ManifestError};
pub use extract::{ExtractError, ExtractErrorKind};
pub use fields::path::PathError;
pub use generated::{api, apiextensions_apiserver, apimachinery, kube_aggregator};
pub use has_apply::HasApply;
pub use int_or_string::IntOrString64;
pub use kind::{ApplyConfiguration, Extract, ExtractStatus};
#[cfg(feature = "derive")]
pub use kube_apply_macros::ApplyConfiguration;
pub use metadata::{ControllerError, WithMetadata};
pub use migration::Migration;
pub use ownership::{ManagedFieldsError, Operation, Owner, Ownership};

/// The traits and the derive, for a glob import.
pub mod prelude {
    pub use crate::{ApplyConfiguration, Extract, ExtractStatus, HasApply, SetCondition, WithMetadata};
}
