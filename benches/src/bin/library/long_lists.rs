//! How the time grows with the length of a keyed list.

use std::mem::take;

use benches::deployment;
use benches::table::within;
use benches::timing::{compare, task};
use k8s_openapi::api::apps::v1::Deployment;
use kube_apply::api::core::v1::{ContainerApply, EnvVarApply};
use kube_apply::prelude::*;
use serde_json::{Value, json};

use crate::extraction::ours;

const LENGTHS: [usize; 2] = [10_000, 1_000];
/// How much faster than a clone's the time may grow. A clone's can grow more than tenfold, since
/// only the shorter list fits the processor's cache.
const SLACK: f64 = 1.3;

pub fn run() {
    unowned();

    let [longer, long] = &LENGTHS.map(Subject::new);
    let [of_longer, of_long] = compare([longer.cloning(), long.cloning()]);
    within(
        "the floor: clone a keyed list of 10,000, against 1,000",
        of_longer,
        of_long,
        None,
    );
    let at_most = Some(SLACK * of_longer / of_long);
    let growth = |measure: &str, work: for<'a> fn(&'a Subject) -> Box<dyn FnMut() + 'a>| {
        let [of_longer, of_long] = compare([work(longer), work(long)]);
        within(measure, of_longer, of_long, at_most);
    };
    growth(
        "extract that list of 10,000, against 1,000",
        Subject::extracting,
    );
    growth(
        "`with_env` of one item on 10,000, against 1,000",
        Subject::setting_one,
    );
    growth(
        "`with_env` of all 10,000 items, against 1,000",
        Subject::setting_all,
    );
    growth(
        "`merge` two lists of 10,000, against 1,000",
        Subject::merging,
    );
}

fn unowned() {
    let usual = deployment();
    let long = with_variables(1_000);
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
}

/// An object with a long list, and that list as its owner has it.
struct Subject {
    object: Deployment,
    variables: Vec<EnvVarApply>,
}

impl Subject {
    fn new(length: usize) -> Self {
        let object = with_variables(length);
        let mut owned = ours(&object, "owner");
        let pod = owned.spec_mut().template_mut().spec_mut();
        let variables = take(pod.containers_mut()[0].env_mut());
        assert_eq!(
            variables,
            Vec::from_iter((0..length).map(|index| variable(index, "value")))
        );
        Self { object, variables }
    }

    fn container(&self) -> ContainerApply {
        ContainerApply::default().with_env(self.variables.clone())
    }

    fn cloning(&self) -> Box<dyn FnMut() + '_> {
        task(|| self.variables.clone())
    }

    fn extracting(&self) -> Box<dyn FnMut() + '_> {
        task(|| ours(&self.object, "owner"))
    }

    fn setting_one(&self) -> Box<dyn FnMut() + '_> {
        let index = self.variables.len() - 1;
        let last = variable(index, "other");
        let mut container = self.container().with_env([last.clone()]);
        assert_eq!(container.env_mut()[index..], *std::slice::from_ref(&last));
        task(move || container = take(&mut container).with_env([last.clone()]))
    }

    fn setting_all(&self) -> Box<dyn FnMut() + '_> {
        let mut container = self.container().with_env(self.variables.clone());
        assert_eq!(*container.env_mut(), self.variables);
        task(move || container = take(&mut container).with_env(self.variables.clone()))
    }

    /// Half of the overlay's items are in the base too.
    fn merging(&self) -> Box<dyn FnMut() + '_> {
        let length = self.variables.len();
        let added = (length / 2..length * 3 / 2).map(|index| variable(index, "other"));
        let base = self.container();
        let overlay = ContainerApply::default().with_env(added.clone());
        let merge = move || base.clone().merge(overlay.clone());
        assert_eq!(merge(), self.container().with_env(added));
        task(merge)
    }
}

fn variable(index: usize, value: &str) -> EnvVarApply {
    EnvVarApply::default()
        .with_name(format!("SETTING_{index}"))
        .with_value(value)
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
