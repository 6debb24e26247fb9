//! Sets that the real kubectl shares with a bundle.

use kube_apply::Migration;

use super::*;

fn kubectl_sync(setup: &Setup, manifests: &[Value], flags: &[&str]) {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": manifests});
    setup.kubectl_apply(&list, &[&["--prune", "--applyset=shop"], flags].concat());
}

#[tokio::test]
async fn kubectl_prunes_a_set_that_was_written_under_its_managers_name() {
    let setup = Setup::new().await;
    let bundle = Bundle::new(setup.applier("kubectl"), "shop", "").in_secret();
    bundle
        .apply([map("a"), map("b"), account("c")])
        .await
        .unwrap();
    kubectl_sync(&setup, &[map("a"), map("d")], &["--server-side"]);
    assert_eq!(setup.names_of("configmaps").await, ["a", "d"]);
    assert!(setup.names_of("serviceaccounts").await.is_empty());
    assert_eq!(
        names(&bundle.apply([map("a")]).await.unwrap().pruned.deleted),
        ["d"]
    );
}

#[tokio::test]
async fn a_set_of_kubectls_is_taken_over_only_when_that_is_asked_for() {
    for (flags, migration) in [
        (
            &["--server-side"][..],
            Migration::from_managers(["kubectl"]),
        ),
        (&[], Migration::client_side_apply()),
    ] {
        let setup = Setup::new().await;
        kubectl_sync(&setup, &[map("a"), account("b")], flags);
        let shop = setup.shop().in_secret();
        assert_fails!(shop.apply([map("a")]).await, ApplyError::NotOurs { .. });

        // Without the migration nothing of kubectl's is pruned, and nothing is forgotten either.
        let run = shop.apply([map("a")]).take_over("kubectl").await.unwrap();
        assert_eq!(run.pruned, Default::default());
        let changed = with(map("a"), json!({"data": {"a": "2"}}));
        let run = shop.apply([changed]).migrate(migration).await.unwrap();
        assert_eq!(names(&run.pruned.deleted), ["b"]);
        assert_eq!(names(&shop.delete().await.unwrap().deleted), ["a"]);
    }
}
