//! Turns a change to an extraction into a body. `modify` and the apply of an extraction share it.
//!
//! 1. Find whether the edit changes anything that the endpoint stores.
//! 2. Carry it over to the server's own JSON (`rebase`), and leave out what it emptied.
//! 3. After a conflict, find the atomic values that the edit saw in part or not at all (`atomic`).
//!
//! What the edit did not touch is sent as the server has it. Nothing here makes a request.

pub(crate) mod atomic;
mod rebase;

use std::hash::Hasher;

use kube::core::{DynamicObject, ObjectMeta};

use crate::client::emptied;
use crate::client::error::ApplyError;
use crate::client::request::{Body, Proof, Target, stored};
use crate::client::skip::Snapshot;
use crate::fields::{EntryExt, Path, PathSet, entries};
use crate::schema::TypeOrigin;
use crate::value::{AsNode, Error, Node, View, hash};

impl Snapshot<'_> {
    /// Takes the copy as the answer to an edit that gave `after`. `extracted` is what the manager has in it.
    pub fn remember_edit(&self, extracted: &dyn AsNode, after: &dyn AsNode) {
        if let Ok(proof) = self.proof_of_edit(extracted, after) {
            self.memory.add(self.target, proof);
        }
    }

    /// Unlike that of an apply, this proof leaves out what the manager owns and the object lacks. Each
    /// edit drops those claims of the one before, so two edits would take turns for ever.
    fn proof_of_edit(&self, extracted: &dyn AsNode, after: &dyn AsNode) -> Result<Proof, Error> {
        let after = after.as_node();
        let mut write = self.memory.hasher();
        hash(after.view()?, &mut write)?;
        let mut state = self.values(after.view()?)?;
        hash(extracted.as_node().view()?, &mut state)?;
        let topic = self.memory.topic("modify", self.target);
        Ok(Proof {
            topic,
            state: state.finish(),
            write: write.finish(),
            is_certain: true,
        })
    }
}

/// The manager's fields, and what the closure made of them.
#[derive(Clone, Copy)]
pub(crate) struct Edit<'a> {
    pub before: &'a dyn AsNode,
    pub after: &'a dyn AsNode,
}

impl Edit<'_> {
    /// Whether a write would change nothing.
    ///
    /// # Errors
    ///
    /// If the edit is of a part that the endpoint ignores.
    pub fn is_idle(&self, copy: &Snapshot<'_>) -> Result<bool, ApplyError> {
        if self.before.as_node().same_as(&self.after.as_node()) {
            return Ok(true);
        }
        if let Some(part) = self.ignored_part(copy.target, copy.metadata) {
            return Err(wrong_endpoint(copy.target, &part));
        }
        if copy
            .proof_of_edit(self.before, self.after)
            .is_ok_and(|proof| copy.memory.has(copy.target, proof))
        {
            return Ok(true);
        }
        let bodies = self.bodies(copy.target, copy.metadata, None)?;
        Ok(bodies.to_send(copy.target, &|_| false) == bodies.before)
    }

    /// Fails if the answer shows that the server passed over a status that the edit set. Until a
    /// status is first written, nothing else shows that a kind has that subresource.
    pub fn check_stored(
        &self,
        target: &Target<'_>,
        sent: &Body,
        answer: &ObjectMeta,
    ) -> Result<(), ApplyError> {
        let is_edited = differ_at(
            &self.before.as_node(),
            &self.after.as_node(),
            &["status".to_owned()],
        );
        let is_sent = !target.is_status() && View::of_json(&sent.0["status"]).has_children();
        if is_edited && is_sent && target.owned(entries(answer))?.at(&["status"]).is_empty() {
            return Err(wrong_endpoint(target, ".status"));
        }
        Ok(())
    }

    fn ignored_part(&self, target: &Target<'_>, metadata: &ObjectMeta) -> Option<String> {
        let has_status = target.kind.has_status
            || entries(metadata)
                .iter()
                .any(|entry| entry.subresource() == "status");
        let (before, after) = (self.before.as_node(), self.after.as_node());
        let mut ignored: Vec<Vec<String>> = Vec::new();
        if !target.is_status() {
            ignored.extend(has_status.then(|| vec!["status".to_owned()]));
        } else if let Ok(edited) = after.view() {
            let listed = edited.for_each_entry(|name, _| {
                if !matches!(name.text, "apiVersion" | "kind" | "metadata" | "status") {
                    ignored.push(vec![name.text.to_owned()]);
                }
                Ok(())
            });
            listed.ok()?;
            let metadata = ["labels", "annotations", "finalizers", "ownerReferences"].into_iter();
            let metadata = metadata.filter(|_| !target.kind.is_built_in());
            ignored.extend(metadata.map(|name| vec!["metadata".to_owned(), name.to_owned()]));
        }
        let edited = ignored
            .iter()
            .find(|path| differ_at(&before, &after, path))?;
        Some(format!(".{}", edited.join(".")))
    }

    /// With the server's own JSON, what the edit did not touch is taken from there.
    pub fn bodies(
        &self,
        target: &Target<'_>,
        metadata: &ObjectMeta,
        stored: Option<&DynamicObject>,
    ) -> Result<Bodies, ApplyError> {
        let owned = target.owned(entries(metadata))?;
        let after = Body::new(self.after, target)?;
        let Some(stored) = stored else {
            return Ok(Bodies {
                before: Body::new(self.before, target)?,
                after,
                owned,
            });
        };
        let mut as_stored = stored::extract_as_stored(target, stored)?;
        if target.kind.origin == TypeOrigin::Derived {
            rebase::leave_out_unowned(
                &self.before.as_node(),
                &mut as_stored,
                &owned,
                target.kind.schema,
            );
        }
        let after = rebase::rebase(
            &self.before.as_node(),
            &self.after.as_node(),
            &as_stored,
            target.kind.schema,
        )
        .map_err(|error| {
            ApplyError::bad_input(format!("cannot serialize {}: {error}", target.id()))
        })?;
        Ok(Bodies {
            before: Body::of_json(as_stored, target),
            after: Body::of_json(after, target),
            owned,
        })
    }
}

