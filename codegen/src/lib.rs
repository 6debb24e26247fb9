//! Generates [kube-apply](https://docs.rs/kube-apply)'s apply configurations from
//! CustomResourceDefinitions, as the `kube-apply-codegen` command or from a build script:
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
//! kube_apply_codegen::Generator::new().input("crds/").write_to(out_dir.join("apply.rs"))?;
//! # Ok(()) }
//! ```
//!
//! The output needs only `kube-apply`, and has a module for each group and version.

#[doc(hidden)]
pub mod columns;
#[doc(hidden)]
pub mod naming;

#[cfg(feature = "generator")]
#[doc(hidden)]
pub mod builtin;
#[cfg(feature = "generator")]
mod collisions;
#[cfg(feature = "generator")]
mod constants;
#[cfg(feature = "generator")]
mod crd;
#[cfg(feature = "generator")]
mod emit;
#[cfg(feature = "generator")]
mod error;
#[cfg(feature = "generator")]
mod generator;
#[cfg(feature = "generator")]
mod model;
#[cfg(feature = "generator")]
mod openapi;
#[cfg(feature = "generator")]
mod output;

#[cfg(feature = "generator")]
pub use {
    error::Error,
    generator::{Generated, Generator},
};
