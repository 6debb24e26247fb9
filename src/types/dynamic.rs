//! An apply configuration of any kind, held as JSON.

use std::borrow::Cow;
use std::fmt::{self, Debug, Formatter};

use kube::core::discovery::Scope;
use kube::core::{ApiResource, DynamicObject};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::{ApplyConfiguration, WithMetadata};
use crate::generated;
use crate::generated::apimachinery::pkg::apis::meta::v1::{OBJECT_META, ObjectMetaApply};
use crate::schema::{Field, Kind, ObjectId, Schema, Table, TypeOrigin, split_api_version};
use crate::value::{self, AsNode, Build, Error, Node, Object, Slot, Source, View};
use crate::walk::{ExtractError, Extraction, Live};

/// An apply configuration of any kind, for manifests that are read at run time.
///
/// Unlike a typed configuration it keeps everything outside `metadata`: nulls, and fields that this
/// crate has never heard of.
///
/// ```
/// use kube::core::{ApiResource, GroupVersionKind, discovery::Scope};
/// use kube_apply::{DynamicApply, prelude::*};
/// use serde_json::json;
///
/// let widgets = ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "Widget"));
/// let manifest = json!({"metadata": {"name": "web"}, "spec": {"size": 3}});
/// let widget = DynamicApply::new(widgets, Scope::Namespaced, manifest)?.with_labels([("app", "web")]);
/// assert_eq!(widget.data()["spec"]["size"], 3);
/// # Ok::<(), kube_apply::ManifestError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct DynamicApply {
    resource: ApiResource,
    scope: Scope,
    content: Content,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Content {
    metadata: Option<ObjectMetaApply>,
    data: Map<String, Value>,
}

/// JSON, or a value that is written as JSON, that does not fit the expected kind or type.
#[derive(Clone, Debug, thiserror::Error)]
#[error("invalid manifest{}: {cause}", object.as_ref().map(|object| format!(" of {object}")).unwrap_or_default())]
pub struct ManifestError {
    object: Option<ObjectId>,
    cause: String,
}

impl ManifestError {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Self {
            object: None,
            cause: cause.to_string(),
        }
    }

    #[cfg(feature = "bundle")]
    pub(crate) fn cause(&self) -> &str {
        &self.cause
    }

    pub(crate) fn about(self, object: ObjectId) -> Self {
        Self {
            object: Some(object),
            ..self
        }
    }
}

/// Names a manifest as far as it names itself. `kind` stands in for one that it lacks.
pub(crate) fn manifest_id(manifest: &Value, kind: &str) -> ObjectId {
    let (group, _) = split_api_version(manifest["apiVersion"].as_str().unwrap_or_default());
    let [namespace, name] = ["namespace", "name"].map(|part| manifest["metadata"][part].as_str());
    ObjectId::new(
        group,
        manifest["kind"].as_str().unwrap_or(kind),
        namespace,
        name,
    )
}

impl DynamicApply {
    /// Takes a manifest. It may leave out `apiVersion` and `kind`.
    ///
    /// A label or an annotation that is `null` becomes `""`, as it does in the server.
    ///
    /// # Errors
    ///
    /// If the manifest is not an object, is of another kind, or has `metadata` that is not valid.
    pub fn new(
        resource: ApiResource,
        scope: Scope,
        manifest: Value,
    ) -> Result<Self, ManifestError> {
        let object = manifest_id(&manifest, &resource.kind);
        let invalid = |error: Error| ManifestError::new(error).about(object.clone());
        let Value::Object(mut data) = manifest else {
            return Err(invalid(Error::expected(
                "an object",
                View::of_json(&manifest),
            )));
        };
        value::check_type_meta(View::Object(&data), &resource.api_version, &resource.kind)
            .map_err(invalid)?;
        let [_, _, json] = HELD_APART.map(|name| data.remove(name).unwrap_or_default());
        let mut metadata = None;
        metadata
            .fill(&Source::whole(View::of_json(&json)))
            .map_err(|error| invalid(error.in_field("metadata")))?;
        Ok(Self {
            resource,
            scope,
            content: Content { metadata, data },
        })
    }

