//! `name: expression`, which does to a field what its builder does.
//!
//! The compiler prefers an inherent `slot` to that of [`WholeSlot`]. So lists and maps get their own
//! rules, and any other type, a foreign one too, is set whole.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::ways::{InStruct, Slot, Takes};
use crate::schema::{Schema, Table};
use crate::types::builders::{self, Assign};
use crate::types::has_apply::Single;
use crate::types::into_field::Accepts;
use crate::value::{AsNode, Struct};

/// A field of type `F` that is about to be set.
pub struct Field<'a, F> {
    table: &'static Table,
    ident: &'static str,
    place: &'a mut F,
}

/// The table of the struct that is being filled.
pub fn table(parent: &impl Struct) -> &'static Table {
    parent.table()
}

/// A method, since the compiler says nothing more about a call on a field that does not exist.
pub trait AsField: Sized {
    /// `ident` is the field's name in Rust.
    fn __as_field(&mut self, table: &'static Table, ident: &'static str) -> Field<'_, Self> {
        Field {
            table,
            ident,
            place: self,
        }
    }
}

impl<F> AsField for F {}

impl<F> Field<'_, F> {
    fn schema(&self) -> Option<Schema> {
        let mut fields = self.table.fields.iter();
        let index = fields.position(|field| field.ident == self.ident)?;
        self.table.builder_schema(index, None)
    }
}

/// A [`Field`] that is set as `How` says.
pub struct FieldSlot<'a, F, How>(Field<'a, F>, PhantomData<How>);

pub enum Whole {}
pub enum Items {}
pub enum Entries {}
pub enum FlatEntries {}
pub enum FlatStruct {}
pub struct OrNull<Way>(PhantomData<Way>);

/// `slot` for a field that is neither a list nor a map.
pub trait WholeSlot<'a, T> {
    /// Where the value goes.
    fn slot(self) -> FieldSlot<'a, Option<T>, Whole>;
}

impl<'a, T> WholeSlot<'a, T> for Field<'a, Option<T>> {
    fn slot(self) -> FieldSlot<'a, Option<T>, Whole> {
        FieldSlot(self, PhantomData)
    }
}

/// For each type of field: how it is set, and the type that errors name.
macro_rules! slots {
    ($([$($params:tt)*] $field:ty => $how:ident $(<$way:ident>)?, $target:ty;)*) => {$(
        impl<'a, $($params)*> Field<'a, $field> {
            /// Where the value goes.
            pub fn slot<$($way)?>(self) -> FieldSlot<'a, $field, $how $(<$way>)?> {
                FieldSlot(self, PhantomData)
            }
        }

        impl<$($params)*, $($way)?> Slot for FieldSlot<'_, $field, $how $(<$way>)?> {
            type Target = $target;
            type Position = InStruct;
        }
    )*};
}

slots! {
    [T: AsNode] Option<Vec<T>> => Items, Vec<T>;
    [K, V] Option<BTreeMap<K, V>> => Entries, BTreeMap<K, V>;
    [T: AsNode] Option<Option<Vec<T>>> => OrNull<Way>, Vec<T>;
    [K, V] Option<Option<BTreeMap<K, V>>> => OrNull<Way>, BTreeMap<K, V>;
    [K, V] BTreeMap<K, V> => FlatEntries, BTreeMap<K, V>;
    [T: Single] T => FlatStruct, T;
}

impl<T> Slot for FieldSlot<'_, Option<T>, Whole> {
    type Target = T;
    type Position = InStruct;
}

impl<T: Accepts<V>, V> Takes<V> for FieldSlot<'_, Option<T>, Whole> {
    fn take(self, value: V) {
        *self.0.place = Some(T::accept(value));
    }
}

impl<T: AsNode + Accepts<I::Item>, I: IntoIterator> Takes<I>
    for FieldSlot<'_, Option<Vec<T>>, Items>
{
    fn take(self, items: I) {
        let schema = self.0.schema();
        builders::list(self.0.place, items, schema);
    }
}

impl<K: Ord + Accepts<A>, V: Accepts<B>, A, B, I: IntoIterator<Item = (A, B)>> Takes<I>
    for FieldSlot<'_, Option<BTreeMap<K, V>>, Entries>
{
    fn take(self, entries: I) {
        builders::insert(self.0.place, entries);
    }
}

impl<C, Way, V: Nullable<C, Way>> Takes<V> for FieldSlot<'_, Option<Option<C>>, OrNull<Way>> {
    fn take(self, value: V) {
        let schema = self.0.schema();
        value.fill(self.0.place, schema);
    }
}

impl<K: Ord + Accepts<A>, V: Accepts<B>, A, B, I: IntoIterator<Item = (A, B)>> Takes<I>
    for FieldSlot<'_, BTreeMap<K, V>, FlatEntries>
{
    fn take(self, entries: I) {
        builders::extend(self.0.place, entries);
    }
}

impl<T: Accepts<V>, V> Takes<V> for FieldSlot<'_, T, FlatStruct> {
    fn take(self, value: V) {
        *self.0.place = T::accept(value);
    }
}

/// What sets a nullable list or map `C`. `Way` only keeps the two impls apart, and is inferred.
#[diagnostic::on_unimplemented(message = "a nullable `{C}` cannot be set from `{Self}`")]
pub trait Nullable<C, Way> {
    fn fill(self, field: &mut Option<Option<C>>, schema: Option<Schema>);
}

pub enum FromOption {}

pub enum FromItems {}

impl<C> Nullable<C, FromOption> for Option<C> {
    fn fill(self, field: &mut Option<Self>, _: Option<Schema>) {
        *field = Some(self);
    }
}

impl<C: Assign<I>, I> Nullable<C, FromItems> for I {
    fn fill(self, field: &mut Option<Option<C>>, schema: Option<Schema>) {
        builders::nullable(field, |inner| C::assign(inner, self, schema));
    }
}

/// `name: None`.
pub fn set_null(field: &mut impl HoldsNull) {
    field.set_null();
}

#[diagnostic::on_unimplemented(
    message = "this field is not nullable",
    label = "so it cannot be set to `None`",
    note = "leave the field out, or write `name?: option`"
)]
pub trait HoldsNull {
    fn set_null(&mut self);
}

#[diagnostic::do_not_recommend]
impl<T> HoldsNull for Option<Option<T>> {
    fn set_null(&mut self) {
        *self = Some(None);
    }
}
