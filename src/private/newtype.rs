//! Lets the derive ask whether a newtype holds a scalar and has a serde of its own.

use std::{net, num, path, time};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, Time};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Number, Value};

use super::probe::Probe;
use crate::value::{Build, Convert, Error, IntOrString64, Node, Source, View, decode, to_json};

/// A value with no parts, or a newtype of one.
pub trait Scalar: Sized {
    /// Makes the value from the JSON of its apply type.
    fn from_content(json: &Value) -> Result<Self, Error>;
    /// The JSON of the value's apply type.
    fn content(&self) -> Result<Value, Error>;
}

macro_rules! scalars {
    ($($scalar:ty),* $(,)?) => {$(
        impl Scalar for $scalar {
            #[inline]
            fn from_content(json: &Value) -> Result<Self, Error> {
                Self::build(&Source::whole(View::of_json(json)))
            }

            #[inline]
            fn content(&self) -> Result<Value, Error> {
                to_json(self)
            }
        }
    )*};
}

scalars! {
    bool, char, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64, String, Number,
    Quantity, IntOrString, IntOrString64, Time, MicroTime, k8s_openapi::ByteString,
    path::PathBuf, time::Duration, kube::core::Duration, k8s_openapi::jiff::Timestamp,
    net::IpAddr, net::Ipv4Addr, net::Ipv6Addr, net::SocketAddr,
    num::NonZeroU8, num::NonZeroU16, num::NonZeroU32, num::NonZeroU64, num::NonZeroUsize, num::NonZeroI32, num::NonZeroI64,
}

impl<T: Scalar> Scalar for Option<T> {
    fn from_content(json: &Value) -> Result<Self, Error> {
        (!json.is_null()).then(|| T::from_content(json)).transpose()
    }

    fn content(&self) -> Result<Value, Error> {
        self.as_ref().map_or(Ok(Value::Null), T::content)
    }
}

type ReadNode<T> = fn(&T) -> Node<'static>;

// The compiler prefers these constants to those of `LacksOwnSerde`.
impl<T: Scalar + Serialize> Probe<T> {
    /// Reads the newtype through its `Serialize`.
    pub const OWN_NODE: Option<ReadNode<T>> = Some(Node::serialized);
    /// Writes the newtype's content through its `Serialize`.
    pub const WRITE: Option<Convert> = Some(|content| {
        let node = Node::serialized(&T::from_content(content)?);
        Value::build(&Source::whole(node.view()?))
    });
}

impl<T: Scalar + DeserializeOwned> Probe<T> {
    /// Reads the newtype's content through its `Deserialize`.
    pub const READ: Option<Convert> =
        Some(|json| decode::<T>(json).map_err(Error::message)?.content());
}

/// The answers of a [`Probe`] for any other newtype.
pub trait LacksOwnSerde<T> {
    /// See [`Probe`].
    const OWN_NODE: Option<ReadNode<T>> = None;
    /// See [`Probe`].
    const WRITE: Option<Convert> = None;
    /// See [`Probe`].
    const READ: Option<Convert> = None;
}

impl<T> LacksOwnSerde<T> for Probe<T> {}
