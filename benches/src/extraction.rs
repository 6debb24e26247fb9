//! Extracting, building and serializing a built-in kind.

use std::hint::black_box;

use k8s_openapi::api::apps::v1::Deployment;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::{ContainerApply, EnvVarApply};
use kube_apply::prelude::*;
use optionable::kube::ExtractManagedFields;
use serde_json::{Value, json};

use crate::timing::{compare, faster, task, within};

pub fn deployment() -> Deployment {
    serde_json::from_str(include_str!("../deployment.json")).unwrap()
}

fn ours(object: &Deployment, manager: &str) -> DeploymentApply {
    DeploymentApply::extract(black_box(object), manager).unwrap()
}

pub fn run() {
    against_optionable();
    with_long_lists();
    serializing();
}

fn against_optionable() {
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
        expected["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("resourceVersion");
        assert_eq!(
            json!(ours(&object, manager)),
            expected,
            "the two must agree, but that optionable gives the resourceVersion in place of the uid"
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
                Some(3.0),
            );
        }
    }
}

/// The deployment, with `owner` owning this many variables in its first container.
fn with_variables(count: usize) -> Deployment {
    let mut object = json!(deployment());
    let names = || (0..count).map(|index| format!("SETTING_{index}"));
    object["spec"]["template"]["spec"]["containers"][0]["env"] = names()
        .map(|name| json!({"name": name, "value": "value"}))
        .collect();
    let owned: Value = names()
        .map(|name| {
            (
                format!("k:{}", json!({"name": name})),
                json!({".": {}, "f:name": {}, "f:value": {}}),
            )
        })
        .collect();
    object["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"]["f:template"]["f:spec"]["f:containers"]
        [r#"k:{"name":"web"}"#]["f:env"] = owned;
    serde_json::from_value(object).unwrap()
}

fn first_container(mut deployment: DeploymentApply) -> ContainerApply {
    deployment
        .spec_mut()
        .template_mut()
        .spec_mut()
        .containers_mut()
        .remove(0)
}

fn with_long_lists() {
    let (usual, long, longer) = (deployment(), with_variables(1_000), with_variables(10_000));
    assert_eq!(ours(&usual, "annotator"), ours(&long, "annotator"));
    let [of_long, of_usual] = compare([
        task(|| ours(&long, "annotator")),
        task(|| ours(&usual, "annotator")),
    ]);
    within(
        "`annotator` with 1,000 env vars, against 20",
        of_long,
        of_usual,
        Some(1.2),
    );

    let [of_longer, of_long] = compare([
        task(|| ours(&longer, "owner")),
        task(|| ours(&long, "owner")),
    ]);
    within(
        "extract a keyed list of 10,000, against 1,000",
        of_longer,
        of_long,
        Some(13.0),
    );
    let [of_longer, of_long] = compare([task(|| longer.spec.clone()), task(|| long.spec.clone())]);
    within(
        "the floor: clone that list of 10,000, against 1,000",
        of_longer,
        of_long,
        None,
    );

    let [of_longer, of_long] =
        compare([(&longer, 10_000), (&long, 1_000)].map(|(object, count)| {
            let mut container = first_container(ours(object, "owner"));
            let last = EnvVarApply::default().with_name(format!("SETTING_{}", count - 1));
            assert_eq!(
                container
                    .clone()
                    .with_env([last.clone()])
                    .env
                    .map(|env| (env.len(), env[count - 1].clone())),
                Some((count, last.clone()))
            );
            task(move || container = std::mem::take(&mut container).with_env([last.clone()]))
        }));
    within(
        "`with_env` of one item on 10,000, against 1,000",
        of_longer,
        of_long,
        Some(13.0),
    );

    let [of_longer, of_long] = compare([&longer, &long].map(|object| {
        let mut container = first_container(ours(object, "owner"));
        let all = container.env.clone().unwrap();
        assert_eq!(container.clone().with_env(all.clone()), container);
        task(move || container = std::mem::take(&mut container).with_env(all.clone()))
    }));
    within(
        "`with_env` of all 10,000 items, against 1,000",
        of_longer,
        of_long,
        Some(13.0),
    );
}

fn serializing() {
    let configuration = ours(&deployment(), "owner");
    let full: Deployment = serde_json::from_value(json!(configuration)).unwrap();
    assert_eq!(json!(full), json!(configuration));
    let [ours, theirs] = compare([
        task(|| serde_json::to_vec(black_box(&configuration))),
        task(|| serde_json::to_vec(black_box(&full))),
    ]);
    within("serialize, against k8s-openapi", ours, theirs, Some(1.5));
}
