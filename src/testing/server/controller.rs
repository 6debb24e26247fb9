//! How the cluster's own controllers write: as any client does, but with no request.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Server;
use super::body::Verb;
use super::options::{OnUnknownField, WriteOptions};
use super::route::Target;
use crate::testing::catalog::Resource;
use crate::testing::failure::Result;
use crate::testing::json::{self, items};
use crate::testing::object::{Form, Object, time_text};

pub(in crate::testing) const MANAGER: &str = "kube-controller-manager";

impl Server {
    /// Sends a merge patch, which is validated and recorded in `managedFields` as any other.
    pub(super) fn patch_as_controller(
        &mut self,
        resource: &Arc<Resource>,
        object: &Object,
        subresource: &'static str,
        patch: Value,
    ) -> Result<()> {
        let target = Target {
            resource: Arc::clone(resource),
            namespace: object.namespace().to_owned(),
            name: object.name().to_owned(),
            subresource,
            form: Form::Metadata,
        };
        let options = WriteOptions {
            manager: MANAGER.to_owned(),
            force: false,
            is_dry_run: false,
            // Older releases lack some fields of a status.
            on_unknown_field: OnUnknownField::Ignore,
        };
        self.write_body(&target, Verb::MergePatch, options, patch)
            .map(drop)
    }

    /// An object's conditions, with `wanted` in place of those of the same types.
    ///
    /// A condition keeps its time unless its status changes, so that setting it again is no write.
    pub(super) fn with_conditions(
        &self,
        object: &Object,
        wanted: impl IntoIterator<Item = Value>,
    ) -> Vec<Value> {
        let mut conditions = items(&object.content["status"]["conditions"]).to_vec();
        for mut new in wanted {
            json::set(&mut new, &["lastTransitionTime"], time_text(self.now));
            match conditions.iter_mut().find(|old| old["type"] == new["type"]) {
                Some(old) => {
                    if old["status"] == new["status"] {
                        json::copy(old, &mut new, &["lastTransitionTime"]);
                    }
                    *old = new;
                }
                None => conditions.push(new),
            }
        }
        conditions
    }
}

pub(super) fn condition(type_: &str, holds: bool, reason: &str, message: &str) -> Value {
    let status = if holds { "True" } else { "False" };
    json!({"type": type_, "status": status, "reason": reason, "message": message})
}

/// A list for a merge patch, which removes the field if the list is empty.
pub(super) fn unless_empty(list: Vec<Value>) -> Value {
    match list.is_empty() {
        true => Value::Null,
        false => list.into(),
    }
}
