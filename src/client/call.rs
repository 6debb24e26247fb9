//! The requests of one call.

use http::header::{ACCEPT, CONTENT_TYPE, WARNING};
use http::{HeaderMap, Method, Request, StatusCode};
use kube::core::{ObjectMeta, Status};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::body::Body;
use super::target::{Target, escaped};
use super::{Applied, Applier, ApplyError, Outcome, refusal, yaml};
use crate::schema::Kind;

pub(super) const JSON: &str = "application/json";
pub(super) const JSON_PATCH: &str = "application/json-patch+json";
pub(super) const MERGE_PATCH: &str = "application/merge-patch+json";
const APPLY_PATCH: &str = "application/apply-patch+yaml";

/// Who writes what, and how.
#[derive(Clone)]
pub(super) struct Call<'a> {
    pub applier: &'a Applier,
    pub manager: &'a str,
    pub target: Target<'a>,
    pub subresource: &'a str,
    pub force: bool,
    pub dry_run: bool,
}

/// A successful response.
pub(super) struct Reply {
    pub outcome: Outcome,
    pub metadata: ObjectMeta,
    pub warnings: Vec<String>,
    body: Vec<u8>,
}

impl Applier {
    pub(super) fn call<'a>(
        &'a self,
        kind: &'a Kind<'a>,
        namespace: Option<&'a str>,
        name: Option<&'a str>,
        uid: Option<&'a str>,
    ) -> Result<Call<'a>, ApplyError> {
        let namespace = namespace
            .filter(|namespace| !namespace.is_empty())
            .unwrap_or(self.client.default_namespace());
        let target = Target::new(kind, namespace, name, uid)?;
        Ok(Call {
            applier: self,
            manager: &self.manager,
            target,
            subresource: "",
            force: self.force,
            dry_run: false,
        })
    }

    /// A call about exactly this object: not one of its name that is created later.
    pub(super) fn call_about<'a>(
        &'a self,
        kind: &'a Kind<'a>,
        object: &'a ObjectMeta,
    ) -> Result<Call<'a>, ApplyError> {
        let call = self.call(
            kind,
            object.namespace.as_deref(),
            object.name.as_deref(),
            object.uid.as_deref(),
        )?;
        match call.target.uid {
            Some(_) => Ok(call),
            None => Err(ApplyError::bad_input(format!(
                "{} has no uid; pass an object that was read from the server",
                call.target.describe()
            ))),
        }
    }
}

