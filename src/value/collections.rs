//! [`AsNode`] and [`Build`] for `Option`, `Box`, lists, sets, maps and JSON.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::{self, Formatter};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::build::build_onto;
use super::{
    ApplyStruct, AsNode, Build, Error, List, Node, Object, Offer, Source, Struct, View, object_of,
};
use crate::schema::Table;

type Items<'a> = Box<dyn ExactSizeIterator<Item = Node<'a>> + 'a>;
type Entries<'a> = Box<dyn Iterator<Item = (Cow<'a, str>, Node<'a>)> + 'a>;

impl<T: AsNode> AsNode for Option<T> {
    fn as_node(&self) -> Node<'_> {
        match self {
            Some(value) => value.as_node().or_null(),
            None => Node::ABSENT,
        }
    }
}

impl<T: Build> Build for Option<T> {
    const IS_TEXT: bool = T::IS_TEXT;

    fn build(source: &Source<'_>) -> Result<Self, Error> {
        if source.view.is_unset() {
            Ok(None)
        } else {
            T::build(source).map(Some)
        }
    }

    fn null() -> Option<Self> {
        Some(None)
    }
}

impl<T: AsNode> AsNode for Box<T> {
    fn as_node(&self) -> Node<'_> {
        (**self).as_node()
    }
}

impl<T: Build> Build for Box<T> {
    fn build(source: &Source<'_>) -> Result<Self, Error> {
        T::build(source).map(Self::new)
    }
}

impl<T: Struct> Struct for Box<T> {
    fn table(&self) -> &'static Table {
        (**self).table()
    }

    fn field(&self, index: usize) -> Node<'_> {
        (**self).field(index)
    }
}

impl<T: ApplyStruct> ApplyStruct for Box<T> {
    fn fill(&mut self, index: usize, source: &Source<'_>) -> Result<(), Error> {
        (**self).fill(index, source)
    }

    fn offer(&mut self, index: usize, offer: &Offer<'_>) -> Result<bool, Error> {
        (**self).offer(index, offer)
    }
}

fn read_item<T: AsNode>(item: &T) -> Node<'_> {
    item.as_node().or_null()
}

/// Lets lists of all types share one iterator, which users would otherwise compile for each.
trait Indexed {
    fn item(&self, index: usize) -> Node<'_>;
}

fn items_below(count: usize, list: &dyn Indexed) -> Items<'_> {
    Box::new((0..count).map(|index| list.item(index)))
}

fn all_below<'a>(
    count: usize,
    list: &'a dyn Indexed,
    test: &mut dyn FnMut(Node<'a>) -> bool,
) -> bool {
    (0..count).all(|index| test(list.item(index)))
}

macro_rules! indexed_lists {
    ($($list:ident)*) => {$(
        impl<T: AsNode> AsNode for $list<T> {
            fn as_node(&self) -> Node<'_> {
                View::List(self).into()
            }
        }

        impl<T: AsNode> Indexed for $list<T> {
            fn item(&self, index: usize) -> Node<'_> {
                read_item(&self[index])
            }
        }

        impl<T: AsNode> List for $list<T> {
            fn count(&self) -> usize {
                self.len()
            }

            fn items(&self) -> Items<'_> {
                items_below(self.len(), self)
            }

            fn all<'a>(&'a self, test: &mut dyn FnMut(Node<'a>) -> bool) -> bool {
                all_below(self.len(), self, test)
            }
        }
    )*};
}
indexed_lists!(Vec VecDeque);

impl<T: AsNode> AsNode for BTreeSet<T> {
    fn as_node(&self) -> Node<'_> {
        View::List(self).into()
    }
}

impl<T: AsNode> List for BTreeSet<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn items(&self) -> Items<'_> {
        Box::new(self.iter().map(read_item))
    }
}

impl<T: AsNode, S> AsNode for HashSet<T, S> {
    fn as_node(&self) -> Node<'_> {
        View::List(self).into()
    }
}

impl<T: AsNode, S> List for HashSet<T, S> {
    fn count(&self) -> usize {
        self.len()
    }

    fn items(&self) -> Items<'_> {
        Box::new(sorted_as_json(self).into_iter().map(read_item))
    }
}

/// Gives a `HashSet` one order. A new order on each reconcile would make each apply a write.
pub fn sorted_as_json<T: AsNode, S>(set: &HashSet<T, S>) -> Vec<&T> {
    let mut items: Vec<_> = set.iter().collect();
    items.sort_by_cached_key(|item| serde_json::to_string(&item.as_node()).ok());
    items
}

impl<T: Build> Build for Vec<T> {
    fn build(source: &Source<'_>) -> Result<Self, Error> {
        let mut items = Self::with_capacity(source.item_count());
        source.items(&mut |item| build_onto(&mut items, item))?;
        Ok(items)
    }
}

/// What can key a map: a string, or anything that serde writes as one.
pub trait MapKey: Serialize + DeserializeOwned + Ord + Clone + 'static {}

impl<K: Serialize + DeserializeOwned + Ord + Clone + 'static> MapKey for K {}

fn parse_key<K: MapKey>(name: &str) -> Result<K, Error> {
    let mut key: Option<K> = None;
    match (&mut key as &mut dyn Any).downcast_mut::<Option<String>>() {
        Some(text) => *text = Some(name.to_owned()),
        // serde_json reads numbers and enums from strings only in the place of a key.
        None => {
            let entry = object_of([(name.to_owned(), Value::Null)]);
            key = entry
                .deserialize_map(FirstKey(PhantomData))
                .map_err(Error::message)?;
        }
    }
    key.ok_or_else(Error::unknown_field)
}

