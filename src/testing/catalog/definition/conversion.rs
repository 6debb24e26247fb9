//! Checking how a CRD converts. The causes name the fields of the server's internal type.

use serde_json::Value;

use super::faults::Faults;
use crate::testing::json::{Place, items, text};
use crate::testing::metadata::NameRule;

pub(super) fn check(spec: &Value, place: &Place<'_>, faults: &mut Faults) {
    let conversion = &spec["conversion"];
    if conversion.is_null() {
        return;
    }
    let (strategy, at_strategy) = (&conversion["strategy"], place.field("strategy"));
    match text(strategy) {
        "" => faults.required(at_strategy, ""),
        _ => faults.check_among(at_strategy, strategy, &["None", "Webhook"]),
    }
    if strategy != "None" && spec["preserveUnknownFields"] == true {
        faults.invalid(
            at_strategy,
            strategy,
            "must be None if spec.preserveUnknownFields is true",
        );
    }
    let (client, at_client) = (
        &conversion["webhook"]["clientConfig"],
        place.field("webhookClientConfig"),
    );
    let versions = items(&conversion["webhook"]["conversionReviewVersions"]);
    let at_versions = place.field("conversionReviewVersions");
    if strategy == "Webhook" {
        check_client(client, &at_client, faults);
        return check_review_versions(versions, &at_versions, faults);
    }
    for (is_set, place) in [
        (!client.is_null(), at_client),
        (!versions.is_empty(), at_versions),
    ] {
        if is_set {
            faults.forbidden(
                place,
                "should not be set when strategy is not set to Webhook",
            );
        }
    }
}

fn check_client(client: &Value, place: &Place<'_>, faults: &mut Faults) {
    match (&client["url"], &client["service"]) {
        (Value::String(url), Value::Null) if is_webhook_url(url) => {}
        (Value::String(url), Value::Null) => {
            let why = "must be an https URL with a host, and no user, query or fragment";
            faults.invalid(place.field("url"), url, why);
        }
        (Value::Null, service @ Value::Object(_)) => {
            check_service(service, &place.field("service"), faults)
        }
        _ => faults.required(*place, "exactly one of url or service is required"),
    }
}

fn is_webhook_url(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://") else {
        return false;
    };
    let rest = rest.trim_end_matches(['?', '#']);
    let host = rest.split('/').next().unwrap_or_default();
    scheme.eq_ignore_ascii_case("https")
        && !host.is_empty()
        && !host.contains(['@', ' '])
        && !rest.contains(['?', '#'])
}

fn check_service(service: &Value, place: &Place<'_>, faults: &mut Faults) {
    // The server mixes these two up.
    for (field, reported) in [("name", "namespace"), ("namespace", "name")] {
        if text(&service[field]).is_empty() {
            faults.required(
                place.field(reported),
                &format!("the service needs a {field}"),
            );
        }
    }
    if service["port"]
        .as_i64()
        .is_some_and(|port| !(1..=65535).contains(&port))
    {
        faults.invalid(
            place.field("port"),
            &service["port"],
            "must be between 1 and 65535",
        );
    }
    let path = text(&service["path"]);
    let is_segment = |segment| NameRule::Subdomain.violation(segment).is_none();
    let is_valid = path
        .strip_prefix('/')
        .is_some_and(|rest| rest.split_terminator('/').all(is_segment));
    if !path.is_empty() && !is_valid {
        let why = "must start with a '/', and each segment must be a lowercase RFC 1123 subdomain";
        faults.invalid(place.field("path"), path, why);
    }
}

fn check_review_versions(versions: &[Value], place: &Place<'_>, faults: &mut Faults) {
    for (index, version) in versions.iter().enumerate() {
        match versions[..index].contains(version) {
            true => faults.invalid(place.item(index), version, "duplicate version"),
            false => faults.check_label(place.item(index), text(version)),
        }
    }
    if versions.is_empty() {
        faults.required(*place, "");
    } else if !versions
        .iter()
        .any(|version| version == "v1" || version == "v1beta1")
    {
        faults.invalid(*place, versions, "must include at least one of v1, v1beta1");
    }
}
