//! From a structural schema to structs.
//!
//! `oneOf`, `anyOf`, `allOf` and `not` only validate there, so fields come from `properties` alone.

use super::budget::Budget;
use crate::error::Result;
use crate::model::{Field, JsonMerge, Kind, ListMerge, Resource, Sharing, Source, Struct, Type};
use crate::naming;
use crate::openapi::{Document, Gvk, Node, OBJECT_META};

const PRESERVE_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
/// References are expanded in place, so a small document could ask for an endless output.
const MAX_EXPANSIONS: usize = 100_000;
const MAX_REFERENCE_DEPTH: usize = 64;
/// The reader limits how deep a document is, but references add up the depths of its schemas.
const MAX_DEPTH: usize = 128;

pub(super) struct Lowering<'a, 'b> {
    /// Where references point. A CRD has none.
    document: Option<Document<'a>>,
    preserves_everything: bool,
    structs: Vec<Struct>,
    expanding: Vec<&'a str>,
    expansions: usize,
    depth: usize,
    budget: &'b mut Budget,
}

/// A place in a kind.
#[derive(Clone)]
struct Place {
    /// Tells apart what `path` cannot: the property `a.b`, and `b` in `a`.
    id: String,
    path: String,
    steps: Vec<String>,
    type_name: String,
}

impl Place {
    fn property(&self, name: &str) -> Self {
        Self {
            id: format!("{}.{name:?}", self.id),
            path: format!("{}.{name}", self.path),
            steps: [&self.steps[..], &[name.to_owned()]].concat(),
            type_name: format!("{}{}", self.type_name, naming::type_segment(name)),
        }
    }

    fn element(&self) -> Self {
        Self {
            path: format!("{}[*]", self.path),
            ..self.clone()
        }
    }

    fn undeclared(&self) -> Self {
        Self {
            id: format!("{}.*", self.id),
            path: format!("{}.*", self.path),
            type_name: format!("{}Extra", self.type_name),
            ..self.property("*")
        }
    }
}

impl<'a, 'b> Lowering<'a, 'b> {
    pub fn new(
        document: Option<Document<'a>>,
        preserves_everything: bool,
        budget: &'b mut Budget,
    ) -> Self {
        Self {
            document,
            preserves_everything,
            structs: Vec::new(),
            expanding: Vec::new(),
            expansions: 0,
            depth: 0,
            budget,
        }
    }

    /// The kind, and then its nested structs.
    pub fn kind(mut self, gvk: &Gvk, resource: Resource, schema: &Node<'a>) -> Result<Vec<Struct>> {
        if schema.type_name().is_some_and(|name| name != "object") {
            return Err(schema.error("the schema of a kind must have type object"));
        }
        let place = Place {
            id: gvk.kind.clone(),
            path: gvk.kind.clone(),
            steps: Vec::new(),
            type_name: naming::kind_type(&gvk.kind),
        };
        self.charge(schema, &place)?;
        let index = self.lower_struct(schema, &place, true, false)?;
        self.structs[index].kind = Some(Kind {
            api_version: gvk.api_version(),
            kind: gvk.kind.clone(),
            resource: Some(resource),
        });
        Ok(self.structs)
    }

    /// `preserves` is inherited from a list, whose items the server then does not prune either.
    fn lower_type(&mut self, node: &Node<'a>, place: &Place, preserves: bool) -> Result<Type> {
        self.charge(node, place)?;
        let reference = node.reference()?;
        // In Rust, the `Option` of a nullable schema is one more level.
        let levels = usize::from(reference.is_none()) + usize::from(node.data.nullable);
        self.depth += levels;
        if self.depth > MAX_DEPTH {
            return Err(node.error(format_args!(
                "the type is nested deeper than the limit of {MAX_DEPTH} levels, counted through references"
            )));
        }
        let ty = match reference {
            Some(name) => self.lower_reference(name, node, place)?,
            None => self.lower_inline(node, place, preserves || node.flag(PRESERVE_UNKNOWN)?)?,
        };
        self.depth -= levels;
        Ok(if node.data.nullable && !matches!(ty, Type::Nullable(_)) {
            Type::Nullable(Box::new(ty))
        } else {
            ty
        })
    }

    /// Counts what this use of a schema adds to the output.
    fn charge(&mut self, node: &Node<'a>, place: &Place) -> Result<()> {
        let values = &node.shape.enumeration;
        let quoted = values.iter().chain(&node.data.default);
        // A constant's name repeats that of its field.
        let text = place.path.len() * (1 + values.len())
            + node.data.description.as_ref().map_or(0, String::len)
            + quoted.map(|value| value.to_string().len()).sum::<usize>();
        let Budget {
            fields,
            text: bytes,
            ..
        } = self.budget;
        fields
            .spend(1 + values.len())
            .and_then(|()| bytes.spend(text))
            .map_err(|cause| node.error(cause))
    }

    fn lower_inline(&mut self, node: &Node<'a>, place: &Place, preserves: bool) -> Result<Type> {
        let format = node.shape.format.as_deref();
        if node.flag("x-kubernetes-int-or-string")?
            || (format == Some("int-or-string") && self.document.is_some())
        {
            return Ok(Type::IntOrString64);
        }
        Ok(match node.type_name() {
            Some("boolean") => Type::Bool,
            Some("integer") if format == Some("int32") && !node.exceeds_i32() => Type::I32,
            Some("integer") => Type::I64,
            Some("number") => Type::Number,
            Some("string") => Type::String,
            Some("array") => self.lower_list(node, place, preserves)?,
            Some("object") => self.lower_object(node, place, preserves)?,
            None => free_form(node)?,
            Some(other) => {
                return Err(node.error(format_args!(
                    "unknown type {other:?}; expected object, array, string, integer, number or boolean"
                )));
            }
        })
    }

