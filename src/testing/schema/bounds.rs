//! A schema's limits on a number, on the size of a string, list or object, and on a string's pattern.

use std::fmt::Display;

use serde_json::{Number, Value};

use super::pattern::Pattern;
use crate::testing::failure::{Cause, Failure, Result};
use crate::testing::json::Place;

#[derive(Default)]
pub(super) struct Bounds {
    minimum: Option<f64>,
    maximum: Option<f64>,
    excludes_minimum: bool,
    excludes_maximum: bool,
    multiple_of: Option<f64>,
    length: Size,
    items: Size,
    properties: Size,
    pattern: Option<Pattern>,
}

#[derive(Default)]
struct Size {
    min: Option<u64>,
    max: Option<u64>,
}

impl Bounds {
    pub fn read(&mut self, keyword: &str, value: &Value) {
        match keyword {
            "minimum" => self.minimum = value.as_f64(),
            "maximum" => self.maximum = value.as_f64(),
            "exclusiveMinimum" => self.excludes_minimum = value == true,
            "exclusiveMaximum" => self.excludes_maximum = value == true,
            "multipleOf" => self.multiple_of = value.as_f64(),
            "minLength" => self.length.min = value.as_u64(),
            "maxLength" => self.length.max = value.as_u64(),
            "minItems" => self.items.min = value.as_u64(),
            "maxItems" => self.items.max = value.as_u64(),
            "minProperties" => self.properties.min = value.as_u64(),
            "maxProperties" => self.properties.max = value.as_u64(),
            "pattern" => self.pattern = value.as_str().map(str::to_owned).map(Pattern::new),
            _ => {}
        }
    }

    pub fn violation(&self, value: &Value, place: &Place<'_>) -> Result<Option<Cause>> {
        let found = match value {
            Value::Number(number) => self.violation_of_range(number, place)?,
            Value::String(text) => self.length.violation(text.chars().count(), "chars", place),
            Value::Array(items) => self.items.violation(items.len(), "items", place),
            Value::Object(entries) => self
                .properties
                .violation(entries.len(), "properties", place),
            Value::Null | Value::Bool(_) => None,
        };
        match value {
            Value::Number(number) if found.is_none() => self.violation_of_factor(number, place),
            Value::String(text) if found.is_none() => self.violation_of_pattern(text, place),
            _ => Ok(found),
        }
    }

    fn violation_of_range(&self, number: &Number, place: &Place<'_>) -> Result<Option<Cause>> {
        let bounds = [self.minimum, self.maximum];
        let fault = match number.as_i64() {
            None => number
                .as_f64()
                .and_then(|float| self.fault_in_range(float, bounds)),
            // What Go makes of such a bound depends on the processor.
            Some(_)
                if bounds
                    .iter()
                    .flatten()
                    .any(|bound| *bound >= i64::MAX as f64) =>
            {
                return Err(Failure::not_modelled(format_args!(
                    "a bound of 2^63 or more, at {place}"
                )));
            }
            // For a whole number the server cuts off the bounds' fractions, so 0 passes a minimum of 0.5.
            Some(whole) => self.fault_in_range(whole, bounds.map(|bound| Some(bound? as i64))),
        };
        Ok(fault.map(|fault| {
            Cause::invalid(
                place,
                number,
                format_args!("{place} in body should be {fault}"),
            )
        }))
    }

    fn fault_in_range<N: PartialOrd + Display>(
        &self,
        number: N,
        bounds: [Option<N>; 2],
    ) -> Option<String> {
        let (relation, bound) = match bounds {
            [Some(min), _] if self.excludes_minimum && number <= min => ("greater than", min),
            [Some(min), _] if number < min => ("greater than or equal to", min),
            [_, Some(max)] if self.excludes_maximum && number >= max => ("less than", max),
            [_, Some(max)] if number > max => ("less than or equal to", max),
            _ => return None,
        };
        Some(format!("{relation} {bound}"))
    }

    fn violation_of_factor(&self, number: &Number, place: &Place<'_>) -> Result<Option<Cause>> {
        let Some(factor) = self.multiple_of else {
            return Ok(None);
        };
        // The server rounds fractions in ways of its own.
        let Some(whole) = number
            .as_i64()
            .filter(|_| factor >= 1.0 && factor.fract() == 0.0)
        else {
            return Err(Failure::not_modelled(format_args!(
                "`multipleOf` with a fraction, at {place}"
            )));
        };
        let why = || format!("{place} in body should be a multiple of {factor}");
        Ok((whole % factor as i64 != 0).then(|| Cause::invalid(place, number, why())))
    }

    fn violation_of_pattern(&self, text: &str, place: &Place<'_>) -> Result<Option<Cause>> {
        let Some(pattern @ Pattern { source, .. }) = &self.pattern else {
            return Ok(None);
        };
        let is_found = pattern.is_found_in(text).ok_or_else(|| {
            Failure::not_modelled(format_args!("the pattern '{source}' of {place}"))
        })?;
        let why = || format!("{place} in body should match '{source}'");
        Ok((!is_found).then(|| Cause::invalid(place, text, why())))
    }
}

impl Size {
    fn violation(&self, size: usize, unit: &str, place: &Place<'_>) -> Option<Cause> {
        let size = size as u64;
        match (self.min, self.max) {
            (_, Some(max)) if size > max && unit == "chars" => Some(Cause::too_long(place, max)),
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
}
