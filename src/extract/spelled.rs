//! A short cut for keyed lists: spelling each live key as the server does is far cheaper than parsing
//! each recorded one. It answers only where parsing would give the same.

use std::fmt::Write;

use foldhash::{HashMap, HashMapExt};

use crate::fields::FieldSet;
use crate::reflect::{EXACT_IN_F64, List, Node, Scalar, Table, View};

/// The owned items in the live order, each with its key and its set.
///
/// `None` unless every key in `owned` is the spelling of exactly one item.
pub(super) fn match_all<'a>(
    list: &'a dyn List,
    owned: FieldSet<'a>,
    names: &[&str],
    table: Option<&Table>,
) -> Option<Vec<(Node<'a>, &'a str, FieldSet<'a>)>> {
    let mut unmatched = HashMap::with_capacity(owned.len());
    for child in owned.children() {
        let (key, set) = child.ok()?;
        unmatched.insert(key, Some((key, set)));
    }
    let (mut matches, mut spelling) = (
        Vec::with_capacity(unmatched.len()),
        String::with_capacity(64),
    );
    for node in list.items() {
        spell(node.view().ok()?, names, table, &mut spelling)?;
        if let Some(recorded) = unmatched.get_mut(spelling.as_str()) {
            let (key, set) = recorded.take()?;
            matches.push((node, key, set));
        }
    }
    (matches.len() == unmatched.len()).then_some(matches)
}

/// `None` for a key that the server might escape, round or complete.
fn spell(
    item: View<'_>,
    names: &[&str],
    table: Option<&Table>,
    spelling: &mut String,
) -> Option<()> {
    spelling.clear();
    spelling.push_str("k:");
    for (index, name) in names.iter().enumerate() {
        spelling.push_str(if index == 0 { "{\"" } else { ",\"" });
        spelling.push_str(name);
        spelling.push_str("\":");
        let entry = item.entry(name)?;
        match entry.node.view().ok()? {
            View::Str(text) => spell_text(text, spelling)?,
            View::Int(number) if number.unsigned_abs() <= EXACT_IN_F64 => {
                write!(spelling, "{number}").ok()?
            }
            View::Uint(number) if number <= EXACT_IN_F64 => write!(spelling, "{number}").ok()?,
            View::Absent => match entry.key_default(table, name)? {
                Scalar::Str(text) => spell_text(&text, spelling)?,
                _ => return None,
            },
            _ => return None,
        }
    }
    spelling.push('}');
    Some(())
}

fn spell_text(text: &str, spelling: &mut String) -> Option<()> {
    // With no early exit, the compiler checks many bytes at a time.
    let needs_escapes = text.bytes().fold(false, |found, byte| {
        found | matches!(byte, b'"' | b'\\' | ..b' ')
    });
    spelling.push('"');
    spelling.push_str(text);
    spelling.push('"');
    (!needs_escapes).then_some(())
}
