//! How the server divides a value among managers.

use std::sync::{PoisonError, RwLock};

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

    /// This schema of a list or a map, with that of its items or values filling in where it says nothing.
    pub(crate) fn with_elements(self, element: &'static Self) -> Self {
        match self {
            Self::Deduced | Self::Map(Self::Deduced) => Self::Map(element),
            Self::Keyed(keys, Self::Deduced) => Self::Keyed(keys, element),
            _ => self,
        }
    }

    /// A lasting copy, for a generic type, which has no static of its own. Equal schemas share one.
    pub(crate) fn interned(self) -> &'static Self {
        static KNOWN: RwLock<Vec<&'static Schema>> = RwLock::new(Vec::new());
        let find = |known: &[&'static Self]| known.iter().copied().find(|known| known.is(self));
        if let Some(found) = find(&KNOWN.read().unwrap_or_else(PoisonError::into_inner)) {
            return found;
        }
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        find(&known).unwrap_or_else(|| {
            let copy = &*Box::leak(Box::new(self));
            known.push(copy);
            copy
        })
    }

    fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Struct(left), Self::Struct(right)) => std::ptr::eq(left, right),
            (Self::Map(left), Self::Map(right)) => left.is(*right),
            (Self::Keyed(keys, left), Self::Keyed(others, right)) => {
                keys == others && left.is(*right)
            }
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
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
