use k8s_openapi::api::core::v1::{PersistentVolumeClaim, ResourceRequirements};
use kube_apply::api::apps::v1::StatefulSetSpecApply;
use kube_apply::api::core::v1::ContainerApply;
use kube_apply::prelude::*;

fn not_borrowed(resources: ResourceRequirements) -> ContainerApply {
    configuration!(ContainerApply { resources })
}

fn whole_kind(claim: &PersistentVolumeClaim) -> StatefulSetSpecApply {
    configuration!(StatefulSetSpecApply { volume_claim_templates: [claim] })
}

fn whole_kinds(claims: &[PersistentVolumeClaim]) -> StatefulSetSpecApply {
    configuration!(StatefulSetSpecApply { volume_claim_templates: claims })
}

fn not_spread(more: Vec<String>) -> ContainerApply {
    configuration!(ContainerApply { args: ["run", more] })
}

fn spread_struct(base: ContainerApply) -> ContainerApply {
    configuration!(ContainerApply { name: "web", ..base })
}

fn main() {}
