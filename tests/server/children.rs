//! Applying children. `pruning.rs` has the deletes, `caches.rs` the watches, and `operator.rs` a whole controller.

use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret};
use kube::{Api, ResourceExt};
use kube_apply::api::core::v1::{ConfigMapApply, NamespaceApply, SecretApply};
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Migration, Outcome, Readiness, ReadyState, Recreate};
use serde_json::json;
use testbed::Cluster;

use crate::fixtures::*;
use crate::support::gadget::GadgetApply;

#[tokio::test]
async fn a_child_gets_its_marks_and_is_then_left_alone() {
    let setup = Setup::with_gadgets().await;
    let parent = parent(&setup, "parent").await;
    let children = children_by(&setup.me).kind::<GadgetApply>();
    let settings = config_map(json!({"a": "1"}));
    let custom = gadget(json!({"size": 1}));
    for (outcome, writes) in [(Outcome::Created, 2), (Outcome::Skipped, 0)] {
        let round = children.of(&parent).unwrap();
        let (first, second) =
            tokio::try_join!(round.apply(&settings), round.apply(&custom)).unwrap();
        assert_eq!([first.outcome, second.outcome], [outcome; 2]);
        // The reference and the label are a stored format.
        assert_eq!(
            json!(second.object.owner_references()),
            json!([{"apiVersion": "v1", "kind": "Secret", "name": "parent", "uid": parent.uid(), "controller": true}])
        );
        assert_eq!(first.object.labels()["kube-apply/manager"], "me");
        assert!(round.readiness().is_ready() && round.prune().await.unwrap().deleted.is_empty());
        assert_eq!(setup.take_writes(), writes);
    }
    assert_eq!(
        children
            .of(&parent)
            .unwrap()
            .prune()
            .await
            .unwrap()
            .deleted
            .len(),
        2
    );
}

#[tokio::test]
async fn what_cannot_be_a_child_is_refused_before_any_write() {
    let setup = Setup::new().await;
    let stranger = parent(&setup, "stranger").await;
    let parent = parent(&setup, "parent").await;
    let round = children_by(&setup.me)
        .kind::<NamespaceApply>()
        .kind::<SecretApply>()
        .of(&parent)
        .unwrap();
    let settings = config_map(json!({}));
    round.apply(&settings).await.unwrap();
    setup.proxy.take();
    let other = || settings.clone().with_name("other");
    for refused in [
        settings.clone(),
        other().with_namespace("default"),
        other().with_controller(&stranger).unwrap(),
    ] {
        assert_fails!(round.apply(&refused).await, ApplyError::BadInput { .. });
    }
    assert_fails!(round.apply(&pod()).await, ApplyError::BadInput { .. });
    assert_fails!(
        round.apply(&NamespaceApply::new("a")).await,
        ApplyError::BadInput { .. }
    );
    assert_fails!(
        round.apply(&SecretApply::for_object(&parent)).await,
        ApplyError::BadInput { .. }
    );
    assert_fails!(
        children_by(&setup.me).of(&Secret::default()),
        ApplyError::BadInput { .. }
    );
    assert_eq!(round.readiness().state(), ReadyState::Failed);
    assert!(setup.proxy.take().is_empty());
}

#[tokio::test]
async fn only_an_object_with_no_controller_is_adopted_and_only_when_asked() {
    let setup = Setup::new().await;
    let first = parent(&setup, "first").await;
    let second = parent(&setup, "second").await;
    let children = children_by(&setup.me.clone().force(true));
    let mine = config_map(json!({"a": "mine"}));
    setup
        .create("somebody", &config_map(json!({"a": "theirs"})))
        .await;
    assert_fails!(
        children.of(&first).unwrap().apply(&mine).await,
        ApplyError::NotOurs {
            controller: None,
            ..
        }
    );
    assert_fails!(
        children.of(&first).unwrap().apply(&mine).if_absent().await,
        ApplyError::NotOurs { .. }
    );
    let mut outdated = first.clone();
    outdated.metadata.resource_version = Some("2".into());
    outdated
        .labels_mut()
        .insert("dropped".into(), "since".into());
    assert_fails!(
        children.of(&outdated).unwrap().apply(&mine).adopt().await,
        ApplyError::Stale { .. }
    );
    assert_eq!(setup.take_writes(), 0);

    children
        .of(&first)
        .unwrap()
        .apply(&mine)
        .adopt()
        .await
        .unwrap();
    let result = children.of(&second).unwrap().apply(&mine).adopt().await;
    assert_fails!(result, ApplyError::NotOurs { controller: Some(controller), .. } if (controller.kind(), controller.name()) == ("Secret", Some("first")));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_object_that_appears_before_our_write_is_not_taken_over() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    // Before a create, before an update, and between the delete and the create of a recreate.
    for (existing, writes) in [(None, 1), (Some("1"), 1), (Some("1"), 3)] {
        if let Some(value) = existing {
            children_by(&setup.me)
                .of(&parent)
                .unwrap()
                .apply(&immutable(value))
                .await
                .unwrap();
        }
        let rival = setup.clone();
        let replace = move || {
            let rival = rival.clone();
            async move {
                let _ = rival
                    .cluster
                    .api::<ConfigMap>()
                    .delete("web", &Default::default())
                    .await;
                rival
                    .create("somebody", &config_map(json!({"theirs": "1"})))
                    .await
            }
        };
        let raced = setup.raced(
            move |seen| seen.iter().filter(|seen| seen.is_write()).count() == writes,
            replace,
        );
        let round = children_by(&raced.force(true)).of(&parent).unwrap();
        let result = round
            .apply(&immutable("2"))
            .recreate(Recreate::default())
            .await;
        assert_fails!(
            result,
            ApplyError::NotOurs { .. } | ApplyError::RecreateUnfinished { .. }
        );
        assert_eq!(setup.data().await, json!({"theirs": "1"}));
        setup.delete::<ConfigMap>().await;
    }
}

