//! The three ways in which a live object can be read.

use std::borrow::Cow;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Resource;
use kube::core::DynamicObject;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::schema::Kind;
use crate::value::{AsNode, Error, Node, Object, View};

/// A borrowed object from the server.
#[derive(Clone, Copy)]
pub enum Live<'a> {
    /// A built-in or derived type, read field by field.
    Typed(&'a dyn AsNode),
    /// JSON.
    Dynamic(&'a DynamicObject),
    /// The user's own type for a generated kind, which only serde can read.
    Foreign(&'a dyn Foreign),
}

/// See [`Live::Foreign`].
pub trait Foreign {
    /// The `apiVersion` and `kind`.
    fn type_meta(&self) -> (Cow<'static, str>, Cow<'static, str>);
    /// The JSON of the wanted top-level fields.
    fn fields(&self, is_wanted: &dyn Fn(&str) -> bool) -> serde_json::Result<Map<String, Value>>;
}

impl<K: Resource<DynamicType = ()> + Serialize> Foreign for K {
    fn type_meta(&self) -> (Cow<'static, str>, Cow<'static, str>) {
        (K::api_version(&()), K::kind(&()))
    }

    fn fields(&self, is_wanted: &dyn Fn(&str) -> bool) -> serde_json::Result<Map<String, Value>> {
        super::top_level::fields(self, is_wanted)
    }
}

impl<'a> Live<'a> {
    /// The object's `apiVersion` and `kind`, if it has them and they are not the expected ones.
    pub(super) fn other_type_than(
        self,
        expected: &Kind<'_>,
    ) -> Option<(Cow<'a, str>, Cow<'a, str>)> {
        let (api_version, kind) = match self {
            Self::Typed(_) => return None,
            Self::Dynamic(object) => object
                .types
                .as_ref()
                .map(|types| (Cow::from(&types.api_version), Cow::from(&types.kind)))?,
            Self::Foreign(object) => object.type_meta(),
        };
        (api_version != expected.api_version || kind != expected.kind)
            .then_some((api_version, kind))
    }

    /// Shows the object to `visit`. Top-level fields that are not wanted may be missing.
    pub(crate) fn with_view<T>(
        self,
        metadata: &ObjectMeta,
        is_wanted: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(View<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match self {
            Self::Typed(object) => visit(object.as_node().view()?),
            Self::Dynamic(object) => visit(View::Object(&Root {
                metadata,
                fields: object.data.as_object(),
            })),
            Self::Foreign(object) => {
                let fields = object
                    .fields(&|name| name != "metadata" && is_wanted(name))
                    .map_err(Error::message)?;
                visit(View::Object(&Root {
                    metadata,
                    fields: Some(&fields),
                }))
            }
        }
    }
}

/// An object whose metadata is typed, and whose other fields are JSON.
struct Root<'a> {
    metadata: &'a ObjectMeta,
    fields: Option<&'a Map<String, Value>>,
}

impl Object for Root<'_> {
    fn get(&self, name: &str) -> Node<'_> {
        match (name, self.fields) {
            ("metadata", _) => self.metadata.as_node(),
            (_, Some(fields)) => Object::get(fields, name),
            (_, None) => Node::ABSENT,
        }
    }

    fn entries(&self) -> Box<dyn Iterator<Item = (Cow<'_, str>, Node<'_>)> + '_> {
        let fields = self.fields.into_iter().flat_map(Object::entries);
        Box::new(fields.chain([("metadata".into(), self.metadata.as_node())]))
    }
}
