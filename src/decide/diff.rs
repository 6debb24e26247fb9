//! Comparing two states of a stored object.

use std::collections::BTreeMap;

use kube::core::ObjectMeta;
use serde_json::{Map, Value};

use super::ApplyError;
use crate::fields::{Element, EntryExt, PathSet, entries};
use crate::generated::apimachinery::pkg::apis::meta::v1::OBJECT_META;
use crate::schema::{Kind, Schema};
use crate::types::Diff;
use crate::value::{AsNode, Canonical, Name};
use crate::walk::Shape;

/// An object's JSON, with its metadata.
pub(crate) type Stored<'a> = (Value, &'a ObjectMeta);

/// Leaves out the metadata that the server writes. With no old object, all is new.
pub(crate) fn between(
    kind: &Kind<'_>,
    old: Option<Stored<'_>>,
    new: Stored<'_>,
) -> Result<Diff, ApplyError> {
    let layout = Layout::of(
        kind,
        old.iter().chain([&new]).map(|(_, metadata)| *metadata),
    )?;
    let old = old.map_or_else(
        || Map::new().into(),
        |(old, _)| without_server_metadata(old),
    );
    let new = without_server_metadata(new.0);
    Ok(Diff::of(&old.as_node(), &new.as_node(), layout.shape(kind)))
}

fn without_server_metadata(mut object: Value) -> Value {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|name, _| {
            !OBJECT_META
                .field(name)
                .is_some_and(|field| field.server_written)
        });
    }
    object
}

/// How entries divide an object. The JSON of a derived or an unknown kind has no other schema.
#[derive(Default)]
pub(super) struct Layout {
    fields: BTreeMap<String, Layout>,
    /// The key fields of a divided list, and the layout of all its items together.
    items: Option<(Vec<String>, Box<Layout>)>,
}

impl Layout {
    pub fn of<'a>(
        kind: &Kind<'_>,
        objects: impl IntoIterator<Item = &'a ObjectMeta>,
    ) -> Result<Self, ApplyError> {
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
pub(super) struct Recorded<'s> {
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
