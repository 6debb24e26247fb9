//! What `examples/operator` does, roughly, on kube alone. Only the time of its build is of interest.

use std::error::Error;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::DeepMerge;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{PodTemplateSpec, Secret, Service};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, LabelSelector, Time};
use kube::api::{Patch, PatchParams};
use kube::config::Kubeconfig;
use kube::core::NamespaceResourceScope;
use kube::runtime::controller::{Action, Controller};
use kube::runtime::finalizer::{self, Event};
use kube::{Api, Client, Config, CustomResource, CustomResourceExt, Resource, ResourceExt};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Website")]
#[kube(namespaced, status = "WebsiteStatus")]
struct WebsiteSpec {
    image: String,
    port: Option<i32>,
    template: Option<PodTemplateSpec>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct WebsiteStatus {
    conditions: Vec<Condition>,
}

#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "monitoring.coreos.com", version = "v1")]
#[kube(kind = "ServiceMonitor", namespaced)]
struct ServiceMonitorSpec {
    selector: LabelSelector,
    endpoints: Vec<Endpoint>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Endpoint {
    port: Option<String>,
}

fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(client: &Client) -> Api<K> {
    Api::default_namespaced(client.clone())
}

fn params() -> PatchParams {
    PatchParams::apply("website-controller").force()
}

async fn apply<K>(api: Api<K>, site: &Website, mut body: Value) -> kube::Result<K>
where
    K: Resource<DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned,
{
    body["metadata"] =
        json!({"name": site.name_any(), "ownerReferences": [site.controller_owner_ref(&())]});
    let child: K = serde_json::from_value(body).map_err(kube::Error::SerdeError)?;
    api.patch(&site.name_any(), &params(), &Patch::Apply(child))
        .await
}

async fn bring_up(site: &Website, client: &Client) -> kube::Result<()> {
    let name = site.name_any();
    let labels = json!({"example.com/website": name});
    if api::<Secret>(client).get_opt(&name).await?.is_none() {
        let password = json!({"stringData": {"PASSWORD": format!("{:?}", getrandom::u64())}});
        apply(api::<Secret>(client), site, password).await?;
    }
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": site.spec.image}]}});
    let mut template: PodTemplateSpec =
        serde_json::from_value(template).map_err(kube::Error::SerdeError)?;
    template.merge_from(site.spec.template.clone().unwrap_or_default());
    let body = json!({"spec": {"selector": {"matchLabels": labels}, "template": template}});
    let web = apply(api::<Deployment>(client), site, body).await?;
    let is_ready = web
        .status
        .is_some_and(|it| it.available_replicas >= it.replicas);
    if let Some(port) = site.spec.port {
        let body =
            json!({"spec": {"selector": labels, "ports": [{"port": 80, "targetPort": port}]}});
        apply(api::<Service>(client), site, body).await?;
        let body =
            json!({"spec": {"selector": {"matchLabels": labels}, "endpoints": [{"port": "http"}]}});
        apply(api::<ServiceMonitor>(client), site, body).await?;
    } else {
        take_offline(site, client).await?;
    }
    let ready = Condition {
        type_: "Ready".to_owned(),
        status: if is_ready { "True" } else { "False" }.to_owned(),
        reason: "Rollout".to_owned(),
        message: String::new(),
        observed_generation: site.metadata.generation,
        last_transition_time: Time(k8s_openapi::jiff::Timestamp::now()),
    };
    let status = Patch::Merge(json!({"status": WebsiteStatus { conditions: vec![ready] }}));
    api::<Website>(client)
        .patch_status(&name, &Default::default(), &status)
        .await
        .map(drop)
}

async fn take_offline(site: &Website, client: &Client) -> kube::Result<()> {
    if api::<Service>(client)
        .get_opt(&site.name_any())
        .await?
        .is_some()
    {
        api::<Service>(client)
            .delete(&site.name_any(), &Default::default())
            .await?;
    }
    Ok(())
}

async fn reconcile(
    site: Arc<Website>,
    client: Arc<Client>,
) -> Result<Action, finalizer::Error<kube::Error>> {
    let handle = async |event| {
        match event {
            Event::Apply(site) => bring_up(&site, &client).await?,
            Event::Cleanup(site) => take_offline(&site, &client).await?,
        }
        Ok(Action::await_change())
    };
    finalizer::finalizer(&api(&client), "example.com/offline", site, handle).await
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    tracing_subscriber::fmt().init();
    let kubeconfig = Kubeconfig::read_from(std::env::args().nth(1).ok_or("name a kubeconfig")?)?;
    let client =
        Client::try_from(Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await?)?;
    let crds = Api::<CustomResourceDefinition>::all(client.clone());
    crds.patch(
        Website::crd_name(),
        &params(),
        &Patch::Apply(Website::crd()),
    )
    .await?;
    let after_error = |_, error: &_, _| {
        tracing::warn!(%error);
        Action::requeue(Duration::from_secs(5))
    };
    Controller::new(api::<Website>(&client), Default::default())
        .owns(api::<Secret>(&client), Default::default())
        .owns(api::<Deployment>(&client), Default::default())
        .owns(api::<Service>(&client), Default::default())
        .owns(api::<ServiceMonitor>(&client), Default::default())
        .run(reconcile, after_error, Arc::new(client))
        .for_each(async |_| {})
        .await;
    Ok(())
}
