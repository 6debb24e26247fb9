//! The server's validation of `ObjectMeta`, which is the same for every kind.

use std::collections::HashSet;
use std::fmt::Display;

use serde_json::Value;

use super::failure::Cause;
use super::json::{Place, entries, items, text};
use super::object::Object;
use crate::fields::manager::{MAX_BYTES, is_printable};
use crate::schema::names::{is_label_value, is_word};

const WORD: &str =
    "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end";
const MAX_ANNOTATION_BYTES: usize = 256 * 1024;
const MAX_SUBRESOURCE_BYTES: usize = 256;
/// The finalizers that stand for a propagation policy.
const POLICIES: [&str; 2] = ["orphan", "foregroundDeletion"];

/// What a kind asks of its objects' names.
#[derive(Clone, Copy)]
pub(super) enum NameRule {
    PathSegment,
    Subdomain,
    Label,
    /// A label that starts with a letter.
    Rfc1035Label,
}

impl NameRule {
    pub const SERVICE: Self = match cfg!(k8s_since = "1.36") {
        true => Self::Label,
        false => Self::Rfc1035Label,
    };

    pub fn violation(self, name: &str) -> Option<&'static str> {
        match self {
            Self::PathSegment if matches!(name, "." | "..") || name.contains(['/', '%']) => {
                Some("may not be '.' or '..', nor contain '/' or '%'")
            }
            Self::Subdomain if name.len() > 253 || !name.split('.').all(is_lowercase_word) => {
                Some("must be a lowercase RFC 1123 subdomain of at most 253 characters")
            }
            Self::Label if name.len() > 63 || !is_lowercase_word(name) => {
                Some("must be a lowercase RFC 1123 label of at most 63 characters")
            }
            Self::Rfc1035Label if name.starts_with(|char: char| char.is_ascii_digit()) => {
                Some("must be a DNS-1035 label, which starts with a letter")
            }
            Self::Rfc1035Label => Self::Label.violation(name),
            _ => None,
        }
    }
}

