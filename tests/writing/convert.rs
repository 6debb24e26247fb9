//! `convert`, and making a `DynamicApply`.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ConfigMap, ResourceRequirements};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::core::discovery::Scope;
use kube::{CustomResource, CustomResourceExt};
use kube_apply::api::core::v1::*;
use kube_apply::prelude::*;
use kube_apply::{Applier, DynamicApply, convert};
use samples::routes_example_com::v1::{RouteApply, RouteSpecApply};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use testbed::Cluster;

use crate::support::agreement::assert_agrees_with_crd;
use crate::support::gadget::GadgetApply;
use crate::support::{json, parse};

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "convert.example.com",
    version = "v1",
    kind = "Cache",
    namespaced
)]
struct CacheSpec {
    resources: InlinedResources,
}

/// A copy of `ResourceRequirements`, as a CRD from before `claims` has it.
#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct InlinedResources {
    limits: Option<BTreeMap<String, IntOrString>>,
    requests: Option<BTreeMap<String, IntOrString>>,
}

#[test]
fn what_does_not_fit_is_named_by_its_path() {
    let claims: ResourceRequirements = parse(json!({"claims": [{"name": "gpu"}]}));
    let errors = [
        convert::<InlinedResourcesApply>(&claims).unwrap_err(),
        convert::<RouteSpecApply>(&json!({"backends": [{}, {"share": "half"}]})).unwrap_err(),
        convert::<Vec<TolerationApply>>(&json!([{}, {"efect": "x"}])).unwrap_err(),
        convert::<PodApply>(&ConfigMap::default()).unwrap_err(),
        convert::<PodApply>("text").unwrap_err(),
        convert::<PodApply>(&BTreeMap::from([((1, 2), 3)])).unwrap_err(),
    ];
    let expected = [
        ".claims: unknown field",
        ".backends[1].share: expected an integer, found a string",
        "[1].efect: unknown field",
        r#".kind: expected "Pod", found "ConfigMap""#,
        "expected an object, found a string",
        "key must be a string",
    ];
    assert_eq!(
        errors.map(|error| error.to_string()),
        expected.map(|text| format!("invalid manifest: {text}"))
    );
}

#[test]
fn an_error_shows_no_value_of_a_secret() {
    for secret in [
        json!({"data": {"password": "hunter2!"}}),
        json!({"data": "hunter2"}),
        json!({"stringData": {"password": ["hunter2"]}}),
    ] {
        let error = convert::<SecretApply>(&secret).unwrap_err();
        assert!(error.to_string().contains("ata"), "{error}");
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
}

#[test]
fn a_converted_kind_has_its_type_meta() {
    let converted: GadgetApply = convert(&json!({"metadata": {"name": "web"}})).unwrap();
    assert_eq!(converted, GadgetApply::default().with_name("web"));
}

#[test]
fn from_typed_keeps_the_json_the_resource_and_the_scope() {
    fn check<A: ApplyConfiguration>(typed: A) {
        let dynamic = DynamicApply::from_typed(&typed).unwrap();
        assert_eq!(json(&dynamic), json(&typed));
        assert_eq!(dynamic.api_resource(), typed.api_resource());
        assert_eq!(dynamic.scope(), typed.scope());
    }
    check(NamespaceApply::new("shop"));
    check(SecretApply::new("web", "shop").with_data([("a", b"b")]));
    check(configuration!(GadgetApply { spec: { ratio: 0.1, common: { team: "a" } } }));
    check(configuration!(RouteApply { spec: { note: None } }));

    let error = DynamicApply::from_typed(&PodApply::default().with_kind("Node")).unwrap_err();
    assert!(error.to_string().contains(".kind: expected"), "{error}");
}

mod on_server {
    use super::*;

    #[tokio::test]
    async fn a_core_type_goes_into_a_crds_copy_of_it() {
        let cluster = Cluster::new().await;
        assert_agrees_with_crd::<CacheApply>(&[]);
        cluster.install(&Cache::crd()).await;
        let core: ResourceRequirements = parse(json!({"limits": {"cpu": "500m", "memory": "1Gi"}}));
        let cache = configuration!(CacheApply {
            metadata: { name: "web" },
            spec: { resources: convert(&core).unwrap() },
        });
        let applier = Applier::new(cluster.client, "me").unwrap();
        let stored = applier.apply(&cache).await.unwrap().object.spec.resources;
        assert_eq!(
            convert::<ResourceRequirementsApply>(&stored).unwrap(),
            core.to_apply()
        );
    }

    #[tokio::test]
    async fn a_null_label_or_annotation_is_stored_as_the_server_would_store_it() {
        let cluster = Cluster::new().await;
        let manifest = |name: &str| {
            let metadata =
                json!({"name": name, "labels": {"a": null}, "annotations": {"b": null, "c": "d"}});
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
        };
        let path = format!(
            "/api/v1/namespaces/{}/configmaps/raw?fieldManager=me",
            cluster.namespace
        );
        let raw = cluster
            .request(
                "PATCH",
                &path,
                "application/apply-patch+yaml",
                &manifest("raw"),
            )
            .await
            .unwrap();

        let resource = ConfigMapApply::default().api_resource();
        let ours = json(&DynamicApply::new(resource, Scope::Namespaced, manifest("ours")).unwrap());
        assert_eq!(ours["metadata"]["labels"], json!({"a": ""}));
        for map in ["labels", "annotations"] {
            assert_eq!(ours["metadata"][map], raw["metadata"][map]);
        }
    }
}

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "convert.example.com",
    version = "v1",
    kind = "Pool",
    namespaced
)]
struct PoolSpec {
    name: String,
    #[serde(default = "three")]
    size: u8,
    members: Vec<Member>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Member {
    weight: f64,
    is_spare: bool,
    labels: BTreeMap<String, String>,
    tier: crate::support::gadget::Tier,
}

fn three() -> u8 {
    3
}

#[test]
fn to_object_fills_in_zero_values_and_names_a_field_that_has_none() {
    let pod = parse::<PodApply>(json!({"spec": {}})).to_object().unwrap();
    assert!(pod.spec.unwrap().containers.is_empty());

    let spec_of = |fields| {
        parse::<PoolApply>(fields)
            .to_object()
            .map(|pool| json(&pool.spec))
    };
    assert_eq!(
        spec_of(json!({})).unwrap(),
        json!({"name": "", "size": 3, "members": []})
    );
    let member = json!({"weight": 0.0, "is_spare": false, "labels": {}, "tier": "paid"});
    assert_eq!(
        spec_of(json!({"spec": {"members": [{"tier": "paid"}]}})).unwrap()["members"],
        json!([member])
    );
    let error = spec_of(json!({"spec": {"members": [{}]}}))
        .unwrap_err()
        .to_string();
    assert!(
        error.ends_with(".spec.members[0]: missing field `tier`"),
        "{error}"
    );
}
