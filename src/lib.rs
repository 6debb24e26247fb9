//! Typed apply configurations for Kubernetes server-side apply, and a client that sends them.
//!
//! An apply configuration is a struct in which every field is an `Option`, so that an apply sends,
//! and owns, only the fields that you set.
#![cfg_attr(
    feature = "derive",
    doc = "The [`manual`] has a [tutorial](manual::tutorial)."
)]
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
#![cfg_attr(
    feature = "derive",
    doc = "| write a configuration as briefly as JSON | [`configuration!`] |"
)]
//! | convert a full value, or one of another type | [`HasApply::to_apply`], [`convert`] |
//! | lay a user's overrides over defaults | [`Merge`] and [`Partial`] |
//! | see what changes | [`Diff`] |
//! | report how things stand | [`Readiness`] and [`Conditions`] |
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
#![cfg_attr(
    feature = "client",
    doc = "| apply and prune a parent's children | [`Children`] |"
)]
#![cfg_attr(
    feature = "bundle",
    doc = "| apply and prune a set of manifests | [`Bundle`] |"
)]
#![cfg_attr(
    feature = "testing",
    doc = "| test a controller with no server | [`testing::FakeCluster`] and [`testing::Simulation`] |"
)]
#![cfg_attr(
    feature = "yaml",
    doc = "| read manifests as kubectl does | [`yaml`] |"
)]
//!
//! # Features
//!
//! | feature | gives |
//! |---|---|
//! | `client` (default) | `Applier`, `Children` and `with_field_owner` |
//! | `derive` (default) | `#[derive(ApplyConfiguration)]`, `configuration!`, and the manual in these docs |
//! | `bundle` | `Bundle` |
//! | `runtime` | `Children::watch`. It turns on kube's `unstable-runtime` |
//! | `schemars` | `JsonSchema` for `Partial` |
//! | `testing` | the module `testing` |
//! | `yaml` | the module `yaml` |
//!
//! With none of them the crate does no I/O, and needs neither tokio nor hyper. TLS is chosen on
//! your own dependency on kube.
//!
//! The Kubernetes release is the one that you choose on k8s-openapi, with a feature such as `v1_34`.
//! Releases add fields, so end each struct literal of an apply type with `..Default::default()`.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(
    not(feature = "client"),
    allow(
        dead_code,
        unused_imports,
        reason = "parts of the lower layers serve only the client"
    )
)]

/// The badge of an item that needs a feature. Only a nightly rustdoc, as on docs.rs, draws its own.
#[cfg(not(docsrs))]
#[allow(unused_macros, reason = "no item needs it while all features are off")]
macro_rules! needs {
    ($feature:literal) => {
        concat!(
            "<span class=\"stab portability\">feature <code>",
            $feature,
            "</code></span>"
        )
    };
}
#[cfg(docsrs)]
macro_rules! needs {
    ($feature:literal) => {
        ""
    };
}
use needs;

#[cfg(feature = "bundle")]
mod bundle;
#[cfg(feature = "client")]
mod children;
#[cfg(feature = "client")]
pub mod client;
mod fields;
#[path = "../generated/mod.rs"]
#[rustfmt::skip]
mod generated;
mod readiness;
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

#[cfg(feature = "bundle")]
#[doc = needs!("bundle")]
pub use bundle::{AppliedBundle, Bundle, BundleDiff};
#[cfg(feature = "client")]
#[doc = needs!("client")]
pub use children::{Children, Round};
#[cfg(feature = "client")]
#[doc = needs!("client")]
pub use client::{
    applied::{Applied, Outcome},
    applier::Applier,
    apply::Apply,
    error::ApplyError,
    field_owner::with_field_owner,
    pruned::Pruned,
    recreate::Recreate,
};
pub use fields::{Operation, Owner, Ownership};
pub use generated::{api, apiextensions_apiserver, apimachinery, kube_aggregator};
#[cfg(feature = "derive")]
#[doc = needs!("derive")]
pub use kube_apply_macros::{ApplyConfiguration, configuration};
pub use readiness::{Readiness, ReadyState};
pub use schema::ObjectId;
pub use types::{
    ApplyConfiguration, Change, Conditions, Diff, DynamicApply, Extract, ExtractStatus, HasApply,
    IntoField, ManifestError, Merge, Migration, Partial, WithMetadata, convert,
};
pub use value::IntOrString64;
pub use walk::{ExtractError, ExtractErrorKind};

/// The parts of an `ApplyError`, and the errors of smaller operations.
pub mod error {
    #[cfg(feature = "client")]
    #[doc = needs!("client")]
    pub use crate::client::error::{
        FieldConflict, InvalidField, LastState, NotInBundle, RecreateRefusal, RecreateStage,
    };
    pub use crate::fields::{ManagedFieldsError, PathError};
    pub use crate::types::{ConditionError, ControllerError};
}

/// The traits and the macros, for a glob import.
pub mod prelude {
    #[cfg(feature = "derive")]
    pub use crate::configuration;
    pub use crate::{
        ApplyConfiguration, Conditions, Extract, ExtractStatus, HasApply, Merge, WithMetadata,
    };
}

/// The manual. Start with the [`tutorial`](manual::tutorial), and then read [`safe_apply`](manual::safe_apply).
#[cfg(all(doc, not(doctest), feature = "derive"))]
pub mod manual {
    kube_apply_macros::__manual!();
}
