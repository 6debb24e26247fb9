//! Extracting, and applying the result, loses nothing.

use std::collections::BTreeMap;

use http::{Request, Response};
use k8s_openapi::api::core::v1::{ConfigMap, PodTemplate};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::client::Body;
use kube::core::{ApiResource, DynamicObject};
use kube::{Api, Client, CustomResource};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{ConfigMapApply, PodSpecApply, PodTemplateApply, SecretApply};
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, DynamicApply, ExtractErrorKind, Outcome};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::parse;

/// Its CRD has a nullable `days` with a default, and keeps fields that this type lacks.
#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "extraction.example.com",
    version = "v1",
    kind = "Archive",
    namespaced
)]
struct ArchiveSpec {
    size: Option<Quantity>,
    days: Option<i64>,
    tiers: Option<BTreeMap<String, String>>,
}

async fn with_archives() -> (Setup, ApiResource) {
    let setup = Setup::new().await;
    let mut crd = json!(<Archive as kube::CustomResourceExt>::crd());
    let days = json!({"type": "integer", "nullable": true, "default": 30});
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"days": days}});
    setup.cluster.install(&crd).await;
    (setup, ArchiveApply::default().api_resource())
}

#[tokio::test]
async fn an_old_copy_is_stale_and_a_replaced_one_is_gone() {
    let setup = Setup::new().await;
    let old = setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap()
        .object;
    let new = setup
        .me
        .apply(&config_map(json!({"a": "1", "b": "1"})))
        .await
        .unwrap()
        .object;
    let mut mine = ConfigMapApply::extract(&old, "me")
        .unwrap()
        .with_data([("c", "1")]);
    assert_fails!(setup.me.apply(&mine).await, ApplyError::Stale { .. });
    assert_eq!(setup.data().await, json!({"a": "1", "b": "1"}));

    let current = ConfigMapApply::extract(&new, "me").unwrap();
    let skipped = setup
        .me
        .apply(&current)
        .if_changed(Some(&new))
        .await
        .unwrap();
    assert_eq!(skipped.outcome, Outcome::Skipped);

    mine.metadata_mut().resource_version = None;
    setup.proxy.take();
    setup.me.apply(&mine).await.unwrap();
    assert_eq!(setup.proxy.take_methods(), ["PATCH"]);
    assert_eq!(setup.data().await, json!({"a": "1", "c": "1"}));

    setup.delete::<ConfigMap>().await;
    assert_fails!(setup.me.apply(&current).await, ApplyError::Gone { .. });
    // The server itself reports a conflict, and without one an old resourceVersion.
    for theirs in ["2", "1"] {
        setup
            .applier("other")
            .apply(&config_map(json!({"a": theirs})))
            .await
            .unwrap();
        assert_fails!(setup.me.apply(&current).await, ApplyError::Gone { .. });
        assert_fails!(
            setup.me.apply(&current).diff().await,
            ApplyError::Gone { .. }
        );
    }
}

#[tokio::test]
async fn an_old_version_comes_before_a_conflict() {
    let setup = Setup::new().await;
    let old = setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap()
        .object;
    let new = setup.update::<ConfigMap>(json!({"data": {"a": "2"}})).await;
    let pinned = |copy| {
        ConfigMapApply::extract(copy, "me")
            .unwrap()
            .with_data([("a", "3")])
    };
    assert_fails!(
        setup.me.apply(&pinned(&old)).await,
        ApplyError::Stale { .. }
    );
    assert_fails!(
        setup.me.apply(&pinned(&new)).await,
        ApplyError::Conflict { .. }
    );
}

