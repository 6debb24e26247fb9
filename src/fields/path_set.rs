//! An owned set of paths, with its algebra.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::set::SELF_MARKER;
use super::{Element, FieldSet, Path};
use crate::value::Error;

/// A set of paths, as a tree. Holding a path says nothing about the paths above or below it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PathSet {
    is_member: bool,
    /// None of these is empty.
    children: BTreeMap<Element<'static>, PathSet>,
}

impl PathSet {
    pub const EMPTY: &'static Self = &Self {
        is_member: false,
        children: BTreeMap::new(),
    };

    /// Parses all of a recorded set.
    pub fn parse(recorded: FieldSet<'_>) -> Result<Self, Error> {
        let mut set = Self::default();
        for child in recorded.children() {
            let (key, recorded) = child?;
            let element = Element::parse(key)?;
            let mut child = Self::parse(recorded).map_err(|error| error.under(&element))?;
            child.is_member = recorded.is_member();
            set.add_child(element.into_owned(), child);
        }
        Ok(set)
    }

    /// The set of one path, which is made of these fields.
    pub fn of_fields(fields: &[&str]) -> Self {
        let mut set = Self::default();
        match fields.split_first() {
            Some((name, below)) => set.add_child(
                Element::Field(name.to_string().into()),
                Self::of_fields(below),
            ),
            None => set.is_member = true,
        }
        set
    }

    /// The set as `fieldsV1`.
    pub fn to_json(&self) -> Value {
        json!(self)
    }

    pub fn is_empty(&self) -> bool {
        !self.is_member && !self.has_children()
    }

    /// Whether the path that leads to this node is in the set.
    pub fn is_member(&self) -> bool {
        self.is_member
    }

    pub fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    pub fn children(&self) -> impl Iterator<Item = (&Element<'static>, &Self)> {
        self.children.iter()
    }

    pub fn child(&self, element: &Element<'static>) -> &Self {
        self.children.get(element).unwrap_or(Self::EMPTY)
    }

    /// What is at and below the path of these fields.
    pub fn at(&self, fields: &[&str]) -> &Self {
        fields.iter().fold(self, |set, name| {
            set.child(&Element::Field(name.to_string().into()))
        })
    }

    pub fn insert(&mut self, path: &Path<'_>) {
        self.node_mut(path).is_member = true;
    }

    /// Adds the paths of `below`, each below `path`.
    #[cfg(feature = "testing")]
    pub fn insert_below(&mut self, path: &Path<'_>, below: Self) {
        if !below.is_empty() {
            self.node_mut(path).union(below);
        }
    }

    /// The caller must not leave the node empty.
    fn node_mut(&mut self, path: &Path<'_>) -> &mut Self {
        match path {
            Path::Root => self,
            Path::Step(parent, step) => self
                .node_mut(parent)
                .children
                .entry(step.clone().into_owned())
                .or_default(),
        }
    }

    /// Adds the paths of `child`, each below `element`.
    pub fn add_child(&mut self, element: Element<'static>, child: Self) {
        if child.is_empty() {
            return;
        }
        match self.children.entry(element) {
            Entry::Vacant(place) => drop(place.insert(child)),
            Entry::Occupied(place) => place.into_mut().union(child),
        }
    }

    /// Adds the paths of `other`.
    pub fn union(&mut self, other: Self) {
        self.is_member |= other.is_member;
        for (element, child) in other.children {
            self.add_child(element, child);
        }
    }

    /// Removes the paths of `other`.
    pub fn subtract(&mut self, other: &Self) {
        self.is_member &= !other.is_member;
        for (element, removed) in other.children() {
            if let Some(child) = self.children.get_mut(element) {
                child.subtract(removed);
                if child.is_empty() {
                    self.children.remove(element);
                }
            }
        }
    }

    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.subtract(other);
        rest
    }

    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        let mut shared = Self {
            is_member: self.is_member && other.is_member,
            children: BTreeMap::new(),
        };
        for (element, child) in self.children() {
            if let Some(theirs) = other.children.get(element) {
                shared.add_child(element.clone(), child.intersection(theirs));
            }
        }
        shared
    }

    /// The paths that are neither at nor below a path of `roots`.
    #[must_use]
    pub fn outside(&self, roots: &Self) -> Self {
        let mut rest = Self::default();
        if !roots.is_member {
            rest.is_member = self.is_member;
            for (element, child) in self.children() {
                rest.add_child(element.clone(), child.outside(roots.child(element)));
            }
        }
        rest
    }

    /// The paths that are at or below a path of `roots`.
    #[must_use]
    pub fn inside(&self, roots: &Self) -> Self {
        if roots.is_member {
            return self.clone();
        }
        let mut part = Self::default();
        for (element, root) in roots.children() {
            part.add_child(element.clone(), self.child(element).inside(root));
        }
        part
    }

    /// These paths, and each path above one of them.
    #[must_use]
    pub fn with_ancestors(&self) -> Self {
        let mut all = Self {
            is_member: !self.is_empty(),
            children: BTreeMap::new(),
        };
        for (element, child) in self.children() {
            all.add_child(element.clone(), child.with_ancestors());
        }
        all
    }

    #[cfg(feature = "testing")]
    pub fn is_subset(&self, other: &Self) -> bool {
        (other.is_member || !self.is_member)
            && self
                .children()
                .all(|(element, child)| child.is_subset(other.child(element)))
    }

    /// Moves the path of these fields, with all below it, into a set of its own.
    pub fn take(&mut self, fields: &[&str]) -> Self {
        let Some((name, below)) = fields.split_first() else {
            return std::mem::take(self);
        };
        let mut taken = Self::default();
        if let Some((element, mut child)) = self
            .children
            .remove_entry(&Element::Field(name.to_string().into()))
        {
            taken.add_child(element.clone(), child.take(below));
            self.add_child(element, child);
        }
        taken
    }

    /// Visits each path, a parent before its children.
    pub fn for_each(&self, visit: &mut dyn FnMut(&Path<'_>)) {
        self.for_each_below(&Path::Root, visit);
    }

    fn for_each_below(&self, path: &Path<'_>, visit: &mut dyn FnMut(&Path<'_>)) {
        if self.is_member {
            visit(path);
        }
        for (element, child) in self.children() {
            child.for_each_below(&path.step(element.clone()), visit);
        }
    }

    /// Each path, in the server's syntax.
    pub fn paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        self.for_each(&mut |path| paths.push(path.to_string()));
        paths
    }
}

