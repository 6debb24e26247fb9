//! `configuration!`. Its errors are pinned in `macros/tests/ui`.

// The expansion must cause no warning in a user's code.
#![deny(unused)]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::num::ParseIntError;
use std::time::Duration;

use k8s_openapi::api::core::v1::PodSpec;
use kube_apply::api::apps::v1::{ControllerRevisionApply, DeploymentApply};
use kube_apply::api::core::v1::*;
use kube_apply::prelude::*;
use samples::routes_example_com::v1::{RouteApply, RouteSpecApply, RouteSpecBackendsApply};
use samples::shapes_example_com::v1::{DepotSpecApply, DepotSpecBaysApply};
use serde::Serialize;
use serde_json::json;

use crate::support::gadget::*;
use crate::support::json;

#[test]
fn a_deployment_is_the_json_that_it_looks_like() {
    let name = String::from("web");
    let labels = BTreeMap::from([("app".to_owned(), name.clone())]);
    let key = "tier";
    let sidecar = ContainerApply::default().with_name("sidecar");
    let web = configuration!(DeploymentApply {
        metadata: { name: &name, labels: { "app": "web", (key): format!("{name}-front") } },
        spec: {
            replicas?: Some(2),
            paused?: None,
            selector: { match_labels: &labels },
            template: {
                metadata: { labels: ([("app", "web")]) },
                spec: {
                    containers: [{ name: "web", ports: [{ container_port: 80 }], args: [] }, sidecar],
                    volumes: [{ name: "cache", empty_dir: {} }],
                    node_selector: {},
                },
            },
        },
    });
    let pod = json!({
        "containers": [{"name": "web", "ports": [{"containerPort": 80}], "args": []}, {"name": "sidecar"}],
        "volumes": [{"name": "cache", "emptyDir": {}}],
        "nodeSelector": {},
    });
    let expected = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "labels": {"app": "web", "tier": "web-front"}},
        "spec": {"replicas": 2, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    });
    assert_eq!(json(&web), expected);
    assert_eq!(
        configuration!(DeploymentApply {}),
        DeploymentApply::default()
    );
}

#[test]
fn an_expression_does_what_the_builder_does() {
    let variable = |value| EnvVarApply::default().with_name("A").with_value(value);
    let none = Vec::<String>::new;
    assert_eq!(
        configuration!(ContainerApply {
            env: (["2", "2"].map(variable)),
            args: none(),
            ports: ([]),
            command: ["x"; 2]
        }),
        ContainerApply::default()
            .with_env([variable("2")])
            .with_args(none())
            .with_command(["x", "x"])
    );
    let empty = configuration!(PodTemplateSpecApply {
        metadata: { labels: BTreeMap::<String, String>::new(), finalizers: none() },
    });
    assert_eq!(json(&empty), json!({"metadata": {}}));
    let derived = configuration!(GadgetSpecApply {
        ports: vec![],
        zones: ["a", "a"].iter(),
        args: none()
    });
    assert_eq!(json(&derived), json!({"zones": ["a"], "args": []}));
}

#[test]
fn types_are_inferred_as_for_a_builder() -> Result<(), ParseIntError> {
    let pod = configuration!(<PodSpec as HasApply>::Apply {
        active_deadline_seconds: 5_000_000_000,
        priority: "7".parse()?,
        termination_grace_period_seconds: 3_u8.into(),
        affinity: Default::default(),
        security_context: { supplemental_groups: [1, -2] },
        containers: [{ liveness_probe: { tcp_socket: { port: 80 }, http_get: { port: "http" } } }],
    });
    let probe = json!({"tcpSocket": {"port": 80}, "httpGet": {"port": "http"}});
    let expected = json!({
        "activeDeadlineSeconds": 5_000_000_000_i64, "priority": 7, "terminationGracePeriodSeconds": 3, "affinity": {},
        "securityContext": {"supplementalGroups": [1, -2]}, "containers": [{"livenessProbe": probe}],
    });
    assert_eq!(json(&pod), expected);
    assert_eq!(configuration!(RangeApply<u8> { from: 200 }).from, Some(200));
    Ok(())
}

