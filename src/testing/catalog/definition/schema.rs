//! Checking a version's schema, in one walk.
//!
//! The server asks whether a schema is structural only if it knows all its keywords, and looks at
//! the defaults only if it is structural. So the walk keeps three lists of faults.

use serde_json::{Value, json};

use super::faults::Faults;
use super::{defaults, markers, regex, rules};
use crate::testing::json::{Place, entries, items, text};

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const JUNCTORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

/// All that the root can have, if the status is to be validated apart from the rest.
#[rustfmt::skip]
const BESIDE_STATUS: [&str; 22] = [
    "description", "example", "exclusiveMaximum", "exclusiveMinimum", "externalDocs", "format", "items",
    "maxItems", "maxLength", "maximum", "minItems", "minLength", "minimum", "multipleOf", "pattern",
    "properties", "required", "title", "type", "uniqueItems", PRESERVE, "x-kubernetes-validations",
];

pub(super) fn check(root: &Value, place: &Place<'_>, has_status: bool, faults: &mut Faults) {
    let mut walk = Walk::default();
    walk.root(root, place, has_status);
    let Walk {
        mut general,
        unknown,
        structure,
        defaults,
    } = walk;
    let further = match unknown {
        Some(keyword) if general.0.is_empty() => {
            return faults.invalid(*place, "", &format!("'{keyword}' is not supported"));
        }
        Some(_) => Faults::default(),
        None if structure.0.is_empty() => defaults,
        None => structure,
    };
    faults.0.extend(further.0);
    faults.0.append(&mut general.0);
}

#[derive(Default)]
struct Walk<'s> {
    general: Faults,
    /// A keyword that a structural schema cannot express.
    unknown: Option<&'s str>,
    structure: Faults,
    defaults: Faults,
}

/// What a node is inside of.
#[derive(Clone, Copy, Default)]
struct Within {
    /// `allOf`, `anyOf`, `oneOf` or `not`, which may only restrict values.
    junctor: bool,
    /// The `apiVersion`, `kind` or `metadata` of a resource.
    meta: bool,
    /// A map's values, whose defaults the server does not check.
    map: bool,
    /// A part that may have no defaults.
    undefaulted: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Root,
    /// The first `allOf` of a node that is in no junctor, which may spell out int-or-string.
    FirstAllOf,
    Other,
}

impl<'s> Walk<'s> {
    fn root(&mut self, root: &'s Value, place: &Place<'_>, has_status: bool) {
        if !matches!(text(&root["type"]), "" | "object") {
            self.structure.invalid(
                place.field("type"),
                &root["type"],
                "must be object at the root",
            );
        } else if has_status
            && let Some((keyword, _)) =
                keywords(root).find(|(keyword, _)| !BESIDE_STATUS.contains(keyword))
        {
            let why =
                "is not allowed at the root of the schema if the status subresource is enabled";
            self.general.invalid(*place, keyword, why);
        }
        if root["nullable"] == true {
            self.general.forbidden(
                place.field("nullable"),
                "nullable cannot be true at the root",
            );
        }
        if !root["additionalProperties"].is_null() {
            self.structure.forbidden(
                place.field("additionalProperties"),
                "must not be used at the root",
            );
        }
        let restricts_more =
            keywords(&root["properties"]["metadata"]).any(|(keyword, value)| match keyword {
                "properties" => {
                    entries(value).any(|(name, _)| name != "name" && name != "generateName")
                }
                _ => !matches!(keyword, "type" | "default" | "example" | "externalDocs"),
            });
        if restricts_more {
            let why = "must not specify anything other than name and generateName, but metadata is implicitly specified";
            self.structure
                .forbidden(Place::Key(&place.field("properties"), "metadata"), why);
        }
        for restriction in restrictions(root) {
            self.check_declared(restriction, root, place);
        }
        self.node(root, place, Role::Root, Within::default());
    }

