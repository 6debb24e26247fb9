//! Flattened fields: the entries that a struct does not know are offered to each in turn.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::collections::insert_entry;
use super::encoder::{Encode, Encoder};
use super::{ApplyStruct, AsNode, Build, Error, MapKey, Name, Source, View, Wire};
use crate::schema::Table;

/// An entry that is looking for a flattened field to hold it.
pub struct Offer<'a> {
    name: Name<'a>,
    value: &'a Source<'a>,
    parent: &'a Source<'a>,
    parent_table: &'static Table,
    wholes: &'a Wholes,
    /// Why a flattened enum passed, which explains more than "unknown field" if nobody takes the entry.
    refusal: Cell<Option<Error>>,
}

/// What each flattened whole value of a struct made of the struct's entries, by the address of its
/// field: its JSON, or why it has none. Working that out for each entry would take quadratic time.
#[derive(Default)]
pub(super) struct Wholes(RefCell<Vec<(usize, serde_json::Result<Value>)>>);

impl<'a> Offer<'a> {
    pub(super) fn new(
        name: Name<'a>,
        value: &'a Source<'a>,
        parent: &'a Source<'a>,
        parent_table: &'static Table,
        wholes: &'a Wholes,
    ) -> Self {
        Self {
            name,
            value,
            parent,
            parent_table,
            wholes,
            refusal: Cell::new(None),
        }
    }

    /// Makes the offer to a flattened map, whose values may be newtypes with a serde of their own.
    #[inline]
    pub fn through(
        &self,
        wire: Option<Wire>,
        take: impl FnOnce(&Offer<'_>) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let Some(wire) = wire.and_then(Wire::element) else {
            return take(self);
        };
        Wire::read(Some(wire), self.value, |value| {
            take(&Offer::new(
                self.name,
                value,
                self.parent,
                self.parent_table,
                self.wholes,
            ))
        })
    }

    pub(super) fn settle(self, target: &mut dyn ApplyStruct) -> Result<(), Error> {
        if self.make_to(target)? {
            return Ok(());
        }
        Err(self.refusal.take().unwrap_or_else(Error::unknown_field))
    }

    fn make_to(&self, target: &mut dyn ApplyStruct) -> Result<bool, Error> {
        let table = target.table();
        if let Some(index) = self.name.position_in(table) {
            return target.fill(index, self.value).map(|()| true);
        }
        for (index, _) in table.flattened() {
            if target.offer(index, self)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Every entry that the outer struct has no field for, selected or not.
    fn siblings(&self) -> Result<Value, Error> {
        let mut siblings = Map::new();
        self.parent.view.for_each_entry(|name, node| {
            if self.parent_table.position(name.text).is_none() {
                let value = Value::build(&Source::whole(node.view()?))?;
                siblings.insert(name.text.to_owned(), value);
            }
            Ok(())
        })?;
        // A merge selects entries that the value itself lacks.
        self.parent.entries(&mut |name, value| {
            if self.parent_table.position(name.text).is_none() && !siblings.contains_key(name.text)
            {
                siblings.insert(name.text.to_owned(), Value::build(value)?);
            }
            Ok(())
        })?;
        Ok(siblings.into())
    }
}

impl dyn ApplyStruct + '_ {
    /// Sets the field of this name, be it the struct's own or a flattened struct's. A flattened map is not offered it.
    pub(crate) fn fill_declared(&mut self, name: &str, value: View<'_>) -> Result<(), Error> {
        let entry = View::Struct(&*self).entry(name);
        if entry.and_then(|entry| entry.place).is_none() {
            return Err(Error::unknown_field());
        }
        let value = Source::whole(value);
        Offer::new(
            name.into(),
            &value,
            &value,
            self.table(),
            &Wholes::default(),
        )
        .settle(self)
    }
}

/// An apply type that can be flattened into a struct.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be flattened into an apply configuration",
    note = "flatten a struct, an enum or a map, or add `#[apply(as_is)]` to the field"
)]
pub trait Flatten: Sized {
    /// The type of the field: `Self`, or `Option<Self>` for a type with no empty value.
    type Field: Flattened<Self> + AsNode + Clone;

