//! Recreating, and above all not recreating.

use std::time::Duration;

use k8s_openapi::api::apps::v1::{Deployment, StatefulSet};
use k8s_openapi::api::core::v1::{ConfigMap, Secret, Service};
use kube::api::{Patch, PatchParams, PropagationPolicy};
use kube::{Resource, ResourceExt};
use kube_apply::api::apps::v1::StatefulSetApply;
use kube_apply::api::batch::v1::JobApply;
use kube_apply::api::core::v1::{
    ConfigMapApply, PersistentVolumeClaimApply, PodApply, SecretApply,
};
use kube_apply::api::rbac::v1::RoleBindingApply;
use kube_apply::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinitionApply;
use kube_apply::error::{RecreateRefusal, RecreateStage};
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Outcome, Recreate};
use serde_json::{Value, json};
use testbed::{Fault, Proxy};

use crate::fixtures::*;
use crate::support::{parse, read_json};

pub async fn assert_recreates<A: ApplyConfiguration>(
    setup: &Setup,
    old: &A,
    new: &A,
    options: Recreate,
) {
    let old = setup.me.apply(old).await.unwrap().object;
    setup.me.apply(new).await.unwrap_err();
    let dry = setup
        .me
        .apply(new)
        .recreate(options.clone())
        .dry_run()
        .await
        .unwrap();
    assert_eq!(
        (dry.outcome, dry.object.meta()),
        (Outcome::Recreated, old.meta())
    );
    // With the uid of the object that the dry run must have left there.
    let pinned = new
        .clone()
        .with_uid(old.uid().unwrap())
        .with_resource_version(old.resource_version().unwrap());
    let applied = setup
        .me
        .apply(&pinned)
        .recreate(options.clone())
        .await
        .unwrap();
    assert_eq!(applied.outcome, Outcome::Recreated);
    assert_ne!(applied.object.uid(), old.uid());
    assert_eq!(
        setup.me.apply(new).recreate(options).await.unwrap().outcome,
        Outcome::Applied
    );
}

pub async fn error_without_a_delete(
    setup: &Setup,
    new: &impl ApplyConfiguration,
) -> Result<(), ApplyError> {
    setup.proxy.take();
    let result = setup.me.apply(new).recreate(Recreate::default()).await;
    assert!(!setup.proxy.take_methods().contains(&"DELETE".to_owned()));
    result.map(drop)
}

#[track_caller]
pub fn assert_unclear(result: Result<(), ApplyError>) {
    let error = assert_fails!(
        result,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::UnclearDenial,
            ..
        }
    );
    assert!(error.to_string().contains("denial_pattern"), "{error}");
}

/// The field for whose sake the object is not recreated.
async fn field_in_the_way(setup: &Setup, new: &impl ApplyConfiguration) -> String {
    match error_without_a_delete(setup, new).await {
        Err(ApplyError::RecreateRefused {
            reason: RecreateRefusal::Partial { field, .. } | RecreateRefusal::Unowned { field, .. },
            ..
        }) => field,
        other => panic!("{other:?}"),
    }
}

/// Sets the replicas of `web` through `scale`, as an autoscaler does.
async fn scale<K: Namespaced>(setup: &Setup, replicas: i32) {
    let params = PatchParams {
        field_manager: Some("autoscaler".into()),
        ..PatchParams::default()
    };
    let patch = Patch::Merge(json!({"spec": {"replicas": replicas}}));
    setup
        .cluster
        .api::<K>()
        .patch_scale("web", &params, &patch)
        .await
        .unwrap();
}

#[tokio::test]
async fn what_cannot_change_in_place_is_recreated() {
    let setup = Setup::new().await;
    let job = |image| {
        web::<JobApply>(
            json!({"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": image}]}}}}),
        )
    };
    let tier = json!({"tier": "a"});
    let selector = deployment(
        json!({"selector": {"matchLabels": tier}, "template": {"metadata": {"labels": tier}}}),
    );
    assert_recreates(
        &setup,
        &deployment(json!({})),
        &selector,
        Recreate::default(),
    )
    .await;
    assert_recreates(&setup, &job("a"), &job("b"), Recreate::default()).await;
    assert_recreates(
        &setup,
        &immutable("1"),
        &immutable("2"),
        Recreate::default(),
    )
    .await;
}

