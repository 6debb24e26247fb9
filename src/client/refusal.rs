//! From the server's refusals to [`ApplyError`]. Its reasons are too coarse, so messages count too.

use kube::core::Status;
use kube::core::response::StatusCause;

use super::call::Call;
use super::{ApplyError, FieldConflict, InvalidField};
use crate::fields::path::unquote;
use crate::{Operation, Owner};

/// How a 409 says that the uid's object is no more: on an apply, on `scale`, and on a delete.
const UID_MISMATCHES: [&str; 3] = [
    "uid mismatch: ",
    "UID in precondition: ",
    "the UID in the precondition (",
];
const VERSION_MISMATCHES: [&str; 2] = [
    "the object has been modified",
    "the ResourceVersion in the precondition (",
];
/// Starts the 500 for a body that does not fit the schema.
const SCHEMA_MISMATCH: &str = "failed to create typed patch object";

pub(super) fn to_error(call: &Call<'_>, status: Status) -> ApplyError {
    let object = call.target.describe();
    let (details_kind, causes) = status
        .details
        .clone()
        .map(|details| (details.kind, details.causes))
        .unwrap_or_default();
    let conflicts: Vec<_> = causes.iter().filter_map(conflict).collect();
    let says = |phrases: &[&str]| {
        denial_text(&status).is_none()
            && phrases.iter().any(|phrase| status.message.contains(phrase))
    };
    let (is_gone, is_stale) = (says(&UID_MISMATCHES), says(&VERSION_MISMATCHES));
    let has_other_uid = causes.iter().any(|cause| {
        cause.field == "metadata.uid" && cause.message.ends_with("field is immutable")
    });
    let (code, message) = (status.code, status.message.clone());
    let source = kube::Error::Api(status.boxed());

    match code {
        409 if !conflicts.is_empty() => ApplyError::Conflict {
            object,
            conflicts,
            source,
        },
        409 if is_gone => ApplyError::Gone {
            object,
            source: Some(source),
        },
        409 if is_stale => ApplyError::Stale {
            object,
            source: Some(source),
        },
        422 if has_other_uid => ApplyError::Gone {
            object,
            source: Some(source),
        },
        422 => ApplyError::Invalid {
            object,
            causes: invalid_fields(causes, message),
            source,
        },
        500 if message.starts_with(SCHEMA_MISMATCH) => ApplyError::Invalid {
            object,
            causes: schema_mismatches(&message),
            source,
        },
        404 => {
            let missing = match (details_kind.as_str(), call.target.namespace) {
                ("", _) => format!("the resource {}", call.target.path(call.subresource)),
                ("namespaces", Some(namespace)) => format!("the namespace {namespace:?}"),
                _ if call.target.uid.is_some() => {
                    return ApplyError::Gone {
                        object,
                        source: Some(source),
                    };
                }
                _ => "the object".to_owned(),
            };
            ApplyError::NotFound {
                object,
                missing,
                source,
            }
        }
        _ => ApplyError::Request { object, source },
    }
}

/// The words of the admission policy or webhook, if one of those refused.
pub(super) fn denial_text(status: &Status) -> Option<&str> {
    let (before, text) = ["' denied request", "\" denied the request"]
        .iter()
        .find_map(|marker| status.message.split_once(marker))?;
    (before.contains("ValidatingAdmissionPolicy '") || before.starts_with("admission webhook \""))
        .then_some(text)
}

/// Reads `conflict with "name" with subresource "scale" using apps/v1`, where only the name is always there.
fn conflict(cause: &StatusCause) -> Option<FieldConflict> {
    if cause.reason != "FieldManagerConflict" {
        return None;
    }
    let (manager, rest) = cause
        .message
        .strip_prefix("conflict with ")
        .and_then(unquote)
        .unwrap_or((cause.message.clone(), ""));
    let (subresource, rest) = match rest.strip_prefix(" with subresource ").and_then(unquote) {
        Some((subresource, rest)) => (Some(subresource), rest),
        None => (None, rest),
    };
    let operation = if rest.starts_with(" using ") {
        Operation::Update
    } else {
        Operation::Apply
    };
    Some(FieldConflict {
        field: cause.field.clone(),
        owner: Owner {
            manager,
            operation,
            subresource,
        },
    })
}

fn invalid_fields(causes: Vec<StatusCause>, message: String) -> Vec<InvalidField> {
    let mut fields = Vec::new();
    for StatusCause {
        field,
        reason,
        message,
    } in causes
    {
        let field = InvalidField {
            field: if field == "<nil>" {
                String::new()
            } else {
                field
            },
            reason,
            message,
        };
        // The server lists some causes twice.
        if !fields.contains(&field) {
            fields.push(field);
        }
    }
    if fields.is_empty() {
        fields.push(InvalidField {
            field: String::new(),
            reason: String::new(),
            message,
        });
    }
    fields
}

/// Reads `.. (namespace/name; kind): .path: cause`, or `errors:` and then one of those on each line.
fn schema_mismatches(message: &str) -> Vec<InvalidField> {
    let causes = message
        .split_once("): ")
        .map_or(message, |(_, causes)| causes);
    let mismatch = |line: &str| {
        let (field, message) = line
            .trim()
            .split_once(": ")
            .filter(|(field, _)| field.starts_with('.'))
            .unwrap_or(("", line));
        InvalidField {
            field: field.to_owned(),
            reason: String::new(),
            message: message.to_owned(),
        }
    };
    causes
        .trim_start_matches("errors:\n")
        .lines()
        .map(mismatch)
        .collect()
}
