//! What a kind is.

use std::borrow::Cow;

use kube::Resource;
use kube::core::discovery::Scope;
use kube::core::{ApiResource, ObjectMeta};

use super::{ObjectId, Schema, Table, split_api_version};

/// What extraction and the client need to know of a kind.
#[derive(Clone)]
pub struct Kind<'a> {
    pub(crate) api_version: Cow<'a, str>,
    pub(crate) kind: Cow<'a, str>,
    pub(crate) plural: Cow<'a, str>,
    pub(crate) namespaced: bool,
    pub(crate) schema: Schema,
    pub(crate) origin: TypeOrigin,
    /// Whether the kind is known to have a status subresource.
    pub(crate) has_status: bool,
    /// Whether a printer column shows the kind's readiness, so that a status is to be expected.
    pub(crate) has_readiness_column: bool,
}

/// Where an apply type comes from, which decides what it means that it lacks a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeOrigin {
    /// From Kubernetes' own specs.
    BuiltIn,
    /// From a CRD.
    Generated,
    /// From the user's Rust type.
    Derived,
    /// `DynamicApply`.
    Dynamic,
}

impl Kind<'static> {
    /// A kind made from a schema.
    pub fn generated(
        table: &'static Table,
        plural: &'static str,
        scope: Scope,
        origin: TypeOrigin,
    ) -> Self {
        let (api_version, kind) = table.type_meta.unwrap_or_default();
        Self {
            api_version: api_version.into(),
            kind: kind.into(),
            plural: plural.into(),
            namespaced: scope == Scope::Namespaced,
            schema: Schema::Struct(table),
            origin,
            has_status: false,
            has_readiness_column: false,
        }
    }

    /// A kind that kube describes.
    pub fn derived<K: Resource<DynamicType = ()>>(namespaced: bool, schema: Schema) -> Self {
        Self {
            api_version: K::api_version(&()),
            kind: K::kind(&()),
            plural: K::plural(&()),
            namespaced,
            schema,
            origin: TypeOrigin::Derived,
            has_status: false,
            has_readiness_column: false,
        }
    }

    /// The kind of an object that has no apply type.
    pub(crate) fn of_typed<K: Resource<DynamicType = ()>>(object: &K) -> Self {
        Self::derived::<K>(object.meta().namespace.is_some(), Schema::Unknown)
    }

    /// The same kind, with a status subresource.
    #[must_use]
    pub fn with_status(self) -> Self {
        Self {
            has_status: true,
            ..self
        }
    }

    /// The same kind, with a printer column that shows its readiness.
    #[must_use]
    pub fn with_readiness_column(self) -> Self {
        Self {
            has_readiness_column: true,
            ..self
        }
    }
}

impl Kind<'_> {
    pub(crate) fn api_resource(&self) -> ApiResource {
        let (group, version) = self.group_version();
        ApiResource {
            group: group.to_owned(),
            version: version.to_owned(),
            api_version: self.api_version.to_string(),
            kind: self.kind.to_string(),
            plural: self.plural.to_string(),
        }
    }

    pub(crate) fn group_version(&self) -> (&str, &str) {
        split_api_version(&self.api_version)
    }

    pub(crate) fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group_version().0 == group
    }

    /// Whether the server holds the kind as a Go struct, and not as JSON.
    pub(crate) fn is_built_in(&self) -> bool {
        match (self.origin, self.schema) {
            (TypeOrigin::Dynamic, Schema::Struct(table)) => table.type_meta.is_some(),
            (origin, _) => origin == TypeOrigin::BuiltIn,
        }
    }

    pub(crate) fn id(&self, namespace: Option<&str>, name: Option<&str>) -> ObjectId {
        ObjectId::new(self.group_version().0, &self.kind, namespace, name)
    }

    pub(crate) fn id_of(&self, object: &ObjectMeta) -> ObjectId {
        self.id(object.namespace.as_deref(), object.name.as_deref())
    }
}
