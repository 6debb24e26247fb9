//! The builders of everything that has `metadata`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Resource;
use kube::core::{ApiResource, DynamicObject};

use super::IntoField;
use crate::generated::apimachinery::pkg::apis::meta::v1::{ObjectMetaApply, OwnerReferenceApply};

/// Builders for the `metadata` of a kind, a pod template or an embedded resource.
///
/// ```
/// use kube_apply::api::core::v1::ConfigMapApply;
/// use kube_apply::prelude::*;
///
/// let settings = ConfigMapApply::new("settings", "shop").with_labels([("app", "web")]);
/// assert_eq!(settings.metadata.unwrap().labels.unwrap()["app"], "web");
/// ```
pub trait WithMetadata: Sized {
    #[doc(hidden)]
    fn __metadata(&self) -> &Option<ObjectMetaApply>;

    #[doc(hidden)]
    fn __metadata_mut(&mut self) -> &mut Option<ObjectMetaApply>;

    /// Whether objects of the kind live in a namespace. `None` for what is no kind.
    #[doc(hidden)]
    fn __is_namespaced(&self) -> Option<bool> {
        None
    }

    /// The metadata, if any is set.
    fn metadata(&self) -> Option<&ObjectMetaApply> {
        self.__metadata().as_ref()
    }

    /// The metadata to edit in place, started empty if it is unset.
    fn metadata_mut(&mut self) -> &mut ObjectMetaApply {
        self.__metadata_mut().get_or_insert_default()
    }

    /// Sets the name.
    #[must_use]
    fn with_name(self, name: impl IntoField<String>) -> Self {
        edit(self, |metadata| metadata.with_name(name))
    }

    /// Sets the namespace.
    #[must_use]
    fn with_namespace(self, namespace: impl IntoField<String>) -> Self {
        edit(self, |metadata| metadata.with_namespace(namespace))
    }

    /// Sets the uid, so that the apply fails if the object was deleted or replaced.
    #[must_use]
    fn with_uid(self, uid: impl IntoField<String>) -> Self {
        edit(self, |metadata| metadata.with_uid(uid))
    }

    /// Sets the resourceVersion, so that the apply fails if the object has changed since.
    #[must_use]
    fn with_resource_version(self, resource_version: impl IntoField<String>) -> Self {
        edit(self, |metadata| {
            metadata.with_resource_version(resource_version)
        })
    }

    /// Inserts each label.
    #[must_use]
    fn with_labels(
        self,
        labels: impl IntoIterator<Item = (impl IntoField<String>, impl IntoField<String>)>,
    ) -> Self {
        edit(self, |metadata| metadata.with_labels(labels))
    }

    /// Inserts each annotation.
    #[must_use]
    fn with_annotations(
        self,
        annotations: impl IntoIterator<Item = (impl IntoField<String>, impl IntoField<String>)>,
    ) -> Self {
        edit(self, |metadata| metadata.with_annotations(annotations))
    }

    /// Adds each finalizer that is missing.
    #[must_use]
    fn with_finalizers(self, finalizers: impl IntoIterator<Item = impl IntoField<String>>) -> Self {
        edit(self, |metadata| metadata.with_finalizers(finalizers))
    }

    /// Replaces each reference that has the same uid, and appends the others.
    #[must_use]
    fn with_owner_references(
        self,
        references: impl IntoIterator<Item = OwnerReferenceApply>,
    ) -> Self {
        edit(self, |metadata| metadata.with_owner_references(references))
    }

    /// Makes `owner` the controller, so that deleting it deletes this object too.
    ///
    /// `owner` is a typed object or a [`DynamicObject`]. A reference to an earlier object of its
    /// kind and name is replaced. A kind that names no namespace gets its owner's.
    ///
    /// # Errors
    ///
    /// If `owner` was not read from the server and so has no uid, if it is in another namespace,
    /// if it is namespaced and this kind is not, or if the configuration already names another controller.
    fn with_controller<K>(mut self, owner: &K) -> Result<Self, ControllerError>
    where
        K: Resource<DynamicType: OwnerType<K>>,
    {
        let (api_version, kind) =
            K::DynamicType::type_meta(owner).ok_or(ControllerError::Incomplete("kind"))?;
        match (self.__is_namespaced(), &owner.meta().namespace) {
            (Some(false), Some(_)) => return Err(ControllerError::ClusterScoped),
            (Some(true), Some(theirs)) => {
                let ours = &mut self.metadata_mut().namespace;
                ours.take_if(|ours| ours.is_empty());
                ours.get_or_insert_with(|| theirs.clone());
            }
            _ => {}
        }
        self.metadata_mut()
            .set_controller(api_version, kind, owner.meta())?;
        Ok(self)
    }
}

fn edit<T: WithMetadata>(
    mut holder: T,
    edit: impl FnOnce(ObjectMetaApply) -> ObjectMetaApply,
) -> T {
    let slot = holder.__metadata_mut();
    let was_set = slot.is_some();
    let metadata = edit(slot.take().unwrap_or_default());
    if was_set || metadata != ObjectMetaApply::default() {
        *slot = Some(metadata);
    }
    holder
}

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
    /// Takes an object's identity, and drops what an extraction must never hold.
    pub(crate) fn identify(&mut self, object: &ObjectMeta) {
        self.name.clone_from(&object.name);
        self.namespace.clone_from(&object.namespace);
        self.uid.clone_from(&object.uid);
        self.resource_version = None;
        self.managed_fields = None;
    }

    fn set_controller(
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