#[test]
fn an_option_can_be_borrowed_and_can_be_a_maps_value() {
    let image = Some(String::from("web:1"));
    let args = Some(vec![String::from("-v")]);
    let unset: Option<&str> = None;
    let container = configuration!(ContainerApply {
        image?: &image,
        working_dir?: image.clone().as_deref(),
        args?: &args,
        resources: { limits: { "cpu"?: Some("1"), "memory"?: unset }, requests: { ("cpu")?: unset } },
    });
    assert_eq!(
        json(&container),
        json!({"image": "web:1", "workingDir": "web:1", "args": ["-v"], "resources": {"limits": {"cpu": "1"}}})
    );
}

#[tokio::test]
async fn expressions_run_once_and_in_order() {
    let log = RefCell::new(Vec::new());
    let step = |name: &'static str| {
        log.borrow_mut().push(name);
        name
    };
    let _ = configuration!(PodApply {
        spec: { node_name: step("a"), containers: [{ args: [step("b"), step("c")] }] },
        metadata: { labels: { (step("d")): step("e"), (step("f"))?: Some(step("g")) }, name?: Some(step("h")) },
    });
    assert_eq!(log.take().concat(), "abcdefgh");

    async fn port(text: &'static str) -> Result<ServiceApply, ParseIntError> {
        Ok(configuration!(ServiceApply {
            metadata: { labels: { "port": async { text }.await } },
            spec: { ports: [{ port: async { text.parse::<i32>() }.await? }] },
        }))
    }
    // Spawned, since a reconcile must be `Send`.
    let service = tokio::spawn(port("80")).await.unwrap().unwrap();
    assert_eq!(json(&service)["spec"], json!({"ports": [{"port": 80}]}));
    assert!(port("http").await.is_err());
}

#[test]
fn the_expansion_shadows_none_of_the_users_variables() {
    let [__root, __struct, __list, __map, __key, __value] = ["a", "b", "c", "d", "e", "f"];
    macro_rules! forwarded {
        ($key:literal, $args:expr) => {
            configuration!(ContainerApply {
                args: [__root, __struct, __list],
                command: $args,
                resources: { limits: { $key: __map, (__key)?: Some(__value) } },
            })
        };
    }
    assert_eq!(
        json(&forwarded!("cpu", ["x"])),
        json!({"args": ["a", "b", "c"], "command": ["x"], "resources": {"limits": {"cpu": "d", "e": "f"}}})
    );
}

#[test]
fn every_shape_of_a_derived_field_can_be_set() {
    let gadget = configuration!(GadgetApply {
        spec: {
            type: Tier::Paid,
            ratio: 0.5,
            nickname: "g",
            storage: { gigabytes: 1 },
            range: { to: 9 },
            ports: [{ number: 80 }],
            volumes: { "data": { class_name: "fast" }, "empty": {}, "built": StorageApply::default() },
            source: SourceApply::Bucket(configuration!(StorageApply { gigabytes: 2 })),
            auth: Auth::Anonymous,
            tree: { left: { left: TreeApply::default().with_label("deep") }, others: [{}] },
            free: { "list": [1, 2.5, true, "text", { "a": {} }, []] },
            timeout: Duration::from_secs(5),
            window: Foreign { start: 1, end: 2 },
            common: { team: "shop" },
        },
    });
    let expected = json!({
        "kind": "paid", "ratio": 0.5, "nickname": "g", "storage": {"gigabytes": 1}, "range": {"to": 9},
        "ports": [{"number": 80}], "volumes": {"data": {"className": "fast"}, "empty": {}, "built": {}},
        "source": {"bucket": {"gigabytes": 2}}, "auth": {"method": "Anonymous"},
        "tree": {"left": {"left": {"label": "deep"}}, "others": [{}]},
        "free": {"list": [1, 2.5, true, "text", {"a": {}}, []]},
        "timeout": 5, "window": {"start": 1, "end": 2}, "team": "shop",
    });
    assert_eq!(json(&gadget)["spec"], expected);
    assert_eq!(gadget.kind.as_deref(), Some("Gadget"));
}

