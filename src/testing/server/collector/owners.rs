//! The garbage collector: what owner references mean for a dependent, and for a deleted owner.

use serde_json::Value;

use super::index::{self, Key, is_blocking, uid};
use super::{Item, has_finalizer, waits_for};
use crate::testing::failure::Result;
use crate::testing::json::{self, text};
use crate::testing::server::Server;
use crate::testing::server::delete::{FOREGROUND, ORPHAN};

/// What a reference leads to.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Present,
    /// It is being deleted in the foreground.
    Waiting,
    Absent,
    /// Its kind is not served, or is namespaced while the dependent is not.
    Unresolved,
}

impl Server {
    /// Deletes an object that has no owner left, or else drops its references to those that went.
    pub(super) fn check_owners(&mut self, item: &Item) -> Result<()> {
        let references = index::owners(&item.key, &item.object);
        let owners: Vec<_> = references
            .iter()
            .map(|reference| self.owner(&item.key, reference))
            .collect();
        if owners.contains(&Owner::Unresolved) {
            self.collector.unresolved.insert(item.key.clone());
            return Ok(());
        }
        let present: Vec<_> = std::iter::zip(references, &owners)
            .filter(|(_, owner)| **owner == Owner::Present)
            .map(|(reference, _)| reference.clone())
            .collect();
        if present.len() == references.len() {
            return Ok(());
        }
        if !present.is_empty() {
            return self.replace_list(item, "ownerReferences", present);
        }
        let index = &self.collector.index;
        let has_dependents = index.dependents(item.object.uid()).next().is_some();
        if owners.contains(&Owner::Waiting) && has_dependents {
            self.delete_in_foreground(item)
        } else if has_finalizer(&item.object, ORPHAN) {
            self.delete_item(item, "Orphan")
        } else if has_finalizer(&item.object, FOREGROUND) {
            self.delete_item(item, "Foreground")
        } else {
            self.delete_item(item, "Background")
        }
    }

    fn owner(&self, dependent: &Key, reference: &Value) -> Owner {
        let is_in_reach =
            |owner: &Key| owner.namespace.is_empty() || owner.namespace == dependent.namespace;
        let removed = self.collector.index.removed(uid(reference));
        if removed.is_some_and(is_in_reach) {
            return Owner::Absent;
        }
        let resource = self.catalog.all().find(|resource| {
            reference["kind"] == *resource.kind && reference["apiVersion"] == *resource.api_version
        });
        let (resource, namespace) = match resource {
            Some(resource) if !resource.is_namespaced => (resource, ""),
            Some(resource) if !dependent.namespace.is_empty() => (resource, &*dependent.namespace),
            _ => return Owner::Unresolved,
        };
        let name = text(&reference["name"]);
        let owner = self.store.get(&resource.collection, namespace, name);
        match owner.filter(|owner| owner.uid() == uid(reference)) {
            Some(owner) if waits_for(&owner, FOREGROUND) => Owner::Waiting,
            Some(_) => Owner::Present,
            None => Owner::Absent,
        }
    }

    /// A dependent that waits already may close a cycle, in which each would wait for the next. So
    /// the object then stops blocking its owners, whether or not there is a cycle.
    fn delete_in_foreground(&mut self, item: &Item) -> Result<()> {
        let index = &self.collector.index;
        let may_be_in_cycle = index
            .dependents(item.object.uid())
            .filter_map(|key| self.object_at(key))
            .any(|dependent| waits_for(&dependent, FOREGROUND));
        if may_be_in_cycle {
            let mut references = index::owners(&item.key, &item.object).to_vec();
            for reference in references.iter_mut().filter(|one| is_blocking(one)) {
                json::set(reference, &["blockOwnerDeletion"], false);
            }
            self.replace_list(item, "ownerReferences", references)?;
        }
        match self.item(item.key.clone()) {
            Some(item) => self.delete_item(&item, "Foreground"),
            None => Ok(()),
        }
    }

    /// Does what a deleted owner asks for, and returns the finalizer that has served its purpose.
    pub(super) fn settle_dependents(&mut self, owner: &Item) -> Result<Option<&'static str>> {
        let (index, object) = (&self.collector.index, &owner.object);
        if !has_finalizer(object, ORPHAN) {
            let is_done = has_finalizer(object, FOREGROUND) && !index.is_blocked(object.uid());
            return Ok(is_done.then_some(FOREGROUND));
        }
        let dependents: Vec<_> = index.dependents(object.uid()).cloned().collect();
        for key in dependents {
            if let Some(dependent) = self.item(key) {
                let mut references = index::owners(&dependent.key, &dependent.object).to_vec();
                references.retain(|reference| uid(reference) != object.uid());
                self.replace_list(&dependent, "ownerReferences", references)?;
            }
        }
        Ok(Some(ORPHAN))
    }
}
