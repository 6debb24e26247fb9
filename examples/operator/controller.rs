//! The reconcile loop, for the client's default namespace.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Service;
use kube::runtime::controller::{Action, Controller};
use kube::runtime::reflector::{ObjectRef, Store};
use kube::runtime::{WatchStreamExt, reflector, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError};

use super::website::{Website, WebsiteApply};

pub const MANAGER: &str = "website-controller";
pub const FINALIZER: &str = "example.com/website";

pub struct Context {
    pub applier: Applier,
    pub deployments: Store<Deployment>,
    pub services: Store<Service>,
}

pub async fn reconcile(website: Arc<Website>, context: Arc<Context>) -> Result<Action, ApplyError> {
    let Context {
        applier,
        deployments,
        services,
    } = &*context;
    if website.metadata.deletion_timestamp.is_some() {
        // Whatever lives outside the cluster would be cleaned up here. The children are garbage collected.
        applier.remove_finalizer(&*website, FINALIZER).await?;
        return Ok(Action::await_change());
    }
    let website = applier.add_finalizer(&*website, FINALIZER).await?.object;

    let deployment = applier
        .apply(&website.deployment()?)
        .if_changed(cached(deployments, &website).as_deref())
        .await?
        .object;
    applier
        .apply(&website.service()?)
        .if_changed(cached(services, &website).as_deref())
        .await?;

    let is_ready = deployment
        .status
        .and_then(|status| status.available_replicas)
        > Some(0);
    let ready = ConditionApply::new(
        "Ready",
        is_ready,
        if is_ready { "Available" } else { "NoReplicas" },
    )
    .with_observed_generation(website.metadata.generation.unwrap_or_default());
    let report = |mine: &mut WebsiteApply| {
        mine.status_mut()
            .conditions_mut()
            .set_condition(ready.clone())
    };
    applier.modify_status(&website, report).await?;
    Ok(Action::await_change())
}

fn cached<K: Resource<DynamicType = ()> + Clone>(
    store: &Store<K>,
    website: &Website,
) -> Option<Arc<K>> {
    store.get(&ObjectRef::new(&website.name_any()).within(&website.namespace()?))
}

fn after_error(_: Arc<Website>, error: &ApplyError, _: Arc<Context>) -> Action {
    tracing::warn!(%error);
    match error {
        ApplyError::Gone { .. } => Action::await_change(),
        _ => Action::requeue(Duration::from_secs(if error.is_retryable() {
            1
        } else {
            60
        })),
    }
}

/// Runs until the future is dropped.
pub async fn run(client: Client) -> Result<(), ApplyError> {
    let ((deployments, deployment_writer), (services, service_writer)) =
        (reflector::store(), reflector::store());
    let config = watcher::Config::default();
    // A change is in the cache before it triggers a reconcile, so `if_changed` sees what caused that.
    let changed_deployments = watcher(Api::default_namespaced(client.clone()), config.clone())
        .default_backoff()
        .reflect(deployment_writer);
    let changed_services = watcher(Api::default_namespaced(client.clone()), config.clone())
        .default_backoff()
        .reflect(service_writer);
    let context = Arc::new(Context {
        applier: Applier::new(client.clone(), MANAGER)?.force(true),
        deployments,
        services,
    });

    let once_cached = |website, context: Arc<Context>| async move {
        // These fail only once the watches are dropped, and the controller holds those.
        let _ = tokio::join!(
            context.deployments.wait_until_ready(),
            context.services.wait_until_ready()
        );
        reconcile(website, context).await
    };
    Controller::new(Api::<Website>::default_namespaced(client), config)
        .owns_stream(changed_deployments.touched_objects())
        .owns_stream(changed_services.touched_objects())
        .run(once_cached, after_error, context)
        .for_each(async |_| {})
        .await;
    Ok(())
}
