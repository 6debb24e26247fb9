//! `Serialize` for every apply type.

use serde::ser::{Error as _, SerializeMap};
use serde::{Serialize, Serializer};

use super::{AsNode, Node, View};

/// Writes what is set, and nothing else.
pub fn serialize<S: Serializer>(value: &dyn AsNode, serializer: S) -> Result<S::Ok, S::Error> {
    value.as_node().serialize(serializer)
}

impl Serialize for Node<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.view().map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Absent | Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(flag),
            Self::Int(number) => serializer.serialize_i64(number),
            Self::Uint(number) => serializer.serialize_u64(number),
            Self::F32(number) => serializer.serialize_f32(number),
            Self::F64(number) => serializer.serialize_f64(number),
            Self::Str(text) => serializer.serialize_str(text),
            Self::Time(time) => time.serialize(serializer),
            Self::MicroTime(time) => time.serialize(serializer),
            Self::Bytes(bytes) => bytes.serialize(serializer),
            Self::List(list) => serializer.collect_seq(list.items()),
            Self::Struct(_) | Self::Object(_) => {
                let mut map = serializer.serialize_map(None)?;
                self.visit_while(S::Error::custom, &mut |name, node| {
                    match node {
                        // Most values are strings, and need no second look.
                        Node::Borrowed(View::Str(text)) => map.serialize_entry(name.text, text)?,
                        Node::Borrowed(view) => map.serialize_entry(name.text, view)?,
                        node => map.serialize_entry(name.text, node)?,
                    }
                    Ok(true)
                })?;
                map.end()
            }
        }
    }
}
