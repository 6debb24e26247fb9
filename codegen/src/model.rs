//! What specs and CRDs both become, and all that the emitter knows.

use serde_json::Value;

use crate::naming;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Struct {
    /// Unique among the structs that are emitted together.
    pub id: String,
    pub module: Vec<String>,
    /// Without the `Apply` suffix.
    pub name: String,
    pub table: String,
    pub source: Source,
    pub fields: Vec<Field>,
    /// The map for entries that the schema preserves without declaring them.
    pub rest: Option<Field>,
    pub constants: Vec<Constant>,
    pub kind: Option<Kind>,
    pub sharing: Sharing,
}

/// A known value of a field.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Constant {
    pub name: String,
    /// The field's name on the wire.
    pub field: String,
    pub value: String,
}

/// Whether other structs have the same shape, and which of them is emitted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Sharing {
    Alone,
    Kept {
        aliases: usize,
    },
    /// Only a `pub type`, for the struct that is named here.
    Alias {
        module: Vec<String>,
        name: String,
        table: String,
    },
}

/// What a struct is the apply configuration of.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    /// The k8s-openapi struct of the same module and name.
    BuiltIn,
    Crd {
        /// From the kind: `Certificate.spec.issuerRef`.
        path: String,
        /// The properties on that path.
        steps: Vec<String>,
        description: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Kind {
    pub api_version: String,
    pub kind: String,
    /// `None` for `Scale`, which is only ever the body of a subresource.
    pub resource: Option<Resource>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Resource {
    pub plural: String,
    pub namespaced: bool,
    pub subresources: Vec<String>,
    /// Only a CRD can tell: an OpenAPI document has no printer columns.
    pub has_readiness_column: bool,
    /// The path of the user's own type for the full object.
    pub object: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub wire: String,
    pub ident: String,
    pub ty: Type,
    pub description: Option<String>,
    /// The enum of the field, or of the items of its lists and maps.
    pub values: Vec<Value>,
    pub default: Option<Value>,
    /// Some list is keyed by this field.
    pub is_key: bool,
    pub server_written: bool,
    /// k8s-openapi reads the field as `""` when the object lacks it.
    pub omits_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Bool,
    I32,
    I64,
    F64,
    Number,
    String,
    IntOrString64,
    /// One of k8s-openapi's leaf types, by its path in that crate.
    Leaf(Vec<String>),
    Json(JsonMerge),
    ObjectMeta,
    Struct {
        id: String,
        atomic: bool,
        boxed: bool,
    },
    Map {
        value: Box<Type>,
        atomic: bool,
    },
    List {
        item: Box<Type>,
        merge: ListMerge,
    },
    Nullable(Box<Type>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum JsonMerge {
    Atomic,
    Deduced,
    /// The schema has markers further down, which a `Value` cannot carry.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ListMerge {
    Atomic,
    Set,
    Keyed(Vec<String>),
}

impl Struct {
    pub fn apply_name(&self) -> String {
        naming::apply_type(&self.name)
    }

    pub fn has_metadata(&self) -> bool {
        self.fields
            .iter()
            .any(|field| field.wire == "metadata" && field.ty == Type::ObjectMeta)
    }

    /// Puts `apiVersion`, `kind` and `metadata` first, where the runtime expects a kind to have them.
    pub fn sort_fields(&mut self) {
        self.fields
            .sort_by(|left, right| left.order().cmp(&right.order()));
    }
}

impl Field {
    pub fn new(wire: &str, ty: Type) -> Self {
        Self {
            wire: wire.to_owned(),
            ident: naming::snake_identifier(wire),
            ty,
            description: None,
            values: Vec::new(),
            default: None,
            is_key: false,
            server_written: false,
            omits_empty: false,
        }
    }

    pub fn without_values(&self) -> Self {
        Self {
            values: Vec::new(),
            ..self.clone()
        }
    }

    /// What a list item that lacks this key is matched by.
    pub fn key_default(&self) -> Option<&Value> {
        self.default.as_ref().filter(|_| self.is_key)
    }

    pub fn order(&self) -> (usize, &str) {
        let head = ["apiVersion", "kind", "metadata"];
        (
            head.iter()
                .position(|name| *name == self.wire)
                .unwrap_or(head.len()),
            &self.wire,
        )
    }
}

impl Type {
    pub fn non_null(&self) -> &Self {
        match self {
            Self::Nullable(inner) => inner,
            other => other,
        }
    }

    /// The type inside any maps, lists and nullables.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Map { value: inner, .. }
            | Self::List { item: inner, .. }
            | Self::Nullable(inner) => inner.innermost(),
            other => other,
        }
    }

    /// The id of the struct that this type is or holds.
    pub fn struct_id(&self) -> Option<&str> {
        match self.innermost() {
            Self::Struct { id, .. } => Some(id),
            _ => None,
        }
    }
}
