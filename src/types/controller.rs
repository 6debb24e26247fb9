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

/// An object that is to control another.
pub(crate) struct Controller<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
    pub uid: &'a str,
}

impl<'a> Controller<'a> {
    pub fn new(
        api_version: &'a str,
        kind: &'a str,
        owner: &'a ObjectMeta,
    ) -> Result<Self, ControllerError> {
        let required = |part: &'a Option<String>, name| {
            let part = part.as_deref().filter(|part| !part.is_empty());
            part.ok_or(ControllerError::Incomplete(name))
        };
        Ok(Self {
            api_version,
            kind,
            namespace: owner.namespace.as_deref(),
            name: required(&owner.name, "name")?,
            uid: required(&owner.uid, "uid")?,
        })
    }

    /// The id that its reference gives, which has no namespace.
    pub fn id(&self) -> ObjectId {
        let (group, _) = split_api_version(self.api_version);
        ObjectId::new(group, self.kind, None, Some(self.name))
    }

    /// Fails unless it can control an object in this namespace with these references.
    /// `is_namespaced` is `None` for what is no kind.
    pub fn check(
        &self,
        is_namespaced: Option<bool>,
        namespace: Option<&str>,
        references: &[OwnerReferenceApply],
    ) -> Result<(), ControllerError> {
        if let Some(ours) = self.namespace {
            match (is_namespaced, namespace) {
                (Some(false), _) => return Err(ControllerError::ClusterScoped),
                (Some(true), Some("")) => {}
                (_, Some(theirs)) if theirs != ours => {
                    return Err(ControllerError::OtherNamespace(ours.to_owned()));
                }
                _ => {}
            }
        }
        let is_rival =
            |other: &&OwnerReferenceApply| other.controller == Some(true) && !self.is(other);
        match references.iter().find(is_rival) {
            Some(other) => Err(ControllerError::AlreadyControlled(other.owner())),
            None => Ok(()),
        }
    }

    /// Gives an object the reference, and a namespaced one the namespace too.
    pub fn control(
        &self,
        object: &mut ObjectMetaApply,
        is_namespaced: Option<bool>,
    ) -> Result<(), ControllerError> {
        let references = object.owner_references.as_deref().unwrap_or_default();
        self.check(is_namespaced, object.namespace.as_deref(), references)?;
        if let (Some(true), Some(namespace)) = (is_namespaced, self.namespace) {
            object.namespace = Some(namespace.to_owned());
        }
        let mut reference = OwnerReferenceApply::default()
            .with_api_version(self.api_version)
            .with_kind(self.kind)
            .with_name(self.name)
            .with_uid(self.uid)
            .with_controller(true);
        let references = object.owner_references_mut();
        match references.iter_mut().find(|other| self.is(other)) {
            Some(earlier) => {
                reference.block_owner_deletion = earlier.block_owner_deletion;
                *earlier = reference;
            }
            None => references.push(reference),
        }
        Ok(())
    }

    fn is(&self, reference: &OwnerReferenceApply) -> bool {
        reference.uid.as_deref() == Some(self.uid) || reference.owner() == self.id()
    }
}

impl OwnerReferenceApply {
    pub(crate) fn owner(&self) -> ObjectId {
        let (group, _) = split_api_version(self.api_version.as_deref().unwrap_or_default());
        let kind = self.kind.as_deref().unwrap_or_default();
        ObjectId::new(group, kind, None, self.name.as_deref())
    }
}
