//! The example operator, running.

use std::time::Duration;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Secret, Service};

use kube::{Client, CustomResourceExt, ResourceExt};
use kube_apply::ApplyError;
use kube_apply::api::apps::v1::DeploymentApply;
use serde_json::{Value, json};
use testbed::{Fault, Proxy, eventually};
use tokio::task::JoinSet;

use crate::fixtures::*;
use website::{Website, WebsiteApply};

#[path = "../../examples/operator/controller.rs"]
mod controller;
#[path = "../../examples/operator/website.rs"]
mod website;

/// Dropping the result kills the operator.
fn start(client: &Client) -> JoinSet<Result<(), ApplyError>> {
    JoinSet::from_iter([controller::run(client.clone())])
}

async fn with_a_website() -> Setup {
    let setup = Setup::new().await;
    setup.cluster.install(&Website::crd()).await;
    let spec = json!({"image": "web:1", "port": 8080, "template": {"spec": {"containers": [{"name": "web", "stdin": true}]}}});
    setup
        .applier("user")
        .apply(&web::<WebsiteApply>(json!({"spec": spec})))
        .await
        .unwrap();
    setup
}

async fn until<K: Namespaced + serde::Serialize>(setup: &Setup, pointer: &str, expected: Value) {
    let holds = async || {
        (json!(setup.cluster.api::<K>().get_opt("web").await.unwrap()).pointer(pointer)
            == Some(&expected))
        .then_some(())
    };
    eventually(&format!("{pointer} is {expected}"), holds).await;
}

async fn until_converged(setup: &Setup, image: &str) {
    until::<Secret>(
        setup,
        "/metadata/labels/kube-apply~1manager",
        json!("website-controller"),
    )
    .await;
    until::<Deployment>(
        setup,
        "/spec/template/spec/containers/0/image",
        json!(image),
    )
    .await;
    until::<Service>(setup, "/spec/ports/0/targetPort", json!(8080)).await;
    until::<Website>(
        setup,
        "/status/conditions/0/observedGeneration",
        json!(setup.get::<Website>().await.metadata.generation),
    )
    .await;
}

async fn requests_within_a_second(proxy: &Proxy) -> usize {
    tokio::time::sleep(Duration::from_secs(1)).await;
    proxy.take().len()
}

#[tokio::test]
async fn it_converges_then_writes_nothing_and_repairs_drift() {
    let setup = with_a_website().await;
    let _operator = start(&setup.proxy.client);
    until_converged(&setup, "web:1").await;
    eventually("it is quiet", async || {
        (requests_within_a_second(&setup.proxy).await == 0).then_some(())
    })
    .await;
    let touch = json!({"metadata": {"annotations": {"causes": "a reconcile"}}});
    setup.update::<Website>(touch.clone()).await;
    setup.update::<Deployment>(touch).await;
    setup
        .applier("autoscaler")
        .apply_scale(&web::<DeploymentApply>(json!({})), 5)
        .force(true)
        .await
        .unwrap();
    assert_eq!(requests_within_a_second(&setup.proxy).await, 0);

    setup
        .update::<Deployment>(
            json!({"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "drift"}]}}}}),
        )
        .await;
    setup.delete::<Service>().await;
    let password = setup
        .update::<Secret>(json!({"metadata": {"labels": null}}))
        .await
        .data;
    until_converged(&setup, "web:1").await;
    setup
        .update::<Website>(json!({"spec": {"image": "web:2"}}))
        .await;
    until_converged(&setup, "web:2").await;
    assert_eq!(
        setup.get::<Deployment>().await.spec.unwrap().replicas,
        Some(5)
    );

    assert_eq!(setup.get::<Secret>().await.data, password);
    until::<Deployment>(
        &setup,
        "/spec/template/spec/containers/0/stdin",
        json!(true),
    )
    .await;

    let generation = setup.get::<Deployment>().await.metadata.generation;
    for (updated, is_ready) in [(5, "True"), (4, "False")] {
        let status = json!({"observedGeneration": generation, "replicas": 5, "readyReplicas": 5, "availableReplicas": 5, "updatedReplicas": updated});
        setup
            .applier("kubelet")
            .apply_status(&web::<DeploymentApply>(json!({"status": status})))
            .await
            .unwrap();
        until::<Website>(&setup, "/status/conditions/0/status", json!(is_ready)).await;
    }
    setup
        .update::<Website>(json!({"spec": {"port": null}}))
        .await;
    eventually("the Service is pruned", async || {
        (!setup.exists::<Service>().await).then_some(())
    })
    .await;
}

#[tokio::test]
async fn killed_at_any_write_and_restarted_it_converges() {
    for write in 1..=4 {
        let setup = with_a_website().await;
        let (reached, is_reached) = std::sync::mpsc::channel();
        let proxy = Proxy::new(&setup.cluster.client, move |seen| {
            let is_fatal = seen.last()?.is_write()
                && seen.iter().filter(|seen| seen.is_write()).count() == write;
            is_fatal.then(|| reached.send(()).map(|()| Fault::HangAfter).unwrap())
        });
        let operator = start(&proxy.client);
        eventually("the write is on its way", async || {
            is_reached.try_recv().ok()
        })
        .await;
        drop(operator);

        let _restarted = start(&setup.cluster.client);
        until_converged(&setup, "web:1").await;
        assert_eq!(
            setup.get::<Deployment>().await.owner_references()[0].uid,
            setup.get::<Website>().await.uid().unwrap()
        );
    }
}
