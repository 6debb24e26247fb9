//! Checking a CRD as a whole: its names, and which versions it has.

use http::Uri;
use serde_json::Value;

use super::faults::Faults;
use super::{conversion, names, storage_versions, stored_versions, versions};
use crate::testing::failure::Cause;
use crate::testing::json::{self, Place, items, text};
use crate::testing::metadata::NameRule;

const APPROVAL: &str = "api-approved.kubernetes.io";

/// The faults for which the server refuses a CRD.
pub(in crate::testing) fn validate(crd: &Value, old: Option<&Value>) -> Vec<Cause> {
    let mut faults = Faults::default();
    let status = Place::Root.field("status");
    check_names(
        &crd["status"]["acceptedNames"],
        &status.field("acceptedNames"),
        &mut faults,
    );
    check_approval(crd, old, &mut faults);
    match old {
        Some(old) if old["spec"] == crd["spec"] => return faults.0,
        Some(old) => check_immutable(crd, old, &mut faults),
        None => check_own_name(crd, &mut faults),
    }
    check_spec(&crd["spec"], &Place::Root.field("spec"), &mut faults);
    check_stored_versions(crd, &status.field("storedVersions"), &mut faults);
    faults.0
}

fn check_own_name(crd: &Value, faults: &mut Faults) {
    let spec = &crd["spec"];
    let name = text(&crd["metadata"]["name"]);
    let expected = format!(
        "{}.{}",
        text(&spec["names"]["plural"]),
        text(&spec["group"])
    );
    if !name.is_empty() && name != expected {
        let why = r#"must be spec.names.plural+"."+spec.group"#;
        faults.invalid(Place::Root.field("metadata.name"), name, why);
    }
}

fn check_immutable(crd: &Value, old: &Value, faults: &mut Faults) {
    for field in [
        "spec.group",
        "spec.names.plural",
        "spec.names.kind",
        "spec.scope",
    ] {
        let path = json::split_path(field);
        let value = json::get(crd, &path);
        if value != json::get(old, &path) {
            faults.invalid(Place::Root.field(field), value, "field is immutable");
        }
    }
}

/// A group of Kubernetes' own needs a link to its review, or a word that it had none.
fn check_approval(crd: &Value, old: Option<&Value>, faults: &mut Faults) {
    let mut domain = text(&crd["spec"]["group"]).rsplit('.');
    if !matches!(
        (domain.next(), domain.next()),
        (Some("io"), Some("k8s" | "kubernetes"))
    ) {
        return;
    }
    let approval = &crd["metadata"]["annotations"][APPROVAL];
    let is_url = |uri: Uri| uri.scheme().is_some();
    let is_valid =
        text(approval).starts_with("unapproved") || text(approval).parse().is_ok_and(is_url);
    if !is_valid && old.is_none_or(|old| old["metadata"]["annotations"][APPROVAL] != *approval) {
        let annotations = Place::Root.field("metadata.annotations");
        let why =
            r#"protected groups must have a URL here, or a reason starting with "unapproved""#;
        faults.wrong(Place::Key(&annotations, APPROVAL), approval, why);
    }
}

fn check_spec(spec: &Value, place: &Place<'_>, faults: &mut Faults) {
    let group = text(&spec["group"]);
    let lacks_dot = (!group.contains('.')).then_some("should be a domain with at least one dot");
    if let Some(why) = NameRule::Subdomain.violation(group).or(lacks_dot) {
        faults.wrong(place.field("group"), &spec["group"], why);
    }
    match text(&spec["scope"]) {
        "" => faults.required(place.field("scope"), ""),
        _ => faults.check_among(
            place.field("scope"),
            &spec["scope"],
            &["Cluster", "Namespaced"],
        ),
    }
    let (names, at_names) = (names(spec), place.field("names"));
    for field in ["plural", "singular", "kind", "listKind"] {
        if text(&names[field]).is_empty() {
            faults.required(at_names.field(field), "");
        }
    }
    check_names(&names, &at_names, faults);
    if spec["preserveUnknownFields"] == true {
        let why = "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
        faults.invalid(place.field("preserveUnknownFields"), true, why);
    }
    versions::check(spec, place, faults);
    conversion::check(spec, &place.field("conversion"), faults);
}

fn check_names(names: &Value, place: &Place<'_>, faults: &mut Faults) {
    for field in ["plural", "singular", "kind", "listKind"] {
        match (field, text(&names[field])) {
            (_, "") => {}
            ("kind" | "listKind", name) => {
                faults.check_label(place.field(field), &name.to_lowercase())
            }
            (_, name) => faults.check_label(place.field(field), name),
        }
    }
    for field in ["shortNames", "categories"] {
        for (index, name) in items(&names[field]).iter().enumerate() {
            faults.check_label(place.field(field).item(index), text(name));
        }
    }
    if !text(&names["kind"]).is_empty() && names["kind"] == names["listKind"] {
        let why = "kind and listKind may not be the same";
        faults.invalid(place.field("listKind"), &names["kind"], why);
    }
}

fn check_stored_versions(crd: &Value, place: &Place<'_>, faults: &mut Faults) {
    let stored = stored_versions(crd);
    if stored.is_empty() {
        faults.invalid(*place, &stored, "must have at least one stored version");
    }
    for version in storage_versions(&crd["spec"]) {
        if !stored.iter().any(|name| name == version) {
            faults.invalid(
                *place,
                &stored,
                &format!("must have the storage version {version}"),
            );
        }
    }
    let versions = items(&crd["spec"]["versions"]);
    for (index, name) in stored.iter().enumerate() {
        if !versions
            .iter()
            .any(|version| text(&version["name"]) == name)
        {
            faults.invalid(place.item(index), name, "missing from spec.versions");
        }
    }
}
