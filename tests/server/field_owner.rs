//! `with_field_owner`.

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::apps::v1::Deployment;
use kube::Api;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, WatchEvent, WatchParams};
use kube_apply::{ApplyError, with_field_owner};
use serde_json::json;

use crate::fixtures::*;
use crate::support::parse;

#[tokio::test]
async fn each_client_names_its_manager_on_writes_that_name_none() {
    let setup = Setup::new().await;
    let api = |manager| {
        Api::<Deployment>::default_namespaced(
            with_field_owner(setup.proxy.client.clone(), manager).unwrap(),
        )
    };
    let (first, second, unnamed) = (api("first & only"), api("second"), PatchParams::default());

    let mut live = first
        .create(&PostParams::default(), &parse(json!(deployment(json!({})))))
        .await
        .unwrap();
    live.spec.as_mut().unwrap().min_ready_seconds = Some(1);
    second
        .replace("web", &PostParams::default(), &live)
        .await
        .unwrap();
    first
        .patch_status(
            "web",
            &unnamed,
            &Patch::Merge(json!({"status": {"replicas": 1}})),
        )
        .await
        .unwrap();
    let named = PatchParams {
        field_manager: Some("named".into()),
        ..PatchParams::default()
    };
    let live = second
        .patch(
            "web",
            &named,
            &Patch::Merge(json!({"spec": {"paused": true}})),
        )
        .await
        .unwrap();
    let paths = [
        ".spec.selector",
        ".spec.minReadySeconds",
        ".status.replicas",
        ".spec.paused",
    ];
    assert_eq!(
        paths.map(|path| owners(&live, path)),
        [["first & only"], ["second"], ["first & only"], ["named"]]
    );

    let conflict = second
        .patch(
            "web",
            &unnamed,
            &Patch::Apply(deployment(json!({"replicas": 5}))),
        )
        .await;
    assert_fails!(conflict, kube::Error::Api(status) if status.code == 409);
}

#[tokio::test]
async fn other_requests_pass_unchanged() {
    let setup = Setup::new().await;
    setup
        .applier("me")
        .apply(&deployment(json!({})))
        .await
        .unwrap();
    let client = with_field_owner(setup.proxy.client.clone(), "me").unwrap();
    let api = Api::<Deployment>::default_namespaced(client.clone());
    let mut events = api
        .watch(&WatchParams::default().disable_bookmarks(), "0")
        .await
        .unwrap()
        .boxed();
    while !matches!(
        events.try_next().await.unwrap().unwrap(),
        WatchEvent::Added(_)
    ) {}
    api.get("web").await.unwrap();
    api.delete("web", &DeleteParams::default()).await.unwrap();
    // There is no such pod, so neither of these goes further than the server.
    let pod = format!("/api/v1/namespaces/{}/pods/none", setup.cluster.namespace);
    for request in [
        http::Request::post(format!("{pod}/proxy/path")),
        http::Request::post(format!("{pod}/exec")).header("upgrade", "websocket"),
    ] {
        client
            .request_text(request.body(Vec::new()).unwrap())
            .await
            .unwrap_err();
    }
    let seen = setup.proxy.take();
    assert!(
        seen.len() == 5 && seen.iter().all(|seen| !seen.uri.contains("fieldManager")),
        "{seen:?}"
    );
    assert_fails!(
        with_field_owner(client, "a\nb"),
        ApplyError::BadInput { .. }
    );
}
