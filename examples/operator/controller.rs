//! The reconcile loop, for the client's default namespace.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::runtime::controller::{Action, Controller};
use kube::{Api, Client};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{SecretApply, ServiceApply};
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Children};

use super::website::{Website, WebsiteApply};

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
            .within(client.default_namespace());
        Ok(Arc::new(Self { applier, children }))
    }
}

pub async fn reconcile(site: Arc<Website>, context: Arc<Context>) -> Result<Action, ApplyError> {
    let round = context.children.of(&*site)?;
    round.apply(&site.password()).if_absent().await?;
    round.apply(&site.deployment()).await?;
    if let Some(port) = site.spec.port {
        round.apply(&site.service(port)).await?;
    }
    round.prune().await?;

    let mut ready = round.readiness().to_condition("Ready");
    ready.observed_generation = site.metadata.generation;
    let report = |mine: &mut WebsiteApply| {
        mine.status_mut()
            .conditions_mut()
            .put_condition(ready.clone())
    };
    context.applier.modify_status(&*site, report).await?;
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
