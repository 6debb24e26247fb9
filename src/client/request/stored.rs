//! Extraction from the server's own JSON.

use kube::core::DynamicObject;
use serde_json::Value;

use super::Target;
use crate::client::error::ApplyError;
use crate::generated::apimachinery::pkg::apis::meta::v1::OBJECT_META;
use crate::schema::{Field, Kind, Schema, Table, TypeOrigin};
use crate::walk::{ExtractErrorKind, Live};

/// A derived kind, seen as JSON: its markers are on its Rust types, so the entries must tell.
static ANY_FIELDS: Table = Table::new(
    "",
    &[
        Field::new("metadata", "metadata", Schema::Struct(&OBJECT_META)),
        Field::new("", "", Schema::Unknown).flatten(),
    ],
);

/// The manager's fields, with nothing lost to a Rust type.
pub(crate) fn extract_as_stored(
    target: &Target<'_>,
    stored: &DynamicObject,
) -> Result<Value, ApplyError> {
    let kind = match target.kind.origin {
        TypeOrigin::Derived => &Kind {
            schema: Schema::Struct(&ANY_FIELDS),
            ..target.kind.clone()
        },
        _ => target.kind,
    };
    match (Target { kind, ..*target })
        .extraction(Live::Dynamic(stored), &stored.metadata)
        .run()
    {
        // The server itself has none, so this manager owns nothing.
        Err(error) if error.kind() == ExtractErrorKind::NoManagedFields => Ok(Value::Null),
        extracted => Ok(extracted?),
    }
}
