//! The controller reference.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Resource;
use kube::core::{ApiResource, DynamicObject};

use crate::generated::apimachinery::pkg::apis::meta::v1::{ObjectMetaApply, OwnerReferenceApply};
use crate::schema::{ObjectId, split_api_version};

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
    AlreadyControlled(ObjectId),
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

/// The reference that makes an object a controller.
pub(crate) fn controller_reference(
    api_version: &str,
    kind: &str,
    owner: &ObjectMeta,
) -> Result<OwnerReferenceApply, ControllerError> {
    let required = |part: &Option<String>, name| {
        let part = part.clone().filter(|part| !part.is_empty());
        part.ok_or(ControllerError::Incomplete(name))
    };
    Ok(OwnerReferenceApply::default()
        .with_api_version(api_version)
        .with_kind(kind)
        .with_name(required(&owner.name, "name")?)
        .with_uid(required(&owner.uid, "uid")?)
        .with_controller(true))
}

impl ObjectMetaApply {
    /// Sets the controller, and takes its namespace. `is_namespaced` is `None` for what is no kind.
    pub(crate) fn set_controller(
        &mut self,
        is_namespaced: Option<bool>,
        mut reference: OwnerReferenceApply,
        owner_namespace: Option<&str>,
    ) -> Result<(), ControllerError> {
        if let Some(theirs) = owner_namespace {
            match (is_namespaced, self.namespace.as_deref()) {
                (Some(false), _) => return Err(ControllerError::ClusterScoped),
                (Some(true), None | Some("")) => self.namespace = Some(theirs.to_owned()),
                (_, Some(ours)) if ours != theirs => {
                    return Err(ControllerError::OtherNamespace(theirs.to_owned()));
                }
                _ => {}
            }
        }
        let owner = reference.owner();
        let is_owner =
            |other: &OwnerReferenceApply| other.uid == reference.uid || other.owner() == owner;
        let references = self.owner_references_mut();
        if let Some(other) = references
            .iter()
            .find(|other| other.controller == Some(true) && !is_owner(other))
        {
            return Err(ControllerError::AlreadyControlled(other.owner()));
        }
        match references.iter().position(is_owner) {
            Some(index) => {
                reference.block_owner_deletion = references[index].block_owner_deletion;
                references[index] = reference;
            }
            None => references.push(reference),
        }
        Ok(())
    }
}

impl OwnerReferenceApply {
    pub(crate) fn owner(&self) -> ObjectId {
        let (group, _) = split_api_version(self.api_version.as_deref().unwrap_or_default());
        let kind = self.kind.as_deref().unwrap_or_default();
        ObjectId::new(group, kind, None, self.name.as_deref())
    }
}
