//! A schema as the walkers see it.

use std::sync::LazyLock;

use super::{Link, Schema, Type};
use crate::value::{Canonical, Name};
use crate::walk::Shape;

/// Where there is no schema, the value decides: objects are granular and lists atomic.
static FREE_FORM: LazyLock<Schema> = LazyLock::new(Schema::default);

#[derive(Clone, Copy)]
pub(in crate::testing) struct Position<'s> {
    pub(super) schema: &'s Schema,
    /// The field manager, unlike pruning, lets a preserve marker reach all the way down.
    is_preserved: bool,
}

impl<'s> Position<'s> {
    pub fn root(schema: &'s Schema) -> Self {
        Self {
            schema,
            is_preserved: schema.preserves_unknown,
        }
    }

    fn enter(self, link: Option<&'s Link>) -> Self {
        match link {
            None => Self::root(&FREE_FORM),
            Some(link @ Link::BuiltIn(_)) => Self::root(link),
            Some(Link::Owned(schema)) => Self {
                schema,
                is_preserved: self.is_preserved || schema.preserves_unknown,
            },
        }
    }

    /// Whether an apply may have an entry of this name.
    pub(super) fn has_place_for(self, name: &str) -> bool {
        self.is_preserved || self.schema.properties.is_empty() || self.schema.entry(name).is_some()
    }

    /// Whether the schema says that this is a container, and owned as a whole.
    pub fn is_atomic(self) -> bool {
        self.schema.is_atomic_object
            || (self.schema.json_type == Type::Array && self.schema.list_keys.is_none())
    }
}

impl<'s> Shape<'s> for Position<'s> {
    fn divides_objects(self) -> bool {
        !self.schema.is_atomic_object
    }

    fn list_keys(self) -> Option<Vec<&'s str>> {
        let keys = self.schema.list_keys.as_ref()?;
        Some(keys.iter().map(String::as_str).collect())
    }

    fn key_default(self, name: &str) -> Option<Canonical<'static>> {
        let key = self.schema.items.as_ref()?.properties.get(name)?;
        Canonical::of_json(key.default.as_ref()?)
    }

    fn knows_defaults(self) -> bool {
        true
    }

    fn declares(self, name: &str) -> bool {
        self.schema.properties.contains_key(name)
    }

    fn field(self, name: Name<'_>) -> Self {
        self.enter(self.schema.entry(name.text))
    }

    fn item(self) -> Self {
        self.enter(self.schema.items.as_ref())
    }
}
