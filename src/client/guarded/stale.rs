//! Whether a parent is still as its round saw it. No I/O.
//!
//! Any part of a parent may have chosen a child, and only the spec moves the generation. So the whole
//! parent is compared, as the round's type reads it. What may differ is the resourceVersion,
//! `managedFields`, finalizers, times in the status, and what the round's applier has written since.

use std::str::FromStr;

use k8s_openapi::jiff::Timestamp;
use kube::core::ObjectMeta;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::client::request::Written;
use crate::fields::{EntryExt, PathSet, entries};
use crate::schema::Schema;
use crate::value::{is_empty_container, recode, retain};
use crate::walk::{graft, remove};

/// A parent as its round was given it.
pub(super) struct Seen {
    json: Vec<u8>,
    through_type: fn(&Value) -> Option<Value>,
}

impl Seen {
    pub fn of<K: Serialize + DeserializeOwned>(parent: &K) -> Self {
        Self {
            // One that cannot be written is current only at its own resourceVersion.
            json: serde_json::to_vec(parent).unwrap_or_default(),
            through_type: |json| recode(&recode::<K>(json).ok()?).ok(),
        }
    }

    /// Whether `writes` account for all that has become of the parent until `now`.
    pub fn leads_to(&self, writes: &[Written], now: &[u8]) -> bool {
        let parse = |json: &[u8]| serde_json::from_slice::<Value>(json).ok();
        let follow = || {
            let mut known = parse(&self.json)?;
            for write in writes {
                if let Some(before) = &write.before {
                    // An edit of a newer copy sends what it found there too, and did not write that.
                    known = Some(parse(before)?).filter(|before| self.is_same(&known, before))?;
                }
                let after = parse(&write.after)?;
                let [expected, found] = apart_from(write, known, &after)?;
                known = self.is_same(&expected, &found).then_some(after)?;
            }
            Some(self.is_same(&known, &parse(now)?))
        };
        follow().unwrap_or(false)
    }

    fn is_same(&self, old: &Value, new: &Value) -> bool {
        let [Some(mut old), Some(mut new)] = [old, new].map(self.through_type) else {
            return false;
        };
        // A `HashSet` has another order each time, and a real change of order moves the generation.
        let has_generation = old["metadata"]["generation"].is_i64();
        for object in [&mut old, &mut new] {
            forget(object, &["apiVersion", "kind"]);
            object
                .get_mut("spec")
                .filter(|_| has_generation)
                .into_iter()
                .for_each(sort_lists);
            if let Some(metadata) = object.get_mut("metadata") {
                forget(
                    metadata,
                    &["resourceVersion", "managedFields", "finalizers"],
                );
            }
            object.get_mut("status").into_iter().for_each(blank_times);
        }
        old == new
    }
}

/// Both objects with the write's own fields as it left them, so that they differ only by others' writes.
fn apart_from(write: &Written, before: Value, after: &Value) -> Option<[Value; 2]> {
    let (earlier, _) = ours_and_others(write, &before)?;
    let (ours, others) = ours_and_others(write, after)?;
    let others = others.with_ancestors();
    let written = ours.difference(&others);
    let mut touched = earlier
        .difference(&others)
        .difference(&ours.with_ancestors());
    touched.union(written.clone());

    let generation = |object: &Value| object["metadata"]["generation"].as_i64().unwrap_or(0);
    let is_spec_written = write.subresource.is_empty()
        && touched
            .difference(&touched.inside(&PathSet::of_fields(&["metadata"])))
            .has_children()
        && generation(after).checked_sub(generation(&before)) == Some(1);
    Some([before, after.clone()].map(|mut object| {
        remove(&mut object, &touched, Schema::Unknown, &mut |_, emptied| {
            *emptied = Value::Null
        });
        graft(&mut object, after, &written, Schema::Unknown);
        drop_emptied(&mut object, &touched);
        if let Some(metadata) = object.get_mut("metadata").filter(|_| is_spec_written) {
            forget(metadata, &["generation"]);
        }
        object
    }))
}

/// The paths of the write's entry, and those of all the other entries.
fn ours_and_others(write: &Written, object: &Value) -> Option<(PathSet, PathSet)> {
    let metadata: ObjectMeta = recode(&object["metadata"]).ok()?;
    let (mut ours, mut others) = <(PathSet, PathSet)>::default();
    for entry in entries(&metadata) {
        let is_ours = entry.is_apply_by(&write.manager, &write.subresource);
        (if is_ours { &mut ours } else { &mut others }).union(entry.paths().ok()?);
    }
    Some((ours, others))
}

/// A container that the write emptied may be stored as empty, as `null` or not at all.
fn drop_emptied(value: &mut Value, touched: &PathSet) {
    let Value::Object(fields) = value else {
        return;
    };
    retain(fields, &mut |name, field| {
        let below = touched.at(&[name]);
        drop_emptied(field, below);
        !(below.has_children() && (field.is_null() || is_empty_container(field)))
    });
}

fn forget(object: &mut Value, names: &[&str]) {
    if let Value::Object(fields) = object {
        retain(fields, &mut |name, _| !names.contains(&name));
    }
}