#[tokio::test]
async fn other_errors_delete_nothing() {
    let setup = Setup::new().await;
    assert_fails!(
        error_without_a_delete(&setup, &config_map(json!({"bad key": ""}))).await,
        ApplyError::Invalid { .. }
    );
    setup
        .me
        .apply(&immutable("1").with_finalizers(["example.com/hold"]))
        .await
        .unwrap();
    assert_fails!(
        error_without_a_delete(&setup, &immutable("2").with_data([("bad key", "")])).await,
        ApplyError::Invalid { .. }
    );
    assert_fails!(
        error_without_a_delete(&setup, &immutable("2").with_uid("other")).await,
        ApplyError::Gone { .. }
    );
    assert_fails!(
        error_without_a_delete(&setup, &immutable("2").with_resource_version("1")).await,
        ApplyError::Stale { .. }
    );
    let unknown = dynamic(
        &ConfigMapApply::default().api_resource(),
        json!({"bogus": 1}),
    );
    assert_fails!(
        error_without_a_delete(&setup, &unknown).await,
        ApplyError::Invalid { .. }
    );
    assert_fails!(
        setup
            .applier("other")
            .apply(&immutable("2"))
            .recreate(Recreate::default())
            .await,
        ApplyError::Conflict { .. }
    );
    setup.delete::<ConfigMap>().await;
    assert_fails!(
        error_without_a_delete(&setup, &immutable("1").with_finalizers(["example.com/new"])).await,
        ApplyError::Invalid { .. }
    );
}

#[tokio::test]
async fn only_a_refusal_by_validation_or_admission_is_looked_into() {
    let setup = Setup::new().await;
    for (code, message, is_considered) in [
        (
            400,
            "admission webhook \"a.example.com\" denied the request: spec is immutable",
            true,
        ),
        (
            422,
            "admission webhook \"immutable.example.com\" denied the request: no",
            true,
        ),
        (403, "user \"immutable\" cannot patch", false),
        (
            500,
            "admission webhook \"a.example.com\" denied the request: immutable",
            false,
        ),
    ] {
        let proxy = Proxy::new(&setup.cluster.client, move |seen| {
            (seen.len() == 1).then(|| Fault::Refuse(json!({"code": code, "message": message})))
        });
        Applier::new(proxy.client.clone(), "me")
            .unwrap()
            .apply(&immutable("1"))
            .recreate(Recreate::default())
            .await
            .unwrap_err();
        assert_eq!(proxy.take().len() > 1, is_considered, "{message}");
    }
}

#[tokio::test]
async fn a_crd_and_a_subresource_are_never_recreated() {
    let (setup, anything) = (
        Setup::new().await,
        Recreate::default().allow_partial().allow_stateful_kinds(),
    );
    let manifest = read_json("tests/data/kinds.json")["CustomResourceDefinition"]
        .to_string()
        .replace("UNIQUE", &setup.cluster.namespace);
    let mut crd: CustomResourceDefinitionApply = serde_json::from_str(&manifest).unwrap();
    setup.cluster.install(&crd).await;
    crd.spec_mut().scope = Some("Namespaced".into());
    let result = setup
        .applier("testbed")
        .apply(&crd)
        .recreate(anything.clone())
        .await;
    assert_fails!(
        result,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::CustomResourceDefinition,
            ..
        }
    );

    setup.me.apply(&pod()).await.unwrap();
    let result = setup
        .me
        .apply_status(&web::<PodApply>(json!({"status": {"podIP": "no address"}})))
        .recreate(anything)
        .await;
    assert_fails!(result, ApplyError::BadInput { .. });
}

