//! Reading OpenAPI: one schema node, and the resources that a document's paths serve.
//!
//! openapiv3's errors carry no path, and it rejects whole documents over keywords that matter to
//! nobody here. So it is given one node at a time, holding only the keywords that are used.

use std::collections::BTreeMap;
use std::fmt::Display;

use openapiv3::{AnySchema, Operation, ReferenceOr, SchemaData};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::model::{Field, ListMerge, Resource, Type};

const KEYWORDS: [&str; 7] = [
    "type",
    "format",
    "enum",
    "required",
    "nullable",
    "default",
    "description",
];
const REFERENCE_PREFIX: &str = "#/components/schemas/";
const GVK: &str = "x-kubernetes-group-version-kind";
pub(crate) const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

/// One schema, without its children.
pub(crate) struct Node<'a> {
    json: &'a Map<String, Value>,
    path: String,
    pub shape: AnySchema,
    pub data: SchemaData,
}

impl<'a> Node<'a> {
    pub fn new(json: &'a Value, path: String) -> Result<Self> {
        let json = json
            .as_object()
            .ok_or_else(|| Error::at(&path, "a schema must be an object"))?;
        let used = || {
            KEYWORDS.iter().filter_map(|&name| {
                Some((
                    name.to_owned(),
                    json.get(name).filter(|value| !value.is_null())?.clone(),
                ))
            })
        };
        let parse = |keywords: &Value| {
            Ok::<_, serde_json::Error>((
                AnySchema::deserialize(keywords)?,
                SchemaData::deserialize(keywords)?,
            ))
        };
        let (shape, data) = parse(&used().collect()).map_err(|error| {
            let culprit = used().find(|(name, value)| parse(&json!({ name: value })).is_err());
            Error::at(
                format_args!("{path}.{}", culprit.unwrap_or_default().0),
                error,
            )
        })?;
        Ok(Self {
            json,
            path,
            shape,
            data,
        })
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::at(&self.path, cause)
    }

    fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.json.get(keyword).filter(|value| !value.is_null())
    }

    fn parsed<T: Deserialize<'a>>(&self, keyword: &str) -> Result<Option<T>> {
        self.get(keyword)
            .map(T::deserialize)
            .transpose()
            .map_err(|error| Error::at(format_args!("{}.{keyword}", self.path), error))
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.get(keyword).is_some()
    }

    pub fn flag(&self, keyword: &str) -> Result<bool> {
        Ok(self.parsed(keyword)?.unwrap_or_default())
    }

    pub fn type_name(&self) -> Option<&str> {
        self.shape.typ.as_deref().filter(|name| !name.is_empty())
    }

    /// The name of the schema that this one refers to, directly or through a one-item `allOf`.
    pub fn reference(&self) -> Result<Option<&'a str>> {
        let wrapped = || match self.get("allOf")?.as_array()?.as_slice() {
            [only] => only.get("$ref"),
            _ => None,
        };
        let Some(reference) = self.get("$ref").or_else(wrapped) else {
            return Ok(None);
        };
        match reference
            .as_str()
            .and_then(|reference| reference.strip_prefix(REFERENCE_PREFIX))
        {
            Some(name) => Ok(Some(name)),
            None => Err(self.error(format_args!("cannot follow the reference {reference}"))),
        }
    }

    /// The declared properties, sorted by name.
    pub fn properties(&self) -> Result<BTreeMap<&'a str, Self>> {
        let properties = match self.get("properties") {
            Some(properties) => properties
                .as_object()
                .ok_or_else(|| self.error("`properties` must be an object"))?,
            None => return Ok(BTreeMap::new()),
        };
        let node = |(name, json): (&'a String, _)| {
            Ok((
                name.as_str(),
                Self::new(json, format!("{}.properties.{name}", self.path))?,
            ))
        };
        properties.iter().map(node).collect()
    }

    pub fn items(&self) -> Result<Option<Self>> {
        self.get("items")
            .map(|json| Self::new(json, format!("{}.items", self.path)))
            .transpose()
    }

    /// The schema of undeclared entries, where `true` is the schema that allows anything.
    pub fn additional_properties(&self) -> Result<Option<Self>> {
        static ANYTHING: std::sync::LazyLock<Value> = std::sync::LazyLock::new(|| json!({}));
        let json = match self.get("additionalProperties") {
            None | Some(Value::Bool(false)) => return Ok(None),
            Some(Value::Bool(true)) => &ANYTHING,
            Some(json) => json,
        };
        Self::new(json, format!("{}.additionalProperties", self.path)).map(Some)
    }

    /// What `x-kubernetes-map-type` says, if anything.
    pub fn is_atomic(&self) -> Result<Option<bool>> {
        match self.parsed("x-kubernetes-map-type")? {
            None => Ok(None),
            Some("atomic") => Ok(Some(true)),
            Some("granular") => Ok(Some(false)),
            Some(other) => Err(self.error(format_args!(
                "x-kubernetes-map-type is {other:?}; expected atomic or granular"
            ))),
        }
    }

    pub fn list_merge(&self) -> Result<ListMerge> {
        match self.parsed("x-kubernetes-list-type")? {
            None | Some("atomic") => Ok(ListMerge::Atomic),
            Some("set") => Ok(ListMerge::Set),
            Some("map") => match self.parsed::<Vec<String>>("x-kubernetes-list-map-keys")? {
                Some(keys) if !keys.is_empty() => Ok(ListMerge::Keyed(keys)),
                _ => Err(self.error("a list of type map needs x-kubernetes-list-map-keys")),
            },
            Some(other) => Err(self.error(format_args!(
                "x-kubernetes-list-type is {other:?}; expected atomic, set or map"
            ))),
        }
    }

    /// As [`list_merge`](Self::list_merge), in an OpenAPI document. There the patch strategy stands
    /// in for a missing list type.
    pub fn published_list_merge(&self) -> Result<ListMerge> {
        if self.has("x-kubernetes-list-type") {
            return self.list_merge();
        }
        match self.parsed("x-kubernetes-patch-strategy")? {
            Some("merge" | "merge,retainKeys") => {
                let key = self.parsed("x-kubernetes-patch-merge-key")?;
                Ok(key.map_or(ListMerge::Set, |key| ListMerge::Keyed(vec![key])))
            }
            _ => Ok(ListMerge::Atomic),
        }
    }

    /// Whether the bounds, the enum or the default name a number that an `i32` cannot hold.
    pub fn exceeds_i32(&self) -> bool {
        let bound = |keyword, exclusive, inward: f64| {
            let bound = self.get(keyword)?.as_f64()?;
            let is_exclusive = self.get(exclusive) == Some(&Value::Bool(true));
            Some(if is_exclusive { bound + inward } else { bound })
        };
        let listed = self.shape.enumeration.iter().chain(&self.data.default);
        listed
            .filter_map(Value::as_f64)
            .chain(bound("minimum", "exclusiveMinimum", 1.0))
            .chain(bound("maximum", "exclusiveMaximum", -1.0))
            .any(|number| !(f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&number))
    }

    /// The enum of the innermost schema that has one. `ty` is the type that was made from this node.
    pub fn known_values(&self, ty: &Type, document: Option<Document<'a>>) -> Result<Vec<Value>> {
        let inner = match (self.reference()?.zip(document), ty.non_null()) {
            // A reference that leads back to itself has become JSON.
            (Some(_), _) if matches!(ty.innermost(), Type::Json(_)) => None,
            (Some(_), Type::ObjectMeta | Type::Struct { .. }) => None,
            (Some((name, document)), _) => Some((document.schema(name)?, ty)),
            (None, Type::List { item, .. }) => self.items()?.map(|node| (node, &**item)),
            (None, Type::Map { value, .. }) => {
                self.additional_properties()?.map(|node| (node, &**value))
            }
            (None, _) => None,
        };
        let values = inner.map(|(node, ty)| node.known_values(ty, document));
        Ok(values
            .transpose()?
            .filter(|values| !values.is_empty())
            .unwrap_or_else(|| self.shape.enumeration.clone()))
    }

    /// The field that this node is the schema of.
    pub fn to_field(&self, wire: &str, ty: Type, document: Option<Document<'a>>) -> Result<Field> {
        Ok(Field {
            description: self.data.description.clone(),
            values: self.known_values(&ty, document)?,
            default: self.data.default.clone(),
            ..Field::new(wire, ty)
        })
    }
}

