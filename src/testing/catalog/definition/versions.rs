//! Checking a CRD's versions, with their subresources, columns and selectable fields.

use std::collections::BTreeSet;

use serde_json::Value;

use super::faults::Faults;
use super::{rules, schema, storage_versions};
use crate::testing::failure::Cause;
use crate::testing::json::{Place, items, text};

const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] = [
    "byte",
    "date",
    "date-time",
    "double",
    "float",
    "int32",
    "int64",
    "password",
];
const MAX_SELECTABLE_FIELDS: usize = 8;
const MAX_WARNING_BYTES: usize = 256;

pub(super) fn check(spec: &Value, place: &Place<'_>, faults: &mut Faults) {
    let versions = items(&spec["versions"]);
    let list = place.field("versions");
    let names: Vec<_> = versions
        .iter()
        .map(|version| text(&version["name"]))
        .collect();
    if BTreeSet::from_iter(&names).len() < names.len() {
        faults.invalid(list, &names, "must contain unique version names");
    }
    if storage_versions(spec).count() != 1 {
        faults.invalid(
            list,
            &names,
            "must have exactly one version marked as storage version",
        );
    }
    let Some(first) = versions.first() else {
        return;
    };
    if !names[0].is_empty() {
        faults.check_label(place.field("version"), names[0]);
    }

    // The server moves what all versions share up into the spec, and reports its faults there.
    let shared = PARTS.map(|part| {
        versions[1..]
            .iter()
            .all(|version| version[part] == first[part])
    });
    let has_status = |version: &Value| version["subresources"]["status"].is_object();
    let common = Parts::of(first, shared);
    common.check(place, "validation", versions.iter().any(has_status), faults);
    for (index, version) in versions.iter().enumerate() {
        let place = list.item(index);
        faults.check_label(place.field("name"), names[index]);
        check_deprecation(version, place.field("deprecationWarning"), faults);
        if version["schema"]["openAPIV3Schema"].is_null() {
            faults.required(place.field("schema.openAPIV3Schema"), "");
        }
        let own = Parts::of(version, shared.map(|is_shared| !is_shared));
        own.check(&place, "schema", has_status(version), faults);
    }
}

const PARTS: [&str; 4] = [
    "schema",
    "subresources",
    "additionalPrinterColumns",
    "selectableFields",
];

/// Some of a version's [`PARTS`]. The others are `null`.
struct Parts<'a>([&'a Value; 4]);

impl<'a> Parts<'a> {
    fn of(version: &'a Value, is_taken: [bool; 4]) -> Self {
        Self(std::array::from_fn(|index| match is_taken[index] {
            true => &version[PARTS[index]],
            false => &Value::Null,
        }))
    }

    fn check(&self, place: &Place<'_>, schema_field: &str, has_status: bool, faults: &mut Faults) {
        let [schema, subresources, columns, selectable] = self.0;
        let root = &schema["openAPIV3Schema"];
        if root.is_object() {
            schema::check(
                root,
                &place.field(schema_field).field("openAPIV3Schema"),
                has_status,
                faults,
            );
        }
        if subresources["scale"].is_object() {
            check_scale(
                &subresources["scale"],
                &place.field("subresources.scale"),
                faults,
            );
        }
        for (index, column) in items(columns).iter().enumerate() {
            check_column(
                column,
                &place.field("additionalPrinterColumns").item(index),
                faults,
            );
        }
        check_selectable(
            items(selectable),
            root,
            &place.field("selectableFields"),
            faults,
        );
    }
}

fn check_deprecation(version: &Value, place: Place<'_>, faults: &mut Faults) {
    let Some(warning) = version["deprecationWarning"].as_str() else {
        return;
    };
    if version["deprecated"] != true {
        faults.invalid(place, warning, "can only be set for deprecated versions");
    } else if !(1..=MAX_WARNING_BYTES).contains(&warning.len())
        || warning.contains(char::is_control)
    {
        faults.invalid(
            place,
            warning,
            &format!("must be 1 to {MAX_WARNING_BYTES} printable characters"),
        );
    }
}

fn check_scale(scale: &Value, place: &Place<'_>, faults: &mut Faults) {
    for (field, parents, is_required) in [
        ("specReplicasPath", &[".spec."][..], true),
        ("statusReplicasPath", &[".status."], true),
        ("labelSelectorPath", &[".spec.", ".status."], false),
    ] {
        let path = text(&scale[field]);
        if (is_required || !path.is_empty())
            && !parents.iter().any(|parent| path.starts_with(parent))
        {
            let why = format!("should be a json path under {}", parents.join(" or "));
            faults.wrong(place.field(field), &scale[field], &why);
        }
    }
}

fn check_column(column: &Value, place: &Place<'_>, faults: &mut Faults) {
    if text(&column["name"]).is_empty() {
        faults.required(place.field("name"), "");
    }
    for (field, allowed, is_required) in [
        ("type", &COLUMN_TYPES[..], true),
        ("format", &COLUMN_FORMATS, false),
    ] {
        let found = text(&column[field]);
        if (is_required || !found.is_empty()) && !allowed.contains(&found) {
            faults.wrong(
                place.field(field),
                &column[field],
                &format!("must be one of {}", allowed.join(",")),
            );
        }
    }
    if !text(&column["jsonPath"]).starts_with('.') {
        faults.wrong(
            place.field("JSONPath"),
            &column["jsonPath"],
            "must be a simple json path starting with .",
        );
    }
}

fn check_selectable(fields: &[Value], root: &Value, list: &Place<'_>, faults: &mut Faults) {
    if !fields.is_empty() && root.is_null() {
        let why = "must be the same in all versions if the schema is, and only then";
        return faults.invalid(*list, "", why);
    }
    let mut seen = BTreeSet::new();
    for (index, field) in fields.iter().enumerate() {
        let item = list.item(index);
        let (path, place) = (text(&field["jsonPath"]), item.field("jsonPath"));
        let found =
            rules::schema_at(root, path).filter(|_| !path.is_empty() && !path.contains('['));
        let Some(found) = found else {
            faults.wrong(
                place,
                &field["jsonPath"],
                "must be the path of a field in the schema",
            );
            continue;
        };
        if path.split('.').nth(1) == Some("metadata") {
            faults.invalid(place, path, "must not point to fields in metadata");
        }
        if !matches!(text(&found["type"]), "string" | "boolean" | "integer") {
            faults.invalid(
                place,
                path,
                "must point to a field of type string, boolean or integer",
            );
        }
        if !seen.insert(path) {
            faults.0.push(Cause::new(
                "FieldValueDuplicate",
                place,
                format_args!("Duplicate value: {path:?}"),
            ));
        }
    }
    if seen.len() > MAX_SELECTABLE_FIELDS {
        let message = format!(
            "Too many: {}: must have at most {MAX_SELECTABLE_FIELDS} items",
            seen.len()
        );
        faults
            .0
            .push(Cause::new("FieldValueTooMany", list, message));
    }
}
