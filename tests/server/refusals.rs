//! Each of the server's refusals becomes the right `ApplyError`.

use std::error::Error;

use k8s_openapi::api::apps::v1::Deployment;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError};
use serde_json::json;
use testbed::{Fault, Proxy};

use crate::fixtures::*;
use crate::support::read_json;

/// The first prefix that a recorded body's name has decides. The rest are `Invalid`.
const EXPECTED: [(&str, &[&str]); 6] = [
    (
        "Conflict",
        &[
            "conflict-",
            "stale-and-conflict",
            "uid-replaced-and-conflict",
        ],
    ),
    (
        "Stale",
        &[
            "stale-",
            "uid-replaced-and-stale",
            "delete-rv-",
            "migrate-stale-replace",
        ],
    ),
    (
        "Gone",
        &[
            "uid-",
            "delete-uid-",
            "delete-missing",
            "missing-status",
            "scale-missing",
        ],
    ),
    ("NotFound", &["missing-namespace", "no-such-subresource"]),
    (
        "Invalid",
        &[
            "dry-create-invalid",
            "dry-create-clusterip-out",
            "dry-create-same-nodeport",
        ],
    ),
    (
        "Request",
        &[
            "dry-create-",
            "apply-name-",
            "apply-no-kind",
            "apply-with-managed",
            "immutable-policy-forbidden",
            "scale-",
        ],
    ),
];

#[tokio::test]
async fn every_recorded_body_maps_to_its_error() {
    let setup = Setup::new().await;
    for (name, body) in read_json("tests/data/errors.json").as_object().unwrap() {
        let mut status = body.clone();
        // They were recorded for other objects, and a 404 says which one it is about.
        if body["code"] == 404 && body["details"]["name"].is_string() && name != "missing-namespace"
        {
            status["details"] = json!({"name": "web", "kind": "pods"});
        }
        let proxy = Proxy::new(&setup.cluster.client, move |_| {
            Some(Fault::Refuse(status.clone()))
        });
        let error = Applier::new(proxy.client, "me")
            .unwrap()
            .apply(&pod().with_uid("u"))
            .await
            .unwrap_err();

        let expected = EXPECTED
            .iter()
            .find(|(_, prefixes)| prefixes.iter().any(|prefix| name.starts_with(prefix)))
            .map_or("Invalid", |(variant, _)| variant);
        assert!(
            format!("{error:?}").starts_with(&format!("{expected} {{")),
            "{name}: {error:?}"
        );
        assert!(
            matches!(error.source().unwrap().downcast_ref(), Some(kube::Error::Api(status)) if status.code == body["code"]),
            "{name}"
        );
        match &error {
            ApplyError::Conflict { conflicts, .. } => {
                assert_eq!(
                    conflicts.len(),
                    body["details"]["causes"].as_array().unwrap().len()
                );
                assert!(
                    conflicts
                        .iter()
                        .all(|conflict| conflict.field.starts_with('.')
                            && !conflict.owner.manager.contains("conflict")),
                    "{name}"
                );
            }
            ApplyError::Invalid { causes, .. } => {
                assert!(!causes.is_empty() && !error.is_retryable(), "{name}")
            }
            _ => {}
        }
    }
}

#[tokio::test]
async fn each_of_the_four_shapes_of_gone_is_gone() {
    let setup = Setup::new().await;
    let old = DeploymentApply::extract(
        &setup.me.apply(&deployment(json!({}))).await.unwrap().object,
        "me",
    )
    .unwrap();
    setup.delete::<Deployment>().await;
    assert_fails!(setup.me.apply(&old).await, ApplyError::Gone { .. });
    let status = old.clone().with_status(Default::default());
    assert_fails!(
        setup.me.apply_status(&status).await,
        ApplyError::Gone { .. }
    );
    assert_fails!(
        setup
            .me
            .apply_status(&web::<DeploymentApply>(json!({"status": {}})))
            .await,
        ApplyError::NotFound { .. }
    );
    setup.me.apply(&deployment(json!({}))).await.unwrap();
    assert_fails!(setup.me.apply(&old).await, ApplyError::Gone { .. });
    assert_fails!(
        setup.me.apply_scale(&old, 2).force(true).await,
        ApplyError::Gone { .. }
    );
    assert_fails!(
        setup
            .me
            .apply(&deployment(json!({})).with_resource_version("1"))
            .await,
        ApplyError::Stale { .. }
    );
}

#[tokio::test]
async fn fields_that_do_not_fit_the_schema_are_invalid_and_not_retryable() {
    let setup = Setup::new().await;
    let wrong = dynamic(
        &DeploymentApply::default().api_resource(),
        json!({"spec": {"replicas": "3", "paused": 1}}),
    );
    let ApplyError::Invalid { mut causes, .. } = setup.me.apply(&wrong).await.unwrap_err() else {
        panic!()
    };
    causes.sort_by(|left, right| left.field.cmp(&right.field));
    assert_eq!(
        causes
            .iter()
            .map(|cause| cause.field.as_str())
            .collect::<Vec<_>>(),
        [".spec.paused", ".spec.replicas"]
    );
    let unknown = setup
        .me
        .apply(&dynamic(&wrong.api_resource(), json!({"bogus": 1})))
        .await
        .unwrap_err();
    assert!(
        unknown
            .to_string()
            .ends_with("web is invalid: .bogus: field not declared in schema")
            && !unknown.is_retryable(),
        "{unknown}"
    );
}
