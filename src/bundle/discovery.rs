//! Which kinds the server serves. A run asks about each version of a group at most once.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResourceList};
use kube::Client;
use kube::core::discovery::Scope;
use kube::core::{ApiResource, Status};
use serde_json::Value;

use super::side_by_side;
use crate::client::discover::{resource_and_scope, resource_of_kind};
use crate::client::error::ApplyError;
use crate::client::request::get_once;
use crate::schema::{Kind, ObjectId, names};
use crate::value::items;

/// One version of a kind.
#[derive(Clone)]
pub(super) struct Served {
    pub resource: ApiResource,
    pub scope: Scope,
    pub has_status: bool,
}

/// `None` is a 404. Any other failure says nothing of what is served.
type Answer<T> = Result<Option<T>, Arc<kube::Error>>;

pub(super) struct Discovery<'a> {
    client: &'a Client,
    groups: HashMap<String, Answer<APIGroup>>,
    versions: HashMap<String, Answer<APIResourceList>>,
}

impl Served {
    /// The versions that a CRD with this spec serves.
    pub fn by_definition(spec: &Value) -> Vec<Self> {
        let served = |version: &Value| {
            let api_version = format!("{}/{}", spec["group"].as_str()?, version["name"].as_str()?);
            let (kind, plural) = (
                spec["names"]["kind"].as_str()?,
                spec["names"]["plural"].as_str()?,
            );
            let has_status = version["subresources"]["status"].is_object();
            let (resource, scope) =
                resource_and_scope(&api_version, kind, plural, spec["scope"] != "Cluster");
            (version["served"] == true).then_some(Self {
                resource,
                scope,
                has_status,
            })
        };
        let versions = items(&spec["versions"]).iter();
        versions.filter_map(served).collect()
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind::dynamic(&self.resource, self.scope == Scope::Namespaced)
    }
}

impl<'a> Discovery<'a> {
    pub fn new(client: &'a Client) -> Self {
        Self {
            client,
            groups: HashMap::new(),
            versions: HashMap::new(),
        }
    }

    pub async fn load(&mut self, mut api_versions: BTreeSet<String>) {
        api_versions.retain(|it| !self.versions.contains_key(it));
        let root = |api_version: &str| {
            if api_version.contains('/') {
                "apis"
            } else {
                "api"
            }
        };
        let paths = api_versions.iter().map(|it| format!("/{}/{it}", root(it)));
        let answers = side_by_side(paths.map(|path| get_once(self.client, path)).collect()).await;
        let answers = answers.into_iter().map(|answer| answer.map_err(Arc::new));
        self.versions.extend(api_versions.into_iter().zip(answers));
    }

    /// The kind of an object, at a version that has been loaded.
    pub fn require(&self, api_version: &str, object: &ObjectId) -> Result<Served, ApplyError> {
        self.find(api_version, object)?.ok_or_else(|| {
            let missing = format!("the kind {} of {api_version}", object.kind());
            let status = Status::failure(&format!("{missing} is not served"), "NotFound");
            ApplyError::NotFound {
                object: object.clone(),
                missing,
                is_kind: true,
                source: kube::Error::Api(status.with_code(404).boxed()),
            }
        })
    }

    /// Each version of a kind, or why that version could not be looked at. With none, it is not served.
    pub async fn versions_of(&mut self, kind: &ObjectId) -> Vec<Result<Served, ApplyError>> {
        let group = kind.group();
        if names::is_word(group, &['.', '-']) && !self.groups.contains_key(group) {
            let answer = get_once(self.client, format!("/apis/{group}")).await;
            self.groups
                .insert(group.to_owned(), answer.map_err(Arc::new));
        }
        let api_versions: Vec<_> = match self.groups.get(group) {
            None if group.is_empty() => vec!["v1".to_owned()],
            None | Some(Ok(None)) => Vec::new(),
            Some(Ok(Some(group))) => group
                .versions
                .iter()
                .map(|it| it.group_version.clone())
                .collect(),
            Some(Err(error)) => return vec![Err(failed(kind, error))],
        };
        self.load(api_versions.iter().cloned().collect()).await;
        let found = api_versions
            .iter()
            .map(|it| self.find(it, kind).transpose());
        found.flatten().collect()
    }

    fn find(&self, api_version: &str, object: &ObjectId) -> Result<Option<Served>, ApplyError> {
        let list = match self.versions.get(api_version) {
            Some(Ok(Some(list))) => list,
            Some(Err(error)) => return Err(failed(object, error)),
            _ => return Ok(None),
        };
        let found = resource_of_kind(list, api_version, object.kind());
        Ok(found.map(|(resource, scope)| {
            let status = format!("{}/status", resource.plural);
            let has_status = list.resources.iter().any(|it| it.name == status);
            Served {
                resource,
                scope,
                has_status,
            }
        }))
    }
}

/// One answer can fail many objects, and kube's error cannot be cloned.
fn failed(object: &ObjectId, error: &Arc<kube::Error>) -> ApplyError {
    let source = match &**error {
        kube::Error::Api(status) => kube::Error::Api(status.clone()),
        _ => kube::Error::Service(Box::new(Arc::clone(error))),
    };
    ApplyError::request(object.clone(), source)
}
