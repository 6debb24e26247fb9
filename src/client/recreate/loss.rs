//! Whether the new object would lack something that somebody else wrote into the old one.

use std::collections::HashMap;
use std::ptr;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use serde_json::{Map, Value};

use crate::client::error::RecreateRefusal;
use crate::client::request::{Body, Target, manager};
use crate::fields::{Element, EntryExt, ItemKey, ManagedFieldsError, Owner, Path, PathSet};
use crate::schema::Schema;
use crate::value::{AsNode, Canonical, items};
use crate::walk::{locate, present_in};

/// An updater owns these containers themselves too, and no empty one is stored.
const METADATA_CONTAINERS: [&str; 4] = ["annotations", "labels", "finalizers", "ownerReferences"];

/// `new` is the dry run's object, or the body if there is none. `entries` are those of `old`.
pub(super) fn check(
    target: &Target<'_>,
    body: &Body,
    [old, new]: [&Value; 2],
    entries: &[ManagedFieldsEntry],
) -> Result<(), RecreateRefusal> {
    if entries.is_empty() {
        return Err(RecreateRefusal::NoManagedFields);
    }
    let schema = target.kind.schema;
    let mut owned = PathSet::default();
    let mut others = Vec::new();
    for entry in entries {
        let paths = stored_paths(target, entry).map_err(|_| RecreateRefusal::UnreadableEntry {
            owner: Owner::of(entry),
        })?;
        owned.union(paths.clone());
        others.extend((!target.owns(entry)).then_some((entry, paths)));
    }
    let mut written = owned.clone();
    written.union(may_have_no_owner(target, old, &owned));
    let mut lost = lost_paths(&written, &body.0, [old, new], schema);
    lost.subtract(&exempt(target, old, entries));
    lost.take(&["status"]);

    for (entry, paths) in others {
        let mut theirs = paths.intersection(&lost);
        if entry.api_version.as_deref() != Some(&target.kind.api_version) {
            // A field can have another path in this version, so one that is not found may be there.
            let mut unseen = paths.difference(&present_in(&paths, old, schema));
            unseen.take(&["metadata"]);
            unseen.take(&["status"]);
            theirs.union(unseen);
        }
        // The last path has none below it, and so says the most.
        if let Some(field) = theirs.paths().pop() {
            let owner = Owner::of(entry);
            return Err(RecreateRefusal::Partial { owner, field });
        }
    }
    match lost.difference(&owned).paths().pop() {
        Some(field) => Err(RecreateRefusal::Unowned { field }),
        None => Ok(()),
    }
}

/// An entry's paths, as the object has them: what was applied as `stringData` is stored in `data`.
pub(super) fn stored_paths(
    target: &Target<'_>,
    entry: &ManagedFieldsEntry,
) -> Result<PathSet, ManagedFieldsError> {
    let mut paths = entry.paths()?;
    if target.kind.is("", "Secret") {
        let data = Path::Root.field("data");
        for (key, _) in paths.take(&["stringData"]).at(&["stringData"]).children() {
            paths.insert(&data.step(key.clone()));
        }
    }
    Ok(paths)
}

/// The paths at which somebody's value can be left with no owner: a key that was once applied as
/// `stringData` or outlived its entry, and replicas after a scale to 0 or of a custom resource.
fn may_have_no_owner(target: &Target<'_>, object: &Value, owned: &PathSet) -> PathSet {
    let mut paths = PathSet::default();
    let spec = owned.at(&["spec"]);
    let is_atomic = spec.is_member() && !spec.has_children();
    if !is_atomic {
        paths.insert(&Path::Root.field("spec").field("replicas"));
    }
    if target.kind.is("", "Secret") || target.kind.is("", "ConfigMap") {
        for map in ["data", "binaryData"] {
            for key in keys(&object[map]) {
                paths.insert(&Path::Root.field(map).field(key));
            }
        }
    }
    paths
}

