//! A round in which every child is settled, with the three children of the example's `Website`.

use std::sync::Arc;
use std::time::Duration;

use benches::table::within;
use benches::timing::{compare, task};
use benches::website::{Website, WebsiteApply};
use futures::{FutureExt, StreamExt};
use kube::runtime::controller::{Action, Controller};
use kube::{Api, CustomResourceExt};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{SecretApply, ServiceApply};
use kube_apply::prelude::*;
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, ApplyError, Children};

#[tokio::main(flavor = "current_thread")]
pub async fn run() {
    let cluster = FakeCluster::new();
    cluster.install(&Website::crd()).unwrap();
    let applier = Applier::new(cluster.client(), "operator").unwrap();
    let site = configuration!(WebsiteApply {
        metadata: { name: "shop" },
        spec: { image: "web:1", port: 8080 },
    });
    let site = applier.apply(&site).await.unwrap().object;
    let children = Children::new(applier)
        .kind::<SecretApply>()
        .kind::<DeploymentApply>()
        .kind::<ServiceApply>();
    let sites = Controller::new(Api::<Website>::all(cluster.client()), Default::default());
    let idle = async |_, _| Ok::<_, ApplyError>(Action::await_change());
    let retry = |_, _: &_, _| unreachable!();
    let controller = children.watch(sites).run(idle, retry, Arc::new(()));
    tokio::spawn(controller.for_each(async |_| {}));

    let (password, deployment, service) = (site.password(), site.deployment(), site.service(8080));
    let round = async || {
        let round = children.of(&site)?;
        let objects = (
            round.apply(&password).if_absent().await?.object,
            round.apply(&deployment).await?.object,
            round.apply(&service).await?.object,
        );
        round.prune().await?;
        Ok::<_, ApplyError>((objects, round.readiness().is_ready()))
    };
    round().await.unwrap();
    cluster.make_ready();
    tokio::time::sleep(Duration::from_millis(200)).await;
    let (objects, is_ready) = round().await.unwrap();
    assert!(is_ready);

    let requests = cluster.requests();
    let [ours, clones] = compare([
        task(|| round().now_or_never().unwrap().unwrap()),
        task(|| objects.clone()),
    ]);
    assert_eq!(cluster.requests().len(), requests.len());
    let measure = "a settled round, against clones of its three children";
    within(measure, ours, clones, Some(2.0));
}
