//! The rare nodes, which own something or say more than their [`View`] does.

use serde::ser::Error as _;
use serde_json::Value;

use super::{Entry, Error, Node, Struct, View};
use crate::schema::{Schema, Table};

/// See [`Node::Held`].
pub enum Held<'a> {
    /// The JSON of a value that only serde can look into.
    Encoded(serde_json::Result<Value>),
    /// A list or a map that was rewritten for this walk, and is divided like any other.
    Rewritten(Value),
    /// A derived value with merge markers that no table holds.
    Declared(Schema, Node<'a>),
    /// A list or a map, with the schema that the full type gives its items or values.
    WithElements(&'static Schema, Node<'a>),
    Flattening(Flattening<'a>),
    /// One that a [`Flattening`] keeps.
    Shared(&'a Held<'a>),
}

/// A struct whose flattened fields were read once. Otherwise each look-up would encode them again.
pub struct Flattening<'a> {
    value: &'a dyn Struct,
    flattened: Vec<(usize, Node<'a>)>,
}

impl Struct for Flattening<'_> {
    fn table(&self) -> &'static Table {
        self.value.table()
    }

    fn field(&self, index: usize) -> Node<'_> {
        match self.flattened.iter().find(|(kept, _)| *kept == index) {
            Some((_, node)) => node.shared(),
            None => self.value.field(index),
        }
    }
}

impl<'a> From<Held<'a>> for Node<'a> {
    fn from(held: Held<'a>) -> Self {
        Self::Held(Box::new(held))
    }
}

impl Held<'_> {
    #[inline(never)]
    pub(super) fn view(&self) -> Result<View<'_>, Error> {
        match self {
            Self::Encoded(json) => json.as_ref().map(View::of_json).map_err(Error::message),
            Self::Rewritten(json) => Ok(View::of_json(json)),
            Self::Declared(_, content) | Self::WithElements(_, content) => content.view(),
            Self::Flattening(value) => Ok(View::Struct(value)),
            Self::Shared(held) => held.view(),
        }
    }

    #[inline(never)]
    pub(super) fn schema(&self, inherited: Schema) -> Schema {
        match self {
            // Whatever markers a foreign type has are out of sight.
            Self::Encoded(_) => inherited.or_declared(Some(Schema::Unknown)),
            Self::Rewritten(_) => inherited,
            Self::Declared(declared, content) => {
                content.schema(inherited.or_declared(Some(*declared)))
            }
            Self::WithElements(element, content) => {
                content.schema(inherited).with_elements(element)
            }
            Self::Flattening(value) => Node::of_struct(value).schema(inherited),
            Self::Shared(held) => held.schema(inherited),
        }
    }

    pub(super) fn is_opaque(&self) -> bool {
        match self {
            Self::Encoded(_) => true,
            Self::Rewritten(_) | Self::Flattening(_) => false,
            Self::Declared(_, content) | Self::WithElements(_, content) => content.is_opaque(),
            Self::Shared(held) => held.is_opaque(),
        }
    }

    fn entry(&self, name: &str) -> Option<Entry<'_>> {
        match self {
            Self::Encoded(json) => encoded_entry(json, name),
            Self::Rewritten(json) => View::of_json(json).entry(name),
            Self::Declared(_, content) | Self::WithElements(_, content) => {
                content.shared().into_entry(name)
            }
            Self::Flattening(value) => View::Struct(value).entry(name),
            Self::Shared(held) => held.entry(name),
        }
    }
}

/// An entry of a whole value is a whole value too.
fn encoded_entry(json: &serde_json::Result<Value>, name: &str) -> Option<Entry<'static>> {
    let json = match json {
        Ok(json) => Ok(json.get(name)?.clone()),
        Err(error) => Err(serde_json::Error::custom(error)),
    };
    Some(undeclared(Node::encoded(json)))
}

fn undeclared(node: Node<'_>) -> Entry<'_> {
    Entry { node, place: None }
}

impl<'a> Node<'a> {
    /// Reads a struct that has flattened fields.
    pub fn of_flattening(value: &'a dyn Struct) -> Self {
        let nodes = value
            .table()
            .flattened()
            .map(|(index, _)| (index, value.field(index)));
        let flattened: Vec<_> = nodes
            .filter(|(_, node)| matches!(node, Self::Held(_)))
            .collect();
        if flattened.is_empty() {
            return Self::of_struct(value);
        }
        Held::Flattening(Flattening { value, flattened }).into()
    }

    fn shared(&self) -> Node<'_> {
        match self {
            Self::Borrowed(view) => Node::Borrowed(*view),
            Self::Held(held) => Held::Shared(held).into(),
        }
    }

    /// The entry of this name in a flattened field.
    pub(super) fn into_entry(self, name: &str) -> Option<Entry<'a>> {
        match self {
            _ if matches!(self.view(), Ok(View::Str(variant)) if variant == name) => {
                Some(undeclared(View::Null.into()))
            }
            Self::Borrowed(view) => view.entry(name),
            Self::Held(held) => match *held {
                Held::Encoded(json) => encoded_entry(&json, name),
                Held::Rewritten(mut json) => Some(undeclared(
                    Held::Rewritten(json.get_mut(name)?.take()).into(),
                )),
                Held::Declared(_, content) | Held::WithElements(_, content) => {
                    content.into_entry(name)
                }
                Held::Flattening(flattening) => View::Struct(flattening.value).entry(name),
                Held::Shared(held) => held.entry(name),
            },
        }
    }
}
