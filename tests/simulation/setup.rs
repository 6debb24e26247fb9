//! What a simulation compares, and what it makes of steps and settings that are unusual or wrong.

use std::cell::Cell;
use std::future::pending;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::Service;
use kube::runtime::wait::await_condition;
use kube::runtime::{WatchStreamExt, reflector, watcher};
use kube::{Api, Client, ResourceExt};
use kube_apply::testing::{FailureKind, FakeCluster, Simulation};
use serde_json::{Value, json};

use crate::planted::*;

/// Keeps trying to put what `data` gives into the parent.
async fn writer(client: Client, data: impl AsyncFn(&Client) -> kube::Result<Value>) {
    let write = async || {
        edit(
            &parents(client.clone()),
            "shop",
            json!({"data": data(&client).await?}),
        )
        .await
    };
    while write().await.is_err() {}
    pending().await
}

async fn shop(cluster: FakeCluster) -> Done {
    create_parent(&cluster, "shop").await
}

#[test]
fn what_the_server_chooses_is_not_compared() {
    let copy = async |client: &Client| {
        let services = Api::<Service>::default_namespaced(client.clone());
        // Each try makes the Service again, and so gets another uid, address and version.
        let spec = json!({"metadata": {"name": "web"}, "spec": {"type": "NodePort", "ports": [{"port": 80}]}});
        if services.get_opt("web").await?.is_some() {
            services.delete("web", &Default::default()).await?;
        }
        let service = services
            .create(&Default::default(), &serde_json::from_value(spec).unwrap())
            .await?;
        let (version, uid) = (service.resource_version(), service.uid().unwrap());
        Ok(
            json!({"version": version, "uid": &uid[..8], "address": service.spec.unwrap().cluster_ip}),
        )
    };
    let simulation = Simulation::new(|client| writer(client, copy)).step(async |cluster| {
        let services = Api::<Service>::default_namespaced(cluster.client());
        let spec = json!({"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}});
        services
            .create(&Default::default(), &serde_json::from_value(spec)?)
            .await?;
        shop(cluster).await
    });
    assert!(simulation.check().unwrap().runs() > 10);
}

#[test]
fn a_difference_names_its_path_which_can_be_ignored() {
    let simulation = || {
        let counting = |client| {
            let tries = Cell::new(0);
            writer(client, async move |_| {
                Ok(json!({"tries": tries.replace(1).to_string()}))
            })
        };
        Simulation::new(counting).step(shop)
    };
    let failure = simulation().check().unwrap_err().to_string();
    let line = r#"~ ConfigMap default/shop: .data.tries should be "0", but is "1""#;
    assert!(failure.contains(line), "{failure}");
    for path in [".data.tries", ".data", "data"] {
        simulation().ignore(path).check().unwrap();
    }
    assert!(simulation().ignore(".data.tri").check().is_err());
}

#[test]
fn a_difference_in_a_secret_shows_no_value() {
    let controller = async |client: Client| {
        let api = secrets(client);
        for password in ["first", "second"] {
            let secret =
                json!({"metadata": {"name": "shop"}, "stringData": {"password": password}});
            if api
                .create(
                    &Default::default(),
                    &serde_json::from_value(secret).unwrap(),
                )
                .await
                .is_ok()
            {
                break;
            }
        }
        pending::<()>().await;
    };
    let failure = Simulation::new(controller).check().unwrap_err().to_string();
    let line = r#".data.password should be "***", but is "***""#;
    assert!(failure.contains(line), "{failure}");
}

#[test]
fn a_controller_that_gives_up_is_started_again() {
    let controller = async |client: Client| -> kube::Result<()> {
        edit(&parents(client), "shop", json!({"data": {"a": "b"}})).await?;
        pending().await
    };
    assert!(
        Simulation::new(controller)
            .step(shop)
            .check()
            .unwrap()
            .runs()
            > 2
    );
}

#[test]
fn a_timer_that_writes_needs_a_shorter_idle_time() {
    let controller = async |client: Client| {
        loop {
            let written = edit(
                &parents(client.clone()),
                "shop",
                json!({"data": {"a": "b"}}),
            )
            .await;
            tokio::time::sleep(Duration::from_secs(if written.is_ok() { 300 } else { 1 })).await;
        }
    };
    let simulation = || Simulation::new(controller).step(shop).max_writes(20);
    let failure = simulation().check().unwrap_err();
    assert!(failure.to_string().contains(".idle_after(..)"), "{failure}");
    simulation()
        .idle_after(Duration::from_secs(60))
        .check()
        .unwrap();
}

#[test]
fn a_step_can_wait_for_the_controller_and_one_that_comes_too_early_is_passed_over() {
    let report = with_a_parent(Bug::None)
        .step(async |cluster| {
            secrets(cluster.client())
                .delete("shop", &Default::default())
                .await?;
            create_parent(&cluster, "blog").await?;
            await_condition(secrets(cluster.client()), "blog", |it: Option<&_>| {
                it.is_some()
            })
            .await?;
            Ok(())
        })
        .check()
        .unwrap();
    assert!(
        report.to_string().contains("a step came too early"),
        "{report}"
    );
}

#[test]
fn a_step_that_fails_panics_or_hangs_is_named() {
    for (simulation, words) in [
        (
            with_a_parent(Bug::None).step(async |_| Err("no luck".into())),
            "no luck",
        ),
        (
            with_a_parent(Bug::None).step(async |_| panic!("bad luck")),
            "bad luck",
        ),
        (
            Simulation::new(|_| pending::<()>())
                .step(shop)
                .step(async |_| pending().await),
            "a simulated day",
        ),
    ] {
        let failure = simulation.check().unwrap_err();
        let text = failure.to_string();
        assert_eq!(failure.kind(), FailureKind::Step);
        assert!(
            text.contains("step 2 failed") && text.contains(words),
            "{text}"
        );
    }
}

#[test]
fn a_run_that_does_not_exist_is_an_error() {
    let failure = with_a_parent(Bug::None)
        .only("crash at GET /nowhere #1")
        .check()
        .unwrap_err();
    assert!(
        failure.to_string().contains("had no such request"),
        "{failure}"
    );
}

#[tokio::test]
async fn a_check_in_an_async_test_says_what_to_do() {
    let failure = with_a_parent(Bug::None).check().unwrap_err();
    assert!(
        failure.to_string().contains("that is not async"),
        "{failure}"
    );
}

#[test]
fn a_controller_that_retries_until_its_cache_catches_up_settles() {
    let controller = async |client: Client| {
        let api = parents(client);
        let (cache, writer) = reflector::store();
        let events = watcher(api.clone(), Default::default()).default_backoff();
        tokio::spawn(events.reflect(writer).for_each(async |_| {}));
        loop {
            for cached in cache.state().iter().filter(|it| it.data.is_none()) {
                let patch = json!({"metadata": {"resourceVersion": cached.resource_version()}, "data": {"a": "b"}});
                let _ = edit(&api, &cached.name_any(), patch).await;
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    };
    let run = "stale at PATCH /api/v1/namespaces/default/configmaps/shop #1";
    Simulation::new(controller)
        .step(shop)
        .only(run)
        .check()
        .unwrap();
}
