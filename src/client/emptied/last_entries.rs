//! Finds the entries whose removal empties a container. They stay in the apply, and a patch removes them.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::core::ObjectMeta;
use serde_json::Value;

use crate::client::error::{ApplyError, InvalidField};
use crate::client::request::{Body, Target};
use crate::fields::{EntryExt, Path, PathSet, entries, path};
use crate::schema::Schema;
use crate::value::is_empty_container;
use crate::walk::{graft, locate, pruned, remove};

/// The containers that a refusal says are `null` or missing, by their [outlines](Path::outline).
pub(crate) struct EmptiedContainers {
    null: Vec<String>,
    missing: Vec<String>,
}

impl EmptiedContainers {
    /// `None` if the refusal has any other cause.
    pub fn of(error: &ApplyError, target: &Target<'_>) -> Option<Self> {
        let ApplyError::Invalid { causes, .. } = error else {
            return None;
        };
        let mut refused = Self {
            null: Vec::new(),
            missing: Vec::new(),
        };
        for InvalidField {
            field,
            reason,
            message,
        } in causes
        {
            match reason.as_str() {
                "FieldValueTypeInvalid" if message.ends_with("\"null\"") => {
                    refused.null.push(path::outline(field))
                }
                "FieldValueRequired" => refused.missing.push(path::outline(field)),
                _ if message.contains("some validation rules were not checked") => {}
                _ => return None,
            }
        }
        let is_any = !refused.null.is_empty() || !refused.missing.is_empty();
        (is_any && !target.kind.is_built_in()).then_some(refused)
    }

    pub fn misses(&self, container: &Path<'_>) -> bool {
        self.missing.contains(&container.outline())
    }

    /// An emptied list goes, and so can leave its parents empty too.
    fn is_about(&self, container: &Path<'_>, is_list: bool) -> bool {
        let outline = container.outline();
        let is_above = |named: &String| {
            outline
                .strip_prefix(named)
                .is_some_and(|rest| rest.starts_with('.'))
        };
        self.null
            .iter()
            .chain(&self.missing)
            .any(|named| *named == outline || (is_list && is_above(named)))
    }
}

/// The entries whose removal empties a container.
pub(crate) struct LastEntries {
    paths: PathSet,
    schema: Schema,
}

impl LastEntries {
    /// `None` if applying the body to `live` empties nothing that the server refused.
    pub fn find(
        target: &Target<'_>,
        body: &Body,
        live: &Value,
        metadata: &ObjectMeta,
        refused: &EmptiedContainers,
    ) -> Result<Option<Self>, ApplyError> {
        let Some(entry) = target.entry_in(metadata) else {
            return Ok(None);
        };
        let schema = target.kind.schema;
        let last = entry.paths()?;
        let mut refilled = PathSet::default();
        locate(&last, &body.0, schema, &mut |path, _, value| {
            if !is_empty_container(value) {
                refilled.insert(path);
            }
        });
        let pruned = pruned(
            &last,
            &body.0,
            schema,
            &target.owned_by_others(entries(metadata))?,
        );

        let mut emptied = PathSet::default();
        remove(
            &mut live.clone(),
            &pruned,
            schema,
            &mut |path, container| {
                if refused.is_about(path, container.is_array()) {
                    emptied.insert(path);
                }
            },
        );
        let paths = children_of(&emptied.difference(&refilled), &pruned);
        Ok((!paths.is_empty()).then_some(Self { paths, schema }))
    }

    pub fn new(paths: PathSet, schema: Schema) -> Self {
        Self { paths, schema }
    }

    /// The body with these entries as they are in `live`, which the server accepts.
    pub fn kept_in(&self, body: &Body, live: &Value) -> Body {
        let mut kept = body.clone();
        graft(&mut kept.0, live, &self.paths, self.schema);
        kept
    }

    /// The object without these entries.
    pub fn removed_from(&self, object: &Value) -> Value {
        let mut object = object.clone();
        remove(&mut object, &self.paths, self.schema, &mut |_, _| {});
        object
    }

    /// The `managedFields` once these entries are gone.
    pub fn entries_without(
        &self,
        object: &ObjectMeta,
    ) -> Result<Vec<ManagedFieldsEntry>, ApplyError> {
        let mut kept = Vec::new();
        for entry in entries(object) {
            entry.add_to(&mut kept, entry.paths()?.outside(&self.paths))?;
        }
        Ok(kept)
    }