    /// The same configuration with its type erased, so that several kinds fit in one list.
    ///
    /// # Errors
    ///
    /// If a value in it cannot be serialized, or its `apiVersion` or `kind` was set to another's.
    pub fn from_typed<A: ApplyConfiguration>(configuration: &A) -> Result<Self, ManifestError> {
        let manifest = value::to_json(configuration).map_err(ManifestError::new)?;
        Self::new(
            configuration.api_resource(),
            configuration.scope(),
            manifest,
        )
    }

    /// A configuration that holds only the object's name, namespace and uid.
    pub fn for_object(object: &DynamicObject, resource: &ApiResource) -> Self {
        let mut identity = Self::of_object(Content::default(), object, resource);
        identity.metadata_mut().identify(&object.metadata);
        identity
    }

    /// The live values of the fields that `manager` applied; see [`Extract::extract`](crate::Extract::extract).
    ///
    /// Built-in kinds are extracted by their schema. For other kinds, a value is granular if some
    /// entry owns a part of it, and otherwise comes whole.
    ///
    /// # Errors
    ///
    /// If applying the result could lose data; see [`ExtractErrorKind`](crate::ExtractErrorKind).
    pub fn extract(
        object: &DynamicObject,
        resource: &ApiResource,
        manager: &str,
    ) -> Result<Self, ExtractError> {
        Self::extract_subresource(object, resource, manager, "")
    }

    /// Like [`extract`](Self::extract), for what `manager` applied to `status`.
    ///
    /// # Errors
    ///
    /// As for [`extract`](Self::extract).
    pub fn extract_status(
        object: &DynamicObject,
        resource: &ApiResource,
        manager: &str,
    ) -> Result<Self, ExtractError> {
        Self::extract_subresource(object, resource, manager, "status")
    }

    /// Like [`extract`](Self::extract), for what `manager` applied to a subresource.
    ///
    /// # Errors
    ///
    /// As for [`extract`](Self::extract).
    pub fn extract_subresource(
        object: &DynamicObject,
        resource: &ApiResource,
        manager: &str,
        subresource: &str,
    ) -> Result<Self, ExtractError> {
        Self::extract_from(object, resource, manager, subresource, true)
    }

    /// The top-level fields other than `apiVersion`, `kind` and `metadata`.
    pub fn data(&self) -> &Map<String, Value> {
        &self.content.data
    }

    /// Those fields, to edit in place. Entries named `apiVersion`, `kind` or `metadata` are not sent.
    pub fn data_mut(&mut self) -> &mut Map<String, Value> {
        &mut self.content.data
    }

    pub(super) fn with_content(self, content: Content) -> Self {
        Self { content, ..self }
    }

    fn extract_from(
        object: &DynamicObject,
        resource: &ApiResource,
        manager: &str,
        subresource: &str,
        may_be_slimmed: bool,
    ) -> Result<Self, ExtractError> {
        let extraction = Extraction {
            kind: &Kind::of_object(resource, &object.metadata),
            live: Live::Dynamic(object),
            metadata: &object.metadata,
            manager,
            subresource,
            may_be_slimmed,
        };
        let mut mine = Self::of_object(extraction.run()?, object, resource);
        mine.metadata_mut().pin_to(&object.metadata);
        Ok(mine)
    }

    fn of_object(content: Content, object: &DynamicObject, resource: &ApiResource) -> Self {
        let scope = if object.metadata.namespace.is_some() {
            Scope::Namespaced
        } else {
            Scope::Cluster
        };
        Self {
            resource: resource.clone(),
            scope,
            content,
        }
    }
}

/// All that is known of a kind that is not built in.
static ANY_KIND: Table = Table::new(
    "DynamicApply",
    &[Field::new(
        "metadata",
        "metadata",
        Schema::Struct(&OBJECT_META),
    )],
);

