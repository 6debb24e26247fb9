#![doc = needs!("yaml")]
//! Reading manifests as kubectl does.
//!
//! That is YAML 1.1, in which `yes` is true and `0400` is octal, or JSON.
//!
//! ```
//! use kube_apply::api::core::v1::SecretVolumeSourceApply;
//!
//! let volume: SecretVolumeSourceApply = kube_apply::yaml::from_str("defaultMode: 0400")?;
//! assert_eq!(volume.default_mode, Some(0o400));
//! # Ok::<(), kube_apply::yaml::Error>(())
//! ```

use std::fmt::{self, Display, Formatter};

use kube_apply_yaml::{self as reader, Document, NonFinite};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::value::Secrecy;

#[doc = needs!("yaml")]
/// Reads a text that holds one document, beside any number of empty ones.
///
/// A `List` is read as it stands; [`documents`] opens it.
///
/// # Errors
///
/// If the text is not YAML or JSON, has no document or several, or does not fit `T`.
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    match read(text)?.as_slice() {
        [document] => decode(document),
        [] => Err(Error("expected one document, found none".to_owned())),
        [_, second, ..] => Err(Error(format!(
            "line {}: expected one document, found a second; `yaml::documents` reads several",
            second.line
        ))),
    }
}

#[doc = needs!("yaml")]
/// Reads every document, in order. Empty ones are passed over, and a `List` gives its items.
///
/// ```
/// let text = "kind: Namespace\n---\n---\nkind: List\nitems: [{kind: Pod}, {kind: Service}]";
/// let manifests: Vec<serde_json::Value> = kube_apply::yaml::documents(text)?;
/// assert_eq!(manifests.len(), 3);
/// # Ok::<(), kube_apply::yaml::Error>(())
/// ```
///
/// # Errors
///
/// If the text is not YAML or JSON, or a document does not fit `T`.
pub fn documents<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, Error> {
    let objects = read(text)?.into_iter().flat_map(Document::into_objects);
    objects.map(|object| decode(&object)).collect()
}

#[doc = needs!("yaml")]
/// A text that cannot be read, or does not fit the type that was asked for.
///
/// The message names the line or the path, and never shows a Secret's value.
#[derive(Clone, Debug)]
pub struct Error(String);

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

fn read(text: &str) -> Result<Vec<Document>, Error> {
    reader::read(text, NonFinite::Refuse).map_err(|error| Error(error.to_string()))
}

fn decode<T: DeserializeOwned>(document: &Document) -> Result<T, Error> {
    document.deserialize().map_err(|(outer_path, error)| {
        let message = error.to_string();
        // An apply type starts its message with the rest of the path.
        let (inner_path, cause) = match message.split_once(": ") {
            Some(parts) if message.starts_with(['.', '[']) => parts,
            _ => ("", message.as_str()),
        };
        let path = outer_path + inner_path;
        let separator = if path.is_empty() { "" } else { ": " };
        let cause = match holds_a_secret(&document.value) {
            true => without_the_value(cause, !inner_path.is_empty()),
            false => cause,
        };
        let line = document.line;
        Error(format!(
            "the document at line {line}: {path}{separator}{cause}"
        ))
    })
}

fn holds_a_secret(document: &Value) -> bool {
    // With no kind, only the type that was asked for knows whether this is a Secret.
    let secrecy = match document["kind"] {
        Value::String(_) => Secrecy::Public,
        _ => Secrecy::InSecret,
    };
    let mut redacted = document.clone();
    secrecy.redact(&mut redacted);
    redacted != *document
}

/// Most types quote the value that they refuse, so this keeps only words that are known not to.
fn without_the_value(cause: &str, is_from_an_apply_type: bool) -> &str {
    let starts_with = |words| cause.starts_with(words);
    if starts_with("unknown field")
        || starts_with("missing field")
        || (is_from_an_apply_type && starts_with("expected "))
    {
        return cause;
    }
    // serde writes the value first, as in "invalid type: integer `1234`, expected a string".
    match cause.rfind(", expected ") {
        Some(comma) => &cause[comma + ", ".len()..],
        None => "the type refuses this value, which is not shown because it may be a Secret's",
    }
}
