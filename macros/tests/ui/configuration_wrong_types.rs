use kube_apply::api::apps::v1::DeploymentSpecApply;
use kube_apply::api::core::v1::ContainerApply;
use kube_apply::prelude::*;

fn text_for_a_number() -> DeploymentSpecApply {
    configuration!(DeploymentSpecApply { replicas: "two" })
}

fn number_for_text() -> ContainerApply {
    configuration!(ContainerApply { image: true })
}

fn wrong_item() -> ContainerApply {
    configuration!(ContainerApply { args: ["--port", true] })
}

fn wrong_map_value() -> ContainerApply {
    configuration!(ContainerApply { resources: { limits: { "cpu": true } } })
}

fn list_for_a_struct() -> ContainerApply {
    configuration!(ContainerApply { resources: [{ limits: {} }, { requests: {} }] })
}

fn struct_for_a_list() -> ContainerApply {
    configuration!(ContainerApply { ports: { container_port: 80, name: "http" } })
}

fn number_for_a_list() -> ContainerApply {
    configuration!(ContainerApply { ports: true })
}

fn literal_for_text() -> ContainerApply {
    configuration!(ContainerApply { image: 1, args: [2], resources: 3 })
}

fn main() {}
