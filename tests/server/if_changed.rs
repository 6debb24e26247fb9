//! `if_changed`. `law.rs` has its property test.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Resource;
use kube_apply::Outcome::{self, *};
use kube_apply::api::apps::v1::StatefulSetApply;
use kube_apply::api::core::v1::SecretApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, DynamicApply};
use serde_json::json;
use testbed::{Fault, Proxy, eventually};

use crate::fixtures::*;
use crate::support::gadget::Gadget;

async fn outcome<A: ApplyConfiguration>(
    applier: &Applier,
    configuration: &A,
    live: &A::Object,
) -> Outcome {
    applier
        .apply(configuration)
        .force(true)
        .if_changed(Some(live))
        .await
        .unwrap()
        .outcome
}

#[tokio::test]
async fn an_unchanged_configuration_is_skipped_even_after_a_restart() {
    let (setup, wanted) = (Setup::new().await, deployment(json!({"replicas": 0})));
    assert_eq!(
        setup
            .applier("me")
            .apply(&wanted)
            .if_changed(None)
            .await
            .unwrap()
            .outcome,
        Created
    );
    let live: Deployment = setup.update(json!({"spec": {"minReadySeconds": 5}})).await;
    let skipped = setup
        .me
        .apply(&wanted)
        .if_changed(Some(&live))
        .await
        .unwrap();
    assert_eq!(
        (skipped.outcome, skipped.object, setup.proxy.take().len()),
        (Skipped, live, 0)
    );
}

async fn assert_settles<A: ApplyConfiguration<Object: Namespaced>>(setup: &Setup, wanted: A) {
    setup.applier("me").apply(&wanted).await.unwrap();
    assert_eq!(
        outcome(&setup.me, &wanted, &setup.get().await).await,
        Applied,
        "the server was to rewrite {wanted:?}"
    );
    assert_eq!(
        outcome(&setup.me, &wanted, &setup.get().await).await,
        Skipped,
        "{wanted:?}"
    );
    // A policy could read the label, so it costs one more apply.
    let live = setup
        .update(json!({"metadata": {"labels": {"unrelated": "change"}}}))
        .await;
    assert_eq!(
        outcome(&setup.me, &wanted, &live).await,
        Applied,
        "{wanted:?}"
    );
    let live = setup.get().await;
    assert_eq!(
        outcome(&setup.me, &wanted, &live).await,
        Skipped,
        "{wanted:?}"
    );
    setup.delete::<A::Object>().await;
}

