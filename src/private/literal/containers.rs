//! What `{ .. }` and `[ .. ]` can fill. Each passes through the `Option`s of an unset or nullable field.

use std::collections::BTreeMap;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::JSON;
use k8s_openapi::apimachinery::pkg::runtime::RawExtension;
use serde_json::{Map, Value};

use super::ways::{InList, InMap, Slot, Takes};
use crate::types::into_field::{Accepts, IntoField};
use crate::value::ApplyStruct;

/// The struct that the macro names.
pub fn root<T: StructLiteral<Struct = T> + Default>() -> T {
    T::default()
}

/// `{ name: .. }`.
pub fn open_struct<S>(place: &mut impl StructLiteral<Struct = S>) -> &mut S {
    place.open()
}

/// `{ "key": .. }`.
pub fn open_map<P: MapLiteral<Key = K, Value = V>, K, V>(place: &mut P) -> OpenMap<'_, P, K, V> {
    OpenMap { place, put: P::put }
}

/// A map that is being filled. It has no bound on `P`, so that a place that is no map gives one
/// error, and not one for each entry.
pub struct OpenMap<'a, P, K, V> {
    place: &'a mut P,
    put: fn(&mut P, K, V) -> &mut V,
}

/// `{}`.
pub fn open_empty(place: &mut impl EmptyLiteral) {
    place.open();
}

/// `[ .. ]`.
pub fn open_list<T>(place: &mut impl ListLiteral<Item = T>, count: usize) -> &mut Vec<T> {
    let items = place.open();
    items.reserve_exact(count);
    items
}

/// An entry whose value is an expression.
pub fn entry<'a, P, K, V>(
    map: &'a mut OpenMap<'_, P, K, V>,
    key: impl IntoField<K>,
) -> EntrySlot<'a, P, K, V> {
    let map = OpenMap {
        place: &mut *map.place,
        put: map.put,
    };
    EntrySlot(map, key.into_field())
}

/// See [`entry`].
pub struct EntrySlot<'a, P, K, V>(OpenMap<'a, P, K, V>, K);

impl<P, K, V> Slot for EntrySlot<'_, P, K, V> {
    type Target = V;
    type Position = InMap;
}

impl<P, K, V: Accepts<B>, B> Takes<B> for EntrySlot<'_, P, K, V> {
    fn take(self, value: B) {
        let Self(map, key) = self;
        (map.put)(map.place, key, V::accept(value));
    }
}

/// An entry whose value is a literal.
pub fn insert_default<'a, P, K, V: Default>(
    map: &'a mut OpenMap<'_, P, K, V>,
    key: impl IntoField<K>,
) -> &'a mut V {
    (map.put)(map.place, key.into_field(), V::default())
}

/// An item that is an expression.
pub fn item<T>(items: &mut Vec<T>) -> ItemSlot<'_, T> {
    ItemSlot(items)
}

/// See [`item`].
pub struct ItemSlot<'a, T>(&'a mut Vec<T>);

impl<T> Slot for ItemSlot<'_, T> {
    type Target = T;
    type Position = InList;
}

impl<T: Accepts<V>, V> Takes<V> for ItemSlot<'_, T> {
    fn take(self, item: V) {
        self.0.push(T::accept(item));
    }
}

/// An item that is a literal.
pub fn push_default<T: Default>(items: &mut Vec<T>) -> &mut T {
    let index = items.len();
    items.resize_with(index + 1, T::default);
    &mut items[index]
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an apply struct",
    label = "so it cannot be written as `{{ name: .. }}`",
    note = "a map's key is a string literal or `(expression)`, and an enum or an `as_is` value is an expression"
)]
pub trait StructLiteral {
    type Struct;

    fn open(&mut self) -> &mut Self::Struct;
}

#[diagnostic::do_not_recommend]
impl<T: ApplyStruct + Default> StructLiteral for T {
    type Struct = Self;

