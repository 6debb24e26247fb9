//! The client's additions, on the fake server.

use std::error::Error;

use k8s_openapi::jiff::Timestamp;
use kube_apply::api::core::v1::{ConfigMapApply, NamespaceApply};
use kube_apply::prelude::*;
use kube_apply::testing::{FakeCluster, Request};
use kube_apply::{Applier, ApplyError, ControllerError, Diff, Migration, Operation, Outcome, Reason, RecreateRefusal};

#[tokio::test]
async fn calls() -> Result<(), Box<dyn Error>> {
    let cluster = FakeCluster::new();
    cluster.set_time(Timestamp::UNIX_EPOCH);
    let applier = Applier::new(cluster.client(), "me")?;
    let settings = ConfigMapApply::new("settings", "default").with_data([("mode", "slow")]);
    let diff: Diff = applier.apply(&settings).diff().await?;
    assert!(!diff.is_empty() && cluster.writes().is_empty());

    cluster.fail_next(|request: &Request| request.method() == "PATCH", 503);
    assert!(applier.apply(&settings).await.is_err());
    let live = applier.apply(&settings).if_absent().await?.object;
    assert_eq!(applier.apply(&settings).if_absent().await?.outcome, Outcome::Skipped);
    let faster = settings.with_data([("mode", "fast")]);
    let applied = applier.apply(&faster).if_changed(Some(&live)).migrate(Migration::from_api_versions(["v0"])).await?;
    let reason: Reason = applied.reason.ok_or("no reason")?;
    assert!(reason.to_string().contains(".data.mode"));

    let clear = |mine: &mut ConfigMapApply| mine.data = None;
    let cleared = applier.modify(&applied.object, clear).migrate(Migration::client_side_apply()).await?.object;
    assert_eq!(cleared.data, None);
    assert_eq!(NamespaceApply::new("a").with_controller(&cleared), Err(ControllerError::ClusterScoped));
    let requests = cluster.requests();
    assert!(requests.iter().any(|request| request.uri().to_string().contains("settings") && !request.body().is_empty()));
    Ok(())
}

#[allow(dead_code, reason = "it only has to compile")]
fn errors(error: &ApplyError) -> bool {
    match error {
        ApplyError::NotFound { is_kind, .. } => *is_kind,
        ApplyError::OldApiVersion { object, .. } | ApplyError::RoundUnfinished { object, .. } => object.is_empty(),
        ApplyError::NotOurs { controller, .. } => controller.is_none(),
        ApplyError::RecreateRefused { reason, .. } => matches!(
            reason,
            RecreateRefusal::NodePort(0_i64)
                | RecreateRefusal::TooLarge
                | RecreateRefusal::Unchanged
                | RecreateRefusal::Terminating
                | RecreateRefusal::Partial { operation: Operation::Update, .. }
        ),
        _ => false,
    }
}