fn wrong_endpoint(target: &Target<'_>, part: &str) -> ApplyError {
    let (used, other) = match target.is_status() {
        true => ("modify_status", "modify"),
        false => ("modify", "modify_status"),
    };
    ApplyError::bad_input(format!(
        "`{used}` cannot change {part} of {}; use `{other}` for that",
        target.id()
    ))
}

/// Looking at a part through its `_mut` method starts it empty, and is no edit.
fn differ_at(before: &Node<'_>, after: &Node<'_>, path: &[String]) -> bool {
    let (Ok(old), Ok(new)) = (before.view(), after.view()) else {
        return false;
    };
    match path.split_first() {
        Some((name, below)) => differ_at(&old.get(name), &new.get(name), below),
        None => (old.has_children() || new.has_children()) && !before.same_as(after),
    }
}

/// An [`Edit`] as JSON.
pub(crate) struct Bodies {
    before: Body,
    pub after: Body,
    owned: PathSet,
}

impl Bodies {
    /// `keeps` chooses the emptied containers that are sent all the same.
    pub fn to_send(&self, target: &Target<'_>, keeps: &dyn Fn(&Path<'_>) -> bool) -> Body {
        emptied::leave_out_emptied(&self.before, &self.after, &self.owned, target, keeps)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::target;

    #[test]
    fn an_edit_of_what_the_endpoint_ignores_is_found() {
        for (kind, subresource, after, expected) in [
            (
                "apps/v1 Deployment",
                "",
                json!({"status": {"a": 1}}),
                Some(".status"),
            ),
            (
                "apps/v1 Deployment",
                "",
                json!({"status": {}, "spec": {"a": 1}}),
                None,
            ),
            ("example.com/v1 Rule", "", json!({"status": {"a": 1}}), None),
            (
                "example.com/v1 Rule",
                "status",
                json!({"spec": {"a": 1}}),
                Some(".spec"),
            ),
            (
                "example.com/v1 Rule",
                "status",
                json!({"metadata": {"labels": {"a": "b"}}}),
                Some(".metadata.labels"),
            ),
            (
                "apps/v1 Deployment",
                "status",
                json!({"metadata": {"annotations": {"a": "b"}}}),
                None,
            ),
        ] {
            let target = Target {
                subresource,
                ..target(kind)
            };
            let edit = Edit {
                before: &json!({}),
                after: &after,
            };
            assert_eq!(
                edit.ignored_part(&target, &ObjectMeta::default())
                    .as_deref(),
                expected,
                "{after}"
            );
        }
    }
}
