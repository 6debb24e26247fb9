//! How large an object is in etcd, which no dry run checks.

use serde_json::Value;

use crate::schema::Kind;

/// etcd's default limit is 1.5 MiB, for a request that holds a little more than the object.
const MAX_STORED_BYTES: usize = (3 << 19) - (16 << 10);
/// The bytes of `"f:":{},` around a name in `fieldsV1`.
const FIELD_MARKUP: usize = 8;
/// What the key of a list's item is taken to need at most.
const MAX_ITEM_KEY: usize = 256;

/// `object` is the answer of a dry run, or a body, for which an entry is added.
pub(super) fn is_too_large(kind: &Kind<'_>, object: &Value) -> bool {
    let stored = match kind.is_built_in() {
        true => protobuf(kind, "", object, Encoding::Plain),
        false => json(object),
    };
    let has_entries = object["metadata"]["managedFields"].is_array();
    stored + if has_entries { 0 } else { entry(object) } > MAX_STORED_BYTES
}

/// How protobuf holds a value.
#[derive(Clone, Copy)]
enum Encoding {
    Plain,
    /// As the bytes that the base64 stands for.
    Bytes,
    Json,
}

/// Each object is counted as a map. A struct stores no names, and they stand for the zero values that it does store.
fn protobuf(kind: &Kind<'_>, name: &str, value: &Value, encoding: Encoding) -> usize {
    let of_entry = |entry: &str| match (name, entry) {
        ("managedFields", "fieldsV1") | ("opaque", "parameters") => Encoding::Json,
        ("", "data") if kind.is("apps", "ControllerRevision") => Encoding::Json,
        ("", "data") if kind.is("", "Secret") => Encoding::Bytes,
        ("", "binaryData") | ("clientConfig" | "spec", "caBundle") => Encoding::Bytes,
        _ => encoding,
    };
    delimited(match (encoding, value) {
        (Encoding::Json, _) => json(value),
        (Encoding::Bytes, Value::String(text)) => text.len().div_ceil(4) * 3,
        (_, Value::String(text)) => text.len(),
        (_, Value::Array(items)) => items
            .iter()
            .map(|item| protobuf(kind, name, item, encoding))
            .sum(),
        (_, Value::Object(entries)) => entries
            .iter()
            .map(|(key, value)| {
                delimited(delimited(key.len()) + protobuf(kind, key, value, of_entry(key)))
            })
            .sum(),
        (_, scalar) => json(scalar),
    })
}

/// With a tag and a length before them.
fn delimited(bytes: usize) -> usize {
    2 + bytes.max(1).ilog2() as usize / 7 + bytes
}

/// As Go writes it, with an escape of six bytes for each character of markup.
fn json(value: &Value) -> usize {
    let bytes = |char: char| match char {
        '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => 6,
        other => other.len_utf8(),
    };
    value.to_string().chars().map(bytes).sum()
}

/// The `fieldsV1` of a manager that applies this value, if every list were keyed.
fn entry(value: &Value) -> usize {
    let field = |name: usize, value| FIELD_MARKUP + name + entry(value);
    match value {
        Value::Object(entries) => entries
            .iter()
            .map(|(name, value)| field(name.len(), value))
            .sum(),
        Value::Array(items) => items
            .iter()
            .map(|item| field(json(item).min(MAX_ITEM_KEY), item))
            .sum(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::target;

    #[test]
    fn each_kind_is_measured_as_it_is_stored() {
        let (markup, base64) = ("<".repeat(300_000), "A".repeat(1_800_000));
        let entries = json!({"managedFields": [{"fieldsV1": {&markup: {}}}]});
        let long_keys = Value::from_iter((0..4000).map(|key| (format!("{key:k>250}"), "")));
        for (index, (kind, object, expected)) in [
            ("v1 ConfigMap", json!({"data": {"a": markup}}), false),
            ("example.com/v1 Rule", json!({"data": {"a": markup}}), true),
            (
                "apps/v1 ControllerRevision",
                json!({"data": {"a": markup}}),
                true,
            ),
            ("v1 ConfigMap", json!({"metadata": entries}), true),
            ("v1 Secret", json!({"data": {"a": base64}}), false),
            ("v1 ConfigMap", json!({"binaryData": {"a": base64}}), false),
            ("v1 ConfigMap", json!({"data": {"a": base64}}), true),
            ("v1 ConfigMap", json!({"data": long_keys}), true),
        ]
        .into_iter()
        .enumerate()
        {
            assert_eq!(
                is_too_large(target(kind).kind, &object),
                expected,
                "{index}: {kind}"
            );
        }
    }
}
