//! The JSON of a whole value, by the rules of any other: a field that is `None` is left out, a
//! `HashSet` is sorted, an `f32` keeps its digits, and NaN is an error.
//!
//! serde_json's own serializer cannot do this, since its `null` no longer tells `None` from `Some(None)`.

use std::any::type_name;
use std::collections::{BTreeMap, hash_map, hash_set};

use serde::ser::{self, Error as _};
use serde::{Serialize, Serializer};
use serde_json::{Error, Number, Result, Value};

use super::collections::NOT_FINITE;
use super::object_of;

/// A value's JSON, or `None` for `None`.
pub type Encoded = Result<Option<Value>>;

/// A type's `Serialize`, or a `serialize_with` function.
pub type Encode<T> = fn(&T, Encoder) -> Encoded;

/// Writes a whole value.
#[derive(Clone, Copy)]
pub struct Encoder {
    keeps_unset_fields: bool,
}

impl Encoder {
    /// Writes what an apply sends.
    pub(super) const SET_FIELDS: Self = Self {
        keeps_unset_fields: false,
    };
    /// Writes an unset field as `null`, which shows the names that a value has a place for.
    pub(super) const ALL_FIELDS: Self = Self {
        keeps_unset_fields: true,
    };

    /// For places that cannot be unset, such as a list's item.
    fn or_null(self, value: &(impl Serialize + ?Sized)) -> Result<Value> {
        value.serialize(self).map(Option::unwrap_or_default)
    }

    fn list(self, variant: Option<&'static str>) -> Result<Items> {
        Ok(Items {
            encoder: self,
            variant,
            items: Vec::new(),
        })
    }

    fn object(self, variant: Option<&'static str>) -> Entries {
        Entries {
            encoder: self,
            variant,
            entries: BTreeMap::new(),
            key: String::new(),
            is_json_text: false,
        }
    }

    fn key(self, key: &(impl Serialize + ?Sized)) -> Result<String> {
        match self.or_null(key)? {
            Value::String(text) => Ok(text),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Ok(scalar.to_string()),
            _ => Err(Error::custom("key must be a string")),
        }
    }
}

/// Whether the items of `I` come in the order of their hashes. serde writes a set as it writes a
/// `Vec`, so only the name of the iterator's type tells.
fn is_in_hash_order<I>() -> bool {
    let path = |name: &'static str| name.split('<').next().unwrap_or(name);
    let hashed = [
        type_name::<hash_set::Iter<'_, ()>>(),
        type_name::<hash_map::Iter<'_, (), ()>>(),
        type_name::<hash_map::Keys<'_, (), ()>>(),
        type_name::<hash_map::Values<'_, (), ()>>(),
    ];
    let keeps_order = [
        type_name::<std::iter::Map<(), ()>>(),
        type_name::<std::iter::Filter<(), ()>>(),
        type_name::<std::iter::Cloned<()>>(),
        type_name::<std::iter::Copied<()>>(),
    ];
    let mut layers = type_name::<I>().split('<');
    layers
        .find(|layer| !keeps_order.map(path).contains(layer))
        .is_some_and(|source| {
            hashed.map(path).contains(&source) || source == "hashbrown::set::Iter"
        })
}

fn in_variant(variant: Option<&str>, content: Value) -> Encoded {
    Ok(Some(match variant {
        Some(name) => object_of([(name.to_owned(), content)]),
        None => content,
    }))
}

macro_rules! as_serde_json_does {
    ($($method:ident: $scalar:ty),*) => {$(
        fn $method(self, value: $scalar) -> Encoded {
            serde_json::value::Serializer.$method(value).map(Some)
        }
    )*};
}

impl Serializer for Encoder {
    type Ok = Option<Value>;
    type Error = Error;
    type SerializeSeq = Items;
    type SerializeTuple = Items;
    type SerializeTupleStruct = Items;
    type SerializeTupleVariant = Items;
    type SerializeMap = Entries;
    type SerializeStruct = Entries;
    type SerializeStructVariant = Entries;

