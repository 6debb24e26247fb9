//! One key of a `fieldsV1` tree.

use std::borrow::Cow;
use std::fmt::{self, Formatter};

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::reflect::{Error, ItemKey, KeyFields, Scalar};

/// A step from a value to one of its parts. It displays in the path syntax.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Element<'a> {
    Field(&'a str),
    Item(ItemKey<'a>),
    Index(usize),
}

impl<'a> Element<'a> {
    pub fn parse(key: &'a str) -> Result<Self, Error> {
        let invalid = |cause: &dyn fmt::Display| {
            Error::malformed(format_args!("invalid key {key:?}: {cause}"))
        };
        let item = match key.split_at_checked(2) {
            Some(("f:", name)) => return Ok(Self::Field(name)),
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
        while let Some((Scalar::Str(name), value)) = map.next_entry()? {
            fields.push(name, value);
        }
        if fields == KeyFields::None {
            return Err(de::Error::invalid_length(0, &self));
        }
        Ok(fields)
    }
}

impl<'de> Deserialize<'de> for Scalar<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor)
    }
}

struct ScalarVisitor;

impl<'de> Visitor<'de> for ScalarVisitor {
    type Value = Scalar<'de>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Scalar::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Scalar::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Scalar::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Scalar::of_float(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Scalar::of_float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Scalar::Str(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Scalar::Str(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Scalar::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        // Through `Value`, because serde_json's `arbitrary_precision` feature presents numbers as maps.
        let json = serde_json::Value::deserialize(de::value::MapAccessDeserializer::new(map))?;
        Scalar::of(crate::reflect::View::of_json(&json))
            .map(Scalar::into_owned)
            .map_err(de::Error::custom)
    }
}
