//! A schema that is read at run time, and what the server does to a value because of it.

mod alternatives;
mod bounds;
mod clean;
mod formats;
mod go_struct;
mod pattern;
mod position;
mod typed;
mod validate;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value, json};

use self::alternatives::Alternatives;
use self::bounds::Bounds;
use self::go_struct::GoStruct;
pub(super) use self::go_struct::Patch;
pub(super) use self::position::Position;
pub(super) use self::typed::Duplicates;
use super::generated::DEFINITIONS;
use super::json::{entries, items, text, texts};

/// One node of an OpenAPI schema.
#[derive(Default)]
pub(super) struct Schema {
    pub json_type: Type,
    pub format: String,
    properties: BTreeMap<String, Link>,
    /// The schema of a map's values.
    pub additional: Option<Link>,
    pub items: Option<Link>,
    is_atomic_object: bool,
    /// `None` for an atomic list. A set has no keys.
    pub list_keys: Option<Vec<String>>,
    preserves_unknown: bool,
    /// Whether this is a whole resource, with `apiVersion`, `kind` and `metadata`.
    is_resource: bool,
    is_nullable: bool,
    default: Option<Value>,
    required: Vec<String>,
    allowed: Vec<Value>,
    bounds: Bounds,
    alternatives: Alternatives,
    /// Empty for a custom resource.
    pub go: GoStruct,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Type {
    #[default]
    Any,
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
    IntOrString,
}

impl Type {
    fn named(name: &str) -> Self {
        match name {
            "object" => Self::Object,
            "array" => Self::Array,
            "string" => Self::String,
            "integer" => Self::Integer,
            "number" => Self::Number,
            "boolean" => Self::Boolean,
            _ => Self::Any,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Any => "any",
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::IntOrString => "integer,string",
        }
    }

    pub fn admits(self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Object => value.is_object(),
            Self::Array => value.is_array(),
            Self::String => value.is_string(),
            Self::Integer => value.is_i64(),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
            Self::IntOrString => value.is_i64() || value.is_string(),
        }
    }
}

impl Schema {
    fn parse(json: &Value) -> Self {
        let mut schema = Self::default();
        let (mut is_keyed, mut is_int_or_string) = (false, false);
        // A node has few keywords, so this is quicker than looking for each.
        for (keyword, value) in entries(json) {
            match keyword.as_str() {
                "type" => schema.json_type = Type::named(text(value)),
                "format" => schema.format = text(value).to_owned(),
                "properties" => {
                    let parse = |(name, it): (&String, _)| (name.clone(), Link::parse(it));
                    schema.properties = entries(value).map(parse).collect();
                }
                "additionalProperties" if value == true => {
                    schema.additional = Some(Link::parse(&json!({"nullable": true})));
                }
                "additionalProperties" => {
                    schema.additional = value.is_object().then(|| Link::parse(value));
                }
                "items" => schema.items = Some(Link::parse(value)),
                "nullable" => schema.is_nullable = value == true,
                "default" if !value.is_null() => schema.default = Some(value.clone()),
                "required" => schema.required = texts(value),
                "enum" => schema.allowed = items(value).to_vec(),
                "x-kubernetes-embedded-resource" => schema.is_resource = value == true,
                "x-kubernetes-int-or-string" => is_int_or_string = value == true,
                "x-kubernetes-list-type" => is_keyed = matches!(text(value), "map" | "set"),
                "x-kubernetes-map-type" => schema.is_atomic_object = value == "atomic",
                "x-kubernetes-preserve-unknown-fields" => schema.preserves_unknown = value == true,
                other => {
                    schema.bounds.read(other, value);
                    schema.alternatives.read(other, value);
                    schema.go.read(other, value);
                }
            }
        }
        schema.list_keys = is_keyed.then(|| texts(&json["x-kubernetes-list-map-keys"]));
        if is_int_or_string {
            schema.json_type = Type::IntOrString;
        }
        if schema.is_resource {
            schema.make_resource();
        }
        schema
    }

    /// A resource has these three fields, whatever its CRD says of them.
    fn make_resource(&mut self) {
        self.is_resource = true;
        for name in ["apiVersion", "kind"] {
            let string = || Link::parse(&json!({"type": "string"}));
            self.properties
                .entry(name.to_owned())
                .or_insert_with(string);
        }
        let metadata = Link::built_in("meta.v1.ObjectMeta");
        self.properties.insert("metadata".to_owned(), metadata);
    }

    /// The schema of an object's entry, be it a field or a map's value.
    pub fn entry(&self, name: &str) -> Option<&Link> {
        self.properties.get(name).or(self.additional.as_ref())
    }

    /// How a strategic merge patch treats a field. `None` merges a map, and replaces a list.
    pub fn patch(&self, field: &str) -> Option<&Patch> {
        self.go.patches.get(field)
    }

    /// What the server compares a new object with: Go's zero value, or `{}` for a custom resource.
    pub fn zero_value(&self) -> Value {
        let fields = self.go.zeros.iter().map(|(name, zero)| {
            let of_struct = self.entry(name).filter(|_| zero.is_object());
            (
                name.clone(),
                of_struct.map_or_else(|| zero.clone(), |field| field.zero_value()),
            )
        });
        fields.collect::<Map<_, _>>().into()
    }
}

/// A schema that a CRD owns, or a built-in one, which is parsed when a value first reaches it.
#[derive(Clone)]
pub(super) enum Link {
    Owned(Arc<Schema>),
    /// An index into [`DEFINITIONS`].
    BuiltIn(usize),
}

impl Link {
    /// The schema of a CRD's version.
    pub fn of_custom_resource(json: &Value) -> Self {
        let mut schema = Schema::parse(json);
        schema.make_resource();
        Self::Owned(Arc::new(schema))
    }

    /// Only generated names get here, since a CRD with a `$ref` is refused. Any other admits any value.
    pub fn built_in(name: &str) -> Self {
        DEFINITIONS
            .binary_search_by_key(&name, |(name, _)| name)
            .map_or_else(|_| Self::Owned(Arc::default()), Self::BuiltIn)
    }

    /// The name of a built-in schema, such as `core.v1.Pod`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Owned(_) => "",
            Self::BuiltIn(index) => DEFINITIONS[*index].0,
        }
    }

    pub fn parse(json: &Value) -> Self {
        match json["$ref"].as_str() {
            Some(name) => Self::built_in(name),
            None => Self::Owned(Arc::new(Schema::parse(json))),
        }
    }
}

impl Deref for Link {
    type Target = Schema;

    fn deref(&self) -> &Schema {
        static PARSED: [OnceLock<Box<Schema>>; DEFINITIONS.len()] =
            [const { OnceLock::new() }; DEFINITIONS.len()];
        match self {
            Self::Owned(schema) => schema,
            Self::BuiltIn(index) => PARSED[*index].get_or_init(|| {
                let json = serde_json::from_str(DEFINITIONS[*index].1);
                Box::new(Schema::parse(&json.expect("a generated schema is JSON")))
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::generated::KINDS;
    use super::*;

    #[test]
    fn every_generated_name_has_its_schema() {
        let references = DEFINITIONS.iter().flat_map(|(_, json)| {
            let after_each = json.split(r#""$ref":""#).skip(1);
            after_each.filter_map(|rest| rest.split('"').next())
        });
        for name in references.chain(KINDS.iter().map(|kind| kind.6)) {
            assert!(Link::built_in(name).json_type == Type::Object, "{name}");
        }
    }
}
