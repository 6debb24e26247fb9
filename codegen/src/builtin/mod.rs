//! The built-in types, for this project's xtask. No part of the public API.

mod fixups;
mod spec;
mod tree;
mod unions;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::error::{Error, Result};

/// The OpenAPI document of one Kubernetes release.
pub struct Spec {
    /// Such as `1.34`.
    pub release: String,
    /// Names the document in errors.
    pub file: String,
    /// The document.
    pub json: Value,
}

/// Each file of the tree that serves all of `specs`, which must be sorted from oldest to newest.
pub fn generate(specs: &[Spec]) -> Result<BTreeMap<PathBuf, String>> {
    let mut fixups = fixups::Fixups::default();
    let mut releases = Vec::new();
    for spec in specs {
        releases.push(
            spec::read(&spec.json, &mut fixups).map_err(|error| Error::at(&spec.file, error))?,
        );
    }
    let mut known_values = values::KnownValues::default();
    for (spec, structs) in specs.iter().zip(&mut releases) {
        known_values.carry_into(&spec.release, structs, &mut fixups);
    }
    fixups.check_all_matched()?;
    tree::files(
        &specs
            .iter()
            .map(|spec| spec.release.as_str())
            .collect::<Vec<_>>(),
        &releases,
    )
}
