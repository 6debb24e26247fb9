//! A set of owned fields, borrowed from the JSON that holds it.

use serde_json::{Map, Value};

use super::element::{field_key, field_name};
use super::{Element, MAX_DEPTH};
use crate::value::Error;

/// The key which says that a node with children is itself a member.
pub(super) const SELF_MARKER: &str = ".";

/// Up to this many keys, reading each costs less than making one to search with.
const FEW_KEYS: usize = 8;

/// One node of a `fieldsV1` tree. Its keys are parsed only when a walk gets to them.
#[derive(Clone, Copy)]
pub(crate) struct FieldSet<'a> {
    keys: &'a Map<String, Value>,
    depth: usize,
}

impl<'a> FieldSet<'a> {
    pub fn root(json: &'a Value) -> Result<Self, Error> {
        Self::at_depth(json, 0)
    }

    fn at_depth(json: &'a Value, depth: usize) -> Result<Self, Error> {
        match json {
            _ if depth > MAX_DEPTH => Err(Error::malformed(format_args!(
                "nested deeper than {MAX_DEPTH} levels"
            ))),
            Value::Object(keys) => Ok(Self { keys, depth }),
            _ => Err(Error::malformed("expected an object")),
        }
    }

    /// Each child, under its unparsed key.
    pub fn children(self) -> impl Iterator<Item = Result<(&'a str, Self), Error>> {
        let children = self
            .keys
            .iter()
            .filter(|(key, json)| !is_self_marker(key, json));
        children.map(move |(key, json)| Ok((key.as_str(), Self::at_depth(json, self.depth + 1)?)))
    }

    /// The child for a field of this name.
    pub fn field(self, name: &str) -> Result<Option<Self>, Error> {
        let child = match self.keys.len() <= FEW_KEYS {
            true => {
                let mut keys = self.keys.iter();
                keys.find_map(|(key, json)| (field_name(key) == Some(name)).then_some(json))
            }
            false => self.keys.get(&field_key(name)),
        };
        child
            .map(|json| Self::at_depth(json, self.depth + 1))
            .transpose()
    }

    /// The key of the first child, which shows what kind of value the set divides.
    #[inline]
    pub fn first_key(self) -> Option<&'a str> {
        self.keys
            .iter()
            .find(|(key, json)| !is_self_marker(key, json))
            .map(|(key, _)| key.as_str())
    }

    pub fn has_children(self) -> bool {
        self.first_key().is_some()
    }

    pub fn has_self_marker(self) -> bool {
        self.keys.contains_key(SELF_MARKER)
    }

    /// Whether the node itself is owned, and not only what is below it.
    pub fn is_member(self) -> bool {
        self.is_leaf() || self.has_self_marker()
    }

    /// Whether the node is `{}`.
    pub fn is_leaf(self) -> bool {
        self.keys.is_empty()
    }

    /// An upper bound on the number of children.
    pub fn len(self) -> usize {
        self.keys.len()
    }

    /// Checks a subtree that no walk will enter.
    pub fn validate(self) -> Result<(), Error> {
        self.children().try_for_each(|child| {
            let (key, child) = child?;
            let element = Element::parse(key)?;
            child.validate().map_err(|error| error.under(element))
        })
    }
}

/// A marker with content is none, and fails as a key that cannot be parsed.
fn is_self_marker(key: &str, json: &Value) -> bool {
    key == SELF_MARKER && json.as_object().is_some_and(Map::is_empty)
}