fn sort_lists(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(sort_lists);
            items.sort_by_cached_key(Value::to_string);
        }
        Value::Object(fields) => fields.values_mut().for_each(sort_lists),
        _ => {}
    }
}

/// A time that comes or goes, such as that of a completion, still counts.
fn blank_times(value: &mut Value) {
    match value {
        Value::String(text) if Timestamp::from_str(text).is_ok() => {
            *text = Timestamp::UNIX_EPOCH.to_string()
        }
        Value::Array(items) => items.iter_mut().for_each(blank_times),
        Value::Object(fields) => fields.values_mut().for_each(blank_times),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use kube::core::DynamicObject;
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    fn parent(changes: &[Value]) -> Value {
        let mut object = json!({
            "metadata": {"name": "p", "generation": 1, "resourceVersion": "1"},
            "spec": {"size": 1},
            "status": {"phase": "A", "beat": "2026-01-01T00:00:00Z"},
        });
        for change in changes {
            json_patch::merge(&mut object, change);
        }
        object
    }

    fn owning(subresource: &str, fields: Value) -> Value {
        json!({"metadata": {"managedFields": [{"manager": "me", "operation": "Apply", "subresource": subresource, "fieldsType": "FieldsV1", "fieldsV1": fields}]}})
    }

    fn leads_to(seen: &Value, writes: &[(&str, Option<&Value>, &Value)], now: &Value) -> bool {
        let bytes = |json: &Value| json.to_string().into_bytes().into();
        let writes: Vec<_> = writes
            .iter()
            .map(|&(subresource, before, after)| Written {
                before: before.map(bytes),
                after: bytes(after),
                manager: "me".into(),
                subresource: subresource.into(),
            })
            .collect();
        Seen::of(&DynamicObject::deserialize(seen).unwrap())
            .leads_to(&writes, now.to_string().as_bytes())
    }

    #[test]
    fn only_bookkeeping_and_times_may_change_by_themselves() {
        for (change, is_current) in [
            (
                json!({"metadata": {"resourceVersion": "2", "finalizers": ["a.b/c"]}}),
                true,
            ),
            (json!({"apiVersion": "a.b/v1", "kind": "P"}), true),
            (
                json!({"status": {"beat": "2026-01-01T00:00:09.5+01:00"}}),
                true,
            ),
            (
                json!({"status": {"completed": "2026-01-01T00:00:09Z"}}),
                false,
            ),
            (json!({"status": {"phase": "B"}}), false),
            (json!({"metadata": {"labels": {"a": "b"}}}), false),
            (
                json!({"metadata": {"annotations": {"at": "2026-01-01T00:00:09Z"}}}),
                false,
            ),
            (
                json!({"metadata": {"generation": 2}, "spec": {"size": 2}}),
                false,
            ),
            (json!({"data": {"a": "b"}}), false),
        ] {
            assert_eq!(
                leads_to(&parent(&[]), &[], &parent(std::slice::from_ref(&change))),
                is_current,
                "{change}"
            );
        }
    }

    #[test]
    fn a_write_of_ours_accounts_for_its_own_fields_and_no_others() {
        let ours = owning(
            "status",
            json!({"f:status": {"f:phase": {}, "f:ready": {}}}),
        );
        let ready = json!({"status": {"ready": true}});
        let label = json!({"metadata": {"labels": {"a": "b"}}});
        let phase = json!({"status": {"phase": "B"}});
        let seen = parent(&[]);
        let written = parent(&[ours.clone(), ready.clone()]);
        let labelled = parent(&[ours.clone(), ready.clone(), label]);
        let advanced = parent(&[ours, ready, phase.clone()]);
        for (case, before, after, now, is_current) in [
            ("only our write", None, &written, &written, true),
            (
                "an edit of the round's copy",
                Some(&seen),
                &advanced,
                &advanced,
                true,
            ),
            ("a label before it", None, &labelled, &labelled, false),
            ("a label after it", None, &written, &labelled, false),
            ("another replica after it", None, &written, &advanced, false),
            (
                "an edit of a newer copy",
                Some(&parent(&[phase])),
                &advanced,
                &advanced,
                false,
            ),
        ] {
            assert_eq!(
                leads_to(&seen, &[("status", before, after)], now),
                is_current,
                "{case}"
            );
        }
    }

    #[test]
    fn a_write_of_ours_may_drop_a_field_or_move_the_generation_once() {
        let noted = [
            owning("", json!({"f:metadata": {"f:labels": {"f:a": {}}}})),
            json!({"metadata": {"labels": {"a": "b"}}}),
        ];
        let resized = |generation: i32| {
            parent(&[
                owning("", json!({"f:spec": {"f:size": {}}})),
                json!({"metadata": {"generation": generation}, "spec": {"size": 2}}),
            ])
        };
        for (after, is_current) in [(parent(&[]), true), (resized(2), true), (resized(3), false)] {
            assert_eq!(
                leads_to(&parent(&noted), &[("", None, &after)], &after),
                is_current,
                "{after}"
            );
        }
    }
}
