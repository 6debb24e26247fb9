//! `base.merge(overlay)` holds what a real server holds after one manager applied `base` and another forced `overlay`.

use kube::CustomResourceExt;
use kube_apply::api::core::v1::PodTemplateApply;
use kube_apply::prelude::*;
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::strategy::ValueTree;
use serde_json::{Value, json};
use testbed::Cluster;

use crate::support::gadget::{self, Gadget, GadgetApply};
use crate::support::{json, parse, seeded};

const PAIRS: usize = 40;

/// The server fills in defaults, so the merged configuration is created there too, and the two objects are compared.
async fn judge<A: Extract + Merge>(cluster: &Cluster, manifests: impl Strategy<Value = Value>) {
    let mut runner = seeded(1);
    for pair in 0..PAIRS {
        let [base, overlay] =
            [(); 2].map(|()| parse::<A>(manifests.new_tree(&mut runner).unwrap().current()));
        let name = format!("both-{pair}");
        force(cluster, "base", &name, &base).await;
        let expected = force(cluster, "overlay", &name, &overlay).await;
        let merged = base.clone().merge(overlay.clone());
        let actual = force(cluster, "base", &format!("merged-{pair}"), &merged).await;
        assert_eq!(
            actual,
            expected,
            "\nbase: {}\noverlay: {}",
            json(&base),
            json(&overlay)
        );
    }
}

/// The object's content after the apply.
async fn force<A: Extract>(
    cluster: &Cluster,
    manager: &str,
    name: &str,
    configuration: &A,
) -> Value {
    let api = cluster.dynamic_api(&configuration.api_resource());
    let params = kube::api::PatchParams::apply(manager).force();
    let patch = kube::api::Patch::Apply(configuration.clone().with_name(name));
    let object = api.patch(name, &params, &patch).await.unwrap();
    json!([
        object.metadata.labels,
        object.metadata.finalizers,
        object.data
    ])
}

/// Some of the items, in any order.
fn some_of(items: Vec<Value>) -> impl Strategy<Value = Vec<Value>> {
    let count = items.len();
    subsequence(items, 0..=count).prop_shuffle()
}

fn joined(start: Value, parts: Vec<Value>) -> Value {
    parts.iter().fold(start, |mut all, part| {
        gadget::merge(&mut all, part);
        all
    })
}

fn container(name: &'static str) -> impl Strategy<Value = Value> {
    (1..4_u8).prop_flat_map(move |number| {
        let text = number.to_string();
        let mut parts = vec![
            json!({"args": vec![&text; number.into()]}),
            json!({"ports": [{"containerPort": 80, "name": format!("http{number}")}]}),
            json!({"ports": [{"containerPort": 80, "protocol": "UDP"}]}),
            json!({"ports": [{"containerPort": 81, "protocol": "TCP"}]}),
            json!({"resources": {"limits": {"cpu": text}}}),
            json!({"resources": {"limits": {"memory": text}}}),
            json!({"securityContext": {"runAsUser": number}}),
            json!({"securityContext": {"capabilities": {"add": [text]}}}),
        ];
        parts.extend(
            ["A", "B", "C", "D", "E"].map(|name| json!({"env": [{"name": name, "value": text}]})),
        );
        some_of(parts).prop_map(move |parts| joined(json!({"name": name, "image": text}), parts))
    })
}

fn pod_template() -> impl Strategy<Value = Value> {
    let containers = ["a", "b", "c", "d"]
        .map(container)
        .prop_flat_map(|all| subsequence(all.to_vec(), 1..=4).prop_shuffle());
    let parts = prop::sample::select(vec!["x", "y"]).prop_flat_map(|text| {
        some_of(vec![
            json!({"metadata": {"labels": {text: "1", "both": text}}}),
            json!({"spec": {"nodeSelector": {text: "1"}}}),
            json!({"spec": {"tolerations": [{"key": text}]}}),
            json!({"spec": {"imagePullSecrets": [{"name": text}]}}),
            json!({"spec": {"imagePullSecrets": [{"name": "both"}]}}),
            json!({"spec": {"volumes": [{"name": "cache", "emptyDir": {}}]}}),
            json!({"spec": {"volumes": [{"name": "settings", "configMap": {"name": text}}]}}),
        ])
    });
    let finalizers = some_of(["a.io/a", "a.io/b", "a.io/c"].map(Value::from).to_vec());
    (containers, parts, finalizers).prop_map(|(containers, parts, finalizers)| {
        json!({"metadata": {"finalizers": finalizers}, "template": joined(json!({"spec": {"containers": containers}}), parts)})
    })
}

fn gadget() -> impl Strategy<Value = Value> {
    (0..6_u8).prop_flat_map(|choice| {
        let mut parts = gadget::spec_parts(choice);
        // Here `merge` follows the builders, which know more than the CRD says.
        parts.retain(|part| {
            ["zones", "sidecar", "selector"]
                .iter()
                .all(|name| part.get(name).is_none())
        });
        parts
            .extend((1..4).map(
                |number| json!({"ports": [{"number": number}], "tags": [number.to_string()]}),
            ));
        some_of(parts).prop_map(|parts| json!({"spec": joined(json!({}), parts)}))
    })
}

#[tokio::test]
async fn pod_templates_merge_as_in_the_server() {
    judge::<PodTemplateApply>(&Cluster::new().await, pod_template()).await;
}

#[tokio::test]
async fn custom_resources_merge_as_in_the_server() {
    let cluster = Cluster::new().await;
    cluster.install(&Gadget::crd()).await;
    judge::<GadgetApply>(&cluster, gadget()).await;
}
