//! Values that only serde can look into: foreign types, most enums, and fields with a `with` module.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::encoder::{Encode, Encoded, Encoder};
use super::{AsNode, Build, Error, Source};

/// The JSON of what is set in a value.
pub(crate) fn to_json(value: &dyn AsNode) -> Result<Value, Error> {
    Value::build(&Source::whole(value.as_node().view()?))
}

/// Writes a value as serde_json does, with `None` as `null`.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> serde_json::Result<Value> {
    match serde_json::to_value(value)? {
        // `to_value` widens an `f32`, and so turns `0.1` into `0.10000000149011612`.
        json if has_float(&json) => super::recode(value),
        json => Ok(json),
    }
}

/// The `Encode` of a type that has no `serialize_with`.
pub fn encode_whole<T: Serialize + ?Sized>(value: &T, encoder: Encoder) -> Encoded {
    value.serialize(encoder)
}

/// Reads a value from JSON.
pub fn decode<T: DeserializeOwned>(json: &Value) -> serde_json::Result<T> {
    T::deserialize(json)
}

fn has_float(json: &Value) -> bool {
    match json {
        Value::Array(items) => items.iter().any(has_float),
        Value::Object(entries) => entries.values().any(has_float),
        other => other.is_f64(),
    }
}

/// Makes a value through its `Deserialize`.
pub fn build_serde<T: Serialize + DeserializeOwned>(source: &Source<'_>) -> Result<T, Error> {
    build_with(source, decode, encode_whole)
}

/// Makes the selected part of a value if the type can hold exactly that, and else all of it.
///
/// A type that fills its gaps with defaults cannot hold a part: applying those would change values.
pub fn build_with<T>(
    source: &Source<'_>,
    decode: fn(&Value) -> serde_json::Result<T>,
    encode: Encode<T>,
) -> Result<T, Error> {
    let selected = Value::build(source)?;
    let is_exact = |part: &T| {
        encode(part, Encoder::SET_FIELDS).is_ok_and(|json| json.unwrap_or_default() == selected)
    };
    match decode(&selected) {
        decoded if !source.is_partial() => decoded.map_err(Error::message),
        Ok(part) if is_exact(&part) => Ok(part),
        _ => build_with(&Source::whole(source.view), decode, encode),
    }
}
