//! Derived types, and the file that 0.1 generated.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ResourceRequirements;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use kube::core::DynamicObject;
use kube_apply::IntOrString64;
use kube_apply::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::generated::compat_example_com::v1::*;

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "compat.example.com", version = "v1", kind = "Shop", namespaced, status = "ShopStatus")]
#[serde(rename_all = "camelCase")]
pub struct ShopSpec {
    image_name: Option<String>,
    resources: Option<ResourceRequirements>,
    #[serde(default)]
    settings: BTreeMap<String, u8>,
    #[serde(default)]
    #[apply(list_keys("name"))]
    users: Vec<User>,
    #[apply(as_is)]
    ports: Option<std::ops::Range<u16>>,
    storage: Option<Storage>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[apply(crate = "kube_apply")]
pub struct User {
    name: String,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub enum Storage {
    Disk { gigabytes: u32 },
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShopStatus {
    #[serde(default)]
    conditions: Vec<Condition>,
}

#[test]
fn derived_types() {
    let user = User { name: "admin".to_owned() }.to_apply();
    let mut spec = ShopSpecApply::default()
        .with_image_name("shop:1")
        .with_settings([("depth", 1)])
        .with_users([user])
        .with_users([UserApply::default().with_name("admin")])
        .with_ports(1..2)
        .with_storage(StorageApply::Disk { gigabytes: Some(3) });
    spec.resources_mut();
    let shop = ShopApply::new("web", "shop").with_spec(spec).with_status(ShopStatusApply::default());
    let expected = json!({
        "imageName": "shop:1", "resources": {}, "settings": {"depth": 1}, "users": [{"name": "admin"}],
        "ports": {"start": 1, "end": 2}, "storage": {"Disk": {"gigabytes": 3}},
    });
    assert_eq!(json!(shop)["spec"], expected);
    let full: Shop = serde_json::from_value(json!(shop)).unwrap();
    assert_eq!(full.to_apply().spec, shop.spec);
}

/// The object as the server has it after `configuration` was applied, where "me" owns `fields`.
fn stored<K: serde::de::DeserializeOwned>(configuration: &impl Serialize, fields: Value) -> K {
    let mut object = json!(configuration);
    let entry = json!({"manager": "me", "operation": "Apply", "apiVersion": object["apiVersion"], "fieldsV1": fields});
    object["metadata"]["managedFields"] = json!([entry]);
    serde_json::from_value(object).unwrap()
}

#[test]
fn generated_types() {
    let backend = RouteSpecBackendsApply::default().with_name("web");
    let mut spec = RouteSpecApply::default()
        .with_weight(1)
        .with_bytes(2)
        .with_ratio(0.5)
        .with_enabled(false)
        .with_type("Exact")
        .with_port(80)
        .with_proxy_url("a")
        .with_proxy_url_3a8c("b")
        .with_anything(json!([null]))
        .with_headers([("c", "d")])
        .with_selector([("e", "f")])
        .with_hosts(["g", "g"])
        .with_grid([vec![3]])
        .with_backends([backend.clone().with_protocol("TCP"), backend.with_share(4)])
        .with_template(RouteSpecTemplateApply::default().with_labels([("h", "i")]).with_labels_field("j"));
    spec.note = Some(None);
    spec.fallbacks_mut().push(None);
    spec.plugin_mut().extra.insert("k".to_owned(), json!(5));
    assert_eq!(spec.port, Some(IntOrString64::Int(80)));
    assert_ne!(spec.port, Some(IntOrString64::String("80".to_owned())));

    let route = RouteApply::new("web", "shop").with_spec(spec).with_status(RouteStatusApply::default().with_phase("l"));
    let expected = json!({
        "weight": 1, "bytes": 2, "ratio": 0.5, "enabled": false, "type": "Exact", "port": 80, "proxyUrl": "a",
        "proxyURL": "b", "anything": [null], "headers": {"c": "d"}, "selector": {"e": "f"}, "hosts": ["g"], "grid": [[3]],
        "backends": [{"name": "web", "share": 4}], "template": {"metadata": {"labels": {"h": "i"}}, "labels": "j"},
        "note": null, "fallbacks": [null], "plugin": {"k": 5},
    });
    assert_eq!(json!(route.spec), expected);
    assert_eq!(serde_json::from_value::<RouteApply>(json!(route)).unwrap(), route);

    let backends = json!({r#"k:{"name":"web","protocol":"TCP"}"#: {".": {}, "f:name": {}}});
    let live: DynamicObject =
        stored(&route, json!({"f:spec": {"f:selector": {}, "f:headers": {}, "f:backends": backends}}));
    let mine = json!({"selector": {"e": "f"}, "headers": {}, "backends": [{"name": "web"}]});
    assert_eq!(json!(RouteApply::extract(&live, "me").unwrap().spec), mine);
    assert_eq!(RouteApply::extract_status(&live, "me").unwrap(), RouteApply::for_object(&live));

    let zone = ZoneApply::new("north").with_spec(ZoneSpecApply::default().with_region("m"));
    let live: super::Zone = stored(&zone, json!({"f:spec": {"f:region": {}}}));
    assert_eq!(ZoneApply::extract(&live, "me").unwrap(), zone);
}
