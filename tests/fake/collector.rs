//! What only the fake's collector does, and `objects`. `tests/controllers` compares it with the real one.

use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{DeleteParams, ObjectMeta};
use kube::core::DeserializeGuard;
use kube::{Api, Resource, ResourceExt};
use kube_apply::testing::FakeCluster;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::wire::{Step, install, widget_crd, with_namespace};

/// Creates an object in `default`, and returns a reference to it.
async fn create(cluster: &FakeCluster, prefix: &str, plural: &str, body: Value) -> Value {
    let step = Step::post(format!("{prefix}/namespaces/default/{plural}"), body);
    let (code, made) = step.send(&cluster.client()).await;
    assert_eq!(code, 201, "{made}");
    json!({
        "apiVersion": made["apiVersion"], "kind": made["kind"], "blockOwnerDeletion": true,
        "name": made["metadata"]["name"], "uid": made["metadata"]["uid"],
    })
}

async fn config_map(cluster: &FakeCluster, name: &str, owner: Option<Value>) -> Value {
    let metadata = json!({"name": name, "ownerReferences": owner.map(|owner| [owner])});
    create(
        cluster,
        "/api/v1",
        "configmaps",
        json!({"metadata": metadata}),
    )
    .await
}

fn names(cluster: &FakeCluster) -> Vec<String> {
    let objects = cluster.objects::<ConfigMap>();
    objects.iter().map(ResourceExt::name_any).collect()
}

#[tokio::test]
async fn it_is_off_at_first_and_then_catches_up_with_no_request() {
    let cluster = FakeCluster::new();
    for name in ["background", "orphan"] {
        let owner = config_map(&cluster, name, None).await;
        config_map(&cluster, &format!("{name}-child"), Some(owner)).await;
    }
    let api = Api::<ConfigMap>::default_namespaced(cluster.client());
    api.delete("background", &DeleteParams::background())
        .await
        .unwrap();
    api.delete("orphan", &DeleteParams::orphan()).await.unwrap();
    assert_eq!(
        names(&cluster),
        ["background-child", "orphan", "orphan-child"]
    );

    let requests = cluster.requests();
    let cluster = cluster.with_garbage_collector();
    assert_eq!(names(&cluster), ["orphan-child"]);
    assert_eq!(cluster.requests(), requests);
}

#[tokio::test]
async fn a_long_chain_goes_with_its_first_owner() {
    for params in [DeleteParams::background(), DeleteParams::foreground()] {
        let cluster = FakeCluster::new().with_garbage_collector();
        let mut owner = None;
        for link in 0..2000 {
            owner = Some(config_map(&cluster, &link.to_string(), owner).await);
        }
        let api = Api::<ConfigMap>::default_namespaced(cluster.client());
        api.delete("0", &params).await.unwrap();
        assert_eq!(names(&cluster), [""; 0]);
    }
}

#[tokio::test]
async fn children_follow_the_coming_and_going_of_their_owners_definition() {
    let cluster = FakeCluster::new().with_garbage_collector();
    let absent = json!({"apiVersion": "example.com/v1", "kind": "Widget", "name": "x", "uid": "1"});
    config_map(&cluster, "early", Some(absent)).await;
    assert_eq!(names(&cluster), ["early"]);
    install(&cluster, &widget_crd());
    assert_eq!(names(&cluster), [""; 0]);

    let widget =
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "x"}});
    let widget = create(&cluster, "/apis/example.com/v1", "widgets", widget).await;
    config_map(&cluster, "late", Some(widget)).await;
    assert_eq!(names(&cluster), ["late"]);
    let crds = Api::<CustomResourceDefinition>::all(cluster.client());
    crds.delete("widgets.example.com", &Default::default())
        .await
        .unwrap();
    assert_eq!(names(&cluster), [""; 0]);
}

#[tokio::test]
async fn a_pod_that_was_made_ready_protects_its_claim() {
    let cluster = FakeCluster::new().with_garbage_collector();
    let claim = json!({
        "metadata": {"name": "web-data", "finalizers": ["kubernetes.io/pvc-protection"]},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    });
    let volume =
        json!({"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": claim["spec"]}}});
    let spec = json!({"containers": [{"name": "web", "image": "web:1"}], "volumes": [volume]});
    let pod = json!({"metadata": {"name": "web"}, "spec": spec});
    create(&cluster, "/api/v1", "persistentvolumeclaims", claim).await;
    create(&cluster, "/api/v1", "pods", pod).await;
    cluster.make_ready();

    let claims = Api::<PersistentVolumeClaim>::default_namespaced(cluster.client());
    claims
        .delete("web-data", &Default::default())
        .await
        .unwrap();
    assert_eq!(cluster.objects::<PersistentVolumeClaim>().len(), 1);
    let pods = Api::<Pod>::default_namespaced(cluster.client());
    pods.delete("web", &Default::default()).await.unwrap();
    assert_eq!(cluster.objects::<PersistentVolumeClaim>(), []);
}

#[tokio::test]
async fn objects_are_those_of_all_namespaces_that_the_type_can_read() {
    #[derive(Clone, Debug, Deserialize, Resource)]
    #[resource(inherit = ConfigMap)]
    struct WithData {
        metadata: ObjectMeta,
        data: Value,
    }

    let cluster = with_namespace("other").await;
    config_map(&cluster, "empty", None).await;
    let full = json!({"metadata": {"name": "full"}, "data": {"a": "b"}});
    let step = Step::post("/api/v1/namespaces/other/configmaps", full);
    assert_eq!(step.send(&cluster.client()).await.0, 201);

    let listed = Api::<ConfigMap>::all(cluster.client())
        .list(&Default::default())
        .await;
    assert_eq!(cluster.objects::<ConfigMap>(), listed.unwrap().items);
    let read = cluster.objects::<WithData>();
    assert_eq!(
        Vec::from_iter(read.iter().map(|one| &one.data)),
        [&json!({"a": "b"})]
    );
    let guarded = cluster.objects::<DeserializeGuard<WithData>>();
    assert_eq!(
        Vec::from_iter(guarded.iter().map(|one| one.0.is_ok())),
        [false, true]
    );
}

#[test]
fn a_kind_that_is_not_served_has_no_objects() {
    #[derive(Clone, Debug, Deserialize, serde::Serialize, kube::CustomResource)]
    #[kube(
        group = "example.com",
        version = "v1",
        kind = "Unserved",
        schema = "disabled"
    )]
    struct UnservedSpec {}

    assert!(FakeCluster::new().objects::<Unserved>().is_empty());
}