#[tokio::test]
async fn a_child_from_before_is_known_by_its_reference_and_is_not_recreated() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let mut old = config_map(json!({"a": "1", "drop": "1"}))
        .with_controller(&parent)
        .unwrap();
    old.metadata_mut().owner_references_mut()[0].block_owner_deletion = Some(true);
    let before = setup.create("unknown", &old).await;
    let children = children_by(&setup.me);
    assert!(
        children
            .of(&parent)
            .unwrap()
            .prune()
            .await
            .unwrap()
            .deleted
            .is_empty(),
        "it has no label yet"
    );
    let mine = config_map(json!({"a": "1"}));
    children.of(&parent).unwrap().apply(&mine).await.unwrap();
    let round = children.of(&parent).unwrap();
    let after = round
        .apply(&mine)
        .migrate(Migration::from_managers(["unknown"]))
        .await
        .unwrap()
        .object;
    assert_eq!(
        (after.uid(), after.owner_references()),
        (before.uid(), before.owner_references())
    );
    assert_eq!(json!(after.data), json!({"a": "1"}));
}

#[tokio::test]
async fn a_child_that_is_made_once_gets_its_label_back_and_keeps_the_rest() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let made = async |password| {
        let round = children_by(&setup.me).of(&parent).unwrap();
        round
            .apply(&config_map(json!({"password": password})))
            .if_absent()
            .await
            .unwrap()
    };
    assert_eq!(
        [made("1").await.outcome, made("2").await.outcome],
        [Outcome::Created, Outcome::Skipped]
    );
    setup
        .update::<ConfigMap>(json!({"metadata": {"labels": null}}))
        .await;
    let repaired = made("3").await.object;
    assert_eq!(json!(repaired.data), json!({"password": "1"}));
    assert_eq!(
        [".data.password", ".metadata.labels.kube-apply/manager"]
            .map(|path| owners(&repaired, path)),
        [["me"]; 2]
    );
}

#[tokio::test]
async fn a_cluster_scoped_parents_child_needs_a_namespace_that_a_prune_looks_in() {
    let setup = Setup::new().await;
    let elsewhere = Cluster::behind(setup.cluster.client.clone()).await;
    let (here, there) = (&setup.cluster.namespace, &elsewhere.namespace);
    let parent = Api::<Namespace>::all(setup.cluster.client.clone())
        .get(here)
        .await
        .unwrap();
    let (anywhere, settings) = (children_by(&setup.me), config_map(json!({})));
    let within = anywhere.clone().within(there);
    assert_fails!(
        anywhere.of(&parent).unwrap().apply(&settings).await,
        ApplyError::BadInput { .. }
    );
    assert_fails!(
        anywhere
            .of(&parent)
            .unwrap()
            .get::<ConfigMapApply>("web")
            .await,
        ApplyError::BadInput { .. }
    );
    assert_fails!(
        within
            .of(&parent)
            .unwrap()
            .in_namespace(here)
            .apply(&settings)
            .await,
        ApplyError::BadInput { .. }
    );
    assert!(setup.proxy.take().is_empty());

    for (round, namespace) in [
        (anywhere.of(&parent).unwrap().in_namespace(here), here),
        (within.of(&parent).unwrap(), there),
    ] {
        let applied = round.apply(&settings).await.unwrap().object;
        assert_eq!(applied.namespace().as_ref(), Some(namespace));
        assert_eq!(
            round.get::<ConfigMapApply>("web").await.unwrap().as_deref(),
            Some(&applied)
        );
    }
    assert_eq!(
        anywhere
            .of(&parent)
            .unwrap()
            .list::<ConfigMapApply>()
            .await
            .unwrap()
            .len(),
        2
    );
}

