//! Checking a default against the schema that gives it.

use serde_json::Value;

use super::faults::Faults;
use crate::testing::json::Place;
use crate::testing::schema::{Link, Type};

/// In a resource's metadata a default may have fields that its schema lacks.
pub(super) fn check(
    default: &Value,
    node: &Value,
    place: &Place<'_>,
    is_in_meta: bool,
    faults: &mut Faults,
) {
    let schema = Link::parse(node);
    let mut unknown = Vec::new();
    if let Err(why) = schema.prune(&mut default.clone(), &mut unknown) {
        return faults.invalid(*place, default, &why);
    }
    if !is_in_meta && unknown.iter().any(|path| !path.contains("metadata.")) {
        faults.invalid(*place, default, "must not have unknown fields");
    }
    // Where the server's verdict is not known, the default passes.
    for mut cause in schema.validate(default, None).unwrap_or_default() {
        // The server heeds neither the list markers nor int-or-string in a default.
        if cause.reason == "FieldValueDuplicate" || cause.message.contains(Type::IntOrString.name())
        {
            continue;
        }
        cause.field = match cause.field.as_str() {
            "" | "<nil>" => format!("{place:#}"),
            inner => format!("{place:#}.{inner}"),
        };
        faults.0.push(cause);
    }
}
