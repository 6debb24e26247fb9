//! The body of an apply.

use std::borrow::Cow;

use k8s_openapi::ByteString;
use kube::core::ObjectMeta;
use serde_json::{Map, Value, json};

use super::Target;
use crate::client::error::ApplyError;
use crate::generated::apimachinery::pkg::apis::meta::v1::OBJECT_META;
use crate::schema::{Kind, SERVICE_ACCOUNT, Schema};
use crate::value::{AsNode, is_empty_container, retain, to_json};
use crate::walk::Shape;

/// No stored object has this resourceVersion, and the server ignores it when it creates one.
const CREATE_ONLY: &str = "1";

/// Where built-in kinds have the spec of a pod.
const POD_SPECS: [&str; 4] = [
    "/spec",
    "/template/spec",
    "/spec/template/spec",
    "/spec/jobTemplate/spec/template/spec",
];

/// A configuration as it is sent: a JSON object that has `metadata`.
#[derive(Clone, PartialEq)]
pub(crate) struct Body(pub Value);

impl Body {
    pub fn new(configuration: &dyn AsNode, target: &Target<'_>) -> Result<Self, ApplyError> {
        let json = to_json(configuration).map_err(|error| {
            ApplyError::bad_input(format!("cannot serialize {}: {error}", target.id()))
        })?;
        Ok(Self::of_json(json, target))
    }

    /// Like [`Self::new`], for the configuration that a caller gave to an apply.
    pub fn checked(configuration: &dyn AsNode, target: &Target<'_>) -> Result<Self, ApplyError> {
        let body = Self::new(configuration, target)?;
        let whole = Target {
            subresource: "",
            ..*target
        };
        if target.is_status()
            && body.0["status"].is_null()
            && body != Self::new(configuration, &whole)?
        {
            return Err(ApplyError::bad_input(format!(
                "the configuration of {} has other fields and no status, so applying it to the status would wipe that; \
                 `to_apply()` leaves the status out, so add it with `with_status`",
                target.id()
            )));
        }
        Ok(body)
    }

    pub fn of_json(json: Value, target: &Target<'_>) -> Self {
        let mut fields = match json {
            Value::Object(fields) => fields,
            _ => Map::new(),
        };
        if target.is_status() {
            keep_only_status(&mut fields, target.kind);
        }
        if target.kind.is("", "Secret") {
            fold_string_data(&mut fields);
        }
        for (name, value) in [
            ("apiVersion", &target.kind.api_version),
            ("kind", &target.kind.kind),
        ] {
            fields.entry(name).or_insert_with(|| value.as_ref().into());
        }
        let mut body = Self(fields.into());
        body.set_metadata("name", Some(target.name));
        body.set_metadata("namespace", target.namespace);
        body.set_metadata("uid", target.uid);
        leave_out_empty_metadata(&mut body.0, target.kind);
        body
    }

    /// The identity alone, to add fields to.
    pub fn identity(target: &Target<'_>) -> Self {
        Self::of_json(Value::Null, target)
    }

    /// The JSON to send, in which a pod's service account has both its names.
    pub fn on_the_wire(&self, kind: &Kind<'_>) -> Cow<'_, Value> {
        let [main, copy] = SERVICE_ACCOUNT;
        let mut json = Cow::Borrowed(&self.0);
        for pointer in POD_SPECS.iter().filter(|_| kind.is_built_in()) {
            if let Some(pod) = self.0.pointer(pointer).filter(|pod| pod[copy].is_null())
                && let Some(account) = pod[main].as_str().filter(|account| !account.is_empty())
                && let Some(pod) = json.to_mut().pointer_mut(pointer)
            {
                pod[copy] = account.into();
            }
        }
        json
    }

    /// The resourceVersion that guards the body.
    pub fn version(&self) -> Option<&str> {
        self.0["metadata"]["resourceVersion"]
            .as_str()
            .filter(|version| !version.is_empty())
    }

    /// Fails if the body is guarded by another resourceVersion than the object's. The server checks
    /// that only after it has looked for conflicts.
    pub fn check_version(
        &self,
        object: &ObjectMeta,
        target: &Target<'_>,
    ) -> Result<(), ApplyError> {
        match self.version() {
            Some(pinned) if object.resource_version.as_deref() != Some(pinned) => {
                Err(target.stale())
            }
            _ => Ok(()),
        }
    }

    pub fn set_metadata(&mut self, name: &str, value: Option<&str>) {
        let metadata = &mut self.0["metadata"];
        if !metadata.is_object() {
            *metadata = Map::new().into();
        }
        match (metadata.as_object_mut(), value) {
            (Some(metadata), Some(value)) => drop(metadata.insert(name.to_owned(), value.into())),
            (Some(metadata), None) => drop(metadata.remove(name)),
            (None, _) => {}
        }
    }

    /// This body, guarded by a resourceVersion.
    pub fn at_version(&self, resource_version: Option<&str>) -> Self {
        let mut pinned = self.clone();
        pinned.set_metadata("resourceVersion", resource_version);
        pinned
    }

    /// This body, for the object just as it was read.
    pub fn pinned_to(&self, object: &ObjectMeta) -> Self {
        self.at_version(object.resource_version.as_deref())
    }

    /// Keeps a guarded body valid after a write of our own.
    pub fn follow(&mut self, written: &ObjectMeta) {
        if self.version().is_some() {
            self.set_metadata("resourceVersion", written.resource_version.as_deref());
        }
    }

    /// This body, for an object that does not exist yet.
    pub fn afresh(&self) -> Self {
        let mut fresh = self.at_version(None);
        fresh.set_metadata("uid", None);
        fresh
    }

    /// This body, which the server refuses with a 409 if the object exists.
    pub fn create_only(&self) -> Self {
        self.at_version(Some(CREATE_ONLY))
    }
}

/// The server stores nothing else of a status apply, and yet its entry would own the rest and block others.
///
/// A built-in kind also stores some metadata. That is left in, unless other fields show that it
/// describes the object itself.
fn keep_only_status(fields: &mut Map<String, Value>, kind: &Kind<'_>) {
    let count = fields.len();
    retain(fields, &mut |name, _| {
        matches!(name, "apiVersion" | "kind" | "metadata" | "status")
    });
    let keeps_metadata = kind.is_built_in() && fields.len() == count;
    if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
        retain(metadata, &mut |name, _| {
            keeps_metadata || name == "resourceVersion"
        });
    }
}

