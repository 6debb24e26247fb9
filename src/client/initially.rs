//! The body of an apply whose configuration has starting values.
//!
//! | the object | the body has |
//! |---|---|
//! | is missing | the configuration's value |
//! | has the field, and only our entry owns it | the live value, since to leave it out would delete it |
//! | has it otherwise, or lacks it | nothing there |

use kube::core::DynamicObject;
use serde_json::Value;

use crate::client::emptied;
use crate::client::error::ApplyError;
use crate::client::request::{Body, Target, stored};
use crate::fields::{Element, PathSet, entries};
use crate::walk::{graft, locate, present_in, remove_sent};

/// The body for an object that exists. `initial` has the paths of `initially`.
pub(crate) fn body_for(
    target: &Target<'_>,
    body: &Body,
    initial: &PathSet,
    mut live: DynamicObject,
) -> Result<Body, ApplyError> {
    let schema = target.kind.schema;
    let mut sent = PathSet::default();
    locate(initial, &body.0, schema, &mut |path, _, _| {
        sent.insert(path)
    });
    let initial = without_dropped_items(initial, &sent);

    let entries = entries(&live.metadata);
    let (owned, others) = (target.owned(entries)?, target.owned_by_others(entries)?);
    let whole = inside_atomic(&initial, &owned, &others);
    let mut ours = owned.inside(&initial).difference(&others);
    ours.union(whole);
    live.metadata.managed_fields = Some(target.with_owned(entries, ours.clone()));
    let kept = match ours.is_empty() {
        true => Value::Null,
        false => stored::extract_as_stored(target, &live)?,
    };

    let mut json = body.0.clone();
    let present = present_in(&initial, &kept, schema);
    graft(&mut json, &kept, &present, schema);
    remove_sent(&mut json, &initial.difference(&present), schema);
    if target.kind.is_built_in() {
        emptied::leave_out_empty_maps(&mut json, schema);
    }
    Ok(Body::of_json(json, target))
}

/// The body for a new object in the place of the one that `in_place` was made for. A live value that
/// only we own is carried over, and the others start afresh.
pub(crate) fn for_successor(
    target: &Target<'_>,
    configured: &Body,
    initial: &PathSet,
    in_place: &Body,
) -> Body {
    let schema = target.kind.schema;
    let mut body = configured.clone();
    graft(
        &mut body.0,
        &in_place.0,
        &present_in(initial, &in_place.0, schema),
        schema,
    );
    body
}

/// A starting value does not bring back an item that the configuration no longer has.
fn without_dropped_items(paths: &PathSet, sent: &PathSet) -> PathSet {
    if paths.is_member() {
        return PathSet::of_fields(&[]);
    }
    let mut kept = PathSet::default();
    for (element, child) in paths.children() {
        let sent = sent.child(element);
        if sent.is_member() || matches!(element, Element::Field(_)) {
            kept.add_child(element.clone(), without_dropped_items(child, sent));
        }
    }
    kept
}

/// The paths below a value that no entry divides. Without a schema that may be an atomic value, from
/// which a part that is left out would be deleted.
fn inside_atomic(paths: &PathSet, owned: &PathSet, others: &PathSet) -> PathSet {
    if paths.is_member() {
        return PathSet::default();
    }
    if !owned.has_children() && !others.has_children() && (owned.is_member() || others.is_member())
    {
        return paths.clone();
    }
    let mut inside = PathSet::default();
    for (element, child) in paths.children() {
        inside.add_child(
            element.clone(),
            inside_atomic(child, owned.child(element), others.child(element)),
        );
    }
    inside
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{body, live, paths, target};

    #[test]
    fn the_live_value_is_sent_only_where_it_would_otherwise_be_lost() {
        let target = target("example.com/v1 Rule");
        let wanted = body(&target, &json!({"spec": {"size": 1, "image": "new"}}));
        let size = json!({"f:spec": {"f:size": {}}});
        let image = json!({"f:spec": {"f:image": {}}});
        for (mine, theirs, expected) in [
            (&size, &image, json!({"size": 7, "image": "new"})),
            (&size, &size, json!({"image": "new"})),
            (&image, &size, json!({"image": "new"})),
            (&image, &image, json!({"image": "new"})),
            (
                &json!({"f:spec": {}}),
                &json!({"f:top": {}}),
                json!({"size": 7, "image": "new"}),
            ),
        ] {
            let entries = [
                ("me", "Apply", mine.clone()),
                ("other", "Update", theirs.clone()),
            ];
            let object = live(
                &target,
                json!({"spec": {"size": 7, "image": "old"}}),
                &entries,
            );
            let sent = body_for(&target, &wanted, &paths(&size), object).unwrap();
            assert_eq!(sent.0["spec"], expected, "{mine} {theirs}");
        }
    }

    #[test]
    fn an_item_keeps_its_place_and_a_dropped_one_stays_away() {
        let target = target("example.com/v1 Rule");
        let item = |name: &str, size: i32| json!({"name": name, "size": size});
        let sizes = json!({"f:spec": {"f:l": {r#"k:{"name":"a"}"#: {"f:size": {}}, r#"k:{"name":"c"}"#: {"f:size": {}}}}});
        let object = live(
            &target,
            json!({"spec": {"l": [item("a", 7), item("b", 7), item("c", 7)]}}),
            &[("me", "Apply", sizes.clone())],
        );
        let wanted = body(
            &target,
            &json!({"spec": {"l": [item("a", 1), item("b", 1)]}}),
        );
        let sent = body_for(&target, &wanted, &paths(&sizes), object).unwrap();
        assert_eq!(sent.0["spec"]["l"], json!([item("a", 7), item("b", 1)]));
    }
}
