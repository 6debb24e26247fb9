use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::ServiceApply;
use kube_apply::prelude::*;

fn misspelled_field() -> DeploymentApply {
    configuration!(DeploymentApply { spec: { replcas: 1 } })
}

fn misspelled_struct() -> DeploymentApply {
    configuration!(DeploymentApply { spec: { templte: { spec: { containers: [{ name: "web" }] } } } })
}

fn keyword() -> ServiceApply {
    configuration!(ServiceApply { spec: { type: "NodePort" } })
}

fn unquoted_keys() -> ServiceApply {
    configuration!(ServiceApply { spec: { selector: { app: "web", tier: "front" } } })
}

fn quoted_fields() -> ServiceApply {
    configuration!(ServiceApply { metadata: { "name": "web", "namespace": "shop" } })
}

fn main() {}
