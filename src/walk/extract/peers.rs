//! What the other entries own at the position of an extraction.
//!
//! Few extractions ask, so a position only links to its parent, and is resolved on demand.

use std::cell::OnceCell;

use foldhash::{HashMap, HashMapExt};

use super::owned::Walk;
use crate::fields::ItemKey;
use crate::fields::{Element, EntryExt, FieldSet};
use crate::value::Error;

/// Another entry's set at one position.
#[derive(Clone, Copy)]
pub(super) struct Peer<'a> {
    pub set: FieldSet<'a>,
    pub at_object_version: bool,
}

/// A position in the object.
pub(super) trait Place {
    fn peers(&self) -> Result<Vec<Peer<'_>>, Error>;

    fn is_root(&self) -> bool {
        false
    }
}

impl Place for Walk<'_> {
    fn peers(&self) -> Result<Vec<Peer<'_>>, Error> {
        let others = self
            .entries
            .iter()
            .filter(|entry| !std::ptr::eq(*entry, self.entry) && entry.fields_v1.is_some());
        others
            .map(|entry| {
                let at_object_version =
                    entry.api_version.as_deref() == Some(&self.kind.api_version);
                Ok(Peer {
                    set: entry.field_set()?,
                    at_object_version,
                })
            })
            .collect()
    }

    fn is_root(&self) -> bool {
        true
    }
}

pub(super) struct EntryPlace<'a> {
    pub parent: &'a dyn Place,
    pub name: &'a str,
}

impl Place for EntryPlace<'_> {
    fn peers(&self) -> Result<Vec<Peer<'_>>, Error> {
        let mut peers = Vec::new();
        for peer in self.parent.peers()? {
            peers.extend(peer.set.field(self.name)?.map(|set| Peer { set, ..peer }));
        }
        Ok(peers)
    }
}

/// The items that others own in one list, parsed at most once however many items ask.
pub(super) struct PeerItems<'a> {
    list: &'a dyn Place,
    by_key: OnceCell<HashMap<ItemKey<'a>, Vec<Peer<'a>>>>,
}

impl<'a> PeerItems<'a> {
    pub fn new(list: &'a dyn Place) -> Self {
        Self {
            list,
            by_key: OnceCell::new(),
        }
    }

    pub fn by_key(&self) -> Result<&HashMap<ItemKey<'_>, Vec<Peer<'_>>>, Error> {
        if let Some(by_key) = self.by_key.get() {
            return Ok(by_key);
        }
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for peer in self.list.peers()? {
            for child in peer.set.children() {
                let (key, set) = child?;
                if let Element::Item(key) = Element::parse(key)? {
                    by_key.entry(key).or_default().push(Peer { set, ..peer });
                }
            }
        }
        Ok(self.by_key.get_or_init(|| by_key))
    }
}

pub(super) struct ItemPlace<'a, 'l> {
    pub list: &'a PeerItems<'l>,
    /// As `fieldsV1` has it.
    pub key: &'a str,
}

impl Place for ItemPlace<'_, '_> {
    fn peers(&self) -> Result<Vec<Peer<'_>>, Error> {
        let Element::Item(key) = Element::parse(self.key)? else {
            return Ok(Vec::new());
        };
        Ok(self.list.by_key()?.get(&key).cloned().unwrap_or_default())
    }
}
