//! A round in which every child is settled.

use std::sync::Arc;
use std::time::Duration;

use benches::applied_by_owner;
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
use kube_apply::{Applier, ApplyError, Children, Round};

#[tokio::main(flavor = "current_thread")]
pub async fn run() {
    let measure = "a settled round of three Deployments, against clones of them";
    let [a, b, c] = ["a", "b", "c"].map(|name| applied_by_owner().with_name(name));
    compare_with_clones(measure, async |round| {
        let apply = async |child| Ok::<_, ApplyError>(round.apply(child).await?.object);
        Ok((apply(&a).await?, apply(&b).await?, apply(&c).await?))
    })
    .await;

    let site: Website = site().to_object().unwrap();
    let (password, deployment, service) = (site.password(), site.deployment(), site.service(8080));
    compare_with_clones(
        "the same with the example's three small children",
        async |round| {
            Ok((
                round.apply(&password).if_absent().await?.object,
                round.apply(&deployment).await?.object,
                round.apply(&service).await?.object,
            ))
        },
    )
    .await;
}

fn site() -> WebsiteApply {
    configuration!(WebsiteApply {
        metadata: { name: "shop" },
        spec: { image: "web:1", port: 8080 },
    })
}

async fn compare_with_clones<T: Clone>(
    measure: &str,
    apply: impl AsyncFn(&Round) -> Result<T, ApplyError>,
) {
    let cluster = FakeCluster::new();
    cluster.install(&Website::crd()).unwrap();
    let applier = Applier::new(cluster.client(), "operator").unwrap();
    let site = applier.apply(&site()).await.unwrap().object;
    let children = Children::new(applier)
        .kind::<SecretApply>()
        .kind::<DeploymentApply>()
        .kind::<ServiceApply>();
    // It only keeps the caches running.
    let sites = Controller::new(Api::<Website>::all(cluster.client()), Default::default());
    let idle = async |_, _| Ok::<_, ApplyError>(Action::await_change());
    let controller = children
        .watch(sites)
        .run(idle, |_, _, _| unreachable!(), Arc::new(()));
    tokio::spawn(controller.for_each(async |_| {}));

    let round = async || {
        let round = children.of(&site).unwrap();
        let objects = apply(&round).await.unwrap();
        round.prune().await.unwrap();
        (objects, round.readiness().is_ready())
    };
    round().await;
    cluster.make_ready();
    tokio::time::sleep(Duration::from_millis(200)).await;
    let (objects, is_ready) = round().await;
    assert!(is_ready);

    let requests = cluster.requests().len();
    let [ours, clones] = compare([
        task(|| round().now_or_never().unwrap()),
        task(|| objects.clone()),
    ]);
    assert_eq!(cluster.requests().len(), requests);
    within(measure, ours, clones, Some(2.0));
}
