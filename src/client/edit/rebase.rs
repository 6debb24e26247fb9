//! Carrying an edit of a typed value over to the JSON that the value was read from.
//!
//! A Rust type loses things on the way: nulls, unknown fields, the spelling of a number. Whatever
//! the edit did not touch is therefore taken from the JSON.

use std::collections::VecDeque;

use foldhash::{HashMap, HashMapExt};
use serde_json::{Map, Value};

use crate::fields::{ItemKey, PathSet};
use crate::schema::Schema;
use crate::value::{
    Build, Canonical, Entry, Error, Name, Node, Source, View, holds_empty_container,
};
use crate::walk::{ItemPaths, Keying, Shape};

/// Without a schema, a container that is owned with nothing below it is extracted whole. The
/// typed extraction knows where that would claim the defaults in it.
pub(super) fn leave_out_unowned(
    typed: &Node<'_>,
    stored: &mut Value,
    owned: &PathSet,
    schema: Schema,
) {
    let schema = schema.of(typed);
    match (typed.view(), stored) {
        _ if matches!(schema, Schema::Atomic | Schema::Unknown) => {}
        (Ok(typed), Value::Object(stored)) if typed.is_object() && !typed.has_children() => {
            // Sent as `{}`, a struct that holds an unowned `[]` is deleted by the server.
            let is_kept = owned.has_children() || stored.values().any(holds_empty_container);
            if !is_kept {
                stored.clear();
            }
        }
        (Ok(typed), Value::Object(stored)) => {
            for (text, stored) in stored {
                if let Some(Entry { node, place }) = typed.entry(text) {
                    leave_out_unowned(
                        &node,
                        stored,
                        owned.at(&[text]),
                        schema.field(Name { text, place }),
                    );
                }
            }
        }
        (Ok(View::List(typed)), Value::Array(stored)) if matches!(schema, Schema::Keyed(..)) => {
            let paths = ItemPaths::of(schema, owned);
            let positions = paths.positions_in(typed);
            let typed = Vec::from_iter(typed.items());
            for stored in stored {
                if let Some((element, owned)) = paths.of_sent(View::of_json(stored))
                    && let Some(&position) = positions.get(element)
                {
                    leave_out_unowned(&typed[position], stored, owned, schema.item());
                }
            }
        }
        _ => {}
    }
}

/// `stored`, changed as `before` was changed to give `after`.
pub(super) fn rebase(
    before: &Node<'_>,
    after: &Node<'_>,
    stored: &Value,
    schema: Schema,
) -> Result<Value, Error> {
    if before.same_as(after) {
        return Ok(stored.clone());
    }
    let schema = schema.of(after);
    match (before.view()?, after.view()?, stored) {
        (old, new, Value::Object(stored)) if old.is_object() && new.is_object() => {
            rebase_entries(old, new, stored, schema)
        }
        (View::List(old), View::List(new), Value::Array(stored)) => rebase_items(
            &old.items().collect::<Vec<_>>(),
            &new.items().collect::<Vec<_>>(),
            stored,
            schema,
        ),
        (_, new, _) => Value::build(&Source::whole(new)),
    }
}

fn rebase_entries(
    before: View<'_>,
    after: View<'_>,
    stored: &Map<String, Value>,
    schema: Schema,
) -> Result<Value, Error> {
    let mut rebased = Map::new();
    for (text, stored) in stored {
        let old = before.get(text);
        let new = after.get(text);
        if old.same_as(&new) {
            rebased.insert(text.clone(), stored.clone());
        } else if !new.is_absent() {
            // The stored name can be an alias.
            let place = after.entry(text).and_then(|entry| entry.place);
            let text = place.map_or(text.as_str(), |(table, index)| table.fields[index].name);
            rebased.insert(
                text.to_owned(),
                rebase(&old, &new, stored, schema.field(Name { text, place }))?,
            );
        }
    }
    after.for_each_entry(|name, new| {
        let text = name.text;
        if !rebased.contains_key(text) && !before.entry_at(name).same_as(new) {
            rebased.insert(text.to_owned(), Value::build(&Source::whole(new.view()?))?);
        }
        Ok(())
    })?;
    Ok(rebased.into())
}