#[tokio::test]
async fn a_claim_needs_its_own_option_and_a_time_out_names_the_finalizers() {
    let setup = Setup::new().await;
    let claim = |mode| {
        web::<PersistentVolumeClaimApply>(
            json!({"spec": {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}}),
        )
    };
    let uid = setup
        .me
        .apply(&claim("ReadWriteOnce"))
        .await
        .unwrap()
        .object
        .uid();
    let new = claim("ReadWriteMany");
    assert_fails!(
        error_without_a_delete(&setup, &new).await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::StatefulKind,
            ..
        }
    );

    let options = Recreate::default()
        .allow_stateful_kinds()
        .propagation(PropagationPolicy::Foreground)
        .timeout(Duration::from_secs(2));
    let result = setup.me.apply(&new).recreate(options).await;
    let error = assert_fails!(result, ApplyError::RecreateUnfinished { stage: RecreateStage::Waiting { .. }, last_state, .. } if last_state.uid() == uid);
    assert!(
        error
            .to_string()
            .contains(r#"["kubernetes.io/pvc-protection", "foregroundDeletion"]"#),
        "{error}"
    );
}

#[tokio::test]
async fn a_part_of_an_object_needs_its_own_option() {
    let setup = Setup::new().await;
    let tier = json!({"tier": "a"});
    let old = deployment(json!({}));
    let new = deployment(
        json!({"selector": {"matchLabels": tier}, "template": {"metadata": {"labels": tier}}}),
    );
    let port = json!({"template": {"spec": {"containers": [{"name": "web", "ports": [{"containerPort": 80}]}]}}});
    setup.me.apply(&old).await.unwrap();
    setup
        .applier("reporter")
        .apply_status(&old.clone().with_status(parse(json!({"replicas": 1}))))
        .await
        .unwrap();
    setup
        .update::<Deployment>(
            json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": "1"}}}),
        )
        .await;
    setup
        .applier("other")
        .apply(&old.clone().with_spec(parse(port)))
        .await
        .unwrap();
    let error = assert_fails!(
        error_without_a_delete(&setup, &new).await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::Partial { .. },
            ..
        }
    );
    assert!(
        error
            .to_string()
            .contains(r#""other" applied .spec.template.spec.containers[name="web"].ports"#),
        "{error}"
    );
    assert_eq!(
        setup
            .me
            .apply(&new)
            .recreate(Recreate::default().allow_partial())
            .dry_run()
            .await
            .unwrap()
            .outcome,
        Outcome::Recreated
    );

    let mut whole = new;
    whole.spec_mut().template_mut().spec_mut().containers_mut()[0].ports =
        parse(json!([{"containerPort": 80}]));
    assert_recreates(&setup, &old, &whole, Recreate::default()).await;
}

#[tokio::test]
async fn a_service_keeps_its_node_port_and_cannot_take_another_address() {
    let setup = Setup::new().await;
    let balancer = |class: &str, node_port: &Value, address: &Value| {
        service(
            json!({"type": "LoadBalancer", "loadBalancerClass": class, "clusterIP": address, "ports": [{"port": 80, "nodePort": node_port}]}),
        )
    };
    setup
        .me
        .apply(&balancer("example.com/a", &Value::Null, &Value::Null))
        .await
        .unwrap();
    let spec = json!(setup.get::<Service>().await.spec);
    let (port, address) = (&spec["ports"][0]["nodePort"], &spec["clusterIP"]);
    let moved = balancer("example.com/a", port, &json!("10.96.0.1"));
    assert_fails!(
        error_without_a_delete(&setup, &moved).await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::ClusterIp(_),
            ..
        }
    );
    let headless = service(json!({"clusterIP": "None", "ports": [{"port": 80, "nodePort": port}]}));
    assert_fails!(
        error_without_a_delete(&setup, &headless).await,
        ApplyError::Invalid { .. }
    );
    assert_recreates(
        &setup,
        &balancer("example.com/a", port, address),
        &balancer("example.com/b", port, address),
        Recreate::default(),
    )
    .await;
}

