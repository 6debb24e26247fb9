//! What an empty container in a body means to the server.
//!
//! | container | applied as `{}` or `[]` |
//! |---|---|
//! | a map or list in metadata | is not stored, makes each apply to a custom resource a write, and blocks other managers |
//! | a built-in kind's map | is not stored, and blocks other managers |
//! | any other that was empty or absent | is stored |
//! | any other whose last entry the apply removes | becomes `null` or goes; see [`super::last_entries`] |

use serde_json::Value;

use crate::client::request::{Body, Target};
use crate::fields::{Path, PathSet};
use crate::schema::Schema;
use crate::value::{View, holds_empty_container, is_empty_container, object_of, retain};
use crate::walk::{ItemPaths, Shape};

/// The body of an edit: without each container that it emptied, which the apply then removes.
///
/// `keeps` chooses containers that stay all the same, with all that is in them.
pub(crate) fn leave_out_emptied(
    before: &Body,
    after: &Body,
    owned: &PathSet,
    target: &Target<'_>,
    keeps: &dyn Fn(&Path<'_>) -> bool,
) -> Body {
    let mut body = after.clone();
    leave_out_below(&Path::Root, &mut body.0, &before.0, owned, keeps);
    if target.kind.is_built_in() {
        leave_out_empty_maps(&mut body.0, target.kind.schema);
    }
    body
}

fn leave_out_below(
    path: &Path<'_>,
    after: &mut Value,
    before: &Value,
    owned: &PathSet,
    keeps: &dyn Fn(&Path<'_>) -> bool,
) {
    match (after, before) {
        (Value::Object(after), Value::Object(before)) => retain(after, &mut |name, after| {
            let path = path.field(name);
            let owned = owned.at(&[name]);
            match before.get(name) {
                // With nothing owned below it a value may be atomic, and then `{}` can mean "everything".
                Some(before) if after != before && owned.has_children() && !keeps(&path) => {
                    leave_out_below(&path, after, before, owned, keeps);
                    !is_empty_container(after)
                }
                _ => true,
            }
        }),
        (Value::Array(after), Value::Array(before)) => {
            let paths = ItemPaths::of(Schema::Unknown, owned);
            let positions = paths.positions_in(before);
            for item in after.iter_mut().filter(|item| holds_empty_container(item)) {
                if let Some((element, owned)) = paths.of_sent(View::of_json(item))
                    && let Some(&position) = positions.get(element)
                {
                    leave_out_below(
                        &path.step(element.clone()),
                        item,
                        &before[position],
                        owned,
                        keeps,
                    );
                }
            }
        }
        _ => {}
    }
}

/// `data_mut().remove(..)` is enough to make one.
pub(crate) fn leave_out_empty_maps(json: &mut Value, schema: Schema) {
    match (json, schema) {
        (Value::Array(items), _) => items
            .iter_mut()
            .for_each(|item| leave_out_empty_maps(item, schema.item())),
        (Value::Object(fields), Schema::Struct(_)) => retain(fields, &mut |name, value| {
            let schema = schema.field(name.into());
            leave_out_empty_maps(value, schema);
            !(matches!(schema, Schema::Map(_)) && is_empty_container(value))
        }),
        _ => {}
    }
}

/// Gives `stored` each container that the body holds as empty and the apply took away, and tells
/// whether there was one. The same apply again does just that.
pub(crate) fn put_back_empty(
    body: &Body,
    stored: &mut Value,
    owned: &PathSet,
    target: &Target<'_>,
) -> bool {
    let is_written = |name: &str| match name {
        "metadata" => false,
        "status" => target.is_status() || !owned.at(&[name]).is_empty(),
        _ => !target.is_status(),
    };
    let fields = body.0.as_object().into_iter().flatten();
    let written = fields.filter(|(name, _)| is_written(name));
    let sent = object_of(written.map(|(name, value)| (name.clone(), value.clone())));
    put_back_below(&sent, stored, owned)
}

fn put_back_below(sent: &Value, stored: &mut Value, owned: &PathSet) -> bool {
    let mut is_changed = false;
    match (sent, stored) {
        (Value::Object(sent), Value::Object(stored)) => {
            for (name, sent) in sent.iter().filter(|(_, sent)| holds_empty_container(sent)) {
                match stored.get_mut(name) {
                    None | Some(Value::Null) => {
                        stored.insert(name.clone(), sent.clone());
                        is_changed = true;
                    }
                    Some(stored) => is_changed |= put_back_below(sent, stored, owned.at(&[name])),
                }
            }
        }
        (Value::Array(sent), Value::Array(stored)) if owned.has_children() => {
            let paths = ItemPaths::of(Schema::Unknown, owned);
            let positions = paths.positions_in(sent);
            for item in stored {
                if let Some((element, owned)) = paths.of_stored(item)
                    && let Some(&position) = positions.get(element)
                {
                    is_changed |= put_back_below(&sent[position], item, owned);
                }
            }
        }
        _ => {}
    }
    is_changed
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{body, paths, target};

    #[test]
    fn an_edit_leaves_out_what_it_emptied_unless_that_is_atomic_or_kept() {
        let target = target("example.com/v1 Rule");
        let item = json!({r#"k:{"name":"a"}"#: {".": {}, "f:name": {}, "f:m": {"f:x": {}}}});
        let owned = paths(&json!({"f:spec": {"f:m": {"f:x": {}}, "f:atomic": {}, "f:l": item}}));
        let spec = |m: Value| json!({"spec": {"m": m, "atomic": m, "l": [{"name": "a", "m": m}]}});
        let before = body(&target, &spec(json!({"x": 1})));
        let after = body(&target, &spec(json!({})));
        for (kept, expected) in [
            ("", json!({"atomic": {}, "l": [{"name": "a"}]})),
            (
                "spec.l.m",
                json!({"atomic": {}, "l": [{"name": "a", "m": {}}]}),
            ),
            ("spec", after.0["spec"].clone()),
        ] {
            let sent = leave_out_emptied(&before, &after, &owned, &target, &|path| {
                path.outline() == kept
            });
            assert_eq!(sent.0["spec"], expected, "{kept}");
        }
    }

    #[test]
    fn what_an_apply_took_away_is_put_back() {
        let target = target("example.com/v1 Rule");
        let sent = body(&target, &json!({"spec": {"l": [], "m": {}}, "status": {}}));
        for (mut stored, is_changed) in [
            (json!({"spec": {"m": null}}), true),
            (json!({"spec": {"l": [], "m": {}}}), false),
        ] {
            assert_eq!(
                put_back_empty(&sent, &mut stored, PathSet::EMPTY, &target),
                is_changed
            );
            assert_eq!(stored, json!({"spec": {"l": [], "m": {}}}));
        }
    }
}