fn is_lowercase_word(text: &str) -> bool {
    is_word(text, &['-']) && !text.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Whether this can be a label's key or a finalizer, such as `example.com/name`.
pub(super) fn is_qualified_name(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').unzip();
    let name = name.unwrap_or(text);
    prefix.is_none_or(|prefix| NameRule::Subdomain.violation(prefix).is_none())
        && !name.is_empty()
        && is_label_value(name)
}

pub(super) fn validate_name(object: &Object, rule: NameRule) -> Option<Cause> {
    match object.name() {
        "" => Some(Cause::new(
            "FieldValueRequired",
            "metadata.name",
            "Required value: name or generateName is required",
        )),
        name => Some(Cause::invalid("metadata.name", name, rule.violation(name)?)),
    }
}

/// A prefix must be the start of a valid name, and may end in a dash.
pub(super) fn validate_prefix(object: &Object, rule: NameRule) -> Option<Cause> {
    let prefix = text(object.meta("generateName"));
    let why = match prefix.strip_suffix('-') {
        _ if prefix.is_empty() => None,
        Some(start) => rule.violation(&format!("{start}a")),
        None => rule.violation(prefix),
    };
    Some(Cause::invalid("metadata.generateName", prefix, why?))
}

pub(super) fn validate_manager(field: impl Display, manager: &str) -> Option<Cause> {
    if manager.len() > MAX_BYTES {
        return Some(Cause::too_long(field, MAX_BYTES));
    }
    let (at, char) = manager
        .char_indices()
        .find(|(_, char)| !is_printable(*char))?;
    let why = format!(
        "invalid character U+{:04X} (at position {at})",
        u32::from(char)
    );
    Some(Cause::invalid(field, manager, why))
}

/// What is wrong with the owner of an entry of `managedFields`.
pub(super) fn validate_entry(
    manager: &str,
    subresource: &str,
    place: &Place<'_>,
) -> impl Iterator<Item = Cause> + use<> {
    let too_long = (subresource.len() > MAX_SUBRESOURCE_BYTES)
        .then(|| Cause::too_long(place.field("subresource"), MAX_SUBRESOURCE_BYTES));
    validate_manager(place.field("manager"), manager)
        .into_iter()
        .chain(too_long)
}

pub(super) fn validate_finalizer_domains(object: &Object) -> impl Iterator<Item = Cause> {
    let is_known =
        |name: &str| name.contains('/') || name == "kubernetes" || POLICIES.contains(&name);
    let finalizers = object.finalizers().iter().enumerate();
    finalizers
        .filter(move |(_, name)| !is_known(text(name)))
        .map(|(index, name)| {
            let why = "name is neither a standard finalizer name nor is it fully qualified";
            Cause::invalid(format_args!("metadata.finalizers[{index}]"), name, why)
        })
}

/// The server keeps one of several owner references that are the same in every field.
pub(super) fn drop_repeated_owners(content: &mut Value) {
    if let Some(Value::Array(references)) = content.pointer_mut("/metadata/ownerReferences") {
        let mut seen = HashSet::new();
        references.retain(|reference| seen.insert(reference.clone()));
    }
}

fn validate_qualified(name: &str, field: impl Display) -> Option<Cause> {
    let why = || format!("must be {WORD}, after an optional DNS subdomain and '/'");
    (!is_qualified_name(name)).then(|| Cause::invalid(field, name, why()))
}

pub(super) fn validate_labels(labels: &Value, field: impl Display) -> Vec<Cause> {
    let mut causes = Vec::new();
    for (key, value) in entries(labels) {
        causes.extend(validate_qualified(key, &field));
        if !is_label_value(text(value)) {
            causes.push(Cause::invalid(
                &field,
                value,
                format_args!("must be {WORD}"),
            ));
        }
    }
    causes
}

pub(super) fn validate_annotations(annotations: &Value, field: impl Display) -> Vec<Cause> {
    let mut causes = Vec::new();
    let mut bytes = 0;
    for (key, value) in entries(annotations) {
        causes.extend(validate_qualified(&key.to_lowercase(), &field));
        bytes += key.len() + text(value).len();
    }
    if bytes > MAX_ANNOTATION_BYTES {
        causes.push(Cause::too_long(field, MAX_ANNOTATION_BYTES));
    }
    causes
}

/// What is wrong with the fields that a client may write.
pub(super) fn validate(metadata: &Value, place: &Place<'_>) -> Vec<Cause> {
    let mut causes = validate_labels(&metadata["labels"], place.field("labels"));
    causes.extend(validate_annotations(
        &metadata["annotations"],
        place.field("annotations"),
    ));
    let finalizers = items(&metadata["finalizers"]);
    for finalizer in finalizers {
        causes.extend(validate_qualified(
            text(finalizer),
            place.field("finalizers"),
        ));
    }
    if POLICIES
        .iter()
        .all(|policy| finalizers.iter().any(|name| name == policy))
    {
        let why = "finalizer orphan and foregroundDeletion cannot be both set";
        causes.push(Cause::invalid(place.field("finalizers"), finalizers, why));
    }
    if let Some(generation @ ..0) = metadata["generation"].as_i64() {
        let why = "must be greater than or equal to 0";
        causes.push(Cause::invalid(place.field("generation"), generation, why));
    }
    validate_owners(
        &metadata["ownerReferences"],
        &place.field("ownerReferences"),
        &mut causes,
    );
    causes
}

/// The same for a resource inside a custom one, which need not have a name.
pub(super) fn validate_embedded(metadata: &Value, place: &Place<'_>) -> Vec<Cause> {
    let mut causes = validate(metadata, place);
    for (field, rule) in [
        ("name", NameRule::PathSegment),
        ("generateName", NameRule::PathSegment),
        ("namespace", NameRule::Label),
    ] {
        let name = text(&metadata[field]);
        let why = rule.violation(name).filter(|_| !name.is_empty());
        causes.extend(why.map(|why| Cause::invalid(place.field(field), name, why)));
    }
    let list = place.field("managedFields");
    for (index, entry) in items(&metadata["managedFields"]).iter().enumerate() {
        let place = list.item(index);
        for (field, allowed, why) in [
            (
                "operation",
                ["Apply", "Update"],
                "must be `Apply` or `Update`",
            ),
            ("fieldsType", ["", "FieldsV1"], "must be `FieldsV1`"),
        ] {
            let value = text(&entry[field]);
            if !allowed.contains(&value) {
                causes.push(Cause::invalid(place.field(field), value, why));
            }
        }
        causes.extend(validate_entry(
            text(&entry["manager"]),
            text(&entry["subresource"]),
            &place,
        ));
    }
    causes
}

fn validate_owners(references: &Value, place: &Place<'_>, causes: &mut Vec<Cause>) {
    for reference in items(references) {
        let version = match Vec::from_iter(text(&reference["apiVersion"]).split('/'))[..] {
            [version] | [_, version] => version,
            _ => "",
        };
        for name in ["apiVersion", "kind", "name", "uid"] {
            if text(&reference[name]).is_empty() || (name == "apiVersion" && version.is_empty()) {
                let field = place.field(name);
                causes.push(Cause::invalid(field, &reference[name], "must not be empty"));
            }
        }
        if reference["apiVersion"] == "v1" && reference["kind"] == "Event" {
            let why = "/v1, Kind=Event is disallowed from being an owner";
            causes.push(Cause::invalid(place, reference, why));
        }
    }
    let controllers = items(references)
        .iter()
        .filter(|reference| reference["controller"] == true);
    if controllers.count() > 1 {
        let why = "Only one reference can have Controller set to true";
        causes.push(Cause::invalid(place, references, why));
    }
}

/// What an update may not change.
pub(super) fn validate_change(old: &Object, new: &Object) -> Vec<Cause> {
    let mut causes = Vec::new();
    let added: Vec<_> = new
        .finalizers()
        .iter()
        .filter(|finalizer| !old.finalizers().contains(finalizer))
        .map(Value::to_string)
        .collect();
    if old.is_terminating() && !added.is_empty() {
        let why = format!(
            "no new finalizers can be added if the object is being deleted, found new finalizers []string{{{}}}",
            added.join(", ")
        );
        causes.push(Cause::forbidden("metadata.finalizers", why));
    }
    for name in ["uid", "deletionTimestamp", "deletionGracePeriodSeconds"] {
        if new.meta(name) != old.meta(name) {
            let field = format!("metadata.{name}");
            causes.push(Cause::invalid(field, new.meta(name), "field is immutable"));
        }
    }
    causes
}
