//! What is stored in a parent, and which parents a bundle takes.

use k8s_openapi::api::core::v1::Secret;
use kube_apply::error::NotInBundle;

use super::*;

const FINALIZER: &str = "example.com/bundle";

impl Setup {
    fn bundle_of(&self, parent: &Secret) -> Bundle {
        Bundle::of(self.me.clone(), parent, FINALIZER).unwrap()
    }
}

#[tokio::test]
async fn the_stored_format_never_changes() {
    // The id is a hash of the namespace too, so that is fixed.
    let setup = Setup::new().await;
    let budget = manifest(
        "policy/v1",
        "PodDisruptionBudget",
        "pinned",
        json!({"spec": {}}),
    );
    let manifests = [inside("kube-public", map("pinned")), budget];
    let bundle = Bundle::new(setup.me.clone(), "shop", "default");
    let run = bundle.apply(manifests).await.unwrap();

    let id = "applyset-eJnHvE2GWb1x7cuOigFbmWy6kz3rLjS9N8VMrZGS2Os-v1";
    let parent = &setup
        .read("/api/v1/namespaces/default/configmaps/shop")
        .await["metadata"];
    assert_eq!(parent["labels"], json!({"applyset.kubernetes.io/id": id}));
    assert_eq!(
        parent["annotations"],
        json!({
            "applyset.kubernetes.io/tooling": "me/v1",
            "applyset.kubernetes.io/contains-group-kinds": "ConfigMap,PodDisruptionBudget.policy",
            "applyset.kubernetes.io/additional-namespaces": "kube-public",
            "kube-apply/members": "yZzTZ9k5unnat0Yg-zdCkNhyfgEfugyPz3qoA2uYCvg",
        })
    );
    assert_eq!(parent["managedFields"][0]["manager"], "me-applyset");
    let member = &run.members[0].object;
    assert_eq!(
        json!(member.metadata.labels),
        json!({"applyset.kubernetes.io/part-of": id})
    );
    assert_eq!(
        json!(member.metadata.annotations),
        json!({"kube-apply/parent": "ConfigMap/default/shop"})
    );
    assert_eq!(
        Bundle::parent_of(member).unwrap().to_string(),
        "ConfigMap default/shop"
    );
    bundle.delete().await.unwrap();
}

#[tokio::test]
async fn the_parent_of_another_manager_and_a_strangers_config_map_are_refused() {
    let setup = Setup::new().await;
    Bundle::new(setup.applier("other"), "shop", "")
        .apply([map("a")])
        .await
        .unwrap();
    let shop = setup.shop();
    for result in [
        shop.apply([map("b")]).await.map(drop),
        shop.delete().await.map(drop),
    ] {
        assert_fails!(result, ApplyError::NotOurs { bundle: Some(why), .. } if matches!(**why, NotInBundle::OtherTool { .. }));
    }
    setup.post("configmaps", map("settings")).await;
    let settings = Bundle::new(setup.me.clone(), "settings", "");
    assert_fails!(settings.apply([map("b")]).await, ApplyError::NotOurs { .. });
    assert_eq!(setup.take_writes(), 0);

    settings.apply([map("b")]).adopt().await.unwrap();
    settings.delete().await.unwrap();
    let left = setup.read("configmaps/settings").await;
    assert_eq!(
        (&left["data"]["a"], &left["metadata"]["labels"]),
        (&json!("1"), &Value::Null)
    );
}

#[tokio::test]
async fn the_members_of_a_deleted_parent_are_found_again() {
    let setup = Setup::new().await;
    setup.shop().apply([map("a"), map("b")]).await.unwrap();
    setup
        .send("DELETE", "configmaps/shop", json!({}))
        .await
        .unwrap();
    assert_eq!(
        names(&setup.shop().apply([map("a")]).await.unwrap().pruned.deleted),
        ["b"]
    );
}

#[tokio::test]
async fn an_operators_parent_is_held_until_its_members_are_deleted() {
    let setup = Setup::new().await;
    let first = parent(&setup, "web").await;
    setup.bundle_of(&first).apply([map("a")]).await.unwrap();
    let held: Secret = setup.get().await;
    assert_eq!(held.metadata.finalizers.clone().unwrap(), [FINALIZER]);
    setup.proxy.take();
    setup.bundle_of(&held).apply([map("a")]).await.unwrap();
    assert_eq!(setup.take_writes(), 0);

    setup.delete::<Secret>().await;
    assert_fails!(
        setup.bundle_of(&held).apply([map("b")]).await,
        ApplyError::Gone { .. }
    );
    assert_eq!(
        names(
            &setup
                .bundle_of(&setup.get().await)
                .delete()
                .await
                .unwrap()
                .deleted
        ),
        ["a"]
    );
    assert!(!setup.exists::<Secret>().await);
    assert_fails!(
        Bundle::of(setup.me.clone(), &Secret::default(), FINALIZER),
        ApplyError::BadInput { .. }
    );
}

#[tokio::test]
async fn an_old_copy_of_an_operators_parent_prunes_nothing() {
    let setup = Setup::new().await;
    setup
        .bundle_of(&parent(&setup, "web").await)
        .apply([map("a")])
        .await
        .unwrap();
    let old: Secret = setup.get().await;
    let new: Secret = setup.update(json!({"stringData": {"wants": "b"}})).await;
    setup
        .bundle_of(&new)
        .apply([map("a"), map("b")])
        .await
        .unwrap();
    setup.proxy.take();
    assert_fails!(
        setup.bundle_of(&old).apply([map("a")]).await,
        ApplyError::Stale { .. }
    );
    assert_fails!(
        setup.bundle_of(&old).delete().await,
        ApplyError::Stale { .. }
    );
    assert_eq!(setup.take_writes(), 0);
}

#[tokio::test]
async fn a_copy_of_an_operators_parent_starts_a_set_of_its_own() {
    let setup = Setup::new().await;
    setup
        .bundle_of(&parent(&setup, "web").await)
        .apply([map("a")])
        .await
        .unwrap();
    let metadata = setup.read("secrets/web").await["metadata"].take();
    let copy = json!({"metadata": {"name": "copy", "labels": metadata["labels"], "annotations": metadata["annotations"]}});
    let copy = crate::support::parse(setup.post("secrets", copy).await);
    setup.bundle_of(&copy).apply([map("b")]).await.unwrap();
    assert_eq!(setup.names_of("configmaps").await, ["a", "b"]);
}
