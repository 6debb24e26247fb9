//! What a bundle deletes, and above all what it does not.

use kube_apply::Applier;
use testbed::{Cluster, Fault, eventually};

use super::*;

#[tokio::test]
async fn what_left_the_set_is_deleted_in_any_kind_and_namespace_and_the_record_narrows() {
    let setup = Setup::new().await;
    let elsewhere = Setup::new().await;
    let role = setup.unique("role");
    let first = [
        map("stays"),
        manifest(
            "rbac.authorization.k8s.io/v1",
            "ClusterRole",
            &role,
            json!({}),
        ),
        inside(&elsewhere.cluster.namespace, map("far")),
        json!(deployment(json!({}))),
    ];
    let shop = setup.shop();
    shop.apply(first).await.unwrap();
    let run = shop.apply([map("stays")]).without_prune().await.unwrap();
    assert_eq!(run.pruned, Default::default());

    let run = shop.apply([map("stays")]).await.unwrap();
    assert_eq!(names(&run.pruned.deleted), ["web", "far", &role]);
    assert!(elsewhere.names_of("configmaps").await.is_empty());
    let annotations = &setup.read("configmaps/shop").await["metadata"]["annotations"];
    assert_eq!(annotations[KINDS], "ConfigMap");
    assert_eq!(
        annotations["applyset.kubernetes.io/additional-namespaces"],
        ""
    );
}

#[tokio::test]
async fn the_label_alone_does_not_make_an_object_ours() {
    let setup = Setup::new().await;
    setup.shop().apply([map("a"), map("taken")]).await.unwrap();
    let metadata = setup.read("configmaps/a").await["metadata"].take();
    let marks =
        json!({"metadata": {"labels": metadata["labels"], "annotations": metadata["annotations"]}});
    setup
        .post("configmaps", with(map("copy"), marks.clone()))
        .await;
    let applied = config_map(json!({}));
    let applied: kube_apply::api::core::v1::ConfigMapApply =
        crate::support::parse(with(json!(applied), marks));
    setup.applier("other").apply(&applied).await.unwrap();
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": metadata["uid"], "controller": true});
    setup
        .edit(
            "configmaps/taken",
            json!({"metadata": {"ownerReferences": [owner]}}),
        )
        .await;

    assert_eq!(names(&setup.shop().delete().await.unwrap().deleted), ["a"]);
    assert_eq!(setup.names_of("configmaps").await, ["copy", "taken", "web"]);
}

