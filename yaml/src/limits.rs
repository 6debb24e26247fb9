//! What keeps a small text from taking all the memory or the stack.

use serde_json::Value;

use super::Error;

/// Far above any real bundle: the server refuses a single object of more than 3 MiB.
pub const MAX_BYTES: usize = 64 << 20;
/// The same as serde_json's limit. A nested property of a schema takes two levels.
pub(super) const MAX_DEPTH: usize = 128;
const MAX_COPIED_NODES: usize = 1_000_000;

/// Fails if a text of this length is above [`MAX_BYTES`].
pub fn check_size(bytes: usize) -> Result<(), Error> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    Err(Error {
        line: None,
        cause: format!(
            "it is larger than the limit of {} MiB; split it",
            MAX_BYTES >> 20
        ),
    })
}

pub(super) fn too_deep() -> String {
    format!("it is nested deeper than the limit of {MAX_DEPTH} levels")
}

/// How much has been copied into anchors and out of them.
#[derive(Default)]
pub(super) struct Expansion {
    nodes: usize,
    bytes: usize,
}

impl Expansion {
    /// Counts a value that is to stand inside `depth` containers.
    pub fn count_value(&mut self, value: &Value, depth: usize) -> Result<(), String> {
        self.count_node(value.as_str().map_or(0, str::len))?;
        match value {
            Value::Array(_) | Value::Object(_) if depth >= MAX_DEPTH => Err(too_deep()),
            Value::Array(items) => items
                .iter()
                .try_for_each(|item| self.count_value(item, depth + 1)),
            Value::Object(entries) => entries.iter().try_for_each(|(key, value)| {
                self.bytes += key.len();
                self.count_value(value, depth + 1)
            }),
            _ => Ok(()),
        }
    }

    pub fn count_node(&mut self, bytes: usize) -> Result<(), String> {
        self.nodes += 1;
        self.bytes += bytes;
        let limit = if self.nodes > MAX_COPIED_NODES {
            format!("{MAX_COPIED_NODES} nodes")
        } else if self.bytes > MAX_BYTES {
            format!("{} MiB", MAX_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(format!(
            "its anchors and aliases expand past the limit of {limit}"
        ))
    }
}
