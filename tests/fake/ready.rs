//! `FakeCluster::make_ready`.

use k8s_openapi::jiff::Timestamp;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch};
use kube::{Api, Client, ResourceExt};
use kube_apply::Readiness;
use kube_apply::testing::FakeCluster;
use serde_json::{Value, json};

/// Objects of each kind that `make_ready` knows.
fn samples() -> Vec<Value> {
    let labels = json!({"app": "web"});
    let selector = json!({"matchLabels": labels});
    let container = |name| json!({"name": name, "image": "web:1"});
    let template =
        json!({"metadata": {"labels": labels}, "spec": {"containers": [container("web")]}});
    let once = json!({"spec": {"containers": [container("web")], "restartPolicy": "Never"}});
    let workload =
        |replicas| json!({"replicas": replicas, "selector": selector, "template": template});
    let pod = json!({
        "initContainers": [container("init"), {"name": "sidecar", "image": "web:1", "restartPolicy": "Always"}],
        "containers": [container("web")],
        "readinessGates": [{"conditionType": "example.com/gate"}],
    });
    let claim =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let indexed =
        |count| json!({"template": once, "completionMode": "Indexed", "completions": count});
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let samples = [
        ("apps/v1", "Deployment", workload(3)),
        ("apps/v1", "Deployment", workload(0)),
        ("apps/v1", "StatefulSet", workload(2)),
        ("apps/v1", "ReplicaSet", workload(2)),
        (
            "apps/v1",
            "DaemonSet",
            json!({"selector": selector, "template": template}),
        ),
        (
            "v1",
            "ReplicationController",
            json!({"selector": labels, "template": template}),
        ),
        ("v1", "Pod", pod),
        ("batch/v1", "Job", json!({"template": once})),
        (
            "batch/v1",
            "Job",
            json!({"template": once, "suspend": true}),
        ),
        ("batch/v1", "Job", indexed(2)),
        ("batch/v1", "Job", indexed(5)),
        ("v1", "PersistentVolumeClaim", claim),
        (
            "policy/v1",
            "PodDisruptionBudget",
            json!({"selector": selector, "minAvailable": 1}),
        ),
        (
            "v1",
            "Service",
            json!({"type": "LoadBalancer", "ports": [{"port": 80}]}),
        ),
        (
            "networking.k8s.io/v1",
            "Ingress",
            json!({"defaultBackend": backend}),
        ),
    ];
    let object = |(index, (api_version, kind, spec))| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": format!("web-{index}")}, "spec": spec});
    samples.into_iter().enumerate().map(object).collect()
}

/// A sample that has been created.
struct Created {
    api: Api<DynamicObject>,
    name: String,
}

impl Created {
    async fn new(client: Client, sample: Value) -> Self {
        let object: DynamicObject = serde_json::from_value(sample).unwrap();
        let kind = GroupVersionKind::try_from(object.types.as_ref().unwrap()).unwrap();
        let api = Api::default_namespaced_with(client, &ApiResource::from_gvk(&kind));
        api.create(&Default::default(), &object).await.unwrap();
        let name = object.name_any();
        Self { api, name }
    }

    async fn of_kind(cluster: &FakeCluster, kind: &str) -> Self {
        let sample = samples().into_iter().find(|sample| sample["kind"] == kind);
        Self::new(cluster.client(), sample.unwrap()).await
    }

    async fn get(&self) -> DynamicObject {
        self.api.get(&self.name).await.unwrap()
    }

    async fn is_ready(&self) -> bool {
        Readiness::of(&self.get().await).is_ready()
    }

    async fn patch(&self, patch: Value) {
        let (params, patch) = (Default::default(), Patch::Merge(patch));
        self.api.patch(&self.name, &params, &patch).await.unwrap();
    }

    async fn set_status(&self, status: &Value) {
        let (params, patch) = (Default::default(), Patch::Merge(json!({"status": status})));
        self.api
            .patch_status(&self.name, &params, &patch)
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn each_kind_gets_ready_by_an_update_of_its_status_and_only_once() {
    for sample in samples() {
        let cluster = FakeCluster::new();
        let created = Created::new(cluster.client(), sample.clone()).await;
        let requests = cluster.requests();
        cluster.make_ready();
        assert_eq!(cluster.requests(), requests);
        assert!(created.is_ready().await, "{sample}");

        let ready = created.get().await;
        let entries = json!(ready.managed_fields());
        let mut entries = entries.as_array().unwrap().iter();
        let entry = entries.find(|entry| entry["manager"] == "kube-controller-manager");
        let entry = entry.unwrap_or_else(|| panic!("no entry in {sample}"));
        assert_eq!(
            [&entry["operation"], &entry["subresource"]],
            ["Update", "status"]
        );

        cluster.set_time(Timestamp::constant(1_800_000_000, 0));
        cluster.make_ready();
        assert_eq!(created.get().await, ready);
    }
}

#[tokio::test]
async fn a_changed_or_stuck_deployment_gets_ready_again() {
    let cluster = FakeCluster::new();
    let web = Created::of_kind(&cluster, "Deployment").await;
    cluster.make_ready();
    web.patch(json!({"spec": {"replicas": 0}})).await;
    let stuck =
        json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
    web.set_status(&json!({"conditions": [stuck]})).await;
    assert!(!web.is_ready().await);
    cluster.make_ready();
    assert!(web.is_ready().await);
}

#[tokio::test]
async fn what_is_deleted_has_failed_or_needs_no_address_is_left_alone() {
    let cluster = FakeCluster::new();
    let deleted = Created::of_kind(&cluster, "Deployment").await;
    deleted
        .patch(json!({"metadata": {"finalizers": ["example.com/hold"]}}))
        .await;
    deleted
        .api
        .delete(&deleted.name, &Default::default())
        .await
        .unwrap();
    let job = Created::of_kind(&cluster, "Job").await;
    let conditions =
        ["FailureTarget", "Failed"].map(|type_| json!({"type": type_, "status": "True"}));
    job.set_status(&json!({"conditions": conditions, "startTime": "2026-01-01T00:00:00Z"}))
        .await;
    let pod = Created::of_kind(&cluster, "Pod").await;
    pod.set_status(&json!({"phase": "Failed"})).await;
    let service = Created::of_kind(&cluster, "Service").await;
    service.patch(json!({"spec": {"type": "NodePort"}})).await;

    let all = async || {
        [
            deleted.get().await,
            job.get().await,
            pod.get().await,
            service.get().await,
        ]
    };
    let before = all().await;
    cluster.make_ready();
    assert_eq!(all().await, before);
}

mod on_server {
    use super::*;

    #[tokio::test]
    async fn the_real_server_takes_each_status() {
        let server = testbed::Cluster::new().await;
        for sample in samples() {
            let cluster = FakeCluster::new();
            let fake = Created::new(cluster.client(), sample.clone()).await;
            cluster.make_ready();
            let real = Created::new(server.client.clone(), sample.clone()).await;
            real.set_status(&fake.get().await.data["status"]).await;
            assert!(real.is_ready().await, "{sample}");
        }
    }
}
