//! What a Service keeps, is allocated and loses before it is validated.

use std::collections::{HashMap, HashSet};
use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::allocations::{address, node_ports};
use super::{
    has_cluster_ip, has_health_check, has_node_ports, is_load_balancer, is_reached_from_outside,
};
use crate::testing::builtin::Change;
use crate::testing::builtin::defaults::{items_mut, or_default};
use crate::testing::builtin::field::Field;
use crate::testing::failure::{Cause, Failure, Result, Subject};
use crate::testing::json::{self, items, text};

/// What a dry run is given, in place of a real address or port.
const DRY_RUN_ADDRESS: &str = "10.96.0.0";
const FIRST_DRY_RUN_PORT: u32 = 32769;

/// A step that can refuse the Service before its validation.
type Step = fn(&mut Change<'_>, &Value) -> Vec<Cause>;

pub(super) fn prepare(change: &mut Change<'_>) -> Result<()> {
    if change.is_status {
        return Ok(());
    }
    let old = change.old.map_or(&Value::Null, |old| &old["spec"]);
    keep_allocated(&mut change.new["spec"], old);
    for step in [choose_families as Step, allocate_address, allocate_ports] {
        let causes = step(change, old);
        let subject = Subject {
            name: text(&change.new["metadata"]["name"]),
            group: "",
            kind: "Service",
        };
        Failure::unless_valid(subject, &causes)?;
    }
    if change.old.is_some() {
        drop_unused(&mut change.new["spec"], old);
    }
    // The server keeps it, but never shows it.
    if !has_cluster_ip(&change.new["spec"]) {
        json::take(change.new, &["spec", "internalTrafficPolicy"]);
    }
    if !is_load_balancer(&change.new["spec"]) {
        change.new["status"]["loadBalancer"] = json!({});
    }
    Ok(())
}

fn allocates_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort"
        || (is_load_balancer(spec) && spec["allocateLoadBalancerNodePorts"] != false)
}

/// A write that leaves out what was allocated keeps it.
fn keep_allocated(spec: &mut Value, old: &Value) {
    let keep = |spec: &mut Value, name: &str| {
        if spec[name].is_null() {
            json::copy(old, spec, &[name]);
        }
    };
    if has_cluster_ip(old) && has_cluster_ip(spec) {
        keep(spec, "clusterIP");
        keep(spec, "clusterIPs");
    }
    if has_health_check(old) && has_health_check(spec) {
        keep(spec, "healthCheckNodePort");
    }
    if allocates_node_ports(old) && allocates_node_ports(spec) {
        let named: HashSet<_> = node_ports(spec).map(Value::from).collect();
        for port in items_mut(spec, "ports") {
            let mut before = items(&old["ports"]).iter();
            let before = before.rfind(|before| before["name"] == port["name"]);
            let number = before.and_then(|before| before.get("nodePort"));
            if let Some(number) = number.filter(|number| !named.contains(number)) {
                or_default(port, "nodePort", number.clone());
            }
        }
    }
    // `clusterIPs` follows `clusterIP`, unless the write changes both.
    if spec["clusterIPs"].is_null() || spec["clusterIPs"] == old["clusterIPs"] {
        match spec.get("clusterIP") {
            None => drop(json::take(spec, &["clusterIPs"])),
            Some(address) => spec["clusterIPs"] = json!([address]),
        }
    }
}

fn choose_families(change: &mut Change<'_>, old: &Value) -> Vec<Cause> {
    let spec = &mut change.new["spec"];
    if !has_cluster_ip(spec) {
        return Vec::new();
    }
    // Nothing is routed for such a Service, so it can have a family that the cluster lacks.
    let is_manual = spec["clusterIP"] == "None" && spec["selector"].is_null();
    let policy = old["ipFamilyPolicy"].as_str();
    let usual = if is_manual {
        "RequireDualStack"
    } else {
        "SingleStack"
    };
    or_default(spec, "ipFamilyPolicy", policy.unwrap_or(usual));
    let is_single = spec["ipFamilyPolicy"] == "SingleStack";
    let mut families = json::texts(&spec["ipFamilies"]);
    if is_single && spec["ipFamilies"] == old["ipFamilies"] {
        families.truncate(1);
    }
    if families.is_empty() {
        families.push("IPv4".into());
    }
    if is_manual && !is_single && families.len() == 1 {
        families.push(
            if families[0] == "IPv4" {
                "IPv6"
            } else {
                "IPv4"
            }
            .into(),
        );
    }
    spec["ipFamilies"] = families.into();
    Field::check(change.new, old.is_null(), |service| {
        let spec = service.get("spec");
        if spec.passes(addresses) && !is_manual {
            single_stack(spec);
        }
    })
}

fn addresses(spec: Field<'_>) {
    let addresses = spec.get("clusterIPs");
    addresses.invalid_if(
        addresses.is_set() && addresses.value[0] != spec.value["clusterIP"],
        "first value must match `clusterIP`",
    );
    let given = addresses.items().filter(|address| !address.is("None"));
    given.for_each(Field::ip);
    for family in spec.get("ipFamilies").items() {
        family.one_of(&["IPv4", "IPv6"]);
    }
    spec.get("ipFamilyPolicy")
        .one_of(&["PreferDualStack", "RequireDualStack", "SingleStack"]);
}

