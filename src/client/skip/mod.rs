//! Decides that an apply would change neither the object nor who owns its fields.
//!
//! 1. The copy must be of the call's object, and no older than this applier's last write to it.
//! 2. Skip if the same call was skipped at the same uid and resourceVersion (`repeat`).
//! 3. Skip if the manager's extraction is exactly the configuration. That needs no memory.
//! 4. Skip if the same configuration was applied before, and the object is as that apply left it.
//!    That holds however the server rewrote the values.
//! 5. Otherwise name the first path that differs.
//!
//! In any doubt the apply is sent. Nothing here makes a request.

mod repeat;
mod second_apply;

use std::hash::{Hash, Hasher};

use kube::Resource;
use kube::core::ObjectMeta;
use serde_json::Value;

use crate::client::applied::Reason;
use crate::client::request::{Body, Call, Fingerprint, Memory, Proof, Target};
use crate::fields::{EntryExt, field_name};
use crate::types::{ApplyConfiguration, Diff};
use crate::value::{AsNode, Build, Error, Node, Source, View, hash, same};
use crate::walk::{ExtractError, Layout, Live};

const TYPE_AND_METADATA: [&str; 3] = ["apiVersion", "kind", "metadata"];
const IDENTITY: [&str; 4] = ["name", "namespace", "uid", "resourceVersion"];

/// A copy of an object, as one applier sees it.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot<'a> {
    pub memory: &'a Memory,
    pub target: &'a Target<'a>,
    pub live: Live<'a>,
    pub metadata: &'a ObjectMeta,
}

