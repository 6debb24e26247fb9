use kube_apply::api::core::v1::ServiceSpecApply;
use kube_apply::prelude::*;

fn needs_conditions(_: impl Conditions) {}

fn main() {
    needs_conditions(Vec::<ServiceSpecApply>::new());
}
