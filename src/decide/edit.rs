//! The decisions of `modify`: which copy to trust, and whether an edit needs a write.

use std::hash::{Hash, Hasher};

use kube::core::{DynamicObject, ObjectMeta};
use serde_json::Value;

use super::memory::Proof;
use super::skip::Snapshot;
use super::{ApplyError, Body, Target, empty, rebase};
use crate::fields::{EntryExt, Path, PathSet, entries};
use crate::generated::apimachinery::pkg::apis::meta::v1::OBJECT_META;
use crate::schema::{Field, Kind, Schema, Table, TypeOrigin};
use crate::value::{AsNode, Canonical, Error, Node, Source, View, hash};
use crate::walk::{ExtractErrorKind, Live};

/// How far a caller's copy can stand in for the server's object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trust {
    /// It lacks something that the manager owns, or its `managedFields`. An edit must not see it.
    None,
    /// It can show that an edit changes nothing.
    ToSkip,
    /// Each owned value is as the server has it.
    ToWrite,
}

impl Snapshot<'_> {
    pub fn trust(&self) -> Trust {
        let is_lossless = self.target.kind.is_built_in() || matches!(self.live, Live::Dynamic(_));
        // A cache may have dropped just our entry.
        let mut is_plain = false;
        let walked = self
            .target
            .extraction(self.live, self.metadata)
            .walk_checked(&mut |owned| {
                is_plain = is_lossless && check_plain(owned).is_ok();
                Ok(())
            });
        match walked {
            Ok(fidelity) if fidelity.is_exact() && is_plain => Trust::ToWrite,
            Ok(fidelity) if !fidelity.is_partial() => Trust::ToSkip,
            _ if self.is_known_whole() => Trust::ToSkip,
            _ => Trust::None,
        }
    }

    /// Notes that the server's object is just this, so that what it lacks is no cache's doing.
    pub fn remember_whole(&self) {
        if let Ok(proof) = self.proof_of_whole() {
            self.memory.replace(self.target, proof);
        }
    }

    /// [`Self::remember_whole`], for an answer of which nobody has asked yet. Most need no such note.
    pub fn remember_if_partial(&self) {
        if self.trust() == Trust::None {
            self.remember_whole();
        }
    }

    pub fn is_known_whole(&self) -> bool {
        self.proof_of_whole()
            .is_ok_and(|proof| self.memory.has(self.target, proof))
    }

    fn proof_of_whole(&self) -> Result<Proof, Error> {
        let mut state = self.values(View::Absent)?;
        let entry = self
            .target
            .entry_in(self.metadata)
            .and_then(|entry| entry.fields_v1.as_ref());
        (
            &self.metadata.resource_version,
            entries(self.metadata).len(),
            entry.map(|fields| &fields.0),
        )
            .hash(&mut state);
        let topic = self.memory.topic("whole", self.target);
        Ok(Proof {
            topic,
            state: state.finish(),
            write: 0,
            is_certain: true,
        })
    }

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

