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

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use kube_apply_codegen::yaml::{self as reader, Document, NonFinite};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::value::{Secrecy, View};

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
    document.deserialize().map_err(|(path, cause)| {
        let cause = without_secrets(cause.to_string(), &document.value);
        // An apply type starts its message with the rest of the path.
        let separator = match path.is_empty() || cause.starts_with('.') {
            true => "",
            false => ": ",
        };
        let line = document.line;
        Error(format!(
            "the document at line {line}: {path}{separator}{cause}"
        ))
    })
}

/// Most types quote the value that they refuse.
fn without_secrets(message: String, document: &Value) -> String {
    // The decoder of a `ByteString` names the byte that it stopped at.
    for words in ["Invalid symbol ", "Invalid last symbol "] {
        if let Some((path, _)) = message.split_once(words) {
            return format!("{path}expected base64");
        }
    }
    // With no kind, only the type that is asked for knows whether this is a Secret.
    let secrecy = match document.get("kind") {
        Some(_) => Secrecy::Public,
        None => Secrecy::InSecret,
    };
    let mut spellings = Vec::new();
    spell_secrets(document, secrecy, &mut spellings);
    spellings.retain(|spelling| !spelling.trim().is_empty());
    spellings.sort_by_key(|spelling| Reverse(spelling.len()));
    spellings
        .iter()
        .fold(message, |message, secret| without_word(&message, secret))
}

/// Collects each way in which a message could write a secret value.
fn spell_secrets(value: &Value, secrecy: Secrecy, spellings: &mut Vec<String>) {
    match (value, secrecy.of_object(View::of_json(value))) {
        (Value::Object(entries), secrecy) => {
            for (name, value) in entries {
                spell_secrets(value, secrecy.of_entry(name), spellings);
            }
        }
        (Value::Array(items), secrecy) => {
            for item in items {
                spell_secrets(item, secrecy, spellings);
            }
        }
        (Value::Null, _) | (_, Secrecy::Public | Secrecy::InSecret) => {}
        (Value::String(text), _) => spellings.extend([text.clone(), format!("{text:?}")]),
        (scalar, _) => {
            spellings.push(scalar.to_string());
            spellings.extend(scalar.as_f64().map(|number| number.to_string()));
        }
    }
}

/// Leaves longer words alone: gaps in them would spell out a short secret.
fn without_word(message: &str, word: &str) -> String {
    let mut kept = String::new();
    let mut copied = 0;
    for (start, _) in message.match_indices(word) {
        let end = start + word.len();
        let is_in_a_word = message[..start].ends_with(char::is_alphanumeric)
            || message[end..].starts_with(char::is_alphanumeric);
        if !is_in_a_word {
            kept.extend([&message[copied..start], "***"]);
            copied = end;
        }
    }
    kept + &message[copied..]
}
