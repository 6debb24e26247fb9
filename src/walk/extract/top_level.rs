//! Serializing some of an object's top-level fields, so that `managedFields` is never copied.

use serde::ser::{self, Impossible, Serialize, SerializeMap, SerializeStruct, Serializer};
use serde_json::{Map, Value};

use crate::value::recode;

pub(super) fn fields(
    object: &impl Serialize,
    is_wanted: &dyn Fn(&str) -> bool,
) -> serde_json::Result<Map<String, Value>> {
    object.serialize(TopLevel {
        is_wanted,
        fields: Map::new(),
        key: Value::Null,
    })
}

struct TopLevel<'a> {
    is_wanted: &'a dyn Fn(&str) -> bool,
    fields: Map<String, Value>,
    key: Value,
}

impl TopLevel<'_> {
    fn add<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> serde_json::Result<()> {
        if (self.is_wanted)(name) {
            self.fields.insert(name.to_owned(), recode(value)?);
        }
        Ok(())
    }
}

macro_rules! refuse {
    ($($method:ident $(<$param:ident>)? ($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method $(<$param: Serialize + ?Sized>)? (self, $(_: $argument),*) -> serde_json::Result<$output> {
            Err(ser::Error::custom("the object does not serialize as a struct or a map"))
        }
    )*};
}

type Never = Impossible<Map<String, Value>, serde_json::Error>;

impl Serializer for TopLevel<'_> {
    type Ok = Map<String, Value>;
    type Error = serde_json::Error;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    fn serialize_map(self, _: Option<usize>) -> serde_json::Result<Self> {
        Ok(self)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> serde_json::Result<Self> {
        Ok(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        inner: &T,
    ) -> serde_json::Result<Self::Ok> {
        inner.serialize(self)
    }

    refuse! {
        serialize_bool(bool) -> Self::Ok;
        serialize_i8(i8) -> Self::Ok;
        serialize_i16(i16) -> Self::Ok;
        serialize_i32(i32) -> Self::Ok;
        serialize_i64(i64) -> Self::Ok;
        serialize_u8(u8) -> Self::Ok;
        serialize_u16(u16) -> Self::Ok;
        serialize_u32(u32) -> Self::Ok;
        serialize_u64(u64) -> Self::Ok;
        serialize_f32(f32) -> Self::Ok;
        serialize_f64(f64) -> Self::Ok;
        serialize_char(char) -> Self::Ok;
        serialize_str(&str) -> Self::Ok;
        serialize_bytes(&[u8]) -> Self::Ok;
        serialize_none() -> Self::Ok;
        serialize_some<T>(&T) -> Self::Ok;
        serialize_unit() -> Self::Ok;
        serialize_unit_struct(&'static str) -> Self::Ok;
        serialize_unit_variant(&'static str, u32, &'static str) -> Self::Ok;
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> Self::Ok;
        serialize_seq(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(&'static str, usize) -> Never;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Never;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Never;
    }
}

impl SerializeStruct for TopLevel<'_> {
    type Ok = Map<String, Value>;
    type Error = serde_json::Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> serde_json::Result<()> {
        self.add(name, value)
    }

    fn end(self) -> serde_json::Result<Self::Ok> {
        Ok(self.fields)
    }
}

impl SerializeMap for TopLevel<'_> {
    type Ok = Map<String, Value>;
    type Error = serde_json::Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> serde_json::Result<()> {
        serde_json::to_value(key).map(|key| self.key = key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> serde_json::Result<()> {
        let name: String = serde_json::from_value(self.key.take())?;
        self.add(&name, value)
    }

    fn end(self) -> serde_json::Result<Self::Ok> {
        Ok(self.fields)
    }
}
