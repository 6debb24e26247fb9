//! The file that the first release generated.

#[path = "../compat/v0_1/generated.rs"]
#[rustfmt::skip]
mod generated;

pub use generated::compat_example_com::v1::*;

/// No test here reads a `Zone`, so any full type will do.
pub type Zone = k8s_openapi::api::core::v1::Namespace;
