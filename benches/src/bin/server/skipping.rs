//! An apply that `if_changed` skips, beside the request that it saves.

use benches::applied_by_owner;
use benches::table::{faster, within};
use benches::timing::{compare, task};
use futures::FutureExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::{Applier, Outcome};
use testbed::Cluster;
use tokio::runtime::Runtime;

pub fn run(runtime: &Runtime) {
    let cluster = runtime.block_on(Cluster::new());
    let new_applier = || Applier::new(cluster.client.clone(), "owner").unwrap();
    let applier = new_applier();
    let expect =
        |outcome, applier: &Applier, wanted: &DeploymentApply, live: Option<&Deployment>| {
            let apply = applier.apply(wanted).if_changed(live);
            let applied = runtime.block_on(apply.into_future()).unwrap();
            assert_eq!(applied.outcome, outcome);
            applied.object
        };

    let wanted = applied_by_owner();
    let live = expect(Outcome::Created, &applier, &wanted, None);
    let [skip, request] = compare([
        task(|| expect(Outcome::Skipped, &applier, &wanted, Some(&live))),
        task(|| expect(Outcome::Applied, &applier, &wanted, None)),
    ]);
    faster(
        "`if_changed` skipping, against the request on loopback",
        skip,
        request,
        Some(50.0),
    );

    let wanted = with_rewritten_value(wanted);
    expect(Outcome::Applied, &applier, &wanted, None);
    let live = expect(Outcome::Applied, &applier, &wanted, None);
    // Only an applier that remembers the answer can skip this one.
    expect(Outcome::Applied, &new_applier(), &wanted, Some(&live));
    // As in the `library` part, so that entering the runtime is not timed.
    let skip = || {
        let apply = applier.apply(&wanted).if_changed(Some(&live));
        let applied = apply.into_future().now_or_never().unwrap().unwrap();
        assert_eq!(applied.outcome, Outcome::Skipped);
        applied
    };
    let [skip, clone] = compare([task(skip), task(|| live.clone())]);
    within(
        "skipping where the server rewrote a value, against a clone",
        skip,
        clone,
        Some(1.5),
    );
}

/// The server stores `1000m` as `1`.
fn with_rewritten_value(mut deployment: DeploymentApply) -> DeploymentApply {
    let pod = deployment.spec_mut().template_mut().spec_mut();
    let limits = pod.containers_mut()[0].resources_mut().limits_mut();
    limits.insert("cpu".to_owned(), Quantity("1000m".to_owned()));
    deployment
}
