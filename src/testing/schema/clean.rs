//! Pruning a custom resource, and filling in its defaults.

use serde_json::Value;

use super::{Link, Schema};
use crate::testing::builtin::Decoded;
use crate::testing::json::Place;

impl Schema {
    /// Drops the `null`s that mean nothing, and unknown fields, whose paths it adds to `unknown`.
    ///
    /// The error describes metadata that cannot be read.
    pub fn prune(&self, value: &mut Value, unknown: &mut Vec<String>) -> Result<(), String> {
        self.prune_at(value, &Place::Root, false, unknown)
    }

    /// A list's preserve marker holds for its items, which `is_preserved` then says.
    fn prune_at(
        &self,
        value: &mut Value,
        place: &Place<'_>,
        is_preserved: bool,
        unknown: &mut Vec<String>,
    ) -> Result<(), String> {
        let is_preserved = is_preserved || self.preserves_unknown;
        match (value, &self.items) {
            (Value::Object(entries), _) => {
                entries.retain(|name, entry| match self.entry(name) {
                    Some(Link::Owned(schema)) => {
                        !schema.rejects_null(entry) || schema.default.is_some()
                    }
                    Some(Link::BuiltIn(_)) => true,
                    None if is_preserved => true,
                    None => {
                        unknown.push(place.field(name).to_string());
                        false
                    }
                });
                entries
                    .iter_mut()
                    .try_for_each(|(name, entry)| match self.entry(name) {
                        Some(Link::Owned(schema)) => {
                            schema.prune_at(entry, &place.field(name), false, unknown)
                        }
                        Some(metadata) => {
                            let mut found = Decoded::default();
                            metadata.decode(entry, &place.field(name), &mut found)?;
                            if found.is_unfinished {
                                metadata.finish(entry)?;
                            }
                            unknown.append(&mut found.unknown);
                            Ok(())
                        }
                        None => Ok(()),
                    })
            }
            (Value::Array(items), Some(schema)) => {
                items.iter_mut().enumerate().try_for_each(|(index, item)| {
                    schema.prune_at(item, &place.item(index), is_preserved, unknown)
                })
            }
            _ => Ok(()),
        }
    }

    /// Top down, and only into objects that are there.
    pub fn fill_defaults(&self, value: &mut Value) {
        if let Some(default) = &self.default
            && self.rejects_null(value)
        {
            value.clone_from(default);
        }
        match (value, &self.items) {
            (Value::Object(entries), _) => {
                for (name, property) in &self.properties {
                    if let Some(default) = &property.default {
                        entries.entry(name).or_insert_with(|| default.clone());
                    }
                }
                for (name, entry) in entries {
                    if let Some(Link::Owned(schema)) = self.entry(name) {
                        schema.fill_defaults(entry);
                    }
                }
            }
            (Value::Array(items), Some(schema)) => {
                items.iter_mut().for_each(|item| schema.fill_defaults(item))
            }
            _ => {}
        }
    }

    fn rejects_null(&self, value: &Value) -> bool {
        value.is_null() && !self.is_nullable
    }
}
