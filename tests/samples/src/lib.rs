//! Generated apply types for `tests/writing` and `tests/server`. They have a crate of their own because
//! kube-apply's build script is published, and so must not run the generator.

include!(concat!(env!("OUT_DIR"), "/apply.rs"));