#[tokio::test]
async fn no_updater_loses_a_field() {
    let setup = Setup::new().await;
    setup
        .create("helm", &config_map(json!({"theirs": "t".repeat(900_000)})))
        .await;
    let mine = config_map(json!({"mine": "m".repeat(200_000)}));
    let error = assert_fails!(
        error_without_a_delete(&setup, &mine).await,
        ApplyError::RecreateRefused { .. }
    );
    assert!(
        error.to_string().contains(r#""helm" wrote .data.theirs"#),
        "{error}"
    );
    setup
        .update::<ConfigMap>(json!({"metadata": {"managedFields": [{}]}}))
        .await;
    assert_fails!(
        error_without_a_delete(&setup, &mine).await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::NoManagedFields,
            ..
        }
    );
    let applied = setup
        .me
        .apply(&mine)
        .recreate(Recreate::default().allow_partial())
        .await
        .unwrap();
    assert_eq!(applied.outcome, Outcome::Recreated);
}

#[tokio::test]
async fn a_secret_whose_string_data_changed_is_recreated() {
    let secret = |value| web::<SecretApply>(json!({"immutable": true, "stringData": {"a": value}}));
    assert_recreates(
        &Setup::new().await,
        &secret("1"),
        &secret("2"),
        Recreate::default(),
    )
    .await;
}

#[tokio::test]
async fn a_stateful_set_that_deletes_its_claims_is_stateful_unless_they_are_orphaned() {
    let setup = Setup::new().await;
    let set = |service: &str| {
        let retention = json!({"whenDeleted": "Delete"});
        let spec = json!({"serviceName": service, "selector": {"matchLabels": {"app": "web"}}, "template": template(), "persistentVolumeClaimRetentionPolicy": retention});
        web::<StatefulSetApply>(json!({"spec": spec}))
    };
    setup.me.apply(&set("a")).await.unwrap();
    assert_fails!(
        error_without_a_delete(&setup, &set("b")).await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::StatefulKind,
            ..
        }
    );
    let orphaning = Recreate::default().propagation(PropagationPolicy::Orphan);
    assert_eq!(
        setup
            .me
            .apply(&set("b"))
            .recreate(orphaning)
            .dry_run()
            .await
            .unwrap()
            .outcome,
        Outcome::Recreated
    );
}

#[tokio::test]
async fn what_no_dry_run_checks_is_refused() {
    let setup = Setup::new().await;
    setup
        .me
        .apply(&service(
            json!({"clusterIP": "None", "ports": [{"port": 80}]}),
        ))
        .await
        .unwrap();
    let out_of_range =
        service(json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 80}]}));
    assert_fails!(
        error_without_a_delete(&setup, &out_of_range).await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::NodePort(80),
            ..
        }
    );

    setup.me.apply(&immutable("1")).await.unwrap();
    let large =
        immutable("1").with_data((0..2800).map(|index| (format!("{index:k>250}"), "v".repeat(70))));
    assert_fails!(
        error_without_a_delete(&setup, &large).await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::TooLarge,
            ..
        }
    );
}

#[tokio::test]
async fn an_object_that_is_still_being_deleted_is_retryable() {
    let setup = Setup::new().await;
    setup
        .me
        .apply(&immutable("1").with_finalizers(["example.com/hold"]))
        .await
        .unwrap();
    setup.delete::<ConfigMap>().await;
    let result = error_without_a_delete(&setup, &immutable("2")).await;
    assert!(
        assert_fails!(
            result,
            ApplyError::RecreateRefused {
                reason: RecreateRefusal::Terminating,
                ..
            }
        )
        .is_retryable()
    );
}

