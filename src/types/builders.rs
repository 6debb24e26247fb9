//! What `with_<field>` does to maps and lists. Each is idempotent, and leaves an unset field unset
//! when it has nothing to add.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashMapExt};

use super::IntoField;
use super::has_apply::Single;
use super::into_field::Accepts;
use crate::fields::ItemKey;
use crate::schema::Schema;
use crate::value::{AsNode, List, Node};
use crate::walk::Keying;

/// Inserts each entry.
pub fn insert<K: Ord, V>(
    map: &mut Option<BTreeMap<K, V>>,
    entries: impl IntoIterator<Item = (impl IntoField<K>, impl IntoField<V>)>,
) {
    for (key, value) in entries {
        map.get_or_insert_default()
            .insert(key.into_field(), value.into_field());
    }
}

/// Inserts each entry into a map that is always there.
pub fn extend<K: Ord, V>(
    map: &mut BTreeMap<K, V>,
    entries: impl IntoIterator<Item = (impl IntoField<K>, impl IntoField<V>)>,
) {
    map.extend(
        entries
            .into_iter()
            .map(|(key, value)| (key.into_field(), value.into_field())),
    );
}

/// Adds to a list that has these markers, or replaces it.
pub(crate) fn list<T: AsNode>(
    list: &mut Option<Vec<T>>,
    items: impl IntoIterator<Item = impl IntoField<T>>,
    schema: Option<Schema>,
) {
    match schema {
        Some(Schema::Keyed(keys, _)) => upsert(list, items, keys),
        Some(Schema::Set) => add_missing(list, items),
        _ => replace(list, items),
    }
}

/// Replaces the list.
pub fn replace<T>(list: &mut Option<Vec<T>>, items: impl IntoIterator<Item = impl IntoField<T>>) {
    *list = Some(items.into_iter().map(IntoField::into_field).collect());
}

/// Adds each item that is missing.
pub fn add_missing<T: AsNode>(
    set: &mut Option<Vec<T>>,
    items: impl IntoIterator<Item = impl IntoField<T>>,
) {
    upsert(set, items, &[]);
}

/// Replaces in place each item with the same key, and appends the others.
pub fn upsert<T: AsNode>(
    list: &mut Option<Vec<T>>,
    items: impl IntoIterator<Item = impl IntoField<T>>,
    keys: &[&str],
) {
    let items: Vec<T> = items.into_iter().map(IntoField::into_field).collect();
    if items.is_empty() {
        return;
    }
    let list = list.get_or_insert_default();
    for (position, item) in positions(list, &items, keys).into_iter().zip(items) {
        match list.get_mut(position) {
            Some(existing) => *existing = item,
            None => list.push(item),
        }
    }
}

/// Where each of `added` belongs, in one pass over `existing`.
fn positions(existing: &dyn List, added: &dyn List, keys: &[&str]) -> Vec<usize> {
    let keying = Keying::by(keys.to_vec(), Schema::Unknown);
    let added: Vec<_> = added.items().collect();
    let added: Vec<_> = added.iter().map(|item| key_of(item, &keying)).collect();
    let mut distinct = HashMap::with_capacity(added.len());
    distinct.extend(added.iter().flatten().zip(0_usize..));
    let mut position_of = vec![None; added.len()];
    for (position, item) in existing.items().enumerate() {
        if let Some(index) = key_of(&item, &keying).and_then(|key| distinct.get(&key).copied()) {
            position_of[index].get_or_insert(position);
        }
    }
    let mut end = existing.count();
    let mut append = || {
        end += 1;
        end - 1
    };
    let place = |key: &Option<ItemKey<'_>>| match key {
        Some(key) => *position_of[distinct[key]].get_or_insert_with(&mut append),
        None => append(),
    };
    added.iter().map(place).collect()
}

/// `None` for an item that cannot be serialized. It is appended, and the apply reports it.
fn key_of<'a>(item: &'a Node<'_>, keying: &Keying<'a>) -> Option<ItemKey<'a>> {
    keying.identity_of(item.view().ok()?).ok()
}

/// Runs a builder on the inside of a nullable field.
pub fn nullable<T>(field: &mut Option<Option<T>>, build: impl FnOnce(&mut Option<T>)) {
    let was_set = field.is_some();
    let mut inner = field.take().flatten();
    build(&mut inner);
    *field = (was_set || inner.is_some()).then_some(inner);
}

/// The builder of a derived field. The derive sees no types, so the choice is made here.
#[diagnostic::on_unimplemented(message = "a field of type `{Self}` cannot be set from `{V}`")]
pub trait Assign<V>: Sized {
    /// `schema` holds the markers that the field or its type declares.
    fn assign(field: &mut Option<Self>, value: V, schema: Option<Schema>);
}

impl<T: Single + Accepts<V>, V> Assign<V> for T {
    fn assign(field: &mut Option<Self>, value: V, _: Option<Schema>) {
        *field = Some(T::accept(value));
    }
}

impl<T, V> Assign<V> for Option<T>
where
    Self: Accepts<V>,
{
    fn assign(field: &mut Option<Self>, value: V, _: Option<Schema>) {
        *field = Some(Self::accept(value));
    }
}

impl<T: AsNode + Accepts<I::Item> + 'static, I: IntoIterator> Assign<I> for Vec<T> {
    fn assign(field: &mut Option<Self>, items: I, schema: Option<Schema>) {
        list(field, items, schema);
    }
}

impl<K: Ord + Accepts<A>, V: Accepts<B>, A, B, I: IntoIterator<Item = (A, B)>> Assign<I>
    for BTreeMap<K, V>
{
    fn assign(field: &mut Option<Self>, entries: I, _: Option<Schema>) {
        insert(field, entries);
    }
}
