//! Configurations and requests that several tests use.

use std::sync::atomic::{AtomicBool, Ordering};

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::core::discovery::Scope;
use kube::{Api, CustomResourceExt, Resource};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{ConfigMapApply, PodApply, SecretApply, ServiceApply};
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, Children, DynamicApply, ObjectId, Ownership, Pruned};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use testbed::{Cluster, Fault, Proxy, Seen};

use crate::support::gadget::{Gadget, GadgetApply, merge};
use crate::support::parse;

/// A cluster, and an applier named `me` whose requests are counted.
#[derive(Clone)]
pub struct Setup {
    pub cluster: Cluster,
    pub proxy: Proxy,
    pub me: Applier,
}

impl Setup {
    /// Each test binary says which server this is on.
    pub async fn new() -> Self {
        Self::on(crate::cluster().await)
    }

    pub fn on(cluster: Cluster) -> Self {
        let proxy = Proxy::counting(&cluster.client);
        Self {
            me: Applier::new(proxy.client.clone(), "me").unwrap(),
            cluster,
            proxy,
        }
    }

    pub async fn with_gadgets() -> Self {
        let setup = Self::new().await;
        setup.cluster.install(&Gadget::crd()).await;
        setup
    }

    /// An applier whose requests are not counted, and which remembers nothing yet.
    pub fn applier(&self, manager: &str) -> Applier {
        Applier::new(self.cluster.client.clone(), manager).unwrap()
    }

    /// An applier named `me`, in front of whose requests `plan` stands.
    pub fn faulty(&self, plan: impl Fn(&[Seen]) -> Option<Fault> + Send + 'static) -> Applier {
        Applier::new(Proxy::new(&self.cluster.client, plan).client, "me").unwrap()
    }

    /// An applier named `me`, before whose first request that `is_moment` picks a rival acts.
    pub fn raced<F: Future>(
        &self,
        is_moment: impl Fn(&[Seen]) -> bool + Send + 'static,
        rival: impl Fn() -> F + Send + 'static,
    ) -> Applier {
        let is_due = AtomicBool::new(true);
        self.faulty(move |seen| {
            if is_moment(seen) && is_due.swap(false, Ordering::Relaxed) {
                meanwhile(rival());
            }
            None
        })
    }

    /// Creates an object by a plain request, which is an `Update` by `manager`.
    pub async fn create(&self, manager: &str, object: &impl ApplyConfiguration) -> DynamicObject {
        let params = PostParams {
            field_manager: Some(manager.into()),
            dry_run: false,
        };
        self.cluster
            .dynamic_api(&object.api_resource())
            .create(&params, &parse(json!(object)))
            .await
            .unwrap()
    }

    /// Applies by a plain request, which sends the configuration just as it is.
    pub async fn apply_plainly<K: Namespaced>(
        &self,
        manager: &str,
        configuration: &impl ApplyConfiguration<Object = K>,
    ) -> K {
        let params = PatchParams::apply(manager);
        self.cluster
            .api()
            .patch("web", &params, &Patch::Apply(configuration))
            .await
            .unwrap()
    }

    /// The object named `web`, as JSON.
    pub async fn get_dynamic(&self, resource: &ApiResource) -> DynamicObject {
        self.cluster.dynamic_api(resource).get("web").await.unwrap()
    }

    pub fn take_writes(&self) -> usize {
        self.proxy
            .take()
            .iter()
            .filter(|seen| seen.is_write())
            .count()
    }

    /// The object named `web`.
    pub async fn get<K: Namespaced>(&self) -> K {
        self.cluster.api().get("web").await.unwrap()
    }

    pub async fn exists<K: Namespaced>(&self) -> bool {
        self.cluster
            .api::<K>()
            .get_opt("web")
            .await
            .unwrap()
            .is_some()
    }

    pub async fn delete<K: Namespaced>(&self) {
        self.cluster
            .api::<K>()
            .delete("web", &kube::api::DeleteParams::default().grace_period(0))
            .await
            .unwrap();
    }

    /// Changes `web` by a merge patch, which is an `Update` by `editor`.
    pub async fn update<K: Namespaced>(&self, patch: Value) -> K {
        let api: Api<K> = self.cluster.api();
        api.patch(
            "web",
            &PatchParams {
                field_manager: Some("editor".into()),
                ..PatchParams::default()
            },
            &Patch::Merge(patch),
        )
        .await
        .unwrap()
    }

    pub async fn data(&self) -> Value {
        json!(self.get::<ConfigMap>().await.data)
    }

    /// Installs a kind in a group of this test's own.
    pub async fn install(&self, schema: Value) -> ApiResource {
        self.install_versions(&[("v1", schema)]).await
    }

