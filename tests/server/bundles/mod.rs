//! Bundles. These are the manifests and the requests that their tests share.

mod diff;
mod input;
mod kubectl;
mod order;
mod ownership;
mod parents;
mod pruning;
mod races;

use kube_apply::{ApplyError, Bundle, ObjectId};
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::gadget::merge;

const PART_OF: &str = "applyset.kubernetes.io/part-of";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

fn manifest(api_version: &str, kind: &str, name: &str, fields: Value) -> Value {
    let mut manifest = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    merge(&mut manifest, &fields);
    manifest
}

fn map(name: &str) -> Value {
    manifest("v1", "ConfigMap", name, json!({"data": {"a": "1"}}))
}

fn account(name: &str) -> Value {
    manifest("v1", "ServiceAccount", name, json!({}))
}

fn namespace(name: &str) -> Value {
    manifest("v1", "Namespace", name, json!({}))
}

fn with(mut manifest: Value, fields: Value) -> Value {
    merge(&mut manifest, &fields);
    manifest
}

fn inside(namespace: &str, manifest: Value) -> Value {
    with(manifest, json!({"metadata": {"namespace": namespace}}))
}

fn names(objects: &[ObjectId]) -> Vec<&str> {
    objects.iter().filter_map(ObjectId::name).collect()
}

#[track_caller]
fn failures<T>(result: Result<T, ApplyError>) -> Vec<ApplyError> {
    match result.map(drop) {
        Err(ApplyError::BundleUnfinished { failures, .. }) => failures,
        other => panic!("{other:?}"),
    }
}

impl Setup {
    /// The bundle `shop` of `me`.
    fn shop(&self) -> Bundle {
        Bundle::new(self.me.clone(), "shop", "")
    }

    /// A name for a cluster-scoped object, which no other test uses.
    fn unique(&self, name: &str) -> String {
        format!("{}-{name}", self.cluster.namespace)
    }

    fn group(&self) -> String {
        self.unique("bundle.example.com")
    }

    /// A CRD of the kind `Rule`, whose spec has these strings.
    fn crd(&self, fields: &[&str]) -> Value {
        let strings = fields.iter().map(|name| (*name, json!({"type": "string"})));
        let schema = object(json!({"spec": object(strings.collect())}));
        let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
        let spec = json!({"group": self.group(), "scope": "Namespaced", "names": {"kind": "Rule", "plural": "rules"}, "versions": [version]});
        let (kind, name) = (
            "CustomResourceDefinition",
            format!("rules.{}", self.group()),
        );
        manifest(
            "apiextensions.k8s.io/v1",
            kind,
            &name,
            json!({"spec": spec}),
        )
    }

    fn rule(&self, name: &str, spec: Value) -> Value {
        let api_version = format!("{}/v1", self.group());
        manifest(&api_version, "Rule", name, json!({"spec": spec}))
    }

    /// A path that does not start with `/` is of a core kind or a `Rule`, in the test's namespace.
    async fn send(&self, method: &str, path: &str, body: Value) -> kube::Result<Value> {
        let namespace = &self.cluster.namespace;
        let path = match path {
            _ if path.starts_with('/') => path.to_owned(),
            _ if path.starts_with("rules") => {
                format!("/apis/{}/v1/namespaces/{namespace}/{path}", self.group())
            }
            _ => format!("/api/v1/namespaces/{namespace}/{path}"),
        };
        let content_type = match method {
            "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        let path = format!("{path}?fieldManager=editor");
        self.cluster
            .request(method, &path, content_type, &body)
            .await
    }

    /// `null` if there is no such object.
    async fn read(&self, path: &str) -> Value {
        match self.send("GET", path, Value::Null).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Value::Null,
            read => read.unwrap(),
        }
    }

    async fn edit(&self, path: &str, patch: Value) {
        self.send("PATCH", path, patch).await.unwrap();
    }

    async fn post(&self, path: &str, object: Value) -> Value {
        self.send("POST", path, object).await.unwrap()
    }

    /// The names in a collection, but the parent's.
    async fn names_of(&self, path: &str) -> Vec<String> {
        let list = self.read(path).await;
        let items = list["items"].as_array().unwrap().iter();
        let names = items.map(|item| item["metadata"]["name"].as_str().unwrap().to_owned());
        names.filter(|name| name != "shop").collect()
    }

    async fn recorded_kinds(&self) -> Value {
        self.read("configmaps/shop").await["metadata"]["annotations"][KINDS].take()
    }
}
