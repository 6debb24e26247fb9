//! The controller reference.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Resource;
use kube::core::{ApiResource, DynamicObject};

use crate::generated::apimachinery::pkg::apis::meta::v1::{ObjectMetaApply, OwnerReferenceApply};

/// Why an object cannot be made the controller of a configuration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ControllerError {
    /// The owner lacks the named part of its identity.
    #[error("the owner has no {0}; {advice}", advice = advice_on_missing(.0))]
    Incomplete(&'static str),
    /// The owner is in the named namespace, and the configuration in another.
    #[error(
        "the owner is in namespace {0:?}, and the garbage collector deletes objects whose owner is not in their own"
    )]
    OtherNamespace(String),
    /// The configuration already has the named controller.
    #[error(
        "an object can have one controller, and this one already has {0}; remove that reference first"
    )]
    AlreadyControlled(String),
    /// The configuration is of a cluster-scoped kind, and the owner is in a namespace.
    #[error(
        "a cluster-scoped object cannot have a namespaced owner: the garbage collector would never delete it"
    )]
    ClusterScoped,
}

fn advice_on_missing(part: &str) -> &'static str {
    match part {
        "kind" => "set its `types`, which the server leaves out of the items of a list",
        _ => "pass an object that was read from the server",
    }
}

/// Finds the `apiVersion` and `kind` of an owner: in its type, or for a [`DynamicObject`] in itself.
pub trait OwnerType<K> {
    fn type_meta(owner: &K) -> Option<(String, String)>;
}

impl<K: Resource<DynamicType = ()>> OwnerType<K> for () {
    fn type_meta(_: &K) -> Option<(String, String)> {
        Some((K::api_version(&()).into_owned(), K::kind(&()).into_owned()))
    }
}

impl OwnerType<DynamicObject> for ApiResource {
    fn type_meta(owner: &DynamicObject) -> Option<(String, String)> {
        owner
            .types
            .clone()
            .map(|types| (types.api_version, types.kind))
    }
}

impl ObjectMetaApply {
    pub(super) fn set_controller(
        &mut self,
        api_version: String,
        kind: String,
        owner: &ObjectMeta,
    ) -> Result<(), ControllerError> {
        let reference = OwnerReferenceApply::default()
            .with_api_version(api_version)
            .with_kind(kind)
            .with_name(
                owner
                    .name
                    .as_ref()
                    .ok_or(ControllerError::Incomplete("name"))?,
            )
            .with_uid(
                owner
                    .uid
                    .as_ref()
                    .ok_or(ControllerError::Incomplete("uid"))?,
            )
            .with_controller(true);
        if let (Some(theirs), Some(ours)) = (&owner.namespace, &self.namespace)
            && theirs != ours
        {
            return Err(ControllerError::OtherNamespace(theirs.clone()));
        }
        let is_owner = |other: &OwnerReferenceApply| {
            other.uid == reference.uid || other.target() == reference.target()
        };
        let references = self.owner_references_mut();
        if let Some(other) = references
            .iter()
            .find(|other| other.controller == Some(true) && !is_owner(other))
        {
            let (_, kind, name) = other.target();
            return Err(ControllerError::AlreadyControlled(format!("{kind} {name}")));
        }
        match references.iter().position(is_owner) {
            Some(index) => references[index] = reference,
            None => references.push(reference),
        }
        Ok(())
    }
}

impl OwnerReferenceApply {
    /// The owner's group, kind and name.
    fn target(&self) -> (&str, &str, &str) {
        let group = self
            .api_version
            .as_deref()
            .and_then(|version| version.split_once('/'))
            .map_or("", |(group, _)| group);
        (
            group,
            self.kind.as_deref().unwrap_or_default(),
            self.name.as_deref().unwrap_or_default(),
        )
    }
}