/// The paths of the metadata whose loss does not count.
fn exempt(target: &Target<'_>, object: &Value, entries: &[ManagedFieldsEntry]) -> PathSet {
    let (root, mut paths) = (Path::Root, PathSet::default());
    let metadata = root.field("metadata");
    for container in METADATA_CONTAINERS {
        paths.insert(&metadata.field(container));
    }
    for key in keys(&object["metadata"]["annotations"]).filter(|key| is_under_kubernetes_io(key)) {
        paths.insert(&metadata.field("annotations").field(key));
    }
    let finalizers = items(&object["metadata"]["finalizers"]);
    for finalizer in finalizers.iter().filter_map(Value::as_str) {
        let holder = manager::of_finalizer(target.manager, finalizer);
        if entries.iter().any(|entry| entry.is_apply_by(&holder, "")) {
            let item = Element::Item(ItemKey::Value(Canonical::Str(finalizer.into())));
            paths.insert(&metadata.field("finalizers").step(item));
        }
    }
    paths
}

fn is_under_kubernetes_io(key: &str) -> bool {
    key.split_once('/')
        .is_some_and(|(domain, _)| domain == "kubernetes.io" || domain.ends_with(".kubernetes.io"))
}

fn keys(map: &Value) -> impl Iterator<Item = &String> {
    map.as_object().into_iter().flat_map(Map::keys)
}

/// The paths of `set` at which `old` has something that `new` has not.
fn lost_paths(set: &PathSet, body: &Value, [old, new]: [&Value; 2], schema: Schema) -> PathSet {
    // By the node of the set. There are several values where a list has a key twice.
    let [sent, before, after] = [body, old, new].map(|object| {
        let mut values: HashMap<_, Vec<&Value>> = HashMap::new();
        locate(set, object, schema, &mut |_, node, value| {
            if !value.is_null() {
                values.entry(ptr::from_ref(node)).or_default().push(value);
            }
        });
        values
    });
    let mut lost = PathSet::default();
    locate(set, old, schema, &mut |path, node, _| {
        let at = ptr::from_ref(node);
        let Some(before) = before.get(&at).filter(|_| node.is_member()) else {
            return;
        };
        // The dry run lacks a Service's own node ports, which the body has.
        let is_lost = after.get(&at).or(sent.get(&at)).is_none_or(|after| {
            let mut pairs = before.iter().zip(after);
            if before.len() > after.len() {
                true
            } else if node.has_children() {
                false
            } else if sent.contains_key(&at) {
                // The server let the body replace this value, so only what goes unreplaced is lost.
                pairs.any(|(old, new)| lacks_a_part(old, new))
            } else {
                pairs.any(|(old, new)| !old.as_node().same_as(&new.as_node()))
            }
        });
        if is_lost {
            lost.insert(path);
        }
    });
    lost
}

