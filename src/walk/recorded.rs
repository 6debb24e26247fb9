//! The schema that `managedFields` show.

use foldhash::HashMap;
use kube::core::ObjectMeta;

use super::Shape;
use crate::fields::{Element, EntryExt, ManagedFieldsError, PathSet, entries};
use crate::schema::{Kind, Schema};
use crate::value::{Canonical, Name};

/// How entries divide an object. The JSON of a derived or an unknown kind has no other schema.
#[derive(Default)]
pub(crate) struct Layout {
    fields: HashMap<String, Layout>,
    /// The key fields of a divided list, and the layout of all its items together.
    items: Option<(Vec<String>, Box<Layout>)>,
}

impl Layout {
    pub fn of<'a>(
        kind: &Kind<'_>,
        objects: impl IntoIterator<Item = &'a ObjectMeta>,
    ) -> Result<Self, ManagedFieldsError> {
        let mut layout = Self::default();
        for entry in objects.into_iter().flat_map(entries) {
            if entry.fields_v1.is_some() && entry.api_version.as_deref() == Some(&kind.api_version)
            {
                layout.add(&entry.paths()?);
            }
        }
        Ok(layout)
    }

    pub fn shape(&self, kind: &Kind<'_>) -> Recorded<'_> {
        Recorded {
            schema: kind.schema,
            layout: Some(self).filter(|layout| !layout.fields.is_empty()),
        }
    }

    fn add(&mut self, paths: &PathSet) {
        for (element, child) in paths.children() {
            match element {
                Element::Field(name) => self.fields.entry(name.to_string()).or_default().add(child),
                Element::Item(key) => {
                    let (names, item) = self.items.get_or_insert_default();
                    for (name, _) in key.fields() {
                        if !names.iter().any(|known| known == name) {
                            names.push(name.to_string());
                        }
                    }
                    item.add(child);
                }
                Element::Index(_) => {}
            }
        }
    }
}

/// The kind's schema, and the entries where that says nothing.
#[derive(Clone, Copy)]
pub(crate) struct Recorded<'s> {
    schema: Schema,
    layout: Option<&'s Layout>,
}

impl<'s> Recorded<'s> {
    fn evidence(self) -> Option<&'s Layout> {
        self.layout
            .filter(|_| matches!(self.schema, Schema::Deduced | Schema::Unknown))
    }
}

impl<'s> Shape<'s> for Recorded<'s> {
    fn divides_objects(self) -> bool {
        self.evidence()
            .map_or(self.schema.divides_objects(), |layout| {
                !layout.fields.is_empty()
            })
    }

    fn list_keys(self) -> Option<Vec<&'s str>> {
        match self.evidence() {
            Some(layout) => Some(
                layout
                    .items
                    .as_ref()?
                    .0
                    .iter()
                    .map(String::as_str)
                    .collect(),
            ),
            None => self.schema.list_keys(),
        }
    }

    fn key_default(self, name: &str) -> Option<Canonical<'static>> {
        self.schema.key_default(name)
    }

    fn field(self, name: Name<'_>) -> Self {
        Self {
            schema: self.schema.field(name),
            layout: self.layout.and_then(|layout| layout.fields.get(name.text)),
        }
    }

    fn item(self) -> Self {
        Self {
            schema: self.schema.item(),
            layout: self
                .layout
                .and_then(|layout| Some(&*layout.items.as_ref()?.1)),
        }
    }
}