#[tokio::test]
async fn each_cause_of_a_webhook_must_count() {
    let setup = Setup::new().await;
    setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap();
    let message = r#"admission webhook "a.example.com" denied the request: ConfigMap "web" is invalid: [data.a: Forbidden: cannot be changed, data.b: Forbidden: it is in use, so wait]"#;
    let new = config_map(json!({"a": "2"}));
    let attempt = async |options| {
        let hooked = setup.faulty(move |seen| {
            let denial = json!({"code": 422, "message": message});
            (seen.last()?.method == "PATCH").then_some(Fault::Refuse(denial))
        });
        hooked.apply(&new).recreate(options).dry_run().await
    };
    assert_unclear(attempt(Recreate::default()).await.map(drop));
    assert_unclear(
        attempt(Recreate::default().denial_pattern("changed"))
            .await
            .map(drop),
    );
    let matched = attempt(Recreate::default().denial_pattern("in use")).await;
    assert_eq!(matched.unwrap().outcome, Outcome::Recreated);
}

#[tokio::test]
async fn a_secret_loses_no_key_however_it_was_written() {
    let setup = Setup::new().await;
    let secret = |type_| web::<SecretApply>(json!({"type": type_, "data": {"mine": "MQ=="}}));
    let (old, new) = (secret("Opaque"), secret("example.com/other"));
    let apply_as_other = async |string_data: Value| {
        let patch =
            Patch::Apply(json!({"apiVersion": "v1", "kind": "Secret", "stringData": string_data}));
        let secrets = setup.cluster.api::<Secret>();
        secrets
            .patch("web", &PatchParams::apply("other"), &patch)
            .await
            .unwrap();
    };
    setup.me.apply(&old).await.unwrap();
    setup
        .update::<Secret>(json!({"stringData": {"patched": "1"}}))
        .await;
    assert_eq!(field_in_the_way(&setup, &new).await, ".data.patched");

    setup
        .update::<Secret>(json!({"data": {"patched": null}}))
        .await;
    apply_as_other(json!({"applied": "1"})).await;
    assert_eq!(field_in_the_way(&setup, &new).await, ".data.applied");
    // The key stays, and now nobody owns it.
    apply_as_other(json!({"mine": "1"})).await;
    assert_eq!(field_in_the_way(&setup, &new).await, ".data.applied");

    setup
        .update::<Secret>(json!({"data": {"applied": null}}))
        .await;
    assert_recreates(&setup, &old, &new, Recreate::default()).await;
}

#[tokio::test]
async fn replicas_that_were_scaled_count_unless_they_are_the_default() {
    let setup = Setup::new().await;
    let tier = json!({"tier": "a"});
    let old = deployment(json!({}));
    let new = deployment(
        json!({"selector": {"matchLabels": tier}, "template": {"metadata": {"labels": tier}}}),
    );
    setup.me.apply(&old).await.unwrap();
    for replicas in [3, 0] {
        scale::<Deployment>(&setup, replicas).await;
        assert_eq!(field_in_the_way(&setup, &new).await, ".spec.replicas");
    }
    scale::<Deployment>(&setup, 1).await;
    assert_recreates(&setup, &old, &new, Recreate::default()).await;
}

#[tokio::test]
async fn force_takes_a_value_but_no_item_that_was_added_to_an_atomic_list() {
    let setup = Setup::new().await;
    let binding = |role, users: &[&str]| {
        let subjects: Value = users
            .iter()
            .map(|name| json!({"kind": "User", "name": name}))
            .collect();
        web::<RoleBindingApply>(
            json!({"roleRef": {"kind": "Role", "name": role}, "subjects": subjects}),
        )
    };
    setup.create("helm", &binding("old", &["a", "b"])).await;
    let forced = async |users| {
        let new = binding("new", users);
        setup
            .me
            .apply(&new)
            .force(true)
            .recreate(Recreate::default())
            .await
    };
    assert_fails!(forced(&["a"]).await, ApplyError::RecreateRefused { reason: RecreateRefusal::Partial { field, .. }, .. } if field == ".subjects");
    assert_eq!(
        forced(&["a", "b"]).await.unwrap().outcome,
        Outcome::Recreated
    );
}

