//! A short cut for keyed lists: spelling each live key as the server does is far cheaper than parsing
//! each recorded one. It answers only where parsing would give the same.

use foldhash::HashMap;

use crate::fields::{FieldSet, spell_item_key};
use crate::value::{List, Node};

/// Up to this many keys, a search costs less than hashing them.
const FEW_KEYS: usize = 24;

/// The owned items in the live order, each with its key and its set.
///
/// `None` unless every key in `owned` is the spelling of exactly one item.
pub(super) fn match_all<'a>(
    list: &'a dyn List,
    owned: FieldSet<'a>,
    names: &[&str],
) -> Option<Vec<(Node<'a>, &'a str, FieldSet<'a>)>> {
    let mut recorded = Recorded::of(owned)?;
    let mut matches = Vec::with_capacity(recorded.keys.len());
    let mut spelling = String::with_capacity(64);
    let mut next = 0;
    let mut add = |node: Node<'a>| {
        spell_item_key(node.view().ok()?, names, &mut spelling)?;
        if let Some(index) = recorded.position_from(next, &spelling) {
            let (key, unmatched) = &mut recorded.keys[index];
            matches.push((node, *key, unmatched.take()?));
            next = index + 1;
        }
        Some(())
    };
    let is_spelled = list.all(&mut |node| add(node).is_some());
    (is_spelled && matches.len() == recorded.keys.len()).then_some(matches)
}

/// The keys of one list in `fieldsV1`.
struct Recorded<'a> {
    /// Each with its set, until an item takes that.
    keys: Vec<(&'a str, Option<FieldSet<'a>>)>,
    by_key: Option<HashMap<&'a str, usize>>,
}

impl<'a> Recorded<'a> {
    fn of(owned: FieldSet<'a>) -> Option<Self> {
        let mut keys = Vec::with_capacity(owned.len());
        for child in owned.children() {
            let (key, set) = child.ok()?;
            keys.push((key, Some(set)));
        }
        let by_key = (keys.len() > FEW_KEYS).then(|| {
            let indexed = keys.iter().enumerate();
            indexed.map(|(index, (key, _))| (*key, index)).collect()
        });
        Some(Self { keys, by_key })
    }

    /// A search begins at `start`, since neighbours in a list often have neighbouring keys.
    fn position_from(&self, start: usize, spelling: &str) -> Option<usize> {
        match &self.by_key {
            Some(by_key) => by_key.get(spelling).copied(),
            None => (start..self.keys.len())
                .chain(0..start)
                .find(|&index| self.keys[index].0 == spelling),
        }
    }
}
