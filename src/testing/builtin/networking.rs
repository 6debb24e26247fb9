//! Ingresses, network policies and endpoint slices.

use serde_json::{Value, json};

use super::Rules;
use super::defaults::or_default;
use super::field::Field;
use super::syntax::{PROTOCOLS, parse_ip};
use crate::testing::json::entries;
use crate::testing::metadata::NameRule;

pub(super) const INGRESS: Rules = Rules {
    object: ingress,
    status: |new, _| load_balancer(new.get("status.loadBalancer")),
    ..Rules::NONE
};

pub(super) const INGRESS_CLASS: Rules = Rules {
    object: |class| _ = class.get("spec.controller").required(),
    update: |new, old| new.immutable(old, &["spec.controller"]),
    ..Rules::NONE
};

pub(super) const NETWORK_POLICY: Rules = Rules {
    object: network_policy,
    ..Rules::NONE
};

pub(super) const ENDPOINT_SLICE: Rules = Rules {
    object: |slice| {
        let types = ["FQDN", "IPv4", "IPv6"];
        slice.get("addressType").required_one_of(&types);
    },
    update: |new, old| new.immutable(old, &["addressType"]),
    ..Rules::NONE
};

pub(super) fn default_policy_types(spec: &mut Value) {
    let types = match spec["egress"].is_null() {
        true => json!(["Ingress"]),
        false => json!(["Ingress", "Egress"]),
    };
    or_default(spec, "policyTypes", types);
}

/// A NetworkPolicy's spec is compared as Go holds it, where an empty list or map is not the same as
/// none. So each write that has one moves the generation.
pub(super) fn seems_changed(spec: &Value) -> bool {
    entries(spec).any(|(name, value)| match value {
        Value::Array(items) if items.is_empty() => name != "policyTypes",
        Value::Array(items) => items.iter().any(seems_changed),
        Value::Object(labels) if name == "matchLabels" => labels.is_empty(),
        _ => seems_changed(value),
    })
}

pub(super) fn load_balancer(status: Field<'_>) {
    for point in status.get("ingress").items() {
        point.get("ip").ip();
        let name = point.get("hostname");
        name.subdomain();
        not_an_address(name);
    }
}

fn not_an_address(name: Field<'_>) {
    name.invalid_if(
        parse_ip(name.text()).is_some(),
        "must be a DNS name, not an IP address",
    );
}

fn host(host: Field<'_>) {
    host.subdomain_in(host.text().strip_prefix("*.").unwrap_or(host.text()));
}

fn ingress(ingress: Field<'_>) {
    let spec = ingress.get("spec");
    let (rules, default) = (spec.get("rules"), spec.find("defaultBackend"));
    spec.invalid_if(
        rules.is_blank() && default.is_none(),
        "either `defaultBackend` or `rules` must be specified",
    );
    default.into_iter().for_each(backend);
    spec.get("ingressClassName").subdomain();
    for rule in rules.items() {
        if let Some(name) = rule.find("host") {
            not_an_address(name);
            host(name);
        }
        if let Some(http) = rule.find("http") {
            http.get("paths").required();
            http.get("paths").items().for_each(path);
        }
    }
    for tls in spec.get("tls").items() {
        tls.get("hosts").items().for_each(host);
        tls.get("secretName").subdomain();
    }
}

fn path(item: Field<'_>) {
    let (type_, path) = (item.get("pathType"), item.get("path"));
    if !type_.is_set() {
        return type_.missing("pathType must be specified");
    }
    let text = path.text();
    match type_.text() {
        "Exact" | "Prefix" => {
            path.invalid_if(!text.starts_with('/'), "must be an absolute path");
            for part in ["//", "/./", "/../", "%2f", "%2F"] {
                path.invalid_if(
                    text.contains(part),
                    format_args!("must not contain '{part}'"),
                );
            }
        }
        "ImplementationSpecific" => path.invalid_if(
            path.is_set() && !text.starts_with('/'),
            "must be an absolute path",
        ),
        _ => type_.unsupported(&["Exact", "ImplementationSpecific", "Prefix"]),
    }
    backend(item.get("backend"));
}

fn backend(backend: Field<'_>) {
    match (backend.find("service"), backend.find("resource")) {
        (Some(_), Some(_)) => backend.invalid("cannot set both resource and service backends"),
        (None, None) => backend.invalid("resource or service backend is required"),
        (None, Some(resource)) => {
            resource.get("kind").required();
            resource.get("name").required();
        }
        (Some(service), None) => {
            if let Some(name) = service.get("name").required() {
                name.name(NameRule::SERVICE);
            }
            match (service.find("port.name"), service.find("port.number")) {
                (Some(_), Some(_)) => backend.invalid("cannot set both port name & port number"),
                (Some(name), None) => name.port_name(),
                (None, Some(number)) => number.port(),
                (None, None) => backend.missing("port name or number is required"),
            }
        }
    }
}

fn network_policy(policy: Field<'_>) {
    let spec = policy.get("spec");
    spec.get("podSelector").label_selector();
    for (rules, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(rules).items() {
            rule.get("ports").items().for_each(policy_port);
            rule.get(peers).items().for_each(peer);
        }
    }
    let types = spec.get("policyTypes");
    if types.len() > 2 {
        return types.invalid("may not specify more than two policyTypes");
    }
    for type_ in types.items() {
        type_.one_of(&["Ingress", "Egress"]);
    }
}

fn policy_port(item: Field<'_>) {
    item.get("protocol").one_of(PROTOCOLS);
    let port = item.get("port");
    port.port_or_name();
    if let Some(end) = item.find("endPort") {
        end.port();
        end.invalid_if(
            port.int().is_none_or(|first| end.count() < first),
            "needs a numeric `port` that is no greater",
        );
    }
}

fn peer(peer: Field<'_>) {
    let selectors = ["podSelector", "namespaceSelector"].map(|name| peer.get(name));
    selectors.into_iter().for_each(Field::label_selector);
    let has_selector = selectors.iter().any(|selector| selector.is_set());
    let Some(block) = peer.find("ipBlock") else {
        return peer.missing_if(!has_selector, "must specify a peer");
    };
    peer.forbidden_if(
        has_selector,
        "may not specify both ipBlock and another peer",
    );
    if let Some(range) = block.get("cidr").required().and_then(Field::cidr) {
        for except in block.get("except").items() {
            except.invalid_if(
                except.cidr().is_some_and(|it| !range.strictly_contains(it)),
                "must be a strict subset of `cidr`",
            );
        }
    }
}
