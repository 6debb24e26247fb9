use k8s_openapi::api::apps::v1::Deployment;
use kube_apply::ApplyConfiguration;

/// `Applier::apply` has this signature. These tests are built without the client.
fn apply<A: ApplyConfiguration>(_configuration: &A) {}

fn main() {
    apply(&Deployment::default());
}
