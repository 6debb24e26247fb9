//! Recreating under what only a real server has: CEL rules, admission policies, RBAC and ServiceCIDRs.

use kube_apply::api::admissionregistration::v1::{
    ValidatingAdmissionPolicyApply, ValidatingAdmissionPolicyBindingApply,
};
use kube_apply::api::networking::v1::{ServiceCIDRApply, ServiceCIDRSpecApply};
use kube_apply::api::rbac::v1::{RoleApply, RoleBindingApply};
use kube_apply::error::RecreateRefusal;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Outcome, Recreate};
use serde_json::{Value, json};
use testbed::eventually;

use crate::fixtures::*;
use crate::recreate::{assert_recreates, assert_unclear, error_without_a_delete};
use crate::support::parse;

#[tokio::test]
async fn a_cel_rule_leads_to_a_recreate_only_if_it_says_that_the_field_cannot_change() {
    let setup = Setup::new().await;
    let ruled = |rule, message: Option<&str>| json!({"type": "integer", "x-kubernetes-validations": [{"rule": rule, "message": message}]});
    let fields = object(json!({
        "same": ruled("self == oldSelf", None),
        "rising": {"type": "integer", "x-kubernetes-validations": [{"rule": "self >= oldSelf"}, {"rule": "self >= 0"}]},
        "immutable": ruled("self == oldSelf", Some("immutable while a backup runs")),
        "pinned": ruled("self == oldSelf", Some("it is pinned")),
    }));
    let rules = setup.install(object(json!({"spec": fields}))).await;
    let rule = |lowered: &[&str]| {
        let value = |name| (name, if lowered.contains(&name) { 1 } else { 2 });
        dynamic(
            &rules,
            json!({"spec": Value::from_iter(["same", "rising", "immutable", "pinned"].map(value))}),
        )
    };
    setup.me.apply(&rule(&[])).await.unwrap();
    let plainly_invalid = dynamic(&rules, json!({"spec": {"same": 1, "rising": -1}}));
    assert_fails!(
        error_without_a_delete(&setup, &plainly_invalid).await,
        ApplyError::Invalid { .. }
    );
    for lowered in [
        &["rising"][..],
        &["immutable"],
        &["pinned"],
        &["same", "rising"],
    ] {
        assert_unclear(error_without_a_delete(&setup, &rule(lowered)).await);
    }
    assert_recreates(&setup, &rule(&[]), &rule(&["same"]), Recreate::default()).await;
    assert_recreates(
        &setup,
        &rule(&["same"]),
        &rule(&["pinned"]),
        Recreate::default().denial_pattern("pinned"),
    )
    .await;
}

#[tokio::test]
async fn a_value_that_a_rule_echoes_is_no_evidence() {
    let setup = Setup::new().await;
    let mut spec =
        object(json!({"mode": {"type": "string", "maxLength": 30}, "size": {"type": "integer"}}));
    spec["x-kubernetes-validations"] = json!([{"rule": "self.size >= oldSelf.size", "messageExpression": "'mode is ' + self.mode"}]);
    let rules = setup.install(object(json!({"spec": spec}))).await;
    for mode in ["immutable", "immutable and cannot shrink"] {
        let sized = |size| dynamic(&rules, json!({"spec": {"mode": mode, "size": size}}));
        setup.me.apply(&sized(2)).await.unwrap();
        assert_unclear(error_without_a_delete(&setup, &sized(1)).await);
    }
}

