//! An apply that `if_changed` skips.

use std::hint::black_box;

use benches::table::within;
use benches::timing::{compare, task};
use benches::{applied_by_owner, deployment};
use futures::FutureExt;
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, Outcome};

#[tokio::main(flavor = "current_thread")]
pub async fn run() {
    let applier = Applier::new(FakeCluster::new().client(), "owner").unwrap();
    let wanted = applied_by_owner();
    let live = deployment();
    let skip = || {
        let apply = applier.apply(black_box(&wanted)).if_changed(Some(&live));
        let applied = apply.into_future().now_or_never().unwrap().unwrap();
        assert_eq!(applied.outcome, Outcome::Skipped);
        applied
    };
    assert_eq!(skip().object, live);
    let [ours, clone] = compare([task(skip), task(|| live.clone())]);
    within(
        "`if_changed` skipping, against a clone of the live object",
        ours,
        clone,
        Some(1.5),
    );
}
