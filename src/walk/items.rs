//! The one matcher of list items: what an item's key is, and which recorded key is its own.

use std::cell::RefCell;

use foldhash::{HashMap, HashMapExt};

use super::Shape;
use crate::fields::{Element, ItemKey, KeyFields, PathSet};
use crate::value::{Canonical, Error, View};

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

    /// The items of a set of paths, and for each index its step and what is below it.
    pub fn of_set<'s: 'a>(
        list: impl Shape<'s>,
        set: &'a PathSet,
    ) -> (Self, Vec<(&'a Element<'static>, &'a PathSet)>) {
        let mut keys: Vec<&'a ItemKey<'a>> = Vec::new();
        let mut children = Vec::new();
        for (element, child) in set.children() {
            if let Element::Item(key) = element {
                keys.push(key);
                children.push((element, child));
            }
        }
        (Self::new(list, keys), children)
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
    pub fn find_sent(&self, item: View<'_>) -> Result<Option<usize>, Error> {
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