impl<'a> Kind<'a> {
    pub(crate) fn dynamic(resource: &'a ApiResource, namespaced: bool) -> Self {
        let type_meta = Some((resource.api_version.as_str(), resource.kind.as_str()));
        let built_in = generated::KINDS
            .iter()
            .find(|table| table.type_meta == type_meta);
        Self {
            api_version: Cow::from(&resource.api_version),
            kind: Cow::from(&resource.kind),
            plural: Cow::from(&resource.plural),
            namespaced,
            schema: Schema::Struct(built_in.map_or(&ANY_KIND, |table| table)),
            origin: TypeOrigin::Dynamic,
            has_status: built_in.is_some_and(|table| table.field("status").is_some()),
            has_readiness_column: false,
        }
    }

    #[cfg(feature = "client")]
    pub(crate) fn into_owned(self) -> Kind<'static> {
        Kind {
            api_version: self.api_version.into_owned().into(),
            kind: self.kind.into_owned().into(),
            plural: self.plural.into_owned().into(),
            namespaced: self.namespaced,
            schema: self.schema,
            origin: self.origin,
            has_status: self.has_status,
            has_readiness_column: self.has_readiness_column,
        }
    }

    pub(crate) fn of_object(resource: &'a ApiResource, object: &kube::core::ObjectMeta) -> Self {
        Self::dynamic(resource, object.namespace.is_some())
    }
}

impl ApplyConfiguration for DynamicApply {
    type Object = DynamicObject;

    fn __kind(&self) -> Kind<'_> {
        Kind::dynamic(&self.resource, self.scope == Scope::Namespaced)
    }

    fn __live(object: &DynamicObject) -> Live<'_> {
        Live::Dynamic(object)
    }

    fn __extract(
        &self,
        object: &DynamicObject,
        manager: &str,
        subresource: &str,
    ) -> Result<Self, ExtractError> {
        Self::extract_from(object, &self.resource, manager, subresource, false)
    }
}

impl WithMetadata for DynamicApply {
    fn __is_namespaced(&self) -> Option<bool> {
        Some(self.scope == Scope::Namespaced)
    }

    fn __metadata(&self) -> &Option<ObjectMetaApply> {
        &self.content.metadata
    }

    fn __metadata_mut(&mut self) -> &mut Option<ObjectMetaApply> {
        &mut self.content.metadata
    }
}

const HELD_APART: [&str; 3] = ["apiVersion", "kind", "metadata"];

impl Build for Content {
    fn build(source: &Source<'_>) -> Result<Self, Error> {
        let mut content = Self::default();
        source.entries(&mut |name, value| match name.text {
            "metadata" => content.metadata.fill(value),
            "apiVersion" | "kind" => Ok(()),
            name => {
                Value::build(value).map(|value| drop(content.data.insert(name.to_owned(), value)))
            }
        })?;
        Ok(content)
    }
}

impl AsNode for DynamicApply {
    fn as_node(&self) -> Node<'_> {
        View::Object(self).into()
    }
}

impl Object for DynamicApply {
    fn get(&self, name: &str) -> Node<'_> {
        match name {
            "apiVersion" => self.resource.api_version.as_node(),
            "kind" => self.resource.kind.as_node(),
            "metadata" => self.content.metadata.as_node(),
            _ => Object::get(self.data(), name),
        }
    }

    fn entries(&self) -> Box<dyn Iterator<Item = (Cow<'_, str>, Node<'_>)> + '_> {
        let head = HELD_APART
            .into_iter()
            .map(|name| (name.into(), self.get(name)))
            .filter(|(_, node)| !node.is_absent());
        Box::new(
            head.chain(
                self.data()
                    .entries()
                    .filter(|(name, _)| !HELD_APART.contains(&name.as_ref())),
            ),
        )
    }
}

impl Serialize for DynamicApply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        value::serialize(self, serializer)
    }
}

impl Debug for DynamicApply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("DynamicApply ")?;
        value::debug(self, f)
    }
}
