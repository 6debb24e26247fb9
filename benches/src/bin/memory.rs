//! What an applier asks for and keeps, with very many settled objects.
//!
//! This is a program of its own, since counting allocations would slow the others down.

use std::alloc::System;

use benches::table::count;
use k8s_openapi::api::core::v1::ConfigMap;
use kube_apply::api::core::v1::ConfigMapApply;
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, Outcome};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use testbed::Proxy;

const OBJECTS: usize = 200_000;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let proxy = Proxy::counting(&FakeCluster::new().client());
    let new_applier = || Applier::new(proxy.client.clone(), "owner").unwrap();
    let applier = new_applier();
    let mut objects = Vec::new();
    for index in 0..OBJECTS {
        let applied = applier.apply(&wanted(index)).await.unwrap();
        assert_eq!(applied.outcome, Outcome::Created);
        objects.push(applied.object);
    }
    let to_create = proxy.take().len();
    assert!(to_create >= OBJECTS);
    let to_create = format!("{to_create} to create them");

    apply_if_changed(&applier, &objects).await;
    count(
        "200,000 settled objects, applied again",
        proxy.take().len(),
        "requests",
        &to_create,
        0,
    );
    apply_if_changed(&new_applier(), &objects).await;
    count(
        "the same, after a restart",
        proxy.take().len(),
        "requests",
        &to_create,
        0,
    );

    let region = Region::new(ALLOCATOR);
    drop(applier);
    let bytes_each = region.change().bytes_deallocated / OBJECTS;
    assert!(
        bytes_each > 0,
        "something else still holds the applier's memory"
    );
    count(
        "what the applier keeps for each of them",
        bytes_each,
        "bytes",
        "",
        200,
    );
}

fn wanted(index: usize) -> ConfigMapApply {
    ConfigMapApply::new(format!("settings-{index}"), "default").with_data([("mode", "fast")])
}

async fn apply_if_changed(applier: &Applier, objects: &[ConfigMap]) {
    for (index, live) in objects.iter().enumerate() {
        let applied = applier.apply(&wanted(index)).if_changed(Some(live)).await;
        assert_eq!(applied.unwrap().object, *live);
    }
}
