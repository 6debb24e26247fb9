//! Reads YAML and JSON as kubectl does, for the generator and for kube-apply's feature `yaml`.
//!
//! Use it through `kube_apply::yaml`. No error of this crate quotes the text, which may be a Secret's.

mod document;
mod error;
mod json;
mod limits;
mod scalar;
mod separator;
mod tree;

pub use document::Document;
pub use error::{Error, HELM_HINT};
pub use limits::{MAX_BYTES, check_size};

/// What becomes of `.inf` and `.nan`, which JSON cannot hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NonFinite {
    /// An error, as in kubectl.
    Refuse,
    /// A string, for a reader that sends nothing and passes over most of what it reads.
    KeepAsText,
}

/// The documents of a text that are not empty.
pub fn read(text: &str, non_finite: NonFinite) -> Result<Vec<Document>, Error> {
    limits::check_size(text.len())?;
    // Files that were joined into one each bring their byte order mark.
    let text = text
        .trim_start_matches('\u{feff}')
        .replace("\n\u{feff}", "\n");
    let mut documents = parse(&separator::loosened(&text)?, non_finite)?;
    documents.retain(|document| !document.value.is_null());
    Ok(documents)
}

/// All that the API server reads of a body.
pub struct FirstDocument {
    /// `null` if it is empty.
    pub value: serde_json::Value,
    /// Whether a mapping has a key twice, by a merge or as it is written.
    pub repeats_a_key: bool,
}

/// Reads to the end of the first document, and passes over whatever follows.
pub fn first_document(text: &str) -> Result<FirstDocument, Error> {
    limits::check_size(text.len())?;
    tree::first_document(text.trim_start_matches('\u{feff}'))
}

/// Like kubectl, tries JSON first on what looks like JSON.
fn parse(text: &str, non_finite: NonFinite) -> Result<Vec<Document>, Error> {
    let as_yaml = || tree::documents(text, non_finite).map_err(|error| error.or_helm_hint(text));
    let start = text.trim_start();
    if !start.starts_with(['{', '[']) || start.starts_with("{{") {
        return as_yaml();
    }
    json::documents(text).or_else(|json_error| {
        let first_word = start.trim_start_matches(['{', '[', ' ', '\t', '\r', '\n']);
        let is_meant_as_yaml = first_word.starts_with(char::is_alphabetic);
        as_yaml().map_err(|yaml_error| match is_meant_as_yaml {
            true => yaml_error,
            false => json_error,
        })
    })
}
