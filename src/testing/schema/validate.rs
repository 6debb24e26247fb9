//! Checking a custom resource against its schema.

use foldhash::{HashMap, HashMapExt};
use serde_json::{Map, Value};

use super::{Link, Position, Schema, formats};
use crate::fields::ItemKey;
use crate::testing::failure::{Cause, Failure, Result};
use crate::testing::json::{self, Place, text, type_name};
use crate::testing::metadata::{self, NameRule};
use crate::value::View;
use crate::walk::Keying;

impl Schema {
    /// What is wrong with an object. What is as it was in `old` passes, so that a schema can grow stricter.
    ///
    /// It fails with a 501 where the server's verdict is not known.
    pub fn validate(&self, object: &Value, old: Option<&Value>) -> Result<Vec<Cause>> {
        self.faults_at(object, old, &Place::Root)
    }

    fn faults_at(
        &self,
        value: &Value,
        old: Option<&Value>,
        place: &Place<'_>,
    ) -> Result<Vec<Cause>> {
        let mut causes = Vec::new();
        if old == Some(value) {
            return Ok(causes);
        }
        causes.extend(self.violation_of_type(value, place)?);
        if !value.is_null() {
            // In these, even an unchanged part of the value must pass.
            let faults_in = |schema: &Self| schema.faults_at(value, None, place);
            causes.extend(self.alternatives.violations(place, &faults_in)?);
        }
        causes.extend(self.bounds.violation(value, place)?);
        // The server finds `null` in no enum, not even in one that lists it.
        if !self.allowed.is_empty() && (value.is_null() || !self.allowed.contains(value)) {
            causes.push(Cause::unsupported(place, value, &self.allowed));
        }
        match (value, &self.items) {
            (Value::Object(entries), _) => {
                self.validate_entries(entries, old, place, &mut causes)?
            }
            (Value::Array(items), Some(schema)) => {
                let old_by_index = self.match_items(items, old, place, &mut causes);
                for (index, (item, old)) in items.iter().zip(old_by_index).enumerate() {
                    causes.extend(schema.faults_at(item, old, &place.item(index))?);
                }
            }
            _ => {}
        }
        Ok(causes)
    }

    fn violation_of_type(&self, value: &Value, place: &Place<'_>) -> Result<Option<Cause>> {
        let format = self.format.as_str();
        let unknown =
            || Failure::not_modelled(format_args!("whether {place} is in the format {format}"));
        let (expected, found) = match value {
            Value::Null if self.is_nullable => return Ok(None),
            _ if !self.json_type.admits(value) => (self.json_type.name(), type_name(value)),
            Value::String(text) if !formats::admits(format, text).ok_or_else(unknown)? => {
                (format, text.as_str())
            }
            _ => return Ok(None),
        };
        let why = format!("{place} in body must be of type {expected}: {found:?}");
        let message = format!("Invalid value: {found:?}: {why}");
        Ok(Some(Cause::new("FieldValueTypeInvalid", place, message)))
    }

    fn validate_entries(
        &self,
        entries: &Map<String, Value>,
        old: Option<&Value>,
        place: &Place<'_>,
        causes: &mut Vec<Cause>,
    ) -> Result<()> {
        if self.is_resource {
            self.validate_resource(entries, place, causes);
        }
        let required = self.required.iter();
        for name in required.filter(|name| !entries.contains_key(*name)) {
            causes.push(Cause::required(place.field(name)));
        }
        for (name, entry) in entries {
            if let Some(Link::Owned(schema)) = self.entry(name) {
                let old = old.and_then(|old| old.get(name));
                let place = match self.additional {
                    Some(_) => Place::Key(place, name),
                    None => place.field(name),
                };
                causes.extend(schema.faults_at(entry, old, &place)?);
            }
        }
        Ok(())
    }

    fn validate_resource(
        &self,
        entries: &Map<String, Value>,
        place: &Place<'_>,
        causes: &mut Vec<Cause>,
    ) {
        for name in ["apiVersion", "kind"] {
            match entries.get(name).map(text) {
                None => causes.push(Cause::required(place.field(name))),
                Some("") => causes.push(Cause::invalid(place.field(name), "", "must not be empty")),
                Some(text) => causes.extend(
                    type_fault(name, text).map(|why| Cause::invalid(place.field(name), text, why)),
                ),
            }
        }
        let (Some(schema), Some(sent)) = (self.entry("metadata"), entries.get("metadata")) else {
            return;
        };
        let at = place.field("metadata");
        // An apply is stored as it is, and every read must be able to decode it.
        match schema.decode(&mut sent.clone(), &at, &mut Default::default()) {
            Err(why) => causes.push(Cause::invalid(at, sent, why)),
            // The object's own is checked as that of any kind is.
            Ok(()) if matches!(place, Place::Root) => {}
            Ok(()) => causes.extend(metadata::validate_embedded(sent, &at)),
        }
    }

    /// Reports bad and repeated keys, and gives for each item the old one that has its key.
    fn match_items<'v>(
        &self,
        items: &[Value],
        old: Option<&'v Value>,
        place: &Place<'_>,
        causes: &mut Vec<Cause>,
    ) -> Vec<Option<&'v Value>> {
        let Some(keying) = Keying::of(Position::root(self)) else {
            return vec![None; items.len()];
        };
        let is_keyed = self.list_keys.as_ref().is_some_and(|keys| !keys.is_empty());
        let can_have_keys = |item: &Value| item.is_object() || item.is_null();
        if is_keyed && let Some(index) = items.iter().position(|item| !can_have_keys(item)) {
            let field = format!("{:#}", place.item(index));
            let why = "must be an object for an array of list-type map";
            causes.push(Cause::invalid(field, &items[index], why));
            return vec![None; items.len()];
        }
        let key_of = |item: &Value| {
            keying
                .key_of(View::of_json(item))
                .ok()
                .map(ItemKey::into_owned)
        };
        let old_items: HashMap<_, _> = old
            .map_or(&[][..], json::items)
            .iter()
            .map(|item| (key_of(item), item))
            .collect();
        let mut counts = HashMap::with_capacity(items.len());
        let mut old_by_index = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let key = key_of(item);
            old_by_index.push(old_items.get(&key).copied());
            let count = counts.entry(key.clone()).or_insert(0);
            *count += 1;
            if let (2, Some(key)) = (*count, key) {
                let message = format!("Duplicate value: {}", serde_json::json!(key));
                let field = format!("{:#}", place.item(index));
                causes.push(Cause::new("FieldValueDuplicate", field, message));
            }
        }
        old_by_index
    }
}

/// Why a text cannot be a resource's `apiVersion` or `kind`.
fn type_fault(field: &str, text: &str) -> Option<&'static str> {
    match field {
        "kind" => NameRule::Label.violation(&text.to_lowercase()),
        _ => (text.matches('/').count() > 1).then_some("may have only one '/'"),
    }
}
