//! The short forms of `configuration!`, and the conversions that it shares with the builders.

#![deny(unused)]

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{EnvVar, PodSpec, ResourceRequirements, Toleration, Volume};
use kube_apply::api::core::v1::*;
use kube_apply::prelude::*;
use serde_json::json;

use crate::support::{json, parse};

#[test]
fn a_bare_name_is_the_variable_of_that_name() {
    let (name, image, working_dir, tty) = ("web", Some("web:1"), None::<String>, true);
    let limits = [("cpu", 2)];
    assert_eq!(
        json(
            &configuration!(ContainerApply { name, image?, working_dir?, resources: { limits }, tty })
        ),
        json!({"name": "web", "image": "web:1", "resources": {"limits": {"cpu": "2"}}, "tty": true})
    );
}

#[test]
fn a_list_takes_options_and_iterators_in_order() {
    let (verbose, quiet) = (Some("-v".to_owned()), None::<&str>);
    let more = vec!["a".to_owned(), "b".to_owned()];
    let container = configuration!(ContainerApply {
        args: ["run", ?&verbose, ?quiet, ..&more, ..(1..3).map(|n| n.to_string()), ..["z"], "end"],
        command: [?quiet],
    });
    assert_eq!(
        json(&container),
        json!({"args": ["run", "-v", "a", "b", "1", "2", "z", "end"], "command": []})
    );
}

#[test]
fn a_reference_to_a_full_type_stands_for_its_apply_value() {
    let full: PodSpec = parse(json!({
        "containers": [], "tolerations": [{"key": "a"}], "priority": 3, "overhead": {"cpu": "1"}, "securityContext": {"runAsUser": 1},
    }));
    let volumes: Vec<Volume> = parse(json!([{"name": "extra"}]));
    let key_volume: Option<Volume> = parse(json!({"name": "key"}));
    let env: Vec<EnvVar> = parse(json!([{"name": "A"}, {"name": "B"}]));
    let resources: &ResourceRequirements = &parse(json!({"limits": {"cpu": "2"}}));
    let overhead = full.overhead.clone().unwrap_or_default();
    let pod = configuration!(PodSpecApply {
        tolerations?: &full.tolerations,
        priority?: &full.priority,
        overhead?: &full.overhead,
        security_context?: &full.security_context,
        affinity?: &full.affinity,
        volumes: [{ name: "tmp" }, ?&key_volume, ..&volumes],
        containers: [{ resources, env: env.iter().skip(1) }, { env: &env[..1], resources: { limits: { "cpu": &overhead["cpu"] } } }],
    });
    let expected = json!({
        "tolerations": [{"key": "a"}], "priority": 3, "overhead": {"cpu": "1"}, "securityContext": {"runAsUser": 1},
        "volumes": [{"name": "tmp"}, {"name": "key"}, {"name": "extra"}],
        "containers": [
            {"resources": {"limits": {"cpu": "2"}}, "env": [{"name": "B"}]},
            {"resources": {"limits": {"cpu": "1"}}, "env": [{"name": "A"}]},
        ],
    });
    assert_eq!(json(&pod), expected);

    let none = Vec::<Toleration>::new();
    assert_eq!(
        configuration!(PodSpecApply { tolerations: &none }),
        PodSpecApply::default().with_tolerations(none.to_apply())
    );
}

#[test]
fn a_quantity_takes_an_integer_and_a_port_a_u16() {
    let limits = BTreeMap::from([("memory", 8_u64 << 30)]);
    let resources = ResourceRequirementsApply::default()
        .with_limits(limits)
        .with_requests([("cpu", 2)]);
    assert_eq!(
        json(&resources),
        json!({"limits": {"memory": "8589934592"}, "requests": {"cpu": "2"}})
    );
    assert_eq!(
        configuration!(ServicePortApply {
            target_port: 8080_u16
        }),
        ServicePortApply::default().with_target_port(8080)
    );
}
