//! What identifies an item of a keyed list or a set, in a form that can be hashed and compared.

use std::borrow::Cow;
use std::convert::identity;
use std::hash::{Hash, Hasher};

use super::{Entry, Error, Node, Table, View};

/// The largest integer up to which an `f64` holds every integer.
pub(crate) const EXACT_IN_F64: u64 = 1 << 53;

/// A value reduced to what decides its equality: `1` and `1.0` are the same, `1` and `"1"` are not.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Scalar<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(u64),
    Str(Cow<'a, str>),
    List(Vec<Scalar<'a>>),
    Object(Vec<(String, Scalar<'a>)>),
}

impl<'a> Scalar<'a> {
    pub fn of_node(node: &Node<'a>) -> Result<Self, Error> {
        match node {
            Node::Borrowed(view) => Self::of(*view),
            encoded => Ok(Scalar::of(encoded.view()?)?.into_owned()),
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
                Self::of_node(&Node::serialized(&view))?
            }
            View::List(list) => Self::List(
                list.items()
                    .map(|item| Self::of_node(&item))
                    .collect::<Result<_, _>>()?,
            ),
            View::Struct(_) | View::Object(_) => {
                let mut entries = Vec::new();
                view.for_each_entry(identity, &mut |name, _, node| {
                    entries.push((name.to_owned(), Scalar::of_node(node)?.into_owned()));
                    Ok(())
                })?;
                entries.sort();
                Self::Object(entries)
            }
        })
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

    pub fn into_owned(self) -> Scalar<'static> {
        match self {
            Self::Null => Scalar::Null,
            Self::Bool(flag) => Scalar::Bool(flag),
            Self::Int(number) => Scalar::Int(number),
            Self::Float(bits) => Scalar::Float(bits),
            Self::Str(text) => Scalar::Str(text.into_owned().into()),
            Self::List(items) => Scalar::List(items.into_iter().map(Self::into_owned).collect()),
            Self::Object(entries) => Scalar::Object(
                entries
                    .into_iter()
                    .map(|(name, value)| (name, value.into_owned()))
                    .collect(),
            ),
        }
    }

    /// The default of an item's key field, from the item's table.
    pub fn key_default(table: Option<&Table>, name: &str) -> Option<Scalar<'static>> {
        table?.field(name)?.default_value()
    }
}

impl Entry<'_> {
    /// What this key field counts as when it is unset. `table` stands in for an item that is JSON.
    pub(crate) fn key_default(&self, table: Option<&Table>, name: &str) -> Option<Scalar<'static>> {
        Scalar::key_default(self.place.map(|(own, _)| own).or(table), name)
    }
}

/// The identity of a list item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ItemKey<'a> {
    /// The key fields that the item has.
    Fields(KeyFields<'a>),
    /// The item of a set.
    Value(Scalar<'a>),
}

impl<'a> ItemKey<'a> {
    /// The key of an item, where an absent key field equals its default.
    ///
    /// `table` describes the item when the item itself, being JSON, cannot.
    pub fn of_item(
        item: View<'a>,
        names: &'a [impl AsRef<str>],
        table: Option<&Table>,
    ) -> Result<Self, Error> {
        let mut fields = KeyFields::default();
        for name in names.iter().map(AsRef::as_ref) {
            let value = match item.entry(name) {
                Some(entry) if !entry.node.is_absent() => Some(Scalar::of_node(&entry.node)?),
                Some(entry) => entry.key_default(table, name),
                None => None,
            };
            if let Some(value) = value {
                fields.push(name.into(), value);
            }
        }
        Ok(Self::Fields(fields))
    }

    /// See [`Scalar::round`].
    pub fn rounded(mut self) -> Self {
        match &mut self {
            Self::Fields(fields) => fields
                .as_mut_slice()
                .iter_mut()
                .for_each(|(_, value)| value.round()),
            Self::Value(value) => value.round(),
        }
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &Cow<'a, str>> {
        let fields = match self {
            Self::Fields(fields) => fields.as_slice(),
            Self::Value(_) => &[],
        };
        fields.iter().map(|(name, _)| name)
    }
}

/// The keys of one list share their names, so hashing those would only cost time.
impl Hash for ItemKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Fields(fields) => fields
                .as_slice()
                .iter()
                .for_each(|(_, value)| value.hash(state)),
            Self::Value(value) => value.hash(state),
        }
    }
}

type KeyField<'a> = (Cow<'a, str>, Scalar<'a>);

/// Key fields, sorted by name. Most lists have one key, which then needs no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum KeyFields<'a> {
    #[default]
    None,
    One([KeyField<'a>; 1]),
    Several(Vec<KeyField<'a>>),
}

impl<'a> KeyFields<'a> {
    #[inline]
    pub fn push(&mut self, name: Cow<'a, str>, value: Scalar<'a>) {
        let mut fields = match std::mem::take(self) {
            Self::None => return *self = Self::One([(name, value)]),
            Self::One(only) => only.into(),
            Self::Several(fields) => fields,
        };
        fields.insert(
            fields.partition_point(|(other, _)| *other < name),
            (name, value),
        );
        *self = Self::Several(fields);
    }

    pub fn as_slice(&self) -> &[KeyField<'a>] {
        match self {
            Self::None => &[],
            Self::One(only) => only,
            Self::Several(fields) => fields,
        }
    }

    fn as_mut_slice(&mut self) -> &mut [KeyField<'a>] {
        match self {
            Self::None => &mut [],
            Self::One(only) => only,
            Self::Several(fields) => fields,
        }
    }
}
