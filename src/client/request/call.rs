//! The requests of one call.

use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE, WARNING};
use http::{Method, Request, StatusCode};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::Client;
use kube::api::{DeleteParams, Preconditions, PropagationPolicy};
use kube::core::ObjectMeta;
use serde_json::{Value, json};

use super::{
    Body, Memory, Progress, Reply, Retries, Secrets, Target, Written, patch, reply, status, target,
    transmit,
};
use crate::client::applied::Outcome;
use crate::client::error::ApplyError;
use crate::value::flow_yaml;

const JSON: &str = "application/json";
pub(crate) const JSON_PATCH: &str = "application/json-patch+json";
pub(crate) const MERGE_PATCH: &str = "application/merge-patch+json";
const APPLY_PATCH: &str = "application/apply-patch+yaml";

/// Who writes what, and how.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub client: &'a Client,
    pub memory: &'a Memory,
    pub retries: &'a Retries,
    pub progress: &'a Progress,
    pub target: Target<'a>,
    pub force: bool,
    pub dry_run: bool,
    /// Its writes are pinned, and must land at most once.
    pub is_edit: bool,
}

/// A request that can change something.
struct Write<'a> {
    method: Method,
    path: String,
    /// Empty, or starting with `&`.
    query: &'a str,
    content_type: &'a str,
    bytes: serde_json::Result<Vec<u8>>,
    /// What the bytes hold, if that is a configuration.
    body: Option<&'a Body>,
}

impl<'a> Call<'a> {
    /// A span that names the object, and holds none of its contents.
    pub fn span(&self, operation: &'static str) -> tracing::Span {
        let Target {
            kind,
            namespace,
            name,
            manager,
            subresource,
            ..
        } = &self.target;
        tracing::info_span!(
            "kube_apply",
            operation,
            kind = %kind.kind,
            namespace,
            name,
            subresource,
            manager,
            force = self.force,
            dry_run = self.dry_run,
        )
    }

    pub fn at(self, subresource: &'a str) -> Self {
        Self {
            target: Target {
                subresource,
                ..self.target
            },
            ..self
        }
    }

    /// The same call, for the object of this uid, or for whichever has the name.
    pub fn for_uid(self, uid: Option<&'a str>) -> Self {
        Self {
            target: Target { uid, ..self.target },
            ..self
        }
    }

    pub fn forced(self, force: bool) -> Self {
        Self { force, ..self }
    }

    pub fn as_edit(self, is_edit: bool) -> Self {
        Self { is_edit, ..self }
    }

    pub fn dry(self) -> Self {
        Self {
            dry_run: true,
            ..self
        }
    }

    /// Counts an attempt that needs no pause, and fails once there have been too many.
    pub fn count_attempt(&self) -> Result<(), ApplyError> {
        match self.retries.count_attempt() {
            true => Ok(()),
            false => Err(self.target.stale()),
        }
    }

    /// Pauses if the object has changed since the version that a write was pinned to, and attempts
    /// remain. Otherwise the write lost no race, and its `error` stands.
    pub async fn after_race(
        &self,
        error: ApplyError,
        pinned: Option<&str>,
        now: Option<&Reply>,
    ) -> Result<(), ApplyError> {
        let is_same = now.is_some_and(|now| now.metadata.resource_version.as_deref() == pinned);
        if is_same || !self.retries.wait(Duration::ZERO).await {
            return Err(error);
        }
        Ok(())
    }

    /// Whether a copy is at least as new as every write of this applier to the object.
    pub fn is_current(&self, copy: &ObjectMeta) -> bool {
        self.memory
            .is_current(&self.target, copy.resource_version.as_deref())
    }

    pub async fn apply(&self, body: &Body) -> Result<Reply, ApplyError> {
        let write = Write {
            method: Method::PATCH,
            path: self.target.path(),
            query: if self.force { "&force=true" } else { "" },
            content_type: APPLY_PATCH,
            bytes: flow_yaml::apply_patch(&body.on_the_wire(self.target.kind)),
            body: Some(body),
        };
        let reply = self.explained(self.write(write).await).await?;
        self.target.check_uid(&reply.metadata)?;
        Ok(reply)
    }

