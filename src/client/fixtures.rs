//! What the table tests of this layer share.

use kube::core::{ApiResource, DynamicObject, GroupVersionKind, Status};
use serde_json::{Value, json};

use super::error::ApplyError;
use super::request::{Body, Secrets, Target, status};
use crate::fields::{FieldSet, PathSet};
use crate::schema::{Kind, split_api_version};

/// The object `shop/web` of a kind such as `apps/v1 Deployment`, for the manager `me`.
pub fn target(kind: &str) -> Target<'static> {
    let (api_version, kind) = kind.split_once(' ').unwrap();
    let (group, version) = split_api_version(api_version);
    let resource = Box::leak(Box::new(ApiResource::from_gvk(&GroupVersionKind::gvk(
        group, version, kind,
    ))));
    let kind = Box::leak(Box::new(Kind::dynamic(resource, true)));
    Target::new(kind, "shop", Some("web"), None, "me").unwrap()
}

pub fn body(target: &Target<'_>, fields: &Value) -> Body {
    Body::new(fields, target).unwrap()
}

/// Each entry is a manager, an operation and its `fieldsV1`.
pub fn live(
    target: &Target<'_>,
    mut fields: Value,
    entries: &[(&str, &str, Value)],
) -> DynamicObject {
    let entries = entries.iter().map(|(manager, operation, fields)| {
        json!({
            "manager": manager,
            "operation": operation,
            "apiVersion": target.kind.api_version,
            "fieldsV1": fields,
        })
    });
    fields["metadata"]["managedFields"] = entries.collect();
    for (name, value) in [
        ("name", "web"),
        ("namespace", "shop"),
        ("uid", "u"),
        ("resourceVersion", "7"),
    ] {
        fields["metadata"][name] = value.into();
    }
    serde_json::from_value(fields).unwrap()
}

pub fn paths(fields: &Value) -> PathSet {
    PathSet::parse(FieldSet::root(fields).unwrap()).unwrap()
}

pub fn refused(target: &Target<'_>, status: Value) -> ApplyError {
    let status: Status = serde_json::from_value(status).unwrap();
    status::to_error(target, status, &Secrets::default())
}

/// A 422 with these reasons, fields and messages.
pub fn invalid(target: &Target<'_>, causes: &[(&str, &str, &str)]) -> ApplyError {
    let causes: Value = causes
        .iter()
        .map(|(reason, field, message)| json!({"reason": reason, "field": field, "message": message}))
        .collect();
    refused(target, json!({"code": 422, "details": {"causes": causes}}))
}
