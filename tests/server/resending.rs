//! An edit lands at most once, whatever becomes of its request.

use std::time::Duration;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::client::retry::RetryPolicy;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::ConfigMapApply;
use kube_apply::{Applier, ApplyError, with_field_owner};
use serde_json::json;
use testbed::{Fault, Proxy, Seen};
use tower::{BoxError, ServiceExt};

use crate::fixtures::*;

fn add_one(mine: &mut ConfigMapApply) {
    let count = mine.data_mut().get_mut("count").unwrap();
    *count = (count.parse::<u32>().unwrap() + 1).to_string();
}

/// An applier with kube's own layer of retries, in front of `plan`.
fn retrying(setup: &Setup, plan: impl Fn(&[Seen]) -> Option<Fault> + Send + 'static) -> Applier {
    let proxy = Proxy::new(&setup.cluster.client, plan).client;
    let server = tower::service_fn(move |request| {
        let proxy = proxy.clone();
        async move { proxy.send(request).await }
    });
    let policy =
        RetryPolicy::new(Duration::from_millis(1), Duration::from_millis(2), 3, false).unwrap();
    let service = tower::retry::Retry::new(policy, server.map_err(BoxError::from));
    let client = kube::Client::new(service, &setup.cluster.namespace);
    Applier::new(with_field_owner(client, "plain").unwrap(), "me").unwrap()
}

async fn counter(setup: &Setup) -> ConfigMap {
    setup
        .me
        .apply(&config_map(json!({"count": "0"})))
        .force(true)
        .await
        .unwrap()
        .object
}

#[tokio::test]
async fn an_edit_counts_once_after_any_fault_of_its_first_request() {
    let setup = Setup::new().await;
    let refusals = [429, 503, 504].map(|code| Fault::Refuse(json!({"code": code})));
    let lost = [500, 503, 504].map(Fault::AnswerLost);
    for fault in refusals
        .into_iter()
        .chain(lost)
        .chain([Fault::Drop, Fault::DropAfter])
    {
        let (live, first) = (counter(&setup).await, fault.clone());
        let applier = retrying(&setup, move |seen| (seen.len() == 1).then(|| first.clone()));
        let applied = applier.modify(&live, add_one).await.unwrap();
        assert_eq!(
            json!(applied.object.data),
            json!({"count": "1"}),
            "{fault:?}"
        );
        assert_eq!(setup.data().await, json!({"count": "1"}), "{fault:?}");
    }
}

#[tokio::test]
async fn an_edit_that_the_server_rewrites_is_known_to_have_landed() {
    let setup = Setup::new().await;
    let live = setup
        .me
        .apply(&deployment(json!({"replicas": 1})))
        .await
        .unwrap()
        .object;
    let applier = retrying(&setup, |seen| {
        (seen.len() == 2).then_some(Fault::AnswerLost(504))
    });
    let edit = |mine: &mut DeploymentApply| {
        *mine.spec_mut().replicas.get_or_insert(0) += 1;
        mine.spec_mut().paused = Some(false);
    };
    applier.modify(&live, edit).await.unwrap();
    assert_eq!(
        setup.get::<Deployment>().await.spec.unwrap().replicas,
        Some(2)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_lost_answer_and_a_race_the_object_decides_or_the_error_says_that_it_cannot() {
    for (first, patch, expected) in [
        (Fault::Drop, json!({"other": "1"}), Some("1")),
        (Fault::AnswerLost(504), json!({"other": "1"}), Some("1")),
        (Fault::AnswerLost(504), json!({"count": "10"}), None),
    ] {
        let setup = Setup::new().await;
        let (live, rival) = (counter(&setup).await, setup.clone());
        let applier = retrying(&setup, move |seen| {
            if seen.len() == 2 {
                meanwhile(rival.update::<ConfigMap>(json!({"data": patch})));
            }
            (seen.len() == 1).then(|| first.clone())
        });
        let result = applier.modify(&live, add_one).await;
        match expected {
            Some(count) => assert_eq!(result.unwrap().object.data.unwrap()["count"], count),
            None => {
                assert!(!assert_fails!(result, ApplyError::OutcomeUnknown { .. }).is_retryable())
            }
        }
    }
}

#[tokio::test]
async fn an_edit_is_retryable_only_if_a_read_shows_that_it_did_not_land() {
    let setup = Setup::new().await;
    let live = counter(&setup).await;
    let failure = Fault::Refuse(json!({"code": 500}));
    let refused = retrying(&setup, move |seen| {
        seen.last().unwrap().is_write().then(|| failure.clone())
    });
    assert!(
        assert_fails!(
            refused.modify(&live, add_one).await,
            ApplyError::Request { .. }
        )
        .is_retryable()
    );
    let unreachable = retrying(&setup, |seen| {
        Some(if seen.len() == 1 {
            Fault::AnswerLost(500)
        } else {
            Fault::Drop
        })
    });
    assert_fails!(
        unreachable.modify(&live, add_one).await,
        ApplyError::OutcomeUnknown { .. }
    );
}
