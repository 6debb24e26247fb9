//! `Merge`, where no server can judge it.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::core::discovery::Scope;
use kube_apply::DynamicApply;
use kube_apply::api::core::v1::{ContainerApply, EnvVarApply, PodApply};
use kube_apply::prelude::*;
use samples::routes_example_com::v1::{RouteApply, RouteSpecApply};
use samples::shapes_example_com::v1::DepotSpecApply;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::gadget::*;
use crate::support::{json, parse};

fn merged<T: Merge + Serialize + DeserializeOwned>(base: Value, overlay: Value) -> Value {
    json(&parse::<T>(base).merge(parse(overlay)))
}

#[track_caller]
fn assert_replaced<T: Merge + Serialize + DeserializeOwned>(base: Value, overlay: Value) {
    assert_eq!(merged::<T>(base, overlay.clone()), overlay);
}

fn with_variables(names: impl IntoIterator<Item = impl ToString>) -> ContainerApply {
    let variables = names
        .into_iter()
        .map(|name| EnvVarApply::default().with_name(name.to_string()));
    ContainerApply::default().with_env(variables)
}

#[test]
fn a_new_item_can_come_before_an_old_one() {
    for (overlay, expected) in [("tqu", "ptqrsu"), ("svp", "qrsvp"), ("", "pqrs")] {
        let merged = with_variables("pqrs".chars()).merge(with_variables(overlay.chars()));
        assert_eq!(merged, with_variables(expected.chars()));
    }
}

#[test]
fn long_lists_merge() {
    let merged = with_variables(0..10_000).merge(with_variables(5_000..15_000));
    assert!(merged == with_variables(0..15_000));
}

#[test]
fn one_variant_merges_and_another_replaces() {
    let repo = json!({"source": {"gitRepo": {"cloneUrl": "u"}}});
    assert_eq!(
        merged::<GadgetSpecApply>(
            repo.clone(),
            json!({"source": {"gitRepo": {"revision": "r"}}})
        ),
        json!({"source": {"gitRepo": {"cloneUrl": "u", "revision": "r"}}})
    );
    assert_replaced::<GadgetSpecApply>(repo, json!({"source": {"bucket": {"gigabytes": 1}}}));
    assert_replaced::<GadgetSpecApply>(
        json!({"auth": {"method": "Token", "secret": "s"}, "target": {"host": "h"}, "kind": "paid"}),
        json!({"auth": {"method": "Anonymous"}, "target": {"ip": "i"}, "kind": "free-trial"}),
    );
}

#[derive(ApplyConfiguration, Serialize)]
struct Flattening {
    #[serde(flatten)]
    common: Option<Common>,
    #[serde(flatten)]
    source: Option<Source>,
    #[serde(flatten)]
    auth: Option<Auth>,
}

#[test]
fn flattened_fields_merge_as_if_they_were_nested() {
    let base = json!({"team": "a", "inline": "text", "method": "Token", "secret": "s"});
    assert_eq!(merged::<FlatteningApply>(base.clone(), json!({})), base);
    assert_eq!(
        merged::<FlatteningApply>(
            base,
            json!({"priority": 1, "bucket": {}, "method": "Anonymous"})
        ),
        json!({"team": "a", "priority": 1, "bucket": {}, "method": "Anonymous"})
    );
}

#[test]
fn a_list_is_keyed_where_its_builder_treats_it_so() {
    let spec = |name: &str| {
        let sidecar = json!({"env": [{"name": name}], "args": [name]});
        json!({"tags": ["both", name], "zones": [name], "args": [name], "sidecar": sidecar})
    };
    let sidecar = json!({"env": [{"name": "a"}, {"name": "b"}], "args": ["b"]});
    assert_eq!(
        merged::<GadgetSpecApply>(spec("a"), spec("b")),
        json!({"tags": ["both", "a", "b"], "zones": ["a", "b"], "args": ["b"], "sidecar": sidecar})
    );
}

#[derive(ApplyConfiguration)]
struct Choices<T: Ord> {
    chosen: BTreeSet<T>,
}

#[test]
fn a_set_of_a_generic_type_merges_by_union() {
    assert_eq!(
        merged::<ChoicesApply<u8>>(json!({"chosen": [1]}), json!({"chosen": [2]})),
        json!({"chosen": [1, 2]})
    );
}

#[derive(ApplyConfiguration)]
struct Unmarked {
    conditions: Vec<Condition>,
}

