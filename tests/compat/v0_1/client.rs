//! Every call of the client, on the real server.

use std::time::Duration;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::autoscaling::v1::Scale;
use kube::api::{DynamicObject, PropagationPolicy};
use kube_apply::api::apps::v1::{DeploymentApply, DeploymentStatusApply};
use kube_apply::prelude::*;
use kube_apply::{
    Applied, Applier, Apply, ApplyError, ApplyScale, DynamicApply, FieldConflict, InvalidField, LastState, Migration,
    Modify, Outcome, Recreate, RecreateRefusal, RecreateStage,
};
use serde_json::{Value, json};
use testbed::Cluster;

const FINALIZER: &str = "example.com/cleanup";

fn manifest(app: &str) -> Value {
    let pod = json!({"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "web", "image": "web"}]}});
    let spec = json!({"selector": {"matchLabels": {"app": app}}, "template": pod});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec})
}

async fn typed_calls(applier: Applier) -> Result<(), ApplyError> {
    let [web, other]: [DeploymentApply; 2] = ["a", "b"].map(|app| serde_json::from_value(manifest(app)).unwrap());
    let apply: Apply<'_, DeploymentApply> = applier.apply(&web).force(false).migrate(Migration::client_side_apply());
    let Applied { object, outcome, warnings, .. }: Applied<Deployment> = apply.await?;
    assert_eq!((outcome, warnings), (Outcome::Created, Vec::<String>::new()));
    assert_eq!(applier.apply(&web).if_changed(Some(&object)).await?.outcome, Outcome::Skipped);

    let recreate = Recreate::default()
        .propagation(PropagationPolicy::Background)
        .timeout(Duration::from_secs(5))
        .denial_pattern("frozen")
        .allow_stateful_kinds()
        .allow_partial();
    assert_eq!(applier.apply(&other).recreate(recreate).dry_run().await?.outcome, Outcome::Recreated);
    let refused = applier.apply(&other).await.unwrap_err();
    assert_eq!((describe(&refused).as_str(), refused.is_retryable()), ("spec.selector", false));

    let identity = DeploymentApply::for_object(&object);
    let status = identity.clone().with_status(DeploymentStatusApply::default().with_replicas(1));
    assert_eq!(applier.apply_status(&status).await?.outcome, Outcome::Applied);
    applier.apply_subresource("status", &status).await?;
    let scale: ApplyScale<'_, DeploymentApply> = applier.apply_scale(&identity, 5).force(true).dry_run();
    let scale: Scale = scale.await?.object;
    assert_eq!(scale.spec.and_then(|spec| spec.replicas), Some(5));

    let modify: Modify<'_, DeploymentApply> =
        applier.modify(&object, |mine| DeploymentApply::spec_mut(mine).paused = Some(true));
    assert_eq!(modify.force(true).dry_run().await?.object.spec.and_then(|spec| spec.paused), Some(true));
    applier.modify_status(&object, |mine: &mut DeploymentApply| mine.status_mut().replicas = Some(2)).await?;
    let held = applier.add_finalizer(&object, FINALIZER).await?.object;
    applier.remove_finalizer(&held, FINALIZER).await
}

async fn dynamic_calls(applier: Applier) -> Result<(), ApplyError> {
    let web = DynamicApply::discover(applier.client(), manifest("a")).await?;
    let (object, resource): (DynamicObject, _) = (applier.apply(&web).await?.object, &web.api_resource());
    applier.modify_dynamic(&object, resource, |mine| mine.data_mut()["spec"]["paused"] = json!(true)).await?;
    let modified =
        applier.modify_status_dynamic(&object, resource, |mine| mine.data_mut()["status"]["replicas"] = json!(3));
    assert_eq!(modified.await?.object.data["status"]["replicas"], 3);
    let held = applier.add_finalizer_dynamic(&object, resource, FINALIZER).await?.object;
    applier.remove_finalizer_dynamic(&held, resource, FINALIZER).await
}

#[tokio::test]
async fn every_call() -> Result<(), Box<dyn std::error::Error>> {
    let client: kube::Client = kube_apply::with_field_owner(Cluster::new().await.client, "compat")?;
    let applier = Applier::new(client, "compat")?.force(true);
    assert_eq!(applier.manager(), "compat");
    // Spawned, since the futures are `Send`.
    tokio::spawn(typed_calls(applier.clone())).await??;
    Ok(tokio::spawn(dynamic_calls(applier)).await??)
}

/// Names every variant and field of the error.
fn describe(error: &ApplyError) -> String {
    match error {
        ApplyError::Invalid { object: _, causes, source: _, .. } => {
            let InvalidField { field, reason: _, message: _, .. } = &causes[0];
            field.clone()
        }
        ApplyError::Conflict { object, conflicts, source, .. } => {
            let FieldConflict { field, owner, .. } = &conflicts[0];
            format!("{object} {field} {owner} {source}")
        }
        ApplyError::Gone { object, source, .. } | ApplyError::Stale { object, source, .. } => {
            format!("{object} {source:?}")
        }
        ApplyError::NotFound { object, missing, source, .. } => format!("{object} {missing} {source}"),
        ApplyError::RecreateRefused { object, reason, source, .. } => format!("{object} {} {source}", refusal(reason)),
        ApplyError::RecreateUnfinished { object, stage, last_state, source, .. } => {
            let last_state: &DynamicObject = <LastState as std::ops::Deref>::deref(last_state);
            let finalizers = match stage {
                RecreateStage::Waiting { finalizers, .. } => finalizers.len(),
                RecreateStage::Deleting | RecreateStage::Creating => 0,
                _ => 1,
            };
            format!("{object} {finalizers} {last_state:?} {source:?}")
        }
        ApplyError::Request { object, source, .. } => format!("{object} {source}"),
        ApplyError::BadInput { message, .. } => message.clone(),
        ApplyError::Extract(error) => error.to_string(),
        ApplyError::ManagedFields(error) => error.to_string(),
        other => other.to_string(),
    }
}

fn refusal(reason: &RecreateRefusal) -> String {
    use RecreateRefusal::{ClusterIp, CustomResourceDefinition, NotCreatable, Partial, StatefulKind, Subresource};
    match reason {
        Partial { manager, field, .. } => format!("{manager} {field}"),
        ClusterIp(address) => address.clone(),
        Subresource | CustomResourceDefinition | StatefulKind | NotCreatable => reason.to_string(),
        _ => String::new(),
    }
}
