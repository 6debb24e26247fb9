//! Selecting objects by their fields.

use serde_json::{Value, json};
use testbed::Cluster;

use super::agree_about;
use super::things::Things;
use crate::wire::{Pair, Step};

fn names(list: &Value) -> Value {
    let items = list["items"].as_array().into_iter().flatten();
    items.map(|item| item["metadata"]["name"].clone()).collect()
}

#[tokio::test]
async fn built_in_kinds_have_their_own_labels() {
    let real = Cluster::new().await;
    let mut pair = Pair::new(&real, None).await;
    let namespace = &real.namespace;
    let pod = json!({"containers": [{"name": "x", "image": "x"}], "nodeName": "n", "restartPolicy": "Never"});
    let kinds = [
        (
            "api/v1",
            "pods",
            json!({"spec": pod}),
            "spec.nodeName=n spec.host=n spec.hostNetwork=false spec.restartPolicy=Never status.podIP= status.podIPs=",
        ),
        ("api/v1", "secrets", json!({"type": "a"}), "type=a"),
        (
            "api/v1",
            "services",
            json!({"spec": {"type": "ClusterIP", "clusterIP": "None"}}),
            "spec.type=ClusterIP spec.clusterIP=None",
        ),
        (
            "api/v1",
            "events",
            json!({"involvedObject": {"kind": "Pod", "namespace": namespace}, "reason": "r", "reportingComponent": "c"}),
            "involvedObject.kind=Pod involvedObject.uid= reason=r source=c reportingComponent=c",
        ),
        (
            "api/v1",
            "replicationcontrollers",
            json!({"spec": {"selector": {"a": "b"}, "template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": pod["containers"]}}}}),
            "status.replicas=0",
        ),
        (
            "apis/batch/v1",
            "jobs",
            json!({"spec": {"template": {"spec": pod}}}),
            "status.successful=0",
        ),
    ];
    let mut steps = Vec::new();
    for (prefix, plural, mut object, selectors) in kinds {
        let all = format!("/{prefix}/namespaces/{namespace}/{plural}");
        object["metadata"] = json!({"name": "x"});
        steps.push((201, Step::post(&all, object)));
        for selector in selectors.split(' ') {
            for selector in [selector, &selector.replace('=', "!=")] {
                steps.push((200, Step::get(format!("{all}?fieldSelector={selector}"))));
            }
        }
        steps.push((
            400,
            Step::get(format!("{all}?fieldSelector=spec.unknown=x")),
        ));
    }
    for (code, all, label) in [
        (200, "api/v1/nodes", "spec.unschedulable"),
        (400, "api/v1/nodes", "metadata.namespace"),
        (200, "api/v1/namespaces", "status.phase"),
        (200, "api/v1/persistentvolumes", "metadata.namespace"),
        (400, "apis/apps/v1/replicasets", "status.replicas"),
        (
            200,
            "apis/certificates.k8s.io/v1/certificatesigningrequests",
            "spec.signerName",
        ),
    ] {
        steps.push((
            code,
            Step::get(format!("/{all}?fieldSelector={label}=none")),
        ));
    }
    agree_about(&mut pair, steps, names).await;
}

#[tokio::test]
async fn a_custom_resource_has_only_the_labels_that_it_declares() {
    let mut things = Things::new(json!({"color": {"type": "string"}})).await;
    let steps = [
        (200, "spec.size=1"),
        (400, "spec.color=red"),
        (400, "spec.color=red&watch=true"),
    ];
    let steps = steps.map(|(code, selector)| {
        (
            code,
            Step::get(things.path("v1", &format!("?fieldSelector={selector}"))),
        )
    });
    agree_about(&mut things.pair, steps, names).await;
}
