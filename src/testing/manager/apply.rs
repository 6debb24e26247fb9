//! An apply: merge, prune, and find the conflicts.

use std::sync::Arc;

use serde_json::Value;

use super::{FieldManager, NEVER_OWNED, conflicts};
use crate::fields::{Operation, PathSet};
use crate::testing::entry::Entry;
use crate::testing::failure::Result;
use crate::testing::object::Object;
use crate::value::{AsNode, View};
use crate::walk::{field_set, merge, remove, with_declared_parents};

impl FieldManager<'_> {
    /// The object that results, before defaults. The body must have passed its schema's check.
    pub fn apply(&self, live: Option<&Object>, body: &Value, force: bool) -> Result<Object> {
        let mut applied = field_set(View::of_json(body), self.root())?;
        self.drop_ignored(&mut applied);
        let mut own = self.entry(Operation::Apply, applied);
        let mut object = match live {
            Some(live) => self.apply_over(live, body, &mut own, force)?,
            None => Object {
                content: body.clone(),
                entries: Vec::new(),
            },
        };
        own.lose(&NEVER_OWNED);
        // Every revision that a watch may need is kept, so an unchanged set is held only once.
        let mut earlier = live.iter().flat_map(|live| &live.entries);
        if let Some(same) = earlier.find(|entry| entry.equals_but_for_time(&own)) {
            own.paths = Arc::clone(&same.paths);
        }
        object.entries.push(own);
        Entry::tidy(&mut object.entries);
        Ok(object)
    }

    /// The result has every entry but the writer's own.
    fn apply_over(
        &self,
        live: &Object,
        body: &Value,
        own: &mut Entry,
        force: bool,
    ) -> Result<Object> {
        let mut others = live.entries.clone();
        if others.is_empty() {
            let stand_in = Self {
                manager: "before-first-apply",
                ..*self
            };
            others = stand_in.update(None, &live.content, Vec::new())?;
        }
        self.follow_schema(&mut others);
        let last = others
            .extract_if(.., |entry| entry.has_owner_of(own))
            .next();

        let mut content = merge(&live.content.as_node(), &body.as_node(), self.root())?;
        if let Some(last) = &last {
            self.prune(&mut content, &last.paths, &own.paths, &others)?;
        }
        if content == live.content {
            own.time = last.and_then(|last| last.time);
        } else {
            let changes = self.changes(&live.content, &content)?;
            if !force {
                conflicts::refuse(&others, &changes.written)?;
            }
            for other in &mut others {
                other.lose(&changes.written);
                other.lose(&changes.removed);
            }
        }
        Ok(Object {
            content,
            entries: others,
        })
    }

    /// Removes what the writer applied last time, and nobody owns now.
    fn prune(
        &self,
        merged: &mut Value,
        last: &PathSet,
        applied: &PathSet,
        others: &[Entry],
    ) -> Result<()> {
        // A field that is applied again goes only if empty lists, which have no path, are all it holds.
        if last.is_subset(applied) && !holds_empty_list(merged) {
            return Ok(());
        }
        let named = |set: &PathSet| with_declared_parents(set, self.root());
        let paths_in =
            |value: &Value| field_set(View::of_json(value), self.root()).map(|set| named(&set));
        let all = paths_in(merged)?;
        let lost_by_removing = |set: &PathSet| -> Result<PathSet> {
            let mut rest = merged.clone();
            self.remove(&mut rest, set);
            Ok(all.difference(&paths_in(&rest)?))
        };

        let last = named(last);
        let mut unowned = lost_by_removing(&last)?;
        unowned.subtract(&named(applied));
        for other in others {
            unowned.subtract(&named(&other.paths));
        }
        let pruned = lost_by_removing(&unowned)?.intersection(&last);
        self.remove(merged, &pruned);
        Ok(())
    }

    fn remove(&self, value: &mut Value, set: &PathSet) {
        remove(value, set, self.root(), &mut |_, emptied| {
            *emptied = Value::Null
        });
    }
}

fn holds_empty_list(json: &Value) -> bool {
    match json {
        Value::Object(entries) => entries.values().any(holds_empty_list),
        Value::Array(items) => items.is_empty() || items.iter().any(holds_empty_list),
        _ => false,
    }
}
