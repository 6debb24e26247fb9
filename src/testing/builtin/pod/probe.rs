//! The validation of a container's probes and hooks.

use crate::testing::builtin::field::Field;

pub(super) const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];

/// A hook cannot sleep for longer than `grace`.
pub(super) fn validate_all(container: Field<'_>, grace: i64) {
    for name in PROBES {
        if let Some(found) = container.find(name) {
            probe(found, name == "readinessProbe");
        }
    }
    for name in ["lifecycle.postStart", "lifecycle.preStop"] {
        if let Some(hook) = container.find(name) {
            handler(hook, grace);
        }
    }
}

fn probe(probe: Field<'_>, is_readiness: bool) {
    handler(probe, 0);
    probe.not_negative(&[
        "initialDelaySeconds",
        "timeoutSeconds",
        "periodSeconds",
        "successThreshold",
        "failureThreshold",
    ]);
    let grace = probe.get("terminationGracePeriodSeconds");
    if is_readiness {
        grace.invalid_if(grace.is_set(), "must not be set for readinessProbes");
    } else {
        grace.at_least(1);
        let threshold = probe.get("successThreshold");
        threshold.invalid_if(threshold.count() != 1, "must be 1");
    }
}

fn handler(handler: Field<'_>, grace: i64) {
    let types = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"];
    match handler.first_of(&types, "handler type") {
        None => handler.missing("must specify a handler type"),
        Some(("exec", exec)) => _ = exec.get("command").required(),
        Some(("httpGet", get)) => {
            get.get("port").port_or_name();
            get.get("scheme").one_of(&["HTTP", "HTTPS"]);
            let headers = get.get("httpHeaders");
            for name in headers.items().map(|header| header.get("name")) {
                let is_allowed = |char: char| char.is_ascii_alphanumeric() || char == '-';
                headers.holding(name.value).invalid_if(
                    name.is_blank() || !name.text().chars().all(is_allowed),
                    "a valid HTTP header must consist of alphanumeric characters or '-'",
                );
            }
        }
        Some(("sleep", sleep)) => sleep.holding(&sleep.value["seconds"]).within(0..=grace),
        Some((_, socket)) => socket.get("port").port_or_name(),
    }
}
