//! Others who act just before a delete. `tests/simulation/bundles.rs` tries every other moment.

use super::*;

/// The bundle `shop`, with the members `a` and `b`. The rival acts before its first delete.
async fn raced<F: Future>(setup: &Setup, rival: impl Fn(Setup) -> F + Send + 'static) -> Bundle {
    setup.shop().apply([map("a"), map("b")]).await.unwrap();
    let is_delete = |seen: &[testbed::Seen]| seen.last().unwrap().method == "DELETE";
    let others = setup.clone();
    Bundle::new(
        setup.raced(is_delete, move || rival(others.clone())),
        "shop",
        "",
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn a_delete_that_is_on_its_way_does_not_take_what_a_later_run_wants() {
    let setup = Setup::new().await;
    let rival = async |setup: Setup| setup.shop().apply([map("a"), map("b")]).await.unwrap();
    let shop = raced(&setup, rival).await;
    assert_fails!(shop.apply([map("a")]).await, ApplyError::Stale { .. });
    assert_eq!(setup.names_of("configmaps").await, ["a", "b"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_member_that_is_marked_or_replaced_meanwhile_stays() {
    for is_replaced in [false, true] {
        let setup = Setup::new().await;
        let rival = move |setup: Setup| async move {
            let keep = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
            setup.edit("configmaps/b", keep).await;
            if is_replaced {
                setup
                    .send("DELETE", "configmaps/b", json!({}))
                    .await
                    .unwrap();
                setup.post("configmaps", map("b")).await;
            }
        };
        let pruned = raced(&setup, rival)
            .await
            .apply([map("a")])
            .await
            .unwrap()
            .pruned;
        assert_eq!(
            (pruned.deleted.len(), pruned.spared.is_empty()),
            (0, is_replaced)
        );
        assert_eq!(setup.names_of("configmaps").await, ["a", "b"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_stops_once_its_parent_is_gone() {
    let setup = Setup::new().await;
    let rival = async |setup: Setup| setup.send("DELETE", "configmaps/shop", json!({})).await;
    let shop = raced(&setup, rival).await;
    assert_fails!(shop.apply([account("c")]).await, ApplyError::Gone { .. });
    assert_eq!(setup.names_of("configmaps").await, ["b"]);
}
