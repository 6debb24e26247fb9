//! `name: expression`, which does to a field what its builder does.
//!
//! The compiler prefers an inherent `set` to that of [`SetWhole`]. So lists and maps get their own
//! rules, and any other type, a foreign one too, is set whole.

use std::collections::BTreeMap;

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

/// `set` for a field that is neither a list nor a map.
pub trait SetWhole<T> {
    /// Sets the field.
    fn set<V>(self, value: V)
    where
        T: Accepts<V>;
}

impl<T> SetWhole<T> for Field<'_, Option<T>> {
    fn set<V>(self, value: V)
    where
        T: Accepts<V>,
    {
        *self.place = Some(T::accept(value));
    }
}

impl<T: AsNode> Field<'_, Option<Vec<T>>> {
    /// Sets a list.
    pub fn set<I: IntoIterator>(self, items: I)
    where
        T: Accepts<I::Item>,
    {
        let schema = self.schema();
        builders::list(self.place, items, schema);
    }
}

impl<K: Ord, V> Field<'_, Option<BTreeMap<K, V>>> {
    /// Sets a map.
    pub fn set<A, B>(self, entries: impl IntoIterator<Item = (A, B)>)
    where
        K: Accepts<A>,
        V: Accepts<B>,
    {
        builders::insert(self.place, entries);
    }
}

impl<T: AsNode> Field<'_, Option<Option<Vec<T>>>> {
    /// Sets a nullable list.
    pub fn set<Way>(self, value: impl Nullable<Vec<T>, Way>) {
        let schema = self.schema();
        value.fill(self.place, schema);
    }
}

impl<K, V> Field<'_, Option<Option<BTreeMap<K, V>>>> {
    /// Sets a nullable map.
    pub fn set<Way>(self, value: impl Nullable<BTreeMap<K, V>, Way>) {
        value.fill(self.place, None);
    }
}

impl<K: Ord, V> Field<'_, BTreeMap<K, V>> {
    /// Sets a flattened map.
    pub fn set<A, B>(self, entries: impl IntoIterator<Item = (A, B)>)
    where
        K: Accepts<A>,
        V: Accepts<B>,
    {
        builders::extend(self.place, entries);
    }
}

impl<T: Single> Field<'_, T> {
    /// Sets a flattened struct.
    pub fn set<V>(self, value: V)
    where
        T: Accepts<V>,
    {
        *self.place = T::accept(value);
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
