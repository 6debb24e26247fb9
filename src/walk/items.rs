//! The one matcher of list items: what an item's key is, and which recorded key is its own.

use std::cell::RefCell;

use foldhash::{HashMap, HashMapExt};
use serde_json::Value;

use super::Shape;
use crate::fields::{Element, ItemKey, KeyFields, PathSet};
use crate::value::{Canonical, Error, List, View};

/// How the items of one list are identified.
pub(crate) struct Keying<'a> {
    /// None for a set.
    names: Vec<&'a str>,
    /// For each name. An item with a table of its own takes the default from there.
    defaults: Vec<Option<Canonical<'static>>>,
    knows_defaults: bool,
}

impl<'a> Keying<'a> {
    /// `None` for a list that is owned as a whole.
    pub fn of<'s: 'a>(list: impl Shape<'s>) -> Option<Self> {
        Some(Self::by(list.list_keys()?, list))
    }

    pub fn by<'s>(names: Vec<&'a str>, list: impl Shape<'s>) -> Self {
        let defaults = names.iter().map(|name| list.key_default(name)).collect();
        Self {
            names,
            defaults,
            knows_defaults: list.knows_defaults(),
        }
    }

    /// The key that the server gives an item, in which an absent field has its default.
    pub fn key_of<'v>(&self, item: View<'v>) -> Result<ItemKey<'v>, Error>
    where
        'a: 'v,
    {
        if self.names.is_empty() {
            return Canonical::of(item).map(ItemKey::Value);
        }
        let mut fields = KeyFields::default();
        for (&name, default) in self.names.iter().zip(&self.defaults) {
            let Some(entry) = item.entry(name) else {
                continue;
            };
            let value = match entry.place {
                _ if !entry.node.is_absent() => Some(Canonical::of_node(&entry.node)?),
                Some((table, index)) => table.fields[index]
                    .default_value()
                    .as_ref()
                    .and_then(Canonical::of_json),
                None => default.clone(),
            };
            if let Some(value) = value {
                fields.push(name.into(), value);
            }
        }
        Ok(ItemKey::Fields(fields))
    }

    /// Like [`Self::key_of`], but an item that lacks its key is identified by all that it holds.
    /// Otherwise all such items would be one, and only the last would be kept.
    pub fn identity_of<'v>(&self, item: View<'v>) -> Result<ItemKey<'v>, Error>
    where
        'a: 'v,
    {
        let key = self.key_of(item)?;
        let has_real_value = |name: &&str| {
            let mut fields = key.fields().iter();
            fields.any(|(field, value)| field == name && !value.is_zero())
        };
        let is_identified = self.knows_defaults
            || self.names.iter().all(has_real_value)
            || (self.names.iter().all(|name| item.entry(name).is_some())
                && self.names.iter().any(|name| !item.get(name).is_absent()));
        if is_identified {
            Ok(key)
        } else {
            Canonical::of(item).map(ItemKey::Value)
        }
    }

    /// The schema's key fields, and then any others that these keys use.
    fn of_recorded<'s: 'a>(list: impl Shape<'s>, keys: &[&'a ItemKey<'a>]) -> Self {
        let mut names: Vec<&'a str> = list.list_keys().unwrap_or_default();
        for key in keys {
            if matches!(key, ItemKey::Value(_)) {
                return Self::by(Vec::new(), list);
            }
            for (name, _) in key.fields() {
                if !names.contains(&name.as_ref()) {
                    names.push(name);
                }
            }
        }
        Self::by(names, list)
    }
}

/// Keys cut down to some of their fields. `None` where that makes several of them one.
type ByPartialKey<'a> = HashMap<ItemKey<'a>, Option<usize>>;

/// The keys that `managedFields` has for one list, in which to find items by their index.
pub(crate) struct RecordedItems<'a> {
    keying: Keying<'a>,
    keys: Vec<&'a ItemKey<'a>>,
    by_key: HashMap<&'a ItemKey<'a>, usize>,
    by_partial_key: RefCell<HashMap<Vec<String>, ByPartialKey<'a>>>,
}

impl<'a> RecordedItems<'a> {
    pub fn new<'s: 'a>(list: impl Shape<'s>, keys: Vec<&'a ItemKey<'a>>) -> Self {
        Self {
            keying: Keying::of_recorded(list, &keys),
            by_key: keys.iter().copied().zip(0..).collect(),
            by_partial_key: RefCell::default(),
            keys,
        }
    }

