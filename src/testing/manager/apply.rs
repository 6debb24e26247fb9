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

#[cfg(test)]
mod tests {
    use k8s_openapi::jiff::Timestamp;
    use serde_json::json;

    use super::*;
    use crate::schema::Schema;
    use crate::testing::schema::Link;
    use crate::walk::pruned;

    /// The client has no schema, and must know all the same what an apply removes.
    #[test]
    fn the_clients_rule_prunes_what_these_steps_do() {
        let object = |properties| json!({"type": "object", "properties": properties});
        let pair = object(
            json!({"name": {"type": "string"}, "a": {"type": "string"}, "b": {"type": "string"}}),
        );
        let schema = Link::of_custom_resource(&object(json!({"spec": object(json!({
            "kept": {"type": "string"},
            "struct": pair,
            "map": {"type": "object", "additionalProperties": pair},
            "list": {"type": "array", "items": pair, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
        }))})));
        let manager = |manager| FieldManager {
            manager,
            api_version: "example.com/v1",
            subresource: "",
            schema: &schema,
            ignored: &[],
            now: Timestamp::UNIX_EPOCH,
        };
        type Place = fn(Value) -> (&'static str, Value);
        let places: [Place; 3] = [
            |pair| ("struct", pair),
            |pair| ("map", json!({"key": pair})),
            |pair| ("list", json!([pair])),
        ];
        let mut removals = 0;
        for place in places {
            let pairs = [
                json!({"name": "x"}),
                json!({"name": "x", "a": "1"}),
                json!({"name": "x", "b": "1"}),
                json!({"name": "y", "a": "1", "b": "1"}),
            ];
            let bodies = pairs
                .map(place)
                .map(|(name, value)| json!({"spec": {"kept": "1", name: value}}));
            let bodies = [&bodies[..], &[json!({"spec": {"kept": "1"}})]].concat();
            for index in 0..bodies.len().pow(3) {
                let [last, theirs, body] =
                    [0, 1, 2].map(|digit| &bodies[index / bodies.len().pow(digit) % bodies.len()]);
                let live = manager("me").apply(None, last, true).ok();
                let live = manager("other")
                    .apply(live.as_ref(), theirs, true)
                    .ok()
                    .unwrap();
                let expected = manager("me").apply(Some(&live), body, true).ok().unwrap();

                let paths_of = |name: &str| {
                    &live
                        .entries
                        .iter()
                        .find(|entry| entry.manager == name)
                        .unwrap()
                        .paths
                };
                let me = manager("me");
                let mut merged =
                    merge(&live.content.as_node(), &body.as_node(), me.root()).unwrap();
                let removed = pruned(paths_of("me"), body, Schema::Unknown, paths_of("other"));
                me.remove(&mut merged, &removed);
                removals += usize::from(!removed.is_empty());
                assert_eq!(merged, expected.content, "{last}, {theirs}, {body}");
            }
        }
        assert!(removals > 50, "{removals}");
    }
}
