//! An owned set of paths, with its algebra.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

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

    /// The set as `fieldsV1`.
    pub fn to_json(&self) -> Value {
        // A member is written as `{}` only while it has no children.
        let marker = (self.is_member && self.has_children())
            .then(|| (SELF_MARKER.to_owned(), Map::new().into()));
        let children = self
            .children()
            .map(|(element, child)| (element.to_key(), child.to_json()));
        Value::Object(marker.into_iter().chain(children).collect())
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
        if !child.is_empty() {
            self.children.entry(element).or_default().union(child);
        }
    }

    /// Adds the paths of `other`.
    pub fn union(&mut self, other: Self) {
        self.is_member |= other.is_member;
        for (element, child) in other.children {
            self.add_child(element, child);
        }
    }

    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        self.filtered(other, false)
    }

    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        self.filtered(other, true)
    }

    /// The paths for which being in `other` is `is_in_other`.
    fn filtered(&self, other: &Self, is_in_other: bool) -> Self {
        let children = self.children.iter().filter_map(|(element, child)| {
            let kept = child.filtered(other.child(element), is_in_other);
            (!kept.is_empty()).then(|| (element.clone(), kept))
        });
        Self {
            is_member: self.is_member && other.is_member == is_in_other,
            children: children.collect(),
        }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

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
