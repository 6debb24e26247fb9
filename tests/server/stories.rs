//! The two mistakes that the library exists to prevent, each beside its control.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube_apply::api::core::v1::PodApply;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Outcome};
use serde_json::json;

use crate::fixtures::*;

/// Returns the configuration that removed the finalizer.
async fn finalize_a_pod(setup: &Setup) -> PodApply {
    setup
        .me
        .apply(&pod().with_finalizers(["example.com/cleanup"]))
        .await
        .unwrap();
    setup.delete::<Pod>().await;
    let mut mine = PodApply::extract(&setup.get().await, "me").unwrap();
    mine.metadata_mut().finalizers = None;
    setup.me.apply(&mine).await.unwrap();
    assert!(!setup.exists::<Pod>().await);
    mine
}

#[tokio::test]
async fn second_finalizer_removal_does_not_recreate_the_pod() {
    let setup = Setup::new().await;
    let mine = finalize_a_pod(&setup).await;
    assert_fails!(setup.me.apply(&mine).await, ApplyError::Gone { .. });
    assert!(!setup.exists::<Pod>().await);
}

#[tokio::test]
async fn without_the_uid_it_does() {
    let setup = Setup::new().await;
    let mut mine = finalize_a_pod(&setup).await;
    mine.metadata_mut().uid = None;
    assert_eq!(
        setup.me.apply(&mine).await.unwrap().outcome,
        Outcome::Created
    );
}

#[tokio::test]
async fn a_port_without_a_target_port_settles_and_claims_none() {
    let (setup, web) = (
        Setup::new().await,
        service(json!({"ports": [{"port": 80}]})),
    );
    let first = setup.me.apply(&web).await.unwrap().object;
    for _ in 1..5 {
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(
            setup
                .me
                .apply(&web)
                .await
                .unwrap()
                .object
                .metadata
                .resource_version,
            first.metadata.resource_version
        );
    }
    assert_eq!(
        owners(&first, r#".spec.ports[port=80,protocol="TCP"].port"#),
        ["me"]
    );
    assert_eq!(
        owners(&first, r#".spec.ports[port=80,protocol="TCP"].targetPort"#),
        [""; 0]
    );
    setup
        .applier("other")
        .apply(&service(
            json!({"ports": [{"port": 80, "targetPort": 8080}]}),
        ))
        .await
        .unwrap();
}

#[tokio::test]
async fn a_zero_target_port_is_claimed_and_conflicts() {
    let setup = Setup::new().await;
    let applied = setup
        .me
        .apply(&service(json!({"ports": [{"port": 80, "targetPort": 0}]})))
        .await
        .unwrap();
    assert_eq!(
        owners(
            &applied.object,
            r#".spec.ports[port=80,protocol="TCP"].targetPort"#
        ),
        ["me"]
    );
    let theirs = service(json!({"ports": [{"port": 80, "targetPort": 8080}]}));
    assert_fails!(
        setup.applier("other").apply(&theirs).await,
        ApplyError::Conflict { .. }
    );
}
