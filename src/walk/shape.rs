//! What a walker asks of a schema, be it a static table or one that was read at run time.

use crate::schema::Schema;
use crate::value::{Canonical, Name, Node, View};

/// A position in a schema.
pub(crate) trait Shape<'s>: Copy {
    /// This shape, with what the value's own type adds to it.
    fn of(self, _value: &Node<'_>) -> Self {
        self
    }

    /// Whether an object is owned entry by entry.
    fn divides_objects(self) -> bool;
    /// The key fields of a list that is owned item by item. A set has none.
    fn list_keys(self) -> Option<Vec<&'s str>>;
    /// What a key field of this list counts as in an item that leaves it out.
    fn key_default(self, name: &str) -> Option<Canonical<'static>>;

    /// Whether every default is known, so that a key field that has none is truly missing.
    fn knows_defaults(self) -> bool {
        false
    }

    /// Whether an object's entry is a field of a struct, and not a map's entry or a free-form one.
    #[cfg(feature = "testing")]
    fn declares(self, _name: &str) -> bool {
        false
    }

    /// Whether an entry of `base` must go when `overlay`, which lacks it, is laid over that.
    fn displaces(self, _base: View<'_>, _overlay: View<'_>, _name: &str) -> bool {
        false
    }

    /// The shape of an object's entry.
    fn field(self, name: Name<'_>) -> Self;
    /// The shape of a list's item.
    fn item(self) -> Self;
}

/// As the server divides a value. Where that is not known, objects are granular and lists atomic.
impl<'s> Shape<'s> for Schema {
    fn of(self, value: &Node<'_>) -> Self {
        value.schema(self)
    }

    fn divides_objects(self) -> bool {
        !matches!(self, Self::Atomic)
    }

    fn list_keys(self) -> Option<Vec<&'s str>> {
        match self {
            Self::Keyed(keys, _) => Some(keys.to_vec()),
            Self::Set => Some(Vec::new()),
            _ => None,
        }
    }

    fn key_default(self, name: &str) -> Option<Canonical<'static>> {
        Canonical::of_json(&self.item_table()?.field(name)?.default_value()?)
    }

    fn field(self, name: Name<'_>) -> Self {
        match (name.place, self) {
            (Some((table, index)), _) => table.schema_of(&table.fields[index], self),
            (None, Self::Struct(table)) => match table.field(name.text) {
                Some(field) => table.schema_of(field, self),
                None => table.schema_of_undeclared(self).unwrap_or(Self::Unknown),
            },
            (None, _) => self.element(),
        }
    }

    fn item(self) -> Self {
        self.element()
    }
}
