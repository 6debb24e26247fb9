//! The 409 of an apply that would change another manager's fields.

use http::StatusCode;

use crate::fields::{Operation, Path, PathSet};
use crate::testing::entry::Entry;
use crate::testing::failure::{Cause, Failure, Result};
use crate::value::Canonical;

/// Fails if any of the entries owns a path that is written.
pub(super) fn refuse(entries: &[Entry], written: &PathSet) -> Result<()> {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|&entry| {
        let version = (entry.operation == Operation::Update).then_some(&entry.api_version);
        let subresource = (entry.subresource.is_empty(), &entry.subresource);
        (&entry.manager, version, subresource)
    });

    let mut causes = Vec::new();
    let mut lines = Vec::new();
    let mut latest = String::new();
    for entry in entries {
        let mut paths = Vec::new();
        list_paths(&Path::Root, &written.intersection(&entry.paths), &mut paths);
        let owner = describe(entry);
        if !paths.is_empty() {
            lines.push(format!("conflicts with {owner}:"));
        }
        for path in paths {
            lines.push(format!("- {path}"));
            latest = format!("conflict with {owner}: {path}");
            causes.push(Cause::new(
                "FieldManagerConflict",
                path,
                format_args!("conflict with {owner}"),
            ));
        }
    }
    let message = match causes.len() {
        0 => return Ok(()),
        1 => format!("Apply failed with 1 conflict: {latest}"),
        count => format!("Apply failed with {count} conflicts: {}", lines.join("\n")),
    };
    Err(Failure::new(StatusCode::CONFLICT, message).with_causes(&causes))
}

fn describe(entry: &Entry) -> String {
    let quoted = |text: &str| Canonical::Str(text.into()).to_string();
    let mut owner = quoted(&entry.manager);
    if !entry.subresource.is_empty() {
        owner += &format!(" with subresource {}", quoted(&entry.subresource));
    }
    if entry.operation == Operation::Update {
        owner += &format!(" using {}", entry.api_version);
    }
    owner
}

/// At each level, the paths that end there come before the longer ones.
fn list_paths(path: &Path<'_>, set: &PathSet, paths: &mut Vec<String>) {
    for (element, _) in set.children().filter(|(_, child)| child.is_member()) {
        paths.push(path.step(element.clone()).to_string());
    }
    for (element, child) in set.children() {
        list_paths(&path.step(element.clone()), child, paths);
    }
}