fn single_stack(spec: Field<'_>) {
    let why = "IPv6 is not configured on this cluster";
    let policy = spec.get("ipFamilyPolicy");
    policy.invalid_if(policy.is("RequireDualStack"), why);
    for family in spec.get("ipFamilies").items() {
        family.invalid_if(family.is("IPv6"), why);
    }
}

fn allocate_address(change: &mut Change<'_>, old: &Value) -> Vec<Cause> {
    let (spec, pool) = (&mut change.new["spec"], &change.allocations.addresses);
    // Any other change of address is for the validation to refuse.
    if !has_cluster_ip(spec) || spec["clusterIP"] == "None" || !old["clusterIP"].is_null() {
        return Vec::new();
    }
    let why = match (spec["clusterIP"].is_null(), address(spec)) {
        (true, _) => match pool.free().next() {
            Some(free) => {
                spec["clusterIP"] = match change.is_dry_run {
                    true => DRY_RUN_ADDRESS.into(),
                    false => Ipv4Addr::from_bits(free).to_string().into(),
                };
                spec["clusterIPs"] = json!([spec["clusterIP"]]);
                return Vec::new();
            }
            None => "range is full",
        },
        (_, Some(asked)) if pool.is_taken(asked) && !change.is_dry_run => {
            "provided IP is already allocated"
        }
        (_, Some(asked)) if pool.range.contains(&asked) => return Vec::new(),
        _ => "the provided IP is not in the valid range. The range of valid IPs is 10.96.0.0/16",
    };
    let why = format!("failed to allocate IP: {why}");
    vec![Cause::invalid("spec.clusterIPs", &spec["clusterIPs"], why)]
}

fn allocate_ports(change: &mut Change<'_>, old: &Value) -> Vec<Cause> {
    let (spec, pool) = (&mut change.new["spec"], &change.allocations.ports);
    let is_dry_run = change.is_dry_run;
    let held: HashSet<_> = node_ports(old).collect();
    let named: HashSet<_> = node_ports(spec).collect();
    let mut free: Box<dyn Iterator<Item = u32>> = match is_dry_run {
        true => Box::new(FIRST_DRY_RUN_PORT..),
        false => Box::new(pool.free().filter(|port| !named.contains(port))),
    };
    let mut settle = |holder: &mut Value, name: &str, field: &str| {
        let why = match holder[name].as_i64().map(u32::try_from) {
            None => match free.next() {
                Some(port) => {
                    holder[name] = port.into();
                    return None;
                }
                None => "range is full",
            },
            Some(Ok(port)) if held.contains(&port) || is_dry_run => return None,
            Some(Ok(port)) if pool.is_taken(port) => "provided port is already allocated",
            Some(Ok(port)) if pool.range.contains(&port) => return None,
            _ => "provided port is not in the valid range. The range of valid ports is 30000-32767",
        };
        Some(Cause::invalid(field, &holder[name], why))
    };
    let (has_any, allocates) = (has_node_ports(spec), allocates_node_ports(spec));
    // In a new Service, the protocols of one port share a node port.
    let mut shared = HashMap::new();
    for port in items(&spec["ports"]).iter().filter(|_| old.is_null()) {
        if let Some(number) = port.get("nodePort") {
            shared.entry(port["port"].clone()).or_insert(number.clone());
        }
    }
    for (index, port) in items_mut(spec, "ports").iter_mut().enumerate() {
        if !has_any || (port["nodePort"].is_null() && !allocates) {
            continue;
        }
        if let Some(number) = shared
            .get(&port["port"])
            .filter(|_| port["nodePort"].is_null())
        {
            port["nodePort"] = number.clone();
        } else if let Some(cause) =
            settle(port, "nodePort", &format!("spec.ports[{index}].nodePort"))
        {
            return vec![cause];
        }
        if old.is_null() {
            shared
                .entry(port["port"].clone())
                .or_insert(port["nodePort"].clone());
        }
    }
    let check = has_health_check(spec)
        .then(|| settle(spec, "healthCheckNodePort", "spec.healthCheckNodePort"));
    Vec::from_iter(check.flatten())
}

/// What the new type has no use for goes, unless the write changes it too.
fn drop_unused(spec: &mut Value, old: &Value) {
    type Use = fn(&Value) -> bool;
    let uses: [(Use, &[&str]); 4] = [
        (
            has_cluster_ip,
            &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"],
        ),
        (has_health_check, &["healthCheckNodePort"]),
        (
            is_load_balancer,
            &["allocateLoadBalancerNodePorts", "loadBalancerClass"],
        ),
        (is_reached_from_outside, &["externalTrafficPolicy"]),
    ];
    for (has_use, names) in uses {
        for name in names {
            if has_use(old) && !has_use(spec) && spec[name] == old[name] {
                json::take(spec, &[name]);
            }
        }
    }
    let held: HashSet<_> = node_ports(old).collect();
    if has_node_ports(old) && !has_node_ports(spec) && node_ports(spec).all(|it| held.contains(&it))
    {
        for port in items_mut(spec, "ports") {
            json::take(port, &["nodePort"]);
        }
    }
}
