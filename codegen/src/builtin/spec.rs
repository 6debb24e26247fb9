//! From one release's OpenAPI document to its structs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde_json::Value;

use super::fixups::{self, Fixups};
use crate::error::Result;
use crate::model::{Field, Kind, ListMerge, Sharing, Source, Struct, Type};
use crate::naming;
use crate::openapi::{Document, Node, OBJECT_META};

/// Every kind that can be applied, `Scale`, and all that they reach, by schema name.
pub(super) fn read(json: &Value, fixups: &mut Fixups) -> Result<BTreeMap<String, Struct>> {
    let document = Document(json);
    let mut kinds = BTreeMap::new();
    for served in document.kinds()? {
        let kind = Kind {
            api_version: served.gvk.api_version(),
            kind: served.gvk.kind,
            resource: Some(served.resource),
        };
        kinds.insert(served.schema_name.to_owned(), kind);
    }
    for name in fixups.schemas(&fixups::SCALE) {
        kinds.insert(
            name,
            Kind {
                api_version: "autoscaling/v1".to_owned(),
                kind: "Scale".to_owned(),
                resource: None,
            },
        );
    }

    let pending = kinds
        .keys()
        .cloned()
        .chain([OBJECT_META.to_owned()])
        .collect();
    let mut reader = Reader {
        document,
        fixups,
        pending,
        keys: Vec::new(),
    };
    let mut structs = BTreeMap::new();
    while let Some(name) = reader.pending.pop() {
        if let Entry::Vacant(unread) = structs.entry(name) {
            let read = reader.read_struct(unread.key(), kinds.remove(unread.key()))?;
            unread.insert(read);
        }
    }
    for (item, key) in reader.keys {
        let fields = structs
            .get_mut(&item)
            .into_iter()
            .flat_map(|item| &mut item.fields);
        fields
            .filter(|field| field.wire == key)
            .for_each(|field| field.is_key = true);
    }
    Ok(structs)
}

struct Reader<'a> {
    document: Document<'a>,
    fixups: &'a mut Fixups,
    pending: Vec<String>,
    /// Each list key, with the schema name of the item.
    keys: Vec<(String, String)>,
}

impl Reader<'_> {
    fn read_struct(&mut self, id: &str, kind: Option<Kind>) -> Result<Struct> {
        let node = self.document.schema(id)?;
        if node.type_name() != Some("object") || node.additional_properties()?.is_some() {
            return Err(
                node.error("expected a struct; if this is a new leaf type, add it to that fixup")
            );
        }
        let properties = node.properties()?;
        if kind.is_some()
            && !["apiVersion", "kind", "metadata"]
                .iter()
                .all(|name| properties.contains_key(name))
        {
            return Err(node.error("a kind needs the properties apiVersion, kind and metadata"));
        }
        let mut fields = Vec::new();
        for (wire, property) in &properties {
            let mut field = self.read_field(id, wire, property)?;
            field.server_written |= kind.is_some() && *wire == "status";
            fields.push(field);
        }
        let mut module = rust_path(id)
            .ok_or_else(|| node.error("the name is not that of a k8s-openapi type"))?;
        let name = module.pop().unwrap_or_default();
        let table = naming::table(&name);
        let mut read = Struct {
            id: id.to_owned(),
            module,
            name,
            table,
            source: Source::BuiltIn,
            fields,
            rest: None,
            constants: Vec::new(),
            kind,
            sharing: Sharing::Alone,
        };
        read.sort_fields();
        Ok(read)
    }

    fn read_field(&mut self, parent: &str, wire: &str, node: &Node<'_>) -> Result<Field> {
        let mut ty = self.read_type(node)?;
        if let Type::Struct { id, boxed, .. } = &mut ty {
            *boxed = id == parent;
        }
        let mut field = node.to_field(wire, ty, None)?;
        let target = format!("{parent}.{wire}");
        field.server_written = self
            .fixups
            .applies(&fixups::SERVER_WRITTEN_METADATA, &target);
        field.omits_empty = self.fixups.applies(&fixups::NAMES_MADE_REQUIRED, &target);
        if let Some(ident) = self.fixups.field_name(wire) {
            field.ident = ident.to_owned();
        }
        // Go's zero values stand in the spec as defaults, though the server fills in none of them.
        field.default.take_if(|default| {
            [
                Value::from(""),
                0.into(),
                false.into(),
                serde_json::json!({}),
            ]
            .contains(default)
        });
        Ok(field)
    }

    fn read_type(&mut self, node: &Node<'_>) -> Result<Type> {
        if let Some(name) = node.reference()? {
            return self.read_reference(name, node);
        }
        Ok(match (node.type_name(), node.shape.format.as_deref()) {
            (Some("boolean"), _) => Type::Bool,
            (Some("integer"), Some("int32")) => Type::I32,
            (Some("integer"), Some("int64")) => Type::I64,
            (Some("number"), Some("double")) => Type::F64,
            (Some("string"), None) => Type::String,
            (Some("string"), Some("byte")) => Type::Leaf(vec!["ByteString".to_owned()]),
            (Some("array"), _) => self.read_list(node)?,
            (Some("object"), _) => {
                let value = node
                    .additional_properties()?
                    .ok_or_else(|| node.error("an inline object must be a map"))?;
                Type::Map {
                    value: Box::new(self.read_type(&value)?),
                    atomic: node.is_atomic()? == Some(true),
                }
            }
            (name, format) => {
                return Err(node.error(format_args!(
                    "no Rust type is known for type {name:?} with format {format:?}"
                )));
            }
        })
    }

    fn read_list(&mut self, node: &Node<'_>) -> Result<Type> {
        let item = self.read_type(
            &node
                .items()?
                .ok_or_else(|| node.error("an array needs `items`"))?,
        )?;
        let merge = node.published_list_merge()?;
        if let ListMerge::Keyed(keys) = &merge {
            let id = item
                .struct_id()
                .ok_or_else(|| node.error("the items of a keyed list must be structs"))?;
            let properties = self.document.schema(id)?.properties()?;
            if let Some(key) = keys
                .iter()
                .find(|key| !properties.contains_key(key.as_str()))
            {
                return Err(node.error(format_args!(
                    "the list key {key:?} is not a property of {id}"
                )));
            }
            self.keys
                .extend(keys.iter().map(|key| (id.to_owned(), key.clone())));
        }
        Ok(Type::List {
            item: Box::new(item),
            merge,
        })
    }

    fn read_reference(&mut self, name: &str, field: &Node<'_>) -> Result<Type> {
        let target = self
            .document
            .schema(name)
            .map_err(|error| field.error(format_args!("it refers to {error}")))?;
        if name == OBJECT_META {
            return Ok(Type::ObjectMeta);
        }
        if self.fixups.applies(&fixups::LEAF_TYPES, name) {
            return Ok(Type::Leaf(rust_path(name).unwrap_or_default()));
        }
        self.pending.push(name.to_owned());
        // A marker on the field beats the one on its type.
        let atomic = field.is_atomic()?.or(target.is_atomic()?) == Some(true);
        Ok(Type::Struct {
            id: name.to_owned(),
            atomic,
            boxed: false,
        })
    }
}

/// A schema's path in k8s-openapi, ending in the type's name.
fn rust_path(schema_name: &str) -> Option<Vec<String>> {
    let path: Vec<_> = schema_name
        .strip_prefix("io.k8s.")?
        .split('.')
        .map(|segment| segment.replace('-', "_"))
        .collect();
    (path.len() > 1
        && path
            .iter()
            .all(|segment| syn::parse_str::<syn::Ident>(segment).is_ok()))
    .then_some(path)
}
