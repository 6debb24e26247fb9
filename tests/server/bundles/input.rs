//! What a bundle takes as a manifest, and what a settled run costs.

use std::collections::HashSet;

use kube_apply::Outcome;

use super::*;

#[tokio::test]
async fn bad_input_is_refused_before_any_write_and_names_the_manifest() {
    let setup = Setup::new().await;
    let here = &setup.cluster.namespace;
    let scaler = |version: &str| {
        let api_version = format!("autoscaling/{version}");
        manifest(&api_version, "HorizontalPodAutoscaler", "h", json!({}))
    };
    let of_another_set = json!({"metadata": {"labels": {PART_OF: "applyset-other-v1"}}});
    for (second, words) in [
        (inside(here, map("a")), "manifest 1 is the same object"),
        (scaler("v2"), "is the same object"),
        (map("shop"), "the bundle's own parent"),
        (with(map("b"), of_another_set), "names another set"),
        (json!({"apiVersion": "v1", "kind": "Pod"}), ".metadata.name"),
        (json!({"metadata": {"name": "b"}}), ".apiVersion"),
        (json!(["a list"]), ".apiVersion"),
        (map("b/../c"), "b/../c"),
        (inside("a,b", map("b")), "cannot be a namespace"),
        (manifest("v1/../x", "Pod", "b", json!({})), "GROUP/VERSION"),
        (
            with(map("b"), json!({"metadata": {"labels": {"n": 1}}})),
            "labels",
        ),
    ] {
        let manifests = [map("a"), second, scaler("v1")];
        let result = setup.shop().apply(manifests).await;
        let message = assert_fails!(result, ApplyError::BadInput { .. }).to_string();
        assert!(
            message.contains("manifest 2") && message.contains(words),
            "{message}"
        );
    }
    let result = setup.shop().apply(Vec::<Value>::new()).await;
    assert_fails!(result, ApplyError::BadInput { .. });
    assert_eq!(setup.take_writes(), 0);
}

#[tokio::test]
async fn a_failed_member_names_itself_and_stops_only_the_prune() {
    let setup = Setup::new().await;
    setup.shop().apply([map("old")]).await.unwrap();
    let invalid = manifest("v1", "ServiceAccount", "Not_Valid", json!({}));
    let unserved = setup.rule("unserved", json!({}));
    for (bad, name) in [(invalid, "Not_Valid"), (unserved, "unserved")] {
        let failures = failures(setup.shop().apply([bad, map("new")]).await);
        let failed = Vec::from_iter(failures.iter().filter_map(|it| it.object().cloned()));
        assert_eq!(names(&failed), [name]);
        assert_eq!(setup.names_of("configmaps").await, ["new", "old"]);
    }
}

#[tokio::test]
async fn a_settled_run_writes_nothing_and_discovers_each_version_once() {
    let setup = Setup::new().await;
    let rewritten = json!({"spec": {"hard": {"cpu": "1000m"}}});
    let manifests = [
        map("a"),
        map("b"),
        manifest("v1", "Secret", "s", json!({"stringData": {"a": "1"}})),
        manifest("v1", "ResourceQuota", "q", rewritten),
        json!(deployment(json!({}))),
        setup.crd(&["a"]),
        setup.rule("r", json!({"a": "1"})),
    ];
    let versions = |run: kube_apply::AppliedBundle| {
        let members = run.members.into_iter();
        Vec::from_iter(members.map(|it| it.object.metadata.resource_version))
    };
    setup.shop().apply(&manifests).await.unwrap();
    setup.proxy.take();

    let run = setup.shop().apply(&manifests).await.unwrap();
    assert!(
        run.members.iter().all(|it| it.outcome == Outcome::Skipped),
        "{run:?}"
    );
    let requests = setup.proxy.take();
    let distinct: HashSet<_> = requests.iter().map(|it| &it.uri).collect();
    assert!(requests.iter().all(|it| it.method == "GET"), "{requests:?}");
    // Three versions, the parent and six kinds.
    assert_eq!([requests.len(), distinct.len()], [10, 10], "{requests:?}");

    let restarted = Bundle::new(setup.applier("me"), "shop", "");
    assert_eq!(
        versions(restarted.apply(&manifests).await.unwrap()),
        versions(run)
    );
}

#[tokio::test]
async fn an_exported_object_is_a_manifest() {
    let setup = Setup::new().await;
    let exported = setup.post("configmaps", map("a")).await;
    setup
        .send("DELETE", "configmaps/a", json!({}))
        .await
        .unwrap();
    for outcome in [Outcome::Created, Outcome::Skipped] {
        let run = setup.shop().apply([&exported]).await.unwrap();
        assert_eq!(run.members[0].outcome, outcome);
    }
}

#[tokio::test]
async fn the_rules_of_an_aggregated_role_are_left_to_their_controller() {
    let setup = Setup::new().await;
    let name = setup.unique("role");
    let fields = json!({"rules": [], "aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]}});
    let role = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", &name, fields);
    let role = [inside("dropped", role)];
    setup.shop().apply(&role).await.unwrap();
    let path = format!("/apis/rbac.authorization.k8s.io/v1/clusterroles/{name}");
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
    setup.edit(&path, json!({"rules": rules})).await;
    setup.shop().apply(&role).force(true).await.unwrap();
    assert_eq!(setup.read(&path).await["rules"], rules);
}
