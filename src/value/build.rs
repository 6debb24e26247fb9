//! Making a value of any type from a [`Source`].

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::flatten::Wholes;
use super::{Error, Name, Offer, Source, Struct, View};
use crate::schema::Table;

/// A value that the walkers can make.
pub trait Build: Sized {
    /// Copies what the source selects.
    fn build(source: &Source<'_>) -> Result<Self, Error>;

    /// Set for a struct that is better filled where it will stay. Many take kilobytes, and moves add up.
    const IN_PLACE: Option<InPlace<Self>> = None;

    /// What a field of this type holds for `null`; `None` leaves it unset.
    #[inline]
    fn null() -> Option<Self> {
        None
    }

    /// What the server stores for a map's key that has no value; `None` leaves the key out.
    #[inline]
    fn zero() -> Option<Self> {
        None
    }

    /// Whether every string is a value of this type.
    const IS_TEXT: bool = false;
}

/// See [`Build::IN_PLACE`].
pub struct InPlace<T> {
    empty: fn() -> T,
    fields: fn(&mut T) -> &mut dyn ApplyStruct,
}

impl<T: ApplyStruct + Default> InPlace<T> {
    /// For a struct that starts as its default.
    pub const FROM_DEFAULT: Option<Self> = Some(Self {
        empty: T::default,
        fields: |built| built,
    });
}

/// Appends the item that `source` makes.
pub(super) fn build_onto<T: Build>(items: &mut Vec<T>, source: &Source<'_>) -> Result<(), Error> {
    let index = items.len();
    let Some(InPlace { empty, fields }) = T::IN_PLACE else {
        items.push(T::build(source)?);
        return Ok(());
    };
    items.push(empty());
    build_struct(fields(&mut items[index]), source)
}

/// A field of an apply type.
pub trait Slot {
    /// Sets the field.
    fn fill(&mut self, source: &Source<'_>) -> Result<(), Error>;
}

impl<T: Build> Slot for Option<T> {
    fn fill(&mut self, source: &Source<'_>) -> Result<(), Error> {
        *self = match T::IN_PLACE {
            _ if source.is_exact_null() => T::build(source).ok(),
            _ if source.view.is_unset() => T::null(),
            Some(InPlace { empty, fields }) if self.is_none() => {
                return build_struct(fields(self.get_or_insert_with(empty)), source);
            }
            _ => Some(T::build(source)?),
        };
        Ok(())
    }
}

/// A struct that is made field by field.
pub trait ApplyStruct: Struct {
    /// Sets the field at this index of the table.
    fn fill(&mut self, index: usize, source: &Source<'_>) -> Result<(), Error>;

    /// Offers an entry to the flattened field at this index, and tells whether that took it.
    #[inline]
    fn offer(&mut self, _index: usize, _offer: &Offer<'_>) -> Result<bool, Error> {
        Ok(false)
    }
}

/// Fills an empty struct.
pub fn build_struct(target: &mut dyn ApplyStruct, source: &Source<'_>) -> Result<(), Error> {
    let table = target.table();
    let wholes = Wholes::default();
    source.entries(&mut |name, value| match name.position_in(table) {
        Some(index) => target.fill(index, value),
        None => Offer::new(name, value, source, table, &wholes).settle(target),
    })
}

/// [`Build::build`] for a struct that starts as its default.
pub fn build_default<T: ApplyStruct + Default>(source: &Source<'_>) -> Result<T, Error> {
    let mut built = T::default();
    build_struct(&mut built, source)?;
    Ok(built)
}

/// Fills an empty kind, and refuses another kind before it looks at that kind's fields.
pub fn build_kind(
    target: &mut dyn ApplyStruct,
    source: &Source<'_>,
    api_version: &str,
    kind: &str,
) -> Result<(), Error> {
    check_type_meta(source.view, api_version, kind)?;
    build_struct(target, source)
}

pub(crate) fn check_type_meta(
    object: View<'_>,
    api_version: &str,
    kind: &str,
) -> Result<(), Error> {
    for (name, expected) in [("kind", kind), ("apiVersion", api_version)] {
        let Some(entry) = object.entry(name) else {
            continue;
        };
        let error = match entry.node.view()? {
            View::Absent | View::Null => continue,
            View::Str(found) if found == expected => continue,
            View::Str(found) => {
                Error::message(format_args!("expected {expected:?}, found {found:?}"))
            }
            other => Error::expected("a string", other),
        };
        return Err(error.in_field(name));
    }
    Ok(())
}

/// Makes the apply type of an externally tagged enum, given a way to make each variant by its index.
pub fn build_variant<T>(
    variants: &'static Table,
    source: &Source<'_>,
    build: fn(usize, &Source<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let position = |name: Name<'_>| {
        name.position_in(variants)
            .ok_or_else(|| unknown_variant(variants))
    };
    if let View::Str(text) = source.view {
        return build(position(text.into())?, &Source::whole(View::Null));
    }
    let mut found = None;
    source.entries(
        &mut |name, content| match found.replace(build(position(name)?, content)?) {
            Some(_) => Err(Error::message("expected one variant, found a second")),
            None => Ok(()),
        },
    )?;
    match found {
        Some(variant) => Ok(variant),
        // An enum cannot be `{}`, and leaving it out would delete it.
        None if source.is_partial() => build_variant(variants, &Source::whole(source.view), build),
        None => Err(unknown_variant(variants)),
    }
}

fn unknown_variant(variants: &Table) -> Error {
    let names: Vec<_> = variants.fields.iter().map(|variant| variant.name).collect();
    Error::message(format_args!(
        "expected one of the variants {}",
        names.join(", ")
    ))
}

/// `Deserialize` for every apply type.
pub fn deserialize<'de, T: Build, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let json = Value::deserialize(deserializer)?;
    T::build(&Source::whole(View::of_json(&json))).map_err(de::Error::custom)
}
