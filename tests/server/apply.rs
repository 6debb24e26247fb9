//! A plain apply.

use std::sync::{Arc, Mutex};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube_apply::api::core::v1::{ConfigMapApply, EndpointsApply, SecretApply};
use kube_apply::api::rbac::v1::{ClusterRoleApply, RoleApply};
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, DynamicApply, Outcome};
use serde_json::json;
use tracing::instrument::WithSubscriber;

use crate::fixtures::*;
use crate::support::gadget::GadgetApply;

#[tokio::test]
async fn an_apply_tells_what_it_did_and_a_dry_run_stores_nothing() {
    let (setup, settings) = (Setup::new().await, config_map(json!({"a": "1"})));
    assert_eq!(
        setup.me.apply(&settings).dry_run().await.unwrap().outcome,
        Outcome::Created
    );
    assert!(!setup.exists::<ConfigMap>().await);
    let created = setup.me.apply(&settings).await.unwrap();
    assert_eq!(
        (created.outcome, created.object.namespace()),
        (Outcome::Created, Some(setup.cluster.namespace.clone()))
    );
    assert_eq!(
        setup.me.apply(&settings).await.unwrap().outcome,
        Outcome::Applied
    );
}

#[tokio::test]
async fn a_conflict_names_each_field_and_owner_and_force_takes_them() {
    let setup = Setup::new().await;
    setup
        .applier("co \"q\" é")
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap();
    setup.update::<ConfigMap>(json!({"data": {"b": "1"}})).await;
    let mine = config_map(json!({"a": "2", "b": "2"}));
    let forcing = setup.me.clone().force(true);
    let message = assert_fails!(
        forcing.apply(&mine).force(false).await,
        ApplyError::Conflict { .. }
    )
    .to_string();
    for part in [
        r#".data.a is owned by "co \"q\" é""#,
        r#".data.b is owned by "editor" (by an update)"#,
        "or force the apply",
    ] {
        assert!(message.contains(part), "{message}");
    }
    assert_eq!(
        owners(&forcing.apply(&mine).await.unwrap().object, ".data.a"),
        ["me"]
    );
}

#[tokio::test]
async fn the_servers_warnings_come_back() {
    let warnings = Setup::new()
        .await
        .me
        .apply(&web::<EndpointsApply>(json!({})))
        .await
        .unwrap()
        .warnings;
    assert!(
        matches!(&warnings[..], [only] if only.starts_with("v1 Endpoints is deprecated")),
        "{warnings:?}"
    );
}

#[tokio::test]
async fn every_unicode_character_arrives_unchanged() {
    let setup = Setup::with_gadgets().await;
    let plane_zero: String = ('\0'..='\u{ffff}').collect();
    let text = format!("{plane_zero} \u{85} \u{2028} 😀\u{1fffe}\u{10ffff}");
    assert_eq!(
        setup
            .me
            .apply(&config_map(json!({"a": text})))
            .await
            .unwrap()
            .object
            .data
            .unwrap()["a"],
        text
    );
    let settings = json!({"<<": "a", "\u{85}": "b", "long ".repeat(400): "c"});
    assert_eq!(
        json!(
            setup
                .me
                .apply(&gadget(json!({"settings": settings})))
                .await
                .unwrap()
                .object
                .spec
                .settings
        ),
        settings
    );
}

#[tokio::test]
async fn empty_metadata_is_not_sent_and_so_a_custom_resource_settles() {
    let setup = Setup::with_gadgets().await;
    let empty: GadgetApply = web(
        json!({"metadata": {"labels": {}, "annotations": {}, "finalizers": [], "ownerReferences": []}, "spec": {"size": 1}}),
    );
    let first = setup.me.apply(&empty).await.unwrap().object;
    tokio::time::sleep(std::time::Duration::from_millis(1100)).await;
    assert_eq!(
        setup
            .me
            .apply(&empty)
            .await
            .unwrap()
            .object
            .resource_version(),
        first.resource_version()
    );
}

