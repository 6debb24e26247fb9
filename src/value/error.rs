//! The error of a walk, which gathers its path on the way out.

use std::fmt::{self, Display};

use super::View;

/// What went wrong in a walk, and where.
#[derive(Debug)]
pub struct Error(Box<(String, Fault)>);

#[derive(Debug)]
pub(crate) enum Fault {
    Message(String),
    UnknownField,
    MissingAtThisVersion,
    MissingFromCopy,
    DuplicateKey,
    MalformedFields(String),
}

impl Error {
    pub(crate) fn message(message: impl Display) -> Self {
        Fault::Message(message.to_string()).into()
    }

    pub(crate) fn malformed(cause: impl Display) -> Self {
        Fault::MalformedFields(cause.to_string()).into()
    }

    pub(crate) fn expected(expected: &str, found: View<'_>) -> Self {
        Self::message(format_args!(
            "expected {expected}, found {}",
            found.type_name()
        ))
    }

    /// A name that the type has no place for.
    pub fn unknown_field() -> Self {
        Fault::UnknownField.into()
    }

    pub(crate) fn in_field(self, name: &str) -> Self {
        self.under(format_args!(".{name}"))
    }

    pub(crate) fn under(mut self, step: impl Display) -> Self {
        self.0.0.insert_str(0, &step.to_string());
        self
    }

    pub(crate) fn into_parts(self) -> (String, Fault) {
        *self.0
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self(Box::new((String::new(), fault)))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, fault) = &*self.0;
        if !path.is_empty() {
            write!(f, "{path}: ")?;
        }
        f.write_str(match fault {
            Fault::Message(message) | Fault::MalformedFields(message) => message,
            Fault::UnknownField => "unknown field",
            Fault::MissingAtThisVersion => "missing at this apiVersion",
            Fault::MissingFromCopy => "missing from this copy",
            Fault::DuplicateKey => "duplicate list key",
        })
    }
}

impl std::error::Error for Error {}
