//! `modify` and `modify_status`.

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::ResourceExt;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{ConfigMapApply, SecretApply};
use kube_apply::api::networking::v1::NetworkPolicyApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, DynamicApply, Migration, Outcome};
use serde_json::json;
use testbed::{Fault, Proxy};

use crate::fixtures::*;
use crate::support::gadget::{Gadget, GadgetApply};

fn set(key: &str, value: &str) -> impl FnMut(&mut ConfigMapApply) + Send + use<> {
    let key = key.to_owned();
    let value = value.to_owned();
    move |mine| drop(mine.data_mut().insert(key.clone(), value.clone()))
}

#[tokio::test]
async fn only_a_change_is_sent_and_it_keeps_the_managers_other_fields() {
    let setup = Setup::new().await;
    let live = setup
        .applier("me")
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap()
        .object;
    assert_eq!(
        setup.me.modify(&live, set("a", "1")).await.unwrap().outcome,
        Outcome::Skipped
    );
    setup
        .me
        .modify(&live, set("dry", "1"))
        .dry_run()
        .await
        .unwrap();
    assert_eq!(
        setup.me.modify(&live, set("b", "1")).await.unwrap().outcome,
        Outcome::Applied
    );
    assert_eq!(
        (setup.data().await, setup.proxy.take_methods()),
        (json!({"a": "1", "b": "1"}), vec!["PATCH".to_owned(); 2])
    );
}

#[tokio::test]
async fn a_stale_copy_reverts_nothing() {
    let setup = Setup::new().await;
    let shows_one = setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap()
        .object;
    setup.me.modify(&shows_one, set("a", "2")).await.unwrap();
    setup
        .applier("me")
        .modify(&shows_one, set("b", "1"))
        .await
        .unwrap();
    assert_eq!(setup.data().await, json!({"a": "2", "b": "1"}));
    // On the copy this changes nothing.
    assert_eq!(
        setup
            .me
            .modify(&shows_one, set("a", "1"))
            .await
            .unwrap()
            .outcome,
        Outcome::Applied
    );
    assert_eq!(setup.data().await, json!({"a": "1", "b": "1"}));
}

#[tokio::test]
async fn a_conflict_is_reported_only_if_a_fresh_copy_has_it_too() {
    let setup = Setup::new().await;
    let stale = setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap()
        .object;
    setup
        .update::<ConfigMap>(json!({"data": {"a": "taken"}}))
        .await;
    let fresh = setup.me.modify(&stale, set("b", "1")).await.unwrap().object;
    assert_eq!(json!(fresh.data), json!({"a": "taken", "b": "1"}));
    assert_fails!(
        setup.me.modify(&fresh, set("a", "2")).await,
        ApplyError::Conflict { .. }
    );
    setup
        .me
        .modify(&fresh, set("a", "2"))
        .force(true)
        .await
        .unwrap();
}

#[tokio::test]
async fn a_copy_without_managed_fields_is_fetched() {
    let setup = Setup::new().await;
    let mut stripped = setup
        .me
        .apply(&config_map(json!({"a": "1"})))
        .await
        .unwrap()
        .object;
    stripped.managed_fields_mut().clear();
    setup.me.modify(&stripped, set("b", "1")).await.unwrap();
    let untracked: ConfigMap = setup
        .update(json!({"metadata": {"managedFields": [{}]}}))
        .await;
    assert!(untracked.managed_fields().is_empty());
    setup.me.modify(&untracked, set("c", "1")).await.unwrap();
    assert_eq!(setup.data().await, json!({"a": "1", "b": "1", "c": "1"}));
}

