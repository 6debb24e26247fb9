//! The body of a write.

use http::header::CONTENT_TYPE;
use http::{Method, StatusCode};
use kube_apply_yaml as yaml;
use serde_json::{Value, json};

use super::options::OnUnknownField;
use super::spelling;
use crate::testing::Request;
use crate::testing::catalog::Resource;
use crate::testing::failure::{Failure, Result};
use crate::value::{Canonical, View};

const MAX_BYTES: usize = 3 * 1024 * 1024;
/// Whether an object above this can be stored depends on its encoding.
const ETCD_LIMIT: usize = MAX_BYTES / 2;
/// Leaves room for `managedFields` and a list within the 128 levels that kube can read.
const MAX_DEPTH: usize = 120;

/// What a body means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verb {
    Create,
    Replace,
    Apply,
    MergePatch,
    JsonPatch,
    StrategicPatch,
}

impl Verb {
    pub fn of(request: &Request, resource: &Resource) -> Result<Self> {
        let media_type = media_type(request);
        match (request.method().as_str(), media_type) {
            ("POST", "" | "application/json" | "application/yaml") => Ok(Self::Create),
            ("PUT", "" | "application/json" | "application/yaml") => Ok(Self::Replace),
            ("PATCH", "application/apply-patch+yaml") => Ok(Self::Apply),
            ("PATCH", "application/merge-patch+json") => Ok(Self::MergePatch),
            ("PATCH", "application/json-patch+json") => Ok(Self::JsonPatch),
            ("PATCH", "application/strategic-merge-patch+json") if !resource.is_custom() => {
                Ok(Self::StrategicPatch)
            }
            _ if media_type.ends_with("protobuf") || media_type.ends_with("cbor") => Err(
                Failure::not_modelled(format_args!("a body in {media_type}")),
            ),
            _ => Err(Failure::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                format_args!("the body of the request was in an unknown format: {media_type:?}"),
            )),
        }
    }
}

fn media_type(request: &Request) -> &str {
    let mut parts = request.header(CONTENT_TYPE).split(';');
    parts.next().unwrap_or_default().trim()
}

/// An object, or the list of a JSON patch.
pub(super) fn parse(request: &Request, on_unknown_field: OnUnknownField) -> Result<Value> {
    let bytes = request.body();
    if bytes.len() > MAX_BYTES {
        let message = format!("Request entity too large: limit is {MAX_BYTES}");
        return Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    if bytes.len() > ETCD_LIMIT {
        return Err(Failure::not_modelled(
            "a body above etcd's limit of 1.5 MiB",
        ));
    }
    let mut body: Value = match serde_json::from_slice(bytes) {
        Ok(json) => check_spelling(request, &json, on_unknown_field).map(|()| json)?,
        Err(_) if media_type(request).ends_with("yaml") => parse_yaml(bytes, on_unknown_field)?,
        Err(error) => {
            return Err(Failure::bad_request(format_args!(
                "error decoding JSON: {error}"
            )));
        }
    };
    let is_json_patch =
        request.method() == Method::PATCH && media_type(request).contains("json-patch");
    match (&body, is_json_patch) {
        (Value::Null, false) if request.method() != Method::PATCH => Ok(json!({})),
        (Value::Null, true) => Ok(json!([])),
        (Value::Object(_), false) | (Value::Array(_), true) => normalize(&mut body).map(|()| body),
        (_, false) => Err(Failure::bad_request("the body must be an object")),
        (_, true) => Err(Failure::bad_request("a JSON patch must be a list")),
    }
}

fn check_spelling(request: &Request, json: &Value, on_unknown_field: OnUnknownField) -> Result<()> {
    let text = String::from_utf8_lossy(request.body());
    if media_type(request).ends_with("yaml") && spelling::differs_as_yaml(&text) {
        return Err(Failure::not_modelled(
            "an apply whose JSON is read otherwise as YAML, such as one with U+0085 or a very long key",
        ));
    }
    check_keys(on_unknown_field, || spelling::repeats_a_key(&text, json))
}

fn check_keys(on_unknown_field: OnUnknownField, repeats_a_key: impl Fn() -> bool) -> Result<()> {
    if on_unknown_field == OnUnknownField::Refuse && repeats_a_key() {
        return Err(Failure::not_modelled(
            "a repeated key under strict field validation",
        ));
    }
    Ok(())
}

fn parse_yaml(bytes: &[u8], on_unknown_field: OnUnknownField) -> Result<Value> {
    let malformed = |error: &dyn std::fmt::Display| {
        Failure::bad_request(format_args!("error decoding YAML: {error}"))
    };
    let text = str::from_utf8(bytes).map_err(|error| malformed(&error))?;
    let document = yaml::first_document(text).map_err(|error| malformed(&error))?;
    check_keys(on_unknown_field, || document.repeats_a_key)?;
    Ok(document.value)
}

/// Writes `2.0` as `2`, as the server does, so that `==` on JSON is the server's equality.
pub(super) fn normalize(json: &mut Value) -> Result<()> {
    normalize_at(json, 0)
}

fn normalize_at(json: &mut Value, depth: usize) -> Result<()> {
    match json {
        _ if depth > MAX_DEPTH => Err(Failure::not_modelled(format_args!(
            "a value nested deeper than {MAX_DEPTH} levels"
        ))),
        Value::Object(entries) => entries
            .values_mut()
            .try_for_each(|entry| normalize_at(entry, depth + 1)),
        Value::Array(items) => items
            .iter_mut()
            .try_for_each(|item| normalize_at(item, depth + 1)),
        Value::Number(number) => {
            *json = json!(Canonical::of(View::of_number(number))?);
            Ok(())
        }
        _ => Ok(()),
    }
}
