//! Which objects with a member's name a bundle writes.

use kube_apply::error::NotInBundle;
use kube_apply::{Migration, Outcome, Recreate};

use super::*;

#[track_caller]
fn refusal<T>(result: Result<T, ApplyError>) -> NotInBundle {
    match failures(result).pop() {
        Some(ApplyError::NotOurs {
            bundle: Some(why), ..
        }) => *why,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn a_strangers_object_is_taken_only_by_adopt_and_never_from_a_controller() {
    let setup = Setup::new().await;
    let free = setup.post("configmaps", map("free")).await;
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "free", "uid": free["metadata"]["uid"], "controller": true});
    let controlled = with(
        map("controlled"),
        json!({"metadata": {"ownerReferences": [owner]}}),
    );
    setup.post("configmaps", controlled).await;
    let shop = setup.shop();

    assert!(matches!(
        refusal(shop.apply([map("free")]).force(true).await),
        NotInBundle::InNoSet
    ));
    assert_eq!(setup.read("configmaps/free").await, free);
    let result = shop.apply([map("free"), map("controlled")]).adopt().await;
    assert!(matches!(refusal(result), NotInBundle::Controlled));
    assert_eq!(names(&shop.delete().await.unwrap().deleted), ["free"]);
}

#[tokio::test]
async fn a_member_that_lost_its_label_gets_it_back() {
    let setup = Setup::new().await;
    setup.shop().apply([map("a")]).await.unwrap();
    setup
        .edit("configmaps/a", json!({"metadata": {"labels": null}}))
        .await;
    let run = setup.shop().apply([map("a")]).await.unwrap();
    assert!(run.members[0].object.metadata.labels.is_some());
}

#[tokio::test]
async fn an_object_moves_to_another_bundle_only_by_take_from() {
    for manager in ["me", "other"] {
        let setup = Setup::new().await;
        let giver = Bundle::new(setup.applier(manager), "giver", "");
        let (shop, third) = (setup.shop(), Bundle::new(setup.me.clone(), "third", ""));
        let given = giver.apply([map("a"), map("b")]).await.unwrap();

        let result = shop
            .apply([map("a")])
            .adopt()
            .force(true)
            .take_from(&third)
            .await;
        let why = refusal(result).to_string();
        assert!(why.contains("/giver"), "{why}");
        let mut run = shop.apply([map("a")]).take_from(&giver);
        if manager != "me" {
            run = run.migrate(Migration::from_managers([manager]));
        }
        run.await.unwrap();
        assert!(
            giver
                .apply([map("b")])
                .await
                .unwrap()
                .pruned
                .deleted
                .is_empty()
        );
        let uid = &setup.read("configmaps/a").await["metadata"]["uid"];
        assert_eq!(*uid, json!(given.members[0].object.metadata.uid));
    }
}

#[tokio::test]
async fn recreate_replaces_a_member_but_none_that_is_marked_to_be_kept() {
    let setup = Setup::new().await;
    let keep = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
    let frozen = |name, value| with(map(name), json!({"immutable": true, "data": {"a": value}}));
    let manifests = |value| {
        [
            frozen("plain", value),
            with(frozen("kept", value), keep.clone()),
        ]
    };
    let shop = setup.shop();
    shop.apply(manifests("1")).await.unwrap();
    let result = shop
        .apply(manifests("2"))
        .recreate(Recreate::default())
        .await;
    assert_fails!(result, ApplyError::BundleUnfinished { members, .. } if members[0].outcome == Outcome::Recreated);
    assert_eq!(setup.read("configmaps/kept").await["data"]["a"], "1");
}
