//! From files, folders and streams to documents.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::yaml;
use crate::error::{Error, Result};

/// Far above any real bundle of CRDs: the server refuses a single one of more than 3 MiB.
const MAX_BYTES: u64 = 64 << 20;

/// The bytes of one file or stream, and what to call it in errors.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub name: String,
    bytes: Vec<u8>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        Self::read(
            &name,
            File::open(path).map_err(|error| Error::at(&name, error))?,
        )
    }

    pub fn read(name: &str, reader: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        reader
            .take(MAX_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Error::at(name, error))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::at(
                name,
                format_args!(
                    "it is larger than the limit of {} MiB; split it",
                    MAX_BYTES >> 20
                ),
            ));
        }
        Ok(Self {
            name: name.to_owned(),
            bytes,
        })
    }

    pub fn documents(&self) -> Result<Vec<Value>> {
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        if let Some(at) =
            text.find(|char| char == '\0' || (is_malformed && char == char::REPLACEMENT_CHARACTER))
        {
            let line = text[..at].matches('\n').count() + 1;
            let cause = format_args!(
                "line {line}: this is not {} text; save the file as UTF-8",
                encoding.name()
            );
            return Err(Error::at(&self.name, cause));
        }
        parse(&text).map_err(|cause| Error::at(&self.name, cause))
    }
}

/// Like kubectl, tries JSON first on what looks like JSON.
fn parse(text: &str) -> Result<Vec<Value>> {
    if !text.trim_start().starts_with(['{', '[']) || text.trim_start().starts_with("{{") {
        return yaml::documents(text);
    }
    let json: serde_json::Result<_> = serde_json::Deserializer::from_str(text)
        .into_iter()
        .collect();
    json.or_else(|error| {
        yaml::documents(text).map_err(|_| match error.to_string() {
            message if message.starts_with("recursion limit") => {
                Error::at(format_args!("line {}", error.line()), yaml::too_deep())
            }
            message => Error::at("invalid JSON", message),
        })
    })
}

/// The file itself, or the YAML and JSON files below a folder, sorted.
pub(crate) fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let failed = |error| Error::at(path.display(), error);
    let mut files = Vec::new();
    for entry in fs::read_dir(path).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let extension = entry
            .path()
            .extension()
            .map(|extension| extension.to_ascii_lowercase());
        match entry.file_type().map_err(failed)? {
            _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
            // A link to a folder is not followed, since it could form a loop.
            file_type if file_type.is_dir() => files.extend(files_in(&entry.path())?),
            _ if extension.is_some_and(|extension| {
                ["yaml", "yml", "json"]
                    .iter()
                    .any(|known| extension == *known)
            }) =>
            {
                files.push(entry.path())
            }
            _ => {}
        }
    }
    files.sort();
    Ok(files)
}
