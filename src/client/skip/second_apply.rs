//! Whether the same body could change an object once more. An apply deletes a built-in struct that it
//! empties, and the next one puts `{}` back. A list item that is `{}` comes and goes by turns.

use foldhash::HashMap;
use serde_json::{Map, Value};

use crate::client::request::Body;
use crate::value::{Error, Source, Take, View};

/// `extract` shows what the manager owns after the apply, and tells whether it could.
pub(super) fn may_take_two_applies(
    body: &Body,
    is_new: bool,
    extract: impl FnOnce(&mut Take<'_>) -> bool,
) -> bool {
    if has_empty_item(&body.0) {
        return true;
    }
    let mut tally = Tally::default();
    if is_new || !tally.mark(&body.0) {
        return false;
    }
    let is_counted = tally.add(&Source::whole(View::of_json(&body.0)), 1).is_ok()
        && extract(&mut |owned| tally.add(owned, -1));
    !is_counted || tally.has_lost_any()
}

fn has_empty_item(json: &Value) -> bool {
    let is_empty = |item: &Value| item.as_object().is_some_and(Map::is_empty);
    match json {
        Value::Object(entries) => entries.values().any(has_empty_item),
        Value::Array(items) => items
            .iter()
            .any(|item| is_empty(item) || has_empty_item(item)),
        _ => false,
    }
}

/// The fields that lead to a `{}`, as a tree. The items of a list share one node.
#[derive(Default)]
struct Tally<'a> {
    /// How many more values the body has here than the manager owns.
    lost: isize,
    fields: HashMap<&'a str, Self>,
}

impl<'a> Tally<'a> {
    /// Adds the way to each `{}` in the value, and tells whether there is one.
    fn mark(&mut self, json: &'a Value) -> bool {
        let mut is_found = false;
        match json {
            Value::Object(entries) if entries.is_empty() => return true,
            Value::Object(entries) => {
                for (name, entry) in entries {
                    let known = self.fields.remove(name.as_str());
                    let is_known = known.is_some();
                    let mut field = known.unwrap_or_default();
                    if field.mark(entry) || is_known {
                        self.fields.insert(name, field);
                        is_found = true;
                    }
                }
            }
            Value::Array(items) => items.iter().for_each(|item| is_found |= self.mark(item)),
            _ => {}
        }
        is_found
    }

    /// Counts each value that is on a marked way as `amount`. The rest is not read.
    fn add(&mut self, value: &Source<'_>, amount: isize) -> Result<(), Error> {
        match value.view {
            View::List(_) => value.items(&mut |item| self.add(item, amount)),
            view if view.is_object() => {
                value.entries(&mut |name, entry| match self.fields.get_mut(name.text) {
                    Some(field) if !entry.is_unset() => {
                        field.lost += amount;
                        field.add(entry, amount)
                    }
                    _ => Ok(()),
                })
            }
            _ => Ok(()),
        }
    }

    fn has_lost_any(&self) -> bool {
        self.lost > 0 || self.fields.values().any(Self::has_lost_any)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_empty_object_needs_a_second_apply_if_it_was_lost_or_is_an_item() {
        let two = json!({"l": [{"e": {}}, {"e": {}}], "n": 1});
        let one = json!({"l": [{"e": {}}, {"e": null}], "n": 1});
        let mixed = json!({"l": [{"e": {}}, {"e": {"n": 1}}]});
        for (sent, is_new, owned, expected) in [
            (&two, false, Some(&two), false),
            (&two, false, Some(&mixed), false),
            (&two, false, Some(&one), true),
            (&two, false, Some(&json!({"n": 1})), true),
            (&two, false, None, true),
            (&two, true, Some(&one), false),
            (&mixed, false, Some(&one), true),
            (&json!({"l": [], "n": 1}), false, None, false),
            (&json!({"l": [{}]}), true, None, true),
        ] {
            let found = may_take_two_applies(&Body(sent.clone()), is_new, |take| {
                owned.is_some_and(|owned| take(&Source::whole(View::of_json(owned))).is_ok())
            });
            assert_eq!(found, expected, "{sent} {is_new} {owned:?}");
        }
    }
}
