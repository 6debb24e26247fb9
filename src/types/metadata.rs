//! The builders of everything that has `metadata`.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Resource;

use super::controller::{Controller, OwnerType};
use super::{ControllerError, IntoField};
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
    /// `owner` is a typed object or a [`DynamicObject`](kube::core::DynamicObject). A reference to an earlier object of its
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
        let controller = Controller::new(&api_version, &kind, owner.meta())?;
        let is_namespaced = self.__is_namespaced();
        controller.control(self.metadata_mut(), is_namespaced)?;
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

impl ObjectMetaApply {
    /// Takes an object's name, namespace and uid.
    pub(crate) fn identify(&mut self, object: &ObjectMeta) {
        self.name.clone_from(&object.name);
        self.namespace.clone_from(&object.namespace);
        self.uid.clone_from(&object.uid);
    }

    /// Gives an extraction its object's identity and resourceVersion.
    pub(crate) fn pin_to(&mut self, object: &ObjectMeta) {
        self.identify(object);
        self.resource_version.clone_from(&object.resource_version);
        self.managed_fields = None;
    }
}
