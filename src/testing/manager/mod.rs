//! The field manager: who owns what after a write.

mod apply;
mod conflicts;
mod update;

use std::sync::{Arc, LazyLock};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::entry::Entry;
use super::failure::Result;
use super::json::FieldPath;
use super::schema::{Position, Schema};
use crate::fields::{Element, Operation, Path, PathSet};
use crate::value::View;
use crate::walk::{Changes, Shape};

/// The paths that nobody can own, though what is below them can be owned.
static NEVER_OWNED: LazyLock<PathSet> = LazyLock::new(|| {
    let mut set = PathSet::default();
    for name in ["apiVersion", "kind", "metadata"] {
        set.insert(&Path::Root.field(name));
    }
    for name in [
        "name",
        "namespace",
        "uid",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "selfLink",
        "clusterName",
        "managedFields",
    ] {
        set.insert(&Path::Root.field("metadata").field(name));
    }
    set
});

/// One manager's write to one endpoint.
#[derive(Clone, Copy)]
pub(super) struct FieldManager<'a> {
    pub manager: &'a str,
    pub api_version: &'a str,
    pub subresource: &'a str,
    pub schema: &'a Schema,
    /// What this endpoint does not write, and so neither owns nor takes from others.
    pub ignored: &'a [FieldPath],
    pub now: Timestamp,
}

impl<'a> FieldManager<'a> {
    fn root(&self) -> Position<'a> {
        Position::root(self.schema)
    }

    fn entry(&self, operation: Operation, paths: PathSet) -> Entry {
        Entry {
            manager: self.manager.to_owned(),
            operation,
            api_version: self.api_version.to_owned(),
            subresource: self.subresource.to_owned(),
            time: Some(self.now),
            paths: Arc::new(paths),
        }
    }

    fn drop_ignored(&self, set: &mut PathSet) {
        for path in self.ignored {
            set.take(path);
        }
    }

    fn changes(&self, old: &Value, new: &Value) -> Result<Changes> {
        let mut changes = Changes::between(View::of_json(old), View::of_json(new), self.root())?;
        self.drop_ignored(&mut changes.written);
        self.drop_ignored(&mut changes.removed);
        Ok(changes)
    }

    /// Where a CRD has made a value atomic, whoever owned a part of it now owns the whole.
    fn follow_schema(&self, entries: &mut [Entry]) {
        for entry in entries {
            let mut changes = Changes::default();
            find_divided_atoms(&Path::Root, &entry.paths, self.root(), &mut changes);
            if !changes.written.is_empty() {
                entry.lose(&changes.removed);
                entry.gain(changes.written);
            }
        }
    }
}

fn find_divided_atoms(path: &Path<'_>, set: &PathSet, position: Position<'_>, found: &mut Changes) {
    if position.is_atomic() && set.has_children() {
        found.removed.insert_below(path, set.clone());
        found.written.insert(path);
        return;
    }
    for (element, child) in set.children().filter(|(_, child)| child.has_children()) {
        match element {
            Element::Field(name) => {
                find_divided_atoms(
                    &path.field(name),
                    child,
                    position.field(name.as_ref().into()),
                    found,
                );
            }
            _ => find_divided_atoms(&path.step(element.clone()), child, position.item(), found),
        }
    }
}