/// Fails on a value that a cache could have slimmed down unseen: a zero, or one that is owned as a whole.
fn check_plain(owned: &Source<'_>) -> Result<(), Error> {
    match owned.view {
        View::List(_) if owned.is_partial() => owned.items(&mut check_plain),
        _ if owned.is_partial() => owned.entries(&mut |_, value| check_plain(value)),
        leaf if leaf.is_scalar() && !Canonical::of(leaf)?.is_zero() => Ok(()),
        _ => Err(Error::unknown_field()),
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
            let (used, other) = if copy.target.is_status() {
                ("modify_status", "modify")
            } else {
                ("modify", "modify_status")
            };
            let object = copy.target.describe();
            return Err(ApplyError::bad_input(format!(
                "`{used}` cannot change {part} of {object}; use `{other}` for that"
            )));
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

    fn ignored_part(&self, target: &Target<'_>, metadata: &ObjectMeta) -> Option<String> {
        let has_status = target.kind.has_status
            || entries(metadata)
                .iter()
                .any(|entry| entry.subresource() == "status");
        let ignored: &[&[&str]] = match (target.is_status(), target.kind.is_built_in()) {
            (false, _) if has_status => &[&["status"]],
            (false, _) => &[],
            (true, true) => &[&["spec"]],
            (true, false) => &[
                &["spec"],
                &["metadata", "labels"],
                &["metadata", "annotations"],
                &["metadata", "finalizers"],
                &["metadata", "ownerReferences"],
            ],
        };
        let is_edited =
            |path: &&&[&str]| differ_at(&self.before.as_node(), &self.after.as_node(), path);
        ignored
            .iter()
            .find(is_edited)
            .map(|path| format!(".{}", path.join(".")))
    }

    /// With the server's own JSON, what the edit did not touch is taken from there.
    pub fn bodies(
        &self,
        target: &Target<'_>,
        metadata: &ObjectMeta,
        stored: Option<&DynamicObject>,
    ) -> Result<Bodies, ApplyError> {
        let owned = target
            .entry_in(metadata)
            .map(EntryExt::paths)
            .transpose()?
            .unwrap_or_default();
        let after = Body::new(self.after, target)?;
        let Some(stored) = stored else {
            return Ok(Bodies {
                before: Body::new(self.before, target)?,
                after,
                owned,
            });
        };
        let held = extract_as_stored(target, stored)?;
        let after = rebase::rebase(
            &self.before.as_node(),
            &self.after.as_node(),
            &held,
            target.kind.schema,
        )
        .map_err(|error| {
            ApplyError::bad_input(format!("cannot serialize {}: {error}", target.describe()))
        })?;
        Ok(Bodies {
            before: Body::of_json(held, target),
            after: Body::of_json(after, target),
            owned,
        })
    }
}

/// Looking at a part through its `_mut` method starts it empty, and is no edit.
fn differ_at(before: &Node<'_>, after: &Node<'_>, path: &[&str]) -> bool {
    let (Ok(old), Ok(new)) = (before.view(), after.view()) else {
        return false;
    };
    match path.split_first() {
        Some((name, below)) => differ_at(&old.get(name), &new.get(name), below),
        None => (old.has_children() || new.has_children()) && !before.same_as(after),
    }
}

/// A derived kind, seen as JSON: its markers are on its Rust types, so the entries must tell.
static ANY_FIELDS: Table = Table::new(
    "",
    &[
        Field::new("metadata", "metadata", Schema::Struct(&OBJECT_META)),
        Field::new("", "", Schema::Unknown).flatten(),
    ],
);

/// The manager's fields, with nothing lost to a Rust type.
pub(crate) fn extract_as_stored(
    target: &Target<'_>,
    stored: &DynamicObject,
) -> Result<Value, ApplyError> {
    let kind = match target.kind.origin {
        TypeOrigin::Derived => &Kind {
            schema: Schema::Struct(&ANY_FIELDS),
            ..target.kind.clone()
        },
        _ => target.kind,
    };
    match (Target { kind, ..*target })
        .extraction(Live::Dynamic(stored), &stored.metadata)
        .run()
    {
        // The server itself has none, so this manager owns nothing.
        Err(error) if error.kind() == ExtractErrorKind::NoManagedFields => Ok(Value::Null),
        extracted => Ok(extracted?),
    }
}

/// An [`Edit`] as JSON.
pub(crate) struct Bodies {
    before: Body,
    after: Body,
    owned: PathSet,
}

impl Bodies {
    /// `keeps` chooses the emptied containers that are sent all the same.
    pub fn to_send(&self, target: &Target<'_>, keeps: &dyn Fn(&Path<'_>) -> bool) -> Body {
        empty::leave_out_emptied(&self.before, &self.after, &self.owned, target, keeps)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::decide::Memory;
    use crate::decide::fixtures::{live, target};

    #[test]
    fn how_far_a_copy_is_trusted() {
        let target = target("example.com/v1 Rule");
        let mine = [("me", "Apply", json!({"f:spec": {"f:a": {}}}))];
        let theirs = [("other", "Apply", json!({"f:spec": {"f:a": {}}}))];
        for (spec, entries, expected) in [
            (json!({"a": "x"}), &mine[..], Trust::ToWrite),
            (json!({"a": ""}), &mine, Trust::ToSkip),
            (json!({"a": ["x"]}), &mine, Trust::ToSkip),
            (json!({"a": "x"}), &theirs, Trust::ToSkip),
            (json!({}), &mine, Trust::None),
            (json!({"a": "x"}), &[], Trust::None),
        ] {
            let memory = Memory::default();
            let object = live(&target, json!({"spec": spec}), entries);
            let copy = Snapshot {
                memory: &memory,
                target: &target,
                live: Live::Dynamic(&object),
                metadata: &object.metadata,
            };
            assert_eq!(copy.trust(), expected, "{spec}");
            copy.remember_whole();
            assert_ne!(copy.trust(), Trust::None, "{spec}");
        }
    }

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
