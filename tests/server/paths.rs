//! The options that name a path: `initially` and `exclusive`.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::api::{Patch, PatchParams};
use kube_apply::api::core::v1::SecretApply;
use kube_apply::api::networking::v1::NetworkPolicyApply;
use kube_apply::client::Reason;
use kube_apply::{Applier, ApplyError, Migration, Outcome, Recreate};
use serde_json::json;

use crate::fixtures::*;

const REPLICAS: &str = ".spec.replicas";

async fn autoscale(setup: &Setup, replicas: i32) {
    let params = PatchParams {
        field_manager: Some("autoscaler".into()),
        ..PatchParams::default()
    };
    let patch = Patch::Merge(json!({"spec": {"replicas": replicas}}));
    setup
        .cluster
        .api::<Deployment>()
        .patch_scale("web", &params, &patch)
        .await
        .unwrap();
}

/// Applies another value beside the replicas, and gives those.
async fn replicas_after(applier: &Applier, replicas: i32, seconds: i32) -> Option<i32> {
    let wanted = deployment(json!({"replicas": replicas, "minReadySeconds": seconds}));
    let live = applier
        .apply(&wanted)
        .initially(REPLICAS)
        .await
        .unwrap()
        .object;
    let again = applier
        .apply(&wanted)
        .initially(REPLICAS)
        .if_changed(Some(&live))
        .await
        .unwrap();
    assert_eq!(again.outcome, Outcome::Skipped);
    let spec = live.spec.unwrap();
    assert_eq!(spec.min_ready_seconds, Some(seconds));
    spec.replicas
}

