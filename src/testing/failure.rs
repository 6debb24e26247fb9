//! The server's errors.

use std::fmt::Display;

use http::StatusCode;
use serde::Serialize;
use serde_json::{Value, json};

pub(super) type Result<T, E = Failure> = std::result::Result<T, E>;

/// A `Status` that refuses a request.
#[derive(Debug)]
pub(super) struct Failure {
    pub code: StatusCode,
    reason: &'static str,
    message: String,
    details: Option<Box<Value>>,
    is_plain_text: bool,
}

/// What an error is about.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Subject<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub group: &'a str,
    /// A kind or a plural, depending on the error.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub kind: &'a str,
}

impl Display for Subject<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let dot = if self.group.is_empty() { "" } else { "." };
        write!(f, "{}{dot}{} {:?}", self.kind, self.group, self.name)
    }
}

impl Failure {
    /// With the reason that the server usually gives for the code.
    pub fn new(code: StatusCode, message: impl Display) -> Self {
        let reason = match code.as_u16() {
            400 => "BadRequest",
            401 => "Unauthorized",
            403 => "Forbidden",
            404 => "NotFound",
            405 => "MethodNotAllowed",
            406 => "NotAcceptable",
            409 => "Conflict",
            410 => "Expired",
            413 => "RequestEntityTooLarge",
            415 => "UnsupportedMediaType",
            422 => "Invalid",
            429 => "TooManyRequests",
            500 => "InternalError",
            501 => "NotImplemented",
            503 => "ServiceUnavailable",
            504 => "Timeout",
            _ => "",
        };
        Self {
            code,
            reason,
            message: message.to_string(),
            details: None,
            is_plain_text: false,
        }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// A Go error that the server passes on as it is: a 500 with no reason.
    pub fn unclassified(message: impl Display) -> Self {
        Self {
            reason: "",
            ..Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
        }
    }

    /// The answer to a request that the real server would handle, and this one cannot.
    pub fn not_modelled(what: impl Display) -> Self {
        Self::new(
            StatusCode::NOT_IMPLEMENTED,
            format_args!("FakeCluster does not model {what}; test this on a real server"),
        )
    }

    pub fn no_such_resource() -> Self {
        let message = "the server could not find the requested resource";
        Self::new(StatusCode::NOT_FOUND, message).with_details(Subject::default())
    }

    /// What Go's router answers where no built-in group has the path, as for a CRD that is not installed.
    pub fn no_such_page() -> Self {
        Self {
            is_plain_text: true,
            ..Self::new(StatusCode::NOT_FOUND, "404 page not found")
        }
    }

    pub fn method_not_allowed() -> Self {
        let message = "the server does not allow this method on the requested resource";
        Self::new(StatusCode::METHOD_NOT_ALLOWED, message).with_details(Subject::default())
    }

    pub fn not_found(subject: Subject<'_>) -> Self {
        Self::new(StatusCode::NOT_FOUND, format_args!("{subject} not found")).with_details(subject)
    }

    pub fn forbidden(subject: Subject<'_>, why: impl Display) -> Self {
        let message = format!("{subject} is forbidden: {why}");
        Self::new(StatusCode::FORBIDDEN, message).with_details(subject)
    }

    pub fn already_exists(subject: Subject<'_>, is_terminating: bool) -> Self {
        let prefix = if is_terminating {
            "object is being deleted: "
        } else {
            ""
        };
        let message = format!("{prefix}{subject} already exists");
        Self {
            reason: "AlreadyExists",
            ..Self::new(StatusCode::CONFLICT, message).with_details(subject)
        }
    }

    pub fn conflict(subject: Subject<'_>, why: impl Display) -> Self {
        let message = format!("Operation cannot be fulfilled on {subject}: {why}");
        Self::new(StatusCode::CONFLICT, message).with_details(subject)
    }

    pub fn invalid(subject: Subject<'_>, causes: &[Cause]) -> Self {
        let listed: Vec<_> = causes
            .iter()
            .map(|cause| format!("{}: {}", cause.field, cause.message))
            .collect();
        let message = match listed.as_slice() {
            [only] => format!("{subject} is invalid: {only}"),
            _ => format!("{subject} is invalid: [{}]", listed.join(", ")),
        };
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
            .with_details(subject)
            .with_causes(causes)
    }

    pub fn unless_valid(subject: Subject<'_>, causes: &[Cause]) -> Result<()> {
        match causes {
            [] => Ok(()),
            _ => Err(Self::invalid(subject, causes)),
        }
    }

    pub fn with_details(mut self, subject: Subject<'_>) -> Self {
        self.details = Some(Box::new(json!(subject)));
        self
    }

    pub fn with_causes(mut self, causes: &[Cause]) -> Self {
        self.details.get_or_insert_default()["causes"] = json!(causes);
        self
    }

    /// `Some` if the server sends no `Status`.
    pub fn as_plain_text(&self) -> Option<&str> {
        self.is_plain_text.then_some(&self.message)
    }

    pub fn to_json(&self) -> Value {
        let mut status = json!({
            "kind": "Status",
            "apiVersion": "v1",
            "metadata": {},
            "status": "Failure",
            "message": self.message,
            "code": self.code.as_u16(),
        });
        if !self.reason.is_empty() {
            status["reason"] = self.reason.into();
        }
        if let Some(details) = &self.details {
            status["details"] = (**details).clone();
        }
        status
    }
}

/// The walkers fail only on a value that cannot be read, which JSON never is.
impl From<crate::value::Error> for Failure {
    fn from(error: crate::value::Error) -> Self {
        Self::unclassified(error)
    }
}

/// One thing that is wrong with a request.
#[derive(Debug, Serialize)]
pub(super) struct Cause {
    pub reason: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub field: String,
}

impl Cause {
    pub fn new(reason: &'static str, field: impl Display, message: impl Display) -> Self {
        Self {
            reason,
            message: message.to_string(),
            field: field.to_string(),
        }
    }

    pub fn required(field: impl Display) -> Self {
        Self::new("FieldValueRequired", field, "Required value")
    }

    pub fn invalid(field: impl Display, value: impl Serialize, why: impl Display) -> Self {
        let message = format!("Invalid value: {}: {why}", json!(value));
        Self::new("FieldValueInvalid", field, message)
    }

    pub fn forbidden(field: impl Display, why: impl Display) -> Self {
        Self::new(
            "FieldValueForbidden",
            field,
            format_args!("Forbidden: {why}"),
        )
    }

    pub fn too_long(field: impl Display, limit: impl Display) -> Self {
        let message = format!("Too long: may not be more than {limit} bytes");
        Self::new("FieldValueTooLong", field, message)
    }

    pub fn unsupported(
        field: impl Display,
        value: impl Serialize,
        supported: &[impl Serialize],
    ) -> Self {
        let supported: Vec<_> = supported
            .iter()
            .map(|value| json!(value).to_string())
            .collect();
        let message = format!(
            "Unsupported value: {}: supported values: {}",
            json!(value),
            supported.join(", ")
        );
        Self::new("FieldValueNotSupported", field, message)
    }
}
