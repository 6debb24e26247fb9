//! A Secret's values appear in nothing that the library prints.

use std::error::Error;
use std::fmt::Debug;

use kube_apply::api::core::v1::SecretApply;
use kube_apply::prelude::*;
use serde_json::json;
use testbed::Fault;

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
    assert!(error.to_string().contains("is weak"), "{error}");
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