#[tokio::test]
async fn a_copy_that_lacks_an_owned_entry_or_item_is_refused_and_modify_gets_past_it() {
    let (setup, archives) = with_archives().await;
    let live = json!(
        setup
            .me
            .apply(&deployment(json!({})).with_labels([("a", "1"), ("b", "1")]))
            .await
            .unwrap()
            .object
    );
    for (pointer, rest) in [
        ("/metadata/labels", json!({"a": "1"})),
        ("/metadata/labels", Value::Null),
        ("/spec/template/spec/containers", json!([])),
        ("/spec", Value::Null),
    ] {
        let mut slimmed = live.clone();
        *slimmed.pointer_mut(pointer).unwrap() = rest;
        let error = DeploymentApply::extract(&parse(slimmed), "me").unwrap_err();
        assert_eq!(error.kind(), ExtractErrorKind::MissingValue, "{error}");
    }

    let spec = json!({"size": "1", "tiers": {"hot": "ssd", "cold": "tape"}});
    let live = setup
        .me
        .apply(&dynamic(&archives, json!({"spec": spec})))
        .await
        .unwrap()
        .object;
    let mut slimmed: Archive = parse(json!(live));
    slimmed.spec.tiers.as_mut().unwrap().remove("cold");
    assert_eq!(
        ArchiveApply::extract(&slimmed, "me").unwrap_err().kind(),
        ExtractErrorKind::MissingValue
    );
    let bare = DynamicObject {
        data: json!({}),
        ..live
    };
    assert_eq!(
        DynamicApply::extract(&bare, &archives, "me")
            .unwrap_err()
            .kind(),
        ExtractErrorKind::MissingValue
    );

    // Against the slimmed copy this edit would look idle.
    let forget = |mine: &mut ArchiveApply| drop(mine.spec_mut().tiers_mut().remove("cold"));
    let after = setup.me.modify(&slimmed, forget).await.unwrap().object;
    assert_eq!(json!(after.spec.tiers), json!({"hot": "ssd"}));
}

#[tokio::test]
async fn what_a_type_cannot_hold_is_sent_as_the_server_has_it() {
    let (setup, archives) = with_archives().await;
    let spec =
        json!({"size": 2, "days": null, "fromNewerRelease": {"a": [1]}, "tiers": {"hot": "ssd"}});
    let before = setup
        .me
        .apply(&dynamic(&archives, json!({"spec": spec})))
        .await
        .unwrap()
        .object;
    let mut mine = ArchiveApply::extract(&parse(json!(before)), "me")
        .unwrap()
        .with_labels([("seen", "yes")]);
    mine.spec_mut()
        .tiers_mut()
        .insert("cold".into(), "tape".into());
    assert_eq!(
        setup.me.apply(&mine).diff().await.unwrap().changes().len(),
        2
    );
    setup.proxy.take();
    assert_eq!(setup.me.apply(&mine).await.unwrap().changed(), Some(true));
    assert_eq!(setup.proxy.take_methods(), ["GET", "PATCH"]);

    let mut expected = spec;
    expected["tiers"]["cold"] = "tape".into();
    assert_eq!(setup.get_dynamic(&archives).await.data["spec"], expected);
}

/// Edits an extraction, and applies it with its resourceVersion, which reads first, and without.
async fn is_stored_as_edited<A: Extract>(first: &A, edit: impl Fn(&mut A)) {
    let mut results = Vec::new();
    for is_pinned in [true, false] {
        let setup = Setup::new().await;
        let live = setup.me.apply(first).await.unwrap().object;
        let mut mine = A::extract(&live, "me").unwrap();
        edit(&mut mine);
        mine.metadata_mut().resource_version.take_if(|_| !is_pinned);
        let stored = setup.me.apply(&mine).await.unwrap().object;
        assert_ne!(values(&stored), values(&live));
        let mut owned = json!(A::extract(&stored, "me").unwrap());
        for name in ["namespace", "uid", "resourceVersion"] {
            owned["metadata"][name].take();
        }
        results.push(owned);
    }
    assert_eq!(results[0], results[1]);
}

#[tokio::test]
async fn the_read_before_a_built_in_extraction_undoes_no_edit() {
    let secret: SecretApply = web(json!({"type": "Opaque", "stringData": {"a": "1", "b": "2"}}));
    is_stored_as_edited(&secret, |mine| drop(mine.data_mut().remove("a"))).await;
    is_stored_as_edited(&secret, |mine| mine.data_mut().clear()).await;
    is_stored_as_edited(&secret, |mine| {
        drop(mine.string_data_mut().insert("a".into(), "3".into()))
    })
    .await;

    let mut app = deployment_of(json!([
        {"name": "web", "image": "web:1", "args": ["a", "b"], "ports": [{"containerPort": 80}]},
        {"name": "side", "image": "side:1", "stdin": true},
    ]));
    let tolerations =
        parse(json!([{"key": "a", "value": "1"}, {"key": "b", "operator": "Exists"}]));
    app.spec_mut().template_mut().spec_mut().tolerations = tolerations;
    app.spec_mut()
        .template_mut()
        .spec_mut()
        .service_account_name = Some("web".into());
    let edits: [fn(&mut PodSpecApply); 7] = [
        |pod| drop(pod.containers_mut().remove(1)),
        |pod| pod.containers_mut().reverse(),
        |pod| pod.containers_mut()[0].args_mut().reverse(),
        |pod| pod.containers_mut()[1].stdin = Some(false),
        |pod| drop(pod.tolerations_mut().remove(0)),
        |pod| pod.tolerations_mut()[0].value = None,
        |pod| pod.service_account_name = None,
    ];
    for edit in edits {
        is_stored_as_edited(&app, |mine| edit(mine.spec_mut().template_mut().spec_mut())).await;
    }
}

