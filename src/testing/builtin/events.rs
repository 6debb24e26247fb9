//! Events, which the core group and `events.k8s.io` both serve.

use serde_json::Value;

use super::Rules;
use super::field::Field;
use crate::testing::json;

/// A field's name in the core group, and in the other.
const RENAMED: [(&str, &str); 7] = [
    ("involvedObject", "regarding"),
    ("message", "note"),
    ("reportingComponent", "reportingController"),
    ("source", "deprecatedSource"),
    ("firstTimestamp", "deprecatedFirstTimestamp"),
    ("lastTimestamp", "deprecatedLastTimestamp"),
    ("count", "deprecatedCount"),
];

/// Of `events.k8s.io`. The core group takes almost anything.
pub(super) const EVENT: Rules = Rules {
    object: event,
    update: |new, old| {
        new.immutable(
            old,
            &[
                "eventTime",
                "reportingInstance",
                "action",
                "reason",
                "type",
                "related",
            ],
        );
        for (core, own) in RENAMED {
            let field = new.get(own).named(core);
            field.invalid_if(*field.value != old[own], "field is immutable");
        }
    },
    ..Rules::NONE
};

/// Renames an Event's fields for the other group. It has to be decoded again.
pub(in crate::testing) fn convert_event(event: &mut Value, api_version: &str) {
    for (core, own) in RENAMED {
        let (from, to) = match api_version {
            "v1" => (own, core),
            _ => (core, own),
        };
        if let Some(value) = json::take(event, &[from]) {
            event[to] = value;
        }
    }
    event["apiVersion"] = api_version.into();
}

fn event(event: Field<'_>) {
    if let Some(series) = event.find("series") {
        series.get("count").at_least(2);
        series.get("lastObservedTime").required();
    }
    if !event.is_create() {
        return;
    }
    event.get("eventTime").required();
    let type_ = event.get("type");
    type_.invalid_if(
        !matches!(type_.text(), "Normal" | "Warning"),
        "must be Normal or Warning",
    );
    let controller = event.get("reportingController").named("reportingComponent");
    controller.required();
    controller.qualified_name();
    let note = event.get("note").named("message");
    note.invalid_if(note.text().len() > 1024, "can have at most 1024 characters");
    for name in ["reportingInstance", "action", "reason"] {
        if let Some(word) = event.get(name).required() {
            word.invalid_if(word.text().len() > 128, "can have at most 128 characters");
        }
    }
}
