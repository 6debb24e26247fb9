//! From a full type to its apply type.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::{net, num, path, time};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1 as apiextensions;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, MicroTime, Time};
use k8s_openapi::apimachinery::pkg::runtime::RawExtension;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::{Map, Number, Value};

use crate::generated::apimachinery::pkg::apis::meta::v1::ConditionApply;
use crate::schema::{CONDITION_KEYS, Schema};
use crate::value::IntOrString64;
use crate::value::{AsNode, Build, Error, MapKey, Node, Source, Wire, build_serde, sorted_as_json};

/// A type with an apply type: `<PodSpec as HasApply>::Apply` is `PodSpecApply`.
///
/// Scalars and leaves are their own apply types. Maps become `BTreeMap` and sets become `Vec`.
/// Implement it with `#[derive(ApplyConfiguration)]`, not by hand.
///
/// ```
/// use k8s_openapi::api::core::v1::EnvVar;
/// use kube_apply::api::core::v1::EnvVarApply;
/// use kube_apply::prelude::*;
///
/// let full = EnvVar { name: "MODE".into(), ..EnvVar::default() };
/// assert_eq!(full.to_apply(), EnvVarApply::default().with_name("MODE"));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no apply configuration: derive one for it, or mark the field `#[apply(as_is)]`",
    label = "this type does not derive `ApplyConfiguration`",
    note = "choose `as_is` if the type is another crate's, or if its `Serialize` or `Deserialize` is written by hand",
    note = "the derive goes by a type's fields and attributes, while `as_is` keeps the type and goes through its serde"
)]
pub trait HasApply: AsNode {
    /// The type in which every field is optional.
    type Apply: Member + Clone + 'static;

    /// A configuration of every field that is set in this value.
    ///
    /// A kind's status and the metadata that the server writes are left out. A field that is not an
    /// `Option` is always set, so applying the result claims its zero value too.
    fn to_apply(&self) -> Self::Apply;

    /// The markers that the type itself puts on its schema.
    #[doc(hidden)]
    #[inline]
    fn __markers() -> Option<Schema> {
        None
    }

    /// What a derived field of this type tells `Table::builder_schema`.
    #[doc(hidden)]
    #[inline]
    fn __builder_schema() -> Option<Schema> {
        None
    }

    /// The schema of a list's items or a map's values, if their type has markers. A newtype's apply type has no trace of them.
    #[doc(hidden)]
    #[inline]
    fn __elements() -> Option<&'static Schema> {
        None
    }

    /// How the apply type is written and read, if it holds the content of a newtype that has its own serde.
    #[doc(hidden)]
    #[inline]
    fn __wire() -> Option<Wire> {
        None
    }
}

/// The items of `HasApply` for a type that is written as the `$content` inside it.
macro_rules! written_as {
    ($content:ident) => {
        fn __markers() -> Option<Schema> {
            $content::__markers()
        }

        fn __elements() -> Option<&'static Schema> {
            $content::__elements()
        }

        fn __wire() -> Option<Wire> {
            $content::__wire()
        }
    };
}

pub(super) use written_as;

/// The items of `HasApply` for a list or a map of `$element`.
macro_rules! container_of {
    ($element:ident) => {
        fn __elements() -> Option<&'static Schema> {
            element_schema($element::__markers(), $element::__elements())
        }

        fn __wire() -> Option<Wire> {
            $element::__wire().map(Wire::in_container)
        }
    };
}

#[inline]
fn element_schema(
    markers: Option<Schema>,
    below: Option<&'static Schema>,
) -> Option<&'static Schema> {
    let composed = below.map(|below| markers.unwrap_or(Schema::Deduced).with_elements(below));
    composed.or(markers).map(Schema::interned)
}

/// An apply type as a field holds it. The field is an `Option` already, so one `Option` is taken off.
pub trait Member: AsNode + Build {
    /// What is inside the field's `Option`.
    type Value: AsNode + Build + Clone + 'static;

    /// The field for this value.
    fn into_member(self) -> Option<Self::Value>;
}

/// An apply type that its builder sets: anything but an `Option`, a list or a map.
pub trait Single {}

impl<T: Single + AsNode + Build + Clone + 'static> Member for T {
    type Value = Self;

    fn into_member(self) -> Option<Self> {
        Some(self)
    }
}

impl<T: AsNode + Build + Clone + 'static> Member for Option<T> {
    type Value = T;

    fn into_member(self) -> Self {
        self
    }
}

impl<T: AsNode + Build + Clone + 'static> Member for Vec<T> {
    type Value = Self;

    fn into_member(self) -> Option<Self> {
        Some(self)
    }
}