impl Call<'_> {
    /// A span that names the object, and holds none of its contents.
    pub fn span(&self, operation: &'static str) -> tracing::Span {
        let Target {
            kind,
            namespace,
            name,
            ..
        } = &self.target;
        tracing::info_span!(
            "kube_apply",
            operation,
            kind = %kind.kind,
            namespace,
            name,
            subresource = self.subresource,
            manager = self.manager,
            force = self.force,
            dry_run = self.dry_run,
        )
    }

    /// The same call, for whichever object has the name.
    pub fn for_any_uid(&self) -> Self {
        Self {
            target: Target {
                uid: None,
                ..self.target.clone()
            },
            ..self.clone()
        }
    }

    pub async fn apply(&self, body: &Body) -> Result<Reply, ApplyError> {
        let force = if self.force { "&force=true" } else { "" };
        let reply = self
            .write(
                Method::PATCH,
                self.target.path(self.subresource),
                force,
                APPLY_PATCH,
                yaml::encode(&body.0),
            )
            .await?;
        // A custom resource's status ignores the uid, so this is the first sign of a replacement.
        self.check_uid(&reply.metadata)?;
        Ok(reply)
    }

    pub async fn patch(
        &self,
        subresource: &str,
        content_type: &str,
        patch: &serde_json::Value,
    ) -> Result<Reply, ApplyError> {
        self.write(
            Method::PATCH,
            self.target.path(subresource),
            "",
            content_type,
            serde_json::to_vec(patch),
        )
        .await
    }

    /// The object, which must still have the call's uid.
    pub async fn get(&self, subresource: &str) -> Result<Reply, ApplyError> {
        let reply = self
            .send(
                Request::get(self.target.path(subresource)),
                Vec::new(),
                false,
            )
            .await?;
        self.check_uid(&reply.metadata)?;
        Ok(reply)
    }

    /// `query` is empty or starts with `&`.
    pub async fn write(
        &self,
        method: Method,
        path: String,
        query: &str,
        content_type: &str,
        body: serde_json::Result<Vec<u8>>,
    ) -> Result<Reply, ApplyError> {
        let dry_run = if self.dry_run { "&dryRun=All" } else { "" };
        let uri = format!(
            "{path}?fieldManager={}{query}{dry_run}",
            escaped(self.manager)
        );
        let body = body.map_err(|error| self.failed(kube::Error::SerdeError(error)))?;
        self.send(
            Request::builder()
                .method(method)
                .uri(uri)
                .header(CONTENT_TYPE, content_type),
            body,
            !self.dry_run,
        )
        .await
    }

    async fn send(
        &self,
        request: http::request::Builder,
        body: Vec<u8>,
        is_write: bool,
    ) -> Result<Reply, ApplyError> {
        let request = request
            .header(ACCEPT, JSON)
            .body(body.into())
            .map_err(|error| self.failed(kube::Error::HttpError(error)))?;
        let method = request.method().clone();
        let exchange = self.applier.memory.begin(&self.target, is_write);
        // `Client::request` would hide the status code and the warnings.
        let (head, body) = self
            .applier
            .client
            .send(request)
            .await
            .map_err(|error| self.failed(error))?
            .into_parts();
        let body = Vec::from(
            body.collect_bytes()
                .await
                .map_err(|error| self.failed(error))?,
        );
        tracing::debug!(%method, status = head.status.as_u16(), "the server answered");

        if !head.status.is_success() {
            if head.status.is_client_error() {
                exchange.refused();
            }
            return Err(refusal::to_error(self, status_of(head.status, &body)));
        }
        let reply = Reply {
            outcome: if head.status == StatusCode::CREATED {
                Outcome::Created
            } else {
                Outcome::Applied
            },
            metadata: self.parse::<Envelope>(&body)?.metadata,
            warnings: warnings(&head.headers),
            body,
        };
        if let Some(resource_version) = reply
            .metadata
            .resource_version
            .as_deref()
            .filter(|_| method != Method::DELETE)
        {
            exchange.answered(resource_version);
        }
        Ok(reply)
    }

    pub fn check_uid(&self, object: &ObjectMeta) -> Result<(), ApplyError> {
        match self.target.uid {
            Some(uid) if object.uid.as_deref() != Some(uid) => Err(ApplyError::Gone {
                object: self.target.describe(),
                source: None,
            }),
            _ => Ok(()),
        }
    }

    /// For a body with a resourceVersion, which the server checks only after it has looked for conflicts.
    pub fn check_version(&self, body: &Body, object: &ObjectMeta) -> Result<(), ApplyError> {
        match body.metadata("resourceVersion") {
            Some(pinned) if object.resource_version.as_deref() != Some(pinned) => Err(self.stale()),
            _ => Ok(()),
        }
    }

    pub fn stale(&self) -> ApplyError {
        ApplyError::Stale {
            object: self.target.describe(),
            source: None,
        }
    }

    pub fn object<K: DeserializeOwned>(&self, reply: &Reply) -> Result<K, ApplyError> {
        self.parse(&reply.body)
    }

    pub fn applied<K: DeserializeOwned>(&self, reply: Reply) -> Result<Applied<K>, ApplyError> {
        Ok(Applied {
            object: self.object(&reply)?,
            outcome: reply.outcome,
            warnings: reply.warnings,
        })
    }

    fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T, ApplyError> {
        serde_json::from_slice(body).map_err(|error| self.failed(kube::Error::SerdeError(error)))
    }

    fn failed(&self, source: kube::Error) -> ApplyError {
        ApplyError::Request {
            object: self.target.describe(),
            source,
        }
    }
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    metadata: ObjectMeta,
}

fn status_of(code: StatusCode, body: &[u8]) -> Status {
    // A proxy in between answers in its own words.
    let status = serde_json::from_slice(body)
        .ok()
        .filter(|status: &Status| status.code != 0);
    status.unwrap_or_else(|| {
        Status::failure(String::from_utf8_lossy(body).trim(), "").with_code(code.as_u16())
    })
}

/// A header is `299 - "text"`, or several of those with commas between.
fn warnings(headers: &HeaderMap) -> Vec<String> {
    let mut warnings = Vec::new();
    for header in headers.get_all(WARNING) {
        let header = String::from_utf8_lossy(header.as_bytes());
        let mut rest = &*header;
        while let Some((text, after)) = rest
            .find('"')
            .and_then(|start| crate::fields::path::unquote(&rest[start..]))
        {
            warnings.push(text);
            rest = after;
        }
    }
    warnings
}
