//! Members that need one another.

use std::time::Duration;

use kube_apply::{Outcome, ReadyState};

use super::*;

#[tokio::test]
async fn a_crd_comes_before_its_resources_and_so_does_its_new_field() {
    let setup = Setup::new().await;
    let fields = ["a", "b", "c", "d", "e"];
    for count in 1..=fields.len() {
        let spec: Value = fields[..count].iter().map(|name| (*name, "1")).collect();
        let manifests = [setup.rule("r", spec.clone()), setup.crd(&fields[..count])];
        let run = setup.shop().apply(manifests).await.unwrap();
        assert_eq!(run.members[0].object.data["spec"], spec);
    }
}

#[tokio::test]
async fn a_crd_whose_names_are_taken_fails_its_resources_at_once() {
    let setup = Setup::new().await;
    let names = json!({"metadata": {"name": format!("laws.{}", setup.group())}, "spec": {"names": {"plural": "laws"}}});
    setup.cluster.install(&with(setup.crd(&[]), names)).await;
    let bundle = setup.shop().timeout(Duration::MAX);
    let failures = failures(
        bundle
            .apply([setup.crd(&[]), setup.rule("r", json!({}))])
            .await,
    );
    assert!(
        failures[0].to_string().contains("NamesAccepted"),
        "{failures:?}"
    );
}

#[tokio::test]
async fn a_namespace_comes_before_what_is_in_it_even_the_parent() {
    let setup = Setup::new().await;
    let [own, other] = ["own", "other"].map(|name| setup.unique(name));
    let manifests = [
        map("a"),
        inside(&other, map("b")),
        namespace(&other),
        namespace(&own),
    ];
    let bundle = Bundle::new(setup.me.clone(), "shop", &own);
    let run = bundle.apply(&manifests).await.unwrap();
    let members = run.members.iter();
    assert_eq!(
        Vec::from_iter(members.map(|it| (it.outcome, it.object.metadata.namespace.as_ref()))),
        [Some(&own), Some(&other), None, None].map(|it| (Outcome::Created, it))
    );
    assert!(run.readiness().is_ready());
}

#[tokio::test]
async fn a_binding_follows_its_role_for_a_caller_who_may_not_bind() {
    let setup = Setup::new().await;
    let rbac = |kind, name, fields| manifest("rbac.authorization.k8s.io/v1", kind, name, fields);
    let role = |name| {
        let verbs = ["get", "list", "create", "patch"];
        let rule = json!({"apiGroups": ["*"], "resources": ["*"], "verbs": verbs});
        rbac("Role", name, json!({"rules": [rule]}))
    };
    let binding = |name| {
        let fields = json!({"roleRef": {"kind": "Role", "name": name}, "subjects": [{"kind": "User", "name": "deployer"}]});
        rbac("RoleBinding", name, fields)
    };
    let grants = Bundle::new(setup.me.clone(), "grants", "");
    grants
        .apply([role("given"), binding("given")])
        .await
        .unwrap();
    let client = setup.cluster.client_of("deployer").await;
    let bundle = Bundle::new(kube_apply::Applier::new(client, "me").unwrap(), "shop", "");
    let may_write = async || bundle.apply([role("first")]).await.ok();
    testbed::eventually("the rights are granted", may_write).await;
    let manifests = [binding("own"), role("own"), role("first")];
    bundle.apply(manifests).await.unwrap();
}

#[tokio::test]
async fn a_webhook_comes_last_goes_first_and_is_not_created_after_a_failure() {
    let setup = Setup::new().await;
    let (name, here) = (setup.unique("hook"), &setup.cluster.namespace);
    let webhook = json!({
        "name": "hook.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"service": {"namespace": here, "name": "absent"}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": here}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["serviceaccounts"], "operations": ["CREATE", "UPDATE"]}],
    });
    let (api_version, kind) = (
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
    );
    let hook = manifest(api_version, kind, &name, json!({"webhooks": [webhook]}));

    let result = setup.shop().apply([&hook, &map("Not_Valid")]).await;
    assert_fails!(result, ApplyError::BundleUnfinished { held_back, .. } if names(held_back) == [&name]);
    let path = format!("/apis/{api_version}/validatingwebhookconfigurations/{name}");
    assert!(setup.read(&path).await.is_null());

    setup.shop().apply([&hook, &account("a")]).await.unwrap();
    let is_in_force = async || {
        setup
            .send("PATCH", "serviceaccounts/a", json!({}))
            .await
            .err()
    };
    testbed::eventually("the webhook refuses", is_in_force).await;
    // Even in another process, since an apply that changes nothing would be refused.
    let restarted = Bundle::new(setup.applier("me"), "shop", "");
    restarted.apply([&hook, &account("a")]).await.unwrap();

    // The later member is the cure.
    let mut cured = hook;
    cured["webhooks"][0]["failurePolicy"] = json!("Ignore");
    let manifests = [cured, account("a"), account("b")];
    let refused = failures(restarted.apply(&manifests).await);
    assert_eq!(refused.len(), 1, "{refused:?}");
    testbed::eventually("the cure works", async || {
        restarted.apply(&manifests).await.ok()
    })
    .await;
    assert_eq!(
        names(&restarted.delete().await.unwrap().deleted),
        [&name, "a", "b"]
    );
}

#[tokio::test]
async fn a_member_that_is_being_deleted_is_not_ready() {
    let setup = Setup::new().await;
    let held = [with(
        map("a"),
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    )];
    setup.shop().apply(&held).await.unwrap();
    setup
        .send("DELETE", "configmaps/a", json!({}))
        .await
        .unwrap();
    let run = setup.shop().apply(&held).await.unwrap();
    assert_eq!(run.readiness().state(), ReadyState::Terminating);
}