impl<K: MapKey, V: AsNode + Build + Clone + 'static> Member for BTreeMap<K, V> {
    type Value = Self;

    fn into_member(self) -> Option<Self> {
        Some(self)
    }
}

/// `to_apply` for k8s-openapi's structs.
#[track_caller]
pub fn copy_writable<T: Build>(full: &dyn AsNode) -> T {
    let copy = full
        .as_node()
        .view()
        .and_then(|view| T::build(&Source::writable(view)));
    copy.expect("a built-in type and its apply type are generated from one table")
}

impl<T: HasApply> HasApply for Option<T> {
    type Apply = Option<T::Apply>;

    fn to_apply(&self) -> Self::Apply {
        self.as_ref().map(T::to_apply)
    }

    written_as!(T);

    fn __builder_schema() -> Option<Schema> {
        T::__builder_schema()
    }
}

impl<T> Single for Box<T> {}

impl<T: HasApply> HasApply for Box<T> {
    type Apply = Box<T::Apply>;

    fn to_apply(&self) -> Self::Apply {
        Box::new((**self).to_apply())
    }

    written_as!(T);
}

macro_rules! lists {
    ($($list:ident => $schema:expr),*) => {$(
        impl<T: HasApply> HasApply for $list<T> {
            type Apply = Vec<T::Apply>;

            fn to_apply(&self) -> Self::Apply {
                self.iter().map(T::to_apply).collect()
            }

            container_of!(T);

            fn __builder_schema() -> Option<Schema> {
                let is_of_conditions = TypeId::of::<T::Apply>() == TypeId::of::<ConditionApply>();
                if is_of_conditions { Some(Schema::Keyed(CONDITION_KEYS, &Schema::Deduced)) } else { $schema }
            }
        }
    )*};
}
lists!(Vec => None, VecDeque => None, BTreeSet => Some(Schema::Set));

impl<T: HasApply, S> HasApply for HashSet<T, S> {
    type Apply = Vec<T::Apply>;

    fn to_apply(&self) -> Self::Apply {
        sorted_as_json(self).into_iter().map(T::to_apply).collect()
    }

    container_of!(T);

    fn __builder_schema() -> Option<Schema> {
        Some(Schema::Set)
    }
}

impl<K: MapKey, V: HasApply> HasApply for BTreeMap<K, V> {
    type Apply = BTreeMap<K, V::Apply>;

    fn to_apply(&self) -> Self::Apply {
        self.iter()
            .map(|(key, value)| (key.clone(), value.to_apply()))
            .collect()
    }

    container_of!(V);
}

impl<K: MapKey + Hash, V: HasApply, S: BuildHasher> HasApply for HashMap<K, V, S> {
    type Apply = BTreeMap<K, V::Apply>;

    fn to_apply(&self) -> Self::Apply {
        self.iter()
            .map(|(key, value)| (key.clone(), value.to_apply()))
            .collect()
    }

    container_of!(V);
}

macro_rules! their_own_apply_types {
    ($($leaf:ty),* $(,)?) => {$(
        impl Single for $leaf {}

        impl HasApply for $leaf {
            type Apply = Self;

            #[inline]
            fn to_apply(&self) -> Self {
                self.clone()
            }
        }
    )*};
}

their_own_apply_types! {
    bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64, String,
    Value, Number, Map<String, Value>,
    Quantity, IntOrString, IntOrString64, Time, MicroTime, k8s_openapi::ByteString, RawExtension, FieldsV1,
    apiextensions::JSON, apiextensions::JSONSchemaPropsOrArray, apiextensions::JSONSchemaPropsOrBool,
    apiextensions::JSONSchemaPropsOrStringArray,
}

macro_rules! read_through_serde {
    ($($leaf:ty),* $(,)?) => {$(
        their_own_apply_types!($leaf);

        impl AsNode for $leaf {
            #[inline]
            fn as_node(&self) -> Node<'_> {
                Node::serialized(self)
            }
        }

        impl Build for $leaf {
            #[inline]
            fn build(source: &Source<'_>) -> Result<Self, Error> {
                build_serde(source)
            }
        }
    )*};
}

read_through_serde! {
    (), char, i128, u128, path::PathBuf, time::Duration, kube::core::Duration, k8s_openapi::jiff::Timestamp,
    net::IpAddr, net::Ipv4Addr, net::Ipv6Addr, net::SocketAddr,
    num::NonZeroU8, num::NonZeroU16, num::NonZeroU32, num::NonZeroU64, num::NonZeroUsize, num::NonZeroI32, num::NonZeroI64,
}