    fn open(&mut self) -> &mut Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T: StructLiteral + Default> StructLiteral for Option<T> {
    type Struct = T::Struct;

    fn open(&mut self) -> &mut T::Struct {
        self.get_or_insert_default().open()
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a map",
    label = "so it cannot be written as `{{ \"key\": .. }}`",
    note = "a struct's fields have their Rust names, with no quotes"
)]
pub trait MapLiteral {
    type Key;
    type Value;

    fn put(&mut self, key: Self::Key, value: Self::Value) -> &mut Self::Value;
}

#[diagnostic::do_not_recommend]
impl<K: Ord, V> MapLiteral for BTreeMap<K, V> {
    type Key = K;
    type Value = V;

    fn put(&mut self, key: K, value: V) -> &mut V {
        self.remove(&key);
        self.entry(key).or_insert(value)
    }
}

#[diagnostic::do_not_recommend]
impl<T: MapLiteral + Default> MapLiteral for Option<T> {
    type Key = T::Key;
    type Value = T::Value;

    fn put(&mut self, key: T::Key, value: T::Value) -> &mut T::Value {
        self.get_or_insert_default().put(key, value)
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an apply struct nor a map",
    label = "so it cannot be written as `{{}}`"
)]
pub trait EmptyLiteral {
    fn open(&mut self) {}
}

#[diagnostic::do_not_recommend]
impl<T: ApplyStruct + Default> EmptyLiteral for T {}

#[diagnostic::do_not_recommend]
impl<K, V> EmptyLiteral for BTreeMap<K, V> {}

#[diagnostic::do_not_recommend]
impl<T: EmptyLiteral + Default> EmptyLiteral for Option<T> {
    fn open(&mut self) {
        self.get_or_insert_default().open();
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list",
    label = "so it cannot be written as `[ .. ]`",
    note = "parentheses make an array an expression, as in `([(\"a\", \"b\")])`"
)]
pub trait ListLiteral {
    type Item;

    fn open(&mut self) -> &mut Vec<Self::Item>;
}

#[diagnostic::do_not_recommend]
impl<T> ListLiteral for Vec<T> {
    type Item = T;

    fn open(&mut self) -> &mut Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T: ListLiteral + Default> ListLiteral for Option<T> {
    type Item = T::Item;

    fn open(&mut self) -> &mut Vec<T::Item> {
        self.get_or_insert_default().open()
    }
}

#[diagnostic::do_not_recommend]
impl MapLiteral for Map<String, Value> {
    type Key = String;
    type Value = Value;

    #[inline]
    fn put(&mut self, key: String, value: Value) -> &mut Value {
        let place = self.entry(key).or_insert(Value::Null);
        *place = value;
        place
    }
}

#[diagnostic::do_not_recommend]
impl EmptyLiteral for Map<String, Value> {}

/// Free-form JSON is whichever container the literal is.
macro_rules! free_form {
    ($($leaf:ty: |$this:ident| $json:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl MapLiteral for $leaf {
            type Key = String;
            type Value = Value;

            #[inline]
            fn put(&mut self, key: String, value: Value) -> &mut Value {
                let $this = self;
                as_object($json).put(key, value)
            }
        }

        #[diagnostic::do_not_recommend]
        impl EmptyLiteral for $leaf {
            #[inline]
            fn open(&mut self) {
                let $this = self;
                as_object($json);
            }
        }

        #[diagnostic::do_not_recommend]
        impl ListLiteral for $leaf {
            type Item = Value;

            #[inline]
            fn open(&mut self) -> &mut Vec<Value> {
                let $this = self;
                as_array($json)
            }
        }
    )*};
}

free_form! {
    Value: |json| json;
    RawExtension: |raw| &mut raw.0;
    JSON: |json| &mut json.0;
}

fn as_object(json: &mut Value) -> &mut Map<String, Value> {
    match json {
        Value::Object(entries) => entries,
        other => {
            *other = Value::Object(Map::new());
            as_object(other)
        }
    }
}

fn as_array(json: &mut Value) -> &mut Vec<Value> {
    match json {
        Value::Array(items) => items,
        other => {
            *other = Value::Array(Vec::new());
            as_array(other)
        }
    }
}
