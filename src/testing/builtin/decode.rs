//! What is left of a built-in value once the server has read it into a Go struct.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Map, Value};

use crate::testing::json::{Place, type_name};
use crate::testing::schema::{Schema, Type};
use crate::value::is_empty_container;

impl Schema {
    /// Drops `null`s, empty maps and lists, and unknown fields, whose paths it adds to `unknown`.
    ///
    /// The error describes a value that the struct cannot hold.
    pub fn decode(
        &self,
        value: &mut Value,
        place: &Place<'_>,
        unknown: &mut Vec<String>,
    ) -> Result<(), String> {
        if value.is_null() {
            *value = self.in_place_of_null();
        }
        if !self.json_type.admits(value) {
            let found = type_name(value);
            let expected = self.json_type.name();
            return Err(format!(
                "cannot unmarshal {found} into field {place} of type {expected}"
            ));
        }
        match (value, &self.items) {
            (Value::Object(entries), _) if self.json_type == Type::Object => {
                self.decode_entries(entries, place, unknown)
            }
            (Value::Array(items), Some(schema)) => items
                .iter_mut()
                .enumerate()
                .try_for_each(|(index, item)| schema.decode(item, &place.item(index), unknown)),
            (leaf, _) if !self.has_format(leaf) => Err(format!(
                "field {place} is not in the format {}",
                self.format
            )),
            (number @ Value::Number(_), _) if self.format == "quantity" => {
                *number = number.to_string().into();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn decode_entries(
        &self,
        entries: &mut Map<String, Value>,
        place: &Place<'_>,
        unknown: &mut Vec<String>,
    ) -> Result<(), String> {
        let mut outcome = Ok(());
        entries.retain(|name, value| {
            let place = place.field(name);
            let Some(schema) = self.entry(name) else {
                unknown.push(place.to_string());
                return false;
            };
            let is_field = self.additional.is_none();
            if is_field && value.is_null() {
                return false;
            }
            if outcome.is_ok() {
                outcome = schema.decode(value, &place, unknown);
            }
            let is_collection = schema.additional.is_some() || schema.items.is_some();
            !(is_field && is_collection && is_empty_container(value))
        });
        outcome
    }

    /// A list's item and a map's value cannot be left out, so they become Go's zero value.
    fn in_place_of_null(&self) -> Value {
        match self.json_type {
            Type::Any if self.format == "quantity" => "0".into(),
            Type::Any => Value::Null,
            Type::Object => Map::new().into(),
            Type::Array => Value::Array(Vec::new()),
            Type::String => "".into(),
            Type::Integer | Type::Number | Type::IntOrString => 0.into(),
            Type::Boolean => false.into(),
        }
    }

    /// True for a format that is not known here.
    fn has_format(&self, leaf: &Value) -> bool {
        match (self.format.as_str(), leaf) {
            ("int32", Value::Number(number)) => number
                .as_i64()
                .is_none_or(|number| i32::try_from(number).is_ok()),
            ("byte", Value::String(text)) => {
                STANDARD.decode(text.replace(['\r', '\n'], "")).is_ok()
            }
            ("date-time", Value::String(text)) => text.parse::<Timestamp>().is_ok(),
            ("quantity", Value::String(text)) => is_quantity(text.trim()),
            ("quantity", other) => other.is_number(),
            _ => true,
        }
    }
}

fn is_quantity(text: &str) -> bool {
    const SUFFIXES: [&str; 16] = [
        "", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei",
    ];
    let (number, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let exponent = suffix.strip_prefix(['e', 'E']);
    number.parse::<f64>().is_ok()
        && (SUFFIXES.contains(&suffix)
            || exponent.is_some_and(|digits| digits.parse::<i32>().is_ok()))
}