#[tokio::test]
async fn a_name_that_would_change_the_url_is_refused_or_escaped() {
    let setup = Setup::new().await;
    for bad in ["", ".", "..", "a/b", "../secrets", "a%2Fb"] {
        assert_fails!(
            setup
                .me
                .apply(&ConfigMapApply::default().with_name(bad))
                .await,
            ApplyError::BadInput { .. }
        );
    }
    assert_fails!(
        setup.me.apply(&ConfigMapApply::default()).await,
        ApplyError::BadInput { .. }
    );
    assert_fails!(
        setup.me.apply(&ConfigMapApply::new("web", "../x")).await,
        ApplyError::BadInput { .. }
    );
    assert_fails!(
        setup.me.apply_subresource("../x", &pod()).await,
        ApplyError::BadInput { .. }
    );
    assert!(setup.proxy.take().is_empty());

    let odd = "a:b?dryRun=All#c é";
    setup
        .me
        .apply(&RoleApply::default().with_name(odd))
        .await
        .unwrap();
    assert_eq!(
        setup
            .me
            .apply(&RoleApply::default().with_name(odd))
            .await
            .unwrap()
            .outcome,
        Outcome::Applied
    );
}

#[tokio::test]
async fn a_manager_name_is_refused_exactly_when_the_server_would() {
    let setup = Setup::new().await;
    for bad in [
        "",
        "a\nb",
        "a\tb",
        "a\u{a0}b",
        "a\u{200b}b",
        &"a".repeat(129),
        &"é".repeat(65),
    ] {
        assert_fails!(
            Applier::new(setup.cluster.client.clone(), bad),
            ApplyError::BadInput { .. }
        );
    }
    for good in ["a b/&=+\"😀e\u{301}", &"a".repeat(128)] {
        let applied = setup
            .applier(good)
            .apply(&config_map(json!({"a": "1"})))
            .await
            .unwrap();
        assert!(owners(&applied.object, ".data.a").contains(&good.to_owned()));
    }
}

#[tokio::test]
async fn a_manifest_of_any_kind_is_discovered_and_applied() {
    let setup = Setup::new().await;
    let discover = |kind| {
        let metadata = json!({"name": setup.cluster.namespace, "namespace": "ignored"});
        DynamicApply::discover(
            &setup.cluster.client,
            json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": metadata}),
        )
    };
    assert_eq!(
        setup
            .me
            .apply(&discover("ClusterRole").await.unwrap())
            .await
            .unwrap()
            .outcome,
        Outcome::Created
    );
    assert_eq!(
        setup
            .me
            .apply(&ClusterRoleApply::new(&setup.cluster.namespace))
            .await
            .unwrap()
            .outcome,
        Outcome::Applied
    );
    assert_fails!(discover("Nothing").await, ApplyError::NotFound { .. });
    assert_fails!(
        DynamicApply::discover(&setup.cluster.client, json!({"kind": "Pod"})).await,
        ApplyError::BadInput { .. }
    );
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn spans_name_the_object_and_hold_none_of_its_contents() {
    let (setup, log) = (Setup::new().await, Log::default());
    let writer = log.clone();
    // Global, because tracing remembers of a call site that another thread had no subscriber for it.
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_writer(move || writer.clone());
    tracing::subscriber::set_global_default(tracing_subscriber::registry()).unwrap();
    let secret: SecretApply = web(json!({"stringData": {"password": "hunter2"}}));
    setup
        .me
        .apply(&secret)
        .if_changed(None)
        .into_future()
        .with_subscriber(subscriber.finish())
        .await
        .unwrap();
    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(
        log.contains(r#"operation="apply" kind=Secret"#)
            && log.contains(r#"name="web""#)
            && log.contains("status=201")
            && log.contains("reason=there is no copy"),
        "{log}"
    );
    assert!(
        !log.contains("hunter2") && !log.contains("password"),
        "{log}"
    );
}
