//! The first half of a write: from a body to the object that it asks for, with its new entries.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::body::Verb;
use super::options::WriteOptions;
use super::patch;
use super::route::Target;
use super::strategic;
use crate::schema::LAST_APPLIED_ANNOTATION;
use crate::testing::builtin::Decoded;
use crate::testing::catalog::Resource;
use crate::testing::entry::Entry;
use crate::testing::failure::{Failure, Result};
use crate::testing::json::{self, text};
use crate::testing::manager::FieldManager;
use crate::testing::metadata;
use crate::testing::object::{Form, Object};
use crate::testing::schema::{Duplicates, Position};

const MANAGED_FIELDS: &[&str] = &["metadata", "managedFields"];

/// One write to one endpoint.
pub(super) struct Write<'a> {
    pub target: &'a Target,
    /// The kind of the body, which on `scale` is not the target's.
    pub resource: &'a Resource,
    pub verb: Verb,
    pub options: WriteOptions,
    pub now: Timestamp,
    pub warnings: Vec<String>,
    pub decoded: Decoded,
}

impl Write<'_> {
    pub fn propose(&mut self, live: Option<&Object>, body: Value) -> Result<Object> {
        let whole_live = || match live {
            Some(live) => Ok(json!(live.shown(Form::Whole))),
            None => Err(self.target.not_found()),
        };
        let mut object = match self.verb {
            Verb::Apply => self.apply(live, &body)?,
            Verb::Create | Verb::Replace => self.update(live, body)?,
            Verb::MergePatch => {
                let mut content = whole_live()?;
                patch::merge(&mut content, body);
                self.update(live, content)?
            }
            Verb::StrategicPatch => {
                let mut content = whole_live()?;
                strategic::merge(&mut content, body, &self.resource.schema)?;
                self.update(live, content)?
            }
            Verb::JsonPatch => {
                let mut content = whole_live()?;
                patch::run(&mut content, &body)?;
                self.update(live, content)?
            }
        };
        if self.decoded.is_unfinished {
            self.resource
                .schema
                .finish(&mut object.content)
                .map_err(Failure::unclassified)?;
        }
        metadata::drop_repeated_owners(&mut object.content);
        let creates = self.verb == Verb::Apply
            || (self.verb == Verb::Replace && self.resource.creates_on_replace());
        if creates && live.is_none() && !object.uid().is_empty() {
            let why = format!(
                "uid mismatch: the provided object specified uid {}, and no existing object was found",
                object.uid()
            );
            return Err(Failure::conflict(
                self.resource.by_plural(&self.target.name),
                why,
            ));
        }
        self.match_to_path(&mut object)?;
        Ok(object)
    }

    fn field_manager(&self) -> FieldManager<'_> {
        FieldManager {
            manager: &self.options.manager,
            api_version: &self.resource.api_version,
            subresource: self.target.subresource,
            schema: &self.resource.schema,
            ignored: self.resource.unwritten_by(self.target.subresource),
            now: self.now,
        }
    }

    fn apply(&mut self, live: Option<&Object>, body: &Value) -> Result<Object> {
        let resource = self.resource;
        if body["apiVersion"] != *resource.api_version || body["kind"] != *resource.kind {
            return Err(Failure::bad_request(format_args!(
                "invalid object type: {}",
                describe_type(body)
            )));
        }
        if body["metadata"]["managedFields"].is_array() {
            return Err(Failure::bad_request("metadata.managedFields must be nil"));
        }
        let failed_to = |step: &str, error: &dyn std::fmt::Display| {
            let namespace = text(&body["metadata"]["namespace"]);
            let name = text(&body["metadata"]["name"]);
            let kind = describe_type(body);
            Failure::unclassified(format_args!(
                "failed to {step} ({namespace}/{name}; {kind}): {error}"
            ))
        };
        Position::root(&resource.schema)
            .check(body, Duplicates::Refuse)
            .map_err(|error| failed_to("create typed patch object", &error))?;
        if let Some(live) = live {
            self.check_can_apply_to(live)?;
        }

        let mut object = self.field_manager().apply(live, body, self.options.force)?;
        object.remove_meta("managedFields");
        if resource.is_custom() {
            // It is validated and stored without being pruned.
            resource.schema.fill_defaults(&mut object.content);
        } else {
            self.decoded = resource
                .decode(&mut object.content)
                .map_err(|error| failed_to("convert new object", &error))?;
        }
        Ok(object)
    }

    fn check_can_apply_to(&self, live: &Object) -> Result<()> {
        if self.options.manager == "kubectl"
            && live
                .meta("annotations")
                .get(LAST_APPLIED_ANNOTATION)
                .is_some()
        {
            return Err(Failure::not_modelled(
                "how the manager `kubectl` takes over from client-side apply",
            ));
        }
        match self.lost_version(&live.entries)? {
            Some(api_version) => Err(Failure::unclassified(format_args!(
                "request to convert CR to an invalid group/version: {api_version}"
            ))),
            None => Ok(()),
        }
    }

    /// The version of an entry that the CRD no longer has. Fails on any other that cannot be converted.
    fn lost_version<'e>(&self, entries: &'e [Entry]) -> Result<Option<&'e str>> {
        let resource = self.resource;
        for Entry { api_version, .. } in entries {
            let custom = resource.custom.as_ref();
            if custom.is_some_and(|custom| !custom.schemas.contains_key(api_version)) {
                return Ok(Some(api_version));
            }
            resource.check_convertible(api_version)?;
        }
        Ok(None)
    }

    fn update(&mut self, live: Option<&Object>, mut content: Value) -> Result<Object> {
        // A custom resource loses the `[]` in decoding, before the field manager sees it.
        let sent = json::get(&content, MANAGED_FIELDS);
        let clears_entries =
            sent == Some(&json!([{}])) || (sent == Some(&json!([])) && !self.resource.is_custom());
        self.decode(&mut content)?;
        // A patch has been recorded by the time that the server tidies its result.
        if !self.is_patch() {
            metadata::drop_repeated_owners(&mut content);
        }
        // Only an apply can create an object that is being deleted.
        if live.is_none() {
            json::take(&mut content, &["metadata", "deletionTimestamp"]);
            json::take(&mut content, &["metadata", "deletionGracePeriodSeconds"]);
        }

        let sent = json::take(&mut content, MANAGED_FIELDS).unwrap_or_default();
        let stored = || live.map(|live| live.entries.clone()).unwrap_or_default();
        let entries = match json::items(&sent) {
            _ if !self.target.subresource.is_empty() => stored(),
            _ if clears_entries => Vec::new(),
            [] => stored(),
            sent => Entry::parse_all(sent).unwrap_or_else(stored),
        };
        let live = live.map(|live| &live.content);
        let entries = match self.lost_version(&entries)? {
            // The server gives up on all entries, and lets the write pass.
            Some(_) => Vec::new(),
            None => self.field_manager().update(live, &content, entries)?,
        };
        Ok(Object { content, entries })
    }

    /// Fills in the path's namespace, and refuses another namespace or name.
    fn match_to_path(&self, object: &mut Object) -> Result<()> {
        let Target {
            namespace, name, ..
        } = self.target;
        match object.namespace() {
            _ if namespace.is_empty() => object.remove_meta("namespace"),
            "" => object.set_meta("namespace", namespace.as_str()),
            sent if sent == namespace => {}
            _ => {
                return Err(Failure::bad_request(
                    "the namespace of the provided object does not match the namespace sent on the request",
                ));
            }
        }
        if self.verb != Verb::Create && object.name() != name {
            return Err(Failure::bad_request(format_args!(
                "the name of the object ({}) does not match the name on the URL ({name})",
                object.name()
            )));
        }
        Ok(())
    }
}

/// A Go error's rendering of the kind in a body.
fn describe_type(body: &Value) -> String {
    let api_version = text(&body["apiVersion"]);
    let slash = if api_version.contains('/') { "" } else { "/" };
    format!("{slash}{api_version}, Kind={}", text(&body["kind"]))
}
