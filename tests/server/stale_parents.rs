//! Nothing is deleted for a parent that has changed, and a round's own writes are no such change.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Api, ResourceExt};
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Recreate, Round};
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::website::{Website, WebsiteApply};

/// A Website with one child, which no later round wants.
async fn with_a_child() -> (Setup, Website) {
    let setup = Setup::new().await;
    setup
        .cluster
        .install(&<Website as kube::CustomResourceExt>::crd())
        .await;
    let site = setup
        .applier("user")
        .apply(&web::<WebsiteApply>(json!({"spec": {"image": "web:1"}})))
        .await
        .unwrap()
        .object;
    round(&setup, &site)
        .apply(&config_map(json!({})))
        .await
        .unwrap();
    (setup, site)
}

fn round(setup: &Setup, site: &Website) -> Round {
    children_by(&setup.me).of(site).unwrap()
}

fn condition(type_: &str, time: u8) -> Value {
    json!({"type": type_, "status": "True", "reason": "Test", "message": "", "lastTransitionTime": format!("2026-01-01T00:00:0{time}Z")})
}

fn status(conditions: &[Value]) -> WebsiteApply {
    web(json!({"status": {"conditions": conditions}}))
}

async fn put_condition(setup: &Setup, site: &Website, type_: &str) {
    let ready = kube_apply::Readiness::all([]).to_condition(type_);
    let edit = |mine: &mut WebsiteApply| {
        mine.status_mut()
            .conditions_mut()
            .put_condition(ready.clone())
    };
    setup.me.modify_status(site, edit).await.unwrap();
}

#[tokio::test]
async fn any_part_of_the_parent_makes_it_stale_even_behind_a_write_of_the_round() {
    for change in ["label", "annotation", "status", "our earlier status"] {
        let (setup, old) = with_a_child().await;
        match change {
            "label" => drop(
                setup
                    .update::<Website>(json!({"metadata": {"labels": {"a": "b"}}}))
                    .await,
            ),
            "annotation" => drop(
                setup
                    .update::<Website>(json!({"metadata": {"annotations": {"a": "b"}}}))
                    .await,
            ),
            "status" => drop(
                setup
                    .applier("other")
                    .apply_status(&status(&[condition("Other", 0)]))
                    .await
                    .unwrap(),
            ),
            _ => put_condition(&setup, &old, "Earlier").await,
        }
        assert_fails!(round(&setup, &old).prune().await, ApplyError::Stale { .. });
        let writing = round(&setup, &old);
        put_condition(&setup, &old, "Ready").await;
        assert_fails!(writing.prune().await, ApplyError::Stale { .. });
        assert!(setup.exists::<ConfigMap>().await, "{change}");
        assert_eq!(
            round(&setup, &setup.get().await)
                .prune()
                .await
                .unwrap()
                .deleted
                .len(),
            1,
            "{change}"
        );
    }
}

#[tokio::test]
async fn a_round_writes_its_parent_and_then_prunes_beside_a_heartbeat() {
    let (setup, _) = with_a_child().await;
    let beat = async |time| {
        setup
            .applier("other")
            .apply_status(&status(&[condition("Alive", time)]))
            .await
            .unwrap()
            .object
    };
    setup
        .me
        .apply_status(&status(&[condition("Dropped", 0)]))
        .await
        .unwrap();
    let site = beat(0).await;

    let round = round(&setup, &site);
    setup
        .me
        .add_finalizer(&site, "example.com/hold")
        .await
        .unwrap();
    beat(1).await;
    setup
        .me
        .apply_status(&status(&[condition("Applied", 0)]))
        .await
        .unwrap();
    put_condition(&setup, &site, "Ready").await;
    setup
        .me
        .apply(&web::<WebsiteApply>(
            json!({"metadata": {"labels": {"a": "b"}}, "spec": {"port": 80}}),
        ))
        .await
        .unwrap();
    beat(2).await;
    assert_eq!(round.prune().await.unwrap().deleted.len(), 1);
}

#[tokio::test]
async fn a_first_status_does_not_hold_up_the_prune() {
    let (setup, site) = with_a_child().await;
    let round = round(&setup, &site);
    put_condition(&setup, &site, "Ready").await;
    assert_eq!(round.prune().await.unwrap().deleted.len(), 1);
}

#[tokio::test]
async fn a_stale_round_recreates_nothing() {
    let setup = Setup::new().await;
    let old = parent(&setup, "parent").await;
    let children = children_by(&setup.me);
    let secrets: Api<k8s_openapi::api::core::v1::Secret> = setup.cluster.api();
    let relabel = kube::api::Patch::Merge(json!({"metadata": {"labels": {"revision": "2"}}}));
    let new = secrets
        .patch("parent", &Default::default(), &relabel)
        .await
        .unwrap();
    let current = children
        .of(&new)
        .unwrap()
        .apply(&immutable("2"))
        .await
        .unwrap()
        .object;

    let recreate = async |parent| {
        children
            .of(parent)
            .unwrap()
            .apply(&immutable("1"))
            .recreate(Recreate::default())
            .await
    };
    assert_fails!(recreate(&old).await, ApplyError::Stale { object, .. } if object.name() == Some("parent"));
    assert_eq!(setup.get::<ConfigMap>().await.uid(), current.uid());
    assert_ne!(recreate(&new).await.unwrap().object.uid(), current.uid());
}