    /// What the root's junctors mention must also be declared outside them.
    fn check_declared(&mut self, restriction: &Value, node: &Value, place: &Place<'_>) {
        if node.is_null() {
            return self
                .structure
                .required(*place, "because allOf, anyOf, oneOf or not mentions it");
        }
        for inner in restrictions(restriction) {
            self.check_declared(inner, node, place);
        }
        if restriction["items"].is_object() {
            self.check_declared(&restriction["items"], &node["items"], &place.field("items"));
        }
        for (name, inner) in entries(&restriction["properties"]) {
            self.check_declared(
                inner,
                &node["properties"][name],
                &Place::Key(&place.field("properties"), name),
            );
        }
    }

    fn node(&mut self, node: &'s Value, place: &Place<'_>, role: Role, within: Within) {
        for (keyword, value) in keywords(node) {
            if within.junctor && is_structure(keyword, value) {
                self.structure
                    .forbidden(place.field(keyword), "must be unset to be structural");
            }
            self.keyword(node, place, (keyword, value), within);
            self.descend(node, &place.field(keyword), (keyword, value), role, within);
        }
        if !within.junctor {
            self.check_type(node, place);
        }
    }

    fn keyword(
        &mut self,
        node: &Value,
        place: &Place<'_>,
        (keyword, value): (&'s str, &Value),
        within: Within,
    ) {
        let at = place.field(keyword);
        let faults = &mut self.general;
        match keyword {
            "type" => {
                faults.check_among(at, value, &TYPES);
                if value == "null" {
                    faults.forbidden(
                        at,
                        "type cannot be set to null, use nullable as an alternative",
                    );
                }
            }
            "$ref" | "additionalItems" | "definitions" | "dependencies" | "id"
            | "patternProperties" => {
                faults.forbidden(at, &format!("{keyword} is not supported"));
                self.unknown = Some(keyword);
            }
            "$schema" => self.unknown = Some(keyword),
            "items" if !items(value).is_empty() => {
                faults.forbidden(at, "items must be a schema object and not an array");
                self.unknown = Some(keyword);
            }
            PRESERVE if value == false => {
                faults.invalid(at, value, "must be true or undefined");
                self.unknown = Some(keyword);
            }
            "uniqueItems" => faults.forbidden(
                at,
                "cannot be true, since the runtime complexity becomes quadratic",
            ),
            "additionalProperties" if value != true && has_properties(node) => {
                faults.forbidden(
                    at,
                    "additionalProperties and properties are mutual exclusive",
                );
            }
            "default" if within.undefaulted => {
                faults.forbidden(at, "must not be set in object metadata")
            }
            EMBEDDED if within.meta => {
                faults.forbidden(at, "must not be used inside of resource meta")
            }
            "pattern" => {
                if let Err(why) = regex::check(text(value)) {
                    self.structure.invalid(
                        at,
                        value,
                        &format!("must be a valid regular expression, but has {why}"),
                    );
                }
            }
            markers::MAP_TYPE => markers::check_map_type(node, place, faults),
            markers::LIST_TYPE => markers::check_list_type(node, place, faults),
            markers::LIST_KEYS => markers::check_is_keyed(node, place, faults),
            "x-kubernetes-validations" => rules::check(items(value), node, &at, faults),
            _ => {}
        }
        if keyword == "default" && !within.map && !within.junctor {
            defaults::check(value, node, &at, within.meta, &mut self.defaults);
        }
    }

    fn descend(
        &mut self,
        node: &Value,
        place: &Place<'_>,
        (keyword, value): (&str, &'s Value),
        role: Role,
        within: Within,
    ) {
        let in_junctor = Within {
            junctor: true,
            ..within
        };
        match keyword {
            "properties" => {
                let is_resource = role == Role::Root || node[EMBEDDED] == true;
                for (name, property) in entries(value) {
                    let place = Place::Key(place, name);
                    let mut within = within;
                    if within.junctor && name == "metadata" {
                        self.structure
                            .forbidden(place, "must not be specified in a nested context");
                    }
                    if is_resource && let Some(expected) = type_in_resource(name) {
                        within.meta = true;
                        within.undefaulted |= role == Role::Root;
                        if property["type"] != expected && !within.junctor {
                            self.structure.invalid(
                                place.field("type"),
                                &property["type"],
                                &format!("must be {expected}"),
                            );
                        }
                    }
                    self.node(property, &place, Role::Other, within);
                }
            }
            "items" if value.is_object() => self.node(value, place, Role::Other, within),
            "additionalProperties" if value.is_object() => {
                let undefaulted = within.undefaulted || within.meta;
                self.node(
                    value,
                    place,
                    Role::Other,
                    Within {
                        map: true,
                        undefaulted,
                        ..within
                    },
                );
            }
            "not" => self.node(value, place, Role::Other, in_junctor),
            "anyOf"
                if (!within.junctor || role == Role::FirstAllOf)
                    && *value == json!([{"type": "integer"}, {"type": "string"}]) => {}
            "allOf" | "anyOf" | "oneOf" => {
                for (index, restriction) in items(value).iter().enumerate() {
                    let role = match (keyword, index, within.junctor) {
                        ("allOf", 0, false) => Role::FirstAllOf,
                        _ => Role::Other,
                    };
                    self.node(restriction, &place.item(index), role, in_junctor);
                }
            }
            _ => {}
        }
    }

    /// A structural schema gives every value a type, or says why it has none.
    fn check_type(&mut self, node: &Value, place: &Place<'_>) {
        let faults = &mut self.structure;
        let has = |marker: &str| node[marker] == true;
        match text(&node["type"]) {
            "array" if !node["items"].is_object() => {
                faults.required(place.field("items"), "must be specified")
            }
            "" if !has(INT_OR_STRING) && !has(PRESERVE) && !has(EMBEDDED) => {
                faults.required(place.field("type"), "must not be empty");
            }
            _ => {}
        }
        if has(INT_OR_STRING) {
            for marker in [PRESERVE, EMBEDDED]
                .into_iter()
                .filter(|marker| has(marker))
            {
                faults.invalid(
                    place.field(marker),
                    true,
                    "must be false if x-kubernetes-int-or-string is true",
                );
            }
        }
        if has(EMBEDDED) {
            if node["type"] != "object" {
                faults.wrong(
                    place.field("type"),
                    &node["type"],
                    "must be object in an embedded resource",
                );
            }
            if !node["additionalProperties"].is_null() {
                faults.forbidden(
                    place.field("additionalProperties"),
                    "must not be used in an embedded resource",
                );
            }
            if !has(PRESERVE) && !has_properties(node) {
                let why = "must not be empty in an embedded resource without x-kubernetes-preserve-unknown-fields";
                faults.required(place.field("properties"), why);
            }
        }
    }
}

/// The keywords that say something. To Go most empty values are as good as absent.
fn keywords(node: &Value) -> impl Iterator<Item = (&str, &Value)> {
    entries(node).filter_map(|(keyword, value)| {
        let is_empty = match value {
            Value::Null => return None,
            Value::Bool(is_true) => !is_true,
            Value::Number(_) => false,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(entries) => entries.is_empty(),
        };
        let keyword = keyword.as_str();
        let says_something = !is_empty
            || matches!(
                keyword,
                "$ref"
                    | "additionalItems"
                    | "additionalProperties"
                    | "default"
                    | "items"
                    | "not"
                    | PRESERVE
                    | markers::LIST_TYPE
                    | markers::MAP_TYPE
            );
        says_something.then_some((keyword, value))
    })
}

/// Whether a keyword does more than restrict values.
fn is_structure(keyword: &str, value: &Value) -> bool {
    match keyword {
        "additionalProperties" => value != false,
        "default" | "description" | "nullable" | "title" | "type" => true,
        _ => keyword.starts_with("x-kubernetes-"),
    }
}

fn restrictions(node: &Value) -> impl Iterator<Item = &Value> {
    let listed = JUNCTORS.iter().flat_map(|junctor| items(&node[junctor]));
    listed.chain(node.get("not"))
}

fn has_properties(node: &Value) -> bool {
    entries(&node["properties"]).next().is_some()
}

fn type_in_resource(field: &str) -> Option<&'static str> {
    match field {
        "apiVersion" | "kind" => Some("string"),
        "metadata" => Some("object"),
        _ => None,
    }
}