    fn lower_list(&mut self, node: &Node<'a>, place: &Place, preserves: bool) -> Result<Type> {
        let first_nested = self.structs.len();
        let item = match node.items()? {
            Some(item) => self.lower_type(&item, &place.element(), preserves)?,
            None => Type::Json(JsonMerge::Deduced),
        };
        let merge = match self.document {
            Some(_) => node.published_list_merge()?,
            // The server drops a patch strategy from a CRD.
            None => node.list_merge()?,
        };
        if let (ListMerge::Keyed(keys), Type::Struct { .. }) = (&merge, item.non_null()) {
            let item = &mut self.structs[first_nested];
            for key in keys {
                match item.fields.iter_mut().find(|field| field.wire == *key) {
                    Some(field) => field.is_key = true,
                    None => {
                        return Err(node.error(format_args!(
                            "the list key {key:?} is not a property of the items"
                        )));
                    }
                }
            }
        }
        Ok(Type::List {
            item: Box::new(item),
            merge,
        })
    }

    fn lower_object(&mut self, node: &Node<'a>, place: &Place, preserves: bool) -> Result<Type> {
        let is_resource = node.flag("x-kubernetes-embedded-resource")?;
        let atomic = node.is_atomic()? == Some(true);
        if !is_resource && node.properties()?.is_empty() {
            if let Some(value) = node.additional_properties()? {
                return Ok(Type::Map {
                    value: Box::new(self.lower_type(&value, &place.element(), false)?),
                    atomic,
                });
            }
            if preserves || self.preserves_everything {
                return free_form(node);
            }
        }
        self.lower_struct(node, place, is_resource, preserves)?;
        Ok(Type::Struct {
            id: place.id.clone(),
            atomic,
            boxed: false,
        })
    }

    /// Returns the struct's index, which is before those of its nested structs.
    fn lower_struct(
        &mut self,
        node: &Node<'a>,
        place: &Place,
        is_resource: bool,
        preserves: bool,
    ) -> Result<usize> {
        self.budget
            .structs
            .spend(1)
            .map_err(|cause| node.error(cause))?;
        let index = self.structs.len();
        self.structs.push(Struct {
            id: place.id.clone(),
            module: Vec::new(),
            name: place.type_name.clone(),
            table: String::new(),
            source: Source::Crd {
                path: place.path.clone(),
                steps: place.steps.clone(),
                description: node.data.description.clone(),
            },
            fields: Vec::new(),
            rest: None,
            constants: Vec::new(),
            kind: None,
            sharing: Sharing::Alone,
        });

        let mut properties = node.properties()?;
        let mut fields = Vec::new();
        if is_resource {
            // The server gives a resource these three, whatever its schema says of them.
            for (wire, ty) in [
                ("apiVersion", Type::String),
                ("kind", Type::String),
                ("metadata", Type::ObjectMeta),
            ] {
                properties.remove(wire);
                fields.push(Field::new(wire, ty));
            }
        }
        for (wire, property) in properties {
            let ty = self.lower_type(&property, &place.property(wire), false)?;
            fields.push(property.to_field(wire, ty, self.document)?);
        }
        let undeclared = match node.additional_properties()? {
            Some(value) => {
                let ty = self.lower_type(&value, &place.undeclared(), false)?;
                Some((value.known_values(&ty, self.document)?, ty))
            }
            None => (preserves || self.preserves_everything || node.flag(PRESERVE_UNKNOWN)?)
                .then_some((Vec::new(), Type::Json(JsonMerge::Deduced))),
        };

        let lowered = &mut self.structs[index];
        lowered.fields = fields;
        lowered.rest = undeclared.map(|(values, value)| {
            let map = Type::Map {
                value: Box::new(value),
                atomic: false,
            };
            Field {
                values,
                ..Field::new("extra", map)
            }
        });
        lowered.sort_fields();
        Ok(index)
    }

    fn lower_reference(&mut self, name: &'a str, node: &Node<'a>, place: &Place) -> Result<Type> {
        let document = self
            .document
            .ok_or_else(|| node.error("a CRD cannot use $ref"))?;
        if name == OBJECT_META {
            return Ok(Type::ObjectMeta);
        }
        if self.expanding.contains(&name) {
            return Ok(Type::Json(JsonMerge::Unknown));
        }
        self.expansions += 1;
        if self.expansions > MAX_EXPANSIONS || self.expanding.len() >= MAX_REFERENCE_DEPTH {
            return Err(node.error(format_args!(
                "references expand past the limit of {MAX_EXPANSIONS} uses or {MAX_REFERENCE_DEPTH} levels"
            )));
        }
        let target = document
            .schema(name)
            .map_err(|error| node.error(format_args!("it refers to {error}")))?;
        self.expanding.push(name);
        // In a Go type's schema, an object with no properties is a `RawExtension` or its like.
        let is_bare = target.type_name() == Some("object")
            && !target.has("properties")
            && !target.has("additionalProperties");
        let mut ty = if is_bare {
            Type::Json(JsonMerge::Unknown)
        } else {
            self.lower_type(&target, place, false)?
        };
        self.expanding.pop();
        if let (Type::Struct { atomic, .. }, Some(on_field)) = (&mut ty, node.is_atomic()?) {
            *atomic = on_field;
        }
        Ok(ty)
    }
}

fn free_form(node: &Node<'_>) -> Result<Type> {
    let describes_parts = node.type_name().is_none()
        && ["properties", "additionalProperties", "items"]
            .iter()
            .any(|keyword| node.has(keyword));
    Ok(Type::Json(match node.is_atomic()? {
        Some(true) => JsonMerge::Atomic,
        _ if describes_parts => JsonMerge::Unknown,
        _ => JsonMerge::Deduced,
    }))
}
