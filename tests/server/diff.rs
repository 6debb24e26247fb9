//! `.diff()`.

use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Diff, Recreate};
use serde_json::json;

use crate::fixtures::*;
use crate::support::gadget::GadgetApply;

fn lines(diff: Result<Diff, ApplyError>) -> Vec<String> {
    diff.unwrap()
        .to_string()
        .lines()
        .map(str::to_owned)
        .collect()
}

#[tokio::test]
async fn it_shows_defaults_and_removals_and_writes_nothing() {
    let setup = Setup::new().await;
    let old = deployment(json!({"replicas": 3, "minReadySeconds": 5}));
    let all_new = setup.me.apply(&old).diff().await.unwrap();
    assert!(
        all_new.changes().iter().all(|change| change.old.is_none()),
        "{all_new}"
    );
    let metadata = all_new
        .changes()
        .iter()
        .find(|change| change.path == ".metadata")
        .unwrap();
    assert_eq!(
        metadata.new,
        Some(json!({"name": "web", "namespace": setup.cluster.namespace}))
    );
    assert_eq!(setup.take_writes(), 0);

    setup.applier("me").apply(&old).await.unwrap();
    assert!(setup.me.apply(&old).diff().await.unwrap().is_empty());
    let mut new: DeploymentApply = deployment(json!({}));
    new.spec_mut().template_mut().spec_mut().containers_mut()[0].image = Some("web:2".into());
    let expected = [
        "- .spec.minReadySeconds: 5",
        "~ .spec.replicas: 3 -> 1",
        r#"~ .spec.template.spec.containers[name="web"].image: "example.com/web:1" -> "web:2""#,
    ];
    assert_eq!(lines(setup.me.apply(&new).diff().await), expected);
    assert_fails!(
        setup.applier("other").apply(&new).diff().await,
        ApplyError::Conflict { .. }
    );
    assert_eq!(setup.take_writes(), 0);
}

#[tokio::test]
async fn a_custom_resources_items_are_named_by_their_keys() {
    let setup = Setup::with_gadgets().await;
    let spec = |note| json!({"spec": {"ports": [{"number": 80, "note": note}], "tags": [note], "pinned": {"node": note}}});
    setup
        .me
        .apply(&web::<GadgetApply>(spec("a")))
        .await
        .unwrap();
    let expected = [
        r#"~ .spec.pinned.node: "a" -> "b""#,
        r#"~ .spec.ports[number=80,protocol="TCP"].note: "a" -> "b""#,
        r#"- .spec.tags[="a"]: "a""#,
        r#"+ .spec.tags[="b"]: "b""#,
    ];
    let typed: GadgetApply = web(spec("b"));
    assert_eq!(lines(setup.me.apply(&typed).diff().await), expected);
    assert_eq!(
        lines(
            setup
                .me
                .apply(&dynamic(&typed.api_resource(), spec("b")))
                .diff()
                .await
        ),
        expected
    );
}

#[tokio::test]
async fn it_follows_the_calls_options() {
    let setup = Setup::new().await;
    setup.applier("me").apply(&immutable("1")).await.unwrap();
    let new = immutable("2");
    assert_fails!(
        setup.me.apply(&new).diff().await,
        ApplyError::Invalid { .. }
    );
    assert_eq!(
        lines(
            setup
                .me
                .apply(&new)
                .recreate(Recreate::default())
                .diff()
                .await
        ),
        [r#"~ .data.a: "1" -> "2""#]
    );
    assert!(
        setup
            .me
            .apply(&new)
            .if_absent()
            .diff()
            .await
            .unwrap()
            .is_empty()
    );
    assert_eq!(setup.data().await, json!({"a": "1"}));
}

#[tokio::test]
async fn a_daemon_sets_counter_is_no_change() {
    let setup = Setup::new().await;
    let set = |image: &str| {
        let spec = deployment_of(json!([{"name": "web", "image": image}])).spec;
        web::<kube_apply::api::apps::v1::DaemonSetApply>(json!({"spec": spec}))
    };
    setup.me.apply(&set("web:1")).await.unwrap();
    let diff = setup.me.apply(&set("web:2")).diff().await.unwrap();
    assert_eq!(diff.changes().len(), 1, "{diff}");
}
