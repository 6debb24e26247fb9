//! One key of a `fieldsV1` tree. No other file knows how those are spelled.

use std::borrow::Cow;
use std::fmt::{self, Formatter, Write};

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::{ItemKey, KeyFields};
use crate::value::{Canonical, EXACT_IN_F64, Error, View};

/// A step from a value to one of its parts. It displays in the path syntax.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Element<'a> {
    Field(Cow<'a, str>),
    Item(ItemKey<'a>),
    Index(usize),
}

impl<'a> Element<'a> {
    pub fn parse(key: &'a str) -> Result<Self, Error> {
        let invalid = |cause: &dyn fmt::Display| {
            Error::malformed(format_args!("invalid key {key:?}: {cause}"))
        };
        let item = match key.split_at_checked(2) {
            Some(("f:", name)) => return Ok(Self::Field(name.into())),
            Some(("i:", index)) => {
                return index
                    .parse()
                    .map(Self::Index)
                    .map_err(|error| invalid(&error));
            }
            Some(("k:", json)) => serde_json::from_str(json).map(ItemKey::Fields),
            Some(("v:", json)) => serde_json::from_str(json).map(ItemKey::Value),
            _ => return Err(invalid(&"expected `f:`, `k:`, `v:` or `i:`")),
        };
        item.map(|item| Self::Item(item.rounded()))
            .map_err(|error| invalid(&error))
    }

    pub fn into_owned(self) -> Element<'static> {
        match self {
            Self::Field(name) => Element::Field(name.into_owned().into()),
            Self::Item(key) => Element::Item(key.into_owned()),
            Self::Index(index) => Element::Index(index),
        }
    }
}

/// As the key that [`Element::parse`] reads.
impl Serialize for Element<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (prefix, key) = match self {
            Self::Field(name) => return serializer.collect_str(&format_args!("f:{name}")),
            Self::Index(index) => return serializer.collect_str(&format_args!("i:{index}")),
            Self::Item(key @ ItemKey::Value(_)) => ("v:", key),
            Self::Item(key) => ("k:", key),
        };
        let json = serde_json::to_string(key).map_err(ser::Error::custom)?;
        serializer.collect_str(&format_args!("{prefix}{json}"))
    }
}

pub(super) fn field_key(name: &str) -> String {
    ["f:", name].concat()
}

/// The name in a field's key.
#[inline]
pub(crate) fn field_name(key: &str) -> Option<&str> {
    key.strip_prefix("f:")
}

/// Whether this is the key of an item of a keyed list or a set.
pub(crate) fn is_item_key(key: &str) -> bool {
    key.starts_with("k:") || key.starts_with("v:")
}

/// Writes the key of a keyed list's item as the server does, which costs far less than parsing one.
///
/// `None` for a key that the server might escape, round or complete.
pub(crate) fn spell_item_key(item: View<'_>, names: &[&str], spelling: &mut String) -> Option<()> {
    spelling.clear();
    spelling.push_str("k:");
    for (index, name) in names.iter().enumerate() {
        spelling.push_str(if index == 0 { "{\"" } else { ",\"" });
        spelling.push_str(name);
        spelling.push_str("\":");
        match item.get(name).view().ok()? {
            View::Str(text) => spell_text(text, spelling)?,
            View::Int(number) if number.unsigned_abs() <= EXACT_IN_F64 => {
                write!(spelling, "{number}").ok()?
            }
            View::Uint(number) if number <= EXACT_IN_F64 => write!(spelling, "{number}").ok()?,
            _ => return None,
        }
    }
    spelling.push('}');
    Some(())
}

fn spell_text(text: &str, spelling: &mut String) -> Option<()> {
    // With no early exit, the compiler checks many bytes at a time.
    let needs_escapes = text.bytes().fold(false, |found, byte| {
        found | matches!(byte, b'"' | b'\\' | ..b' ')
    });
    spelling.push('"');
    spelling.push_str(text);
    spelling.push('"');
    (!needs_escapes).then_some(())
}

/// Reads a key straight from its text: a `Value` in between would be most of an extraction's cost.
impl<'de> Deserialize<'de> for KeyFields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(KeyFieldsVisitor)
    }
}

struct KeyFieldsVisitor;

impl<'de> Visitor<'de> for KeyFieldsVisitor {
    type Value = KeyFields<'de>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an object of key fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = KeyFields::default();
        while let Some((Canonical::Str(name), value)) = map.next_entry()? {
            fields.push(name, value);
        }
        if fields == KeyFields::None {
            return Err(de::Error::invalid_length(0, &self));
        }
        Ok(fields)
    }
}

impl<'de> Deserialize<'de> for Canonical<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CanonicalVisitor)
    }
}

struct CanonicalVisitor;

impl<'de> Visitor<'de> for CanonicalVisitor {
    type Value = Canonical<'de>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Canonical::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Canonical::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Canonical::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Canonical::of_float(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Canonical::of_float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Canonical::Str(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Canonical::Str(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Canonical::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        // Through `Value`, because serde_json's `arbitrary_precision` feature presents numbers as maps.
        let json = serde_json::Value::deserialize(de::value::MapAccessDeserializer::new(map))?;
        Canonical::of(crate::value::View::of_json(&json))
            .map(Canonical::into_owned)
            .map_err(de::Error::custom)
    }
}