#[tokio::test]
async fn only_our_own_finalizers_do_not_count() {
    let setup = Setup::new().await;
    let (old, new) = (
        setup.me.apply(&immutable("1")).await.unwrap().object,
        immutable("2"),
    );
    setup
        .me
        .add_finalizer(&old, "example.com/mine")
        .await
        .unwrap();
    let dry = setup.me.apply(&new).recreate(Recreate::default()).dry_run();
    assert_eq!(dry.await.unwrap().outcome, Outcome::Recreated);
    setup
        .applier("other")
        .add_finalizer(&old, "example.com/theirs")
        .await
        .unwrap();
    assert_eq!(
        field_in_the_way(&setup, &new).await,
        r#".metadata.finalizers[="example.com/theirs"]"#
    );
}

#[tokio::test]
async fn a_stateful_set_that_would_scale_its_claims_away_is_stateful() {
    let setup = Setup::new().await;
    let set = |service: &str| {
        let retention = json!({"whenScaled": "Delete"});
        let spec = json!({"serviceName": service, "selector": {"matchLabels": {"app": "web"}}, "template": template(), "persistentVolumeClaimRetentionPolicy": retention});
        web::<StatefulSetApply>(json!({"spec": spec}))
    };
    setup.me.apply(&set("a")).await.unwrap();
    scale::<StatefulSet>(&setup, 3).await;
    let mut new = set("b");
    let options = Recreate::default()
        .allow_partial()
        .propagation(PropagationPolicy::Orphan);
    assert_fails!(
        setup.me.apply(&new).recreate(options.clone()).await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::StatefulKind,
            ..
        }
    );
    let allowed = setup
        .me
        .apply(&new)
        .recreate(options.allow_stateful_kinds());
    assert_eq!(allowed.dry_run().await.unwrap().outcome, Outcome::Recreated);
    new.spec_mut().replicas = Some(3);
    let kept = setup.me.apply(&new).recreate(Recreate::default()).await;
    assert_eq!(kept.unwrap().outcome, Outcome::Recreated);
}

#[tokio::test]
async fn markup_is_not_large_in_a_built_in_kind() {
    let setup = Setup::new().await;
    let markup = "<&>".repeat(100_000);
    assert_recreates(
        &setup,
        &immutable("1"),
        &immutable(&markup),
        Recreate::default(),
    )
    .await;
}

#[tokio::test]
async fn the_diff_of_a_recreate_shows_no_annotation_of_a_secret() {
    let setup = Setup::new().await;
    let secret =
        |value: &str| web::<SecretApply>(json!({"immutable": true})).with_data([("a", value)]);
    let old = secret("hunter2").with_annotations([("example.com/copy", "a=hunter2")]);
    setup.create("tool", &old).await;
    let new = secret("other");
    let apply = setup.me.apply(&new).force(true);
    let diff = apply
        .recreate(Recreate::default().allow_partial())
        .diff()
        .await
        .unwrap();
    let shown = format!("{diff} {diff:?} {}", json!(diff));
    assert!(
        shown.contains("example.com/copy") && !shown.contains("hunter2"),
        "{shown}"
    );
}

#[tokio::test]
async fn a_pattern_sees_the_withheld_words_about_a_secret() {
    let setup = Setup::new().await;
    let secret =
        |value| web::<kube_apply::api::core::v1::SecretApply>(json!({})).with_data([("a", value)]);
    setup.me.apply(&secret("1")).await.unwrap();
    let denial = json!({"code": 400, "message": "admission webhook \"a\" denied the request: it is Sealed for good"});
    let hooked = setup.faulty(move |seen| {
        let is_old = seen.iter().all(|seen| seen.method != "DELETE");
        (is_old && seen.last()?.method == "PATCH").then(|| testbed::Fault::Refuse(denial.clone()))
    });
    let recreate = Recreate::default().denial_pattern("sealed");
    assert_eq!(
        hooked
            .apply(&secret("2"))
            .recreate(recreate)
            .await
            .unwrap()
            .outcome,
        Outcome::Recreated
    );
}
