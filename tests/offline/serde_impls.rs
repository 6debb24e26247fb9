//! `Serialize`, `Deserialize`, `Debug` and `PartialEq`.

use k8s_openapi::api::core::v1::Secret;
use kube::core::ApiResource;
use kube::core::discovery::Scope;
use kube_apply::DynamicApply;
use kube_apply::api::apps::v1::{ControllerRevisionApply, DeploymentApply, DeploymentSpecApply};
use kube_apply::api::core::v1::{PodConditionApply, PodSpecApply, SecretApply};
use kube_apply::apiextensions_apiserver::pkg::apis::apiextensions::v1::JSONSchemaPropsApply;
use serde_json::{Value, json};

use crate::support::{json, parse};

#[test]
fn zero_values_are_written_and_unset_fields_are_not() {
    let zeros = json!({"priority": 0, "hostPID": false, "hostname": "", "containers": [], "nodeSelector": {}});
    let spec: PodSpecApply = parse(zeros.clone());
    assert_eq!(json(&spec), zeros);
    assert_ne!(spec, PodSpecApply::default());
    assert_eq!(json(&PodSpecApply::default()), json!({}));
}

#[test]
fn a_mistake_in_a_manifest_names_its_path() {
    let error = |manifest: Value| {
        serde_json::from_value::<DeploymentApply>(manifest)
            .unwrap_err()
            .to_string()
    };
    let containers = json!({"spec": {"template": {"spec": {"containers": [{}, {"imge": "x"}]}}}});
    assert_eq!(
        error(containers),
        ".spec.template.spec.containers[1].imge: unknown field"
    );
    assert_eq!(
        error(json!({"spec": {"replicas": "3"}})),
        ".spec.replicas: expected an integer, found a string"
    );
    assert_eq!(
        error(json!({"spec": {"replicas": 1_i64 << 40}})),
        ".spec.replicas: the integer does not fit in i32"
    );
    assert_eq!(
        error(json!({"kind": "Service", "spec": {"ports": []}})),
        r#".kind: expected "Deployment", found "Service""#
    );
    assert_eq!(error(json!([])), "expected an object, found a list");
    let inside_a_leaf =
        serde_json::from_value::<JSONSchemaPropsApply>(json!({"items": {"tpye": "string"}}));
    assert_eq!(
        inside_a_leaf.unwrap_err().to_string(),
        ".items.tpye: unknown field"
    );
}

#[test]
fn null_is_unset_except_in_a_map_or_a_free_form_value() {
    let revision: ControllerRevisionApply = parse(
        json!({"metadata": {"name": null, "labels": {"a": null}}, "revision": null, "data": {"a": [null]}}),
    );
    assert_eq!(
        json(&revision),
        json!({"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": {"labels": {"a": ""}}, "data": {"a": [null]}})
    );
}

#[test]
fn a_key_with_no_value_and_wrapped_base64_read_as_the_server_reads_them() {
    let secret: kube_apply::api::core::v1::SecretApply = parse(
        json!({"data": {"token": null, "note": "b25l\r\nIHR3\nbw==\n"}, "stringData": {"user": null}}),
    );
    assert_eq!(
        json(&secret)["data"],
        json!({"token": "", "note": "b25lIHR3bw=="})
    );
    assert_eq!(json(&secret)["stringData"], json!({"user": ""}));

    let resources: kube_apply::api::core::v1::ResourceRequirementsApply =
        parse(json!({"limits": {"cpu": null}}));
    assert_eq!(json(&resources), json!({"limits": {"cpu": "0"}}));
}

#[test]
fn debug_shows_only_what_is_set() {
    assert_eq!(
        format!(
            "{:?}",
            DeploymentSpecApply::default().with_min_ready_seconds(0)
        ),
        "DeploymentSpecApply { min_ready_seconds: 0 }"
    );
}

#[test]
fn debug_never_shows_a_secrets_values() {
    let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": "hunter2"});
    let manifest = json!({"metadata": {"annotations": annotations}, "data": {"token": "aHVudGVyMg=="}, "stringData": {"password": "hunter2"}});
    let dynamic = DynamicApply::new(
        ApiResource::erase::<Secret>(&()),
        Scope::Namespaced,
        manifest.clone(),
    )
    .unwrap();
    for shown in [
        format!("{:#?}", parse::<SecretApply>(manifest)),
        format!("{dynamic:?}"),
    ] {
        assert!(
            shown.contains("password") && shown.contains("token"),
            "{shown}"
        );
        assert!(
            !shown.contains("hunter2") && !shown.contains("aHVu"),
            "{shown}"
        );
    }
}

#[test]
fn a_dynamic_manifest_is_checked_and_kept_whole() {
    let new = |manifest| {
        DynamicApply::new(
            ApiResource::erase::<Secret>(&()),
            Scope::Namespaced,
            manifest,
        )
        .map_err(|error| error.to_string())
    };
    assert_eq!(
        json(&new(json!({"novel": {"a": null}})).unwrap()),
        json!({"apiVersion": "v1", "kind": "Secret", "novel": {"a": null}})
    );
    assert_eq!(
        new(json!({"kind": "Pod"})).unwrap_err(),
        r#"invalid manifest of Pod: .kind: expected "Secret", found "Pod""#
    );
    assert_eq!(
        new(json!({"metadata": {"nmae": "a"}})).unwrap_err(),
        "invalid manifest of Secret: .metadata.nmae: unknown field"
    );
    assert_eq!(
        new(json!(1)).unwrap_err(),
        "invalid manifest of Secret: expected an object, found an integer"
    );
}

#[test]
fn equality_is_exact_where_the_server_would_see_no_difference() {
    let revision = |data: Value| parse::<ControllerRevisionApply>(json!({"data": data}));
    let (whole, fraction) = (json!([1, null]), json!([1.0, null]));
    assert_eq!(revision(whole.clone()), revision(whole.clone()));
    assert_ne!(revision(whole), revision(fraction));

    let probed = |time: &str| parse::<PodConditionApply>(json!({"lastProbeTime": time}));
    let (second, later) = ("2025-01-01T00:00:00Z", "2025-01-01T00:00:00.5Z");
    assert_eq!(probed(later), probed(later));
    assert_ne!(probed(second), probed(later));
}
