//! Whose an object is, and what a run may do with it. No I/O.

use kube::api::PropagationPolicy;
use kube::core::{DynamicObject, ObjectMeta};

use super::Bundle;
use super::apply::Choices;
use super::record::{self, PART_OF, Record, entry};
use crate::client::error::{ApplyError, NotInBundle};
use crate::client::guarded::{PruneVerdict, WriteVerdict, controller_of, has_applied_label};
use crate::client::stateful;
use crate::fields::{EntryExt, PathSet, entries};
use crate::schema::{Kind, ObjectId};
use crate::types::HasApply;

/// The marks by which other tools' users ask that an object outlive its manifest.
const KEEP_MARKS: [(&str, &[&str]); 6] = [
    ("helm.sh/resource-policy", &["keep"]),
    (FLUX, &["disabled"]),
    (
        "argocd.argoproj.io/sync-options",
        &[
            "Prune=false",
            "Prune=confirm",
            "Delete=false",
            "Delete=confirm",
        ],
    ),
    ("cli-utils.sigs.k8s.io/on-remove", &["keep"]),
    ("client.lifecycle.config.k8s.io/deletion", &["detach"]),
    ("kapp.k14s.io/delete-strategy", &["orphan"]),
];
/// This one counts as a label too.
const FLUX: &str = "kustomize.toolkit.fluxcd.io/prune";

/// One run's view of its set.
pub(super) struct Set<'a> {
    pub parent: ObjectId,
    pub id: String,
    pub manager: &'a str,
    pub choices: &'a Choices,
    pub allows_stateful_kinds: bool,
}

fn not_ours(object: ObjectId, live: &ObjectMeta, why: NotInBundle) -> ApplyError {
    ApplyError::NotOurs {
        object,
        controller: controller_of(live).map(|controller| controller.to_apply().owner()),
        is_earlier: false,
        bundle: Some(Box::new(why)),
    }
}

pub(super) fn is_marked_to_keep(object: &ObjectMeta) -> bool {
    KEEP_MARKS.iter().any(|(key, marks)| {
        let label = entry(&object.labels, key).filter(|_| *key == FLUX);
        let values = entry(&object.annotations, key).into_iter().chain(label);
        let mut items = values.flat_map(|value| value.split(','));
        items.any(|item| {
            marks
                .iter()
                .any(|mark| mark.eq_ignore_ascii_case(item.trim()))
        })
    })
}

fn has_label(paths: &PathSet) -> bool {
    paths.at(&["metadata", "labels", PART_OF]).is_member()
}

impl<'a> Set<'a> {
    pub fn new(bundle: &'a Bundle, choices: &'a Choices) -> Self {
        Self {
            id: record::set_id(&bundle.parent()),
            parent: bundle.parent(),
            manager: bundle.applier.manager(),
            choices,
            allows_stateful_kinds: bundle.allows_stateful_kinds,
        }
    }

    /// The record of a parent that this run may claim. `None` if it starts a new set.
    ///
    /// `is_given` says that the caller chose this very object as the parent, as an operator does.
    pub fn record_of(
        &self,
        parent: &DynamicObject,
        is_given: bool,
    ) -> Result<Option<Record>, ApplyError> {
        let refuse = |why| Err(not_ours(self.parent.clone(), &parent.metadata, why));
        let Some(record) = Record::of(&parent.metadata) else {
            let ObjectMeta {
                labels,
                annotations,
                owner_references,
                ..
            } = &parent.metadata;
            let is_blank = !holds_data(parent)
                && (labels.is_none() && annotations.is_none() && owner_references.is_none());
            return match is_given || is_blank || self.choices.adopts {
                true => Ok(None),
                false => refuse(NotInBundle::NoRecord),
            };
        };
        if record.tool != self.manager && self.choices.takes_over.as_ref() != Some(&record.tool) {
            return refuse(NotInBundle::OtherTool { tool: record.tool });
        }
        match record.id == self.id {
            true => Ok(Some(record)),
            // It is a copy of another parent.
            false if is_given => Ok(None),
            false => refuse(NotInBundle::OtherSet {
                id: record.id,
                parent: None,
            }),
        }
    }

    /// Whether the error says that the run no longer has its parent.
    pub fn is_lost_claim(&self, error: &ApplyError) -> bool {
        matches!(error, ApplyError::Stale { .. } | ApplyError::Gone { .. })
            && error.object() == Some(&self.parent)
    }

    /// What is done with an object that has a member's name.
    pub fn judge_wanted(
        &self,
        object: ObjectId,
        live: &ObjectMeta,
    ) -> Result<WriteVerdict, ApplyError> {
        let parent = record::parent_of(live);
        let why = match entry(&live.labels, PART_OF) {
            Some(id) if id != self.id && self.choices.takes_from.as_deref() != Some(id) => {
                NotInBundle::OtherSet {
                    id: id.to_owned(),
                    parent,
                }
            }
            // Some operators copy a member's labels to their own children.
            _ if controller_of(live).is_some() && !self.is_applied(live) => NotInBundle::Controlled,
            Some(id) if id == self.id => return Ok(WriteVerdict::Write),
            None if parent.as_ref() == Some(&self.parent) => return Ok(WriteVerdict::Write),
            None if !self.choices.adopts => NotInBundle::InNoSet,
            _ => return Ok(WriteVerdict::Adopt),
        };
        Err(not_ours(object, live, why))
    }

    /// Whether our manager applied the set's label.
    pub fn is_applied(&self, live: &ObjectMeta) -> bool {
        entry(&live.labels, PART_OF) == Some(&self.id)
            && has_applied_label(live, self.manager, PART_OF)
    }

    /// Whether a manager that the run migrates from wrote the set's label.
    fn is_inherited(&self, live: &ObjectMeta) -> bool {
        let Some(migration) = &self.choices.options.migration else {
            return false;
        };
        let mut taken = entries(live)
            .iter()
            .map(|it| migration.taken_from(it, live, self.manager, ""));
        entry(&live.labels, PART_OF) == Some(&self.id)
            && taken.any(|paths| paths.is_ok_and(|it| has_label(&it)))
    }

    /// What becomes of an object that no manifest names.
    pub fn judge_unwanted(&self, kind: &Kind<'_>, live: &DynamicObject) -> PruneVerdict {
        let metadata = &live.metadata;
        let is_ours = (self.is_applied(metadata) || self.is_inherited(metadata))
            && controller_of(metadata).is_none()
            && (metadata.uid.is_some() && metadata.resource_version.is_some());
        let holds_state = stateful::holds_state(kind, live, &PropagationPolicy::Background);
        if !is_ours {
            PruneVerdict::Ignore
        } else if metadata.deletion_timestamp.is_some() {
            PruneVerdict::Wait
        } else if stateful::is_crd(kind)
            || (holds_state && !self.allows_stateful_kinds)
            || is_marked_to_keep(metadata)
        {
            PruneVerdict::Spare
        } else {
            PruneVerdict::Delete
        }
    }
}

/// Whether some tool applied the object as a member, so that a later run may come to prune it.
pub(super) fn is_any_tools_member(live: &ObjectMeta) -> bool {
    let mut applied = entries(live)
        .iter()
        .filter(|it| it.is_apply() || it.manager() == "kubectl-client-side-apply");
    applied.any(|it| it.paths().is_ok_and(|paths| has_label(&paths)))
}

/// Whether a ConfigMap or a Secret is more than a record.
pub(super) fn holds_data(parent: &DynamicObject) -> bool {
    !(parent.data["data"].is_null() && parent.data["binaryData"].is_null())
}
