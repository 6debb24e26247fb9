//! The second file that the first release generated.

#[path = "../compat/v0_1_shapes/generated.rs"]
#[rustfmt::skip]
mod generated;

pub use generated::shapes_example_com::v1::*;

mod program {
    /// No test here reads a `Depot`, so any full type will do.
    pub type Depot = k8s_openapi::api::core::v1::Namespace;
}