/// Whether an atomic value has a key or an item in whose place the new one has nothing.
fn lacks_a_part(old: &Value, new: &Value) -> bool {
    let lacks = |old: &Value, new: Option<&Value>| match new {
        Some(new) => lacks_a_part(old, new),
        None => !old.is_null(),
    };
    match old {
        Value::Object(entries) => entries.iter().any(|(name, old)| lacks(old, new.get(name))),
        Value::Array(items) => (0..)
            .zip(items)
            .any(|(at, old): (usize, _)| lacks(old, new.get(at))),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{body, live, target};
    use crate::fields::entries;

    /// The field that stands in the way, if one manager owns `owned`.
    fn lost(
        kind: &str,
        manager: &str,
        owned: Value,
        [old, sent, new]: [&Value; 3],
    ) -> Option<String> {
        let target = target(kind);
        let old = live(&target, old.clone(), &[(manager, "Apply", owned)]);
        match check(
            &target,
            &body(&target, sent),
            [&json!(old), new],
            entries(&old.metadata),
        ) {
            Ok(()) => None,
            Err(RecreateRefusal::Partial { field, .. }) => Some(field),
            Err(RecreateRefusal::Unowned { field }) => Some(format!("unowned {field}")),
            Err(other) => panic!("{other}"),
        }
    }

    #[test]
    fn a_value_is_kept_if_the_dry_run_gives_it_or_the_body_replaces_all_of_it() {
        let none = Value::Null;
        for (old, sent, new, is_lost) in [
            (json!(3), &none, none.clone(), true),
            (json!(3), &none, json!(1), true),
            (json!(1), &none, json!(1), false),
            (json!(3), &json!(1), json!(1), false),
            (json!(3), &json!(3), none.clone(), false),
            (none.clone(), &none, none.clone(), false),
            (json!(["a"]), &json!(["b"]), json!(["b"]), false),
            (json!(["a", "b"]), &json!(["a"]), json!(["a"]), true),
            (
                json!([{"a": 1, "b": 1}]),
                &json!([{"a": 1}]),
                json!([{"a": 1}]),
                true,
            ),
            (
                json!([{"a": 1, "b": 1}]),
                &json!([{"a": 2}]),
                json!([{"a": 2, "b": 1}]),
                false,
            ),
        ] {
            let [old, sent, new] = [&old, sent, &new].map(|value| json!({"spec": {"x": value}}));
            let by = |manager| {
                lost(
                    "example.com/v1 Rule",
                    manager,
                    json!({"f:spec": {"f:x": {}}}),
                    [&old, &sent, &new],
                )
            };
            assert_eq!(by("other").is_some(), is_lost, "{old} {sent} {new}");
            assert_eq!(by("me"), None);
        }
    }

    #[test]
    fn an_item_is_known_by_its_whole_key() {
        let ports = |protocol| json!({"spec": {"ports": [{"port": 53, "protocol": protocol}]}});
        let sent = json!({"spec": {"ports": [{"port": 53}]}});
        for (protocol, is_lost) in [("TCP", false), ("UDP", true)] {
            let key = format!(r#"k:{{"port":53,"protocol":"{protocol}"}}"#);
            let owned = json!({"f:spec": {"f:ports": {key: {".": {}, "f:port": {}}}}});
            let found = lost(
                "v1 Service",
                "other",
                owned,
                [&ports(protocol), &sent, &ports("TCP")],
            );
            assert_eq!(found.is_some(), is_lost);
        }
    }

    #[test]
    fn what_does_not_count() {
        let none = json!({});
        let in_metadata = |map: &str, key: &str| {
            let owned =
                json!({"f:metadata": {format!("f:{map}"): {".": {}, format!("f:{key}"): {}}}});
            (json!({"metadata": {map: {key: "1"}}}), owned)
        };
        let finalizer = || {
            let owned = json!({"f:metadata": {"f:finalizers": {r#"v:"a.io/b""#: {}}}});
            (json!({"metadata": {"finalizers": ["a.io/b"]}}), owned)
        };
        let status = (
            json!({"status": {"a": 1}}),
            json!({"f:status": {"f:a": {}}}),
        );
        for (manager, (old, owned), is_lost) in [
            ("other", status, false),
            (
                "other",
                in_metadata("annotations", "kubernetes.io/change-cause"),
                false,
            ),
            (
                "other",
                in_metadata("annotations", "deployment.kubernetes.io/revision"),
                false,
            ),
            (
                "other",
                in_metadata("annotations", "notkubernetes.io/a"),
                true,
            ),
            (
                "other",
                in_metadata("annotations", "kubernetes.io.example.com/a"),
                true,
            ),
            ("other", in_metadata("annotations", "a.kubernetes.io"), true),
            (
                "other",
                in_metadata("labels", "app.kubernetes.io/name"),
                true,
            ),
            ("me/finalizer/a.io/b", finalizer(), false),
            ("other/finalizer/a.io/b", finalizer(), true),
        ] {
            let found = lost("v1 Pod", manager, owned, [&old, &none, &none]);
            assert_eq!(found.is_some(), is_lost, "{manager} {old}");
        }
    }

    #[test]
    fn a_key_counts_unless_it_is_ours() {
        let (old, new) = (json!({"data": {"a": "MQ=="}}), json!({}));
        for (manager, owned, expected) in [
            (
                "other",
                json!({"f:stringData": {"f:a": {}}}),
                Some(".data.a"),
            ),
            ("me", json!({"f:stringData": {"f:a": {}}}), None),
            ("me", json!({"f:type": {}}), Some("unowned .data.a")),
        ] {
            assert_eq!(
                lost("v1 Secret", manager, owned, [&old, &new, &new]).as_deref(),
                expected
            );
        }
    }

    #[test]
    fn a_path_of_another_version_that_is_not_found_counts() {
        let owned = [("other", "Update", json!({"f:spec": {"f:oldName": {}}}))];
        let old = live(
            &target("example.com/v1beta1 Rule"),
            json!({"spec": {"newName": 1}}),
            &owned,
        );
        let (target, new) = (target("example.com/v1 Rule"), json!({}));
        let checked = check(
            &target,
            &body(&target, &new),
            [&json!(old), &new],
            entries(&old.metadata),
        );
        assert!(matches!(checked, Err(RecreateRefusal::Partial { .. })));
    }
}