#[tokio::test]
async fn it_settles_where_the_server_rewrites_values() {
    let setup = Setup::with_gadgets().await;
    let container = |fields| {
        deployment(json!({})).with_spec(crate::support::parse(json!({"selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": template()["metadata"], "spec": {"containers": [fields]}}})))
    };
    assert_settles(
        &setup,
        container(json!({"name": "a", "image": "i", "resources": {"limits": {"cpu": "1000m"}}})),
    )
    .await;
    assert_settles(
        &setup,
        container(json!({"name": "a", "image": "i", "args": [], "env": [], "stdin": false})),
    )
    .await;
    assert_settles(
        &setup,
        service(json!({"clusterIP": "", "ports": [{"port": 80, "targetPort": 0}]})),
    )
    .await;
    assert_settles(
        &setup,
        gadget(json!({"ports": [], "pinned": {"node": "n"}})),
    )
    .await;
    let claims = json!([{"metadata": {"name": "a"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]);
    let spec = json!({"selector": {"matchLabels": {"app": "web"}}, "template": template(), "volumeClaimTemplates": claims});
    assert_settles(&setup, web::<StatefulSetApply>(json!({"spec": spec}))).await;
}

#[tokio::test]
async fn an_empty_map_that_is_not_stored_settles_once_a_second_apply_confirms_it() {
    let (setup, wanted) = (Setup::new().await, config_map(json!({})));
    setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap();
    for expected in [Applied, Applied, Skipped] {
        assert_eq!(
            outcome(&setup.me, &wanted, &setup.get().await).await,
            expected
        );
    }
}

#[tokio::test]
async fn no_change_that_the_copy_shows_is_skipped() {
    let (setup, wanted) = (Setup::new().await, config_map(json!({"a": "1", "b": "1"})));
    let settle = async || setup.me.apply(&wanted).force(true).await.unwrap().object;
    for changed in [
        config_map(json!({"a": "2", "b": "1"})),
        config_map(json!({"a": "1"})),
        wanted.clone().with_labels([("new", "1")]),
    ] {
        assert_eq!(outcome(&setup.me, &changed, &settle().await).await, Applied);
    }
    settle().await;
    assert_eq!(
        outcome(
            &setup.me,
            &wanted,
            &setup.update(json!({"data": {"a": "drift"}})).await
        )
        .await,
        Applied
    );
    setup
        .update::<ConfigMap>(json!({"data": {"a": "taken"}}))
        .await;
    assert_eq!(
        outcome(
            &setup.me,
            &wanted,
            &setup.update(json!({"data": {"a": "1"}})).await
        )
        .await,
        Applied,
        "ownership was lost"
    );

    let mut stripped = settle().await;
    stripped.meta_mut().managed_fields = Some(Vec::new());
    assert_eq!(outcome(&setup.me, &wanted, &stripped).await, Applied);
    assert_eq!(
        outcome(
            &setup.me,
            &wanted.clone().with_name("other"),
            &settle().await
        )
        .await,
        Created
    );

    let old = wanted
        .clone()
        .with_uid(settle().await.metadata.uid.unwrap());
    setup.delete::<ConfigMap>().await;
    let replacement = setup.applier("other").apply(&wanted).await.unwrap().object;
    assert_eq!(outcome(&setup.me, &wanted, &replacement).await, Applied);
    assert_fails!(
        setup
            .me
            .apply(&old)
            .if_changed(Some(&setup.get().await))
            .await,
        ApplyError::Gone { .. }
    );
}

#[tokio::test]
async fn drift_in_what_an_apply_writes_without_owning_it_is_repaired() {
    let setup = Setup::with_gadgets().await;
    let secret: SecretApply = web(json!({"stringData": {"a": "b"}}));
    setup.me.apply(&secret).await.unwrap();
    assert_eq!(
        outcome(&setup.me, &secret, &setup.get().await).await,
        Skipped
    );
    assert_eq!(
        outcome(
            &setup.me,
            &secret,
            &setup.update::<Secret>(json!({"data": {"a": "eA=="}})).await
        )
        .await,
        Applied
    );

    let rules = setup.install(json!({"type": "object", "properties": {"l": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}}}})).await;
    let empty_set = dynamic(&rules, json!({"metadata": {"labels": {"a": "b"}}, "l": []}));
    assert_eq!(
        outcome(
            &setup.me,
            &empty_set,
            &setup.me.apply(&empty_set).await.unwrap().object
        )
        .await,
        Skipped
    );
    let removal = kube::api::Patch::Merge(json!({"l": null}));
    let without = setup
        .cluster
        .dynamic_api(&rules)
        .patch("web", &Default::default(), &removal)
        .await
        .unwrap();
    assert_eq!(outcome(&setup.me, &empty_set, &without).await, Applied);
}

#[tokio::test]
async fn a_copy_older_than_our_own_write_is_never_trusted() {
    let setup = Setup::with_gadgets().await;
    let (a, b) = (gadget(json!({"image": "a"})), gadget(json!({"image": "b"})));
    let shows_a = setup.me.apply(&a).await.unwrap().object;
    setup.me.clone().apply(&b).await.unwrap();
    assert_eq!(outcome(&setup.me, &a, &shows_a).await, Applied);

    let proxy = Proxy::new(&setup.cluster.client, |seen| {
        (seen.len() == 1).then_some(Fault::DropAfter)
    });
    let (unsure, shows_a) = (
        Applier::new(proxy.client, "me").unwrap(),
        setup.get::<Gadget>().await,
    );
    unsure.apply(&b).await.unwrap_err();
    assert_eq!(outcome(&unsure, &a, &shows_a).await, Applied);
    assert_eq!(setup.get::<Gadget>().await.spec.image.unwrap(), "a");
}

#[tokio::test]
async fn a_refusal_does_not_prove_that_nothing_was_written() {
    let setup = Setup::new().await;
    let old = config_map(json!({"a": "old"}));
    let shows_old = setup.me.apply(&old).await.unwrap().object;
    let resending = setup.faulty(|seen| (seen.len() == 1).then_some(Fault::Resend));
    let version = shows_old.metadata.resource_version.clone().unwrap();
    let new = config_map(json!({"a": "new"})).with_resource_version(version);
    assert_fails!(resending.apply(&new).await, ApplyError::Stale { .. });
    assert_eq!(outcome(&resending, &old, &shows_old).await, Applied);
}