    /// Sets `managedFields`, unless the object has changed. That changes no value, and so is no edit.
    pub async fn set_entries(
        &self,
        entries: &[ManagedFieldsEntry],
        live: &ObjectMeta,
    ) -> Result<Reply, ApplyError> {
        let call = self.at("").as_edit(false);
        call.patch(JSON_PATCH, &patch::managed_fields(entries, live))
            .await
    }

    /// Has the server check an object that no dry run of an apply can show it, and returns that
    /// with its defaults and these entries.
    pub async fn preview(
        &self,
        wanted: &Value,
        entries: &[ManagedFieldsEntry],
    ) -> Result<Reply, ApplyError> {
        let checked = self
            .dry()
            .patch(JSON_PATCH, &patch::replace(wanted))
            .await?;
        let mut object: Value = self.object(&checked)?;
        object["metadata"]["managedFields"] = json!(entries);
        self.predicted(checked, &object)
    }

    pub async fn patch(&self, content_type: &str, patch: &Value) -> Result<Reply, ApplyError> {
        let bytes = serde_json::to_vec(patch);
        self.write(Write {
            method: Method::PATCH,
            path: self.target.path(),
            query: "",
            content_type,
            bytes,
            body: None,
        })
        .await
    }

    /// Fails on a field that the server does not know.
    pub async fn create(&self, body: &Body) -> Result<Reply, ApplyError> {
        self.write(Write {
            method: Method::POST,
            path: self.target.collection_path(),
            query: "&fieldValidation=Strict",
            content_type: JSON,
            bytes: serde_json::to_vec(&body.0),
            body: Some(body),
        })
        .await
    }

    /// Deletes the object only if it is just as it was read. The result is empty unless the server answers with the object.
    pub async fn delete(
        &self,
        object: &ObjectMeta,
        propagation: PropagationPolicy,
    ) -> Result<ObjectMeta, ApplyError> {
        let options = DeleteParams {
            // Once a delete has a body, the server ignores the `dryRun` in its URL.
            dry_run: self.dry_run,
            propagation_policy: Some(propagation),
            preconditions: Some(Preconditions {
                uid: object.uid.clone(),
                resource_version: object.resource_version.clone(),
            }),
            ..DeleteParams::default()
        };
        let bytes = serde_json::to_vec(&options);
        let write = Write {
            method: Method::DELETE,
            path: self.target.path(),
            query: "",
            content_type: JSON,
            bytes,
            body: None,
        };
        Ok(self.write(write).await?.metadata)
    }

    /// The main resource, which must still have the call's uid.
    pub async fn get(&self) -> Result<Reply, ApplyError> {
        self.at("").read().await
    }

