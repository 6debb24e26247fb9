//! The traits of whole kinds.

use std::fmt::Debug;

use kube::Resource;
use kube::core::ApiResource;
use kube::core::discovery::Scope;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::object::with_zero_values;
use super::{ManifestError, WithMetadata};
use crate::schema::Kind;
use crate::value::{ApplyStruct, AsNode, build_struct};
use crate::walk::{ExtractError, Extraction, Live};

/// The apply configuration of a whole kind: what an `Applier` sends.
///
/// Built-in, derived and generated kinds have it, and so does [`DynamicApply`](crate::DynamicApply).
/// It is not meant to be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the apply configuration of a kind",
    label = "expected a type such as `DeploymentApply`",
    note = "a full object becomes one through `.to_apply()`, which sets all its fields, zero values included"
)]
pub trait ApplyConfiguration:
    WithMetadata + Clone + Debug + PartialEq + Serialize + AsNode + Send + Sync + 'static
{
    /// The full type, which the server answers with.
    type Object: Resource + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// The group, version, kind and plural.
    fn api_resource(&self) -> ApiResource {
        self.__kind().api_resource()
    }

    /// Whether objects of the kind live in a namespace.
    fn scope(&self) -> Scope {
        if self.__kind().namespaced {
            Scope::Namespaced
        } else {
            Scope::Cluster
        }
    }

    /// `metadata.name`.
    fn name(&self) -> Option<&str> {
        self.metadata()?.name.as_deref()
    }

    /// `metadata.namespace`.
    fn namespace(&self) -> Option<&str> {
        self.metadata()?.namespace.as_deref()
    }

    /// The full object, for tests. A required field that is unset gets its zero value, so **do not apply the result**.
    ///
    /// ```
    /// use k8s_openapi::api::apps::v1::Deployment;
    /// use kube_apply::api::apps::v1::DeploymentApply;
    /// use kube_apply::prelude::*;
    ///
    /// let full: Deployment = DeploymentApply::new("web", "shop").to_object()?;
    /// assert_eq!(full.metadata.name.as_deref(), Some("web"));
    /// # Ok::<(), kube_apply::ManifestError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a required field is unset and has no zero value, as an enum has none. The error names the field.
    fn to_object(&self) -> Result<Self::Object, ManifestError> {
        let json = serde_json::to_value(self).map_err(|error| error.to_string());
        json.and_then(with_zero_values).map_err(|cause| {
            ManifestError::new(cause).about(self.__kind().id(self.namespace(), self.name()))
        })
    }

    #[doc(hidden)]
    fn __kind(&self) -> Kind<'_>;

    #[doc(hidden)]
    fn __live(object: &Self::Object) -> Live<'_>;

    /// Extracts from an object of this configuration's kind, which the caller knows to be whole.
    #[doc(hidden)]
    fn __extract(
        &self,
        object: &Self::Object,
        manager: &str,
        subresource: &str,
    ) -> Result<Self, ExtractError>;
}

/// Reading back what a manager owns, for kinds that are known at compile time.
///
/// Applying what was just extracted changes no value and takes nobody's field.
///
/// ```
/// use k8s_openapi::api::core::v1::Pod;
/// use kube_apply::api::core::v1::PodApply;
/// use kube_apply::prelude::*;
///
/// fn with_one_more_label(pod: &Pod) -> Result<PodApply, kube_apply::ExtractError> {
///     Ok(PodApply::extract(pod, "my-controller")?.with_labels([("checked", "true")]))
/// }
/// ```
pub trait Extract: ApplyConfiguration + Default + DeserializeOwned {
    /// The live values of the fields that `manager` applied, with the object's identity.
    ///
    /// The identity includes the uid and the resourceVersion. So a late apply cannot bring a deleted
    /// object back, and one from an old copy is `Stale` and reverts nothing. Clear the resourceVersion
    /// if the last write is to win. A manager that has applied nothing gets the identity alone.
    ///
    /// A typed object has lost what its Rust type cannot hold, such as nulls. An `Applier` takes
    /// those from the server when it applies the extraction of a custom resource.
    ///
    /// # Errors
    ///
    /// If applying the result could lose data; see [`ExtractErrorKind`](crate::ExtractErrorKind).
    fn extract(object: &Self::Object, manager: &str) -> Result<Self, ExtractError> {
        Self::extract_subresource(object, manager, "")
    }

    /// Like [`extract`](Self::extract), for what `manager` applied to a subresource such as `resize`.
    ///
    /// # Errors
    ///
    /// As for [`extract`](Self::extract).
    fn extract_subresource(
        object: &Self::Object,
        manager: &str,
        subresource: &str,
    ) -> Result<Self, ExtractError> {
        Self::__extract_from(object, manager, subresource, true)
    }

    /// A configuration that holds only the object's name, namespace and uid.
    fn for_object(object: &Self::Object) -> Self {
        let mut identity = Self::default();
        identity.metadata_mut().identify(object.meta());
        identity
    }

    #[doc(hidden)]
    fn __extract_from(
        object: &Self::Object,
        manager: &str,
        subresource: &str,
        may_be_slimmed: bool,
    ) -> Result<Self, ExtractError> {
        let metadata = object.meta();
        let extraction = Extraction {
            kind: &Self::__static_kind(),
            live: Self::__live(object),
            metadata,
            manager,
            subresource,
            may_be_slimmed,
        };
        let mut mine = Self::default();
        extraction.walk(&mut |owned| build_struct(mine.__fields_mut(), owned))?;
        mine.metadata_mut().pin_to(metadata);
        Ok(mine)
    }

    #[doc(hidden)]
    fn __static_kind() -> Kind<'static>;

    #[doc(hidden)]
    fn __fields_mut(&mut self) -> &mut dyn ApplyStruct;
}

/// Extraction for kinds with a `status` subresource.
pub trait ExtractStatus: Extract {
    /// Like [`extract`](Extract::extract), for what `manager` applied to `status`.
    ///
    /// # Errors
    ///
    /// As for [`extract`](Extract::extract).
    fn extract_status(object: &Self::Object, manager: &str) -> Result<Self, ExtractError> {
        Self::extract_subresource(object, manager, "status")
    }
}
