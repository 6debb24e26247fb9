//! Cuts a refusal into its causes, by the punctuation that Kubernetes' libraries write.
//!
//! A cut too many only adds a cause that must count too, so in doubt the text is cut.

use crate::fields::path::unquote;

/// The types of field error that a CRD's rule can have, and that words of its author follow.
const WORDED_TYPES: [&str; 3] = ["Invalid value", "Forbidden", "Required value"];
/// The others.
const FIXED_TYPES: [&str; 6] = [
    "Unsupported value",
    "Duplicate value",
    "Not found",
    "Too long",
    "Too many",
    "Internal error",
];

/// The author's words in a field error such as `Invalid value: "a": words`. `None` if it has none.
pub(super) fn own_words(message: &str) -> Option<&str> {
    match message.split_once(": ")? {
        ("Invalid value", rest) => after_value(rest),
        (type_, words) => WORDED_TYPES.contains(&type_).then_some(words),
    }
}

/// The words of each cause in a webhook's message. A field error with no words of its own gives `""`.
pub(super) fn of_webhook(message: &str) -> Vec<&str> {
    let message = message.trim();
    let listed = match after_heading(message) {
        // Only field errors follow that heading, so any other comma is within one of them.
        Some(errors) => {
            let errors = errors
                .strip_prefix('[')
                .and_then(|list| list.strip_suffix(']'))
                .unwrap_or(errors);
            split(errors, ", ", |rest| after_path(rest).is_some())
        }
        None => list_items(message).unwrap_or_else(|| vec![message]),
    };
    let lines = listed
        .into_iter()
        .flat_map(|cause| split(cause, "\n", |_| true));
    let causes = lines
        .flat_map(|line| split(line, "; ", |_| true))
        .map(str::trim);
    let causes = causes.filter(|cause| !cause.is_empty());
    causes
        .map(|cause| match without_field(cause) {
            Some(error) => own_words(error).unwrap_or_default(),
            None => cause,
        })
        .collect()
}

/// What follows `Kind "name" is invalid: `.
fn after_heading(message: &str) -> Option<&str> {
    let (_name, rest) = unquote(message.split_once(' ')?.1)?;
    match rest.strip_prefix(" is invalid")? {
        "" => Some(""),
        rest => rest.strip_prefix(": "),
    }
}

/// The items of `[a, b]`, and the text on each side of it.
fn list_items(message: &str) -> Option<Vec<&str>> {
    let mut starts = message.match_indices('[').map(|(at, _)| at);
    let start = starts.find(|&at| {
        let before = &message[..at];
        before.is_empty() || (before.ends_with(' ') && !before.ends_with(" value: "))
    })?;
    let rest = &message[start + 1..];
    let (list, after) = rest.rsplit_once(']').unwrap_or((rest, ""));
    let mut items = split(list, ", ", |_| true);
    if items.len() == 1 && (start > 0 || !after.is_empty()) {
        return None;
    }
    items.extend([message[..start].trim_end_matches([' ', ':']), after]);
    Some(items)
}

/// A field error from its type on, if the text starts with one, with or without a path.
fn without_field(text: &str) -> Option<&str> {
    let has_type = |text: &&str| {
        let mut types = WORDED_TYPES.iter().chain(&FIXED_TYPES);
        types.any(|type_| {
            let rest = text.strip_prefix(type_);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([':', ',']))
        })
    };
    Some(text)
        .filter(has_type)
        .or(after_path(text).filter(has_type))
}

/// What follows `spec.size: `.
fn after_path(text: &str) -> Option<&str> {
    let (path, rest) = text.split_once(' ')?;
    path.ends_with(':').then_some(rest)
}

/// Cuts at each separator outside quotes where `starts_cause` holds for what follows.
fn split<'a>(text: &'a str, separator: &str, starts_cause: impl Fn(&str) -> bool) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let (mut part, mut rest) = (text, text);
    while !rest.is_empty() {
        match rest
            .strip_prefix(separator)
            .filter(|after| starts_cause(after))
        {
            Some(after) => {
                parts.push(&part[..part.len() - rest.len()]);
                (part, rest) = (after, after);
            }
            None => rest = after_token(rest),
        }
    }
    parts.push(part);
    parts
}

/// Passes over a quoted string, or else one character.
fn after_token(text: &str) -> &str {
    unquote(text).map_or(text.strip_prefix(|_| true).unwrap_or(text), |(_, after)| {
        after
    })
}

/// What follows `value: `, where the value is JSON or in Go's syntax. The server can leave the value out.
fn after_value(text: &str) -> Option<&str> {
    let mut depth = 0_usize;
    let mut rest = text;
    while let Some(char) = rest.chars().next() {
        match char {
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth = depth.saturating_sub(1),
            ':' if depth == 0 => return Some(rest[1..].trim_start()),
            ' ' if depth == 0 => return Some(text),
            _ => {}
        }
        rest = after_token(rest);
    }
    text.chars().all(char::is_alphabetic).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_webhooks_message_is_cut_into_the_words_of_its_causes() {
        for (message, expected) in [
            ("a, b", &["a, b"][..]),
            ("a\nb; c", &["a", "b", "c"]),
            ("[a, b]", &["a", "b"]),
            ("[a]", &["a"]),
            ("[rule] a", &["[rule] a"]),
            ("busy: [a, b] now", &["a", "b", "busy", "now"]),
            ("spec.l[0]: Forbidden: a", &["a"]),
            (r#"spec.l: Invalid value: ["x", "y"]: a"#, &["a"]),
            (r#"spec.a: Invalid value: "x; y""#, &[""]),
            (r#"spec.a: Unsupported value: "x": a"#, &[""]),
            (r#"Rule.example.com "web" is invalid"#, &[]),
            (
                r#"Rule "web" is invalid: spec.a: Forbidden: a, b"#,
                &["a, b"],
            ),
            (
                r#"Rule "web" is invalid: [a: Forbidden: a, b, c: Required value, d: Invalid value: "x, e: Forbidden: y": é]"#,
                &["a, b", "", "é"],
            ),
        ] {
            assert_eq!(of_webhook(message), expected, "{message}");
        }
    }
}
