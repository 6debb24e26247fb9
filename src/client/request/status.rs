//! From the server's refusals to [`ApplyError`]. Its reasons are too coarse, so messages count too.

use kube::core::Status;
use kube::core::response::StatusCause;

use super::{Secrets, Target};
use crate::client::error::{ApplyError, FieldConflict, InvalidField, Withheld};
use crate::fields::path::unquote;
use crate::fields::{Operation, Owner};

/// How a 409 says that the uid's object is no more: on an apply, on `scale`, and on a delete.
const UID_MISMATCHES: [&str; 3] = [
    "uid mismatch: ",
    "UID in precondition: ",
    "the UID in the precondition (",
];
/// How it says that the object has changed: on a write, and in two ways on a delete.
const VERSION_MISMATCHES: [&str; 3] = [
    "ResourceVersion in precondition: ",
    "the object has been modified",
    "the ResourceVersion in the precondition (",
];
/// What follows the name of a policy or a webhook that refuses, and comes before its own words.
pub(super) const DENIALS: [&str; 2] = ["' denied request", "\" denied the request"];
/// Starts the 500 for a body that does not fit the schema.
const SCHEMA_MISMATCH: &str = "failed to create typed patch object";

/// How the 500s begin for a value that cannot be decoded, such as a bad quantity or bad base64.
const UNDECODABLE: &str = "failed to convert new object";
const TOO_LARGE: [&str; 2] = [
    "request is too large",
    "trying to send message larger than max",
];

pub(crate) fn to_error(target: &Target<'_>, mut status: Status, secrets: &Secrets) -> ApplyError {
    let meaning = meaning(target, &status);
    let withheld = Withheld(secrets.scrub(&mut status));
    let object = target.id();
    let causes = match &meaning {
        Meaning::SchemaMismatch => schema_mismatches(&status.message),
        _ => invalid_fields(&status),
    };
    let source = kube::Error::Api(status.boxed());
    match meaning {
        Meaning::Conflicts(conflicts) => ApplyError::Conflict {
            object,
            conflicts,
            source,
        },
        Meaning::Gone => ApplyError::Gone {
            object,
            source: Some(source),
        },
        Meaning::Stale => ApplyError::Stale {
            object,
            source: Some(source),
        },
        Meaning::Invalid | Meaning::SchemaMismatch => ApplyError::Invalid {
            object,
            causes,
            source,
            withheld,
        },
        Meaning::OldApiVersion => ApplyError::OldApiVersion { object, source },
        Meaning::Missing { missing, is_kind } => ApplyError::NotFound {
            object,
            missing,
            is_kind,
            source,
        },
        Meaning::Other => ApplyError::Request {
            object,
            source,
            withheld,
        },
    }
}

enum Meaning {
    Conflicts(Vec<FieldConflict>),
    Gone,
    Stale,
    Invalid,
    SchemaMismatch,
    OldApiVersion,
    Missing { missing: String, is_kind: bool },
    Other,
}

fn meaning(target: &Target<'_>, status: &Status) -> Meaning {
    if denial_text(status).is_some() {
        // A webhook chooses its own code, and can pass on what it was told about some other object.
        return if status.code == 422 {
            Meaning::Invalid
        } else {
            Meaning::Other
        };
    }
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| status.message.contains(phrase));
    let conflicts: Vec<_> = causes(status).iter().filter_map(conflict).collect();
    let is_other_uid = |cause: &StatusCause| {
        cause.field == "metadata.uid" && cause.message.ends_with("field is immutable")
    };
    let removed_version = format!("invalid group/version: {}/", target.kind.group_version().0);
    match status.code {
        404 => missing(target, status),
        409 if !conflicts.is_empty() => Meaning::Conflicts(conflicts),
        // Admission can lose a race too, as for a quota.
        409 if names_another_object(target, status) => Meaning::Other,
        409 if says(&UID_MISMATCHES) => Meaning::Gone,
        409 if says(&VERSION_MISMATCHES) => Meaning::Stale,
        422 if causes(status).iter().any(is_other_uid) => Meaning::Gone,
        413 | 422 => Meaning::Invalid,
        500 if status.message.starts_with(SCHEMA_MISMATCH) => Meaning::SchemaMismatch,
        500 if says(&[&removed_version]) => Meaning::OldApiVersion,
        500 if says(&["conversion webhook", "invalid group/version"]) => Meaning::Other,
        500 if status.message.starts_with(UNDECODABLE) || says(&TOO_LARGE) => Meaning::Invalid,
        500 if says(&["field not declared in schema"]) && !says(&["typed live object"]) => {
            Meaning::OldApiVersion
        }
        _ => Meaning::Other,
    }
}

fn causes(status: &Status) -> &[StatusCause] {
    status
        .details
        .as_ref()
        .map_or(&[], |details| &details.causes)
}

fn missing(target: &Target<'_>, status: &Status) -> Meaning {
    let missing = match status
        .details
        .as_ref()
        .filter(|details| !details.kind.is_empty())
    {
        None => {
            let missing = format!(
                "the kind {} of {}",
                target.kind.kind, target.kind.api_version
            );
            return Meaning::Missing {
                missing,
                is_kind: true,
            };
        }
        Some(_) if names_object(target, status) && target.uid.is_some() => return Meaning::Gone,
        Some(_) if names_object(target, status) => "the object".to_owned(),
        Some(details) if details.kind == "namespaces" => {
            format!("the namespace {:?}", details.name)
        }
        Some(details) => format!("{} {:?}", details.kind, details.name),
    };
    Meaning::Missing {
        missing,
        is_kind: false,
    }
}

