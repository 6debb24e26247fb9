//! From files, folders and streams to documents.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use kube_apply_yaml::{self as yaml, Document, NonFinite};
use serde_json::Value;

use crate::error::{Error, Result};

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
            .take(yaml::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Error::at(name, error))?;
        yaml::check_size(bytes.len()).map_err(|error| Error::at(name, error))?;
        Ok(Self {
            name: name.to_owned(),
            bytes,
        })
    }

    /// Each document, or its items if it is a list.
    pub fn objects(&self) -> Result<Vec<Value>> {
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
        let documents = yaml::read(&text, NonFinite::KeepAsText)
            .map_err(|cause| Error::at(&self.name, cause))?;
        let objects = documents.into_iter().flat_map(Document::into_objects);
        Ok(objects.map(|object| object.value).collect())
    }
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
