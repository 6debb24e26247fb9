//! Which values are a Secret's, and so are never shown.

use serde_json::Value;

use super::View;
use crate::schema::LAST_APPLIED_ANNOTATION;

pub(crate) const REDACTED: &str = "***";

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
        match self {
            Self::Public if is_secret(object) => Self::InSecret,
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

    /// Replaces each secret value in the JSON of a value that stands here.
    pub fn redact(self, json: &mut Value) {
        let secrecy = self.of_object(View::of_json(json));
        match (secrecy, json) {
            (Self::Public | Self::InSecret | Self::Data, Value::Object(entries)) => {
                for (name, value) in entries {
                    secrecy.of_entry(name).redact(value);
                }
            }
            (Self::Data | Self::Hidden, json) => *json = REDACTED.into(),
            (_, Value::Array(items)) => items.iter_mut().for_each(|item| secrecy.redact(item)),
            _ => {}
        }
    }
}

/// Whether objects of this kind have their values hidden. The group is not asked: an embedded
/// object may lack it, and another project's `Secret` is no less secret.
pub(crate) fn is_secret_kind(kind: &str) -> bool {
    kind == "Secret"
}

/// The type tells even where the value has no `kind`.
fn is_secret(object: View<'_>) -> bool {
    let of_type = match object {
        View::Struct(value) => value.table().type_meta,
        _ => None,
    };
    of_type.is_some_and(|(_, kind)| is_secret_kind(kind))
        || matches!(object.get("kind").view(), Ok(View::Str(kind)) if is_secret_kind(kind))
}
