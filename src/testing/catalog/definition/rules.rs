//! Checking the fields of a schema's validation rules. Their CEL is not compiled.

use serde_json::Value;

use super::faults::Faults;
use crate::testing::json::{Place, text};

const REASONS: [&str; 4] = [
    "FieldValueDuplicate",
    "FieldValueForbidden",
    "FieldValueInvalid",
    "FieldValueRequired",
];

pub(super) fn check(rules: &[Value], node: &Value, list: &Place<'_>, faults: &mut Faults) {
    let is_blank = |text: &str| !text.is_empty() && text.trim().is_empty();
    let has_lines = |text: &str| text.trim().contains(['\n', '\r']);
    for (index, rule) in rules.iter().enumerate() {
        let place = list.item(index);
        let [expression, message, path] =
            ["rule", "message", "fieldPath"].map(|field| text(&rule[field]));
        if expression.trim().is_empty() {
            faults.required(place.field("rule"), "rule is not specified");
        } else if is_blank(message) || has_lines(message) {
            faults.invalid(
                place.field("message"),
                message,
                "must be one line that is not blank",
            );
        } else if message.is_empty() && has_lines(expression) {
            faults.required(
                place.field("message"),
                "must be specified if rule contains line breaks",
            );
        }
        if is_blank(text(&rule["messageExpression"])) {
            faults.required(
                place.field("messageExpression"),
                "must be non-empty if specified",
            );
        }
        if !rule["reason"].is_null() {
            faults.check_among(place.field("reason"), &rule["reason"], &REASONS);
        }
        // A path with an escape passes unread.
        if !path.contains('\\') && schema_at(node, path).is_none() {
            faults.invalid(place.field("fieldPath"), path, "must be a valid path");
        }
    }
}

/// The schema of the field at a path such as `.spec.labels['a.b']`.
pub(super) fn schema_at<'s>(mut node: &'s Value, mut path: &str) -> Option<&'s Value> {
    while !path.is_empty() {
        let name;
        (name, path) = match path.strip_prefix('.') {
            Some(rest) => rest.split_at(rest.find(['.', '[', ']']).unwrap_or(rest.len())),
            None => path.strip_prefix("['")?.split_once("']")?,
        };
        node = match node.get("properties") {
            Some(properties) => properties.get(name)?,
            None => node.get("additionalProperties")?,
        };
    }
    Some(node)
}
