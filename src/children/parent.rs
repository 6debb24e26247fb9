//! Whose child an object is, and what may be done to it. No I/O.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::Resource;
use kube::api::PropagationPolicy;
use kube::core::{DynamicObject, ObjectMeta};

use super::label::{LABEL, has_label};
use crate::client::error::ApplyError;
use crate::client::request::Target;
use crate::client::stateful;
use crate::fields::{EntryExt, entries};
use crate::generated::apimachinery::pkg::apis::meta::v1::{ObjectMetaApply, OwnerReferenceApply};
use crate::schema::{Kind, ObjectId};
use crate::types::{ControllerError, HasApply, controller_reference};

pub(super) fn controller_of(object: &ObjectMeta) -> Option<&OwnerReference> {
    object
        .owner_references
        .iter()
        .flatten()
        .find(|reference| reference.controller == Some(true))
}

/// A parent as its reconcile saw it.
pub(super) struct Parent {
    pub kind: Kind<'static>,
    pub metadata: ObjectMeta,
    pub uid: String,
    reference: OwnerReferenceApply,
}

/// Who controls an object, as one parent sees it.
#[derive(Debug, PartialEq)]
pub(super) enum ControlledBy {
    Parent,
    Nobody,
    Other(ObjectId),
}

impl Parent {
    pub fn of<K: Resource<DynamicType = ()>>(parent: &K) -> Result<Self, ControllerError> {
        let given = parent.meta();
        let kind = Kind::of_typed(parent);
        let reference = controller_reference(&kind.api_version, &kind.kind, given)?;
        let metadata = ObjectMeta {
            name: given.name.clone(),
            namespace: given.namespace.clone(),
            uid: given.uid.clone(),
            generation: given.generation,
            resource_version: given.resource_version.clone(),
            deletion_timestamp: given.deletion_timestamp.clone(),
            ..ObjectMeta::default()
        };
        Ok(Self {
            kind,
            metadata,
            uid: given.uid.clone().unwrap_or_default(),
            reference,
        })
    }

    pub fn id(&self) -> ObjectId {
        self.kind.id_of(&self.metadata)
    }

    pub fn controlled_by(&self, object: &ObjectMeta) -> ControlledBy {
        match controller_of(object) {
            Some(controller) if controller.uid == self.uid => ControlledBy::Parent,
            Some(controller) => ControlledBy::Other(controller.to_apply().owner()),
            None => ControlledBy::Nobody,
        }
    }

    /// An apply would put back the references that an orphaning delete takes away.
    pub fn check_alive(&self) -> Result<(), ApplyError> {
        match self.metadata.deletion_timestamp {
            Some(_) => Err(ApplyError::Gone {
                object: self.id(),
                source: None,
            }),
            None => Ok(()),
        }
    }

    /// Fails unless the parent that the server has `now` wants the same children.
    pub fn check_unchanged(&self, now: &ObjectMeta, target: &Target<'_>) -> Result<(), ApplyError> {
        let is_same = match self.metadata.generation {
            Some(generation) => now.generation == Some(generation),
            None => now.resource_version == self.metadata.resource_version,
        };
        match (&now.deletion_timestamp, is_same) {
            (Some(_), _) => Err(target.gone()),
            (None, false) => Err(target.stale()),
            (None, true) => Ok(()),
        }
    }

    /// Gives a child's metadata our label, the controller reference and the parent's namespace, if the parent can own it.
    pub fn claim(
        &self,
        child: &mut ObjectMetaApply,
        kind: &Kind<'_>,
        label: &str,
    ) -> Result<(), ApplyError> {
        child
            .namespace
            .take_if(|namespace| namespace.is_empty() || !kind.namespaced);
        child.set_controller(
            Some(kind.namespaced),
            self.reference.clone(),
            self.metadata.namespace.as_deref(),
        )?;
        let is_itself = kind.is(self.kind.group_version().0, &self.kind.kind)
            && (&child.namespace, &child.name) == (&self.metadata.namespace, &self.metadata.name);
        if is_itself {
            return Err(ApplyError::bad_input(format!(
                "{} cannot be its own child",
                self.id()
            )));
        }
        child
            .labels_mut()
            .insert(LABEL.to_owned(), label.to_owned());
        Ok(())
    }

    /// Takes the reference that the live object has as it is: another spelling would conflict with whoever wrote it.
    pub fn keep_spelling_of(&self, live: &ObjectMeta, child: &mut ObjectMetaApply) {
        let mut references = child.owner_references.iter_mut().flatten();
        if let Some(theirs) = controller_of(live).filter(|controller| controller.uid == self.uid)
            && let Some(ours) = references.find(|reference| reference.uid == self.reference.uid)
        {
            *ours = OwnerReferenceApply {
                block_owner_deletion: ours.block_owner_deletion.or(theirs.block_owner_deletion),
                ..theirs.to_apply()
            };
        }
    }
}

/// What a prune needs to know of an object that it may delete.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidate {
    /// Only the name, namespace, uid and resourceVersion.
    pub metadata: ObjectMeta,
    pub controller_uid: String,
    pub is_crd: bool,
    pub holds_state: bool,
}

impl Candidate {
    /// `None` unless `manager` applied the object as somebody's child, and it is not on its way out.
    ///
    /// A copy of a child keeps the label and the reference, but not the entry that owns the label.
    pub fn of(kind: &Kind<'_>, object: &DynamicObject, manager: &str, label: &str) -> Option<Self> {
        let metadata = &object.metadata;
        let entry = entries(metadata)
            .iter()
            .find(|entry| entry.is_apply_by(manager, ""))?;
        ["metadata", "labels", LABEL]
            .iter()
            .try_fold(entry.field_set().ok()?, |set, name| set.field(name).ok()?)?;
        if !has_label(metadata, label) || metadata.deletion_timestamp.is_some() {
            return None;
        }
        Some(Self {
            metadata: ObjectMeta {
                name: metadata.name.clone(),
                namespace: metadata.namespace.clone(),
                uid: Some(metadata.uid.clone()?),
                resource_version: Some(metadata.resource_version.clone()?),
                ..ObjectMeta::default()
            },
            controller_uid: controller_of(metadata)?.uid.clone(),
            is_crd: stateful::is_crd(kind),
            holds_state: stateful::holds_state(kind, object, &PropagationPolicy::Background),
        })
    }
}