/// The server does the same, but records nobody as the owner of the keys in `data`.
fn fold_string_data(secret: &mut Map<String, Value>) {
    let mut take = |name: &str| match secret.remove(name) {
        Some(Value::Object(entries)) => entries,
        None | Some(Value::Null) => Map::new(),
        // The server says what is wrong with it.
        Some(other) => {
            secret.insert(name.to_owned(), other);
            Map::new()
        }
    };
    let [mut data, mut strings] = [take("data"), take("stringData")];
    retain(&mut strings, &mut |key, value| {
        let Some(text) = value.as_str().or(value.is_null().then_some("")) else {
            return true;
        };
        data.insert(key.to_owned(), json!(ByteString(text.into())));
        false
    });
    // An empty map would be owned, and make the next manager's first key a conflict.
    for (name, entries) in [("data", data), ("stringData", strings)] {
        if !entries.is_empty() {
            secret.entry(name).or_insert(entries.into());
        }
    }
}

const NEVER_STORED_EMPTY: [&str; 4] = ["labels", "annotations", "finalizers", "ownerReferences"];

/// Tidies the metadata of the object, and of each resource that a custom resource embeds.
fn leave_out_empty_metadata(object: &mut Value, kind: &Kind<'_>) {
    tidy_metadata(&mut object["metadata"]);
    if !kind.is_built_in() {
        tidy_embedded(object, kind.schema);
    }
}

fn tidy_metadata(metadata: &mut Value) {
    if let Value::Object(metadata) = metadata {
        retain(metadata, &mut |name, value| {
            !(NEVER_STORED_EMPTY.contains(&name) && is_empty_container(value))
        });
    }
}

fn tidy_embedded(json: &mut Value, schema: Schema) {
    match json {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| tidy_embedded(item, schema.item())),
        Value::Object(entries) => {
            let has_type = entries.contains_key("apiVersion") && entries.contains_key("kind");
            for (name, value) in entries {
                match schema.field(name.as_str().into()) {
                    Schema::Struct(table) if std::ptr::eq(table, &OBJECT_META) => {
                        tidy_metadata(value)
                    }
                    declared @ Schema::Struct(_) => tidy_embedded(value, declared),
                    _ if has_type && name == "metadata" => tidy_metadata(value),
                    other => tidy_embedded(value, other),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::fixtures::target;

    #[test]
    fn what_is_sent() {
        let embedded = |metadata| json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata});
        for (subresource, given, sent) in [
            (
                "",
                json!({"spec": {"m": {}, "l": []}}),
                Some(json!({"spec": {"m": {}, "l": []}})),
            ),
            (
                "",
                json!({"metadata": {"labels": {}, "finalizers": []}}),
                Some(json!({})),
            ),
            (
                "",
                json!({"l": [embedded(json!({"labels": {}}))]}),
                Some(json!({"l": [embedded(json!({}))]})),
            ),
            (
                "",
                json!({"x": {"metadata": {"labels": {}}}}),
                Some(json!({"x": {"metadata": {"labels": {}}}})),
            ),
            (
                "status",
                json!({"spec": {"a": 1}, "status": {"b": 2}}),
                Some(json!({"status": {"b": 2}})),
            ),
            (
                "status",
                json!({"metadata": {"labels": {"a": "b"}}, "top": 1, "status": {}}),
                Some(json!({"status": {}})),
            ),
            ("status", json!({"top": 1}), None),
            ("status", json!({"metadata": {"labels": {"a": "b"}}}), None),
            ("status", json!({}), Some(json!({}))),
            ("status", json!({"spec": {"a": 1}}), None),
        ] {
            let target = Target {
                subresource,
                ..target("example.com/v1 Rule")
            };
            let expected = sent.map(|mut sent| {
                sent["apiVersion"] = "example.com/v1".into();
                sent["kind"] = "Rule".into();
                sent["metadata"] = json!({"name": "web", "namespace": "shop"});
                sent
            });
            assert_eq!(
                Body::checked(&given, &target).ok().map(|body| body.0),
                expected,
                "{given}"
            );
        }
    }

    #[test]
    fn string_data_is_sent_as_data_and_wins() {
        let target = target("v1 Secret");
        for (given, data, string_data) in [
            (
                json!({"data": {"a": "MQ==", "b": "MQ=="}, "stringData": {"b": "2", "c": null}}),
                json!({"a": "MQ==", "b": "Mg==", "c": ""}),
                json!(null),
            ),
            (
                json!({"data": {}, "stringData": {}}),
                json!(null),
                json!(null),
            ),
            (
                json!({"stringData": {"a": "1", "pin": 7}}),
                json!({"a": "MQ=="}),
                json!({"pin": 7}),
            ),
        ] {
            let Body(sent) = Body::new(&given, &target).unwrap();
            assert_eq!(
                [&sent["data"], &sent["stringData"]],
                [&data, &string_data],
                "{given}"
            );
        }
    }
}
