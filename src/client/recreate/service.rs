//! A Service holds addresses and ports, which a dry run of its successor gets wrong in both directions.

use std::collections::HashSet;

use kube::core::DynamicObject;
use serde_json::Value;

use crate::client::error::{ApplyError, RecreateRefusal};
use crate::client::request::{Body, Target};
use crate::value::items;

/// The body for the dry run that shows whether the new object can be created.
pub(crate) fn probe(
    target: &Target<'_>,
    body: &Body,
    live: &DynamicObject,
) -> Result<Body, RecreateRefusal> {
    let mut probe = body.afresh();
    if let Some(spec) = probe
        .0
        .get_mut("spec")
        .filter(|_| target.kind.is("", "Service"))
    {
        let held = &live.data["spec"];
        // A dry run passes an address that another Service holds, where the real create fails.
        if let Some(address) =
            cluster_ips(spec).find(|wanted| !cluster_ips(held).any(|own| own == *wanted))
        {
            return Err(RecreateRefusal::ClusterIp(address.to_owned()));
        }
        // Nor does it check that a port is in the cluster's range.
        let own: HashSet<_> = node_ports(held).collect();
        if let Some(port) = node_ports(spec).find(|wanted| !own.contains(wanted)) {
            return Err(RecreateRefusal::NodePort(port));
        }
        leave_out_own_node_ports(spec, own);
    }
    Ok(probe)
}

/// A range can be picked as seldom as one time in eight, even if there are only two.
pub(crate) const RANGE_ATTEMPTS: usize = 100;

/// With several ServiceCIDRs, a dry run checks the address against one of them at random, and before
/// it validates anything. The probe holds only the Service's own address, so that says nothing.
pub(crate) fn tried_another_range(target: &Target<'_>, error: &ApplyError) -> bool {
    let ApplyError::Invalid { causes, .. } = error else {
        return false;
    };
    target.kind.is("", "Service")
        && causes.iter().any(|cause| {
            cause.field == "spec.clusterIPs" && cause.message.contains("not in the valid range")
        })
}

fn cluster_ips(spec: &Value) -> impl Iterator<Item = &str> {
    let all = items(&spec["clusterIPs"])
        .iter()
        .chain([&spec["clusterIP"]]);
    all.filter_map(Value::as_str)
        .filter(|address| !matches!(*address, "" | "None"))
}

fn node_ports(spec: &Value) -> impl Iterator<Item = i64> {
    let ports = items(&spec["ports"]).iter().map(|port| &port["nodePort"]);
    ports
        .chain([&spec["healthCheckNodePort"]])
        .filter_map(Value::as_i64)
        .filter(|&port| port != 0)
}

/// A dry run refuses a port that the old Service holds, though the delete will free it. A port is
/// left in wherever it would be invalid anyway, so that the dry run still says so.
fn leave_out_own_node_ports(spec: &mut Value, mut own: HashSet<i64>) {
    if spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local" {
        take_if(spec, "healthCheckNodePort", |port| own.remove(&port));
    }
    if spec["type"] != "NodePort" && spec["type"] != "LoadBalancer" {
        return;
    }
    let mut seen = HashSet::new();
    for port in spec
        .get_mut("ports")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        let protocol = port["protocol"].as_str().unwrap_or("TCP").to_owned();
        take_if(port, "nodePort", |number| {
            own.contains(&number) && seen.insert((number, protocol))
        });
    }
}

fn take_if(object: &mut Value, name: &str, should_take: impl FnOnce(i64) -> bool) {
    if let Some(fields) = object.as_object_mut()
        && fields
            .get(name)
            .and_then(Value::as_i64)
            .is_some_and(should_take)
    {
        fields.remove(name);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{body, live, target};

    #[test]
    fn a_service_can_keep_only_the_addresses_and_ports_that_it_has() {
        let target = target("v1 Service");
        let spec = |address, port| json!({"spec": {"type": "NodePort", "clusterIP": address, "ports": [{"nodePort": port}]}});
        let old = live(&target, spec("10.0.0.1", 30001), &[]);
        for (address, port, expected) in [
            ("10.0.0.1", 30001, Ok(json!([{}]))),
            ("None", 0, Ok(json!([{"nodePort": 0}]))),
            (
                "10.0.0.2",
                30001,
                Err(RecreateRefusal::ClusterIp("10.0.0.2".to_owned())),
            ),
            ("", 80, Err(RecreateRefusal::NodePort(80))),
        ] {
            let probe = probe(&target, &body(&target, &spec(address, port)), &old);
            assert_eq!(
                probe.map(|probe| probe.0["spec"]["ports"].clone()),
                expected
            );
        }
    }
}
