//! The custom resource, and the objects that it stands for.

use k8s_openapi::api::core::v1::PodTemplateSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, LabelSelector};
use kube::{CustomResource, ResourceExt};
use kube_apply::Partial;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{PodTemplateSpecApply, SecretApply, ServiceApply};
use kube_apply::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A web server.
#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Website")]
#[kube(namespaced, status = "WebsiteStatus")]
pub struct WebsiteSpec {
    pub image: String,
    /// The port that a Service exposes. Without one there is no Service.
    pub port: Option<i32>,
    /// Laid over the pod template that the operator makes.
    pub template: Option<Partial<PodTemplateSpec>>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WebsiteStatus {
    #[serde(default)]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

/// The part of the Prometheus operator's kind that we set. A cluster need not have it.
#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "monitoring.coreos.com",
    version = "v1",
    kind = "ServiceMonitor",
    namespaced
)]
pub struct ServiceMonitorSpec {
    pub selector: LabelSelector,
    pub endpoints: Vec<Endpoint>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Endpoint {
    pub port: Option<String>,
}

impl Website {
    /// It has no `replicas`, which leaves them to an autoscaler or a person.
    pub fn deployment(&self) -> DeploymentApply {
        let name = &self.name_any();
        let defaults = configuration!(PodTemplateSpecApply {
            metadata: { labels: { "example.com/website": name } },
            spec: {
                containers: [{ name: "web", image: &self.spec.image, env_from: [{ secret_ref: { name: name } }] }],
            },
        });
        configuration!(DeploymentApply {
            metadata: { name: name },
            spec: {
                selector: { match_labels: { "example.com/website": name } },
                template: defaults.merge(self.spec.template.to_apply().unwrap_or_default()),
            },
        })
    }

    pub fn service(&self, port: i32) -> ServiceApply {
        let name = &self.name_any();
        configuration!(ServiceApply {
            metadata: { name: name, labels: { "example.com/website": name } },
            spec: { selector: { "example.com/website": name }, ports: [{ name: "http", port: 80, target_port: port }] },
        })
    }

    pub fn monitor(&self) -> ServiceMonitorApply {
        let name = &self.name_any();
        configuration!(ServiceMonitorApply {
            metadata: { name: name },
            spec: { selector: { match_labels: { "example.com/website": name } }, endpoints: [{ port: "http" }] },
        })
    }

    /// Each call makes another password, so apply it only if it is absent.
    pub fn password(&self) -> SecretApply {
        let random = getrandom::u64().expect("the system has a source of randomness");
        configuration!(SecretApply {
            metadata: { name: self.name_any() },
            data: { "PASSWORD": format!("{random:016x}") },
        })
    }
}
