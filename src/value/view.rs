//! A value's contents, and its entries by name or in turn.

use std::convert::identity;

use k8s_openapi::ByteString;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, Time};
use serde_json::Value;

use super::field_bits::{exact_count, indexes_in};
use super::{Error, List, Name, Node, Object, Struct};
use crate::schema::{FieldPlace, Table};

/// What a value holds, borrowed.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
// With a tag of one byte, each copy is made of unaligned pieces, which stalls the processor.
#[repr(u64)]
pub enum View<'a> {
    Absent,
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    F32(f32),
    F64(f64),
    Str(&'a str),
    Time(&'a Time),
    MicroTime(&'a MicroTime),
    Bytes(&'a ByteString),
    Struct(&'a dyn Struct),
    Object(&'a dyn Object),
    List(&'a dyn List),
}

/// An entry that [`View::entry`] found, with the table that describes it if there is one.
pub(crate) struct Entry<'a> {
    pub node: Node<'a>,
    pub place: Option<FieldPlace>,
}

/// Finds the entries of one value. Names that come in the order of its table need almost no search,
/// and both `fieldsV1` and generated tables are sorted as a rule.
pub(crate) enum Finder<'a> {
    Struct {
        value: &'a dyn Struct,
        table: &'static Table,
        /// The index after the field that was last found.
        next: usize,
    },
    Object(&'a dyn Object),
    Leaf,
}

impl<'a> Finder<'a> {
    /// See [`View::entry`].
    #[inline(always)]
    pub fn find(&mut self, name: &str) -> Option<Entry<'a>> {
        match self {
            Self::Struct { value, table, next } => {
                let Some(index) = table.position_from(*next, name) else {
                    return flattened_entry(*value, name);
                };
                *next = index + 1;
                Some(Entry {
                    node: value.field(index),
                    place: Some((table, index)),
                })
            }
            Self::Object(value) => Some(Entry {
                node: value.get(name),
                place: None,
            }),
            Self::Leaf => None,
        }
    }
}

#[cold]
fn flattened_entry<'a>(value: &'a dyn Struct, name: &str) -> Option<Entry<'a>> {
    value.table().flattened().find_map(|(index, _)| {
        let entry = value.field(index).into_entry(name)?;
        (entry.place.is_some() || !entry.node.is_absent()).then_some(entry)
    })
}

impl<'a> View<'a> {
    pub(crate) fn of_json(json: &'a Value) -> Self {
        match json {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => Self::of_number(number),
            Value::String(text) => Self::Str(text),
            Value::Array(items) => Self::List(items),
            Value::Object(entries) => Self::Object(entries),
        }
    }

    pub(crate) fn of_number(number: &serde_json::Number) -> Self {
        let whole = number
            .as_i64()
            .map(Self::Int)
            .or_else(|| number.as_u64().map(Self::Uint));
        whole
            .or_else(|| number.as_f64().map(Self::F64))
            .unwrap_or(Self::Null)
    }

    /// The entry of this name: `None` if the value has no place for it, absent if that place is unset.
    pub(crate) fn entry(self, name: &str) -> Option<Entry<'a>> {
        self.finder().find(name)
    }

    /// For several look-ups in one value.
    #[inline]
    pub(crate) fn finder(self) -> Finder<'a> {
        match self {
            Self::Struct(value) => Finder::Struct {
                value,
                table: value.table(),
                next: 0,
            },
            Self::Object(value) => Finder::Object(value),
            _ => Finder::Leaf,
        }
    }

    /// The value of an entry, with no search if the name's place is in this value's own table.
    #[inline]
    pub(crate) fn entry_at(self, name: Name<'_>) -> Node<'a> {
        match (self, name.place) {
            (Self::Struct(value), Some((table, index))) if std::ptr::eq(value.table(), table) => {
                value.field(index)
            }
            _ => self.get(name.text),
        }
    }

    /// The value of the entry of this name, which is absent if there is none.
    pub(crate) fn get(self, name: &str) -> Node<'a> {
        self.entry(name).map_or(Node::ABSENT, |entry| entry.node)
    }

    /// How many entries are set.
    pub(crate) fn entry_count(self) -> usize {
        if let Self::Struct(value) = self
            && let Some(count) = exact_count(value.set_fields(), value.table().fields.len())
        {
            return count;
        }
        let mut count = 0;
        // An entry that cannot be read counts as one more.
        let walked = self.for_each_entry(|_, _| {
            count += 1;
            Ok(())
        });
        count + usize::from(walked.is_err())
    }

    /// Whether this is an object with entries or a list with items.
    pub(crate) fn has_children(self) -> bool {
        match self {
            Self::List(list) => list.count() > 0,
            other => other.any_entry(|_, _| Ok(true)).unwrap_or(true),
        }
    }

    /// Whether `test` holds for each entry that is set. The first `false` ends the walk.
    pub(crate) fn all_entries(
        self,
        mut test: impl FnMut(Name<'_>, &Node<'_>) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        self.visit_while(identity, &mut test)
    }

    /// Whether `test` holds for some entry that is set. The first `true` ends the walk.
    pub(crate) fn any_entry(
        self,
        mut test: impl FnMut(Name<'_>, &Node<'_>) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        Ok(!self.all_entries(|name, node| Ok(!test(name, node)?))?)
    }

    /// Visits each entry that is set.
    pub(crate) fn for_each_entry(
        self,
        mut visit: impl FnMut(Name<'_>, &Node<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.all_entries(|name, node| visit(name, node).map(|()| true))
            .map(drop)
    }

    /// [`Self::all_entries`] with any error. `fail` converts that of a value that cannot be read.
    pub(super) fn visit_while<E>(
        self,
        fail: fn(Error) -> E,
        test: &mut impl FnMut(Name<'_>, &Node<'_>) -> Result<bool, E>,
    ) -> Result<bool, E> {
        match self {
            Self::Struct(value) => {
                let table = value.table();
                for index in indexes_in(value.set_fields(), table.fields.len()) {
                    let node = value.field(index);
                    let field = &table.fields[index];
                    let holds = if field.flatten {
                        match node.view().map_err(fail)? {
                            // serde flattens a unit variant to an entry that is `null`.
                            View::Str(variant) => test(variant.into(), &View::Null.into())?,
                            flattened => flattened.visit_while(fail, test)?,
                        }
                    } else {
                        let (text, place) = (field.name, Some((table, index)));
                        node.is_absent() || test(Name { text, place }, &node)?
                    };
                    if !holds {
                        return Ok(false);
                    }
                }
            }
            Self::Object(value) => {
                for (name, node) in value.entries() {
                    if !test((&*name).into(), &node)? {
                        return Ok(false);
                    }
                }
            }
            _ => {}
        }
        Ok(true)
    }

    pub(crate) fn is_object(self) -> bool {
        matches!(self, Self::Struct(_) | Self::Object(_))
    }

    #[inline]
    pub(crate) fn is_scalar(self) -> bool {
        !matches!(
            self,
            Self::Absent | Self::Struct(_) | Self::Object(_) | Self::List(_)
        )
    }

    #[inline]
    pub(crate) fn is_unset(self) -> bool {
        matches!(self, Self::Absent | Self::Null)
    }

    /// The JSON type, for error messages. They never show a value, which may be a secret.
    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::Absent | Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Uint(_) => "an integer",
            Self::F32(_) | Self::F64(_) => "a number",
            Self::Str(_) | Self::Time(_) | Self::MicroTime(_) | Self::Bytes(_) => "a string",
            Self::Struct(_) | Self::Object(_) => "an object",
            Self::List(_) => "a list",
        }
    }
}
