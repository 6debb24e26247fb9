//! `DynamicApply::discover`, and which of a group's resources a kind is applied to.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;
use kube::Client;
use kube::core::GroupVersionKind;
use kube::discovery::{ApiResource, Scope, verbs};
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
        let (group, _) = split_api_version(api_version);
        // kube puts these in a URL as they are.
        if !names::is_api_version(api_version) {
            return Err(invalid(format!(
                ".apiVersion: expected VERSION or GROUP/VERSION, found {api_version:?}"
            ))
            .into());
        }

        let object = ObjectId::new(group, kind, None, None);
        let missing = format!("the kind {kind} of {api_version}");
        match find_resource(client, api_version, kind).await {
            Ok((resource, scope)) => Ok(Self::new(resource, scope, manifest)?),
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

async fn find_resource(
    client: &Client,
    api_version: &str,
    kind: &str,
) -> kube::Result<(ApiResource, Scope)> {
    let list = match split_api_version(api_version) {
        ("", version) => client.list_core_api_resources(version).await?,
        _ => client.list_api_group_resources(api_version).await?,
    };
    resource_of_kind(&list, api_version, kind)
        .ok_or_else(|| kube::Error::Discovery(DiscoveryError::MissingKind(kind.to_owned())))
}

/// A group can serve one kind under several names, of which only one can be applied to.
pub(crate) fn resource_of_kind(
    list: &APIResourceList,
    api_version: &str,
    kind: &str,
) -> Option<(ApiResource, Scope)> {
    let resources = list.resources.iter();
    let found = resources
        .filter(|it| it.kind == kind && !it.name.contains('/'))
        .min_by_key(|it| !it.verbs.iter().any(|verb| verb == verbs::PATCH))?;
    Some(resource_and_scope(
        api_version,
        kind,
        &found.name,
        found.namespaced,
    ))
}

pub(crate) fn resource_and_scope(
    api_version: &str,
    kind: &str,
    plural: &str,
    is_namespaced: bool,
) -> (ApiResource, Scope) {
    let (group, version) = split_api_version(api_version);
    let kind = GroupVersionKind::gvk(group, version, kind);
    let scope = if is_namespaced {
        Scope::Namespaced
    } else {
        Scope::Cluster
    };
    (ApiResource::from_gvk_with_plural(&kind, plural), scope)
}

fn is_not_served(error: &kube::Error) -> bool {
    matches!(
        error,
        kube::Error::Discovery(DiscoveryError::MissingKind(_))
    ) || matches!(error, kube::Error::Api(status) if status.code == 404)
}
