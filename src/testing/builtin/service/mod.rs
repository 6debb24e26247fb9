//! Services: their defaults and their validation. The cluster has one range of IPv4 addresses.

mod allocations;
mod prepare;

use std::collections::HashSet;

use serde_json::{Value, json};

pub(in crate::testing) use self::allocations::Allocations;
use super::Rules;
use super::decode::is_zero;
use super::defaults::{items_mut, or_default};
use super::field::Field;
use super::networking;
use super::syntax::PROTOCOLS;
use crate::testing::json::{self, text};

pub(super) const SERVICE: Rules = Rules {
    prepare: prepare::prepare,
    object: service,
    update,
    status,
    ..Rules::NONE
};

fn has_cluster_ip(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

fn is_load_balancer(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer"
}

fn has_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || is_load_balancer(spec)
}

fn has_health_check(spec: &Value) -> bool {
    is_load_balancer(spec) && spec["externalTrafficPolicy"] == "Local"
}

fn is_reached_from_outside(spec: &Value) -> bool {
    let is_cluster_ip = matches!(text(&spec["type"]), "" | "ClusterIP");
    has_node_ports(spec) || (is_cluster_ip && !spec["externalIPs"].is_null())
}

pub(super) fn default_service(service: &mut Value) {
    let spec = &mut service["spec"];
    match text(&spec["sessionAffinity"]) {
        "" | "None" => drop(json::take(spec, &["sessionAffinityConfig"])),
        "ClientIP" if spec["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"].is_null() => {
            spec["sessionAffinityConfig"] = json!({"clientIP": {"timeoutSeconds": 10800}});
        }
        _ => {}
    }
    for port in items_mut(spec, "ports") {
        if port["targetPort"].is_null() || is_zero(&port["targetPort"]) {
            port["targetPort"] = port["port"].clone();
        }
    }
    if is_reached_from_outside(spec) {
        or_default(spec, "externalTrafficPolicy", "Cluster");
    }
    if has_cluster_ip(spec) {
        or_default(spec, "internalTrafficPolicy", "Cluster");
    }
    if is_load_balancer(spec) {
        or_default(spec, "allocateLoadBalancerNodePorts", true);
        if let Some(balancer) = service.pointer_mut("/status/loadBalancer") {
            let points = items_mut(balancer, "ingress").iter_mut();
            for point in points.filter(|point| !point["ip"].is_null()) {
                or_default(point, "ipMode", "VIP");
            }
        }
    }
}

fn service(service: Field<'_>) {
    let spec = service.get("spec");
    let type_ = spec.get("type");
    type_.one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
    let is_headless = spec.get("clusterIP").is("None");
    if type_.is("ExternalName") {
        external_name(spec);
    } else if !is_headless {
        spec.get("ports").required();
    } else if has_node_ports(spec.value) {
        spec.get("clusterIPs").index(0).invalid(format_args!(
            "may not be set to 'None' for {} services",
            type_.text()
        ));
    }
    ports(spec);
    spec.get("selector").labels();
    spec.get("sessionAffinity").one_of(&["ClientIP", "None"]);
    if spec.get("sessionAffinity").is("ClientIP") {
        let timeout = spec.get("sessionAffinityConfig.clientIP.timeoutSeconds");
        timeout.within(1..=86400);
    }
    spec.get("externalIPs").items().for_each(Field::ip);
    load_balancer(spec);
    traffic(spec);
}

fn external_name(spec: Field<'_>) {
    for name in ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
        let field = spec.get(name);
        field.forbidden_if(field.is_set(), "may not be set for ExternalName services");
    }
    if let Some(name) = spec.get("externalName").required() {
        name.subdomain_in(name.text().strip_suffix('.').unwrap_or(name.text()));
    }
}

fn ports(spec: Field<'_>) {
    let ports = spec.get("ports");
    let (mut names, mut numbers, mut node_ports) = (HashSet::new(), HashSet::new(), HashSet::new());
    for port in ports.items() {
        let (name, protocol) = (port.get("name"), port.get("protocol"));
        if name.is_set() {
            name.dns_label();
            name.unique(&mut names);
        } else if ports.len() > 1 {
            name.required();
        }
        port.get("port").port();
        protocol.one_of(PROTOCOLS);
        port.get("targetPort").port_or_name();
        port.get("appProtocol").qualified_name();
        if !numbers.insert((protocol.text(), port.get("port").count())) {
            port.duplicate();
        }
        if let Some(node_port) = port.find("nodePort") {
            node_port.forbidden_if(
                spec.get("type").is("ClusterIP"),
                "may not be used when `type` is 'ClusterIP'",
            );
            if !node_ports.insert((protocol.text(), node_port.count())) {
                node_port.duplicate();
            }
        }
    }
}

fn load_balancer(spec: Field<'_>) {
    // The server spells this one with a capital.
    let ranges = spec.get("LoadBalancerSourceRanges");
    let ranges = ranges.holding(&spec.value["loadBalancerSourceRanges"]);
    ranges.items().for_each(|range| _ = range.cidr());
    let class = spec.get("loadBalancerClass");
    if is_load_balancer(spec.value) {
        return class.qualified_name();
    }
    for field in [ranges, class, spec.get("allocateLoadBalancerNodePorts")] {
        field.forbidden_if(
            field.is_set(),
            "may only be used when `type` is 'LoadBalancer'",
        );
    }
}

fn traffic(spec: Field<'_>) {
    let policies = ["Cluster", "Local"];
    spec.get("internalTrafficPolicy").one_of(&policies);
    let external = spec.get("externalTrafficPolicy");
    if is_reached_from_outside(spec.value) {
        external.one_of(&policies);
    } else {
        let why = "may only be set for externally-accessible services";
        external.invalid_if(external.is_set(), why);
    }
    let port = spec.get("healthCheckNodePort");
    port.invalid_if(
        port.is_set() && !has_health_check(spec.value),
        "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'",
    );
}

fn update(new: Field<'_>, old: &Value) {
    let (spec, old) = (new.get("spec"), &old["spec"]);
    let both = |holds: fn(&Value) -> bool| holds(spec.value) && holds(old);
    let has_changed = |name: &str| spec.value[name] != old[name];
    let why = "may not change once set";
    if both(has_cluster_ip) {
        let address = spec.get("clusterIPs").index(0);
        address.invalid_if(*address.value != old["clusterIPs"][0], why);
    }
    if both(is_load_balancer) {
        let class = spec.get("loadBalancerClass");
        class.invalid_if(has_changed("loadBalancerClass"), why);
    }
    if both(has_health_check) {
        let port = spec.get("healthCheckNodePort");
        port.forbidden_if(has_changed("healthCheckNodePort"), "field is immutable");
    }
}

fn status(new: Field<'_>, _: &Value) {
    let balancer = new.get("status.loadBalancer");
    if is_load_balancer(&new.value["spec"]) {
        networking::load_balancer(balancer);
    } else if let Some(points) = balancer.find("ingress") {
        points.forbidden("may only be used when `spec.type` is 'LoadBalancer'");
    }
}