    as_serde_json_does! {
        serialize_bool: bool, serialize_char: char, serialize_str: &str, serialize_bytes: &[u8],
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128
    }

    fn serialize_f32(self, number: f32) -> Encoded {
        // A cast would turn `0.1` into `0.10000000149011612`.
        self.serialize_f64(number.to_string().parse().map_err(Error::custom)?)
    }

    fn serialize_f64(self, number: f64) -> Encoded {
        let number = Number::from_f64(number).ok_or_else(|| Error::custom(NOT_FINITE))?;
        Ok(Some(number.into()))
    }

    fn serialize_none(self) -> Encoded {
        Ok(None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Encoded {
        self.or_null(value).map(Some)
    }

    fn serialize_unit(self) -> Encoded {
        Ok(Some(Value::Null))
    }

    fn serialize_unit_struct(self, _: &'static str) -> Encoded {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Encoded {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Encoded {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Encoded {
        in_variant(Some(variant), self.or_null(value)?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Items> {
        self.list(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Items> {
        self.list(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Items> {
        self.list(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Items> {
        self.list(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Entries> {
        Ok(self.object(None))
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Entries> {
        Ok(Entries {
            is_json_text: name.starts_with("$serde_json::private::"),
            ..self.object(None)
        })
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Entries> {
        Ok(self.object(Some(variant)))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Encoded {
        let items = items.into_iter().map(|item| self.or_null(&item));
        let mut items = items.collect::<Result<Vec<_>>>()?;
        if is_in_hash_order::<I::IntoIter>() {
            items.sort_by_cached_key(Value::to_string);
        }
        Ok(Some(items.into()))
    }

    /// A map comes this way, and keeps a `None` as `null`. A struct with a flattened field comes through `serialize_map`.
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Encoded {
        let mut map = self.object(None);
        for (key, value) in entries {
            map.entries.insert(self.key(&key)?, self.or_null(&value)?);
        }
        map.finish()
    }
}

/// A list that is being written.
pub struct Items {
    encoder: Encoder,
    variant: Option<&'static str>,
    items: Vec<Value>,
}

macro_rules! lists {
    ($($list:ident::$method:ident),*) => {$(
        impl ser::$list for Items {
            type Ok = Option<Value>;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<()> {
                self.items.push(self.encoder.or_null(item)?);
                Ok(())
            }

            fn end(self) -> Encoded {
                in_variant(self.variant, self.items.into())
            }
        }
    )*};
}
lists! {
    SerializeSeq::serialize_element, SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field, SerializeTupleVariant::serialize_field
}

/// An object that is being written.
pub struct Entries {
    encoder: Encoder,
    variant: Option<&'static str>,
    /// Sorted, even where serde_json's maps keep the order of insertion.
    entries: BTreeMap<String, Value>,
    /// The key whose value comes next.
    key: String,
    /// serde_json writes a `RawValue`, and a number of arbitrary precision, as a struct that holds its text.
    is_json_text: bool,
}

impl Entries {
    fn set(&mut self, name: String, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let unset = self.encoder.keeps_unset_fields.then_some(Value::Null);
        if let Some(value) = value.serialize(self.encoder)?.or(unset) {
            self.entries.insert(name, value);
        }
        Ok(())
    }

    fn finish(self) -> Encoded {
        match self.entries.values().next() {
            Some(Value::String(text)) if self.is_json_text => serde_json::from_str(text).map(Some),
            _ => in_variant(self.variant, object_of(self.entries)),
        }
    }
}

impl ser::SerializeMap for Entries {
    type Ok = Option<Value>;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key = self.encoder.key(key)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = std::mem::take(&mut self.key);
        self.set(key, value)
    }

    fn end(self) -> Encoded {
        self.finish()
    }
}

macro_rules! structs {
    ($($struct:ident),*) => {$(
        impl ser::$struct for Entries {
            type Ok = Option<Value>;
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
                self.set(name.to_owned(), value)
            }

            fn end(self) -> Encoded {
                self.finish()
            }
        }
    )*};
}
structs!(SerializeStruct, SerializeStructVariant);
