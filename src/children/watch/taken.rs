//! The names that a parent wants and that an object which is not its own has taken. No I/O.
//!
//! A parent asks for a name before it reads the server, so that no change after the read is missed. It
//! is woken once, and asks again if the name is still taken.

use std::any::Any;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Wake;
use crate::children::child::Name;
use crate::schema::ObjectId;

pub(super) type AnyObject = Arc<dyn Any + Send + Sync>;

#[derive(Default)]
pub(super) struct Taken {
    names: HashMap<Name, Waiting>,
    /// Whether a task follows the objects that lack our label.
    pub is_followed: bool,
    /// Whether its watch is open.
    pub is_current: bool,
    serial: u64,
}

struct Waiting {
    parents: BTreeSet<ObjectId>,
    /// The object, for `or_use_existing`.
    copy: Option<AnyObject>,
    /// Tells this from an entry that was made after a change.
    serial: u64,
}

impl Taken {
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Returns what [`Self::keep`] needs, and the copy if there is a current one.
    pub fn ask(&mut self, name: &Name, parent: ObjectId) -> (u64, Option<AnyObject>) {
        self.serial += 1;
        let waiting = self.names.entry(name.clone()).or_insert_with(|| Waiting {
            parents: BTreeSet::new(),
            copy: None,
            serial: self.serial,
        });
        waiting.parents.insert(parent);
        (
            waiting.serial,
            waiting.copy.clone().filter(|_| self.is_current),
        )
    }

    /// Keeps a copy that was read after [`Self::ask`], unless the object has changed since.
    pub fn keep(&mut self, name: &Name, serial: u64, copy: AnyObject) {
        if let Some(waiting) = self
            .names
            .get_mut(name)
            .filter(|waiting| waiting.serial == serial)
        {
            waiting.copy.get_or_insert(copy);
        }
    }

    pub fn withdraw(&mut self, name: &Name, parent: &ObjectId) {
        if let Some(waiting) = self.names.get_mut(name) {
            waiting.parents.remove(parent);
            if waiting.parents.is_empty() {
                self.names.remove(name);
            }
        }
    }

    pub fn changed(&mut self, name: &Name) -> Vec<Wake> {
        self.names
            .remove(name)
            .into_iter()
            .flat_map(Waiting::wakes)
            .collect()
    }

    pub fn all_changed(&mut self) -> Vec<Wake> {
        self.names
            .drain()
            .flat_map(|(_, waiting)| waiting.wakes())
            .collect()
    }
}

impl Waiting {
    fn wakes(self) -> impl Iterator<Item = Wake> {
        self.parents.into_iter().map(Wake::Parent)
    }
}
