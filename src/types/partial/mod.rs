//! Some of a type's fields, as a field of a custom resource.

mod lenient;
#[cfg_attr(
    not(feature = "schemars"),
    allow(dead_code, reason = "the schema asks more than reading does")
)]
mod place;
#[cfg(feature = "schemars")]
mod schema;

use std::fmt::{self, Debug, Formatter};
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::HasApply;
use super::has_apply::{Member, written_as};
use crate::schema::Schema;
use crate::value::{self, AsNode, Node, Wire};

/// Any part of a `T`: the field in which the users of an operator override what it makes.
///
/// It holds `T`'s apply type, which [`to_apply`](HasApply::to_apply) gives and
/// [`merge`](crate::Merge::merge) lays over the operator's defaults.
///
/// ```
/// use k8s_openapi::api::core::v1::Container;
/// use kube_apply::api::core::v1::ContainerApply;
/// use kube_apply::{Partial, prelude::*};
///
/// let overrides: Partial<Container> = serde_json::from_str(r#"{"image": "web:2"}"#)?;
/// let defaults = ContainerApply::default().with_name("web").with_image("web:1");
/// assert_eq!(defaults.merge(overrides.to_apply()).image.as_deref(), Some("web:2"));
/// # Ok::<(), serde_json::Error>(())
/// ```
///
/// With the feature `schemars`, its schema is `T`'s with no defaults and no CEL rules. It requires only the
/// keys of a list, the choice of a `oneOf`, and the fields of a value that is read whole.
///
/// Unlike an apply type, it [passes over](Self::passed_over) what it cannot hold when it is read, so that
/// one odd object cannot stop a watch.
pub struct Partial<T: HasApply>(T::Apply, Vec<String>);

impl<T: HasApply> Partial<T> {
    /// The configuration that this holds.
    pub fn into_inner(self) -> T::Apply {
        self.0
    }

    /// The paths of the values that were left out when this was read, for you to report. The server
    /// refuses most of those, unless its CRD is of another release than the program.
    pub fn passed_over(&self) -> &[String] {
        &self.1
    }
}

// `Member` shows the compiler that `A` is not `Self`, for which there is a `From` already.
impl<T: HasApply<Apply = A>, A: Member> From<A> for Partial<T> {
    fn from(configuration: A) -> Self {
        Self(configuration, Vec::new())
    }
}

impl<T: HasApply> Deref for Partial<T> {
    type Target = T::Apply;

    fn deref(&self) -> &T::Apply {
        &self.0
    }
}

impl<T: HasApply> DerefMut for Partial<T> {
    fn deref_mut(&mut self) -> &mut T::Apply {
        &mut self.0
    }
}

impl<T: HasApply> HasApply for Partial<T> {
    type Apply = T::Apply;

    fn to_apply(&self) -> T::Apply {
        self.0.clone()
    }

    written_as!(T);

    fn __builder_schema() -> Option<Schema> {
        T::__builder_schema()
    }
}

impl<T: HasApply> AsNode for Partial<T> {
    fn as_node(&self) -> Node<'_> {
        self.0.as_node().declaring(T::__markers())
    }
}

impl<T: HasApply> Clone for Partial<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1.clone())
    }
}

impl<T: HasApply<Apply: Default>> Default for Partial<T> {
    fn default() -> Self {
        Self(T::Apply::default(), Vec::new())
    }
}

impl<T: HasApply> Debug for Partial<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        value::debug(&self.0, f)
    }
}

impl<T: HasApply> PartialEq for Partial<T> {
    fn eq(&self, other: &Self) -> bool {
        value::equal(&self.0, &other.0)
    }
}

impl<T: HasApply> Serialize for Partial<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        value::serialize(&self.0, serializer)
    }
}

impl<'de, T: HasApply> Deserialize<'de> for Partial<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Value::deserialize(deserializer)?;
        let (value, passed_over) = lenient::build(&json).map_err(de::Error::custom)?;
        Ok(Self(value, passed_over))
    }
}