    /// Takes the entry if it belongs to this type.
    fn offer(field: &mut Self::Field, offer: &Offer<'_>) -> Result<bool, Error>;
}

/// A field that holds a flattened `T`.
pub trait Flattened<T>: Default {
    /// The field for a value that may be unset.
    fn from_option(value: Option<T>) -> Self;
    /// The value, leaving the field empty.
    fn take_option(&mut self) -> Option<T>;
}

impl<T: Default> Flattened<T> for T {
    fn from_option(value: Option<T>) -> Self {
        value.unwrap_or_default()
    }

    fn take_option(&mut self) -> Option<T> {
        Some(std::mem::take(self))
    }
}

impl<T> Flattened<T> for Option<T> {
    fn from_option(value: Option<T>) -> Self {
        value
    }

    fn take_option(&mut self) -> Option<T> {
        self.take()
    }
}

impl<T: ApplyStruct + Default + AsNode + Clone> Flatten for T {
    type Field = Self;

    fn offer(field: &mut Self, offer: &Offer<'_>) -> Result<bool, Error> {
        offer.make_to(field)
    }
}

impl<K: MapKey, V: Build + AsNode + Clone> Flatten for BTreeMap<K, V> {
    type Field = Self;

    fn offer(field: &mut Self, offer: &Offer<'_>) -> Result<bool, Error> {
        insert_entry(field, offer.name.text, offer.value).map(|()| true)
    }
}

impl Flatten for Map<String, Value> {
    type Field = Self;

    fn offer(field: &mut Self, offer: &Offer<'_>) -> Result<bool, Error> {
        field.insert(offer.name.text.to_owned(), Value::build(offer.value)?);
        Ok(true)
    }
}

impl Flatten for Value {
    type Field = Self;

    fn offer(field: &mut Self, offer: &Offer<'_>) -> Result<bool, Error> {
        // The field starts as `null`, which indexing turns into an object.
        field[offer.name.text] = Self::build(offer.value)?;
        Ok(true)
    }
}

/// [`Flatten::offer`] for the apply type of an externally tagged enum.
pub fn offer_variant<T>(
    field: &mut Option<T>,
    offer: &Offer<'_>,
    variants: &'static Table,
    build: fn(usize, &Source<'_>) -> Result<T, Error>,
) -> Result<bool, Error> {
    match offer.name.position_in(variants) {
        Some(index) if field.is_none() => {
            *field = Some(build(index, offer.value)?);
            Ok(true)
        }
        _ => Ok(false),
    }
}

/// [`Flatten::offer`] for a whole value, which one of its entries brings along with all the others.
pub fn offer_whole<T>(
    field: &mut Option<T>,
    offer: &Offer<'_>,
    decode: fn(&Value) -> serde_json::Result<T>,
    encode: Encode<T>,
) -> Result<bool, Error> {
    let names_of = |value: &T| encode(value, Encoder::ALL_FIELDS).map(Option::unwrap_or_default);
    let mut wholes = offer.wholes.0.borrow_mut();
    let mut decoded = None;
    let address = std::ptr::from_ref(field).addr();
    let known = wholes.iter().position(|(other, _)| *other == address);
    let index = known.unwrap_or(wholes.len());
    if known.is_none() {
        let names = match &*field {
            Some(value) => names_of(value),
            None => decode(&offer.siblings()?).and_then(|value| names_of(decoded.insert(value))),
        };
        wholes.push((address, names));
    }
    let holds_entry = match &wholes[index].1 {
        Ok(json) => json.get(offer.name.text).is_some() || *json == offer.name.text,
        Err(error) => {
            offer.refusal.set(Some(Error::message(error)));
            false
        }
    };
    if holds_entry && field.is_none() {
        *field = match decoded {
            Some(value) => Some(value),
            None => Some(decode(&offer.siblings()?).map_err(Error::message)?),
        };
    }
    Ok(holds_entry)
}