impl Snapshot<'_> {
    /// `None` if this is the target's object, and no older than this applier's last write to it.
    pub fn doubt(&self) -> Option<Reason> {
        let Self {
            memory,
            target,
            metadata,
            ..
        } = self;
        if metadata.name.as_deref() != Some(target.name)
            || metadata.namespace.as_deref() != target.namespace
            || target.check_uid(metadata).is_err()
        {
            return Some(Reason::OtherObject);
        }
        let is_current = memory.is_current(target, metadata.resource_version.as_deref());
        (!is_current).then_some(Reason::OldCopy)
    }

    /// `None` only if applying the configuration is known to change nothing.
    pub fn reason_to_apply(&self, configuration: &dyn AsNode) -> Option<Reason> {
        self.doubt().or_else(|| {
            self.difference(configuration)
                .unwrap_or_else(|error| Some(Reason::Unreadable(error.kind())))
        })
    }

    fn difference(&self, configuration: &dyn AsNode) -> Result<Option<Reason>, ExtractError> {
        let node = configuration.as_node();
        let Ok(wanted) = node.view() else {
            return Ok(Some(Reason::Unserializable));
        };
        let metadata = wanted.get("metadata");
        let pinned = metadata
            .view()
            .unwrap_or(View::Absent)
            .get("resourceVersion");
        if let Ok(View::Str(pinned)) = pinned.view()
            && self.metadata.resource_version.as_deref() != Some(pinned)
        {
            return Ok(Some(Reason::OtherObject));
        }
        let is_remembered = || {
            self.proof(wanted)
                .is_ok_and(|proof| self.memory.has(self.target, proof))
        };
        if self.is_extracted_as(wanted)? || is_remembered() {
            return Ok(None);
        }
        self.compare_as_sent(configuration)
    }

    /// Takes the copy as the server's answer to an apply of the configuration.
    pub fn remember(&self, configuration: &dyn AsNode, body: &Body, is_new: bool) {
        let node = configuration.as_node();
        let Ok(proof) = node.view().and_then(|wanted| self.proof(wanted)) else {
            return;
        };
        let doubted = Proof {
            is_certain: false,
            ..proof
        };
        let is_repeat =
            self.memory.has(self.target, doubted) || self.memory.has(self.target, proof);
        let extraction = self.target.extraction(self.live, self.metadata);
        let is_certain = is_repeat
            || !second_apply::may_take_two_applies(body, is_new, |take| {
                extraction.walk(take).is_ok()
            });
        self.memory
            .replace(self.target, if is_certain { proof } else { doubted });
    }

    /// The exact proof, in one walk that makes no value.
    fn is_extracted_as(&self, wanted: View<'_>) -> Result<bool, ExtractError> {
        let kind = self.target.kind;
        let mut is_same = false;
        let fidelity = self
            .target
            .extraction(self.live, self.metadata)
            .walk_checked(&mut |owned| {
                is_same = is_all_of(owned, wanted).unwrap_or(false);
                Ok(())
            })?;
        let is_of_kind =
            || crate::value::check_type_meta(wanted, &kind.api_version, &kind.kind).is_ok();
        // A status apply sends less than the configuration may hold.
        let has_only_status = || {
            let entry = self
                .target
                .entry_in(self.metadata)
                .and_then(|entry| entry.field_set().ok());
            entry.is_none_or(|set| {
                set.children()
                    .flatten()
                    .all(|(key, _)| field_name(key) == Some("status"))
            })
        };
        Ok(is_same
            && fidelity.is_exact()
            && is_of_kind()
            && (!self.target.is_status() || has_only_status()))
    }

    /// The exact proof again, for the body, which can lack parts of the configuration.
    fn compare_as_sent(&self, configuration: &dyn AsNode) -> Result<Option<Reason>, ExtractError> {
        let (extracted, is_exact) = self.extract()?;
        let Ok(wanted) = Body::checked(configuration, self.target) else {
            return Ok(Some(Reason::Unserializable));
        };
        let reason = self.first_change(&extracted, &wanted.at_version(None));
        Ok(reason.or((!is_exact).then_some(Reason::EntryMayChange)))
    }

    /// The first of the manager's fields that differs in the answer to a write.
    ///
    /// The configuration also differs from this copy wherever the server rewrites a value, so only
    /// the answer can tell which difference was a change.
    pub fn change_to(&self, answer: &Self) -> Option<Reason> {
        self.first_change(&self.extract().ok()?.0, &answer.extract().ok()?.0)
    }

    /// All that the entry owns, and whether applying that leaves the entry as it is.
    fn extract(&self) -> Result<(Body, bool), ExtractError> {
        let mut extracted = Value::Null;
        let extraction = self.target.extraction(self.live, self.metadata);
        let fidelity = extraction.walk_checked(&mut |owned| {
            extracted = Value::build(owned)?;
            Ok(())
        })?;
        let whole = Target {
            subresource: "",
            ..*self.target
        };
        Ok((Body::of_json(extracted, &whole), fidelity.is_exact()))
    }

    fn first_change(&self, old: &Body, new: &Body) -> Option<Reason> {
        let kind = self.target.kind;
        // The entries only make the path more precise.
        let layout = Layout::of(kind, [self.metadata]).unwrap_or_default();
        let diff = Diff::of(&old.0.as_node(), &new.0.as_node(), layout.shape(kind));
        let change = diff.changes().first()?;
        let path = change.path.clone();
        Some(match (&change.old, &change.new) {
            (None, _) => Reason::NotOwned { path },
            (_, None) => Reason::Dropped { path },
            _ => Reason::Differs { path },
        })
    }

    fn proof(&self, wanted: View<'_>) -> Result<Proof, Error> {
        // The state has the uid, and `difference` compares the resourceVersion.
        let mut write = self.memory.hasher();
        hash_object(wanted, &["uid", "resourceVersion"], true, &mut write)?;
        let mut state = self.values(wanted)?;
        if let Some(entry) = self.target.entry_in(self.metadata) {
            (
                &entry.api_version,
                entry.fields_v1.as_ref().map(|fields| &fields.0),
            )
                .hash(&mut state);
        }
        let topic = self.memory.topic("apply", self.target);
        Ok(Proof {
            topic,
            state: state.finish(),
            write: write.finish(),
            is_certain: true,
        })
    }

    /// A hash of all that could bear on a write of `wanted`. A policy can read any of it.
    pub fn values(&self, wanted: View<'_>) -> Result<Fingerprint, Error> {
        let may_write_status = !self.target.kind.has_status && !wanted.get("status").is_absent();
        let counts_status = !self.target.subresource.is_empty() || may_write_status;
        let mut hasher = self.memory.hasher();
        self.live.with_view(
            self.metadata,
            &|name| counts_status || name != "status",
            &mut |object| {
                hash_object(
                    object,
                    &["resourceVersion", "managedFields"],
                    counts_status,
                    &mut hasher,
                )
            },
        )?;
        Ok(hasher)
    }
}

/// Leaves out `apiVersion`, `kind`, and these fields of the metadata.
fn hash_object(
    object: View<'_>,
    ignored: &[&str],
    counts_status: bool,
    hasher: &mut Fingerprint,
) -> Result<(), Error> {
    object.for_each_entry(|name, node| match name.text {
        "apiVersion" | "kind" => Ok(()),
        "status" if !counts_status => Ok(()),
        "metadata" => {
            node.view()?
                .for_each_entry(|name, node| match ignored.contains(&name.text) {
                    true => Ok(()),
                    false => hash_entry(name.text, node.view()?, hasher),
                })
        }
        _ => hash_entry(name.text, node.view()?, hasher),
    })
}

fn hash_entry(name: &str, value: View<'_>, hasher: &mut Fingerprint) -> Result<(), Error> {
    name.hash(hasher);
    hash(value, hasher)
}

