//! Any other write: the writer takes what it changed, and nothing conflicts.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{FieldManager, NEVER_OWNED};
use crate::fields::Operation;
use crate::testing::entry::Entry;
use crate::testing::failure::Result;
use crate::testing::schema::Duplicates;

const MAX_UPDATE_ENTRIES: usize = 10;

impl FieldManager<'_> {
    /// What becomes of `entries` when `new` replaces `live`, or is created.
    pub fn update(
        &self,
        live: Option<&Value>,
        new: &Value,
        mut entries: Vec<Entry>,
    ) -> Result<Vec<Entry>> {
        // The server gives up on all entries. Such an object passes if the fault is in an ignored part.
        if self.root().check(new, Duplicates::Allow).is_err() {
            return Ok(Vec::new());
        }
        let mut changes = match live {
            // An object that has lost its entries is not tracked until the next apply.
            Some(_) if entries.is_empty() => return Ok(entries),
            Some(live) => self.changes(live, new)?,
            None => self.changes(&self.schema.zero_value(), new)?,
        };
        self.follow_schema(&mut entries);
        for entry in &mut entries {
            entry.lose(&changes.written);
            entry.lose(&changes.removed);
        }
        changes.written.subtract(&NEVER_OWNED);
        if !changes.written.is_empty() {
            absorb(&mut entries, self.entry(Operation::Update, changes.written));
        }
        Entry::tidy(&mut entries);
        fold_oldest(&mut entries);
        Ok(entries)
    }
}

/// Adds an entry, which takes over the paths of an earlier one of its owner.
fn absorb(entries: &mut Vec<Entry>, mut entry: Entry) {
    let earlier = entries
        .extract_if(.., |earlier| earlier.has_owner_of(&entry))
        .next();
    if let Some(earlier) = earlier {
        entry.gain((*earlier.paths).clone());
    }
    entries.push(entry);
}

/// Folds the oldest `Update` entries into one for each apiVersion. The entries must be in order.
fn fold_oldest(entries: &mut Vec<Entry>) {
    let is_update = |entry: &&Entry| entry.operation == Operation::Update;
    let count = |entries: &[Entry]| entries.iter().filter(is_update).count();
    let updates: Vec<_> = entries.iter().filter(is_update).cloned().collect();
    let mut oldest_of_version = BTreeMap::new();
    for update in &updates {
        if count(entries) <= MAX_UPDATE_ENTRIES {
            break;
        }
        let oldest = *oldest_of_version
            .entry(&update.api_version)
            .or_insert(update);
        let mut ancient = Entry {
            manager: "ancient-changes".to_owned(),
            subresource: String::new(),
            ..update.clone()
        };
        if update.has_owner_of(oldest) || update.has_owner_of(&ancient) {
            continue;
        }
        if !entries.iter().any(|entry| entry.has_owner_of(&ancient)) {
            ancient.gain((*oldest.paths).clone());
            entries.retain(|entry| !entry.has_owner_of(oldest));
        }
        entries.retain(|entry| !entry.has_owner_of(update));
        absorb(entries, ancient);
    }
    Entry::tidy(entries);
}
