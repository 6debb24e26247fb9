//! Extracting a built-in kind.

use std::hint::black_box;

use benches::deployment;
use benches::table::{faster, within};
use benches::timing::{compare, task};
use k8s_openapi::api::apps::v1::Deployment;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::prelude::*;
use optionable::kube::ExtractManagedFields;
use serde_json::json;

pub fn ours(object: &Deployment, manager: &str) -> DeploymentApply {
    DeploymentApply::extract(black_box(object), manager).unwrap()
}

pub fn run() {
    let object = deployment();
    let bare = Deployment {
        metadata: kube::core::ObjectMeta {
            managed_fields: None,
            ..object.metadata.clone()
        },
        ..object.clone()
    };
    for (manager, target) in [("owner", 5.0), ("annotator", 50.0)] {
        let theirs = || {
            black_box(&object)
                .clone()
                .extract(manager, None)
                .unwrap()
                .unwrap()
        };
        let mut expected = json!(theirs());
        expected["metadata"]["uid"] = json!(object.metadata.uid);
        assert_eq!(
            json!(ours(&object, manager)),
            expected,
            "the two must agree, but that optionable leaves out the uid"
        );

        let [ours, theirs, clone, floor] = compare([
            task(|| ours(&object, manager)),
            task(theirs),
            task(|| object.clone()),
            task(|| bare.clone()),
        ]);
        faster(
            &format!("extract for `{manager}`, against optionable"),
            ours,
            theirs,
            Some(target),
        );
        faster(
            "the same, without optionable's clone",
            ours,
            theirs - clone,
            None,
        );
        if manager == "owner" {
            within(
                "the same, against a clone without `managedFields`",
                ours,
                floor,
                Some(2.3),
            );
        }
    }
}