#[derive(ApplyConfiguration, Serialize)]
struct Rare {
    #[apply(as_is)]
    windows: Vec<Foreign>,
    #[apply(as_is)]
    by_name: Option<BTreeMap<String, Foreign>>,
    by_code: BTreeMap<u16, String>,
    cleared: Option<Option<Vec<u8>>>,
    #[serde(flatten)]
    common: Common,
    #[serde(flatten)]
    source: Source,
}

#[test]
fn foreign_lists_and_flattened_values_take_expressions() {
    let window = || Foreign { start: 1, end: 2 };
    let rare = configuration!(RareApply {
        windows: vec![window()],
        by_name: { "a": window() },
        by_code: { (404): "gone" },
        cleared: Some(vec![1]),
        common: CommonApply::default().with_priority(1),
        source: SourceApply::Inline("text".into()),
    });
    let expected = json!({
        "windows": [window()], "by_name": {"a": window()}, "by_code": {"404": "gone"}, "cleared": [1], "priority": 1, "inline": "text",
    });
    assert_eq!(json(&rare), expected);
}

#[test]
fn the_first_releases_generated_file_works() {
    let route = configuration!(RouteApply {
        spec: {
            type_: "Exact",
            bytes: 1,
            ratio: 2,
            port: 80,
            note: None,
            fallbacks: ["a", None],
            grid: [[1, 2], [], vec![3]],
            backends: [RouteSpecBackendsApply::default().with_name("a"), { name: "b" }],
            plugin: { name: "p", extra: { "depth": 3 } },
            template: { labels: "the field", metadata: { labels: { "the": "metadata" } }, extra: ([("a", true)]) },
        },
    });
    let expected = json!({
        "type": "Exact", "bytes": 1, "ratio": 2, "port": 80, "note": null, "fallbacks": ["a", null], "grid": [[1, 2], [], [3]],
        "backends": [{"name": "a"}, {"name": "b"}], "plugin": {"name": "p", "depth": 3},
        "template": {"labels": "the field", "metadata": {"labels": {"the": "metadata"}}, "a": true},
    });
    assert_eq!(json(&route)["spec"], expected);
}

#[test]
fn a_nullable_field_takes_a_literal_an_expression_or_null() {
    let literals = configuration!(DepotSpecApply {
        size: 1,
        spare: { count: 2 },
        limits: { "a": 1.5, "b": None },
        bays: [{ floor: 1 }],
        zones: [],
        racks: { "r": { slots: { "s": ["x"] } } },
    });
    let expected = json!({
        "size": 1, "spare": {"count": 2}, "limits": {"a": 1.5, "b": null}, "bays": [{"floor": 1}], "zones": [],
        "racks": {"r": {"slots": {"s": ["x"]}}},
    });
    assert_eq!(json(&literals), expected);
    assert_eq!(
        configuration!(DepotSpecApply {
            zones: vec![1, 1],
            limits: ([("a", 1)]),
            bays: Vec::<DepotSpecBaysApply>::new()
        }),
        DepotSpecApply::default()
            .with_zones([1])
            .with_limits([("a", 1)])
    );
    assert_eq!(
        json(&configuration!(DepotSpecApply {
            zones: None,
            spare: None
        })),
        json!({"zones": null, "spare": null})
    );
    assert_eq!(
        configuration!(RouteSpecApply {
            fallbacks: vec!["a"],
            note: "n"
        }),
        RouteSpecApply::default()
            .with_fallbacks(["a"])
            .with_note("n")
    );
}

#[test]
fn a_raw_extension_takes_literals_too() {
    let revision = configuration!(ControllerRevisionApply { data: { "spec": { "size": 1 } } });
    assert_eq!(json(&revision)["data"], json!({"spec": {"size": 1}}));
}

#[test]
fn hundreds_of_fields_need_no_higher_recursion_limit() {
    macro_rules! five_fields_for_each {
        ($($name:literal)*) => {
            configuration!(PodSpecApply {
                containers: [$({ name: stringify!($name), image: "i", tty: true, stdin: true, args: ["a"] }),*],
            })
        };
    }
    let pod = five_fields_for_each!(
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29
        30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59
    );
    assert_eq!(pod.containers.unwrap()[59].name.as_deref(), Some("59"));
}
