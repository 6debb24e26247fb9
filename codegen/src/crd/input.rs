//! From files, folders and streams to documents.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use kube_apply_yaml::{self as yaml, Document, NonFinite};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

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

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Each document, or its items if it is a list.
    pub fn objects(&self) -> Result<Vec<Value>> {
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        if is_malformed {
            let cause = format_args!(
                "this is not {} text; save the file as UTF-8",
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
    let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    // A link to a folder is not followed, since it could form a loop.
    let entries = WalkDir::new(path).min_depth(1).sort_by_file_name();
    for entry in entries.into_iter().filter_entry(is_visible) {
        let file = entry.map_err(Error::new)?.into_path();
        let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
        if matches!(extension.to_str(), Some("yaml" | "yml" | "json")) && !file.is_dir() {
            files.push(file);
        }
    }
    Ok(files)
}
