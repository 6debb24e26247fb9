//! What `with_<field>` does to maps and lists. Each is idempotent, and leaves an unset field unset
//! when it has nothing to add.

use std::collections::BTreeMap;

use foldhash::{HashSet, HashSetExt};

use super::IntoField;
use super::has_apply::Single;
use super::into_field::Accepts;
use crate::schema::Schema;
use crate::value::{AsNode, Canonical, Error, List};
use crate::walk::{Keying, Origin, merged_order};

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

/// Puts the items in the place of the old ones with their keys, in the order that `merge` gives.
///
/// Two different items with one key both stay, for the server to refuse.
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
    if list.is_empty() && items.len() == 1 {
        return *list = items;
    }
    // An item that cannot be serialized is appended, and the apply reports it.
    let Ok(order) = order_of(list, &items, keys) else {
        return list.extend(items);
    };
    let [mut old, mut new] =
        [std::mem::take(list), items].map(|items| Vec::from_iter(items.into_iter().map(Some)));
    list.reserve_exact(order.len());
    list.extend(order.into_iter().filter_map(|origin| match origin {
        Origin::Base(index) => old[index].take(),
        Origin::Overlay(index) => new[index].take(),
    }));
}

fn order_of(old: &dyn List, new: &dyn List, keys: &[&str]) -> Result<Vec<Origin>, Error> {
    let keying = Keying::by(keys.to_vec(), Schema::Unknown);
    let [old, new] = [old, new].map(|list| Vec::from_iter(list.items()));
    let mut order = merged_order(&old, &new, &keying)?;
    let mut distinct = HashSet::with_capacity(new.len());
    for item in &new {
        distinct.insert(keying.identity_of(item.view()?)?);
    }
    if distinct.len() < new.len() {
        let values: Vec<_> = new
            .iter()
            .map(Canonical::of_node)
            .collect::<Result<_, _>>()?;
        let mut seen = HashSet::new();
        order.retain(
            |origin| !matches!(origin, Origin::Overlay(index) if !seen.insert(&values[*index])),
        );
    }
    Ok(order)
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
