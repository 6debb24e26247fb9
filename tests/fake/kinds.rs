//! What differs from kind to kind, beside the real server. Defaults are left out of the comparison.

use kube::discovery::{ApiResource, Discovery, Scope};
use kube_apply::testing::FakeCluster;
use serde_json::{Value, json};
use testbed::Cluster;

use crate::wire::{APPLY, MERGE, Pair, Step, data, read_json};

/// What these demand of a name is part of their validation, which the fake lacks.
const NAMED_BY_OWN_RULES: [&str; 6] = [
    "APIService",
    "ClusterTrustBundle",
    "CustomResourceDefinition",
    "IPAddress",
    "LeaseCandidate",
    "StorageVersion",
];

fn outline(answer: &Value) -> Value {
    let metadata = &answer["metadata"];
    json!({
        "kind": answer["kind"],
        "generation": metadata["generation"],
        "label": metadata["labels"]["checked"],
        "annotation": metadata["annotations"]["checked"],
        "terminating": metadata["deletionTimestamp"],
    })
}

async fn live_through(pair: &mut Pair, collection: &str, has_status: bool, manifest: Value) {
    let object = format!(
        "{collection}/{}",
        manifest["metadata"]["name"].as_str().unwrap()
    );
    let marks = |text: &str| json!({"metadata": {"labels": {"checked": text}, "annotations": {"checked": text}}});
    let apply = Step::patch(format!("{object}?fieldManager=a"), APPLY, manifest.clone());
    pair.ask_about(
        Step::put(format!("{object}?dryRun=All"), manifest.clone()),
        outline,
    )
    .await;
    let has_own_names = NAMED_BY_OWN_RULES
        .iter()
        .any(|kind| manifest["kind"] == *kind);
    for prefix in ["a.b-", "A", "a:b"].into_iter().filter(|_| !has_own_names) {
        let mut prefixed = manifest.clone();
        prefixed["metadata"]["generateName"] = prefix.into();
        let create = Step::post(format!("{collection}?dryRun=All"), prefixed);
        pair.ask_about(create, outline).await;
    }
    let owned = |answer: &Value| json!([outline(answer), answer["metadata"]["managedFields"][0]]);
    pair.ask_about(apply, owned).await;
    pair.ask_about(Step::patch(&object, MERGE, marks("main")), outline)
        .await;
    let unqualified = json!({"metadata": {"finalizers": ["plain"]}});
    let dry_run = format!("{object}?dryRun=All");
    pair.ask_about(Step::patch(dry_run, MERGE, unqualified), outline)
        .await;
    let unversioned = json!({"metadata": {"resourceVersion": null}});
    pair.ask_about(Step::patch(&object, MERGE, unversioned), outline)
        .await;
    if has_status {
        pair.ask_about(
            Step::patch(format!("{object}/status"), MERGE, marks("status")),
            outline,
        )
        .await;
    }
    // Admission gives some kinds a finalizer.
    let unprotected = json!({"metadata": {"finalizers": null}});
    pair.ask_about(Step::patch(&object, MERGE, unprotected), outline)
        .await;
    pair.ask_about(Step::delete(&object, Value::Null), outline)
        .await;
}

#[tokio::test]
async fn every_built_in_kind_lives_as_on_the_real_server() {
    let real = Cluster::new().await;
    let mut pair = Pair::new(&real, None).await;
    let manifests = read_json(&data("kinds.json"));
    let discovery = Discovery::new(FakeCluster::new().client())
        .run()
        .await
        .unwrap();
    let mut kinds = Vec::new();
    for group in discovery.groups_alphabetical() {
        kinds.extend(
            group
                .versions()
                .flat_map(|version| group.versioned_resources(version)),
        );
    }
    assert!(kinds.len() >= 80);

    for (index, (resource, capabilities)) in kinds.into_iter().enumerate() {
        let ApiResource {
            api_version,
            kind,
            plural,
            ..
        } = resource;
        let manifest = manifests
            .get(format!("{api_version}/{kind}"))
            .unwrap_or(&manifests[&kind]);
        // A string says why the real server takes no object of the kind.
        if manifest.is_string() {
            continue;
        }
        let unique = format!("{}-{index}", real.namespace);
        let text = manifest
            .to_string()
            .replace("NAMESPACE", &real.namespace)
            .replace("UNIQUE", &unique);
        let mut manifest: Value =
            serde_json::from_str(&text.replace("NUMBER", &(index + 100).to_string())).unwrap();
        manifest["apiVersion"] = json!(api_version);
        manifest["kind"] = kind.into();
        if manifest["metadata"]["name"].is_null() {
            manifest["metadata"]["name"] = unique.into();
        }
        let root = if api_version == "v1" { "api" } else { "apis" };
        let collection = match capabilities.scope {
            Scope::Namespaced => format!(
                "/{root}/{api_version}/namespaces/{}/{plural}",
                real.namespace
            ),
            Scope::Cluster => format!("/{root}/{api_version}/{plural}"),
        };
        let has_status = capabilities
            .subresources
            .iter()
            .any(|(subresource, _)| subresource.plural == "status");
        live_through(&mut pair, &collection, has_status, manifest).await;
    }
    pair.assert_same();
}

#[tokio::test]
async fn discovery_describes_every_built_in_kind_as_the_real_server_does() {
    let real = Cluster::new().await.client;
    let fake = FakeCluster::new().client();
    let groups = fake.list_api_groups().await.unwrap().groups;
    let versions = groups.into_iter().flat_map(|group| group.versions);
    let paths = versions.map(|version| format!("/apis/{}", version.group_version));
    let mut compared = 0;
    for step in paths.chain(["/api/v1".to_owned()]).map(Step::get) {
        let (_, mut expected) = step.send(&real).await;
        let (_, found) = step.send(&fake).await;
        let expected = expected["resources"].as_array_mut().unwrap();
        for resource in expected.iter_mut() {
            resource
                .as_object_mut()
                .unwrap()
                .remove("storageVersionHash");
        }
        for resource in found["resources"].as_array().unwrap() {
            let on_server = expected
                .iter()
                .find(|listed| listed["name"] == resource["name"]);
            assert_eq!(Some(resource), on_server, "{step}");
            compared += 1;
        }
    }
    assert!(compared >= 100);
}
