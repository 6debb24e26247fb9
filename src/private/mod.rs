//! What generated code and the macros call. No part of the public API.

mod condition;
#[cfg(feature = "derive")]
pub mod literal;
mod macros;
mod markers;
mod newtype;
mod probe;

/// What generated files use, by name or through the macros here.
///
/// Users commit those files, so this path stays. A name goes only once the generator no longer emits it.
pub mod v1 {
    pub use std::collections::BTreeMap;

    pub use kube::core::DynamicObject;
    pub use kube::core::discovery::Scope;
    pub use serde;
    pub use serde_json::{Number, Value};

    pub use crate::generated::apimachinery::pkg::apis::meta::v1::{OBJECT_META, ObjectMetaApply};
    pub use crate::schema::{Field, Kind, Schema, Table, TypeOrigin};
    pub use crate::types::IntoField;
    pub use crate::types::builders::{add_missing, extend, insert, nullable, replace, upsert};
    pub use crate::types::conditions::{HasStatusField, HasTypeField, OutcomeIf, holds_any_text};
    pub use crate::types::has_apply::{Single, copy_writable};
    pub use crate::value::{
        ApplyStruct, AsNode, Build, Error, Flatten, InPlace, IntOrString64, Node, Offer, Slot,
        Source, Struct, View, build_default, build_kind, debug, deserialize, equal, field_bit,
        rest_bits, serialize,
    };
    pub use crate::walk::Live;
    pub use crate::{
        __apply_kind as apply_kind, __apply_struct as apply_struct, __full_struct as full_struct,
        __type_meta as type_meta, __with_metadata as with_metadata,
    };

    /// Generated files call `with_metadata!` alike for a kind and for a template. A kind has an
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
}

/// What the derive expands to. The two are released together, so any of this can change.
pub mod derive {
    pub use kube::core::{ListMerge, MapMerge, ObjectMeta, Resource, StructMerge};
    pub use serde_json;

    pub use super::condition::{ConditionText, OtherType};
    pub use super::markers::{DefaultOf, LacksSerialize, Markers, default_json};
    pub use super::newtype::{LacksOwnSerde, Scalar};
    pub use super::probe::{FieldType, LacksApply, Probe, Probed, require_apply_type};
    pub use super::v1::*;
    pub use crate::types::builders::Assign;
    pub use crate::types::has_apply::Member;
    pub use crate::types::{HasApply, WithMetadata};
    pub use crate::value::{
        Enum, Flattened, Wire, build_serde, build_struct, build_variant, build_with, decode,
        encode_whole, offer_variant, offer_whole,
    };
    pub use crate::{__apply_traits as apply_traits, __is_namespaced as is_namespaced_fn};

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
