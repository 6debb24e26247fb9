//! The builders of each shape that the generator emits.

use kube::core::DynamicObject;
use kube_apply::IntOrString64;
use kube_apply::apimachinery::pkg::apis::meta::v1::ObjectMetaApply;
use kube_apply::prelude::*;
use samples::published_example_com::v1::{TreeApply, TreeRootApply};
use samples::routes_example_com::v1::*;
use samples::shapes_example_com::{v1, v1alpha1};
use serde::Serialize;
use serde_json::{Value, from_value, json};

/// The object as the server has it after `configuration` was applied, where "me" owns `fields`.
fn stored(configuration: &impl Serialize, subresource: &str, fields: Value) -> DynamicObject {
    let mut object = json!(configuration);
    object["metadata"]["managedFields"] = json!([{
        "manager": "me", "operation": "Apply", "apiVersion": object["apiVersion"],
        "subresource": subresource, "fieldsV1": fields,
    }]);
    from_value(object).unwrap()
}

#[test]
fn a_namespaced_kind_is_built_read_and_extracted() {
    let backend = RouteSpecBackendsApply::default().with_name("web");
    let mut spec = RouteSpecApply::default()
        .with_weight(1)
        .with_bytes(2)
        .with_ratio(0.5)
        .with_enabled(false)
        .with_type(RouteSpecApply::TYPE_EXACT)
        .with_port(80)
        .with_proxyUrl("a")
        .with_proxyURL("b")
        .with_anything(json!([null]))
        .with_headers([("c", "d")])
        .with_selector([("e", "f")])
        .with_hosts(["g", "g"])
        .with_grid([vec![3]])
        .with_backends([backend.clone().with_protocol("TCP")])
        .with_backends([backend.with_share(4)])
        .with_template(
            RouteSpecTemplateApply::default()
                .with_labels([("h", "i")])
                .with_labels_field("j"),
        );
    spec.note = Some(None);
    spec.fallbacks_mut().push(None);
    spec.plugin_mut().extra.insert("k".to_owned(), json!(5));
    assert_eq!(spec.port, Some(IntOrString64::Int(80)));
    assert_ne!(spec.port, Some(IntOrString64::String("80".to_owned())));

    let route = RouteApply::new("web", "shop")
        .with_spec(spec)
        .with_status(RouteStatusApply::default().with_phase("l"));
    let expected = json!({
        "weight": 1, "bytes": 2, "ratio": 0.5, "enabled": false, "type": "Exact", "port": 80, "proxyUrl": "a",
        "proxyURL": "b", "anything": [null], "headers": {"c": "d"}, "selector": {"e": "f"}, "hosts": ["g"], "grid": [[3]],
        "backends": [{"name": "web", "share": 4}], "template": {"metadata": {"labels": {"h": "i"}}, "labels": "j"},
        "note": null, "fallbacks": [null], "plugin": {"k": 5},
    });
    assert_eq!(json!(route.spec), expected);
    assert_eq!(from_value::<RouteApply>(json!(route)).unwrap(), route);

    let backends = json!({r#"k:{"name":"web","protocol":"TCP"}"#: {".": {}, "f:name": {}}});
    let live = stored(
        &route,
        "",
        json!({"f:spec": {"f:selector": {}, "f:headers": {}, "f:backends": backends}}),
    );
    let mine = json!({"selector": {"e": "f"}, "headers": {}, "backends": [{"name": "web"}]});
    assert_eq!(json!(RouteApply::extract(&live, "me").unwrap().spec), mine);
    assert_eq!(
        RouteApply::extract_status(&live, "me").unwrap(),
        RouteApply::for_object(&live)
    );
}

#[test]
fn a_cluster_scoped_kind_is_built_read_and_extracted() {
    let bay = v1::DepotSpecBaysApply::default();
    let rack = v1::DepotSpecRacksApply::default().with_slots([("a", vec!["b".to_owned()])]);
    let extra = v1::DepotSpecMixedExtraApply::default().with_weight(4);
    let mut spec = v1::DepotSpecApply::default()
        .with_size(None)
        .with_nothing(v1::DepotSpecNothingApply::default())
        .with_unknown(json!({"a": "c", "d": "e"}))
        .with_blob(json!({"f": 1}))
        .with_pin(v1::DepotSpecPinApply::default().with_node("g"))
        .with_limits([("h", 0.5)])
        .with_zones([2, 2])
        .with_loose([json!(3)])
        .with_bays([bay.clone().with_floor(1)])
        .with_bays([bay.with_open(true)])
        .with_racks([("i", rack)])
        .with_mixed(
            v1::DepotSpecMixedApply::default()
                .with_2fa(true)
                .with_extra([("j", extra)]),
        );
    spec.spare_mut().count = Some(5);
    let expected = json!({
        "size": null, "nothing": {}, "unknown": {"a": "c", "d": "e"}, "blob": {"f": 1}, "pin": {"node": "g"},
        "limits": {"h": 0.5}, "zones": [2], "loose": [3], "bays": [{"open": true}], "spare": {"count": 5},
        "racks": {"i": {"slots": {"a": ["b"]}}}, "mixed": {"2fa": true, "j": {"weight": 4}},
    });
    assert_eq!(json!(spec), expected);
    assert_eq!(from_value::<v1::DepotSpecApply>(expected).unwrap(), spec);

    let status = v1::DepotStatusApply::default().with_size(6);
    let depot = v1::DepotApply::new("north")
        .with_spec(spec)
        .with_status(status.clone());
    let fields = json!({"f:spec": {"f:unknown": {"f:a": {}}, "f:pin": {}, "f:bays": {r#"k:{"floor":1}"#: {}}}});
    let mut live = stored(&depot, "", fields);
    live.data["spec"]["bays"][0]["floor"] = json!(1);
    let mine =
        json!({"unknown": {"a": "c"}, "pin": {"node": "g"}, "bays": [{"floor": 1, "open": true}]});
    assert_eq!(
        json!(v1::DepotApply::extract(&live, "me").unwrap().spec),
        mine
    );
    let live = stored(&depot, "status", json!({"f:status": {"f:size": {}}}));
    assert_eq!(
        v1::DepotApply::extract_status(&live, "me").unwrap().status,
        Some(status)
    );
    assert_eq!(
        v1alpha1::DepotApply::new("north").api_resource().version,
        "v1alpha1"
    );
}

#[test]
fn an_openapi_document_can_refer_to_itself_and_to_built_in_types() {
    let root = TreeRootApply::default()
        .with_left(json!({"left": {}}))
        .with_labels([("a", "b")])
        .with_about(ObjectMetaApply::default().with_name("c"));
    let tree = TreeApply::new("oak", "park").with_root(root);
    let fields = json!({"f:root": {"f:left": {}, "f:metadata": {"f:labels": {"f:a": {}}}}});
    let live = stored(&tree, "", fields);
    let mine = json!({"left": {"left": {}}, "metadata": {"labels": {"a": "b"}}});
    assert_eq!(json!(TreeApply::extract(&live, "me").unwrap().root), mine);
}
