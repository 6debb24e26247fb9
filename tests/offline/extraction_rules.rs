//! The rules of extraction on objects that no server would be asked to make.

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::core::{ApiResource, DynamicObject};
use kube_apply::ExtractErrorKind::{self, *};
use kube_apply::api::autoscaling::v2::HorizontalPodAutoscalerApply;
use kube_apply::api::coordination::v1::LeaseApply;
use kube_apply::api::core::v1::PodApply;
use kube_apply::prelude::*;
use kube_apply::{DynamicApply, Ownership};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{json, parse, seeded};

pub fn entry(manager: &str, api_version: &str, fields: Value) -> Value {
    json!({"manager": manager, "operation": "Apply", "apiVersion": api_version, "fieldsType": "FieldsV1", "fieldsV1": fields})
}

pub fn object(
    api_version: &str,
    kind: &str,
    entries: impl IntoIterator<Item = Value>,
    spec: Value,
) -> Value {
    let metadata = json!({"name": "web", "namespace": "shop", "uid": "u", "resourceVersion": "7", "managedFields": Value::from_iter(entries)});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn pod(fields: Value) -> Value {
    object(
        "v1",
        "Pod",
        [entry("me", "v1", fields)],
        json!({"hostname": "h", "future": 1, "containers": [{"name": "web", "image": "i"}]}),
    )
}

fn typed(pod: Value) -> Result<Value, ExtractErrorKind> {
    PodApply::extract(&parse(pod), "me")
        .map(|mine| json(&mine)["spec"].take())
        .map_err(|error| error.kind())
}

fn dynamic(pod: Value) -> Result<Value, ExtractErrorKind> {
    let extracted = DynamicApply::extract(&parse(pod), &ApiResource::erase::<Pod>(&()), "me");
    extracted
        .map(|mine| json(&mine)["spec"].take())
        .map_err(|error| error.kind())
}

#[test]
fn the_identity_has_the_uid_and_an_extraction_the_resource_version_too() {
    let pod = parse(pod(
        json!({"f:metadata": {"f:resourceVersion": {}, "f:managedFields": {}}}),
    ));
    let mut identity = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop", "uid": "u"}});
    assert_eq!(json(&PodApply::for_object(&pod)), identity);
    identity["metadata"]["resourceVersion"] = "7".into();
    assert_eq!(json(&PodApply::extract(&pod, "me").unwrap()), identity);
}

#[test]
fn an_owned_field_that_the_type_lacks_is_an_error_and_dynamic_apply_keeps_it() {
    let pod = pod(json!({"f:spec": {"f:hostname": {}, "f:future": {}}}));
    assert_eq!(
        PodApply::extract(&parse(pod.clone()), "me")
            .unwrap_err()
            .to_string(),
        "cannot extract Pod shop/web for \"me\": it owns .spec.future, which the apply type does not know and an apply would delete; \
         choose a newer Kubernetes release on k8s-openapi, or use DynamicApply",
    );
    assert_eq!(dynamic(pod), Ok(json!({"hostname": "h", "future": 1})));
}

#[test]
fn a_list_key_that_the_type_lacks_is_an_error() {
    assert_eq!(
        typed(pod(
            json!({"f:spec": {"f:containers": {r#"k:{"name":"web","zone":"a"}"#: {"f:image": {}}}}})
        )),
        Err(UnknownField)
    );
}

#[test]
fn keys_are_compared_parsed() {
    let pod = pod(
        json!({"f:spec": {"f:containers": {r#"k: { "name" : "\u0077eb" }"#: {"f:image": {}}}}}),
    );
    assert_eq!(
        typed(pod),
        Ok(json!({"containers": [{"name": "web", "image": "i"}]}))
    );
}

#[test]
fn how_the_keys_are_spelled_makes_no_difference() {
    let name = || {
        prop::sample::select(vec![
            "a", "b", "é", "a\"", "a\\\"", "a\\", "\\u0061", "a\n", "<", "",
        ])
    };
    let cases = (
        prop::collection::vec(name(), 0..4),
        prop::collection::btree_set(name(), 1..4),
    );
    let check = |(live, owned): (Vec<&str>, std::collections::BTreeSet<&str>)| {
        let extract = |space: &str| {
            let key = |name| format!("k:{space}{}", json!({"name": name}));
            let items: Value = owned
                .iter()
                .map(|name| (key(name), json!({"f:image": {}})))
                .collect();
            let mut pod = pod(json!({"f:spec": {"f:containers": items}}));
            pod["spec"]["containers"] = live
                .iter()
                .map(|name| json!({"name": name, "image": "i"}))
                .collect();
            (typed(pod.clone()), dynamic(pod))
        };
        prop_assert_eq!(extract(""), extract(" "));
        Ok(())
    };
    seeded(2000).run(&cases, check).unwrap();
}

#[test]
fn malformed_fields_are_an_error_even_where_the_object_has_nothing() {
    for malformed in [
        json!([]),
        json!({"x:y": {}}),
        json!({"f:a": 1}),
        json!({"k:{": {}}),
        json!({"k:[]": {}}),
        json!({".": {"f:a": {}}}),
    ] {
        for field in ["f:hostname", "f:containers", "f:dnsConfig"] {
            let pod = pod(json!({"f:spec": {field: malformed}}));
            assert_eq!(
                (typed(pod.clone()), dynamic(pod)),
                (Err(MalformedFields), Err(MalformedFields)),
                "{field}: {malformed}"
            );
        }
    }
}

#[test]
fn a_cache_that_strips_entries_or_only_their_fields_is_noticed() {
    let mut stripped = pod(json!({}));
    stripped["metadata"]["managedFields"][0]["fieldsV1"].take();
    assert_eq!(typed(stripped.clone()), Err(MalformedFields));
    stripped["metadata"]["managedFields"] = json!([]);
    assert_eq!(typed(stripped), Err(NoManagedFields));
}

#[test]
fn the_empty_spec_that_go_always_writes_is_not_data() {
    let lease: Lease = parse(object("coordination.k8s.io/v1", "Lease", [], json!({})));
    assert_eq!(
        LeaseApply::extract(&lease, "me").unwrap(),
        LeaseApply::for_object(&lease).with_resource_version("7")
    );
}

#[test]
fn a_value_that_was_atomic_at_the_entrys_version_comes_whole() {
    let entries = [entry(
        "me",
        "autoscaling/v1",
        json!({"f:spec": {"f:scaleTargetRef": {}}}),
    )];
    let target = json!({"kind": "Deployment", "name": "web"});
    let scaler = object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        entries,
        json!({"scaleTargetRef": target, "maxReplicas": 3}),
    );
    assert_eq!(
        json(&HorizontalPodAutoscalerApply::extract(&parse(scaler), "me").unwrap())["spec"],
        json!({"scaleTargetRef": target})
    );
}

#[test]
fn an_object_of_another_kind_is_refused() {
    let extracted = DynamicApply::extract(
        &parse(pod(json!({}))),
        &ApiResource::erase::<Service>(&()),
        "me",
    );
    assert_eq!(extracted.unwrap_err().kind(), WrongKind);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let outcome = |depth| {
        let (fields, data) = (0..depth).fold((json!({}), json!(1)), |(fields, data), _| {
            (json!({"f:spec": fields}), json!({"spec": data}))
        });
        let mut object: DynamicObject = parse(object(
            "example.com/v1",
            "Deep",
            [entry("me", "example.com/v1", json!({}))],
            Value::Null,
        ));
        object.data = data;
        object.metadata.managed_fields.as_mut().unwrap()[0]
            .fields_v1
            .as_mut()
            .unwrap()
            .0 = fields;
        let resource = ApiResource::from_gvk(&object.types.as_ref().unwrap().try_into().unwrap());
        (
            DynamicApply::extract(&object, &resource, "me")
                .err()
                .map(|error| error.kind()),
            Ownership::of(&object).is_ok(),
        )
    };
    assert_eq!(
        [outcome(128), outcome(129)],
        [(None, true), (Some(MalformedFields), false)]
    );
}

#[test]
fn no_field_set_panics_and_whatever_ownership_refuses_is_never_extracted() {
    let key = prop_oneof![
        6 => prop::sample::select(vec![
            ".", "f:spec", "f:containers", "f:image", "f:name", "f:metadata", "f:", r#"k:{"name":"web"}"#, r#"k:{"name":1e999}"#,
            r#"k:{"name":{"a":[1]}}"#, r#"v:"web""#, "v:null", "i:0", "i:-1", "k:{}",
        ]).prop_map(str::to_owned),
        1 => "[fkvi]?:?[{\\[\"é\\\\]{0,3}\\PC{0,4}",
    ];
    let leaf = prop_oneof![9 => Just(json!({})), 1 => Just(json!(null))];
    let set = leaf.prop_recursive(5, 24, 3, move |inner| {
        prop::collection::btree_map(key.clone(), inner, 0..3).prop_map(Value::from_iter)
    });
    let check = |set: Value| {
        let pod = pod(json!({"f:spec": set}));
        let is_well_formed = Ownership::of(&parse::<Pod>(pod.clone())).is_ok();
        let (typed, dynamic) = (typed(pod.clone()), dynamic(pod));
        prop_assert!(is_well_formed || (typed.is_err() && dynamic.is_err()));
        Ok(())
    };
    seeded(3000).run(&set, check).unwrap();
}
