//! A round waits for the status of a child whose kind shows its readiness in a printer column.

use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::api::{Patch, PatchParams};
use kube::core::{ApiResource, GroupVersionKind};
use kube::{CustomResource, CustomResourceExt};
use kube_apply::api::core::v1::SecretApply;
use kube_apply::prelude::*;
use kube_apply::{ApplyConfiguration, Children, Readiness, ReadyState};
use samples::tunnels_example_com::v1::TunnelApply;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fixtures::{Setup, web};

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "columns.example.com",
    version = "v1",
    kind = "Database",
    namespaced,
    status = "Report"
)]
#[kube(
    printcolumn = r#"{"name": "Ready", "type": "string", "jsonPath": ".status.conditions[?(@.type=='Ready')].status"}"#
)]
pub struct DatabaseSpec {
    size: Option<i32>,
}

/// It can have a status, and nobody writes one.
#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "columns.example.com",
    version = "v1",
    kind = "MeshRule",
    namespaced,
    status = "Report"
)]
#[kube(printcolumn(name = "Host", type_ = "string", json_path = ".spec.host"))]
pub struct MeshRuleSpec {
    host: Option<String>,
}

/// It has the column, and cannot have a status.
#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "columns.example.com",
    version = "v1",
    kind = "Note",
    namespaced
)]
#[kube(printcolumn(name = "State", type_ = "string", json_path = ".status.state"))]
pub struct NoteSpec {
    text: Option<String>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    #[serde(default)]
    conditions: Vec<Condition>,
}

async fn parent(setup: &Setup) -> Secret {
    let parent = SecretApply::default().with_name("parent");
    setup.me.apply(&parent).await.unwrap().object
}

async fn write_status(setup: &Setup, resource: &ApiResource, status: Value) {
    let patch = Patch::Merge(json!({"status": status}));
    let api = setup.cluster.dynamic_api(resource);
    api.patch_status("web", &PatchParams::default(), &patch)
        .await
        .unwrap();
}

#[tokio::test]
async fn a_derived_child_is_in_progress_until_its_status_holds_something() {
    let setup = Setup::new().await;
    setup.cluster.install(&Database::crd()).await;
    let parent = parent(&setup).await;
    let children = Children::new(setup.me.clone()).kind::<DatabaseApply>();
    let database: DatabaseApply = web(json!({"spec": {"size": 1}}));
    // The round's verdict, and that of the condition on the typed object.
    let reconcile = async || {
        let round = children.of(&parent).unwrap();
        let applied = round.apply(&database).await.unwrap();
        let by_condition = Readiness::of_condition(&applied.object, "Ready");
        [round.readiness().state(), by_condition.state()]
    };
    assert_eq!(reconcile().await, [ReadyState::InProgress; 2]);

    write_status(&setup, &Database::api_resource(), json!({"conditions": []})).await;
    assert_eq!(reconcile().await, [ReadyState::InProgress; 2]);

    let ready = json!({"type": "Ready", "status": "True", "reason": "Up", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    write_status(
        &setup,
        &Database::api_resource(),
        json!({"conditions": [ready]}),
    )
    .await;
    assert_eq!(reconcile().await, [ReadyState::Ready; 2]);
}

#[tokio::test]
async fn a_generated_child_is_in_progress_until_its_status_holds_something() {
    let setup = Setup::new().await;
    let crd: CustomResourceDefinition =
        kube_apply::yaml::from_str(include_str!("../data/tunnels.yaml")).unwrap();
    setup.cluster.install(&crd).await;
    let parent = parent(&setup).await;
    let children = Children::new(setup.me.clone()).kind::<TunnelApply>();
    let tunnel = TunnelApply::default().with_name("web");
    let reconcile = async || {
        let round = children.of(&parent).unwrap();
        round.apply(&tunnel).await.unwrap();
        round.readiness()
    };
    let readiness = reconcile().await;
    assert_eq!(readiness.state(), ReadyState::InProgress);
    assert!(
        readiness.to_string().ends_with("/web has no status yet"),
        "{readiness}"
    );

    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(
        "tunnels.example.com",
        "v1",
        "Tunnel",
    ));
    write_status(&setup, &resource, json!({"phase": "Open"})).await;
    assert!(reconcile().await.is_ready());
}

#[tokio::test]
async fn a_child_whose_status_may_never_come_is_ready_at_once() {
    let setup = Setup::new().await;
    setup.cluster.install(&MeshRule::crd()).await;
    setup.cluster.install(&Note::crd()).await;
    let parent = parent(&setup).await;
    let children = Children::new(setup.me.clone())
        .kind::<MeshRuleApply>()
        .kind::<NoteApply>();
    let round = children.of(&parent).unwrap();
    round
        .apply(&web::<MeshRuleApply>(json!({"spec": {"host": "a"}})))
        .await
        .unwrap();
    round
        .apply(&web::<NoteApply>(json!({"spec": {"text": "a"}})))
        .await
        .unwrap();
    assert!(round.readiness().is_ready(), "{}", round.readiness());
}
