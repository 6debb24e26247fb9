//! Reading a value of any type without copying it.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;

use super::encoder::{Encode, Encoder};
use super::field_bits::ANY_FIELDS;
use super::held::Held;
use super::{Error, View};
use crate::schema::{Schema, Table};

/// A value that the walkers can look into.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no apply configuration: derive one for it, or mark the field `#[apply(as_is)]`",
    label = "this type does not derive `ApplyConfiguration`",
    note = "choose `as_is` if the type is another crate's, or if its `Serialize` or `Deserialize` is written by hand",
    note = "the derive goes by a type's fields and attributes, while `as_is` keeps the type and goes through its serde"
)]
pub trait AsNode {
    /// The value's contents.
    fn as_node(&self) -> Node<'_>;
}

/// A value whose fields a [`Table`] describes.
pub trait Struct {
    /// The description of the fields.
    fn table(&self) -> &'static Table;
    /// The field at this index of the table.
    fn field(&self, index: usize) -> Node<'_>;

    /// The union of [`field_bit`](super::field_bit) over the fields that are set. Most are not, and need no visit.
    ///
    /// All bits are set if that is not known, or if a flattened field has entries.
    #[inline]
    fn set_fields(&self) -> u64 {
        ANY_FIELDS
    }
}

/// A value with entries that only it knows.
pub trait Object {
    /// The entry of this name, or [`Node::ABSENT`].
    fn get(&self, name: &str) -> Node<'_>;
    /// Every entry, in an order that is the same for equal values.
    fn entries(&self) -> Box<dyn Iterator<Item = (Cow<'_, str>, Node<'_>)> + '_>;

    /// Whether this is an enum, which can hold only one entry.
    fn is_variant(&self) -> bool {
        false
    }
}

/// An externally tagged enum with data, which reads as an object of one entry.
pub trait Enum {
    /// The variant's name on the wire, and its content.
    fn variant(&self) -> (&'static str, Node<'_>);
}

impl<T: Enum> Object for T {
    fn get(&self, name: &str) -> Node<'_> {
        match self.variant() {
            (variant, content) if variant == name => content,
            _ => Node::ABSENT,
        }
    }

    fn entries(&self) -> Box<dyn Iterator<Item = (Cow<'_, str>, Node<'_>)> + '_> {
        let (variant, content) = self.variant();
        Box::new(std::iter::once((variant.into(), content)))
    }

    fn is_variant(&self) -> bool {
        true
    }
}

/// A value with items.
pub trait List {
    /// The number of items.
    fn count(&self) -> usize;
    /// Every item, in order.
    fn items(&self) -> Box<dyn ExactSizeIterator<Item = Node<'_>> + '_>;

    /// Whether `test` holds for each item. Most lists can tell with no allocation.
    fn all<'a>(&'a self, test: &mut dyn FnMut(Node<'a>) -> bool) -> bool {
        self.items().all(test)
    }
}

/// A [`View`], or what must be kept alive to give one.
pub enum Node<'a> {
    /// The usual case: the value is borrowed as it is.
    Borrowed(View<'a>),
    /// The rare cases, behind one pointer so that the usual one is cheap to test and to drop.
    Held(Box<Held<'a>>),
}

impl<'a> Node<'a> {
    /// An unset field.
    pub const ABSENT: Self = Self::Borrowed(View::Absent);

    /// Reads a value through its `Serialize`.
    pub fn serialized<T: Serialize + ?Sized>(value: &T) -> Self {
        Self::through(value, super::encode_whole)
    }

    /// Reads a value through a `serialize_with` function.
    pub fn through<T: ?Sized>(value: &T, encode: Encode<T>) -> Self {
        encode(value, Encoder::SET_FIELDS)
            .transpose()
            .map_or(Self::ABSENT, Self::encoded)
    }

    /// Reads JSON that was made for this walk.
    pub fn encoded(json: serde_json::Result<Value>) -> Self {
        Held::Encoded(json).into()
    }

    /// Reads a struct by its table.
    #[inline]
    pub fn of_struct(value: &'a dyn Struct) -> Self {
        Self::Borrowed(View::Struct(value))
    }

    /// Attaches the markers of a flattened type to a struct that has none of its own.
    #[must_use]
    pub fn inheriting(self, flattened: Option<Schema>) -> Self {
        match self.schema(Schema::Deduced) {
            Schema::Deduced | Schema::Unknown => self.declaring(flattened),
            _ => self,
        }
    }

    /// Attaches the markers of a newtype to its content.
    #[must_use]
    pub fn declaring(self, declared: Option<Schema>) -> Self {
        match declared {
            Some(schema) if !self.is_absent() => Held::Declared(schema, self).into(),
            _ => self,
        }
    }

    /// Attaches the schema of its items or values to a list or a map.
    #[must_use]
    #[inline]
    pub fn with_elements(self, element: Option<&'static Schema>) -> Self {
        match element {
            Some(element) if !self.is_absent() => Held::WithElements(element, self).into(),
            _ => self,
        }
    }

    /// For places that cannot be unset, such as a list's item, where `None` is written as `null`.
    #[must_use]
    #[inline]
    pub fn or_null(self) -> Self {
        if self.is_absent() {
            Self::Borrowed(View::Null)
        } else {
            self
        }
    }

    #[inline]
    pub(crate) fn is_absent(&self) -> bool {
        matches!(self, Self::Borrowed(View::Absent))
    }

    #[inline]
    pub(crate) fn view(&self) -> Result<View<'_>, Error> {
        match self {
            Self::Borrowed(view) => Ok(*view),
            Self::Held(held) => held.view(),
        }
    }

    /// Whether only serde can look into the value.
    pub(crate) fn is_opaque(&self) -> bool {
        match self {
            Self::Borrowed(_) => false,
            Self::Held(held) => held.is_opaque(),
        }
    }

    /// The schema of this value, given what its parent says.
    #[inline]
    pub(crate) fn schema(&self, inherited: Schema) -> Schema {
        match self {
            Self::Borrowed(View::Struct(value)) => {
                inherited.or_declared(value.table().declared.and_then(|declared| declared()))
            }
            Self::Borrowed(_) => inherited,
            Self::Held(held) => held.schema(inherited),
        }
    }
}

impl<'a> From<View<'a>> for Node<'a> {
    #[inline]
    fn from(view: View<'a>) -> Self {
        Self::Borrowed(view)
    }
}

/// How a k8s-openapi struct differs from the JSON that it was read from.
impl Table {
    /// The field as the server stores it.
    #[inline]
    pub fn stored<'a>(&self, index: usize, field: Node<'a>) -> Node<'a> {
        match field {
            Node::Borrowed(View::Str("")) if self.fields[index].omits_empty => Node::ABSENT,
            field => field,
        }
    }

    /// A kind's first two fields, which k8s-openapi has as constants.
    pub fn type_meta_field(&self, index: usize) -> Node<'static> {
        match (self.type_meta, index) {
            (Some((text, _)), 0) | (Some((_, text)), 1) => View::Str(text).into(),
            _ => Node::ABSENT,
        }
    }
}
