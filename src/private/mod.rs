//! What generated code and the derive call. No part of the public API.
//!
//! Files that an earlier release generated must keep compiling: whatever `tests/compat` uses of
//! `v1` stays, with its meaning. The derive is released in lockstep, so what only it uses can change.

#[cfg(feature = "derive")]
pub mod literal;
mod macros;
mod markers;
mod probe;

/// The first version of the interface.
pub mod v1 {
    pub use std::collections::BTreeMap;

    pub use kube::core::discovery::Scope;
    pub use kube::core::{DynamicObject, ListMerge, MapMerge, ObjectMeta, Resource, StructMerge};
    pub use serde;
    pub use serde_json::{self, Number, Value};

    pub use super::markers::{Markers, default_json};
    pub use super::probe::{FieldType, LacksApply, Probe, Probed, require_apply_type};
    pub use crate::generated::apimachinery::pkg::apis::meta::v1::{OBJECT_META, ObjectMetaApply};
    pub use crate::schema::{Field, Schema, Table};
    pub use crate::schema::{Kind, TypeOrigin};
    pub use crate::types::builders::{
        Assign, add_missing, extend, insert, nullable, replace, upsert,
    };
    pub use crate::types::conditions::{HasStatusField, HasTypeField};
    pub use crate::types::has_apply::{Member, Single, copy_writable};
    pub use crate::types::{
        ApplyConfiguration, Extract, ExtractStatus, HasApply, IntoField, WithMetadata,
    };
    pub use crate::value::IntOrString64;
    pub use crate::value::{
        ApplyStruct, AsNode, Build, Enum, Error, Flatten, Flattened, InPlace, Node, Offer, Slot,
        Source, Struct, View, build_default, build_kind, build_serde, build_struct, build_variant,
        build_with, debug, decode, deserialize, encode, encode_with, equal, field_bit,
        offer_variant, offer_whole, rest_bits, serialize,
    };
    pub use crate::walk::Live;
    pub use crate::{
        __apply_kind as apply_kind, __apply_struct as apply_struct, __apply_traits as apply_traits,
        __full_struct as full_struct, __is_namespaced as is_namespaced_fn,
        __type_meta as type_meta, __with_metadata as with_metadata,
    };

    /// Released files call `with_metadata!` alike for a kind and for a template. A kind has an
    /// inherent function of this name, which the compiler prefers.
    pub trait MaybeKind {
        /// The kind that this type is.
        fn __kind_if_any() -> Option<Kind<'static>> {
            None
        }
    }

    impl<T> MaybeKind for T {}

    /// The scope of a kind.
    pub fn is_namespaced(kind: Option<Kind<'_>>) -> Option<bool> {
        Some(kind?.namespaced)
    }

    /// Lets the derive ask whether a type is `ObjectMetaApply`.
    pub trait IsObjectMeta: Sized {
        /// The same field, with its type known.
        fn cast(field: &Option<Self>) -> &Option<ObjectMetaApply>;
        /// The same field, with its type known.
        fn cast_mut(field: &mut Option<Self>) -> &mut Option<ObjectMetaApply>;
    }

    impl IsObjectMeta for ObjectMetaApply {
        fn cast(field: &Option<Self>) -> &Option<Self> {
            field
        }

        fn cast_mut(field: &mut Option<Self>) -> &mut Option<Self> {
            field
        }
    }

    /// The apply type of `T`, as a field holds it inside its `Option`.
    pub type ApplyOf<T> = <<T as HasApply>::Apply as Member>::Value;

    /// The field that holds a flattened `T`.
    pub type FlatOf<T> = <ApplyOf<T> as Flatten>::Field;
}
