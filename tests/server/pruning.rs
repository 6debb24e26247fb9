//! What a prune deletes, and above all what it does not.

use futures::FutureExt;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::{Api, ResourceExt};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{ConfigMapApply, PersistentVolumeClaimApply, ServiceAccountApply};
use kube_apply::api::{core, events};
use kube_apply::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinitionApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Children, Pruned};
use serde_json::json;
use testbed::{Fault, Proxy};

use crate::fixtures::*;
use crate::support::{parse, read_json};

async fn names(setup: &Setup) -> Vec<String> {
    setup
        .cluster
        .api::<ConfigMap>()
        .list(&Default::default())
        .await
        .unwrap()
        .iter()
        .map(ResourceExt::name_any)
        .collect()
}

#[tokio::test]
async fn only_our_own_unwanted_children_are_deleted() {
    let setup = Setup::new().await;
    let first = parent(&setup, "first").await;
    let second = parent(&setup, "second").await;
    let children = children_by(&setup.me);
    keep_only(&children, &first, &["kept", "wanted", "web"])
        .await
        .unwrap();
    keep_only(&children, &second, &["of-another-parent"])
        .await
        .unwrap();
    keep_only(
        &children_by(&setup.applier("other")),
        &first,
        &["of-another-manager"],
    )
    .await
    .unwrap();
    let mut copy: ConfigMapApply = parse(json!(setup.get::<ConfigMap>().await));
    (
        copy.metadata_mut().uid,
        copy.metadata_mut().resource_version,
    ) = (None, None);
    setup
        .create("kubectl-create", &copy.with_name("copy"))
        .await;

    let round = children.of(&first).unwrap();
    round
        .apply(&config_map(json!({})).with_name("wanted"))
        .await
        .unwrap();
    round.keep::<ConfigMapApply>("kept");
    assert_eq!(
        shown(&round.prune().await.unwrap().deleted),
        [format!("ConfigMap {}/web", setup.cluster.namespace)]
    );
    assert_eq!(
        names(&setup).await,
        [
            "copy",
            "kept",
            "of-another-manager",
            "of-another-parent",
            "wanted"
        ]
    );
    assert_fails!(
        round.apply(&config_map(json!({}))).await,
        ApplyError::BadInput { .. }
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_child_that_changes_before_its_delete_is_judged_again() {
    let setup = Setup::new().await;
    let first = parent(&setup, "first").await;
    let second = parent(&setup, "second").await;
    let adopted = json!(config_map(json!({})).with_controller(&second).unwrap());
    for (change, is_deleted) in [(json!({"data": {"b": "1"}}), true), (adopted, false)] {
        keep_only(&children_by(&setup.me), &first, &["web"])
            .await
            .unwrap();
        let rival = setup.clone();
        let write = move || {
            let rival = rival.clone();
            let change = change.clone();
            async move { rival.update::<ConfigMap>(change).await }
        };
        let raced = setup.raced(|seen| seen.last().unwrap().method == "DELETE", write);
        let pruned = keep_only(&children_by(&raced), &first, &[]).await.unwrap();
        assert_eq!(
            [
                !pruned.deleted.is_empty(),
                !setup.exists::<ConfigMap>().await
            ],
            [is_deleted; 2]
        );
    }
}

#[tokio::test]
async fn nothing_is_deleted_after_an_apply_that_failed_or_did_not_finish() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let children = children_by(&setup.me);
    keep_only(&children, &parent, &["old"]).await.unwrap();
    let invalid = config_map(json!({"bad key": ""}));
    let valid = config_map(json!({}));
    let [failed, cancelled, never_awaited] = [(); 3].map(|()| children.of(&parent).unwrap());
    failed.apply(&invalid).await.unwrap_err();
    assert!(
        cancelled
            .apply(&valid)
            .into_future()
            .now_or_never()
            .is_none()
    );
    drop(never_awaited.apply(&valid));
    for (round, is_retryable) in [(&failed, false), (&cancelled, true), (&never_awaited, true)] {
        let error = assert_fails!(round.prune().await, ApplyError::RoundUnfinished { child, .. } if child.name() == Some("web"));
        assert_eq!(error.is_retryable(), is_retryable);
    }
    assert_eq!(names(&setup).await, ["old"]);
    failed.keep::<ConfigMapApply>("web");
    assert_eq!(failed.prune().await.unwrap().deleted.len(), 1);
}

#[tokio::test]
async fn nothing_is_deleted_for_a_parent_that_has_changed_or_gone() {
    let setup = Setup::with_gadgets().await;
    let children = children_by(&setup.me);
    let prune = async |parent| children.of(parent).unwrap().prune().await;
    let old = setup
        .me
        .apply(&gadget(json!({"size": 1})))
        .await
        .unwrap()
        .object;
    children
        .of(&old)
        .unwrap()
        .apply(&config_map(json!({})))
        .await
        .unwrap();
    let new = setup
        .me
        .apply(&gadget(json!({"size": 2})).with_finalizers(["example.com/hold"]))
        .await
        .unwrap()
        .object;
    assert_fails!(prune(&old).await, ApplyError::Stale { .. });

    setup.delete::<crate::support::gadget::Gadget>().await;
    assert_fails!(prune(&new).await, ApplyError::Gone { .. });
    let terminating = setup.get().await;
    setup.proxy.take();
    assert_fails!(prune(&terminating).await, ApplyError::Gone { .. });
    assert_fails!(
        children
            .of(&terminating)
            .unwrap()
            .apply(&config_map(json!({"a": "1"})))
            .await,
        ApplyError::Gone { .. }
    );
    assert!(setup.proxy.take().is_empty());

    setup
        .me
        .remove_finalizer(&terminating, "example.com/hold")
        .await
        .unwrap();
    assert_fails!(prune(&new).await, ApplyError::Gone { .. });
    setup.me.apply(&gadget(json!({"size": 1}))).await.unwrap();
    assert_fails!(prune(&old).await, ApplyError::Gone { .. });
    assert_eq!(names(&setup).await, ["web"]);
}

#[tokio::test]
async fn a_stateful_child_is_kept_unless_that_is_allowed() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let children = Children::new(setup.me.clone()).kind::<PersistentVolumeClaimApply>();
    let claim: PersistentVolumeClaimApply = web(
        json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}),
    );
    children.of(&parent).unwrap().apply(&claim).await.unwrap();
    let pruned = keep_only(&children, &parent, &[]).await.unwrap();
    assert_eq!([pruned.deleted.len(), pruned.spared.len()], [0, 1]);
    assert_eq!(
        keep_only(&children.allow_stateful_kinds(), &parent, &[])
            .await
            .unwrap()
            .deleted,
        pruned.spared
    );
}

