//! Safe Kubernetes server-side apply: send only the fields that you mean to own, read back what you
//! own, and write only when something changed.
//!
//! ```
//! use kube_apply::api::apps::v1::{DeploymentApply, DeploymentSpecApply};
//! use kube_apply::prelude::*;
//!
//! let web = DeploymentApply::new("web", "shop")
//!     .with_labels([("app", "web")])
//!     .with_spec(DeploymentSpecApply::default().with_replicas(0));
//! // What is set is sent, even a zero. Nothing else is.
//! assert_eq!(serde_json::json!(web)["spec"], serde_json::json!({"replicas": 0}));
//! ```
//!
//! | to | use |
//! |---|---|
//! | describe a built-in kind | its `<Name>Apply` in [`api`], at k8s-openapi's module path |
//! | describe your own custom resource | `#[derive(ApplyConfiguration)]` |
//! | describe another project's | [`kube-apply-codegen`](https://docs.rs/kube-apply-codegen) |
//! | hold a manifest that is read at run time | [`DynamicApply`] |
//! | convert a full value | [`HasApply::to_apply`] |
//! | read back what a manager applied | [`Extract`] and [`ExtractStatus`] |
//! | see who owns what | [`Ownership`] |
#![cfg_attr(
    feature = "client",
    doc = "| apply, modify, scale, migrate or hold a finalizer | [`Applier`] |"
)]
#![cfg_attr(
    feature = "client",
    doc = "| name the manager of plain writes | [`with_field_owner`] |"
)]
//!
//! # Features
//!
//! `client` and `derive` are both on by default. With both off, the crate does no I/O and needs
//! neither tokio nor hyper. TLS is chosen on your own dependency on kube.
//!
//! The Kubernetes release is the one that you choose on k8s-openapi, with a feature such as `v1_34`.
//! Releases add fields, so end each struct literal of an apply type with `..Default::default()`.

#[cfg(feature = "client")]
mod children;
#[cfg(feature = "client")]
mod client;

#[cfg(feature = "client")]
mod decide;
mod fields;
#[path = "../generated/mod.rs"]
#[rustfmt::skip]
mod generated;
mod schema;
#[cfg(feature = "testing")]
pub mod testing;
mod types;
mod value;
mod walk;
#[cfg(feature = "yaml")]
pub mod yaml;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

#[cfg(feature = "client")]
pub use children::{ApplyChild, Children, Pruned, Round};
#[cfg(feature = "client")]
pub use client::{Applied, Applier, Apply, ApplyScale, Modify, Outcome, with_field_owner};
#[cfg(feature = "client")]
pub use decide::{
    ApplyError, FieldConflict, InvalidField, LastState, Reason, Recreate, RecreateRefusal,
    RecreateStage,
};
pub use fields::{ManagedFieldsError, Operation, Owner, Ownership, PathError};
pub use generated::{api, apiextensions_apiserver, apimachinery, kube_aggregator};
#[cfg(feature = "derive")]
pub use kube_apply_macros::*;
pub use types::*;
pub use value::IntOrString64;
pub use walk::{ExtractError, ExtractErrorKind};

/// The traits and the derive, for a glob import.
pub mod prelude {
    pub use crate::types::prelude::*;
    #[cfg(feature = "derive")]
    pub use kube_apply_macros::*;
}