#[tokio::test]
async fn a_change_that_a_policy_held_back_is_sent_once_the_policy_lets_go() {
    let setup = Setup::new().await;
    let name = &setup.cluster.namespace;
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["configmaps"]});
    let keep = "[JSONPatch{op: 'replace', path: '/data/a', value: oldObject.data.a}]";
    let policy = json!({
        "reinvocationPolicy": "Never", "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": keep}}],
        "matchConstraints": {"objectSelector": {"matchLabels": {"frozen": name}}, "resourceRules": [rule]},
    });
    for (kind, spec) in [
        ("MutatingAdmissionPolicy", policy),
        (
            "MutatingAdmissionPolicyBinding",
            json!({"policyName": name}),
        ),
    ] {
        let manifest = json!({"apiVersion": "admissionregistration.k8s.io/v1beta1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        setup
            .me
            .apply(
                &DynamicApply::discover(setup.me.client(), manifest)
                    .await
                    .unwrap(),
            )
            .await
            .unwrap();
    }
    let wanted = config_map(json!({"a": "2"}));
    setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap();
    setup
        .update::<ConfigMap>(json!({"metadata": {"labels": {"frozen": name}}}))
        .await;
    let is_held_back = async || {
        (setup.me.apply(&wanted).dry_run().await.ok()?.object.data?["a"] == "1").then_some(())
    };
    eventually("the policy holds", is_held_back).await;

    assert_eq!(
        outcome(&setup.me, &wanted, &setup.get().await).await,
        Applied
    );
    assert_eq!(
        outcome(&setup.me, &wanted, &setup.get().await).await,
        Skipped
    );
    let thawed = setup.update(json!({"metadata": {"labels": null}})).await;
    assert_eq!(outcome(&setup.me, &wanted, &thawed).await, Applied);
    assert_eq!(setup.data().await, json!({"a": "2"}));
}

#[tokio::test]
async fn the_reason_names_the_first_path_that_differs_or_the_doubt() {
    let setup = Setup::new().await;
    let reason = async |value, live| {
        let wanted = config_map(json!({"a": value}));
        let applied = setup.me.apply(&wanted).if_changed(live).await.unwrap();
        applied.reason.map(|reason| reason.to_string())
    };
    assert_eq!(
        reason("1", None).await.unwrap(),
        "there is no copy of the object to compare with"
    );
    let live = setup.get().await;
    assert_eq!(reason("1", Some(&live)).await, None);
    assert_eq!(reason("2", Some(&live)).await.unwrap(), ".data.a differs");
    assert_eq!(
        reason("1", Some(&live)).await.unwrap(),
        "the copy may be older than this applier's last write"
    );
    assert_eq!(
        setup.me.apply(&config_map(json!({}))).await.unwrap().reason,
        None
    );
}

#[tokio::test]
async fn a_repeated_skip_holds_for_one_version_configuration_and_set_of_options() {
    let setup = Setup::new().await;
    let wanted = config_map(json!({"a": "1"}));
    setup.me.apply(&wanted).await.unwrap();
    let live: ConfigMap = setup.update(json!({"data": {"b": "1"}})).await;
    let outcome = async |apply: kube_apply::Apply<'_, _>| apply.dry_run().await.unwrap().outcome;
    let against = |wanted, live| setup.me.apply(wanted).if_changed(Some(live));
    assert_eq!(outcome(against(&wanted, &live)).await, Outcome::Skipped);

    // Nothing but its identity is read the second time.
    let mut bare = live.clone();
    (bare.data, bare.metadata.managed_fields) = (None, None);
    assert_eq!(outcome(against(&wanted, &bare)).await, Outcome::Skipped);

    let other = config_map(json!({"a": "2"}));
    assert_eq!(outcome(against(&other, &live)).await, Outcome::Applied);
    let exclusive = against(&wanted, &live).exclusive(".data");
    assert_eq!(outcome(exclusive).await, Outcome::Applied);
    let changed = setup.update(json!({"data": {"a": null}})).await;
    assert_eq!(outcome(against(&wanted, &changed)).await, Outcome::Applied);
}
