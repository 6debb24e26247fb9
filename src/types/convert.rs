//! From any value to an apply type of the same shape.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ManifestError;
use crate::value::{Build, Source, View, encode};

/// Makes an apply type, or a list, map or `Option` of one, from anything that serializes to its shape.
///
/// A CRD has its own copy of each Kubernetes type that it embeds, so a generated struct takes no
/// core type as it is. This bridges the two.
///
/// ```
/// use kube_apply::api::core::v1::ResourceRequirementsApply;
/// use serde_json::json;
///
/// let resources: ResourceRequirementsApply = kube_apply::convert(&json!({"limits": {"cpu": "1"}}))?;
/// assert_eq!(resources, ResourceRequirementsApply::default().with_limits([("cpu", "1")]));
///
/// let error = kube_apply::convert::<ResourceRequirementsApply>(&json!({"limit": {}})).unwrap_err();
/// assert!(error.to_string().ends_with(".limit: unknown field"));
/// # Ok::<(), kube_apply::ManifestError>(())
/// ```
///
/// # Errors
///
/// If the value has a field that the target lacks, or one of another type. The error names its path.
pub fn convert<A: Build + DeserializeOwned>(
    value: &(impl Serialize + ?Sized),
) -> Result<A, ManifestError> {
    let json = encode(value).map_err(|error| ManifestError::new(error.to_string()))?;
    // `Deserialize` gives a kind its `apiVersion` and `kind`. Only `Build` knows the path of an
    // error in an outer list or map, and shows no value.
    A::deserialize(&json)
        .or_else(|_| A::build(&Source::whole(View::of_json(&json))))
        .map_err(ManifestError::new)
}