#[test]
fn conditions_merge_by_type_with_no_marker() {
    assert_eq!(
        merged::<UnmarkedApply>(
            json!({"conditions": [{"type": "A", "status": "True", "reason": "R"}, {"type": "B"}]}),
            json!({"conditions": [{"type": "A", "status": "False"}]}),
        ),
        json!({"conditions": [{"type": "A", "status": "False", "reason": "R"}, {"type": "B"}]})
    );
}

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
enum Place {
    Node {
        name: Option<String>,
        zone: Option<String>,
    },
}

#[derive(ApplyConfiguration)]
struct Atomics {
    places: BTreeMap<String, Place>,
    pin: Pin,
}

#[derive(ApplyConfiguration, Serialize)]
struct Pin {
    #[serde(flatten)]
    pinned: Option<Pinned>,
    note: String,
}

#[test]
fn an_atomic_value_is_replaced_whole() {
    assert_replaced::<GadgetSpecApply>(
        json!({"pinned": {"node": "n"}, "nodeLabels": {"a": "b"}}),
        json!({"pinned": {"weight": 2}, "nodeLabels": {}}),
    );
    assert_replaced::<AtomicsApply>(
        json!({"places": {"a": {"Node": {"name": "n"}}}, "pin": {"node": "n"}}),
        json!({"places": {"a": {"Node": {"zone": "z"}}}, "pin": {"note": "n"}}),
    );
}

#[test]
fn null_replaces_a_leaf_and_removes_no_child() {
    assert_replaced::<RouteSpecApply>(
        json!({"note": "n", "fallbacks": ["a"]}),
        json!({"note": null, "fallbacks": null}),
    );
    assert_replaced::<DepotSpecApply>(
        json!({"size": null, "spare": null}),
        json!({"size": 1, "spare": {"count": 1}}),
    );
    let base = json!({"size": null, "spare": {"count": 1}, "zones": [1]});
    assert_eq!(
        merged::<DepotSpecApply>(base.clone(), json!({"spare": null, "zones": null})),
        base
    );
}

#[test]
fn the_first_releases_generated_file_merges() {
    let base = json!({
        "backends": [{"name": "a", "share": 1}], "hosts": ["a"], "selector": {"a": "1"}, "grid": [[1]],
        "plugin": {"name": "p", "free": {"a": 1}}, "template": {"labels": "l", "metadata": {"finalizers": ["a"]}},
    });
    let overlay = json!({
        "backends": [{"name": "a", "protocol": "TCP"}, {"name": "a", "protocol": "UDP"}], "hosts": ["b"], "selector": {"b": "2"},
        "grid": [[2]], "plugin": {"free": {"b": 2}}, "template": {"metadata": {"finalizers": ["b"]}},
    });
    let expected = json!({
        "backends": [{"name": "a", "protocol": "TCP", "share": 1}, {"name": "a", "protocol": "UDP"}], "hosts": ["a", "b"],
        "selector": {"b": "2"}, "grid": [[2]], "plugin": {"name": "p", "free": {"a": 1, "b": 2}},
        "template": {"labels": "l", "metadata": {"finalizers": ["a", "b"]}},
    });
    assert_eq!(merged::<RouteSpecApply>(base, overlay), expected);
}

#[test]
fn a_dynamic_configuration_follows_the_schema_of_a_built_in_kind_only() {
    let manifest = |name: &str| json!({"metadata": {"finalizers": [name]}, "spec": {"containers": [{"name": name}], name: null}});
    let merge_as = |resource: kube::core::ApiResource| {
        let dynamic =
            |name| DynamicApply::new(resource.clone(), Scope::Namespaced, manifest(name)).unwrap();
        json(&dynamic("a").merge(dynamic("b")))
    };
    let pod = merge_as(PodApply::default().api_resource());
    assert_eq!(
        pod["spec"],
        json!({"containers": [{"name": "a"}, {"name": "b"}], "a": null, "b": null})
    );
    let route = merge_as(RouteApply::default().api_resource());
    assert_eq!(route["spec"]["containers"], json!([{"name": "b"}]));
    assert_eq!(route["metadata"]["finalizers"], json!(["a", "b"]));
}

#[test]
fn a_null_in_free_form_json_is_a_value() {
    #[derive(ApplyConfiguration)]
    struct Chart {
        values: Value,
    }
    let chart = |values| ChartApply { values };
    let null = chart(Some(Value::Null));
    assert_eq!(chart(Some(json!(1))).merge(null.clone()), null);
    assert_eq!(null.clone().merge(chart(None)), null);
    assert_eq!(chart(None).merge(null.clone()), null);
}
