//! What is left of a built-in value once the server has read it into a Go struct.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Map, Value};

use super::quantity::Quantity;
use crate::testing::json::{Place, text, type_name};
use crate::testing::object::time_text;
use crate::testing::schema::{Schema, Type};
use crate::value::is_empty_container;

/// What decoding came across.
#[derive(Default)]
pub(in crate::testing) struct Decoded {
    /// The paths of the unknown fields, which are dropped.
    pub unknown: Vec<String>,
    /// Whether a time had a fraction of a second. The server drops it only on storing the object, so
    /// that until then the object counts as changed.
    pub has_fraction: bool,
    /// Whether [`Schema::finish`] has anything to do.
    pub is_unfinished: bool,
    /// Whether the generation moves, even if the spec is stored as it was.
    pub seems_changed: bool,
    /// Whether the object had no labels before its defaults.
    pub had_no_labels: bool,
}

/// How much of what Go holds in memory, and does not store, is kept.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    /// An empty list in a field that is never omitted.
    Field,
    /// The field manager compares an atomic list as Go holds it: with its empty lists
    /// and maps, and with each quantity as it was spelled.
    Atomic,
    Stored,
}

impl Schema {
    /// Drops the zeros that Go omits and adds those that it writes, and gives each quantity and time
    /// its one form.
    ///
    /// The error describes a value that the struct cannot hold.
    pub fn decode(
        &self,
        value: &mut Value,
        place: &Place<'_>,
        found: &mut Decoded,
    ) -> Result<(), String> {
        self.decode_at(value, place, Depth::Field, found)
    }

    /// Leaves of a decoded value what is stored, once the field manager has seen it.
    pub fn finish(&self, value: &mut Value) -> Result<(), String> {
        self.decode_at(value, &Place::Root, Depth::Stored, &mut Decoded::default())
    }

    fn decode_at(
        &self,
        value: &mut Value,
        place: &Place<'_>,
        depth: Depth,
        found: &mut Decoded,
    ) -> Result<(), String> {
        let depth = match depth {
            Depth::Field if self.items.is_some() && self.list_keys.is_none() => Depth::Atomic,
            _ => depth,
        };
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
        match (value, &self.items, &self.go.if_object) {
            (Value::Object(entries), ..) if self.json_type == Type::Object => {
                self.decode_entries(entries, place, depth, found)
            }
            // Its own decoder reads it, which is never strict.
            (Value::Object(entries), _, Some(schema)) => {
                schema.decode_entries(entries, place, depth, &mut Decoded::default())
            }
            (Value::Array(items), Some(schema), _) => {
                items.iter_mut().enumerate().try_for_each(|(index, item)| {
                    schema.decode_at(item, &place.item(index), depth, found)
                })
            }
            _ if self.format.is_empty() => Ok(()),
            (leaf, ..) => self
                .decode_format(leaf, depth, found)
                .ok_or_else(|| format!("field {place} is not in the format {}", self.format)),
        }
    }

    fn decode_entries(
        &self,
        entries: &mut Map<String, Value>,
        place: &Place<'_>,
        depth: Depth,
        found: &mut Decoded,
    ) -> Result<(), String> {
        for (name, zero) in &self.go.zeros {
            if entries.get(name).is_none_or(Value::is_null) {
                entries.insert(name.clone(), zero.clone());
            }
        }
        let mut outcome = Ok(());
        entries.retain(|name, value| {
            let place = place.field(name);
            let Some(schema) = self.entry(name) else {
                found.unknown.push(place.to_string());
                return false;
            };
            let is_field = self.additional.is_none();
            if outcome.is_ok() && !(is_field && value.is_null()) {
                outcome = schema.decode_at(value, &place, depth, found);
            }
            let is_written = || self.go.zeros.contains_key(name);
            match &*value {
                _ if !is_field => true,
                Value::Null => is_written(),
                Value::Array(_) | Value::Object(_) => {
                    if !(schema.is_collection() && is_empty_container(value)) {
                        return true;
                    }
                    let stays = is_written() || depth == Depth::Atomic;
                    if depth == Depth::Stored {
                        *value = Value::Null;
                    }
                    found.is_unfinished |= stays;
                    stays
                }
                scalar => !(is_zero(scalar) && self.go.omits_zero.contains(name)),
            }
        });
        outcome
    }

    fn is_collection(&self) -> bool {
        self.additional.is_some() || self.items.is_some()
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

    /// `None` if the value is not in its format.
    fn decode_format(&self, leaf: &mut Value, depth: Depth, found: &mut Decoded) -> Option<()> {
        *leaf = match self.format.as_str() {
            "int32" => i32::try_from(leaf.as_i64()?).ok()?.into(),
            "byte" => {
                let bytes = STANDARD.decode(text(leaf).replace(['\r', '\n'], "")).ok()?;
                STANDARD.encode(bytes).into()
            }
            "date-time" => {
                let time: Timestamp = text(leaf).parse().ok()?;
                found.has_fraction |= time.subsec_nanosecond() != 0;
                time_text(time).into()
            }
            "micro-time" => {
                let (_, rest) = text(leaf).split_once('.')?;
                rest.find(['Z', '+', '-']).filter(|digits| *digits == 6)?;
                format!("{:.6}", text(leaf).parse::<Timestamp>().ok()?).into()
            }
            "quantity" => {
                let sent = match &*leaf {
                    Value::Number(number) => number.to_string(),
                    other => other.as_str()?.to_owned(),
                };
                let canonical = Quantity::parse(&sent)?.to_string();
                let stays = depth == Depth::Atomic && sent != canonical;
                found.is_unfinished |= stays;
                if stays { sent } else { canonical }.into()
            }
            _ => return Some(()),
        };
        Some(())
    }
}

pub(super) fn is_zero(scalar: &Value) -> bool {
    match scalar {
        Value::String(text) => text.is_empty(),
        Value::Bool(is_true) => !is_true,
        other => other.as_i64() == Some(0),
    }
}
