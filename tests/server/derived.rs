//! Derived kinds whose Rust type holds something else than the server does.

use std::collections::HashSet;

use kube::{CustomResource, CustomResourceExt};
use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
use kube_apply::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::gadget::GadgetApply;

/// `Gadget`, as a later release of its controller has it.
#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "derived.example.com",
    version = "v1",
    kind = "Gadget",
    root = "Slim",
    namespaced
)]
struct SlimSpec {
    image: Option<String>,
}

#[tokio::test]
async fn extraction_works_after_an_upgrade_that_removes_a_field() {
    crate::support::agreement::assert_agrees_with_crd::<SlimApply>(&[]);
    let setup = Setup::with_gadgets().await;
    setup
        .me
        .apply(&gadget(json!({"image": "i", "storage": {"gigabytes": 1}})))
        .await
        .unwrap();
    let mine = SlimApply::extract(&setup.get().await, "me").unwrap();
    assert_eq!(json!(mine.spec), json!({"image": "i"}));
    let kept = setup.me.apply(&mine).await.unwrap().object;
    assert_eq!(owners(&kept, ".spec.storage.gigabytes"), ["me"]);

    let afresh = SlimApply::for_object(&kept).with_spec(mine.spec.unwrap());
    let slim = setup.me.apply(&afresh).await.unwrap().object;
    assert_eq!(owners(&slim, ".spec.image"), ["me"]);
    assert!(owners(&slim, ".spec.storage.gigabytes").is_empty());
}

#[tokio::test]
async fn with_conditions_on_an_extracted_status_replaces_the_one_of_its_type() {
    let setup = Setup::with_gadgets().await;
    let condition = |type_, status| {
        ConditionApply::new(type_, status, "Reason")
            .with_last_transition_time(k8s_openapi::jiff::Timestamp::UNIX_EPOCH)
    };
    let mut gadget = setup
        .me
        .apply(&gadget(json!({"size": 1})))
        .await
        .unwrap()
        .object;
    for (manager, type_, status) in [
        ("me", "Ready", false),
        ("other", "Other", true),
        ("me", "Ready", true),
    ] {
        let mut mine = GadgetApply::extract_status(&gadget, manager).unwrap();
        mine.status = Some(
            mine.status
                .unwrap_or_default()
                .with_conditions([condition(type_, status)]),
        );
        gadget = setup
            .applier(manager)
            .apply_status(&mine)
            .await
            .unwrap()
            .object;
    }
    assert_eq!(
        gadget.status.as_ref().unwrap().conditions.to_apply(),
        [condition("Ready", true), condition("Other", true)]
    );
    assert_eq!(
        owners(&gadget, r#".status.conditions[type="Other"].status"#),
        ["other"]
    );
}

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "derived.example.com",
    version = "v1",
    kind = "Login",
    namespaced
)]
struct LoginSpec {
    user: Option<String>,
    #[serde(skip_serializing)]
    token: Option<String>,
    release: Option<Release>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Release {
    Version {
        version: String,
        mirror: Option<String>,
    },
    Tags {
        tags: HashSet<String>,
    },
}

async fn with_logins() -> Setup {
    let setup = Setup::new().await;
    setup.cluster.install(&Login::crd()).await;
    setup
}

async fn put_login(setup: &Setup, manager: &str, spec: Value) {
    let login = dynamic(&Login::api_resource(), json!({"spec": spec}));
    setup.applier(manager).apply(&login).await.unwrap();
}

async fn stored_spec(setup: &Setup) -> Value {
    setup.get_dynamic(&Login::api_resource()).await.data["spec"].take()
}

#[tokio::test]
async fn applying_an_extraction_keeps_a_field_that_is_only_read_and_invents_no_null() {
    let setup = with_logins().await;
    put_login(
        &setup,
        "me",
        json!({"user": "ann", "token": "t", "release": {"version": "1"}}),
    )
    .await;
    let live: Login = setup.get().await;
    assert_eq!(live.spec.token.as_deref(), Some("t"));
    let mut mine = LoginApply::extract(&live, "me").unwrap();
    assert_eq!(
        json!(mine.spec),
        json!({"user": "ann", "release": {"version": "1"}})
    );
    mine.spec_mut().user = Some("bob".to_owned());
    setup.me.apply(&mine).await.unwrap();
    assert_eq!(
        stored_spec(&setup).await,
        json!({"user": "bob", "token": "t", "release": {"version": "1"}})
    );
}

#[tokio::test]
async fn none_in_an_untagged_enum_leaves_another_managers_value() {
    let setup = with_logins().await;
    let mine: LoginApply = web(json!({"spec": {"release": {"version": "1"}}}));
    let forced = setup.applier("me").force(true);
    forced.apply(&mine).await.unwrap();
    put_login(&setup, "other", json!({"release": {"mirror": "near"}})).await;
    forced.apply(&mine).await.unwrap();
    assert_eq!(
        stored_spec(&setup).await,
        json!({"release": {"version": "1", "mirror": "near"}})
    );
}

#[tokio::test]
async fn a_hash_set_in_an_untagged_enum_is_written_once() {
    let setup = with_logins().await;
    for _ in 0..3 {
        let mine: LoginApply =
            web(json!({"spec": {"release": {"tags": ["a", "b", "c", "d", "e", "f"]}}}));
        let login = setup.me.apply(&mine).await.unwrap().object;
        assert_eq!(login.metadata.generation, Some(1));
    }
}
