//! What the field manager demands of a value before it looks at its fields.

use foldhash::{HashSet, HashSetExt};
use serde_json::Value;

use super::{Position, Type};
use crate::fields::{ItemKey, KeyFields};
use crate::testing::json::type_name;
use crate::value::{Canonical, Error, View};
use crate::walk::{Keying, Shape};

/// What becomes of items that share a key.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::testing) enum Duplicates {
    Refuse,
    Allow,
}

impl Position<'_> {
    /// Refuses a wrong type, an unknown field, and an item with no key.
    pub fn check(self, value: &Value, duplicates: Duplicates) -> Result<(), Error> {
        if let Some(expected) = self.expected_instead_of(value) {
            let found = type_name(value);
            return Err(Error::message(format_args!(
                "expected {expected}, got {found}"
            )));
        }
        match value {
            Value::Object(entries) => entries.iter().try_for_each(|(name, entry)| {
                let checked = match self.has_place_for(name) {
                    true => self.field(name.as_str().into()).check(entry, duplicates),
                    false => Err(Error::message("field not declared in schema")),
                };
                checked.map_err(|error| error.in_field(name))
            }),
            Value::Array(items) => match Keying::of(self) {
                Some(keying) => self.check_keyed(items, &keying, duplicates),
                None => items.iter().enumerate().try_for_each(|(index, item)| {
                    let checked = self.item().check(item, duplicates);
                    checked.map_err(|error| error.under(format_args!("[{index}]")))
                }),
            },
            _ => Ok(()),
        }
    }

    /// This is looser than validation, which comes after the merge.
    fn expected_instead_of(self, value: &Value) -> Option<&'static str> {
        let is_scalar = !value.is_object() && !value.is_array();
        let (is_fine, expected) = match self.schema.json_type {
            _ if value.is_null() => return None,
            Type::Any | Type::IntOrString => return None,
            Type::Object => (value.is_object(), "map"),
            Type::Array => (value.is_array(), "list"),
            Type::Integer | Type::Number => (value.is_number(), "numeric (int or float)"),
            Type::Boolean => (value.is_boolean(), "boolean"),
            Type::String => match self.schema.format.as_str() {
                "" | "byte" => (value.is_string(), "string"),
                _ => (is_scalar, "any scalar"),
            },
        };
        (!is_fine).then_some(expected)
    }

    fn check_keyed(
        self,
        items: &[Value],
        keying: &Keying<'_>,
        duplicates: Duplicates,
    ) -> Result<(), Error> {
        let mut seen = HashSet::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let key = keying.key_of(View::of_json(item))?;
            if let Some(fault) = fault_of(item, &key) {
                return Err(Error::message(format_args!(
                    "element {index}: associative list {fault}"
                )));
            }
            if duplicates == Duplicates::Refuse && seen.contains(&key) {
                return Err(Error::message(format_args!(
                    "duplicate entries for key {key}"
                )));
            }
            let checked = self.item().check(item, duplicates);
            checked.map_err(|error| error.under(&key))?;
            seen.insert(key);
        }
        Ok(())
    }
}

/// Why an item has no usable key, in the server's words.
fn fault_of(item: &Value, key: &ItemKey<'_>) -> Option<&'static str> {
    Some(match key {
        ItemKey::Value(Canonical::Null) => "without keys has an element that's an explicit null",
        ItemKey::Fields(_) if !item.is_object() => "with keys may not have non-map elements",
        ItemKey::Fields(KeyFields::None) => "with keys has an element that omits all key fields",
        _ => return None,
    })
}
