//! Matching the items of a field set against a configuration's JSON, with no schema at hand.

use serde_json::Value;

use super::{Element, FieldSet};
use crate::reflect::{ItemKey, Scalar, View};

/// The list items that a set holds.
pub(crate) fn items(set: FieldSet<'_>) -> impl Iterator<Item = (ItemKey<'_>, FieldSet<'_>)> {
    set.children()
        .flatten()
        .filter_map(|(key, set)| match Element::parse(key) {
            Ok(Element::Item(key)) => Some((key, set)),
            _ => None,
        })
}

/// Whether `item` has this key, given that a key field which it leaves out may be defaulted to match.
pub(crate) fn may_be_item(key: &ItemKey<'_>, item: &Value) -> bool {
    let equals = |expected: &Scalar<'_>, json| {
        Scalar::of(View::of_json(json)).is_ok_and(|mut found| {
            found.round();
            found == *expected
        })
    };
    match key {
        ItemKey::Value(value) => equals(value, item),
        ItemKey::Fields(fields) => fields.as_slice().iter().all(|(name, value)| {
            item.get(name.as_ref())
                .is_none_or(|json| equals(value, json))
        }),
    }
}
