//! What is measured against a real server.

use std::time::{Duration, Instant};

use futures::StreamExt;
use kube::api::{ListParams, Patch, PatchParams};
use kube::{CustomResourceExt, ResourceExt};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, Outcome};
use serde_json::json;
use testbed::{Cluster, Proxy};

use crate::timing::{faster, median, verdict};
use website::{Website, WebsiteApply, WebsiteSpecApply};

#[path = "../../examples/operator/controller.rs"]
mod controller;
#[path = "../../examples/operator/website.rs"]
mod website;

const WEBSITES: usize = 1_000;

#[tokio::main]
pub async fn run() {
    skipping().await;
    settled_operator().await;
}

async fn skipping() {
    let cluster = Cluster::new().await;
    let applier = Applier::new(cluster.client.clone(), "owner").unwrap();
    let mut wanted = DeploymentApply::extract(&crate::extraction::deployment(), "owner")
        .unwrap()
        .with_namespace(&cluster.namespace);
    wanted.metadata_mut().uid = None;
    let live = applier.apply(&wanted).await.unwrap().object;

    let (mut skips, mut requests) = (Vec::new(), Vec::new());
    for _ in 0..41 {
        for (live, outcome, runs, samples) in [
            (Some(&live), Outcome::Skipped, 100, &mut skips),
            (None, Outcome::Applied, 5, &mut requests),
        ] {
            let started = Instant::now();
            for _ in 0..runs {
                assert_eq!(
                    applier
                        .apply(&wanted)
                        .if_changed(live)
                        .await
                        .unwrap()
                        .outcome,
                    outcome
                );
            }
            samples.push(started.elapsed().as_secs_f64() * 1e6 / f64::from(runs));
        }
    }
    faster(
        "`if_changed` skipping, against the request on loopback",
        median(skips),
        median(requests),
        Some(50.0),
    );
}

/// The writes until there has been none for three seconds.
async fn writes_until_quiet(proxy: &Proxy) -> usize {
    let mut total = 0;
    for _ in 0..200 {
        tokio::time::sleep(Duration::from_secs(3)).await;
        match proxy.take().iter().filter(|seen| seen.is_write()).count() {
            0 => break,
            writes => total += writes,
        }
    }
    total
}

async fn settled_operator() {
    let cluster = Cluster::new().await;
    cluster.install(&Website::crd()).await;
    let (user, websites) = (
        &Applier::new(cluster.client.clone(), "user").unwrap(),
        &cluster.api::<Website>(),
    );
    let for_each = || futures::stream::iter((0..WEBSITES).map(|index| format!("site-{index}")));
    let create = async |name: String| {
        let spec = WebsiteSpecApply::default()
            .with_image("web:1")
            .with_port(8080);
        user.apply(&WebsiteApply::default().with_name(name).with_spec(spec))
            .await
            .unwrap();
    };
    for_each().for_each_concurrent(8, create).await;

    let proxy = Proxy::counting(&cluster.client);
    let operator = tokio::spawn(controller::run(proxy.client.clone()));
    let to_converge = writes_until_quiet(&proxy).await;
    let converged = websites.list(&ListParams::default()).await.unwrap();
    assert_eq!(
        converged
            .iter()
            .filter(|website| website.status.is_some() && !website.finalizers().is_empty())
            .count(),
        WEBSITES
    );

    let touch = Patch::Merge(json!({"metadata": {"annotations": {"causes": "a reconcile"}}}));
    for_each()
        .for_each_concurrent(8, async |name| {
            drop(
                websites
                    .patch(&name, &PatchParams::default(), &touch)
                    .await
                    .unwrap(),
            )
        })
        .await;
    let when_settled = writes_until_quiet(&proxy).await;
    operator.abort();
    let _restarted = tokio::spawn(controller::run(proxy.client.clone()));
    let after_restart = writes_until_quiet(&proxy).await;
    for (measure, writes) in [
        ("reconciled again", when_settled),
        ("after a restart", after_restart),
    ] {
        let target = verdict("no writes".to_owned(), writes == 0);
        println!(
            "| the operator with 1,000 settled objects, {measure} | {writes} writes | {to_converge} to converge | | {target} |"
        );
    }
}
