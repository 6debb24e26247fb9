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

fn borrowed_option(image: &Option<String>) -> ContainerApply {
    configuration!(ContainerApply { image })
}

fn optional_list(args: Option<Vec<String>>) -> ContainerApply {
    configuration!(ContainerApply { args })
}

fn optional_item(flag: Option<&str>) -> ContainerApply {
    configuration!(ContainerApply { args: ["run", flag] })
}

fn optional_entry(cpu: Option<&str>) -> ContainerApply {
    configuration!(ContainerApply { resources: { limits: { "cpu": cpu } } })
}

fn main() {}
