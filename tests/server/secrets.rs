//! A Secret's keys have owners, and its values appear in nothing that the library prints.

use std::error::Error;
use std::fmt::Debug;

use k8s_openapi::api::core::v1::Secret;
use kube_apply::api::admissionregistration::v1::{
    ValidatingAdmissionPolicyApply, ValidatingAdmissionPolicyBindingApply,
};
use kube_apply::api::core::v1::SecretApply;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Migration, Outcome};
use serde_json::{Value, json};
use testbed::{Fault, eventually};

use crate::fixtures::*;

#[track_caller]
fn assert_hidden(shown: &impl Debug) {
    let text = format!("{shown:?}");
    let spellings = ["hunter2", "aHVudGVyMg", "73519024", "104, 117, 110"];
    assert!(
        !spellings.iter().any(|spelling| text.contains(spelling)),
        "{text}"
    );
}

#[track_caller]
fn assert_error_hides(error: &dyn Error) {
    assert_hidden(&(error, error.to_string()));
    error.source().into_iter().for_each(assert_error_hides);
}

#[tokio::test]
async fn the_servers_echo_is_taken_out() {
    let setup = Setup::new().await;
    for fields in [
        json!({"stringData": {"pin": 73519024}}),
        json!({"stringData": {"config": {"password": "hunter2"}}}),
        json!({"stringData": [{"password": "hunter2"}]}),
        json!({"data": {"p": "hunter2!"}}),
    ] {
        assert_error_hides(&serde_json::from_value::<SecretApply>(fields.clone()).unwrap_err());
        let secret = dynamic(&SecretApply::default().api_resource(), fields);
        assert_error_hides(&setup.me.apply(&secret).await.unwrap_err());
    }
    let denial = json!({"code": 400, "message": "admission webhook \"a\" denied the request: hunter2 (aHVudGVyMg==) is weak"});
    let hooked = setup.faulty(move |_| Some(Fault::Refuse(denial.clone())));
    let error = hooked
        .apply(&web::<SecretApply>(json!({})).with_data([("p", "hunter2")]))
        .await
        .unwrap_err();
    assert_error_hides(&error);
    assert!(error.to_string().contains(r#"webhook "a""#), "{error}");
    assert!(error.withheld_status().unwrap().message.contains("is weak"));
}

#[tokio::test]
async fn calls_and_results_show_no_value() {
    let setup = Setup::new().await;
    let mut secret = web::<SecretApply>(json!({"stringData": {"p": "hunter2"}}));
    let diff = setup.me.apply(&secret).diff().await.unwrap();
    assert!(
        diff.to_string().contains(r#"+ .data: {"p":"***"}"#),
        "{diff}"
    );
    let applied = setup.me.apply(&secret).await.unwrap();
    assert_hidden(&(&diff, &applied));
    assert_hidden(&setup.me.apply(&secret).if_changed(Some(&applied.object)));
    assert_hidden(
        &setup
            .me
            .apply(&secret)
            .if_changed(Some(&applied.object))
            .await,
    );
    assert_hidden(
        &setup
            .me
            .modify(&applied.object, |_: &mut SecretApply| ())
            .await,
    );
    assert_hidden(
        &setup
            .me
            .add_finalizer(&applied.object, "example.com/hold")
            .await,
    );
    secret.kind = None;
    assert_hidden(&secret);
}

async fn stored(setup: &Setup) -> Value {
    let data = setup
        .get::<Secret>()
        .await
        .data
        .unwrap_or_default()
        .into_iter();
    data.map(|(key, value)| (key, String::from_utf8(value.0).unwrap()))
        .collect()
}

fn strings(entries: Value) -> SecretApply {
    web(json!({"stringData": entries}))
}

#[tokio::test]
async fn string_data_is_owned_like_data() {
    let setup = Setup::new().await;
    setup
        .applier("other")
        .apply(&strings(json!({"theirs": "1"})))
        .await
        .unwrap();
    setup
        .me
        .apply(&strings(json!({"kept": "1", "revoked": "1"})))
        .await
        .unwrap();
    let wanted = strings(json!({"kept": "1"}));
    let live = setup.me.apply(&wanted).await.unwrap().object;
    assert_fails!(
        setup.me.apply(&strings(json!({"theirs": "2"}))).await,
        ApplyError::Conflict { .. }
    );
    assert_eq!(stored(&setup).await, json!({"kept": "1", "theirs": "1"}));
    let restarted = setup.applier("me");
    assert_eq!(
        restarted
            .apply(&wanted)
            .if_changed(Some(&live))
            .await
            .unwrap()
            .outcome,
        Outcome::Skipped
    );
}

#[tokio::test]
async fn our_last_key_goes_and_the_keys_that_nobody_owns_stay() {
    for way in ["apply", "modify", "migrate", "bare map"] {
        let setup = Setup::new().await;
        let mine = if way == "bare map" {
            json!({})
        } else {
            json!({"mine": "MQ=="})
        };
        let manager = if way == "migrate" { "old" } else { "me" };
        setup
            .apply_plainly(manager, &web::<SecretApply>(json!({"data": mine})))
            .await;
        let live = setup
            .apply_plainly("other", &strings(json!({"theirs": "1"})))
            .await;

        let keyless = strings(json!({})).with_labels([("app", "web")]);
        let apply = || {
            setup
                .me
                .apply(&keyless)
                .migrate(Migration::from_managers(["old"]))
        };
        if way != "bare map" {
            let previewed = apply().dry_run().await.unwrap().object;
            assert_eq!(
                Vec::from_iter(previewed.data.unwrap().into_keys()),
                ["theirs"],
                "{way}"
            );
        }
        match way {
            "modify" => setup
                .me
                .modify(&live, |mine: &mut SecretApply| mine.data = None)
                .await
                .unwrap(),
            _ => apply().await.unwrap(),
        };
        assert_eq!(stored(&setup).await, json!({"theirs": "1"}), "{way}");
    }
}

#[tokio::test]
async fn a_policys_words_are_withheld_since_they_can_quote_the_stored_value() {
    let setup = Setup::new().await;
    setup
        .me
        .apply(&strings(json!({"p": "hunter2"})))
        .await
        .unwrap();
    let name = &setup.cluster.namespace;
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["secrets"]});
    let check = json!({"expression": "object.data.p == oldObject.data.p", "messageExpression": "'it was ' + string(oldObject.data.p)"});
    let policy: ValidatingAdmissionPolicyApply = web(
        json!({"spec": {"matchConstraints": {"resourceRules": [rule]}, "validations": [check]}}),
    );
    setup.me.apply(&policy.with_name(name)).await.unwrap();
    let bind = async |action: &str| {
        let scope =
            json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}});
        let binding: ValidatingAdmissionPolicyBindingApply = web(
            json!({"spec": {"policyName": name, "validationActions": [action], "matchResources": scope}}),
        );
        setup.me.apply(&binding.with_name(name)).await.unwrap();
    };
    let changed = strings(json!({"p": "another"}));

    bind("Deny").await;
    let error = eventually("it denies", async || {
        setup.me.apply(&changed).dry_run().await.err()
    })
    .await;
    assert_error_hides(&error);
    assert_hidden(&error.status());
    assert!(error.to_string().contains(name), "{error}");
    assert!(
        error
            .withheld_status()
            .unwrap()
            .message
            .ends_with("it was aHVudGVyMg==")
    );

    bind("Warn").await;
    let warned = eventually("it warns", async || {
        setup.me.apply(&changed).dry_run().await.ok()
    })
    .await;
    assert_hidden(&(&warned, &warned.warnings));
    assert!(warned.warnings[0].contains(name), "{warned:?}");
    assert!(warned.withheld_warnings()[0].ends_with("it was aHVudGVyMg=="));
}