/// As `fieldsV1`.
impl Serialize for PathSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        // A member is written as `{}` only while it has no children.
        if self.is_member && self.has_children() {
            map.serialize_entry(SELF_MARKER, Self::EMPTY)?;
        }
        for (element, child) in self.children() {
            map.serialize_entry(element, child)?;
        }
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(json: &Value) -> PathSet {
        PathSet::parse(FieldSet::root(json).unwrap()).unwrap()
    }

    #[test]
    fn every_kind_of_key_is_written_as_it_was_read() {
        let json =
            json!({"f:a": {".": {}, r#"k:{"n":1,"p":"<\""}"#: {}, "v:0.5": {}, "i:3": {"f:": {}}}});
        assert_eq!(set(&json).to_json(), json);
    }

    #[test]
    fn each_path_counts_alone() {
        let parent = set(&json!({"f:a": {}}));
        let child = set(&json!({"f:a": {"f:b": {}}}));
        let mut both = parent.clone();
        both.union(child.clone());
        assert_eq!(both.paths(), [".a", ".a.b"]);
        assert_eq!(both.difference(&parent), child);
        assert_eq!(both.difference(&child), parent);
        assert_eq!(both.intersection(&child), child);
        assert!(parent.intersection(&child).is_empty());
        assert_eq!(both.take(&["a", "b"]), child);
        assert_eq!(both, parent);
    }
}
