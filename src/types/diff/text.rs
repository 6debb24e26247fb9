//! How two strings differ: line by line, and within a long line word by word.

use std::fmt::Write;
use std::ops::Range;

use serde_json::Value;

use super::align::{self, Gap};

use crate::schema::names::cut_to;

/// A line of at most this many bytes is shown whole.
const SHORT_LINE: usize = 120;
/// The bytes that are shown on each side of a change in a longer line.
const CONTEXT: usize = 30;

/// Adds the lines that tell how the string at `path` changed.
pub(super) fn describe(path: &str, old: &str, new: &str, out: &mut Vec<String>) {
    if [old, new].iter().any(|text| text.lines().nth(1).is_some()) {
        out.push(format!("~ {path}:"));
        return describe_lines(old, new, out);
    }
    for [old, new] in excerpts(old, new) {
        out.push(format!(
            "~ {path}: {} -> {}",
            Value::from(old),
            Value::from(new)
        ));
    }
}

fn describe_lines(old: &str, new: &str, out: &mut Vec<String>) {
    let [old, new] = [old, new].map(|text| text.split('\n').collect::<Vec<_>>());
    let line =
        |sign, index: usize, text: &str| format!("  {sign} {}: {}", index + 1, escaped(text));
    let [old_lines, new_lines] = align::numbered(&old, &new);
    for gap in align::gaps(&old_lines, &new_lines) {
        let [removed, added] = [gap.old, gap.new].map(Vec::from_iter);
        let mut additions = Vec::new();
        for pair in align::pair(&removed, &added, &|from, to| likeness(old[from], new[to])) {
            if let (Some(from), Some(to)) = pair {
                for [before, after] in excerpts(old[from], new[to]) {
                    out.push(line('-', from, &before));
                    additions.push(line('+', to, &after));
                }
            } else {
                out.extend(pair.0.map(|from| line('-', from, old[from])));
                additions.extend(pair.1.map(|to| line('+', to, new[to])));
            }
        }
        out.append(&mut additions);
    }
}

/// The parts of two lines that differ, or both lines whole if that is no longer.
fn excerpts(old: &str, new: &str) -> Vec<[String; 2]> {
    let whole = || vec![[old.to_owned(), new.to_owned()]];
    if old.len().max(new.len()) <= SHORT_LINE {
        return whole();
    }
    let parts: Vec<_> = changed_bytes(old, new)
        .into_iter()
        .map(|gap| [excerpt(old, gap.old), excerpt(new, gap.new)])
        .collect();
    let length: usize = parts.iter().flatten().map(String::len).sum();
    if length < old.len() + new.len() {
        parts
    } else {
        whole()
    }
}

/// Changes that are close to each other are one.
fn changed_bytes(old: &str, new: &str) -> Vec<Gap> {
    let [old_words, new_words] = [old, new].map(words);
    let [old_starts, new_starts] = [&old_words, &new_words].map(|words| {
        let mut starts = vec![0];
        for word in words {
            starts.push(starts[starts.len() - 1] + word.len());
        }
        starts
    });
    let mut changes: Vec<Gap> = Vec::new();
    let [old_words, new_words] = align::numbered(&old_words, &new_words);
    for gap in align::gaps(&old_words, &new_words) {
        let before = old_starts[gap.old.start]..old_starts[gap.old.end];
        let after = new_starts[gap.new.start]..new_starts[gap.new.end];
        match changes.last_mut() {
            Some(last) if before.start - last.old.end <= 2 * CONTEXT => {
                (last.old.end, last.new.end) = (before.end, after.end);
            }
            _ => changes.push(Gap {
                old: before,
                new: after,
            }),
        }
    }
    changes
}

/// Each word keeps the character that ends it. A very long one, such as base64, is cut into characters.
fn words(line: &str) -> Vec<&str> {
    let words = line.split_inclusive(|char: char| !char.is_alphanumeric());
    words
        .flat_map(|word| word.split_inclusive(move |_| word.len() > 2 * CONTEXT))
        .collect()
}

fn excerpt(line: &str, bytes: Range<usize>) -> String {
    let start = cut_to(line, bytes.start.saturating_sub(CONTEXT)).len();
    let end = cut_to(line, bytes.end + CONTEXT).len();
    let cut = |is_cut| if is_cut { "…" } else { "" };
    [cut(start > 0), &line[start..end], cut(end < line.len())].concat()
}

/// How many bytes are equal at the start and at the end.
pub(super) fn likeness(old: &str, new: &str) -> usize {
    let is_equal = |(old, new): &(u8, u8)| old == new;
    let head = old.bytes().zip(new.bytes()).take_while(is_equal).count();
    let backwards = old.bytes().rev().zip(new.bytes().rev());
    let tail = backwards
        .take(old.len().min(new.len()) - head)
        .take_while(is_equal);
    head + tail.count()
}

/// With no character that would break the line or steer a terminal.
pub(super) fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for char in text.chars() {
        if char.is_control() && char != '\t' {
            _ = write!(escaped, "{}", char.escape_debug());
        } else {
            escaped.push(char);
        }
    }
    escaped
}
