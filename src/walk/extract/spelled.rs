//! A short cut for keyed lists: spelling each live key as the server does is far cheaper than parsing
//! each recorded one. It answers only where parsing would give the same.

use foldhash::{HashMap, HashMapExt};

use crate::fields::{FieldSet, spell_item_key};
use crate::value::{List, Node};

/// The owned items in the live order, each with its key and its set.
///
/// `None` unless every key in `owned` is the spelling of exactly one item.
pub(super) fn match_all<'a>(
    list: &'a dyn List,
    owned: FieldSet<'a>,
    names: &[&str],
) -> Option<Vec<(Node<'a>, &'a str, FieldSet<'a>)>> {
    let mut unmatched = HashMap::with_capacity(owned.len());
    for child in owned.children() {
        let (key, set) = child.ok()?;
        unmatched.insert(key, Some((key, set)));
    }
    let mut matches = Vec::with_capacity(unmatched.len());
    let mut spelling = String::with_capacity(64);
    for node in list.items() {
        spell_item_key(node.view().ok()?, names, &mut spelling)?;
        if let Some(recorded) = unmatched.get_mut(spelling.as_str()) {
            let (key, set) = recorded.take()?;
            matches.push((node, key, set));
        }
    }
    (matches.len() == unmatched.len()).then_some(matches)
}