/// An OpenAPI v3 document from an API server.
#[derive(Clone, Copy)]
pub(crate) struct Document<'a>(pub &'a Value);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(crate) struct Gvk {
    #[serde(default)]
    pub group: String,
    pub version: String,
    pub kind: String,
}

impl Gvk {
    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }
}

/// A kind that accepts an apply patch.
pub(crate) struct ServedKind<'a> {
    pub gvk: Gvk,
    pub schema_name: &'a str,
    pub resource: Resource,
}

impl<'a> Document<'a> {
    fn section(self, pointer: &str) -> Result<&'a Map<String, Value>> {
        let section = self.0.pointer(pointer).and_then(Value::as_object);
        section.ok_or_else(|| Error::at(pointer[1..].replace('/', "."), "expected an object here"))
    }

    pub fn schema(self, name: &str) -> Result<Node<'a>> {
        let path = format!("components.schemas.{name}");
        let json = self
            .section("/components/schemas")?
            .get(name)
            .ok_or_else(|| Error::at(&path, "there is no such schema"))?;
        Node::new(json, path)
    }

    pub fn kinds(self) -> Result<Vec<ServedKind<'a>>> {
        let mut schema_names = BTreeMap::new();
        for name in self.section("/components/schemas")?.keys() {
            let gvks: Vec<Gvk> = self.schema(name)?.parsed(GVK)?.unwrap_or_default();
            schema_names.extend(gvks.into_iter().map(|gvk| (gvk, name.as_str())));
        }
        let mut applied = BTreeMap::new();
        for (path, item) in self.section("/paths")? {
            let gvk = item.get("patch").map(applied_kind).transpose();
            applied.extend(
                gvk.map_err(|error| Error::at(format_args!("paths.{path}.patch"), error))?
                    .flatten()
                    .map(|gvk| (path.as_str(), gvk)),
            );
        }

        let mut kinds = Vec::new();
        for (path, gvk) in &applied {
            let Some((scope, plural)) = path
                .strip_suffix("/{name}")
                .and_then(|collection| collection.rsplit_once('/'))
            else {
                continue;
            };
            let missing = || {
                Error::at(
                    format_args!("paths.{path}"),
                    format_args!("no schema describes the kind {}", gvk.kind),
                )
            };
            let subresources = applied
                .keys()
                .filter_map(|other| other.strip_prefix(path)?.strip_prefix('/'));
            let resource = Resource {
                plural: plural.to_owned(),
                namespaced: scope.ends_with("/{namespace}"),
                subresources: subresources.map(str::to_owned).collect(),
                has_readiness_column: false,
                object: None,
            };
            kinds.push(ServedKind {
                gvk: gvk.clone(),
                schema_name: schema_names.get(gvk).ok_or_else(missing)?,
                resource,
            });
        }
        Ok(kinds)
    }
}

/// The kind that a patch operation takes, if it takes an apply patch.
fn applied_kind(patch: &Value) -> serde_json::Result<Option<Gvk>> {
    let operation = Operation::deserialize(patch)?;
    match (&operation.request_body, operation.extensions.get(GVK)) {
        (Some(ReferenceOr::Item(body)), Some(gvk))
            if body.content.contains_key("application/apply-patch+yaml") =>
        {
            Gvk::deserialize(gvk).map(Some)
        }
        _ => Ok(None),
    }
}
