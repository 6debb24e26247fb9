//! Conflicts over an atomic value, which force would replace as a whole.

use std::collections::HashSet;

use kube::core::DynamicObject;
use serde_json::{Value, json};

use crate::client::error::{ApplyError, FieldConflict};
use crate::client::request::Target;
use crate::fields::{Element, PathSet, entries, path};
use crate::schema::Schema;
use crate::value::View;
use crate::walk::{ItemPaths, Shape, locate};

/// The maps, structs and lists that an unforced apply conflicted on.
pub(crate) struct Contested {
    /// Those that our entry divides. The CRD has made them atomic since the object's last write.
    divided: PathSet,
    /// Those of which our entry has nothing.
    unseen: Vec<FieldConflict>,
}

impl Contested {
    pub fn of(
        conflict: &ApplyError,
        target: &Target<'_>,
        stored: &DynamicObject,
    ) -> Result<Self, ApplyError> {
        let mut contested = Self {
            divided: PathSet::default(),
            unseen: Vec::new(),
        };
        let ApplyError::Conflict { conflicts, .. } = conflict else {
            return Ok(contested);
        };
        let spelled = |conflict: &FieldConflict| {
            path::canonical(&conflict.field).unwrap_or_else(|_| conflict.field.clone())
        };
        let fields: HashSet<_> = conflicts.iter().map(spelled).collect();
        let (object, entries, schema) =
            (json!(stored), entries(&stored.metadata), target.kind.schema);

        let mut unseen = HashSet::new();
        locate(
            &target.owned_by_others(entries)?,
            &object,
            schema,
            &mut |path, _, value| {
                if View::of_json(value).has_children() {
                    unseen.insert(path.to_string());
                }
            },
        );
        locate(
            &target.owned(entries)?,
            &object,
            schema,
            &mut |path, owned, _| {
                let text = path.to_string();
                if owned.has_children() && fields.contains(&text) {
                    contested.divided.insert(path);
                }
                unseen.remove(&text);
            },
        );
        let is_unseen = |conflict: &&FieldConflict| unseen.contains(&spelled(conflict));
        contested.unseen = conflicts.iter().filter(is_unseen).cloned().collect();
        Ok(contested)
    }

    /// The object as if our entry owned all of each value that it divides. `None` if there is no such value.
    pub fn taken_whole(
        &self,
        target: &Target<'_>,
        stored: &DynamicObject,
    ) -> Result<Option<DynamicObject>, ApplyError> {
        if self.divided.is_empty() {
            return Ok(None);
        }
        let entries = entries(&stored.metadata);
        let mut owned = target.owned(entries)?;
        let mut recorded = target.owned_by_others(entries)?;
        recorded.union(owned.clone());
        let recorded = recorded.inside(&self.divided);
        owned
            .union(every_path(&json!(stored), &recorded, target.kind.schema).inside(&self.divided));
        let mut whole = stored.clone();
        whole.metadata.managed_fields = Some(target.with_owned(entries, owned));
        Ok(Some(whole))
    }

    /// Fails if force would replace a value of which the edit saw nothing.
    pub fn check_all_seen(self, target: &Target<'_>) -> Result<(), ApplyError> {
        match self.unseen.into_iter().next() {
            Some(FieldConflict { field, owner }) => Err(ApplyError::UnseenValue {
                object: target.id(),
                field,
                owner,
            }),
            None => Ok(()),
        }
    }
}

/// Each leaf of a value, with its lists divided as `recorded` divides them.
fn every_path(value: &Value, recorded: &PathSet, schema: Schema) -> PathSet {
    let mut paths = PathSet::default();
    match value {
        Value::Object(entries) => {
            for (name, entry) in entries {
                let element = Element::Field(name.clone().into());
                let below = every_path(
                    entry,
                    recorded.child(&element),
                    schema.field(name.as_str().into()),
                );
                paths.add_child(element, below);
            }
        }
        Value::Array(items) => {
            let steps = ItemPaths::of(schema, recorded);
            for item in items {
                if let Some((element, recorded)) = steps.of_stored(item) {
                    let mut below = every_path(item, recorded, schema.item());
                    below.union(PathSet::of_fields(&[]));
                    paths.add_child(element.clone(), below);
                }
            }
        }
        _ => {}
    }
    if paths.is_empty() {
        PathSet::of_fields(&[])
    } else {
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::fixtures::{live, refused, target};
    use crate::client::request::stored::extract_as_stored;

    #[test]
    fn a_contested_value_is_taken_whole_or_refused_unless_it_was_seen() {
        let target = target("example.com/v1 Rule");
        let spec = json!({"divided": {"mine": 1, "theirs": 2, "default": 3}, "shared": [1], "unseen": [1], "scalar": 1});
        let mine = json!({"f:spec": {"f:divided": {"f:mine": {}}, "f:shared": {}}});
        let theirs = json!({"f:spec": {"f:divided": {"f:theirs": {}}, "f:shared": {}, "f:unseen": {}, "f:scalar": {}}});
        let object = live(
            &target,
            json!({"spec": spec}),
            &[("me", "Apply", mine), ("other", "Apply", theirs)],
        );
        for (field, is_seen) in [
            ("divided", true),
            ("shared", true),
            ("scalar", true),
            ("unseen", false),
        ] {
            let cause = json!({"reason": "FieldManagerConflict", "message": "conflict with \"other\"", "field": format!(".spec.{field}")});
            let conflict = refused(
                &target,
                json!({"code": 409, "details": {"causes": [cause]}}),
            );
            let contested = Contested::of(&conflict, &target, &object).unwrap();
            let whole = contested.taken_whole(&target, &object).unwrap();
            let extracted =
                whole.map(|whole| extract_as_stored(&target, &whole).unwrap()["spec"].take());
            let expected = json!({"divided": spec["divided"], "shared": [1]});
            assert_eq!(extracted, (field == "divided").then_some(expected));
            assert_eq!(
                contested.check_all_seen(&target).is_ok(),
                is_seen,
                "{field}"
            );
        }
    }
}