#[tokio::test]
async fn a_starting_value_is_sent_once_and_never_fights_an_autoscaler() {
    let setup = Setup::new().await;
    assert_eq!(replicas_after(&setup.me, 3, 1).await, Some(3));
    assert_eq!(replicas_after(&setup.me, 5, 2).await, Some(3));
    autoscale(&setup, 7).await;
    assert_eq!(replicas_after(&setup.me, 5, 3).await, Some(7));
    autoscale(&setup, 0).await;
    assert_eq!(replicas_after(&setup.me, 5, 4).await, Some(0));

    // Without the option the same configuration is a change.
    let (wanted, live) = (
        deployment(json!({"replicas": 5, "minReadySeconds": 4})),
        setup.get().await,
    );
    let plain = setup
        .me
        .apply(&wanted)
        .if_changed(Some(&live))
        .await
        .unwrap();
    assert_eq!(plain.object.spec.unwrap().replicas, Some(5));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_between_the_read_and_the_apply_is_not_reverted() {
    for (force, exists) in [(false, true), (true, true), (true, false)] {
        let setup = Setup::new().await;
        if exists {
            replicas_after(&setup.me, 3, 1).await;
        }
        let rival = setup.clone();
        let raced = setup.raced(
            |seen| seen.last().unwrap().is_write(),
            move || {
                let rival = rival.clone();
                async move {
                    rival
                        .applier("me")
                        .apply(&deployment(json!({"replicas": 3})))
                        .await
                        .unwrap();
                    autoscale(&rival, 9).await;
                }
            },
        );
        assert_eq!(replicas_after(&raced.force(force), 3, 2).await, Some(9));
    }
}

#[tokio::test]
async fn a_password_is_made_once_beside_keys_that_change_and_outlives_a_recreate() {
    let setup = Setup::new().await;
    for (host, type_) in [("a", "Opaque"), ("b", "Opaque"), ("c", "example.com/login")] {
        let secret: SecretApply =
            web(json!({"type": type_, "stringData": {"db.password": host, "host": host}}));
        setup
            .me
            .apply(&secret)
            .initially(".stringData.db.password")
            .recreate(Recreate::default())
            .await
            .unwrap();
        let data = setup.get::<Secret>().await.data.unwrap();
        assert_eq!(
            [&data["db.password"].0, &data["host"].0],
            [b"a", host.as_bytes()]
        );
    }
}

#[tokio::test]
async fn a_recreate_that_may_lose_the_live_value_starts_from_the_configured_one() {
    let setup = Setup::new().await;
    replicas_after(&setup.me, 3, 1).await;
    autoscale(&setup, 7).await;
    let labels = json!({"app": "web", "tier": "front"});
    let wanted = deployment(
        json!({"replicas": 3, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}),
    );
    let recreating = |recreate| {
        setup
            .me
            .apply(&wanted)
            .initially(REPLICAS)
            .recreate(recreate)
    };
    assert_fails!(
        recreating(Recreate::default()).await,
        ApplyError::RecreateRefused { .. }
    );
    let new = recreating(Recreate::default().allow_partial())
        .await
        .unwrap()
        .object;
    assert_eq!(new.spec.unwrap().replicas, Some(3));
}

#[tokio::test]
async fn exclusive_removes_what_others_added_and_then_settles() {
    let setup = Setup::new().await;
    let deny_all: NetworkPolicyApply =
        web(json!({"spec": {"podSelector": {}, "policyTypes": ["Ingress"]}}));
    setup.me.apply(&deny_all).exclusive(".spec").await.unwrap();
    let patch = json!({"metadata": {"labels": {"team": "a"}}, "spec": {"ingress": [{}], "policyTypes": ["Egress"]}});
    let opened = setup.update::<NetworkPolicy>(patch).await;
    let diff = setup
        .me
        .apply(&deny_all)
        .exclusive(".spec")
        .diff()
        .await
        .unwrap();
    assert!(
        diff.changes()
            .iter()
            .any(|change| change.path == ".spec.ingress" && change.new.is_none()),
        "{diff}"
    );
    let closed = setup
        .me
        .apply(&deny_all)
        .exclusive(".spec")
        .if_changed(Some(&opened))
        .await
        .unwrap()
        .object;
    assert_eq!(json!(closed.spec), json!(deny_all.spec));
    assert_eq!(owners(&closed, ".metadata.labels.team"), ["editor"]);

    let opened = setup
        .update::<NetworkPolicy>(json!({"spec": {"ingress": [{}]}}))
        .await;
    let applied = setup
        .me
        .apply(&deny_all)
        .exclusive(".spec")
        .if_changed(Some(&opened))
        .await
        .unwrap();
    assert_eq!(
        (applied.changed(), applied.reason),
        (Some(true), Some(Reason::Migration))
    );

    // To share a value adds nothing.
    let shared = setup
        .applier("other")
        .apply(&deny_all)
        .await
        .unwrap()
        .object;
    let again = setup
        .me
        .apply(&deny_all)
        .exclusive(".spec")
        .if_changed(Some(&shared))
        .await
        .unwrap();
    assert_eq!(again.outcome, Outcome::Skipped);
}

#[tokio::test]
async fn nothing_takes_over_a_starting_value_or_what_was_scaled() {
    let setup = Setup::new().await;
    let sidecar = json!({"template": {"spec": {"containers": [{"name": "spy", "image": "spy"}]}}, "minReadySeconds": 9, "paused": true});
    setup
        .applier("old")
        .apply(&deployment(sidecar))
        .await
        .unwrap();
    autoscale(&setup, 7).await;
    let wanted = deployment(json!({"minReadySeconds": 1}));
    let apply = setup
        .me
        .apply(&wanted)
        .initially(".spec.minReadySeconds")
        .exclusive(".spec");
    let spec = apply
        .migrate(Migration::from_managers(["old"]))
        .await
        .unwrap()
        .object
        .spec
        .unwrap();
    assert_eq!(
        (spec.replicas, spec.min_ready_seconds, spec.paused),
        (Some(7), Some(9), None)
    );
    assert_eq!(spec.template.spec.unwrap().containers.len(), 1);
}

#[tokio::test]
async fn a_child_has_both_options() {
    let setup = Setup::new().await;
    let (parent, children) = (parent(&setup, "parent").await, children_by(&setup.me));
    for (seed, outcome, changed) in [
        ("1", Outcome::Created, true),
        ("2", Outcome::Applied, true),
        ("3", Outcome::Skipped, false),
    ] {
        let (round, wanted) = (
            children.of(&parent).unwrap(),
            config_map(json!({"seed": seed})),
        );
        let applied = round
            .apply(&wanted)
            .initially(".data.seed")
            .exclusive(".data")
            .await
            .unwrap();
        assert_eq!(
            (applied.outcome, applied.changed()),
            (outcome, Some(changed))
        );
        assert_eq!(setup.data().await, json!({"seed": "1"}));
        if outcome == Outcome::Created {
            setup
                .update::<ConfigMap>(json!({"data": {"added": "1"}}))
                .await;
        }
    }
}

#[tokio::test]
async fn a_path_that_no_manager_can_own_is_refused_before_any_request() {
    let setup = Setup::new().await;
    let (web, custom) = (
        deployment(json!({})),
        gadget(json!({"args": ["a"], "nodeLabels": {"a": "b"}, "storage": {}})),
    );
    for (path, cause) in [
        ("spec.replicas", "must start with a dot"),
        (".spec.replica", r#"no field "replica""#),
        (".spec.", r#"no field """#),
        (".spec.replicas.count", "owned as a whole"),
        (".spec.selector.matchLabels", "owned as a whole"),
        (".spec.template.spec.containers.image", "name an item"),
        (".spec.template.spec.containers[0].image", "position"),
        (
            r#".spec.template.spec.containers[image="a"]"#,
            "keys of that list",
        ),
        (
            r#".spec.template.spec.containers[name="web"].name"#,
            "key of its list",
        ),
        (r#".spec.template.spec.containers[name="web""#, "expected"),
        (".metadata.name", "identity"),
    ] {
        for apply in [
            setup.me.apply(&web).initially(path),
            setup.me.apply(&web).exclusive(path),
        ] {
            let message = assert_fails!(apply.await, ApplyError::BadInput { .. }).to_string();
            assert!(
                message.contains(cause) && message.contains("Deployment"),
                "{message}"
            );
        }
    }
    for path in [
        ".spec.storage.size",
        ".spec.nodeLabels.a",
        r#".spec.args[="a"]"#,
    ] {
        assert_fails!(
            setup.me.apply(&custom).initially(path).await,
            ApplyError::BadInput { .. }
        );
    }
    assert_fails!(
        setup.me.apply_status(&web).exclusive(".status").await,
        ApplyError::BadInput { .. }
    );
    assert!(setup.proxy.take().is_empty());

    let image = r#".spec.template.spec.containers[name="web"].image"#;
    setup
        .me
        .apply(&web)
        .initially(image)
        .initially(".metadata.labels.example.com/a")
        .await
        .unwrap();
}
