//! The validation of a `PodSpec`.

use super::{container, containers, scheduling, security, volume};
use crate::testing::builtin::field::Field;

pub(super) fn validate(spec: Field<'_>) {
    let volumes = volume::validate_all(spec.get("volumes"));
    container::validate_all(spec, &volumes);
    scheduling::validate(spec);
    security::pod(spec.get("securityContext"));
    dns(spec);
    spec.get("restartPolicy")
        .one_of(&["Always", "OnFailure", "Never"]);
    spec.get("activeDeadlineSeconds")
        .within(1..=i32::MAX.into());
    for name in [
        "serviceAccountName",
        "nodeName",
        "priorityClassName",
        "runtimeClassName",
    ] {
        spec.find(name).into_iter().for_each(Field::subdomain);
    }
    for gate in spec.get("readinessGates").items() {
        gate.get("conditionType").qualified_name();
    }
    if spec.get("hostNetwork").is_true() {
        let own = containers(spec).take(spec.get("containers").len());
        for port in own.flat_map(|container| container.get("ports").items()) {
            let host = port.get("hostPort");
            host.invalid_if(
                host.is_set() && *host.value != port.value["containerPort"],
                "must match `containerPort` when `hostNetwork` is true",
            );
        }
    }
}

fn dns(spec: Field<'_>) {
    spec.get("hostname").dns_label();
    spec.get("subdomain").dns_label();
    for alias in spec.get("hostAliases").items() {
        alias.get("ip").ip();
        alias.get("hostnames").items().for_each(Field::subdomain);
    }
    let (policy, config) = (spec.get("dnsPolicy"), spec.get("dnsConfig"));
    policy.one_of(&["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]);
    let servers = config.get("nameservers");
    if policy.is("None") && servers.is_blank() {
        let place = if config.is_set() { servers } else { config };
        return place.missing("must provide a nameserver when `dnsPolicy` is None");
    }
    servers.invalid_if(servers.len() > 3, "must not have more than 3 nameservers");
    servers.items().for_each(Field::ip);
    for search in config.get("searches").items().filter(|it| !it.is(".")) {
        // Underscores are allowed here.
        search.subdomain_in(&search.text().trim_end_matches('.').replace('_', "a"));
    }
    for option in config.get("options").items() {
        option.missing_if(option.get("name").is_blank(), "must not be empty");
    }
}
