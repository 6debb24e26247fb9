//! The schema of a `Partial`: that of the full type, with nothing filled in and nothing demanded.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value};

use super::Partial;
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
            relax(keywords, Needs::default());
        }
        schema
    }
}

/// What the server needs of one value, which therefore stays.
#[derive(Clone, Copy, Default)]
struct Needs<'a> {
    /// The value is an item of a list with these keys. Each must be required, or have a default.
    keys: &'a [Value],
    /// The value is such a key.
    default: bool,
    /// The schema is a branch of a `oneOf`. With nothing required, every branch would match.
    required: bool,
}

/// Goes by the structure of a schema, since `required` and `default` can also be the names of fields.
fn relax(schema: &mut Map<String, Value>, needs: Needs<'_>) {
    schema.remove("x-kubernetes-validations");
    if !needs.default {
        schema.remove("default");
    }
    if !needs.required {
        require_only(schema, needs.keys);
    }
    // Only a type that holds itself is not inlined. Its definition would demand its fields again.
    if schema.remove("$ref").is_some() {
        schema.insert("x-kubernetes-preserve-unknown-fields".into(), true.into());
    }
    let item_keys = match schema.get("x-kubernetes-list-map-keys") {
        Some(Value::Array(keys)) => keys.clone(),
        _ => Vec::new(),
    };
    for (keyword, below) in schema {
        match keyword.as_str() {
            "properties" | "patternProperties" => relax_fields(below, needs.keys),
            "items" | "prefixItems" => {
                let keys = &item_keys;
                relax_each(
                    below,
                    Needs {
                        keys,
                        ..Needs::default()
                    },
                );
            }
            "additionalProperties" | "unevaluatedProperties" => relax_each(below, Needs::default()),
            "allOf" | "anyOf" => relax_each(below, needs),
            "oneOf" => relax_each(
                below,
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

fn require_only(schema: &mut Map<String, Value>, keys: &[Value]) {
    if let Some(Value::Array(mut required)) = schema.remove("required") {
        required.retain(|name| keys.contains(name));
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
    }
}

fn relax_fields(fields: &mut Value, keys: &[Value]) {
    for (name, field) in fields.as_object_mut().into_iter().flatten() {
        let default = keys.iter().any(|key| key == name);
        relax_each(
            field,
            Needs {
                default,
                ..Needs::default()
            },
        );
    }
}

/// A schema, or a list of them.
fn relax_each(schemas: &mut Value, needs: Needs<'_>) {
    match schemas {
        Value::Object(schema) => relax(schema, needs),
        Value::Array(schemas) => schemas
            .iter_mut()
            .for_each(|schema| relax_each(schema, needs)),
        _ => {}
    }
}
