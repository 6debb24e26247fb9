//! What the server makes of how a JSON body is spelled, which parsing it hides.

use serde_json::Value;

use crate::value::flow_yaml::is_unsafe_in_yaml;

/// How far YAML looks ahead for the colon after a key.
const LONGEST_YAML_KEY: usize = 1024;

/// Whether valid JSON has a key twice in one object.
pub(super) fn repeats_a_key(text: &str, parsed: &Value) -> bool {
    strings(text).filter(|(_, is_key)| *is_key).count() > count_keys(parsed)
}

/// Whether valid JSON means something else, or nothing, as YAML.
pub(super) fn differs_as_yaml(text: &str) -> bool {
    strings(text).any(|(string, is_key)| {
        let has_foreign_escape = || {
            let mut pieces = string.split(r"\\");
            pieces.any(|piece| piece.contains(r"\/") || has_surrogate(piece))
        };
        (is_key && string.chars().count() + 2 > LONGEST_YAML_KEY)
            || string.contains(is_unsafe_in_yaml)
            || (string.contains('\\') && has_foreign_escape())
    })
}

fn has_surrogate(piece: &str) -> bool {
    let mut escapes = piece.split(r"\u").skip(1);
    escapes.any(|rest| {
        let code = rest
            .get(..4)
            .and_then(|code| u32::from_str_radix(code, 16).ok());
        code.and_then(char::from_u32).is_none()
    })
}

/// Each string as it stands between its quotes, and whether it is a key.
fn strings(mut text: &str) -> impl Iterator<Item = (&str, bool)> {
    std::iter::from_fn(move || {
        let start = text.bytes().position(|byte| byte == b'"')? + 1;
        let mut is_escaped = false;
        let length = text[start..].bytes().position(|byte| {
            let is_end = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        })?;
        let string = &text[start..start + length];
        text = &text[start + length + 1..];
        Some((string, text.trim_ascii_start().starts_with(':')))
    })
}

fn count_keys(json: &Value) -> usize {
    match json {
        Value::Object(entries) => entries.len() + entries.values().map(count_keys).sum::<usize>(),
        Value::Array(items) => items.iter().map(count_keys).sum(),
        _ => 0,
    }
}