/// Whether the owned fields are the whole configuration, apart from its identity.
fn is_all_of(owned: &Source<'_>, wanted: View<'_>) -> Result<bool, Error> {
    let metadata = wanted.get("metadata");
    let metadata = metadata.view()?;
    let count_but = |object: View<'_>, names: &[&str]| {
        object.entry_count()
            - names
                .iter()
                .filter(|name| !object.get(name).is_absent())
                .count()
    };
    let mut matched = 0;
    let mut matches = |value: &Source<'_>, other: Node<'_>| {
        matched += 1;
        Ok(same(value, other.view()?))
    };
    let all_match = owned.all_entries(|name, value| match name.text {
        "metadata" => value.all_entries(|name, value| matches(value, metadata.entry_at(name))),
        _ => matches(value, wanted.entry_at(name)),
    })?;
    Ok(all_match
        && matched == count_but(wanted, &TYPE_AND_METADATA) + count_but(metadata, &IDENTITY))
}

impl Call<'_> {
    pub fn snapshot<'s, A: ApplyConfiguration>(&'s self, object: &'s A::Object) -> Snapshot<'s> {
        Snapshot {
            memory: self.memory,
            target: &self.target,
            live: A::__live(object),
            metadata: object.meta(),
        }
    }
}

#[cfg(test)]
mod tests {
    use kube::core::DynamicObject;
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{body, live, target};

    fn copy<'a>(
        memory: &'a Memory,
        target: &'a Target<'a>,
        object: &'a DynamicObject,
    ) -> Snapshot<'a> {
        Snapshot {
            memory,
            target,
            live: Live::Dynamic(object),
            metadata: &object.metadata,
        }
    }

    #[test]
    fn the_exact_proof_and_its_reasons() {
        let target = target("v1 ConfigMap");
        let a = json!({"f:data": {"f:a": {}}});
        for (wanted, owned, expected) in [
            (json!({"data": {"a": "1"}}), &a, None),
            (
                json!({"data": {"a": "1"}, "metadata": {"name": "web", "labels": {}}}),
                &a,
                None,
            ),
            (
                json!({"data": {"a": "2"}}),
                &a,
                Some(Reason::Differs {
                    path: ".data.a".into(),
                }),
            ),
            (
                json!({"data": {"a": "1", "b": "1"}}),
                &a,
                Some(Reason::NotOwned {
                    path: ".data.b".into(),
                }),
            ),
            (
                json!({"data": {"a": "1"}, "metadata": {"labels": {"x": "y"}}}),
                &a,
                Some(Reason::NotOwned {
                    path: ".metadata.labels".into(),
                }),
            ),
            (
                json!({}),
                &a,
                Some(Reason::Dropped {
                    path: ".data".into(),
                }),
            ),
            (
                json!({"data": {"a": "1"}, "metadata": {"resourceVersion": "6"}}),
                &a,
                Some(Reason::OtherObject),
            ),
            (
                json!({"data": {"a": "1"}}),
                &json!({"f:data": {"f:a": {}, "f:gone": {}}}),
                Some(Reason::EntryMayChange),
            ),
        ] {
            let object = live(
                &target,
                json!({"data": {"a": "1", "b": "1"}}),
                &[("me", "Apply", owned.clone())],
            );
            assert_eq!(
                copy(&Memory::default(), &target, &object).reason_to_apply(&wanted),
                expected,
                "{wanted}"
            );
        }
    }

    #[test]
    fn the_remembered_proof_holds_only_while_the_object_is_as_it_was_left() {
        let target = target("example.com/v1 Rule");
        let memory = Memory::default();
        let wanted = json!({"spec": {"cpu": "1000m"}});
        let mine = ("me", "Apply", json!({"f:spec": {"f:cpu": {}}}));
        let answer = live(
            &target,
            json!({"spec": {"cpu": "1"}}),
            std::slice::from_ref(&mine),
        );
        copy(&memory, &target, &answer).remember(&wanted, &body(&target, &wanted), false);
        let other = ("other", "Update", json!({"f:status": {}}));
        for (fields, entries, is_settled) in [
            (
                json!({"spec": {"cpu": "1"}, "status": {"n": 1}}),
                [mine.clone(), other.clone()],
                true,
            ),
            (
                json!({"spec": {"cpu": "1", "n": 1}}),
                [mine.clone(), other.clone()],
                false,
            ),
            (
                json!({"spec": {"cpu": "1"}, "metadata": {"labels": {"a": "b"}}}),
                [mine, other.clone()],
                false,
            ),
            (
                json!({"spec": {"cpu": "1"}}),
                [("me", "Apply", json!({"f:spec": {}})), other],
                false,
            ),
        ] {
            let object = live(&target, fields, &entries);
            assert_eq!(
                copy(&memory, &target, &object)
                    .reason_to_apply(&wanted)
                    .is_none(),
                is_settled,
                "{object:?}"
            );
        }
    }
}
