//! The normal form of a value, which decides what is equal.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{Error, Node, View};

/// The largest integer up to which an `f64` holds every integer.
pub(crate) const EXACT_IN_F64: u64 = 1 << 53;

/// A value reduced to what decides its equality: `1` and `1.0` are the same, `1` and `"1"` are not.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Canonical<'a> {
    // In the order in which the server sorts list keys.
    Int(i64),
    Float(u64),
    Str(Cow<'a, str>),
    Bool(bool),
    List(Vec<Canonical<'a>>),
    Object(Vec<(String, Canonical<'a>)>),
    Null,
}

impl<'a> Canonical<'a> {
    pub fn of_node(node: &Node<'a>) -> Result<Self, Error> {
        match node {
            Node::Borrowed(view) => Self::of(*view),
            encoded => Ok(Canonical::of(encoded.view()?)?.into_owned()),
        }
    }

    pub fn of(view: View<'a>) -> Result<Self, Error> {
        Ok(match view {
            View::Absent | View::Null => Self::Null,
            View::Bool(flag) => Self::Bool(flag),
            View::Int(number) => Self::Int(number),
            View::Uint(number) => number
                .try_into()
                .map_or_else(|_| Self::of_float(number as f64), Self::Int),
            View::F64(number) => Self::of_float(number),
            View::Str(text) => Self::Str(text.into()),
            View::F32(_) | View::Time(_) | View::MicroTime(_) | View::Bytes(_) => {
                Self::of_node(&Node::encoded(super::encode(&view)))?
            }
            View::List(list) => Self::List(
                list.items()
                    .map(|item| Self::of_node(&item))
                    .collect::<Result<_, _>>()?,
            ),
            View::Struct(_) | View::Object(_) => {
                let mut entries = Vec::new();
                view.for_each_entry(|name, node| {
                    entries.push((name.text.into(), Canonical::of_node(node)?.into_owned()));
                    Ok(())
                })?;
                entries.sort();
                Self::Object(entries)
            }
        })
    }

    pub fn of_json(json: &Value) -> Option<Canonical<'static>> {
        Canonical::of(View::of_json(json))
            .ok()
            .map(Canonical::into_owned)
    }

    /// Whether this is what Go has for a field that was left out.
    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Int(0) | Self::Bool(false) | Self::Null)
            || *self == Self::Str("".into())
    }

    pub fn of_float(number: f64) -> Self {
        if number.fract() == 0.0 && number.abs() <= EXACT_IN_F64 as f64 {
            Self::Int(number as i64)
        } else {
            Self::Float(number.to_bits())
        }
    }

    /// The server passes the keys in `fieldsV1` through `f64`, so they only match live keys that did too.
    pub fn round(&mut self) {
        match self {
            Self::Int(number) if number.unsigned_abs() > EXACT_IN_F64 => {
                *self = Self::of_float(*number as f64)
            }
            Self::List(items) => items.iter_mut().for_each(Self::round),
            Self::Object(entries) => entries.iter_mut().for_each(|(_, value)| value.round()),
            _ => {}
        }
    }

    pub fn into_owned(self) -> Canonical<'static> {
        match self {
            Self::Null => Canonical::Null,
            Self::Bool(flag) => Canonical::Bool(flag),
            Self::Int(number) => Canonical::Int(number),
            Self::Float(bits) => Canonical::Float(bits),
            Self::Str(text) => Canonical::Str(text.into_owned().into()),
            Self::List(items) => Canonical::List(items.into_iter().map(Self::into_owned).collect()),
            Self::Object(entries) => Canonical::Object(
                entries
                    .into_iter()
                    .map(|(name, value)| (name, value.into_owned()))
                    .collect(),
            ),
        }
    }
}

impl Serialize for Canonical<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Int(number) => serializer.serialize_i64(*number),
            Self::Float(bits) => serializer.serialize_f64(f64::from_bits(*bits)),
            Self::Str(text) => serializer.serialize_str(text),
            Self::List(items) => items.serialize(serializer),
            Self::Object(entries) => {
                serializer.collect_map(entries.iter().map(|(name, value)| (name, value)))
            }
        }
    }
}
