//! How the server divides a value among managers.

use super::Table;

/// How the server divides a value among managers.
#[derive(Clone, Copy)]
pub enum Schema {
    /// Owned and replaced as one value.
    Atomic,
    /// Owned field by field, as the table says.
    Struct(&'static Table),
    /// Owned entry by entry.
    Map(&'static Schema),
    /// A list owned item by item, where these fields identify an item.
    Keyed(&'static [&'static str], &'static Schema),
    /// A list owned value by value.
    Set,
    /// Unmarked all the way down: objects are granular and lists atomic.
    Deduced,
    /// Not known here, so `managedFields` are the only evidence.
    Unknown,
}

impl Schema {
    /// The schema of an entry or item that no table describes.
    #[inline]
    pub(crate) fn element(self) -> Self {
        match self {
            Self::Map(element) | Self::Keyed(_, element) => *element,
            Self::Atomic | Self::Set => Self::Atomic,
            Self::Deduced => Self::Deduced,
            Self::Struct(_) | Self::Unknown => Self::Unknown,
        }
    }

    /// The table of a keyed list's items.
    pub(crate) fn item_table(self) -> Option<&'static Table> {
        match self {
            Self::Keyed(_, Self::Struct(table)) => Some(table),
            _ => None,
        }
    }

    /// This schema, with a derived type's own markers filling in where it says nothing.
    #[inline]
    pub(crate) fn or_declared(self, declared: Option<Self>) -> Self {
        match (self, declared) {
            (Self::Unknown, Some(Self::Keyed(keys, _))) => Self::Keyed(keys, &Self::Unknown),
            (Self::Deduced | Self::Unknown, Some(declared)) => declared,
            _ => self,
        }
    }
}