    pub fn key_names(&self) -> &[&'a str] {
        &self.keying.names
    }

    /// A key that was recorded twice, in two spellings.
    pub fn duplicate(&self) -> Option<&ItemKey<'a>> {
        let mut keys = self.keys.iter().copied().enumerate();
        keys.find(|(index, key)| self.by_key[key] != *index)
            .map(|(_, key)| key)
    }

    /// The key of an item that the server stored.
    pub fn find(&self, item: View<'_>) -> Result<Option<usize>, Error> {
        let key = self.keying.key_of(item)?.rounded();
        let found = self.by_key.get(&key).copied();
        match key {
            // Go keys an omitted string as "", though the object does not hold it.
            ItemKey::Fields(mut fields)
                if found.is_none() && fields.as_slice().len() < self.key_names().len() =>
            {
                for &name in self.key_names() {
                    if !fields.as_slice().iter().any(|(present, _)| present == name) {
                        fields.push(name.into(), Canonical::Str("".into()));
                    }
                }
                Ok(self.by_key.get(&ItemKey::Fields(fields)).copied())
            }
            _ => Ok(found),
        }
    }

    /// The key of an item of a configuration, which may leave a key field to a default that is not
    /// known here. It then has the one key that agrees with the fields that it has.
    fn find_sent(&self, item: View<'_>) -> Result<Option<usize>, Error> {
        let found = self.find(item)?;
        let key = self.keying.key_of(item)?.rounded();
        if found.is_some() || key.fields().len() == self.key_names().len() {
            return Ok(found);
        }
        let present = key
            .fields()
            .iter()
            .map(|(name, _)| name.to_string())
            .collect();
        let mut indexes = self.by_partial_key.borrow_mut();
        let index = indexes
            .entry(present)
            .or_insert_with_key(|present| self.cut_down_to(present));
        Ok(index.get(&key.into_owned()).copied().flatten())
    }

    fn cut_down_to(&self, names: &[String]) -> ByPartialKey<'a> {
        let mut by_key = HashMap::with_capacity(self.keys.len());
        for (index, key) in self.keys.iter().enumerate() {
            let mut fields = KeyFields::default();
            for (name, value) in key
                .fields()
                .iter()
                .filter(|(name, _)| names.iter().any(|kept| kept == name))
            {
                fields.push(name.clone(), value.clone());
            }
            by_key
                .entry(ItemKey::Fields(fields))
                .and_modify(|found| *found = None)
                .or_insert(Some(index));
        }
        by_key
    }
}

/// The step to a list's item, and the paths at and below that item.
type ItemStep<'a> = (&'a Element<'static>, &'a PathSet);

/// The items that a path set has for one list, to walk that list beside the set.
pub(crate) struct ItemPaths<'a> {
    recorded: RecordedItems<'a>,
    steps: Vec<ItemStep<'a>>,
}

impl<'a> ItemPaths<'a> {
    pub fn of<'s: 'a>(list: impl Shape<'s>, set: &'a PathSet) -> Self {
        let items = set.children().filter_map(|(element, below)| match element {
            Element::Item(key) => Some((key, (element, below))),
            _ => None,
        });
        let (keys, steps) = items.unzip();
        Self {
            recorded: RecordedItems::new(list, keys),
            steps,
        }
    }

    pub fn key_names(&self) -> &[&'a str] {
        self.recorded.key_names()
    }

    /// `None` if the set has no path at this item of a stored object.
    pub fn of_stored(&self, item: &Value) -> Option<ItemStep<'a>> {
        Some(self.steps[self.recorded.find(View::of_json(item)).ok()??])
    }

    /// The same for an item of a configuration, which may leave a key to its default.
    pub fn of_sent(&self, item: View<'_>) -> Option<ItemStep<'a>> {
        Some(self.steps[self.recorded.find_sent(item).ok()??])
    }

    /// The position of each item of a configuration that the set has, by its step.
    pub fn positions_in(&self, sent: &dyn List) -> HashMap<&'a Element<'static>, usize> {
        let mut positions = HashMap::new();
        for (position, item) in sent.items().enumerate() {
            if let Some((step, _)) = item.view().ok().and_then(|item| self.of_sent(item)) {
                positions.insert(step, position);
            }
        }
        positions
    }
}
