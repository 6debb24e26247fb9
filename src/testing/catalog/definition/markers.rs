//! Checking the markers that say how a schema's lists and maps merge.

use serde_json::Value;

use super::faults::Faults;
use crate::testing::json::{Place, items, text};

pub(super) const MAP_TYPE: &str = "x-kubernetes-map-type";
pub(super) const LIST_TYPE: &str = "x-kubernetes-list-type";
pub(super) const LIST_KEYS: &str = "x-kubernetes-list-map-keys";

pub(super) fn check_map_type(node: &Value, place: &Place<'_>, faults: &mut Faults) {
    if node["type"] != "object" {
        faults.wrong(
            place.field("type"),
            &node["type"],
            "must be object if x-kubernetes-map-type is specified",
        );
    }
    faults.check_among(
        place.field(MAP_TYPE),
        &node[MAP_TYPE],
        &["atomic", "granular"],
    );
}

pub(super) fn check_is_keyed(list: &Value, place: &Place<'_>, faults: &mut Faults) {
    if list[LIST_TYPE] != "map" {
        faults.wrong(
            place.field(LIST_TYPE),
            &list[LIST_TYPE],
            "must be map if x-kubernetes-list-map-keys is non-empty",
        );
    }
}

pub(super) fn check_list_type(list: &Value, place: &Place<'_>, faults: &mut Faults) {
    if list["type"] != "array" {
        faults.wrong(
            place.field("type"),
            &list["type"],
            "must be array if x-kubernetes-list-type is specified",
        );
    }
    let (item, at_item) = (&list["items"], place.field("items"));
    match text(&list[LIST_TYPE]) {
        "set" => check_set_item(item, &at_item, faults),
        "map" => check_keys(list, place, faults),
        _ => {
            return faults.check_among(
                place.field(LIST_TYPE),
                &list[LIST_TYPE],
                &["atomic", "set", "map"],
            );
        }
    }
    if item["nullable"] == true {
        faults.forbidden(
            at_item.field("nullable"),
            "cannot be nullable when x-kubernetes-list-type is set or map",
        );
    }
}

fn check_set_item(item: &Value, place: &Place<'_>, faults: &mut Faults) {
    let marker = match text(&item["type"]) {
        "array" if !item[LIST_TYPE].is_null() => LIST_TYPE,
        "object" => MAP_TYPE,
        _ => return,
    };
    if item[marker] != "atomic" {
        faults.invalid(
            place.field(marker),
            &item[marker],
            "must be atomic as item of a list with x-kubernetes-list-type=set",
        );
    }
}

fn check_keys(list: &Value, place: &Place<'_>, faults: &mut Faults) {
    let (keys, at_keys) = (items(&list[LIST_KEYS]), place.field(LIST_KEYS));
    if keys.is_empty() {
        faults.required(
            at_keys,
            "must not be empty if x-kubernetes-list-type is map",
        );
    }
    let (item, at_item) = (&list["items"], place.field("items"));
    let why = "must be the schema of an object if x-kubernetes-list-type is map";
    match item {
        Value::Null => return faults.required(at_item, why),
        Value::Array(_) => return faults.invalid(at_item, item, why),
        _ if item["type"] != "object" => {
            return faults.invalid(at_item.field("type"), &item["type"], why);
        }
        _ => {}
    }
    let properties = at_item.field("properties");
    for (index, name) in keys.iter().enumerate() {
        if keys[..index].contains(name) {
            faults.invalid(at_keys, keys, "must not contain duplicate entries");
        }
        let Some(key) = item["properties"].get(text(name)) else {
            faults.invalid(
                at_keys,
                keys,
                "entries must all be names of item properties",
            );
            continue;
        };
        let place = Place::Key(&properties, text(name));
        if matches!(text(&key["type"]), "array" | "object") {
            faults.invalid(
                place.field("type"),
                &key["type"],
                "a list's key must be a scalar",
            );
        }
        if key["default"].is_null() && !items(&item["required"]).contains(name) {
            faults.required(
                place.field("default"),
                "a list's key must have a default or be required",
            );
        }
        if key["nullable"] == true {
            faults.forbidden(place.field("nullable"), "a list's key cannot be nullable");
        }
    }
}
