//! What identifies an item of a keyed list or a set.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};

use crate::value::Canonical;

/// The identity of a list item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ItemKey<'a> {
    /// The key fields that the item has.
    Fields(KeyFields<'a>),
    /// The item of a set.
    Value(Canonical<'a>),
}

impl<'a> ItemKey<'a> {
    pub fn into_owned(self) -> ItemKey<'static> {
        match self {
            Self::Value(value) => ItemKey::Value(value.into_owned()),
            Self::Fields(fields) => {
                let mut owned = KeyFields::default();
                for (name, value) in fields.as_slice() {
                    owned.push(name.to_string().into(), value.clone().into_owned());
                }
                ItemKey::Fields(owned)
            }
        }
    }

    /// See [`Canonical::round`].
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

    /// The key fields. The item of a set has none.
    pub fn fields(&self) -> &[KeyField<'a>] {
        match self {
            Self::Fields(fields) => fields.as_slice(),
            Self::Value(_) => &[],
        }
    }
}

/// As an object of the key fields, or the item of a set.
impl Serialize for ItemKey<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Value(value) => value.serialize(serializer),
            Self::Fields(fields) => {
                serializer.collect_map(fields.as_slice().iter().map(|(name, value)| (name, value)))
            }
        }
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

type KeyField<'a> = (Cow<'a, str>, Canonical<'a>);

/// Key fields, sorted by name. Most lists have one key, which then needs no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum KeyFields<'a> {
    #[default]
    None,
    One([KeyField<'a>; 1]),
    Several(Vec<KeyField<'a>>),
}

impl<'a> KeyFields<'a> {
    #[inline]
    pub fn push(&mut self, name: Cow<'a, str>, value: Canonical<'a>) {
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
