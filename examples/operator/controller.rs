//! The reconcile loop, for the client's default namespace.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::runtime::controller::{Action, Controller};
use kube::{Api, Client, ResourceExt};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{SecretApply, ServiceApply};
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Children, Round};

use super::website::{ServiceMonitorApply, Website, WebsiteApply};

const FINALIZER: &str = "example.com/offline";

pub struct Context {
    applier: Applier,
    pub children: Children,
}

impl Context {
    pub fn new(client: Client) -> Result<Arc<Self>, ApplyError> {
        let applier = Applier::new(client.clone(), "website-controller")?.force(true);
        let children = Children::new(applier.clone())
            .kind::<SecretApply>()
            .kind::<DeploymentApply>()
            .kind::<ServiceApply>()
            .kind::<ServiceMonitorApply>()
            .within(client.default_namespace());
        Ok(Arc::new(Self { applier, children }))
    }
}

pub async fn reconcile(site: Arc<Website>, context: Arc<Context>) -> Result<Action, ApplyError> {
    let Context { applier, children } = &*context;
    let round = children.of(&*site)?;
    if round.is_terminating() {
        return take_offline(&site, applier).await;
    }
    applier.add_finalizer(&*site, FINALIZER).await?;

    // The status comes before the `?`, so that a refused change makes `Ready` false and says why.
    let applied = apply_children(&site, &round).await;
    let mut ready = round.readiness().to_condition("Ready");
    ready.observed_generation = site.metadata.generation;
    let report = |mine: &mut WebsiteApply| {
        mine.status_mut()
            .conditions_mut()
            .put_condition(ready.clone())
    };
    applier.modify_status(&*site, report).await?;
    applied?;

    round.prune().await?;
    Ok(Action::await_change())
}

async fn apply_children(site: &Website, round: &Round) -> Result<(), ApplyError> {
    round.apply(&site.password()).if_absent().await?;
    round.apply(&site.deployment()).await?;
    let Some(port) = site.spec.port else {
        return Ok(());
    };
    // The port changes only once the pods listen on it. The Deployment's status wakes us.
    if round.readiness().is_ready() {
        round.apply(&site.service(port)).await?;
    } else {
        round.keep_all::<ServiceApply>();
    }
    if round.serves::<ServiceMonitorApply>().await? {
        round.apply(&site.monitor()).await?;
    }
    Ok(())
}

/// Deletes the Service, before the garbage collector takes the pods from under its clients.
async fn take_offline(site: &Website, applier: &Applier) -> Result<Action, ApplyError> {
    let leaves_orphans = site.finalizers().iter().any(|name| name == "orphan");
    // With no cache, which might not show yet that the Service has been made an orphan.
    let round = Children::new(applier.clone())
        .kind::<ServiceApply>()
        .of(site)?;
    match round.get::<ServiceApply>(site.name_any()).await? {
        // We are woken again when it has gone.
        Some(service) if !leaves_orphans => applier.delete(&*service).await?,
        _ => applier.remove_finalizer(site, FINALIZER).await?,
    }
    Ok(Action::await_change())
}

fn after_error(_: Arc<Website>, error: &ApplyError, _: Arc<Context>) -> Action {
    tracing::warn!(%error);
    Action::requeue(Duration::from_secs(if error.is_retryable() {
        1
    } else {
        60
    }))
}

/// Runs until the future is dropped.
pub async fn run(client: Client) -> Result<(), ApplyError> {
    let context = Context::new(client.clone())?;
    let sites = Controller::new(Api::default_namespaced(client), Default::default());
    let controller = context
        .children
        .watch(sites)
        .run(reconcile, after_error, context);
    controller.for_each(async |_| {}).await;
    Ok(())
}
