//! The defaults of a pod that have a condition.

use serde_json::{Value, json};

use super::CONTAINER_LISTS;
use crate::schema::names::is_word;
use crate::testing::builtin::defaults::{inherit, items_mut, or_default};
use crate::testing::json::{self, text};

/// These hold for a Pod, and not for a template.
pub(in crate::testing::builtin) fn default_pod(pod: &mut Value) {
    let spec = &mut pod["spec"];
    or_default(spec, "enableServiceLinks", true);
    if let Some(..0) = spec["terminationGracePeriodSeconds"].as_i64() {
        spec["terminationGracePeriodSeconds"] = 1.into();
    }
    let shares_network = spec["hostNetwork"] == true;
    for list in CONTAINER_LISTS {
        for container in items_mut(spec, list) {
            let limits = container["resources"]["limits"].clone();
            inherit(&mut container["resources"], "requests", &limits);
            for port in items_mut(container, "ports") {
                if shares_network && port["containerPort"] != 0 {
                    let number = port["containerPort"].clone();
                    or_default(port, "hostPort", number);
                }
            }
        }
    }
    // The server holds one list, and shows its first item as `podIP`, which wins over the list.
    let status = &mut pod["status"];
    match (status["podIP"].clone(), status["podIPs"][0]["ip"].clone()) {
        (one, first) if one == first => {}
        (Value::Null, first) => status["podIP"] = first,
        (one, _) => status["podIPs"] = json!([{"ip": one}]),
    }
}

/// `serviceAccount` is an old name for `serviceAccountName`.
pub(in crate::testing::builtin) fn default_account(spec: &mut Value) {
    let name = spec.get("serviceAccountName");
    if let Some(name) = name.or(spec.get("serviceAccount")).cloned() {
        spec["serviceAccount"] = name.clone();
        spec["serviceAccountName"] = name;
    }
}

pub(in crate::testing::builtin) fn default_volume(volume: &mut Value) {
    if json::entries(volume).all(|(name, _)| name == "name") {
        volume["emptyDir"] = json!({});
    }
}

pub(in crate::testing::builtin) fn default_pull_policy(container: &mut Value) {
    let policy = match is_latest(text(&container["image"])) {
        true => "Always",
        false => "IfNotPresent",
    };
    or_default(container, "imagePullPolicy", policy);
}

/// Whether an image can be parsed, and has the tag `latest`, or neither a tag nor a digest.
fn is_latest(image: &str) -> bool {
    let has_digest = image.contains('@');
    let image = image.split('@').next().unwrap_or_default();
    let (name, tag) = match image.rsplit_once(':') {
        Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
        _ => (image, None),
    };
    let path = match name.split_once('/') {
        Some((host, path)) if host.contains(['.', ':']) || host != host.to_lowercase() => path,
        _ => name,
    };
    let is_component = |part: &str| is_word(part, &['.', '_', '-']) && part == part.to_lowercase();
    path.split('/').all(is_component) && tag.map_or(!has_digest, |tag| tag == "latest")
}
