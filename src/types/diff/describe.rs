//! The lines that tell a person about one change. They go on where the server's path ends.
//!
//! The values come in whole, so that a change of a Secret's value is seen, and are hidden as they are printed.

use foldhash::HashSet;
use serde_json::{Map, Value};

use super::align::{self, Pair};
use super::text;
use crate::value::{AsNode, Canonical, Secrecy, View};

/// A list or an object with at most this many entries can be shown whole.
const FEW_ENTRIES: usize = 3;
/// The same for the bytes of each string in it.
const SHORT_STRING: usize = 40;
/// Moves beyond these are only counted.
const MAX_MOVES: usize = 5;

/// Adds the lines for the value at `path`, which one side may lack. Equal values have none.
pub(super) fn values(
    path: &str,
    [old, new]: [Option<&Value>; 2],
    secrecy: Secrecy,
    out: &mut Vec<String>,
) {
    let secrecy = (old.into_iter().chain(new)).fold(secrecy, |secrecy, side| {
        secrecy.of_value(View::of_json(side))
    });
    let shown = |value: &Value| secrecy.redacted(value.clone());
    let (old, new) = match (old, new) {
        (Some(old), Some(new)) if is_same(old, new) => return,
        (Some(old), Some(new)) => (old, new),
        (Some(old), None) => return out.push(format!("- {path}: {}", shown(old))),
        (None, Some(new)) => return out.push(format!("+ {path}: {}", shown(new))),
        (None, None) => return out.push(format!("? {path}")),
    };
    let is_open = !secrecy.hides(View::of_json(old)) && !is_simple(old, new);
    match (old, new) {
        (Value::Object(old), Value::Object(new)) if is_open => {
            objects(path, old, new, secrecy, out)
        }
        (Value::Array(old), Value::Array(new)) if is_open => lists(path, old, new, secrecy, out),
        (Value::String(old), Value::String(new)) if is_open => text::describe(path, old, new, out),
        _ => out.push(format!("~ {path}: {} -> {}", shown(old), shown(new))),
    }
}

