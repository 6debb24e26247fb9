//! A generated kind as a child, on the real server and on the fake one.

use std::error::Error;

use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::runtime::Controller;
use kube::{Api, Client, ResourceExt};
use kube_apply::api::core::v1::ConfigMapApply;
use kube_apply::prelude::*;
use kube_apply::testing::FakeCluster;
use kube_apply::{Applier, ApplyChild, Children, Migration, Pruned, Recreate, Round, yaml};
use testbed::Cluster;

use super::generated::shared_example_com::v1::GateApply;

async fn apply_and_prune(client: Client) -> Result<(), Box<dyn Error>> {
    let applier = Applier::new(client.clone(), "example.com/gates")?;
    let parent = applier.apply(&ConfigMapApply::default().with_name("parent")).await?.object;
    let children = Children::new(applier).kind::<GateApply>().within(client.default_namespace()).allow_stateful_kinds();
    // Dropped, it leaves the rounds to ask the server.
    let controller: Controller<ConfigMap> = children.watch(Controller::new(Api::all(client), Default::default()));
    drop(controller);

    let gate = |name| configuration!(GateApply { metadata: { name: name }, spec: { front: { secret: "a" } } });
    let (first, second) = (gate("first"), gate("second"));
    let round: Round = children.clone().of(&parent)?;
    let apply: ApplyChild<'_, GateApply> = round.apply(&first).force(true).adopt();
    let child = apply.migrate(Migration::client_side_apply()).recreate(Recreate::default()).await?.object;
    assert_eq!(child.labels()["kube-apply/manager"], "54917a584e1532bd");
    round.apply(&second).if_absent().await?;
    assert!(round.readiness().is_ready());

    let round = children.of(&parent)?;
    round.keep::<GateApply>("first");
    let Pruned { deleted, kept, .. } = round.prune().await?;
    assert!(deleted.len() == 1 && deleted[0].ends_with("/second") && kept.is_empty());
    Ok(())
}

#[tokio::test]
async fn on_both_servers() -> Result<(), Box<dyn Error>> {
    let crds: Vec<CustomResourceDefinition> = yaml::documents(include_str!("crds.yaml"))?;
    let fake = FakeCluster::new();
    fake.install(&crds[0])?;
    apply_and_prune(fake.client()).await?;
    let real = Cluster::new().await;
    real.install(&crds[0]).await;
    apply_and_prune(real.client).await
}
