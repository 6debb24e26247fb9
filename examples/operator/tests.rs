//! The reconcile, on a fake server: no process, no port, and milliseconds for each test.

use std::error::Error;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Secret, Service};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::api::Patch;
use kube::{Api, CustomResourceExt};
use kube_apply::prelude::*;
use kube_apply::testing::{Failure, FakeCluster, Simulation};
use kube_apply::{Applier, ApplyError};
use serde_json::{Value, json};

use super::controller::{self, Context, reconcile};
use super::website::{ServiceMonitor, Website, WebsiteApply};

/// The CRD without the schema of the pod template, which kube takes a quarter of a second to derive
/// in a debug build.
static CRD: LazyLock<CustomResourceDefinition> =
    LazyLock::new(|| serde_json::from_str(include_str!("test-crd.json")).unwrap());

struct World {
    cluster: FakeCluster,
    context: Arc<Context>,
}

impl World {
    async fn with_a_website() -> Self {
        let cluster = FakeCluster::new();
        cluster.install(&CRD).unwrap();
        let context = Context::new(cluster.client()).unwrap();
        set_port(&cluster, Some(8080)).await.unwrap();
        Self { cluster, context }
    }

    fn api<K>(&self) -> Api<K>
    where
        K: kube::Resource<DynamicType = (), Scope = kube::core::NamespaceResourceScope>,
    {
        Api::default_namespaced(self.cluster.client())
    }

    async fn reconcile(&self) -> Result<(), ApplyError> {
        let site = self.api().get("shop").await.unwrap();
        reconcile(Arc::new(site), self.context.clone())
            .await
            .map(drop)
    }

    async fn image(&self) -> Value {
        let web: Deployment = self.api().get("shop").await.unwrap();
        json!(web)["spec"]["template"]["spec"]["containers"][0]["image"].take()
    }

    async fn that_is_ready() -> Self {
        let world = Self::with_a_website().await;
        world.reconcile().await.unwrap();
        world.cluster.make_ready();
        world.reconcile().await.unwrap();
        world
    }

    async fn ready(&self) -> Condition {
        let site: Website = self.api().get("shop").await.unwrap();
        site.status.unwrap().conditions.remove(0)
    }

    async fn has_service(&self) -> bool {
        self.api::<Service>()
            .get_opt("shop")
            .await
            .unwrap()
            .is_some()
    }
}

async fn set_port(cluster: &FakeCluster, port: Option<i32>) -> Result<(), Box<dyn Error>> {
    let site = configuration!(WebsiteApply {
        metadata: { name: "shop" },
        spec: { image: "web:1", port?: port },
    });
    Applier::new(cluster.client(), "user")?.apply(&site).await?;
    Ok(())
}

/// With the clock paused, this ends as soon as the controller has nothing to do.
async fn an_hour() {
    tokio::time::sleep(Duration::from_secs(3600)).await;
}

#[tokio::test]
async fn it_gets_its_service_and_is_ready_only_once_the_rollout_is_done() {
    let world = World::with_a_website().await;
    world.reconcile().await.unwrap();
    assert_eq!(world.image().await, "web:1");
    assert!(!world.has_service().await);
    assert_eq!(world.ready().await.status, "False");

    world.cluster.make_ready();
    world.reconcile().await.unwrap();
    assert!(world.has_service().await);
    assert_eq!(world.ready().await.status, "True");
}

#[tokio::test]
async fn a_refused_change_makes_it_unready_and_says_why() {
    let world = World::that_is_ready().await;
    set_port(&world.cluster, Some(8081)).await.unwrap();
    world
        .cluster
        .fail_next(|request| request.method() == "PATCH", 422);
    world.reconcile().await.unwrap_err();
    let ready = world.ready().await;
    assert_eq!([ready.status, ready.reason], ["False", "Failed"]);
    assert!(
        ready.message.contains("Service default/shop"),
        "{}",
        ready.message
    );
}