fn rebase_items(
    before: &[Node<'_>],
    after: &[Node<'_>],
    stored: &[Value],
    schema: Schema,
) -> Result<Value, Error> {
    let keyed = Keying::of(schema).filter(|_| !matches!(schema, Schema::Set));
    let stored_nodes: Vec<_> = stored
        .iter()
        .map(|item| View::of_json(item).into())
        .collect();
    let mut in_stored = Pairs::new(before, &stored_nodes);
    match &keyed {
        Some(keying) => in_stored.by(&|item| keying.identity_of(item).map(ItemKey::into_owned))?,
        None => in_stored.by_position(agree),
    }
    let mut in_before = Pairs::new(after, before);
    in_before.by(&|item| Ok(ItemKey::Value(Canonical::of(item)?.into_owned())))?;
    match &keyed {
        Some(keying) => in_before.by(&|item| keying.identity_of(item).map(ItemKey::into_owned))?,
        None => in_before.by_position(is_edit_of),
    }

    let rebased = after.iter().zip(in_before.partners).map(|(new, partner)| {
        match partner.and_then(|index| Some((index, in_stored.partners[index]?))) {
            Some((index, position)) => {
                rebase(&before[index], new, &stored[position], schema.item())
            }
            None => Value::build(&Source::whole(new.view()?)),
        }
    });
    rebased.collect()
}

/// Finds for each item of one list its partner in another, in one or more rounds.
struct Pairs<'a> {
    items: &'a [Node<'a>],
    others: &'a [Node<'a>],
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Pairs<'a> {
    fn new(items: &'a [Node<'a>], others: &'a [Node<'a>]) -> Self {
        Self {
            items,
            others,
            partners: vec![None; items.len()],
            is_taken: vec![false; others.len()],
        }
    }

    fn unpaired(&self) -> (Vec<usize>, Vec<usize>) {
        let items = (0..self.items.len()).filter(|&index| self.partners[index].is_none());
        let others = (0..self.others.len()).filter(|&index| !self.is_taken[index]);
        (items.collect(), others.collect())
    }

    fn pair(&mut self, index: usize, partner: usize) {
        self.partners[index] = Some(partner);
        self.is_taken[partner] = true;
    }

    fn by(
        &mut self,
        key_of: &dyn Fn(View<'_>) -> Result<ItemKey<'static>, Error>,
    ) -> Result<(), Error> {
        let (items, others) = self.unpaired();
        let mut by_key = HashMap::<_, VecDeque<_>>::with_capacity(others.len());
        for partner in others {
            by_key
                .entry(key_of(self.others[partner].view()?)?)
                .or_default()
                .push_back(partner);
        }
        for index in items {
            if let Some(partner) = by_key
                .get_mut(&key_of(self.items[index].view()?)?)
                .and_then(VecDeque::pop_front)
            {
                self.pair(index, partner);
            }
        }
        Ok(())
    }

    fn by_position(&mut self, fits: fn(View<'_>, View<'_>) -> bool) {
        let (items, others) = self.unpaired();
        for (index, partner) in items.into_iter().zip(others) {
            if let (Ok(item), Ok(other)) = (self.items[index].view(), self.others[partner].view())
                && fits(item, other)
            {
                self.pair(index, partner);
            }
        }
    }
}

/// Whether a typed item can have been read from this JSON. A set type sorts its items.
fn agree(typed: View<'_>, stored: View<'_>) -> bool {
    match (typed, stored) {
        (View::Str(typed), View::Str(stored)) => typed == stored,
        (View::Bool(typed), View::Bool(stored)) => typed == stored,
        (View::Int(_) | View::Uint(_), View::Int(_) | View::Uint(_)) => {
            Node::from(typed).same_as(&stored.into())
        }
        (View::List(typed), View::List(stored)) => {
            let mut pairs = typed.items().zip(stored.items());
            pairs.all(|(typed, stored)| match (typed.view(), stored.view()) {
                (Ok(typed), Ok(stored)) => agree(typed, stored),
                _ => false,
            })
        }
        _ => typed
            .all_entries(|name, node| Ok(agree(node.view()?, stored.get(name.text).view()?)))
            .unwrap_or(false),
    }
}

/// Whether an item with no key is an edit of another, and not a new one in its place.
fn is_edit_of(new: View<'_>, old: View<'_>) -> bool {
    let shares_entry = || new.any_entry(|name, node| Ok(node.same_as(&old.get(name.text))));
    new.get("name").same_as(&old.get("name")) && shares_entry().unwrap_or(true)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::paths;
    use crate::value::AsNode;

    #[test]
    fn defaults_in_a_struct_that_is_owned_as_empty_are_not_claimed() {
        let typed = json!({"s": {}});
        for (owned, stored, expected) in [
            (json!({}), json!({"default": 1}), json!({})),
            (json!({}), json!({"default": []}), json!({"default": []})),
            (
                json!({"f:unknown": {}}),
                json!({"unknown": 1}),
                json!({"unknown": 1}),
            ),
        ] {
            let mut stored = json!({"s": stored});
            leave_out_unowned(
                &typed.as_node(),
                &mut stored,
                &paths(&json!({"f:s": owned})),
                Schema::Deduced,
            );
            assert_eq!(stored["s"], expected);
        }
    }

    #[test]
    fn only_what_the_edit_touched_differs_from_the_stored_value() {
        let item = |name, cpu: Value, image| json!({"name": name, "cpu": cpu, "image": image});
        for (stored, before, after, expected) in [
            (
                json!({"cpu": 2, "n": null, "a": 1}),
                json!({"cpu": "2", "a": 1}),
                json!({"cpu": "2", "b": 1}),
                json!({"cpu": 2, "n": null, "b": 1}),
            ),
            (
                json!({"a": 1}),
                json!({"a": 1, "default": 5}),
                json!({"a": 2, "default": 5}),
                json!({"a": 2}),
            ),
            (
                json!(["b", "a"]),
                json!(["a", "b"]),
                json!(["b"]),
                json!(["b"]),
            ),
            (
                json!([
                    item("a", json!(1), "i"),
                    item("b", json!(2), "i"),
                    item("c", json!(3), "i")
                ]),
                json!([
                    item("a", json!("1"), "i"),
                    item("b", json!("2"), "i"),
                    item("c", json!("3"), "i")
                ]),
                json!([
                    item("c", json!("3"), "i"),
                    item("a", json!("1"), "j"),
                    item("d", json!("2"), "i")
                ]),
                json!([
                    item("c", json!(3), "i"),
                    item("a", json!(1), "j"),
                    item("d", json!("2"), "i")
                ]),
            ),
        ] {
            assert_eq!(
                rebase(
                    &before.as_node(),
                    &after.as_node(),
                    &stored,
                    Schema::Deduced
                )
                .unwrap(),
                expected
            );
        }
    }
}
