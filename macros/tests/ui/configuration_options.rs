use kube_apply::api::apps::v1::DeploymentSpecApply;
use kube_apply::api::core::v1::ContainerApply;
use kube_apply::prelude::*;

fn optional_number(replicas: Option<i32>) -> DeploymentSpecApply {
    configuration!(DeploymentSpecApply { replicas: replicas })
}

fn optional_text(image: Option<String>) -> ContainerApply {
    configuration!(ContainerApply { image: image })
}

fn not_an_option(image: String) -> ContainerApply {
    configuration!(ContainerApply { image?: image })
}

fn not_nullable() -> ContainerApply {
    configuration!(ContainerApply { image: None })
}

fn main() {}
