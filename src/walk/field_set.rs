//! The paths that a value has, and those that a write changes, as the server counts them.

use foldhash::{HashMap, HashMapExt};

use super::{Difference, Keying, Shape, compare};
use crate::fields::{Element, Path, PathSet};
use crate::value::{Error, List, Name, Node, View};

/// Which containers are in a set, beside the leaves.
#[derive(Clone, Copy, PartialEq)]
enum Containers {
    /// Items, map entries, and fields that are `null` or `{}`.
    Applied,
    All,
}

/// The paths that an apply of this value owns.
pub(crate) fn field_set<'s>(value: View<'_>, shape: impl Shape<'s>) -> Result<PathSet, Error> {
    paths_of(value, shape, Containers::Applied)
}

fn paths_of<'s>(
    value: View<'_>,
    shape: impl Shape<'s>,
    containers: Containers,
) -> Result<PathSet, Error> {
    let mut set = match value {
        View::List(list) => match Keying::of(shape) {
            Some(keying) => paths_of_items(list, &keying, shape.item(), containers)?,
            None => return Ok(only_itself()),
        },
        _ if value.is_object() && shape.divides_objects() => {
            paths_of_entries(value, shape, containers)?
        }
        _ => return Ok(only_itself()),
    };
    if containers == Containers::All || (value.is_object() && !value.has_children()) {
        set.insert(&Path::Root);
    }
    Ok(set)
}

fn paths_of_entries<'s>(
    object: View<'_>,
    shape: impl Shape<'s>,
    containers: Containers,
) -> Result<PathSet, Error> {
    let mut set = PathSet::default();
    object.for_each_entry(|Name { text: name, .. }, entry| {
        let mut child = paths_of(entry.view()?, shape.field(name.into()), containers)?;
        if !child.is_member() && !shape.declares(name) {
            child.insert(&Path::Root);
        }
        set.add_child(Element::Field(name.to_owned().into()), child);
        Ok(())
    })?;
    Ok(set)
}

fn paths_of_items<'s>(
    list: &dyn List,
    keying: &Keying<'_>,
    shape: impl Shape<'s>,
    containers: Containers,
) -> Result<PathSet, Error> {
    let mut by_key = HashMap::with_capacity(list.count());
    for item in list.items() {
        let key = keying.key_of(item.view()?)?.rounded().into_owned();
        // Items that share a key count as one leaf.
        let mut child = match by_key.contains_key(&key) {
            true => PathSet::default(),
            false => paths_of(item.view()?, shape, containers)?,
        };
        child.insert(&Path::Root);
        by_key.insert(key, child);
    }
    let mut set = PathSet::default();
    for (key, child) in by_key {
        set.add_child(Element::Item(key), child);
    }
    Ok(set)
}

fn only_itself() -> PathSet {
    let mut set = PathSet::default();
    set.insert(&Path::Root);
    set
}

/// The set, and every declared field that is above one of its paths.
pub(crate) fn with_declared_parents<'s>(set: &PathSet, shape: impl Shape<'s>) -> PathSet {
    let mut widened = PathSet::default();
    if set.is_member() {
        widened.insert(&Path::Root);
    }
    for (element, child) in set.children() {
        let child = match element {
            Element::Field(name) => {
                let mut child = with_declared_parents(child, shape.field(name.as_ref().into()));
                if shape.declares(name) {
                    child.insert(&Path::Root);
                }
                child
            }
            _ => with_declared_parents(child, shape.item()),
        };
        widened.add_child(element.clone(), child);
    }
    widened
}

/// The paths at which two values differ. The order of a list is at no path.
#[derive(Default)]
pub(crate) struct Changes {
    /// Added or modified.
    pub written: PathSet,
    pub removed: PathSet,
}

impl Changes {
    pub fn between<'s>(old: View<'_>, new: View<'_>, shape: impl Shape<'s>) -> Result<Self, Error> {
        let mut changes = Self::default();
        compare(
            &old.into(),
            &new.into(),
            shape,
            &mut |path, difference, shape| {
                let (old, new) = match difference {
                    Difference::Order { .. } => return Ok(()),
                    Difference::Values { old, new } => {
                        (std::slice::from_ref(old), std::slice::from_ref(new))
                    }
                    Difference::Duplicates { old, new } => (old, new),
                };
                let mut removed = every_path(old, shape)?;
                let written = every_path(new, shape)?;
                // The path itself stays, unless one item took the place of several, or several of one.
                if !written.is_empty() && (old.len() == 1) == (new.len() == 1) {
                    removed.subtract(&only_itself());
                }
                changes.removed.insert_below(path, removed);
                changes.written.insert_below(path, written);
                Ok(())
            },
        )?;
        Ok(changes)
    }
}

/// All the paths of what stands at one path: nothing, a value, or items that share a key.
fn every_path<'s>(values: &[Node<'_>], shape: impl Shape<'s>) -> Result<PathSet, Error> {
    match values {
        [] | [Node::Borrowed(View::Absent)] => Ok(PathSet::default()),
        [value] => paths_of(value.view()?, shape, Containers::All),
        _ => Ok(only_itself()),
    }
}