    /// The last version is stored, and is the result's.
    pub async fn install_versions(&self, schemas: &[(&str, Value)]) -> ApiResource {
        let group = format!("{}.example.com", self.cluster.namespace);
        let (stored, _) = schemas.last().unwrap();
        let version = |(name, schema): &(&str, Value)| json!({"name": name, "served": true, "storage": name == stored, "subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema}});
        let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": "Rule", "plural": "rules"}, "versions": schemas.iter().map(version).collect::<Value>()});
        let metadata = json!({"name": format!("rules.{group}")});
        self.cluster.install(&json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec})).await;
        ApiResource::from_gvk(&GroupVersionKind::gvk(&group, stored, "Rule"))
    }
}

pub trait Namespaced:
    Resource<DynamicType = (), Scope = kube::core::NamespaceResourceScope>
    + Clone
    + DeserializeOwned
    + std::fmt::Debug
{
}
impl<
    K: Resource<DynamicType = (), Scope = kube::core::NamespaceResourceScope>
        + Clone
        + DeserializeOwned
        + std::fmt::Debug,
> Namespaced for K
{
}

/// Runs another client's request from inside a proxy's plan, before the request that it is asked about.
pub fn meanwhile<T>(request: impl Future<Output = T>) -> T {
    tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(request))
}

/// The schema of an object with these properties.
pub fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

pub fn string_map() -> Value {
    json!({"type": "object", "additionalProperties": {"type": "string"}})
}

/// A configuration named `web`, in the client's default namespace.
#[track_caller]
pub fn web<A: Extract>(fields: Value) -> A {
    parse::<A>(fields).with_name("web")
}

pub fn dynamic(resource: &ApiResource, fields: Value) -> DynamicApply {
    DynamicApply::new(resource.clone(), Scope::Namespaced, fields)
        .unwrap()
        .with_name("web")
}

pub fn config_map(data: Value) -> ConfigMapApply {
    web(json!({"data": data}))
}

pub fn immutable(value: &str) -> ConfigMapApply {
    config_map(json!({"a": value})).with_immutable(true)
}

pub fn gadget(spec: Value) -> GadgetApply {
    web(json!({"spec": spec}))
}

pub fn service(spec: Value) -> ServiceApply {
    web(json!({"spec": spec}))
}

pub fn pod() -> PodApply {
    web(json!({"spec": {"containers": [{"name": "web", "image": "example.com/web:1"}]}}))
}

pub fn template() -> Value {
    json!({"metadata": {"labels": {"app": "web"}}, "spec": pod().spec})
}

pub fn deployment(more_spec: Value) -> DeploymentApply {
    let mut spec = json!({"selector": {"matchLabels": {"app": "web"}}, "template": template()});
    merge(&mut spec, &more_spec);
    web(json!({"spec": spec}))
}

/// A Deployment whose pods have just these containers.
pub fn deployment_of(containers: Value) -> DeploymentApply {
    let mut web = deployment(json!({}));
    web.spec_mut().template_mut().spec_mut().containers = Some(parse(containers));
    web
}

pub fn owners(object: &impl Resource, path: &str) -> Vec<String> {
    Ownership::of(object)
        .unwrap()
        .owners(path)
        .unwrap()
        .iter()
        .map(|owner| owner.manager.clone())
        .collect()
}

/// The object without what records a write, as opposed to what was written.
pub fn values(object: &impl serde::Serialize) -> Value {
    let mut object = json!(object);
    object["metadata"]
        .as_object_mut()
        .unwrap()
        .retain(|name, _| !["managedFields", "resourceVersion"].contains(&name.as_str()));
    object
}

/// Asserts that a result is the error of this pattern, and gives the error.
macro_rules! assert_fails {
    ($result:expr, $pattern:pat $(if $guard:expr)?) => {{
        let error = $result.map(drop).expect_err(stringify!($result));
        assert!(matches!(&error, $pattern $(if $guard)?), "{error:?}");
        error
    }};
}
pub(crate) use assert_fails;

pub fn shown(objects: &[ObjectId]) -> Vec<String> {
    objects.iter().map(ToString::to_string).collect()
}

/// A parent with no generation. Its children are ConfigMaps.
pub async fn parent(setup: &Setup, name: &str) -> Secret {
    setup
        .applier("user")
        .apply(&SecretApply::default().with_name(name))
        .await
        .unwrap()
        .object
}

pub fn children_by(applier: &Applier) -> Children {
    Children::new(applier.clone()).kind::<ConfigMapApply>()
}

/// Applies a ConfigMap of each name, and prunes the rest.
pub async fn keep_only(
    children: &Children,
    parent: &Secret,
    names: &[&str],
) -> Result<Pruned, ApplyError> {
    let round = children.of(parent)?;
    for name in names {
        round
            .apply(&config_map(json!({"a": "1"})).with_name(name))
            .await?;
    }
    round.prune().await
}
