//! What an apply removes, as far as `managedFields` can tell.
//!
//! The fake server has the server's own steps, which need the kind's whole schema. A test there
//! holds this rule to those.

use serde_json::Value;

use super::locate;
use crate::fields::{Path, PathSet};
use crate::schema::Schema;

/// The topmost paths that an apply of `body` removes. `last` is what its manager owned before it.
pub(crate) fn pruned(last: &PathSet, body: &Value, schema: Schema, others: &PathSet) -> PathSet {
    let mut sent = PathSet::default();
    locate(last, body, schema, &mut |path, _, _| sent.insert(path));
    pruned_below(last, &sent, others)
}

/// An item or a map's value goes with the last owner of its own path, and a declared struct only
/// when nobody owns anything in it. An apply records only the former as members.
fn pruned_below(last: &PathSet, sent: &PathSet, others: &PathSet) -> PathSet {
    let mut removed = PathSet::default();
    for (element, last) in last.children() {
        let sent = sent.child(element);
        let others = others.child(element);
        let stays =
            sent.is_member() || others.is_member() || (!last.is_member() && others.has_children());
        if stays {
            removed.add_child(element.clone(), pruned_below(last, sent, others));
        } else {
            removed.insert(&Path::Root.step(element.clone()));
        }
    }
    removed
}