#[tokio::test]
async fn an_admission_denial_leads_to_a_recreate_only_if_its_text_says_so() {
    let setup = Setup::new().await;
    let frozen = |key: &str, message, reason| json!({"expression": format!("object.data.{key} == oldObject.data.{key}"), "message": message, "reason": reason});
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["configmaps"]});
    let constraints = json!({"resourceRules": [rule], "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": setup.cluster.namespace}}});
    let validations = [
        frozen("a", "a is Immutable", "Forbidden"),
        frozen("b", "b is frozen", "Invalid"),
    ];
    let name = format!("immutable-{}", setup.cluster.namespace);
    let policy: ValidatingAdmissionPolicyApply =
        parse(json!({"spec": {"matchConstraints": constraints, "validations": validations}}));
    let binding: ValidatingAdmissionPolicyBindingApply =
        parse(json!({"spec": {"policyName": name, "validationActions": ["Deny"]}}));
    setup.me.apply(&policy.with_name(&name)).await.unwrap();
    setup.me.apply(&binding.with_name(&name)).await.unwrap();
    let settings = |a, b| config_map(json!({"a": a, "b": b}));
    setup.me.apply(&settings("1", "1")).await.unwrap();
    eventually("the policy holds", async || {
        setup.me.apply(&settings("2", "1")).dry_run().await.err()
    })
    .await;

    assert_recreates(
        &setup,
        &settings("1", "1"),
        &settings("2", "1"),
        Recreate::default(),
    )
    .await;
    assert_unclear(error_without_a_delete(&setup, &settings("2", "2")).await);
    assert_recreates(
        &setup,
        &settings("2", "1"),
        &settings("2", "2"),
        Recreate::default().denial_pattern("Frozen"),
    )
    .await;
}

#[tokio::test]
async fn a_caller_who_may_not_create_deletes_nothing() {
    let setup = Setup::new().await;
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "patch", "delete"]}]);
    let binding = json!({"roleRef": {"kind": "Role", "name": "web"}, "subjects": [{"kind": "User", "name": "limited"}]});
    setup
        .me
        .apply(&web::<RoleApply>(json!({"rules": rules})))
        .await
        .unwrap();
    setup
        .me
        .apply(&web::<RoleBindingApply>(binding))
        .await
        .unwrap();
    setup.me.apply(&immutable("1")).await.unwrap();
    let limited = Applier::new(setup.cluster.client_of("limited").await, "me").unwrap();
    eventually("the role holds", async || {
        limited.apply(&immutable("1")).await.ok()
    })
    .await;
    let result = limited
        .apply(&immutable("2"))
        .recreate(Recreate::default())
        .await;
    assert_fails!(
        result,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::NotCreatable,
            ..
        }
    );
    assert_eq!(setup.data().await, json!({"a": "1"}));
}

#[tokio::test]
async fn a_service_keeps_its_address_in_a_cluster_with_several_ranges() {
    let setup = Setup::new().await;
    let range = ServiceCIDRApply::new("second")
        .with_spec(ServiceCIDRSpecApply::default().with_cidrs(["10.96.77.0/28"]));
    setup.me.apply(&range).await.unwrap();
    let balancer = |class: &str, address: &Value| {
        service(
            json!({"type": "LoadBalancer", "loadBalancerClass": class, "clusterIP": address, "ports": [{"port": 80}]}),
        )
    };
    let old = setup
        .me
        .apply(&balancer("example.com/a", &Value::Null))
        .await
        .unwrap()
        .object;
    let new = balancer("example.com/b", &json!(old.spec)["clusterIP"]);
    // Each dry run checks the address against one range, which the server picks at random.
    for _ in 0..40 {
        let applied = setup
            .me
            .apply(&new)
            .recreate(Recreate::default())
            .dry_run()
            .await
            .unwrap();
        assert_eq!(applied.outcome, Outcome::Recreated);
    }
}

#[tokio::test]
async fn markup_is_large_in_a_custom_resource() {
    let setup = Setup::new().await;
    let markup = "<&>".repeat(100_000);
    let fixed =
        json!({"type": "integer", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]});
    let fields = object(json!({"id": fixed, "page": {"type": "string"}}));
    let rules = setup.install(object(json!({"spec": fields}))).await;
    let page = |id, page: &str| dynamic(&rules, json!({"spec": {"id": id, "page": page}}));
    setup.me.apply(&page(1, "")).await.unwrap();
    assert_fails!(
        error_without_a_delete(&setup, &page(2, &markup)).await,
        ApplyError::RecreateRefused {
            reason: RecreateRefusal::TooLarge,
            ..
        }
    );
}