#[tokio::test]
async fn each_request_of_a_round_can_fail_and_the_next_round_converges() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    for request in 1.. {
        for fault in Fault::each() {
            keep_only(&children_by(&setup.me), &parent, &["old", "same"])
                .await
                .unwrap();
            let proxy = Proxy::new(&setup.cluster.client, move |seen| {
                (seen.len() == request).then(|| fault.clone())
            });
            let faulty = children_by(&Applier::new(proxy.client.clone(), "me").unwrap());
            let Err(error) = keep_only(&faulty, &parent, &["new", "same"]).await else {
                return assert_eq!(proxy.take().len(), request - 1);
            };
            assert!(
                matches!(
                    error,
                    ApplyError::Request { .. } | ApplyError::PruneUnfinished { .. }
                ) && error.is_retryable(),
                "{error:?}"
            );
            keep_only(&faulty, &parent, &["new", "same"]).await.unwrap();
            assert_eq!(names(&setup).await, ["new", "same"]);
        }
    }
}

#[tokio::test]
async fn a_crd_is_never_pruned_and_a_kind_that_is_not_served_has_no_children() {
    let setup = Setup::new().await;
    let name = &setup.cluster.namespace;
    let parent = Api::<Namespace>::all(setup.cluster.client.clone())
        .get(name)
        .await
        .unwrap();
    let children = Children::new(setup.me.clone())
        .kind::<CustomResourceDefinitionApply>()
        .kind::<UnservedApply>()
        .allow_stateful_kinds();
    let manifest = read_json("tests/data/kinds.json")["CustomResourceDefinition"]
        .to_string()
        .replace("UNIQUE", name);
    let crd: CustomResourceDefinitionApply = serde_json::from_str(&manifest).unwrap();
    children.of(&parent).unwrap().apply(&crd).await.unwrap();
    let pruned = children.of(&parent).unwrap().prune().await.unwrap();
    assert_eq!([pruned.deleted.len(), pruned.spared.len()], [0, 1]);
}

#[tokio::test]
async fn a_prune_goes_on_past_each_obstacle_and_reports_them_all() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    keep_only(&children_by(&setup.me), &parent, &["archive", "token"])
        .await
        .unwrap();
    for (code, is_retryable) in [(403, false), (503, true)] {
        let hindered = setup.faulty(move |seen| {
            let last = seen.last()?;
            let refuse =
                |code| Fault::Refuse(json!({"kind": "Status", "code": code, "message": "no"}));
            (last.uri.contains("/archive").then(|| refuse(403)))
                .or(last.uri.contains("/serviceaccounts").then(|| refuse(code)))
        });
        let children = Children::new(hindered)
            .kind::<ServiceAccountApply>()
            .kind::<ConfigMapApply>();
        let error = assert_fails!(
            keep_only(&children, &parent, &[]).await,
            ApplyError::PruneUnfinished { failures, pruned, .. } if failures.len() == 2 && pruned.deleted.len() == usize::from(code == 403)
        );
        let text = error.to_string();
        assert!(
            text.contains("ServiceAccount") && text.contains("/archive"),
            "{text}"
        );
        assert_eq!(error.is_retryable(), is_retryable);
        assert_eq!(names(&setup).await, ["archive"]);
    }
}

