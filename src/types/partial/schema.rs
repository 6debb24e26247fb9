//! The schema of a `Partial`: that of the full type, with nothing filled in, and only those demands
//! that reading and merging need.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::Partial;
use super::place::Place;
use crate::types::HasApply;

impl<T: HasApply + JsonSchema> JsonSchema for Partial<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Partial_{}", T::schema_name()).into()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("kube_apply::Partial<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = if generator.settings().inline_subschemas {
            generator.subschema_for::<T>()
        } else {
            // A shared definition also serves the full type, and so cannot be relaxed.
            let settings = generator.settings().clone();
            let inlining = settings.with(|settings| settings.inline_subschemas = true);
            inlining.into_generator().subschema_for::<T>()
        };
        if let Some(keywords) = schema.as_object_mut() {
            relax(keywords, &Place::root::<T::Apply>(), Needs::default());
        }
        schema
    }
}

/// What is needed of one value, which therefore stays.
#[derive(Clone, Copy, Default)]
struct Needs<'a> {
    /// The value is an item of a list with these keys. Each must be required, or have a default.
    keys: &'a [Value],
    /// The value is such a key.
    default: bool,
    /// The schema is a branch of a `oneOf`. With nothing required, every branch would match.
    required: bool,
    /// The value is, or is in, one that cannot be read in part.
    is_whole: bool,
    /// The value is in a built-in type. With those descriptions, a CRD is too large for `kubectl apply`.
    is_built_in: bool,
}

/// Goes by the structure of a schema, since `required` and `default` can also be the names of fields.
fn relax(schema: &mut Map<String, Value>, place: &Place, mut needs: Needs<'_>) {
    schema.remove("x-kubernetes-validations");
    if needs.is_built_in {
        schema.remove("description");
    }
    if !needs.default {
        schema.remove("default");
    }
    // Only a type that holds itself is not inlined. Its definition would demand its fields again.
    if schema.remove("$ref").is_some() {
        schema.insert("x-kubernetes-preserve-unknown-fields".into(), true.into());
    }
    bound_integer(schema, place);
    // Asking the type is slow, and most schemas are leaves, with nothing left to relax.
    if !schema
        .values()
        .any(|below| below.is_object() || below.is_array())
    {
        return;
    }
    let table = place.generated_table();
    needs.is_whole = needs.is_whole || (table.is_none() && place.is_read_whole());
    if !needs.required && !needs.is_whole {
        require_only(schema, needs.keys);
    }
    if let Some(table) = table {
        needs.is_built_in = true;
        table
            .type_meta
            .into_iter()
            .for_each(|type_meta| fix_type_meta(schema, type_meta));
    }

    let item_keys = match schema.get("x-kubernetes-list-map-keys") {
        Some(Value::Array(keys)) => keys.clone(),
        _ if schema.contains_key("items") || schema.contains_key("prefixItems") => {
            place.list_keys().into_iter().map(Value::from).collect()
        }
        _ => Vec::new(),
    };
    let inherited = Needs {
        is_whole: needs.is_whole,
        is_built_in: needs.is_built_in,
        ..Needs::default()
    };
    for (keyword, below) in schema {
        match keyword.as_str() {
            "properties" => {
                for (name, field) in below.as_object_mut().into_iter().flatten() {
                    let default = needs.keys.iter().any(|key| key == name);
                    relax_each(
                        field,
                        &place.below(Some(name)),
                        Needs {
                            default,
                            ..inherited
                        },
                    );
                }
            }
            "items" | "prefixItems" => relax_each(
                below,
                &place.below(None),
                Needs {
                    keys: &item_keys,
                    ..inherited
                },
            ),
            // This key suits a map by strings and one by numbers.
            "additionalProperties" | "unevaluatedProperties" => {
                relax_each(below, &place.below(Some("1")), inherited)
            }
            "patternProperties" => {
                for entry in below.as_object_mut().into_iter().flat_map(Map::values_mut) {
                    relax_each(entry, &place.below(Some("1")), inherited);
                }
            }
            "allOf" | "anyOf" => relax_each(below, place, needs),
            "oneOf" => relax_each(
                below,
                place,
                Needs {
                    required: true,
                    ..needs
                },
            ),
            // That includes `not`, where to demand less is to refuse more.
            _ => {}
        }
    }
}

/// A schema, or a list of them.
fn relax_each(schemas: &mut Value, place: &Place, needs: Needs<'_>) {
    match schemas {
        Value::Object(schema) => relax(schema, place, needs),
        Value::Array(schemas) => schemas
            .iter_mut()
            .for_each(|schema| relax_each(schema, place, needs)),
        _ => {}
    }
}

fn require_only(schema: &mut Map<String, Value>, keys: &[Value]) {
    if let Some(Value::Array(mut required)) = schema.remove("required") {
        required.retain(|name| keys.contains(name));
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
    }
}

/// The server does not check an integer against its format.
fn bound_integer(schema: &mut Map<String, Value>, place: &Place) {
    let is_int_or_string = schema.contains_key("x-kubernetes-int-or-string");
    let (minimum, maximum) = match schema.get("format").and_then(Value::as_str) {
        Some("uint32") => (0, i64::from(u32::MAX)),
        format if format == Some("int32") || (is_int_or_string && place.holds_32_bits()) => {
            (i32::MIN, i32::MAX.into())
        }
        _ => return,
    };
    schema.entry("minimum").or_insert(minimum.into());
    schema.entry("maximum").or_insert(maximum.into());
}

/// An apply type refuses the `apiVersion` and the `kind` of another.
fn fix_type_meta(schema: &mut Map<String, Value>, (api_version, kind): (&str, &str)) {
    for (name, value) in [("apiVersion", api_version), ("kind", kind)] {
        if let Some(Value::Object(field)) = schema
            .get_mut("properties")
            .and_then(|fields| fields.get_mut(name))
        {
            field.insert("enum".into(), json!([value]));
        }
    }
}