#[tokio::test]
async fn a_deleted_or_replaced_object_is_gone_and_never_written() {
    let setup = Setup::with_gadgets().await;
    let old = setup
        .me
        .apply(&gadget(json!({"image": "old"})))
        .await
        .unwrap()
        .object;
    let spec = |mine: &mut GadgetApply| mine.spec_mut().size = Some(7);
    let status = |mine: &mut GadgetApply| mine.status_mut().size = Some(7);
    setup.delete::<Gadget>().await;
    assert_fails!(setup.me.modify(&old, spec).await, ApplyError::Gone { .. });
    let replacement = setup
        .applier("other")
        .apply(&gadget(json!({"image": "new"})))
        .await
        .unwrap()
        .object;
    assert_fails!(setup.me.modify(&old, spec).await, ApplyError::Gone { .. });
    assert_fails!(
        setup.me.modify_status(&old, status).await,
        ApplyError::Gone { .. }
    );
    assert_eq!(setup.get::<Gadget>().await, replacement);
}

#[tokio::test]
async fn retries_are_bounded() {
    let setup = Setup::new().await;
    let live = setup.me.apply(&config_map(json!({}))).await.unwrap().object;
    let stale = json!({"code": 409, "message": "the object has been modified"});
    let proxy = Proxy::new(&setup.cluster.client, move |seen| {
        seen.last()
            .unwrap()
            .is_write()
            .then(|| Fault::Refuse(stale.clone()))
    });
    assert_fails!(
        Applier::new(proxy.client.clone(), "me")
            .unwrap()
            .modify(&live, set("a", "1"))
            .await,
        ApplyError::Stale { .. }
    );
    assert_eq!(
        proxy.take().iter().filter(|seen| seen.is_write()).count(),
        30
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_tasks_that_each_add_a_key_lose_none() {
    let setup = Setup::new().await;
    let live = setup
        .me
        .apply(&config_map(json!({"first": "1"})))
        .await
        .unwrap()
        .object;
    let spawn = |index: u32| {
        let applier = setup.me.clone();
        let live = live.clone();
        tokio::spawn(async move {
            applier
                .modify(&live, set(&index.to_string(), "1"))
                .await
                .unwrap()
        })
    };
    futures::future::try_join_all((0..50).map(spawn))
        .await
        .unwrap();
    assert_eq!(setup.data().await.as_object().unwrap().len(), 51);
}

#[tokio::test]
async fn the_last_entry_of_a_custom_resources_map_or_list_can_be_removed() {
    let setup = Setup::with_gadgets().await;
    let full = json!({"settings": {"a": "1"}, "storage": {"gigabytes": 1}, "ports": [{"number": 1}], "nodeLabels": {"a": "1"}});
    setup.me.apply(&gadget(full)).await.unwrap();
    let live = setup
        .me
        .apply_status(&web::<GadgetApply>(json!({"status": {"size": 1}})))
        .await
        .unwrap()
        .object;
    let empty_all = |mine: &mut GadgetApply| {
        let spec = mine.spec_mut();
        spec.settings_mut().clear();
        spec.storage_mut().gigabytes = None;
        spec.ports_mut().clear();
        spec.node_labels_mut().clear();
    };
    let live = setup.me.modify(&live, empty_all).await.unwrap().object;
    assert_eq!(
        (
            live.spec.settings.len(),
            &live.spec.storage,
            live.spec.ports.len()
        ),
        (0, &None, 0)
    );
    assert_eq!(
        live.spec.node_labels,
        Some(Default::default()),
        "an atomic map stays, empty"
    );
    let live = setup
        .me
        .modify_status(&live, |mine: &mut GadgetApply| {
            mine.status_mut().size = None
        })
        .await
        .unwrap()
        .object;
    assert_eq!(live.status, None);
}

#[tokio::test]
async fn a_required_map_can_be_emptied_too() {
    let setup = Setup::new().await;
    let map = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let spec = json!({"type": "object", "required": ["m"], "properties": {"m": map, "other": {"type": "string"}}});
    let rules = setup
        .install(json!({"type": "object", "required": ["spec"], "properties": {"spec": spec}}))
        .await;
    for emptied in [json!({"m": {}}), json!({"m": {}, "other": "new"})] {
        let live = setup
            .me
            .apply(&dynamic(&rules, json!({"spec": {"m": {"a": "1"}}})))
            .await
            .unwrap()
            .object;
        let edited = setup
            .me
            .modify_dynamic(&live, &rules, |mine| {
                mine.data_mut()["spec"] = emptied.clone()
            })
            .await
            .unwrap()
            .object;
        assert_eq!(edited.data["spec"], emptied);
    }
}

#[tokio::test]
async fn an_empty_selector_keeps_its_meaning() {
    let setup = Setup::new().await;
    let policy = json!({"spec": {"ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"a": "b"}}}]}]}});
    let live = setup
        .me
        .apply(&web::<NetworkPolicyApply>(policy))
        .await
        .unwrap()
        .object;
    let select_all = |mine: &mut NetworkPolicyApply| {
        mine.spec_mut().ingress_mut()[0].from_mut()[0]
            .namespace_selector_mut()
            .match_labels = None
    };
    assert_eq!(
        json!(setup.me.modify(&live, select_all).await.unwrap().object)["spec"]["ingress"],
        json!([{"from": [{"namespaceSelector": {}}]}])
    );
}

#[tokio::test]
async fn an_edit_that_the_server_does_not_store_settles_and_blocks_nobody() {
    let setup = Setup::new().await;
    let mut live = setup.me.apply(&deployment(json!({}))).await.unwrap().object;
    let edit = |mine: &mut DeploymentApply| {
        mine.spec_mut().paused = Some(false);
        mine.spec_mut()
            .template_mut()
            .metadata_mut()
            .annotations_mut()
            .remove("absent");
    };
    for _ in 0..2 {
        live = setup.me.modify(&live, edit).await.unwrap().object;
    }
    assert_eq!(
        setup.me.modify(&live, edit).await.unwrap().outcome,
        Outcome::Skipped
    );
    setup
        .applier("other")
        .apply(&deployment(
            json!({"template": {"metadata": {"annotations": {"a": "b"}}}}),
        ))
        .await
        .unwrap();
}

#[tokio::test]
async fn a_slimmed_copy_loses_nothing_and_is_fetched_once_for_each_version() {
    let setup = Setup::new().await;
    let slim = |secret: Secret| Secret {
        data: None,
        ..secret
    };
    let mine = web::<SecretApply>(json!({})).with_data([("a", "1"), ("b", "2")]);
    let cached = slim(setup.applier("me").apply(&mine).await.unwrap().object);
    for _ in 0..3 {
        assert_eq!(
            setup
                .me
                .modify(&cached, |_: &mut SecretApply| ())
                .await
                .unwrap()
                .outcome,
            Outcome::Skipped
        );
    }
    // On the copy this would change nothing.
    let remove = |mine: &mut SecretApply| drop(mine.data.as_mut().map(|data| data.remove("a")));
    let edited = setup.me.modify(&cached, remove).await.unwrap().object;
    assert_eq!(json!(edited.data), json!({"b": "Mg=="}));
    assert_eq!(setup.proxy.take_methods(), ["GET", "PATCH"]);
}

#[tokio::test]
async fn what_the_edit_did_not_touch_is_sent_as_the_server_holds_it() {
    let setup = Setup::with_gadgets().await;
    let sidecar =
        |image| json!({"name": "side", "image": image, "resources": {"limits": {"cpu": 2}}});
    let spec = |image| json!({"resources": {"limits": {"cpu": 2}}, "image": null, "sidecar": sidecar(image)});
    let resource = GadgetApply::default().api_resource();
    let mut expected = setup
        .me
        .apply(&dynamic(&resource, json!({"spec": spec("a")})))
        .await
        .unwrap()
        .object;
    let mut calls = 0;
    let edit = |mine: &mut GadgetApply| {
        calls += 1;
        mine.spec_mut().sidecar_mut().image = Some("b".into());
    };
    setup
        .me
        .modify(&setup.get::<Gadget>().await, edit)
        .await
        .unwrap();
    expected.data["spec"]["sidecar"] = sidecar("b");
    assert_eq!(setup.get_dynamic(&resource).await.data, expected.data);
    assert_eq!(calls, 1);
}

#[tokio::test]
async fn several_edits_that_the_server_does_not_store_settle() {
    let setup = Setup::new().await;
    let mut live = setup.me.apply(&deployment(json!({}))).await.unwrap().object;
    let edits: [fn(&mut DeploymentApply); 3] = [
        |mine| mine.spec_mut().paused = Some(false),
        |mine| mine.spec_mut().min_ready_seconds = Some(0),
        |mine| mine.spec_mut().template_mut().spec_mut().host_network = Some(false),
    ];
    for is_settled in [false, true, true] {
        setup.proxy.take();
        for edit in edits {
            live = setup.me.modify(&live, edit).await.unwrap().object;
        }
        assert_eq!(setup.proxy.take().is_empty(), is_settled);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_that_empties_a_map_lands_once_whoever_writes_in_between() {
    let setup = Setup::new().await;
    let mut spec = object(json!({"done": {"type": "integer"}, "todo": string_map()}));
    spec["required"] = json!(["todo"]);
    let rules = setup.install(object(json!({"spec": spec}))).await;
    let finish = |mine: &mut DynamicApply| {
        let spec = &mut mine.data_mut()["spec"];
        if spec["todo"]
            .as_object_mut()
            .and_then(|todo| todo.remove("job"))
            .is_some()
        {
            spec["done"] = json!(spec["done"].as_i64().unwrap() + 1);
        }
    };
    for request in 1..=8 {
        let live = setup
            .me
            .apply(&dynamic(
                &rules,
                json!({"spec": {"done": 0, "todo": {"job": "1"}}}),
            ))
            .await
            .unwrap()
            .object;
        let other = setup.applier("other");
        let label = dynamic(&rules, json!({})).with_labels([("race", request.to_string())]);
        let rival = move || {
            let other = other.clone();
            let label = label.clone();
            async move { other.apply(&label).await.unwrap() }
        };
        let raced = setup.raced(move |seen| seen.len() == request, rival);
        raced.modify_dynamic(&live, &rules, finish).await.unwrap();
        let now = setup.get_dynamic(&rules).await;
        assert_eq!(
            now.data["spec"],
            json!({"done": 1, "todo": {}}),
            "before request {request}"
        );
        assert_eq!(now.labels()["race"], request.to_string());
    }
}

#[tokio::test]
async fn a_migration_shows_the_old_fields_to_the_edit_and_is_undone_if_that_fails() {
    let setup = Setup::new().await;
    setup
        .create("old", &config_map(json!({"a": "1", "b": "1"})))
        .await;
    let from_old = || Migration::from_managers(["old"]);
    let result = setup
        .me
        .modify(&setup.get().await, set("bad key", ""))
        .migrate(from_old())
        .await;
    assert_fails!(result, ApplyError::Invalid { .. });
    let live: ConfigMap = setup.get().await;
    assert_eq!(owners(&live, ".data.a"), ["old"]);

    let remove = |mine: &mut ConfigMapApply| drop(mine.data_mut().remove("a"));
    setup
        .me
        .modify(&live, set("a", "2"))
        .migrate(from_old())
        .dry_run()
        .await
        .unwrap();
    let live = setup
        .me
        .modify(&live, remove)
        .migrate(from_old())
        .await
        .unwrap()
        .object;
    assert_eq!(json!(live.data), json!({"b": "1"}));
    assert_eq!(owners(&live, ".data.b"), ["me"]);
    assert_eq!(
        setup
            .me
            .modify(&live, remove)
            .migrate(from_old())
            .await
            .unwrap()
            .outcome,
        Outcome::Skipped
    );
}

#[tokio::test]
async fn an_edit_keeps_a_spec_that_holds_only_defaults() {
    let setup = Setup::with_gadgets().await;
    let live = setup.me.apply(&gadget(json!({}))).await.unwrap().object;
    assert_eq!(live.spec.size, 1, "the server was to fill in a default");
    let label = |mine: &mut GadgetApply| {
        drop(
            mine.metadata_mut()
                .labels_mut()
                .insert("a".into(), "b".into()),
        )
    };
    let edited = setup.me.modify(&live, label).await.unwrap().object;
    assert_eq!(edited.spec, live.spec);
}