    /// The main resource, if there is one with the call's uid.
    pub async fn find(&self) -> Result<Option<Reply>, ApplyError> {
        match self.get().await {
            Err(error) if status::is_absent(&self.target, &error) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Like [`Self::get`], for a read that only guards a write. A caller who may not read the object
    /// sees it through a dry run of an empty patch.
    pub async fn get_to_write(&self) -> Result<Reply, ApplyError> {
        match self.get().await {
            Err(denied) if denied.has_code(403) => {
                let seen = self.dry().patch(MERGE_PATCH, &json!({})).await?;
                self.target.check_uid(&seen.metadata)?;
                self.progress.saw(Arc::clone(&seen.json));
                Ok(seen)
            }
            read => read,
        }
    }

    /// Like [`Self::get_to_write`], for a write that may create the object.
    pub async fn find_to_write(&self) -> Result<Option<Reply>, ApplyError> {
        match self.get_to_write().await {
            Err(error) if self.target.uid.is_none() && status::is_absent(&self.target, &error) => {
                Ok(None)
            }
            found => found.map(Some),
        }
    }

    /// Finds what a refusal hides. The server reports a conflict before an old resourceVersion, and
    /// that before another uid.
    pub async fn truest_error(&self, body: &Body, error: ApplyError) -> ApplyError {
        let may_hide = match error {
            ApplyError::Conflict { .. } => self.target.uid.is_some() || body.version().is_some(),
            ApplyError::Stale {
                source: Some(_), ..
            } => self.target.uid.is_some(),
            _ => false,
        };
        if !may_hide {
            return error;
        }
        match (self.get_to_write().await, error) {
            (Err(gone @ ApplyError::Gone { .. }), _) => gone,
            (Ok(now), conflict @ ApplyError::Conflict { .. }) => body
                .check_version(&now.metadata, &self.target)
                .err()
                .unwrap_or(conflict),
            (_, error) => error,
        }
    }

    pub async fn get_subresource(&self) -> Result<Reply, ApplyError> {
        self.explained(self.read().await).await
    }

    /// Tells a subresource that the kind lacks from an object that is missing.
    async fn explained(&self, result: Result<Reply, ApplyError>) -> Result<Reply, ApplyError> {
        match result {
            Err(error) if status::may_lack_subresource(&self.target, &error) => {
                match self.get().await {
                    Ok(_) => Err(status::lacks_subresource(&self.target, error)),
                    // A caller who may only write the subresource learns no more.
                    Err(denied) if denied.has_code(403) => Err(error),
                    Err(of_object) => Err(of_object),
                }
            }
            other => other,
        }
    }

    async fn read(&self) -> Result<Reply, ApplyError> {
        let reply = self
            .send(Request::get(self.target.path()), Vec::new(), None)
            .await?;
        self.progress.saw(Arc::clone(&reply.json));
        self.target.check_uid(&reply.metadata)?;
        Ok(reply)
    }

    async fn write(&self, write: Write<'_>) -> Result<Reply, ApplyError> {
        let Write {
            method,
            path,
            query,
            content_type,
            bytes,
            body,
        } = write;
        let dry_run = if self.dry_run { "&dryRun=All" } else { "" };
        let uri = format!(
            "{path}?fieldManager={}{query}{dry_run}",
            target::escaped(self.target.manager)
        );
        let bytes = bytes.map_err(|error| self.failed(kube::Error::SerdeError(error)))?;
        self.send(
            Request::builder()
                .method(method)
                .uri(uri)
                .header(CONTENT_TYPE, content_type),
            bytes,
            body,
        )
        .await
    }

    async fn send(
        &self,
        request: http::request::Builder,
        bytes: Vec<u8>,
        body: Option<&Body>,
    ) -> Result<Reply, ApplyError> {
        let request = request.header(ACCEPT, JSON).body(bytes);
        let request = request.map_err(|error| self.failed(kube::Error::HttpError(error)))?;
        let method = request.method().clone();
        let is_write = method != Method::GET && !self.dry_run;
        let before = self.progress.unwritten();
        let exchange = self.memory.begin(&self.target, is_write);
        let answer = match is_write && self.is_edit {
            true => transmit::send_edit(self.client, request, self.progress).await,
            false => transmit::send(self.client, request.map(Into::into)).await,
        };
        if is_write
            && !answer
                .as_ref()
                .is_ok_and(|answer| answer.status().is_client_error())
        {
            self.progress.wrote(self.is_edit);
        }
        let (head, answer) = answer.map_err(|error| self.failed(error))?.into_parts();
        tracing::debug!(%method, status = head.status.as_u16(), "the server answered");

        if !head.status.is_success() {
            let secrets = Secrets::new(&self.target, body);
            return Err(status::to_error(
                &self.target,
                transmit::status_of(head.status, &answer),
                &secrets,
            ));
        }
        let headers = head.headers.get_all(WARNING).into_iter();
        let warnings = headers
            .flat_map(|header| reply::in_header(&String::from_utf8_lossy(header.as_bytes())));
        let outcome = if head.status == StatusCode::CREATED {
            Outcome::Created
        } else {
            Outcome::Applied
        };
        let reply = self.reply(outcome, answer, warnings.collect())?;
        // A delete answers with the old version, and a dry run that creates with the one that was sent.
        let is_stored = method != Method::DELETE && !(self.dry_run && outcome == Outcome::Created);
        if let Some(resource_version) = reply
            .metadata
            .resource_version
            .as_deref()
            .filter(|_| is_stored)
        {
            exchange.answered(resource_version);
        }
        if let Some(uid) = reply
            .metadata
            .uid
            .as_deref()
            .filter(|_| is_write && is_stored)
        {
            self.memory.logs.note(uid, || Written {
                before: before.clone(),
                after: Arc::clone(&reply.json),
                manager: self.target.manager.to_owned(),
                subresource: self.target.subresource.to_owned(),
            });
        }
        Ok(reply)
    }

    pub fn failed(&self, source: kube::Error) -> ApplyError {
        ApplyError::request(self.target.id(), source)
    }
}
