//! The custom resource, and the objects that it stands for.

use k8s_openapi::api::core::v1::ResourceRequirements;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{CustomResource, ResourceExt};
use kube_apply::ControllerError;
use kube_apply::api::apps::v1::{DeploymentApply, DeploymentSpecApply};
use kube_apply::api::core::v1::{
    ContainerApply, PodSpecApply, PodTemplateSpecApply, ServiceApply, ServicePortApply,
    ServiceSpecApply,
};
use kube_apply::apimachinery::pkg::apis::meta::v1::LabelSelectorApply;
use kube_apply::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A web server, and the port that it listens on.
#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "example.com",
    version = "v1",
    kind = "Website",
    namespaced,
    status = "WebsiteStatus"
)]
pub struct WebsiteSpec {
    pub image: String,
    pub port: i32,
    pub resources: Option<ResourceRequirements>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WebsiteStatus {
    #[serde(default)]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

impl Website {
    /// It has no `replicas`, which leaves them to an autoscaler or a person.
    pub fn deployment(&self) -> Result<DeploymentApply, ControllerError> {
        let mut container = ContainerApply::default()
            .with_name("web")
            .with_image(&self.spec.image);
        container.resources = self.spec.resources.to_apply();
        let template = PodTemplateSpecApply::default()
            .with_labels(self.selector())
            .with_spec(PodSpecApply::default().with_containers([container]));
        let selector = LabelSelectorApply::default().with_match_labels(self.selector());
        self.child(
            DeploymentApply::default().with_spec(
                DeploymentSpecApply::default()
                    .with_selector(selector)
                    .with_template(template),
            ),
        )
    }

    pub fn service(&self) -> Result<ServiceApply, ControllerError> {
        let port = ServicePortApply::default()
            .with_port(80)
            .with_target_port(self.spec.port);
        self.child(
            ServiceApply::default().with_spec(
                ServiceSpecApply::default()
                    .with_selector(self.selector())
                    .with_ports([port]),
            ),
        )
    }

    fn child<A: ApplyConfiguration>(&self, child: A) -> Result<A, ControllerError> {
        child
            .with_name(self.name_any())
            .with_namespace(self.namespace().unwrap_or_default())
            .with_controller(self)
    }

    fn selector(&self) -> [(&str, String); 1] {
        [("example.com/website", self.name_any())]
    }
}
