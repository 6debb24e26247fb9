//! What a bundle says that a run would do.

use super::*;

#[tokio::test]
async fn a_diff_shows_changes_and_deletes_and_writes_nothing() {
    let setup = Setup::new().await;
    let secret = |value| manifest("v1", "Secret", "s", json!({"stringData": {"a": value}}));
    let first = [map("a"), map("b"), map("same"), secret("hunter1")];
    let shop = setup.shop();
    shop.apply(&first).await.unwrap();
    assert!(shop.apply(&first).diff().await.unwrap().is_empty());

    let changed = with(map("a"), json!({"data": {"a": "2"}}));
    let diff = shop
        .apply([changed, map("same"), secret("hunter2"), account("c")])
        .diff();
    setup.proxy.take();
    let diff = diff.await.unwrap();
    assert_eq!(setup.take_writes(), 0);
    let is_changed = diff
        .members
        .iter()
        .map(|(_, it)| !it.as_ref().unwrap().is_empty());
    assert_eq!(Vec::from_iter(is_changed), [true, false, true, true]);
    let shown = format!("{diff}");
    assert!(
        shown.contains("/b: would be deleted") && !shown.contains("same"),
        "{shown}"
    );
    assert!(!format!("{diff} {diff:?}").contains("aHVudGVy"), "{shown}");
}

#[tokio::test]
async fn a_member_is_unchecked_only_if_the_bundle_holds_the_cause() {
    let setup = Setup::new().await;
    let (shop, new) = (setup.shop(), setup.unique("new"));
    let unchecked = async |manifests: &[Value]| {
        let members = shop.apply(manifests).diff().await.unwrap().members;
        Vec::from_iter(members.iter().map(|(_, diff)| diff.is_none()))
    };
    let (far, rule) = (inside(&new, map("a")), setup.rule("r", json!({"a": "1"})));
    let manifests = [far.clone(), rule.clone(), namespace(&new), setup.crd(&[])];
    assert_eq!(unchecked(&manifests).await, [true, true, false, false]);
    assert_eq!(failures(shop.apply([&far, &rule]).diff().await).len(), 2);

    shop.apply([setup.crd(&["b"]), setup.rule("r", json!({}))])
        .await
        .unwrap();
    assert_eq!(
        unchecked(&[rule.clone(), setup.crd(&["a"])]).await,
        [true, false]
    );
    assert_eq!(
        failures(shop.apply([rule, setup.crd(&["b"])]).diff().await).len(),
        1
    );
}
