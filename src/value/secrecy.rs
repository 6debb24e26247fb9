//! Which values are a Secret's, and so are never shown.

use super::View;
use crate::schema::LAST_APPLIED_ANNOTATION;

/// Where a value stands in relation to a Secret's contents.
#[derive(Clone, Copy)]
pub(crate) enum Secrecy {
    Public,
    InSecret,
    Data,
    Hidden,
}

impl Secrecy {
    pub fn of_object(self, object: View<'_>) -> Self {
        let is_secret = || {
            object
                .entry("kind")
                .is_some_and(|kind| matches!(kind.node.view(), Ok(View::Str("Secret"))))
        };
        match self {
            Self::Public if is_secret() => Self::InSecret,
            other => other,
        }
    }

    pub fn of_entry(self, name: &str) -> Self {
        match (self, name) {
            (Self::InSecret, "data" | "stringData") => Self::Data,
            // kubectl copies the whole Secret into this annotation.
            (Self::InSecret, LAST_APPLIED_ANNOTATION) | (Self::Data, _) => Self::Hidden,
            (other, _) => other,
        }
    }
}