#[tokio::test]
async fn another_version_or_group_of_a_member_prunes_nothing() {
    let setup = Setup::new().await;
    let about = json!({"kind": "Pod", "name": "p", "namespace": setup.cluster.namespace});
    let spec = json!({"spec": {"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}});
    let scaler = |api_version| manifest(api_version, "HorizontalPodAutoscaler", "h", spec.clone());
    let old = manifest("v1", "Event", "e", json!({"involvedObject": about}));
    let new = manifest(
        "events.k8s.io/v1",
        "Event",
        "e",
        json!({"regarding": about}),
    );
    let uids = async |manifests: [Value; 2]| {
        let run = setup.shop().apply(manifests).await.unwrap();
        assert_eq!(run.pruned, Default::default());
        Vec::from_iter(run.members.into_iter().map(|it| it.object.metadata.uid))
    };
    assert_eq!(
        uids([scaler("autoscaling/v1"), old]).await,
        uids([scaler("autoscaling/v2"), new]).await
    );
}

#[tokio::test]
async fn each_mark_of_another_tool_spares_a_member_for_as_long_as_it_is_there() {
    let setup = Setup::new().await;
    let marks = [
        ("annotations", "helm.sh/resource-policy", "Keep"),
        (
            "annotations",
            "kustomize.toolkit.fluxcd.io/prune",
            "disabled",
        ),
        ("labels", "kustomize.toolkit.fluxcd.io/prune", "disabled"),
        (
            "annotations",
            "argocd.argoproj.io/sync-options",
            "Replace=true, Prune=false",
        ),
        (
            "annotations",
            "argocd.argoproj.io/sync-options",
            "Prune=confirm",
        ),
        (
            "annotations",
            "argocd.argoproj.io/sync-options",
            "Delete=false",
        ),
        (
            "annotations",
            "argocd.argoproj.io/sync-options",
            "Delete=confirm",
        ),
        ("annotations", "cli-utils.sigs.k8s.io/on-remove", "keep"),
        (
            "annotations",
            "client.lifecycle.config.k8s.io/deletion",
            "detach",
        ),
        ("annotations", "kapp.k14s.io/delete-strategy", "orphan"),
    ];
    let all = Vec::from_iter((0..marks.len()).map(|index| format!("a{index}")));
    setup
        .shop()
        .apply(all.iter().map(|name| account(name)))
        .await
        .unwrap();
    let mark = async |is_on: bool| {
        for (name, (map, key, value)) in all.iter().zip(marks) {
            let patch = json!({"metadata": {map: {key: if is_on { value } else { "other" }}}});
            setup.edit(&format!("serviceaccounts/{name}"), patch).await;
        }
    };
    mark(true).await;
    for _ in 0..2 {
        let pruned = setup.shop().apply([map("a")]).await.unwrap().pruned;
        assert_eq!(names(&pruned.spared), all);
    }
    mark(false).await;
    let pruned = setup.shop().apply([map("a")]).await.unwrap().pruned;
    assert_eq!(names(&pruned.deleted), all);
}

#[tokio::test]
async fn state_goes_only_if_that_is_allowed_and_a_crd_never() {
    let setup = Setup::new().await;
    let (empty, crd) = (setup.unique("empty"), format!("rules.{}", setup.group()));
    let spec = json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    let claim = manifest("v1", "PersistentVolumeClaim", "claim", spec);
    setup
        .shop()
        .apply([claim, namespace(&empty), setup.crd(&[])])
        .await
        .unwrap();

    let pruned = setup.shop().apply([map("a")]).await.unwrap().pruned;
    assert_eq!(names(&pruned.spared), ["claim", &empty, &crd]);
    let bold = setup.shop().allow_stateful_kinds();
    let pruned = bold.apply([map("a")]).await.unwrap().pruned;
    assert_eq!(names(&pruned.deleted), ["claim", &empty]);
    assert_eq!(names(&pruned.spared), [&crd]);
    assert!(setup.read(&format!("{CRDS}/{crd}")).await.is_object());
}

#[tokio::test]
async fn a_namespace_that_holds_the_parent_or_a_member_that_stays_is_spared() {
    let setup = Setup::new().await;
    let all = ["kept", "own", "wanted"].map(|name| setup.unique(name));
    let [kept, own, wanted] = &all;
    let keep = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
    let members = [inside(wanted, map("a")), inside(kept, with(map("b"), keep))];
    let bundle = Bundle::new(setup.me.clone(), "shop", own).allow_stateful_kinds();
    let namespaces = all.iter().map(|name| namespace(name));
    bundle
        .apply(namespaces.chain(members.clone()))
        .await
        .unwrap();
    let pruned = bundle.apply(&members[..1]).await.unwrap().pruned;
    assert_eq!(names(&pruned.spared), ["b", kept, own, wanted]);
}

#[tokio::test]
async fn the_controller_of_a_deleted_custom_resource_stays_until_that_has_gone() {
    let setup = Setup::new().await;
    let held = json!({"metadata": {"finalizers": ["example.com/hold"]}});
    let rule = with(setup.rule("r", json!({})), held);
    setup
        .shop()
        .apply([rule, setup.crd(&[]), json!(deployment(json!({})))])
        .await
        .unwrap();
    for _ in 0..2 {
        assert_eq!(names(&setup.shop().delete().await.unwrap().pending), ["r"]);
        assert!(
            setup
                .exists::<k8s_openapi::api::apps::v1::Deployment>()
                .await
        );
    }
    setup
        .edit("rules/r", json!({"metadata": {"finalizers": null}}))
        .await;
    let pruned = setup.shop().delete().await.unwrap();
    assert_eq!(
        (names(&pruned.deleted), pruned.pending.len()),
        (vec!["web"], 0)
    );
    assert!(setup.read("configmaps/shop").await.is_null());
    assert_eq!(setup.shop().delete().await.unwrap(), Default::default());
}

#[tokio::test]
async fn a_kind_that_is_no_longer_served_leaves_the_record() {
    let setup = Setup::new().await;
    setup.cluster.install(&setup.crd(&[])).await;
    setup
        .shop()
        .apply([map("a"), setup.rule("r", json!({}))])
        .await
        .unwrap();
    let crd = format!("{CRDS}/rules.{}", setup.group());
    setup.send("DELETE", &crd, json!({})).await.unwrap();
    eventually("the kind has left the record", async || {
        setup.shop().apply([map("a")]).await.ok()?;
        (setup.recorded_kinds().await == "ConfigMap").then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_group_whose_discovery_is_down_is_not_taken_for_empty() {
    // A server of its own, since kubectl complains of such a group.
    let setup = Setup::on(Cluster::with_default_features().await);
    setup.cluster.install(&setup.crd(&[])).await;
    let (group, shop) = (setup.group(), setup.shop());
    shop.apply([map("a"), map("b"), setup.rule("r", json!({}))])
        .await
        .unwrap();
    let service = format!("/apis/apiregistration.k8s.io/v1/apiservices/v1.{group}");
    let absent = json!({"metadata": {"labels": null}, "spec": {"service": {"namespace": "default", "name": "absent"}}});
    let reroute = async || setup.send("PATCH", &service, absent.clone()).await.ok();
    eventually("the group has an APIService", reroute).await;
    eventually("the group is down", async || {
        shop.apply([map("a")]).diff().await.err()
    })
    .await;

    let error = assert_fails!(shop.apply([map("a")]).await, ApplyError::BundleUnfinished { pruned, .. } if names(&pruned.deleted) == ["b"]);
    assert!(
        error.is_retryable() && error.to_string().contains("Rule"),
        "{error}"
    );
    assert_eq!(
        setup.recorded_kinds().await,
        format!("ConfigMap,Rule.{group}")
    );
    assert_eq!(failures(shop.delete().await).len(), 1);

    setup
        .edit(&service, json!({"spec": {"service": null}}))
        .await;
    let pruned = eventually("the group is back", async || shop.delete().await.ok()).await;
    assert_eq!(names(&pruned.deleted), ["r"]);
}

#[tokio::test]
async fn a_kind_that_may_not_be_listed_stays_in_the_record() {
    let setup = Setup::new().await;
    setup.shop().apply([map("a"), account("b")]).await.unwrap();
    let forbidden =
        json!({"kind": "Status", "status": "Failure", "code": 403, "reason": "Forbidden"});
    let limited: Applier = setup.faulty(move |seen| {
        let is_refused = seen.last()?.uri.contains("/serviceaccounts");
        is_refused.then(|| Fault::Refuse(forbidden.clone()))
    });
    assert_eq!(
        failures(Bundle::new(limited, "shop", "").apply([map("a")]).await).len(),
        1
    );
    assert_eq!(
        names(&setup.shop().apply([map("a")]).await.unwrap().pruned.deleted),
        ["b"]
    );
}

#[tokio::test]
async fn a_kind_is_listed_at_its_stored_version_while_its_conversion_webhook_is_down() {
    let setup = Setup::new().await;
    let mut crd = setup.crd(&[]);
    let stored = crd["spec"]["versions"][0].take();
    let preferred = with(stored.clone(), json!({"name": "v2", "storage": false}));
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "default", "name": "absent"}}});
    crd["spec"]["versions"] = json!([stored, preferred]);
    crd["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
    setup.cluster.install(&crd).await;
    setup
        .shop()
        .apply([setup.rule("r", json!({}))])
        .await
        .unwrap();
    assert_eq!(names(&setup.shop().delete().await.unwrap().deleted), ["r"]);
}