#[tokio::test]
async fn an_object_that_is_wanted_under_one_group_is_not_pruned_under_another() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let children = Children::new(setup.me.clone())
        .kind::<core::v1::EventApply>()
        .kind::<events::v1::EventApply>();
    let event: core::v1::EventApply =
        web(json!({"reason": "Started", "involvedObject": {"namespace": setup.cluster.namespace}}));
    let [applied, kept, kept_too, unwanted] = [(); 4].map(|()| children.of(&parent).unwrap());
    applied.apply(&event).await.unwrap();
    kept.keep::<core::v1::EventApply>("web");
    kept_too.keep_all::<core::v1::EventApply>();
    for pruned in [
        applied.prune().await,
        kept.prune().await,
        kept_too.prune_kind::<events::v1::EventApply>().await,
    ] {
        assert_eq!(pruned.unwrap(), Pruned::default());
    }
    assert_eq!(unwanted.prune().await.unwrap().deleted.len(), 1);
}

#[tokio::test]
async fn one_kind_is_pruned_early_and_a_held_child_is_pending_until_it_has_gone() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let children = children_by(&setup.me).kind::<ServiceAccountApply>();
    let (held, account) = (
        config_map(json!({})).with_finalizers(["example.com/hold"]),
        web::<ServiceAccountApply>(json!({})),
    );
    let round = children.of(&parent).unwrap();
    tokio::try_join!(round.apply(&held), round.apply(&account)).unwrap();
    let counts = |pruned: Pruned| [pruned.deleted.len(), pruned.pending.len()];

    let round = children.of(&parent).unwrap();
    assert_eq!(
        counts(round.prune_kind::<ConfigMapApply>().await.unwrap()),
        [1, 1]
    );
    round.apply(&account).await.unwrap();
    assert_eq!(counts(round.prune().await.unwrap()), [0, 1]);
    assert_fails!(
        round.prune_kind::<UnservedApply>().await,
        ApplyError::BadInput { .. }
    );

    setup
        .update::<ConfigMap>(json!({"metadata": {"finalizers": null}}))
        .await;
    let round = children.of(&parent).unwrap();
    // The server answers the delete of this kind with the object.
    assert_eq!(
        counts(round.prune_kind::<ServiceAccountApply>().await.unwrap()),
        [1, 0]
    );
    assert_eq!(counts(round.prune().await.unwrap()), [0, 0]);
}

#[tokio::test]
async fn a_config_map_stays_until_no_pod_can_mount_it() {
    let setup = Setup::new().await;
    let parent = parent(&setup, "parent").await;
    let children = children_by(&setup.me).kind::<DeploymentApply>();
    let mounting = |name: &str| {
        deployment_of(
            json!([{"name": "web", "image": "web", "envFrom": [{"configMapRef": {"name": name}}]}]),
        )
    };
    let report = async |status: serde_json::Value| {
        setup
            .applier("controller")
            .apply_status(&web::<DeploymentApply>(json!({"status": status})))
            .await
            .unwrap();
    };
    // With no `mounted`, the round waits before the Deployment.
    let reconcile = async |name: &str, mounted: Option<&str>| {
        let round = children.of(&parent).unwrap();
        round
            .apply(&config_map(json!({})).with_name(name))
            .await
            .unwrap();
        match mounted {
            Some(name) => drop(round.apply(&mounting(name)).await.unwrap()),
            None => round.keep_all::<DeploymentApply>(),
        }
        let pruned = round.prune().await.unwrap();
        [pruned.deleted.len(), pruned.pending.len()]
    };
    reconcile("one", Some("one")).await;
    report(json!({"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1})).await;
    assert_eq!(
        reconcile("two", None).await,
        [0, 1],
        "the template names it"
    );
    assert_eq!(
        reconcile("two", Some("two")).await,
        [0, 1],
        "the change is not observed"
    );
    report(json!({"observedGeneration": 2, "replicas": 2, "updatedReplicas": 1})).await;
    assert_eq!(
        reconcile("two", Some("two")).await,
        [0, 1],
        "an earlier pod runs"
    );
    report(json!({"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1})).await;
    assert_eq!(reconcile("two", Some("two")).await, [1, 0]);

    let round = children.of(&parent).unwrap();
    assert_eq!(
        round
            .prune_kind::<ConfigMapApply>()
            .await
            .unwrap()
            .pending
            .len(),
        1
    );
    assert_eq!(
        round.prune().await.unwrap().deleted.len(),
        2,
        "it goes with its Deployment"
    );
}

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
    group = "unserved.example.com",
    version = "v1",
    kind = "Unserved",
    namespaced
)]
pub struct UnservedSpec {}
