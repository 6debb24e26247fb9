//! `add_finalizer` and `remove_finalizer`.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube_apply::api::core::v1::ConfigMapApply;
use kube_apply::prelude::*;
use kube_apply::{ApplyError, Outcome};
use serde_json::json;

use crate::fixtures::*;
use crate::support::gadget::{Gadget, GadgetApply};

const CLEANUP: &str = "example.com/cleanup";

#[tokio::test]
async fn other_applies_never_drop_the_finalizer() {
    let setup = Setup::new().await;
    let (applier, second) = (setup.applier(&"m".repeat(128)), "example.com/second");
    // The first finalizer is there already, from an apply of an older release of the controller.
    let live = applier
        .apply(&config_map(json!({"a": "1"})).with_finalizers([CLEANUP]))
        .await
        .unwrap()
        .object;
    applier.add_finalizer(&live, CLEANUP).await.unwrap();
    let live = applier.add_finalizer(&live, second).await.unwrap().object;
    let live = applier
        .modify(&live, |mine: &mut ConfigMapApply| {
            mine.metadata_mut().finalizers = None
        })
        .await
        .unwrap()
        .object;
    assert_eq!(
        applier
            .apply(&ConfigMapApply::for_object(&live))
            .await
            .unwrap()
            .object
            .finalizers(),
        [CLEANUP, second]
    );
}

#[tokio::test]
async fn neither_call_needs_managed_fields_and_adding_twice_sends_once() {
    let setup = Setup::with_gadgets().await;
    let stripped = |mut gadget: Gadget| {
        gadget.managed_fields_mut().clear();
        gadget
    };
    let before = stripped(
        setup
            .applier("me")
            .apply(&gadget(json!({"image": "i"})))
            .await
            .unwrap()
            .object,
    );
    let held = stripped(
        setup
            .me
            .add_finalizer(&before, CLEANUP)
            .await
            .unwrap()
            .object,
    );
    assert_eq!(
        (
            setup
                .me
                .add_finalizer(&held, CLEANUP)
                .await
                .unwrap()
                .outcome,
            setup.proxy.take().len()
        ),
        (Outcome::Skipped, 1)
    );
    setup.me.remove_finalizer(&before, CLEANUP).await.unwrap();
    assert_eq!(values(&setup.get::<Gadget>().await), values(&before));
    assert_eq!(
        setup
            .me
            .add_finalizer(&held, CLEANUP)
            .await
            .unwrap()
            .outcome,
        Outcome::Applied,
        "that copy is older than the removal"
    );
}

#[tokio::test]
async fn a_finalizer_from_a_plain_patch_is_removed_and_the_others_stay() {
    let setup = Setup::new().await;
    setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap();
    let stale: ConfigMap = setup
        .update(json!({"metadata": {"finalizers": [CLEANUP]}}))
        .await;
    setup
        .update::<ConfigMap>(
            json!({"metadata": {"finalizers": ["example.com/a", CLEANUP, "example.com/b"]}}),
        )
        .await;
    setup.me.remove_finalizer(&stale, CLEANUP).await.unwrap();
    let live: ConfigMap = setup.get().await;
    assert_eq!(live.finalizers(), ["example.com/a", "example.com/b"]);
    assert_eq!(
        owners(&live, r#".metadata.finalizers[="example.com/a"]"#),
        ["editor"]
    );
}

#[tokio::test]
async fn neither_call_brings_an_object_back_or_touches_its_replacement() {
    let (setup, gadgets) = (
        Setup::with_gadgets().await,
        GadgetApply::default().api_resource(),
    );
    let bare = setup
        .me
        .apply(&dynamic(&gadgets, json!({"spec": {"size": 1}})))
        .await
        .unwrap()
        .object;
    let held = setup
        .me
        .add_finalizer_dynamic(&bare, &gadgets, CLEANUP)
        .await
        .unwrap()
        .object;
    setup.delete::<Gadget>().await;
    for _ in 0..2 {
        setup
            .me
            .remove_finalizer_dynamic(&held, &gadgets, CLEANUP)
            .await
            .unwrap();
        assert_fails!(
            setup
                .me
                .add_finalizer_dynamic(&bare, &gadgets, CLEANUP)
                .await,
            ApplyError::Gone { .. }
        );
        assert!(!setup.exists::<Gadget>().await);
    }
    let replacement = setup
        .me
        .apply(&gadget(json!({"size": 1})).with_finalizers([CLEANUP]))
        .await
        .unwrap()
        .object;
    setup
        .me
        .remove_finalizer_dynamic(&held, &gadgets, CLEANUP)
        .await
        .unwrap();
    assert_fails!(
        setup
            .me
            .add_finalizer_dynamic(&bare, &gadgets, "example.com/other")
            .await,
        ApplyError::Gone { .. }
    );
    assert_eq!(setup.get::<Gadget>().await, replacement);
    assert_fails!(
        setup
            .me
            .add_finalizer(&Gadget::new("web", Default::default()), CLEANUP)
            .await,
        ApplyError::BadInput { .. }
    );
}
