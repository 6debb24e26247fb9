use kube_apply::api::core::v1::ContainerApply;
use kube_apply::prelude::*;

fn main() {
    let _: ContainerApply = configuration!({ name: "web" });
    configuration!(ContainerApply { name: "web", name: "api" });
    configuration!(ContainerApply { "name": "web" });
    configuration!(ContainerApply { self: "web" });
    configuration!(ContainerApply { resources?: { limits: {} } });
    configuration!(ContainerApply { resources: { limits: { "cpu": "1", memory: "1Gi" } } });
    configuration!(ContainerApply { name: "web" image: "web:1" });
}
