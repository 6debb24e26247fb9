//! Whose child an object is, and what may be done to it. No I/O.

use kube::core::ObjectMeta;

use super::label::{LABEL, Label};
use crate::client::error::ApplyError;
use crate::client::guarded::controller_of;
use crate::fields::{EntryExt, entries};
use crate::generated::apimachinery::pkg::apis::meta::v1::{ObjectMetaApply, OwnerReferenceApply};
use crate::schema::{Kind, ObjectId};
use crate::types::{Controller, ControllerError, HasApply};

/// A parent as its reconcile saw it.
pub(super) struct Parent {
    pub kind: Kind<'static>,
    pub metadata: ObjectMeta,
    pub uid: String,
}

/// Who controls an object, as one parent sees it.
#[derive(Debug, PartialEq)]
pub(super) enum ControlledBy {
    Parent,
    Nobody,
    Other(ObjectId),
}

impl Parent {
    pub fn new(kind: Kind<'static>, given: &ObjectMeta) -> Result<Self, ControllerError> {
        let uid = Controller::new(&kind.api_version, &kind.kind, given)?
            .uid
            .to_owned();
        let metadata = ObjectMeta {
            name: given.name.clone(),
            namespace: given.namespace.clone(),
            uid: given.uid.clone(),
            deletion_timestamp: given.deletion_timestamp.clone(),
            ..ObjectMeta::default()
        };
        Ok(Self {
            kind,
            metadata,
            uid,
        })
    }

    pub fn id(&self) -> ObjectId {
        self.kind.id_of(&self.metadata)
    }

    /// Whether a controller, which is named with no namespace, has the parent's kind and name.
    pub fn is_named_like(&self, controller: &ObjectId) -> bool {
        *controller == self.controller().id()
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

    /// Fails unless the parent can own a child of this kind, in this namespace, with this metadata.
    pub fn check_child(
        &self,
        kind: &Kind<'_>,
        namespace: Option<&str>,
        child: Option<&ObjectMetaApply>,
    ) -> Result<(), ApplyError> {
        let parent = self.controller();
        let references = child.and_then(|child| child.owner_references.as_deref());
        parent.check(
            Some(kind.namespaced),
            namespace,
            references.unwrap_or_default(),
        )?;
        let name = child.and_then(|child| child.name.as_deref());
        let is_itself = kind.kind == parent.kind
            && kind.group_version().0 == self.kind.group_version().0
            && (namespace, name) == (parent.namespace, Some(parent.name));
        match is_itself {
            true => Err(ApplyError::bad_input(format!(
                "{} cannot be its own child",
                self.id()
            ))),
            false => Ok(()),
        }
    }

    /// Gives a child's metadata our label, the controller reference and the parent's namespace.
    pub fn claim(
        &self,
        child: &mut ObjectMetaApply,
        kind: &Kind<'_>,
        label: &Label,
    ) -> Result<(), ApplyError> {
        self.controller().control(child, Some(kind.namespaced))?;
        child
            .labels_mut()
            .insert(LABEL.to_owned(), label.value.clone());
        Ok(())
    }

    /// Whether the object's controller reference is as [`Self::keep_spelling_of`] would leave it.
    pub fn is_reference_current(&self, live: &ObjectMeta, manager: &str) -> bool {
        controller_of(live).is_some_and(|theirs| {
            theirs.api_version == self.kind.api_version
                || self.is_reference_applied_by_others(live, manager)
        })
    }

    /// Takes the reference that the live object has, at the parent's present version: the garbage
    /// collector cannot follow one to a version that is no longer served.
    pub fn keep_spelling_of(&self, live: &ObjectMeta, child: &mut ObjectMetaApply, manager: &str) {
        let mut references = child.owner_references.iter_mut().flatten();
        if let Some(theirs) = controller_of(live).filter(|controller| controller.uid == self.uid)
            && let Some(ours) =
                references.find(|reference| reference.uid.as_ref() == Some(&self.uid))
        {
            let api_version = match self.is_reference_current(live, manager) {
                true => theirs.api_version.as_str(),
                false => &self.kind.api_version,
            };
            *ours = OwnerReferenceApply {
                api_version: Some(api_version.to_owned()),
                block_owner_deletion: ours.block_owner_deletion.or(theirs.block_owner_deletion),
                ..theirs.to_apply()
            };
        }
    }

    /// The path of a child's controller reference.
    pub fn reference_path(&self) -> String {
        format!(".metadata.ownerReferences[uid={:?}]", self.uid)
    }

    fn controller(&self) -> Controller<'_> {
        Controller {
            api_version: &self.kind.api_version,
            kind: &self.kind.kind,
            namespace: self.metadata.namespace.as_deref(),
            name: self.metadata.name.as_deref().unwrap_or_default(),
            uid: &self.uid,
        }
    }

    /// Such a manager would put its own spelling back.
    fn is_reference_applied_by_others(&self, live: &ObjectMeta, manager: &str) -> bool {
        let others = entries(live)
            .iter()
            .filter(|entry| entry.is_apply() && entry.manager() != manager);
        others
            .filter_map(|entry| entry.paths().ok())
            .any(|paths| paths.paths().contains(&self.reference_path()))
    }
}