#[tokio::test]
async fn an_existing_object_is_used_untouched_and_is_never_pruned() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let theirs = setup
        .create("somebody", &config_map(json!({"a": "theirs"})))
        .await;
    let round = children_by(&setup.me).of(&parent).unwrap();
    let mine = config_map(json!({"a": "mine"}));
    assert_fails!(round.apply(&mine).await, ApplyError::NotOurs { .. });
    let used = round.apply(&mine).or_use_existing().await.unwrap();
    assert_eq!(
        (used.outcome, used.object.metadata),
        (Outcome::Skipped, theirs.metadata)
    );
    let made = round
        .apply(&mine.clone().with_name("other"))
        .or_use_existing()
        .await
        .unwrap();
    assert_eq!(made.outcome, Outcome::Created);
    assert_eq!(round.readiness().to_string(), "2 children are ready");

    let pruned = children_by(&setup.me)
        .of(&parent)
        .unwrap()
        .prune()
        .await
        .unwrap();
    assert_eq!(
        shown(&pruned.deleted),
        [format!("ConfigMap {}/other", setup.cluster.namespace)]
    );
}

#[tokio::test]
async fn a_child_of_an_earlier_parent_of_the_same_name_is_called_so() {
    let setup = Setup::new().await;
    let (children, settings) = (children_by(&setup.me), config_map(json!({})));
    children
        .of(&parent(&setup, "web").await)
        .unwrap()
        .apply(&settings)
        .await
        .unwrap();
    setup.delete::<Secret>().await;
    let round = children.of(&parent(&setup, "web").await).unwrap();
    let error = assert_fails!(
        round.apply(&settings).await,
        ApplyError::NotOurs {
            is_earlier: true,
            ..
        }
    );
    assert!(
        error.to_string().contains("an earlier Secret web"),
        "{error}"
    );
}

#[tokio::test]
async fn readiness_has_each_childs_own_rule_and_each_failure() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let flaky = setup.faulty(|seen| {
        seen.last()?
            .uri
            .contains("/flaky")
            .then_some(testbed::Fault::Drop)
    });
    let round = children_by(&flaky).of(&parent).unwrap();
    let named = |name: &str| config_map(json!({})).with_name(name);
    round.apply(&named("plain")).await.unwrap();
    assert_eq!(round.readiness().to_string(), "1 child is ready");
    round
        .apply(&named("ruled"))
        .ready_when(|child| Readiness::of_condition(child, "Synced"))
        .await
        .unwrap();
    round.apply(&named("flaky")).await.unwrap_err();
    assert_eq!(round.readiness().state(), ReadyState::InProgress);
    let refusal = round
        .apply(&config_map(json!({"bad key": ""})))
        .await
        .unwrap_err();
    round.keep::<ConfigMapApply>("web");
    assert_eq!(
        round.readiness(),
        Readiness::new(ReadyState::Failed, refusal.to_string())
    );

    let each = round.each_readiness();
    let states: Vec<_> = each
        .iter()
        .map(|(child, readiness)| (child.name().unwrap(), readiness.state()))
        .collect();
    assert_eq!(
        states,
        [
            ("plain", ReadyState::Ready),
            ("ruled", ReadyState::InProgress),
            ("flaky", ReadyState::InProgress),
            ("web", ReadyState::Failed)
        ]
    );
}

#[tokio::test]
async fn what_was_made_for_a_child_that_get_missed_does_not_replace_it() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let reconcile = async |fresh: &str| {
        let round = children_by(&setup.me).of(&parent)?;
        let old = round
            .get::<ConfigMapApply>("web")
            .await?
            .and_then(|old| old.data.clone());
        round
            .apply(&config_map(
                old.map_or(json!({"password": fresh}), |old| json!(old)),
            ))
            .await
    };
    reconcile("first").await.unwrap();
    setup
        .update::<ConfigMap>(json!({"metadata": {"labels": null}}))
        .await;
    assert_fails!(reconcile("second").await, ApplyError::Stale { .. });
    reconcile("third").await.unwrap();
    assert_eq!(setup.data().await, json!({"password": "first"}));
}
