//! A child converges from any state.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ApiResource, Patch};
use kube::core::discovery::Scope;
use kube::{CustomResourceExt, ResourceExt};
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Children, Migration, Outcome};
use serde_json::json;

use crate::fixtures::*;

#[derive(
    kube::CustomResource,
    ApplyConfiguration,
    Clone,
    Debug,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[kube(
    group = "converging.example.com",
    version = "v1",
    kind = "Part",
    namespaced
)]
pub struct PartSpec {
    /// The CRD takes a negative number too, as when it is a release ahead.
    #[schemars(with = "i32")]
    replicas: u32,
}

#[tokio::test]
async fn a_value_that_the_type_cannot_read_is_put_right() {
    let setup = Setup::new().await;
    setup.cluster.install(&Part::crd()).await;
    let parent = parent(&setup, "parent").await;
    let children = Children::new(setup.me.clone().force(true)).kind::<PartApply>();
    let part: PartApply = web(json!({"spec": {"replicas": 2}}));
    children.of(&parent).unwrap().apply(&part).await.unwrap();
    let edit = Patch::Merge(json!({"spec": {"replicas": -1}}));
    setup
        .cluster
        .dynamic_api(&part.api_resource())
        .patch("web", &Default::default(), &edit)
        .await
        .unwrap();

    let round = children.of(&parent).unwrap();
    assert_fails!(round.list::<PartApply>().await, ApplyError::Request { object, .. } if object.name() == Some("web"));
    let applied = round.apply(&part).await.unwrap();
    assert_eq!(
        (applied.object.spec.replicas, applied.changed()),
        (2, Some(true))
    );
}

#[tokio::test]
async fn a_child_that_lost_its_entries_takes_changes_unforced_and_can_be_pruned() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let round = || children_by(&setup.me).of(&parent).unwrap();
    for is_made_once in [false, true] {
        let reconcile = async |value: &str| {
            let (round, settings) = (round(), config_map(json!({"a": value})));
            let apply = round.apply(&settings);
            if is_made_once {
                apply.if_absent()
            } else {
                apply
            }
            .await
            .unwrap()
        };
        reconcile("1").await;
        setup
            .update::<ConfigMap>(json!({"data": {"theirs": "1"}}))
            .await;
        setup
            .update::<ConfigMap>(json!({"metadata": {"managedFields": [{}]}}))
            .await;
        reconcile("1").await;
        reconcile("2").await;
        assert_eq!(
            setup.data().await,
            json!({"a": if is_made_once { "1" } else { "2" }, "theirs": "1"})
        );
        assert_eq!(round().prune().await.unwrap().deleted.len(), 1);
    }
}

#[tokio::test]
async fn a_child_that_is_made_once_is_migrated_with_its_values() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let old = children_by(&setup.applier("old")).of(&parent).unwrap();
    old.apply(&config_map(json!({"password": "1"})))
        .if_absent()
        .await
        .unwrap();
    for outcome in [Outcome::Applied, Outcome::Skipped] {
        let (round, fresh) = (
            children_by(&setup.me).of(&parent).unwrap(),
            config_map(json!({"password": "2"})),
        );
        let applied = round
            .apply(&fresh)
            .if_absent()
            .migrate(Migration::from_managers(["old"]))
            .await
            .unwrap();
        assert_eq!(
            (applied.outcome, owners(&applied.object, ".data.password")),
            (outcome, vec!["me".to_owned()])
        );
    }
    assert_eq!(setup.data().await, json!({"password": "1"}));
}

#[tokio::test]
async fn the_reference_follows_the_parents_version_unless_another_applier_has_it() {
    let setup = Setup::new().await;
    let new = setup
        .install_versions(&[("v1alpha1", object(json!({}))), ("v1", object(json!({})))])
        .await;
    let old = ApiResource {
        version: "v1alpha1".into(),
        api_version: format!("{}/v1alpha1", new.group),
        ..new.clone()
    };
    setup.me.apply(&dynamic(&new, json!({}))).await.unwrap();
    let (before, after) = (setup.get_dynamic(&old).await, setup.get_dynamic(&new).await);
    let children = children_by(&setup.me);
    let settings = config_map(json!({"a": "1"}));
    let referring = settings.clone().with_controller(&before).unwrap();
    for (writer, expected) in [
        ("us", &new),
        ("us, once", &new),
        ("an update", &new),
        ("an applier", &old),
    ] {
        match writer {
            "an update" => drop(setup.create("unknown", &referring).await),
            "an applier" => drop(setup.applier("other").apply(&referring).await.unwrap()),
            _ => drop(
                children
                    .of_dynamic(&before, &old)
                    .unwrap()
                    .apply(&settings)
                    .await
                    .unwrap(),
            ),
        }
        for outcome in [Outcome::Applied, Outcome::Skipped] {
            let round = children.of_dynamic(&after, &new).unwrap();
            let apply = round.apply(&settings);
            let applied = if writer == "us, once" {
                apply.if_absent()
            } else {
                apply
            }
            .await
            .unwrap();
            assert_eq!(
                (
                    applied.outcome,
                    &applied.object.owner_references()[0].api_version
                ),
                (outcome, &expected.api_version),
                "{writer}"
            );
        }
        setup.delete::<ConfigMap>().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_list_is_emptied_beside_a_status_write() {
    let setup = Setup::new().await;
    let sources =
        json!({"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"});
    let spec = object(json!({"size": {"type": "integer"}, "sources": sources}));
    let rules = setup
        .install(object(json!({"spec": spec, "status": string_map()})))
        .await;
    let parent = parent(&setup, "parent").await;
    let rule = |sources| dynamic(&rules, json!({"spec": {"size": 1, "sources": sources}}));
    let round = |applier: &kube_apply::Applier| {
        Children::new(applier.clone())
            .kind_dynamic(rules.clone(), Scope::Namespaced)
            .of(&parent)
            .unwrap()
    };
    round(&setup.me)
        .apply(&rule(json!(["10.0.0.0/8"])))
        .await
        .unwrap();

    let (controller, status) = (
        setup.applier("controller"),
        dynamic(&rules, json!({"status": {"seen": "2"}})),
    );
    let report = move || {
        let (controller, status) = (controller.clone(), status.clone());
        async move { controller.apply_status(&status).await.unwrap() }
    };
    let raced = setup.raced(
        |seen| seen.iter().filter(|seen| seen.is_write()).count() == 2,
        report,
    );
    let emptied = round(&raced).apply(&rule(json!([]))).await.unwrap().object;
    assert_eq!(
        emptied.data,
        json!({"spec": {"size": 1, "sources": []}, "status": {"seen": "2"}})
    );

    let keeping = round(&setup.me);
    keeping.keep_dynamic(&rules, "web");
    assert!(keeping.prune().await.unwrap().deleted.is_empty());
    assert_eq!(round(&setup.me).prune().await.unwrap().deleted.len(), 1);
}
