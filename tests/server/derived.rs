//! A derived kind across an upgrade of its controller.

use kube::CustomResource;
use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
use kube_apply::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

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