    /// Those of these entries that a write since `applied` has neither changed nor claimed.
    pub fn untouched_in(
        &self,
        target: &Target<'_>,
        applied: &Value,
        now: &Value,
        metadata: &ObjectMeta,
    ) -> Result<Self, ApplyError> {
        let values = |object| {
            let mut values = std::collections::HashMap::new();
            locate(
                &self.paths,
                object,
                self.schema,
                &mut |path, node, value| {
                    values.extend(node.is_member().then(|| (path.to_string(), value)));
                },
            );
            values
        };
        let before = values(applied);
        let after = values(now);
        let mut paths = PathSet::default();
        self.paths.for_each(&mut |path| {
            let text = path.to_string();
            if before.get(&text) == after.get(&text) {
                paths.insert(path);
            }
        });
        Ok(Self {
            paths: paths.difference(&target.owned_by_others(entries(metadata))?),
            schema: self.schema,
        })
    }
}

/// The paths of `set` that are right below a path of `parents`.
fn children_of(parents: &PathSet, set: &PathSet) -> PathSet {
    let mut children = PathSet::default();
    for (element, child) in set.children() {
        if child.is_member() && parents.is_member() {
            children.insert(&Path::Root.step(element.clone()));
        } else {
            children.add_child(element.clone(), children_of(parents.child(element), child));
        }
    }
    children
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{body, invalid, live, target};

    const NULL: &str = "Invalid value: \"null\": in body must be of type object: \"null\"";

    #[test]
    fn only_the_last_entries_of_a_container_that_the_server_named_are_found() {
        let target = target("example.com/v1 Rule");
        let item = r#"k:{"name":"a"}"#;
        let spec = json!({"m": {"x": 1}, "other": {"x": 1}, "l": [{"name": "a", "m": {"x": 1}}]});
        let x = json!({"f:x": {}});
        let mine = json!({"f:spec": {"f:m": x, "f:other": x, "f:l": {item: {".": {}, "f:name": {}, "f:m": x}}}});
        let nobody = json!({});
        for (sent, theirs, field, expected) in [
            (json!({"m": {}}), &nobody, "spec.m", &[".spec.m.x"][..]),
            (
                json!({"m": {}, "other": {}}),
                &nobody,
                "spec.m",
                &[".spec.m.x"],
            ),
            (json!({"m": {"y": 1}}), &nobody, "spec.m", &[]),
            (
                json!({"m": {}}),
                &json!({"f:spec": {"f:m": x}}),
                "spec.m",
                &[],
            ),
            (
                json!({"n": 1}),
                &json!({"f:spec": {"f:m": {}}}),
                "spec.m",
                &[".spec.m.x"],
            ),
            (json!({"n": 1}), &nobody, "spec.m", &[]),
            (
                json!({}),
                &nobody,
                "spec",
                &[".spec.l", ".spec.m", ".spec.other"],
            ),
            (json!({"l": []}), &nobody, "spec", &[r#".spec.l[name="a"]"#]),
            (
                json!({"l": [{"name": "a", "m": {}}]}),
                &nobody,
                "spec.l[0].m",
                &[r#".spec.l[name="a"].m.x"#],
            ),
        ] {
            let entries = [
                ("me", "Apply", mine.clone()),
                ("other", "Update", theirs.clone()),
            ];
            let object = live(&target, json!({"spec": spec}), &entries);
            let refused = EmptiedContainers::of(
                &invalid(&target, &[("FieldValueTypeInvalid", field, NULL)]),
                &target,
            )
            .unwrap();
            let sent = body(&target, &json!({"spec": sent}));
            let found =
                LastEntries::find(&target, &sent, &json!(object), &object.metadata, &refused)
                    .unwrap();
            assert_eq!(
                found
                    .iter()
                    .flat_map(|found| found.paths.paths())
                    .collect::<Vec<_>>(),
                expected,
                "{}",
                sent.0
            );
        }
    }

    #[test]
    fn a_refusal_with_any_other_cause_names_no_emptied_container() {
        let target = target("example.com/v1 Rule");
        let causes = [
            ("FieldValueTypeInvalid", "spec.m", NULL),
            ("FieldValueInvalid", "spec.n", "too small"),
        ];
        assert!(EmptiedContainers::of(&invalid(&target, &causes), &target).is_none());
    }
}
