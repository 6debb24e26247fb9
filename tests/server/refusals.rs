//! Each of the server's refusals becomes the right `ApplyError`.

use k8s_openapi::api::apps::v1::Deployment;
use kube::api::{ApiResource, GroupVersionKind};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{ConfigMapApply, NamespaceApply, PodTemplateSpecApply};
use kube_apply::error::ControllerError;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, DynamicApply};
use serde_json::json;
use testbed::{Fault, Proxy};

use crate::fixtures::*;
use crate::support::gadget::GadgetApply;
use crate::support::{parse, read_json};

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
        // They were recorded for other objects, and a 404 or a 409 says which one it is about.
        let is_about_one = [404, 409].contains(&body["code"].as_i64().unwrap())
            && body["details"]["name"].is_string();
        if is_about_one && name != "missing-namespace" {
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
        assert_eq!(error.status().unwrap().code, body["code"], "{name}");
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

#[tokio::test]
async fn a_value_that_the_server_cannot_decode_or_store_is_invalid() {
    let setup = Setup::new().await;
    let mut greedy = pod();
    greedy.spec_mut().containers_mut()[0].resources_mut().limits = parse(json!({"memory": "1GB"}));
    assert_fails!(setup.me.apply(&greedy).await, ApplyError::Invalid { .. });
    let rules = setup
        .install(object(json!({"text": {"type": "string"}})))
        .await;
    for size in [1_700_000, 2_500_000, 4_000_000] {
        let error = setup
            .me
            .apply(&dynamic(&rules, json!({"text": "x".repeat(size)})))
            .await
            .unwrap_err();
        assert!(
            matches!(error, ApplyError::Invalid { .. }),
            "{size}: {error}"
        );
    }
}

#[tokio::test]
async fn a_404_says_what_is_missing() {
    let setup = Setup::with_gadgets().await;
    let settings = setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap()
        .object;
    let of_settings = ConfigMapApply::for_object(&settings);
    let error = assert_fails!(setup.me.apply_status(&of_settings).await, ApplyError::NotFound { missing, .. } if missing.contains("status"));
    assert!(!error.is_retryable());
    let of_gadget =
        GadgetApply::for_object(&setup.me.apply(&gadget(json!({}))).await.unwrap().object);
    assert_fails!(setup.me.apply_subresource("resize", &of_gadget).await, ApplyError::NotFound { missing, .. } if missing.contains("resize"));

    let unserved = ApiResource::from_gvk(&GroupVersionKind::gvk("none.example.com", "v1", "Rule"));
    let manifest = json!({"apiVersion": unserved.api_version, "kind": "Rule"});
    assert!(
        DynamicApply::discover(setup.me.client(), manifest.clone())
            .await
            .unwrap_err()
            .is_retryable()
    );
    assert!(
        setup
            .me
            .apply_status(&dynamic(&unserved, manifest))
            .await
            .unwrap_err()
            .is_retryable()
    );
}

#[tokio::test]
async fn a_404_about_another_object_is_neither_gone_nor_done() {
    let setup = Setup::new().await;
    let live = setup
        .me
        .apply(&config_map(json!({})).with_finalizers(["example.com/hold"]))
        .await
        .unwrap()
        .object;
    let refusal = json!({"code": 404, "message": "not found", "details": {"kind": "secrets", "name": "creds"}});
    let hooked = setup.faulty(move |seen| {
        seen.last()?
            .is_write()
            .then(|| Fault::Refuse(refusal.clone()))
    });
    assert_fails!(hooked.remove_finalizer(&live, "example.com/hold").await, ApplyError::NotFound { missing, .. } if missing.contains("creds"));
    assert_fails!(
        hooked.apply(&ConfigMapApply::for_object(&live)).await,
        ApplyError::NotFound { .. }
    );
}

#[tokio::test]
async fn a_call_that_cannot_do_what_it_says_writes_nothing() {
    let setup = Setup::with_gadgets().await;
    let live = setup
        .me
        .apply(&gadget(json!({"ratio": 0.5})))
        .await
        .unwrap()
        .object;
    setup.proxy.take();
    assert_fails!(
        setup.me.apply_status(&live.to_apply()).await,
        ApplyError::BadInput { .. }
    );
    assert_fails!(
        setup
            .me
            .modify(&live, |mine: &mut GadgetApply| mine.status_mut().size =
                Some(1))
            .await,
        ApplyError::BadInput { .. }
    );
    assert_fails!(
        setup
            .me
            .modify_status(&live, |mine: &mut GadgetApply| mine.spec_mut().size =
                Some(2))
            .await,
        ApplyError::BadInput { .. }
    );
    let result = setup
        .me
        .modify(&live, |mine: &mut GadgetApply| {
            mine.spec_mut().ratio = Some(f32::NAN)
        })
        .await;
    assert_fails!(result, ApplyError::BadInput { message, .. } if message.contains(".spec.ratio"));
    assert_eq!(setup.take_writes(), 0);
}

#[tokio::test]
async fn a_child_gets_its_owners_namespace_or_is_refused() {
    let setup = Setup::new().await;
    let owner = setup.me.apply(&config_map(json!({}))).await.unwrap().object;
    let expected = Some(setup.cluster.namespace.as_str());
    assert_eq!(
        ConfigMapApply::default()
            .with_controller(&owner)
            .unwrap()
            .namespace(),
        expected
    );
    assert_eq!(
        GadgetApply::default()
            .with_controller(&owner)
            .unwrap()
            .namespace(),
        expected
    );
    assert_eq!(
        PodTemplateSpecApply::default()
            .with_controller(&owner)
            .unwrap()
            .metadata
            .unwrap()
            .namespace,
        None
    );
    assert_eq!(
        NamespaceApply::new("a").with_controller(&owner),
        Err(ControllerError::ClusterScoped)
    );
    let listed = setup
        .cluster
        .dynamic_api(&ConfigMapApply::default().api_resource())
        .list(&Default::default())
        .await
        .unwrap();
    assert!(
        pod()
            .with_controller(&listed.items[0])
            .unwrap_err()
            .to_string()
            .contains("`types`")
    );
}