fn names_object(target: &Target<'_>, status: &Status) -> bool {
    status.details.as_ref().is_some_and(|details| {
        details.name == target.name
            && details.group == target.kind.group_version().0
            && (details.kind == target.kind.plural || details.kind == target.kind.kind)
    })
}

fn names_another_object(target: &Target<'_>, status: &Status) -> bool {
    status.details.as_ref().is_some_and(|details| {
        let kind = details.kind.split('/').next().unwrap_or_default();
        let is_ours =
            details.name == target.name && (kind == target.kind.plural || kind == target.kind.kind);
        !kind.is_empty() && !is_ours
    })
}

/// Whether the error says that the target's own object does not exist, and not some other one.
pub(crate) fn is_absent(target: &Target<'_>, error: &ApplyError) -> bool {
    match error {
        ApplyError::Gone { .. } => true,
        ApplyError::NotFound { .. } => error
            .status()
            .is_some_and(|status| names_object(target, status)),
        _ => false,
    }
}

/// Whether validation or admission refused what was sent.
pub(crate) fn is_of_content(error: &ApplyError) -> bool {
    error.status().is_some_and(|status| {
        status.code == 422 || (status.code < 500 && denial_text(status).is_some())
    })
}

/// A subresource that the kind lacks is answered as if the object or the kind were missing.
pub(crate) fn may_lack_subresource(target: &Target<'_>, error: &ApplyError) -> bool {
    let is_404 = error.has_code(404);
    !target.subresource.is_empty()
        && is_404
        && (is_absent(target, error) || matches!(error, ApplyError::NotFound { is_kind: true, .. }))
}

/// Such an error, once the object is known to be there.
pub(crate) fn lacks_subresource(target: &Target<'_>, error: ApplyError) -> ApplyError {
    match error {
        ApplyError::NotFound { object, source, .. }
        | ApplyError::Gone {
            object,
            source: Some(source),
        } => {
            let missing = format!(
                "the subresource {:?} of {}",
                target.subresource, target.kind.plural
            );
            ApplyError::NotFound {
                object,
                missing,
                is_kind: false,
                source,
            }
        }
        other => other,
    }
}

/// The words of the admission policy or webhook, if one of those refused.
pub(crate) fn denial_text(status: &Status) -> Option<&str> {
    let (before, text) = DENIALS
        .iter()
        .find_map(|marker| status.message.split_once(marker))?;
    // Validation echoes values, which can hold any of these words.
    let is_policy =
        before.contains("ValidatingAdmissionPolicy '") && !before.contains(" is invalid: ");
    (is_policy || before.starts_with("admission webhook \"")).then_some(text)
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

fn invalid_fields(status: &Status) -> Vec<InvalidField> {
    let mut fields = Vec::new();
    for StatusCause {
        field,
        reason,
        message,
    } in causes(status).iter().cloned()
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
            message: status.message.clone(),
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{refused, target};

    #[test]
    fn what_a_refusal_means() {
        let target = Target {
            uid: Some("u"),
            ..target("example.com/v1 Rule")
        };
        let about = |kind, group, name| json!({"kind": kind, "group": group, "name": name});
        let own = about("rules", "example.com", "web");
        let none = json!({});
        for (code, message, details, variant, is_retryable) in [
            (404, "", &own, "Gone", false),
            (
                404,
                "",
                &about("rules", "example.com", "other"),
                "NotFound",
                false,
            ),
            (
                404,
                "",
                &about("rules", "other.example.com", "web"),
                "NotFound",
                false,
            ),
            (
                404,
                "admission webhook \"a\" denied the request: not found",
                &own,
                "Request",
                false,
            ),
            (
                409,
                "Precondition failed: ResourceVersion in precondition: 7",
                &own,
                "Stale",
                true,
            ),
            (
                409,
                "the object has been modified",
                &about("resourcequotas", "", "web"),
                "Request",
                true,
            ),
            (
                410,
                "the continue parameter is too old",
                &none,
                "Request",
                true,
            ),
            (404, "404 page not found", &none, "NotFound", true),
            (413, "Request entity too large", &none, "Invalid", false),
            (
                500,
                "etcdserver: request is too large",
                &none,
                "Invalid",
                false,
            ),
            (
                500,
                "failed to convert new object (a): quantities must match",
                &none,
                "Invalid",
                false,
            ),
            (
                500,
                "failed to convert new object (a): conversion webhook for b failed",
                &none,
                "Request",
                true,
            ),
            (
                500,
                "request to convert CR to an invalid group/version: example.com/v0",
                &none,
                "OldApiVersion",
                false,
            ),
            (
                500,
                "request to convert CR to an invalid group/version: autoscaling/v1",
                &none,
                "Request",
                true,
            ),
            (
                500,
                ".spec.b: field not declared in schema",
                &none,
                "OldApiVersion",
                false,
            ),
            (500, "etcdserver: leader changed", &none, "Request", true),
        ] {
            let error = refused(
                &target,
                json!({"code": code, "message": message, "details": details}),
            );
            assert!(format!("{error:?}").starts_with(variant), "{error:?}");
            assert_eq!(error.is_retryable(), is_retryable, "{error:?}");
        }
    }
}