/// Adds the line for a keyed list whose items have a new order. Their own changes are told apart from it.
pub(super) fn order(path: &str, old: &[String], new: &[String], out: &mut Vec<String>) {
    let [old_keys, new_keys] = align::numbered(old, new);
    let shared = |keys: &[usize], others: &[usize]| {
        let mut is_unseen = vec![false; align::bound(keys, others)];
        others.iter().for_each(|&key| is_unseen[key] = true);
        let positions = (0..keys.len()).filter(|&at| std::mem::take(&mut is_unseen[keys[at]]));
        positions
            .map(|at| (at, keys[at]))
            .unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let ((from, old_keys), (to, new_keys)) =
        (shared(&old_keys, &new_keys), shared(&new_keys, &old_keys));
    let moved = moved(&old_keys, &new_keys, &align::gaps(&old_keys, &new_keys));
    let moved: Vec<_> = moved
        .into_iter()
        .map(|(old, new)| (from[old], to[new]))
        .collect();
    moves(path, &moved, &|to| new[to].clone(), out);
}

fn is_same(old: &Value, new: &Value) -> bool {
    old.as_node().same_as(&new.as_node())
}

/// Whether two small lists or objects have nothing in common, so that going into them would save nothing.
fn is_simple(old: &Value, new: &Value) -> bool {
    let is_short = |value: &Value| match value {
        Value::String(text) => text.len() <= SHORT_STRING && !text.contains('\n'),
        other => !other.is_array() && !other.is_object(),
    };
    let is_small = |value: &Value| match value {
        Value::Array(items) => items.len() <= FEW_ENTRIES && items.iter().all(is_short),
        Value::Object(entries) => entries.len() <= FEW_ENTRIES && entries.values().all(is_short),
        _ => false,
    };
    is_small(old) && is_small(new) && likeness(old, new) == 0
}

fn likeness(old: &Value, new: &Value) -> usize {
    match (old, new) {
        (Value::String(old), Value::String(new)) => text::likeness(old, new),
        (Value::Object(old), Value::Object(new)) => {
            let entries = old.iter();
            entries
                .filter(|&(name, value)| new.get(name) == Some(value))
                .count()
        }
        (Value::Array(old), Value::Array(new)) => {
            let start = || new.iter().take(FEW_ENTRIES);
            let items = old.iter().take(FEW_ENTRIES);
            items
                .filter(|&item| start().any(|other| other == item))
                .count()
        }
        _ => 0,
    }
}

fn objects(
    path: &str,
    old: &Map<String, Value>,
    new: &Map<String, Value>,
    secrecy: Secrecy,
    out: &mut Vec<String>,
) {
    let added = new.keys().filter(|name| !old.contains_key(*name));
    for name in old.keys().chain(added) {
        let path = format!("{path}.{}", text::escaped(name));
        values(
            &path,
            [old.get(name), new.get(name)],
            secrecy.of_entry(name),
            out,
        );
    }
}

/// Items are known by their names if all have one of their own, and otherwise by all that they hold.
fn lists(path: &str, old: &[Value], new: &[Value], secrecy: Secrecy, out: &mut Vec<String>) {
    let are_named = has_names(old) && has_names(new);
    let [old_keys, new_keys] = [old, new].map(|items| {
        let keys = items
            .iter()
            .map(|item| if are_named { &item["name"] } else { item });
        keys.map(|key| Canonical::of(View::of_json(key)).ok())
            .collect::<Vec<_>>()
    });
    let [old_keys, new_keys] = align::numbered(&old_keys, &new_keys);
    let step = |items: &[Value], at: usize| match are_named {
        true => format!("[name={}]", items[at]["name"]),
        false => format!("[{at}]"),
    };
    let gaps = align::gaps(&old_keys, &new_keys);
    let moved = moved(&old_keys, &new_keys, &gaps);
    let label = |to| {
        if are_named {
            step(new, to)
        } else {
            "an item".to_owned()
        }
    };
    moves(path, &moved, &label, out);

    let both = |(from, to): Pair| (Some(from), Some(to));
    let (moved_from, moved_to): (HashSet<_>, HashSet<_>) = moved.iter().copied().unzip();
    let mut pairs = Vec::new();
    let mut at = (0, 0);
    for gap in gaps {
        pairs.extend((at.0..gap.old.start).zip(at.1..).map(both));
        at = (gap.old.end, gap.new.end);
        let removed: Vec<_> = gap.old.filter(|from| !moved_from.contains(from)).collect();
        let added: Vec<_> = gap.new.filter(|to| !moved_to.contains(to)).collect();
        pairs.extend(align::pair(&removed, &added, &|from, to| {
            likeness(&old[from], &new[to])
        }));
    }
    pairs.extend((at.0..old.len()).zip(at.1..).chain(moved).map(both));
    for (from, to) in pairs {
        let step = (to.map(|to| step(new, to))).or_else(|| from.map(|from| step(old, from)));
        let sides = [from.map(|from| &old[from]), to.map(|to| &new[to])];
        values(
            &format!("{path}{}", step.unwrap_or_default()),
            sides,
            secrecy,
            out,
        );
    }
}

fn has_names(items: &[Value]) -> bool {
    let mut seen = HashSet::default();
    let mut names = items.iter().map(|item| item["name"].as_str());
    names.all(|name| name.is_some_and(|name| seen.insert(name)))
}

/// The items that leave one gap and enter another.
fn moved(old: &[usize], new: &[usize], gaps: &[align::Gap]) -> Vec<Pair> {
    let mut removed = vec![Vec::new(); align::bound(old, new)];
    for gap in gaps.iter().rev() {
        for from in gap.old.clone().rev() {
            removed[old[from]].push(from);
        }
    }
    let mut moved = Vec::new();
    for gap in gaps {
        for to in gap.new.clone() {
            moved.extend(removed[new[to]].pop().map(|from| (from, to)));
        }
    }
    moved
}

fn moves(path: &str, moved: &[Pair], label: &dyn Fn(usize) -> String, out: &mut Vec<String>) {
    let told = moved.iter().take(MAX_MOVES);
    let mut told: Vec<_> = told
        .map(|&(from, to)| format!("{} from {from} to {to}", label(to)))
        .collect();
    if moved.len() > MAX_MOVES {
        told.push(format!("and {} more", moved.len() - MAX_MOVES));
    }
    if !told.is_empty() {
        out.push(format!("~ {path}: moved {}", told.join(", ")));
    }
}