/// A client of a later release, whose tolerations have a field `later` where ours have `tolerationSeconds`.
fn of_a_later_release(client: Client) -> Client {
    async fn renamed(body: Body, from: &str, to: &str) -> kube::Result<Body> {
        let text = String::from_utf8(body.collect_bytes().await?.into()).unwrap();
        Ok(text.replace(from, to).into_bytes().into())
    }
    let namespace = client.default_namespace().to_owned();
    let service = tower::service_fn(move |request: Request<Body>| {
        let client = client.clone();
        async move {
            let (head, body) = request.into_parts();
            let body = renamed(body, "\"later\"", "\"tolerationSeconds\"").await?;
            let (head, body) = client
                .send(Request::from_parts(head, body))
                .await?
                .into_parts();
            let body = renamed(body, "\"tolerationSeconds\"", "\"later\"").await?;
            Ok::<_, kube::Error>(Response::from_parts(head, body))
        }
    });
    Client::new(service, namespace)
}

#[tokio::test]
async fn a_later_field_inside_an_atomic_value_of_a_built_in_kind_is_kept() {
    let setup = Setup::new().await;
    let toleration =
        json!({"key": "k", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 60});
    let spec =
        json!({"containers": [{"name": "web", "image": "web:1"}], "tolerations": [toleration]});
    let template: PodTemplateApply =
        parse(json!({"metadata": {"name": "t"}, "template": {"spec": spec}}));
    setup.me.apply(&template).await.unwrap();

    let client = of_a_later_release(setup.cluster.client.clone());
    let api = Api::<PodTemplate>::default_namespaced(client.clone());
    let mut mine = PodTemplateApply::extract(&api.get("t").await.unwrap(), "me").unwrap();
    let seen = &mine.template_mut().spec_mut().tolerations_mut()[0];
    assert_eq!(seen.toleration_seconds, None);
    mine.template_mut().spec_mut().containers_mut()[0].image = Some("web:2".into());
    Applier::new(client, "me")
        .unwrap()
        .apply(&mine)
        .await
        .unwrap();

    let stored = json!(setup.cluster.api::<PodTemplate>().get("t").await.unwrap());
    let spec = &stored["template"]["spec"];
    assert_eq!(spec["containers"][0]["image"], "web:2");
    assert_eq!(spec["tolerations"], json!([toleration]));
}

#[tokio::test]
async fn a_value_that_has_just_become_atomic_keeps_the_other_managers_part() {
    let setup = Setup::new().await;
    let mut schema =
        object(json!({"spec": object(json!({"quota": string_map(), "note": {"type": "string"}}))}));
    let rules = setup.install(schema.clone()).await;
    for name in ["edited", "extracted", "probe"] {
        for manager in ["me", "other"] {
            let part = dynamic(&rules, json!({"spec": {"quota": {manager: "1"}}})).with_name(name);
            setup.applier(manager).apply(&part).await.unwrap();
        }
    }
    schema["properties"]["spec"]["properties"]["quota"]["x-kubernetes-map-type"] = "atomic".into();
    setup.install(schema).await;
    let probe = dynamic(&rules, json!({"spec": {"quota": {"me": "1"}}})).with_name("probe");
    testbed::eventually("the map is atomic", async || {
        setup.me.apply(&probe).dry_run().await.err()
    })
    .await;

    let (me, api) = (
        setup.applier("me").force(true),
        setup.cluster.dynamic_api(&rules),
    );
    let note = |mine: &mut DynamicApply| mine.data_mut()["spec"]["note"] = "a".into();
    let edited = me
        .modify_dynamic(&api.get("edited").await.unwrap(), &rules, note)
        .await
        .unwrap();
    let mut mine =
        DynamicApply::extract(&api.get("extracted").await.unwrap(), &rules, "me").unwrap();
    note(&mut mine);
    for applied in [edited, me.apply(&mine).await.unwrap()] {
        assert_eq!(
            applied.object.data["spec"],
            json!({"quota": {"me": "1", "other": "1"}, "note": "a"})
        );
    }
}
