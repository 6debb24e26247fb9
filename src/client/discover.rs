//! `DynamicApply::discover`.

use kube::Client;
use kube::core::GroupVersion;
use kube::discovery::{self, ApiCapabilities, ApiResource, verbs};
use kube::error::DiscoveryError;
use serde_json::Value;

use crate::client::error::ApplyError;
use crate::schema::{ObjectId, names, split_api_version};
use crate::types::{DynamicApply, ManifestError, manifest_id};

impl DynamicApply {
    #[doc = needs!("client")]
    /// Takes a manifest, and asks the server for the plural and the scope of its kind.
    ///
    /// That costs a request. For many manifests of one kind, pass [`api_resource`] and [`scope`] of
    /// the first to [`new`](Self::new).
    ///
    /// [`api_resource`]: crate::ApplyConfiguration::api_resource
    /// [`scope`]: crate::ApplyConfiguration::scope
    ///
    /// # Errors
    ///
    /// If the manifest has no `apiVersion` or `kind`, or is not valid as for [`new`](Self::new), or if
    /// the server does not serve the kind.
    pub async fn discover(client: &Client, manifest: Value) -> Result<Self, ApplyError> {
        let invalid =
            |cause: String| ManifestError::new(cause).about(manifest_id(&manifest, "object"));
        let text = |name: &str| {
            manifest[name]
                .as_str()
                .ok_or_else(|| invalid(format!(".{name}: expected a string")))
        };
        let api_version = text("apiVersion")?;
        let kind = text("kind")?;
        let (group, version) = split_api_version(api_version);
        // kube puts these in a URL as they are.
        if !names::is_api_version(api_version) {
            return Err(invalid(format!(
                ".apiVersion: expected VERSION or GROUP/VERSION, found {api_version:?}"
            ))
            .into());
        }

        let object = ObjectId::new(group, kind, None, None);
        let missing = format!("the kind {kind} of {api_version}");
        match find_resource(client, &GroupVersion::gv(group, version), kind).await {
            Ok((resource, capabilities)) => Ok(Self::new(resource, capabilities.scope, manifest)?),
            Err(source) if is_not_served(&source) => Err(ApplyError::NotFound {
                object,
                missing,
                is_kind: true,
                source,
            }),
            Err(source) => Err(ApplyError::request(object, source)),
        }
    }
}

/// A group can serve one kind under several names, of which only one can be applied to.
async fn find_resource(
    client: &Client,
    version: &GroupVersion,
    kind: &str,
) -> kube::Result<(ApiResource, ApiCapabilities)> {
    let served = discovery::pinned_group(client, version)
        .await?
        .versioned_resources(&version.version);
    let of_kind = served
        .into_iter()
        .filter(|(resource, _)| resource.kind == kind);
    of_kind
        .min_by_key(|(_, capabilities)| !capabilities.supports_operation(verbs::PATCH))
        .ok_or_else(|| kube::Error::Discovery(DiscoveryError::MissingKind(kind.to_owned())))
}

fn is_not_served(error: &kube::Error) -> bool {
    matches!(
        error,
        kube::Error::Discovery(DiscoveryError::MissingKind(_))
    ) || matches!(error, kube::Error::Api(status) if status.code == 404)
}