/// A `BTreeMap<K, ()>` would do too, and compile all of a B-tree for each type of key.
struct FirstKey<K>(PhantomData<K>);

impl<'de, K: MapKey> Visitor<'de> for FirstKey<K> {
    type Value = Option<K>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Option<K>, A::Error> {
        Ok(map.next_entry()?.map(|(key, ())| key))
    }
}

fn text_of<K: MapKey>(key: &K) -> Option<&str> {
    let text: &String = (key as &dyn Any).downcast_ref()?;
    Some(text)
}

fn read_entry<'a, K: MapKey, V: AsNode>((key, value): (&'a K, &'a V)) -> (Cow<'a, str>, Node<'a>) {
    if let Some(name) = text_of(key) {
        return (name.into(), read_item(value));
    }
    let entry = serde_json::value::Serializer.collect_map([(key, ())]);
    match entry
        .as_ref()
        .ok()
        .and_then(|entry| entry.as_object()?.keys().next())
    {
        Some(name) => (name.clone().into(), read_item(value)),
        None => ("".into(), Node::encoded(entry)),
    }
}

impl<K: MapKey, V: AsNode> AsNode for BTreeMap<K, V> {
    fn as_node(&self) -> Node<'_> {
        View::Object(self).into()
    }
}

/// Up to this many entries, reading every key costs less than making one to search with.
const SMALL_MAP: usize = 16;

impl<K: MapKey, V: AsNode> Object for BTreeMap<K, V> {
    fn get(&self, name: &str) -> Node<'_> {
        if self.len() <= SMALL_MAP && TypeId::of::<K>() == TypeId::of::<String>() {
            let found = self.iter().find(|(key, _)| text_of(*key) == Some(name));
            return found.map_or(Node::ABSENT, |(_, value)| read_item(value));
        }
        parse_key::<K>(name)
            .ok()
            .and_then(|key| self.get(&key))
            .map_or(Node::ABSENT, read_item)
    }

    fn entries(&self) -> Entries<'_> {
        Box::new(self.iter().map(read_entry))
    }
}

impl<K: MapKey + Hash, V: AsNode, S: BuildHasher> AsNode for HashMap<K, V, S> {
    fn as_node(&self) -> Node<'_> {
        View::Object(self).into()
    }
}

impl<K: MapKey + Hash, V: AsNode, S: BuildHasher> Object for HashMap<K, V, S> {
    fn get(&self, name: &str) -> Node<'_> {
        parse_key::<K>(name)
            .ok()
            .and_then(|key| self.get(&key))
            .map_or(Node::ABSENT, read_item)
    }

    fn entries(&self) -> Entries<'_> {
        Box::new(BTreeMap::from_iter(self).into_iter().map(read_entry))
    }
}

impl<K: MapKey, V: Build> Build for BTreeMap<K, V> {
    fn build(source: &Source<'_>) -> Result<Self, Error> {
        let mut map = Self::new();
        source.entries(&mut |name, value| insert_entry(&mut map, name.text, value))?;
        Ok(map)
    }
}

pub(super) fn insert_entry<K: MapKey, V: Build>(
    map: &mut BTreeMap<K, V>,
    name: &str,
    value: &Source<'_>,
) -> Result<(), Error> {
    match V::build(value) {
        Ok(value) => drop(map.insert(parse_key(name)?, value)),
        Err(_) if value.view.is_unset() => {
            if let Some(zero) = V::zero() {
                map.insert(parse_key(name)?, zero);
            }
        }
        Err(error) => return Err(error),
    }
    Ok(())
}

impl AsNode for Map<String, Value> {
    fn as_node(&self) -> Node<'_> {
        View::Object(self).into()
    }
}

impl Object for Map<String, Value> {
    fn get(&self, name: &str) -> Node<'_> {
        self.get(name).map_or(Node::ABSENT, Value::as_node)
    }

    fn entries(&self) -> Entries<'_> {
        Box::new(
            self.iter()
                .map(|(name, value)| (name.into(), value.as_node())),
        )
    }
}

impl Build for Map<String, Value> {
    fn build(source: &Source<'_>) -> Result<Self, Error> {
        let mut map = Self::new();
        source.entries(&mut |name, value| {
            map.insert(name.text.to_owned(), Value::build(value)?);
            Ok(())
        })?;
        Ok(map)
    }
}

impl AsNode for Value {
    fn as_node(&self) -> Node<'_> {
        View::of_json(self).into()
    }
}

pub(super) const NOT_FINITE: &str = "JSON cannot hold NaN or infinity";

impl Build for Value {
    const IS_TEXT: bool = true;

    fn build(source: &Source<'_>) -> Result<Self, Error> {
        match source.view {
            View::Str(text) => Ok(text.into()),
            View::Struct(_) | View::Object(_) => Map::build(source).map(Self::Object),
            View::List(_) => Vec::build(source).map(Self::Array),
            View::Absent | View::Null => Ok(Self::Null),
            View::Bool(flag) => Ok(flag.into()),
            View::Int(number) => Ok(number.into()),
            // serde_json would write `null`, which clears the field.
            View::F32(number) if !number.is_finite() => Err(Error::message(NOT_FINITE)),
            View::F64(number) if !number.is_finite() => Err(Error::message(NOT_FINITE)),
            leaf => super::encode(&leaf).map_err(Error::message),
        }
    }
}