#[tokio::test]
async fn a_deleted_website_loses_its_service_and_then_goes() {
    let world = World::that_is_ready().await;
    let sites = world.api::<Website>();
    sites.delete("shop", &Default::default()).await.unwrap();
    world.reconcile().await.unwrap();
    assert!(!world.has_service().await);
    world.reconcile().await.unwrap();
    assert!(sites.get_opt("shop").await.unwrap().is_none());
}

#[tokio::test(start_paused = true)]
async fn it_gets_a_monitor_once_the_cluster_has_that_kind() {
    let world = World::that_is_ready().await;
    tokio::spawn(controller::run(world.cluster.client()));
    an_hour().await;
    world.cluster.install(&ServiceMonitor::crd()).unwrap();
    an_hour().await;
    assert!(
        world
            .api::<ServiceMonitor>()
            .get_opt("shop")
            .await
            .unwrap()
            .is_some()
    );
}

#[tokio::test]
async fn a_second_reconcile_writes_nothing() {
    let world = World::with_a_website().await;
    world.reconcile().await.unwrap();
    let writes = world.cluster.writes();
    world.reconcile().await.unwrap();
    assert_eq!(world.cluster.writes(), writes);
}

#[tokio::test]
async fn drift_is_repaired_and_the_password_stays() {
    let world = World::with_a_website().await;
    world.reconcile().await.unwrap();
    let password = world.api::<Secret>().get("shop").await.unwrap().data;
    let drift = Patch::Merge(
        json!({"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "drift"}]}}}}),
    );
    world
        .api::<Deployment>()
        .patch("shop", &Default::default(), &drift)
        .await
        .unwrap();
    world.reconcile().await.unwrap();
    assert_eq!(world.image().await, "web:1");
    assert_eq!(
        world.api::<Secret>().get("shop").await.unwrap().data,
        password
    );
}

#[tokio::test]
async fn the_service_is_pruned_with_its_port() {
    let world = World::that_is_ready().await;
    set_port(&world.cluster, None).await.unwrap();
    world.reconcile().await.unwrap();
    assert!(!world.has_service().await);
}

#[tokio::test]
async fn a_failed_request_is_survived() {
    let world = World::with_a_website().await;
    world
        .cluster
        .fail_next(|request| request.method() == "PATCH", 503);
    assert!(world.reconcile().await.unwrap_err().is_retryable());
    world.reconcile().await.unwrap();
    assert_eq!(world.image().await, "web:1");
}

#[tokio::test(start_paused = true)]
async fn the_running_controller_replaces_a_deleted_child_and_then_rests() {
    let world = World::with_a_website().await;
    tokio::spawn(controller::run(world.cluster.client()));
    an_hour().await;
    world.cluster.make_ready();
    an_hour().await;
    world
        .api::<Service>()
        .delete("shop", &Default::default())
        .await
        .unwrap();
    an_hour().await;
    assert!(world.has_service().await);
    let writes = world.cluster.writes();
    an_hour().await;
    assert_eq!(world.cluster.writes(), writes);
}

#[test]
fn it_survives_any_fault() -> Result<(), Failure> {
    let report = Simulation::new(controller::run)
        .step(async |cluster| {
            cluster.install(&CRD)?;
            set_port(&cluster, Some(8080)).await
        })
        .step(async |cluster| set_port(&cluster, None).await)
        .always(|cluster| match cluster.objects::<Service>().len() {
            count if count > cluster.objects::<Deployment>().len() => {
                Err("there is a Service with no pods behind it".to_owned())
            }
            _ => Ok(()),
        })
        .check()?;
    println!("{report}");
    Ok(())
}

#[test]
fn the_tests_crd_is_up_to_date() {
    let mut crd = json!(Website::crd());
    let spec = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    spec["properties"]["template"] =
        json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    assert!(json!(*CRD) == crd, "test-crd.json should be:\n{crd:#}");
}
