//! Uses each of those shapes.

use kube::CustomResource;
use kube::core::DynamicObject;
use kube_apply::apimachinery::pkg::apis::meta::v1::ObjectMetaApply;
use kube_apply::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, from_value, json};

use super::generated::published_example_com::v1::{TreeApply, TreeRootApply};
use super::generated::shapes_example_com::{v1, v1alpha1};

/// The user's own type for a generated kind with a status.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "shapes.example.com", version = "v1", kind = "Depot", status = "Value")]
pub struct DepotSpec {
    unknown: Value,
    pin: Value,
    bays: Value,
}

fn stored(configuration: &impl Serialize, subresource: &str, fields: Value) -> Value {
    let mut object = json!(configuration);
    object["metadata"]["managedFields"] = json!([{
        "manager": "me", "operation": "Apply", "apiVersion": object["apiVersion"],
        "subresource": subresource, "fieldsV1": fields,
    }]);
    object
}

#[test]
fn shapes_of_a_crd() {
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
        .with_bays([bay.clone().with_floor(1), bay.with_open(true)])
        .with_racks([("i", rack)])
        .with_mixed(v1::DepotSpecMixedApply::default().with_2fa(true).with_extra([("j", extra)]));
    spec.spare_mut().count = Some(5);
    let expected = json!({
        "size": null, "nothing": {}, "unknown": {"a": "c", "d": "e"}, "blob": {"f": 1}, "pin": {"node": "g"},
        "limits": {"h": 0.5}, "zones": [2], "loose": [3], "bays": [{"open": true}], "spare": {"count": 5},
        "racks": {"i": {"slots": {"a": ["b"]}}}, "mixed": {"2fa": true, "j": {"weight": 4}},
    });
    assert_eq!(json!(spec), expected);
    assert_eq!(from_value::<v1::DepotSpecApply>(expected).unwrap(), spec);

    let status = v1::DepotStatusApply::default().with_size(6);
    let depot = v1::DepotApply::new("north").with_spec(spec).with_status(status.clone());
    let fields = json!({"f:spec": {"f:unknown": {"f:a": {}}, "f:pin": {}, "f:bays": {r#"k:{"floor":1}"#: {}}}});
    let mut live: Depot = from_value(stored(&depot, "", fields)).unwrap();
    live.spec.bays[0]["floor"] = json!(1);
    let mine = json!({"unknown": {"a": "c"}, "pin": {"node": "g"}, "bays": [{"floor": 1, "open": true}]});
    assert_eq!(json!(v1::DepotApply::extract(&live, "me").unwrap().spec), mine);
    let live: Depot = from_value(stored(&depot, "status", json!({"f:status": {"f:size": {}}}))).unwrap();
    assert_eq!(v1::DepotApply::extract_status(&live, "me").unwrap().status, Some(status));
    assert_eq!(v1alpha1::DepotApply::new("north").api_resource().version, "v1alpha1");
}

#[test]
fn shapes_of_an_openapi_document() {
    let root = TreeRootApply::default()
        .with_left(json!({"left": {}}))
        .with_labels([("a", "b")])
        .with_about(ObjectMetaApply::default().with_name("c"));
    let tree = TreeApply::new("oak", "park").with_root(root);
    let fields = json!({"f:root": {"f:left": {}, "f:metadata": {"f:labels": {"f:a": {}}}}});
    let live: DynamicObject = from_value(stored(&tree, "", fields)).unwrap();
    let mine = json!({"left": {"left": {}}, "metadata": {"labels": {"a": "b"}}});
    assert_eq!(json!(TreeApply::extract(&live, "me").unwrap().root), mine);
}
