//! Which values are a Secret's, and so are never shown.

use serde_json::Value;

use super::View;

pub(crate) const REDACTED: &str = "***";

/// Where a value stands in relation to a Secret's contents.
#[derive(Clone, Copy)]
pub(crate) enum Secrecy {
    Public,
    /// The annotations of an object that is no Secret, and may embed one.
    Annotations,
    /// One of those.
    Annotation,
    InSecret,
    /// A map whose keys are shown, and whose values are not.
    Data,
    Hidden,
}

impl Secrecy {
    /// With what the value itself tells.
    pub fn of_value(self, value: View<'_>) -> Self {
        match (self, value) {
            (Self::Annotation, View::Str(text)) if copies_a_secret(text) => Self::Hidden,
            (Self::Public | Self::Annotations | Self::Annotation, _) if is_secret(value) => {
                Self::InSecret
            }
            (other, _) => other,
        }
    }

    pub fn of_entry(self, name: &str) -> Self {
        match (self, name) {
            // Tools copy a Secret into annotations of their own, and an old value cannot be recognised.
            (Self::InSecret, "data" | "stringData" | "annotations") => Self::Data,
            (Self::InSecret, _) => Self::InSecret,
            (Self::Data | Self::Hidden, _) => Self::Hidden,
            (Self::Annotations, _) => Self::Annotation,
            (Self::Public | Self::Annotation, "annotations") => Self::Annotations,
            (Self::Public | Self::Annotation, _) => Self::Public,
        }
    }

    /// Whether nothing at all is shown of a value that stands here.
    pub fn hides(self, value: View<'_>) -> bool {
        match self {
            Self::Data => !value.is_object(),
            other => matches!(other, Self::Hidden),
        }
    }

    /// Replaces each secret value in the JSON of a value that stands here.
    pub fn redact(self, json: &mut Value) {
        let secrecy = self.of_value(View::of_json(json));
        if secrecy.hides(View::of_json(json)) {
            *json = REDACTED.into();
        }
        match json {
            Value::Object(entries) => {
                for (name, value) in entries {
                    secrecy.of_entry(name).redact(value);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| secrecy.redact(item)),
            _ => {}
        }
    }

    pub fn redacted(self, mut json: Value) -> Value {
        self.redact(&mut json);
        json
    }
}

/// Whether this is JSON with a Secret's values in it, as kubectl's record of an object that embeds one is.
fn copies_a_secret(text: &str) -> bool {
    text.contains("Secret")
        && serde_json::from_str(text)
            .is_ok_and(|json: Value| Secrecy::Public.redacted(json.clone()) != json)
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
