//! A schema's limits on a number, and on the size of a string, list or object.

use serde_json::Value;

use crate::testing::failure::Cause;
use crate::testing::json::Place;

#[derive(Default)]
pub(super) struct Bounds {
    minimum: Option<f64>,
    maximum: Option<f64>,
    excludes_minimum: bool,
    excludes_maximum: bool,
    min_size: Option<u64>,
    max_size: Option<u64>,
}

impl Bounds {
    pub fn parse(schema: &Value) -> Self {
        let [min_size, max_size] = match schema["type"].as_str() {
            Some("array") => ["minItems", "maxItems"],
            Some("object") => ["minProperties", "maxProperties"],
            _ => ["minLength", "maxLength"],
        };
        Self {
            minimum: schema["minimum"].as_f64(),
            maximum: schema["maximum"].as_f64(),
            excludes_minimum: schema["exclusiveMinimum"] == true,
            excludes_maximum: schema["exclusiveMaximum"] == true,
            min_size: schema[min_size].as_u64(),
            max_size: schema[max_size].as_u64(),
        }
    }

    pub fn violation(&self, value: &Value, place: &Place<'_>) -> Option<Cause> {
        let (size, unit) = match value {
            Value::Number(number) => return self.violation_by_number(number.as_f64()?, place),
            Value::String(text) => (text.chars().count() as u64, "chars"),
            Value::Array(items) => (items.len() as u64, "items"),
            Value::Object(entries) => (entries.len() as u64, "properties"),
            Value::Null | Value::Bool(_) => return None,
        };
        match (self.min_size, self.max_size) {
            (_, Some(max)) if size > max && value.is_string() => Some(Cause::too_long(place, max)),
            (_, Some(max)) if size > max => {
                let message = format!("Too many: {size}: must have at most {max} items");
                Some(Cause::new("FieldValueTooMany", place, message))
            }
            (Some(min), _) if size < min => {
                let why = format!("{place} in body should have at least {min} {unit}");
                Some(Cause::invalid(place, size, why))
            }
            _ => None,
        }
    }

    fn violation_by_number(&self, number: f64, place: &Place<'_>) -> Option<Cause> {
        let (relation, bound) = match (self.minimum, self.maximum) {
            (Some(min), _) if self.excludes_minimum && number <= min => ("greater than", min),
            (Some(min), _) if number < min => ("greater than or equal to", min),
            (_, Some(max)) if self.excludes_maximum && number >= max => ("less than", max),
            (_, Some(max)) if number > max => ("less than or equal to", max),
            _ => return None,
        };
        let message =
            format!("Invalid value: {number}: {place} in body should be {relation} {bound}");
        Some(Cause::new("FieldValueInvalid", place, message))
    }
}
