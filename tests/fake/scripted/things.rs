//! A custom kind with the fields that a test wants, on both servers.

use std::time::Duration;

use serde_json::{Value, json};
use testbed::Cluster;
use tokio::time::timeout;

use crate::wire::{APPLY, JSON_PATCH, Pair, Step};

/// A CRD of two versions, in a group that is the test's own.
fn crd(group: &str, v1: Value, v2: Value) -> Value {
    let status = json!({"type": "object", "properties": {"ready": {"type": "integer"}}});
    // The server refuses one list of selectable fields for two different schemas.
    let is_selectable = v1 == v2;
    let version = |name: &str, mut spec: Value| {
        spec["size"] = json!({"type": "integer"});
        json!({
            "name": name,
            "served": true,
            "storage": name == "v1",
            "schema": {"openAPIV3Schema": {
                "type": "object",
                "properties": {"spec": {"type": "object", "properties": spec}, "status": status},
            }},
            "subresources": {
                "status": {},
                "scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.ready"},
            },

            "selectableFields": is_selectable.then(|| json!([{"jsonPath": ".spec.size"}])),
        })
    };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("things.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Thing", "plural": "things"},
            "versions": [version("v1", v1), version("v2", v2)],
        },
    })
}

pub struct Things {
    pub pair: Pair,
    group: String,
    pub namespace: String,
}

impl Things {
    pub async fn new(fields: Value) -> Self {
        Self::with_versions(fields.clone(), fields).await
    }

    pub async fn with_versions(v1: Value, v2: Value) -> Self {
        let real = Cluster::new().await;
        let group = format!("{}.example.com", real.namespace);
        let crd = crd(&group, v1, v2);
        real.install(&crd).await;
        Self {
            pair: Pair::new(&real, Some(&crd)).await,
            group,
            namespace: real.namespace,
        }
    }

    /// Takes `v2` out of the CRD, and waits until an apply to an object with an entry at `v2` fails.
    pub async fn remove_v2(&self) {
        let crd = format!(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/things.{}",
            self.group
        );
        let removal = json!([{"op": "remove", "path": "/spec/versions/1"}]);
        let answers = self.pair.send(&Step::patch(crd, JSON_PATCH, removal)).await;
        assert_eq!(answers.map(|(code, _)| code), [200; 2]);
        let apply = self.apply("v1", "z&dryRun=All", json!({"size": 0}));
        let refused = async { while self.pair.send(&apply).await[0].0 != 500 {} };
        timeout(Duration::from_secs(60), refused).await.unwrap();
    }

    pub fn path(&self, version: &str, rest: &str) -> String {
        format!(
            "/apis/{}/{version}/namespaces/{}/things{rest}",
            self.group, self.namespace
        )
    }

    pub fn body(&self, version: &str, spec: Value) -> Value {
        let api_version = format!("{}/{version}", self.group);
        json!({"apiVersion": api_version, "kind": "Thing", "metadata": {"name": "x"}, "spec": spec})
    }

    /// The collection and an object named `x`, for a built-in kind and for this one.
    pub fn both_kinds(&self, spec: Value) -> [(String, Value); 2] {
        let config_maps = format!("/api/v1/namespaces/{}/configmaps", self.namespace);
        let config_map =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x"}});
        [
            (config_maps, config_map),
            (self.path("v1", ""), self.body("v1", spec)),
        ]
    }

    pub fn apply(&self, version: &str, manager: &str, spec: Value) -> Step {
        let path = self.path(version, &format!("/x?fieldManager={manager}"));
        Step::patch(path, APPLY, self.body(version, spec))
    }
}
