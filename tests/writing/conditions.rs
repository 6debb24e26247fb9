//! `Conditions`, on each sort of struct.

use std::collections::BTreeMap;
use std::fmt::Debug;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use k8s_openapi::jiff::Timestamp;
use kube_apply::api::apps::v1::DeploymentConditionApply;
use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
use kube_apply::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::json;

#[derive(ApplyConfiguration, Serialize)]
struct Bare {
    #[serde(rename = "type")]
    name: String,
    status: String,
}

/// Has a time as a generated struct does.
#[derive(ApplyConfiguration, Serialize)]
#[serde(rename_all = "camelCase")]
struct Textual {
    r#type: Check,
    status: Truth,
    last_transition_time: Option<String>,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize)]
enum Check {
    Ready,
    Synced,
}

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize)]
enum Truth {
    True,
    False,
}

#[derive(ApplyConfiguration, Serialize)]
struct Extended {
    #[serde(flatten)]
    condition: Condition,
    severity: Option<String>,
}

fn ready(status: bool, second: i64) -> ConditionApply {
    ConditionApply::new("Ready", status, "Because")
        .with_observed_generation(3)
        .with_last_transition_time(Timestamp::from_second(second).unwrap())
}

#[track_caller]
fn assert_settles<T: Clone + Debug + PartialEq + Serialize>()
where
    Vec<T>: Conditions<Condition = T>,
{
    let since = |list: &Vec<T>| json(&list.condition("Ready"))["lastTransitionTime"].take();
    let mut list = Vec::new();
    list.put_condition(ready(true, 1));
    list.put_condition(ConditionApply::new("Synced", true, "Because"));
    let settled = list.clone();
    list.put_condition(ready(true, 2));
    assert_eq!(list, settled);
    assert_eq!(since(&list), "1970-01-01T00:00:01Z");

    list.put_condition(ready(false, 3));
    assert_eq!(since(&list), "1970-01-01T00:00:03Z");
    list.put_condition(ConditionApply::new("Ready", true, "Because"));
    assert!(since(&list).as_str() > Some("2020"));

    let first = list[0].clone();
    list.push(first.clone());
    assert_eq!(list.remove_condition("Ready"), Some(first));
    assert_eq!(list.remove_condition("Ready"), None);
    assert_eq!(list, settled[1..]);
}

#[test]
fn the_time_moves_only_with_the_status() {
    assert_settles::<ConditionApply>();
    assert_settles::<DeploymentConditionApply>();
    assert_settles::<TextualApply>();
    assert_settles::<ExtendedApply>();
}

#[test]
fn only_the_fields_that_the_struct_has_are_set() {
    let mut bare = Vec::<BareApply>::new();
    bare.put_condition(ready(true, 1));
    bare.put_condition(ready(true, 2));
    assert_eq!(json(&bare), json!([{"type": "Ready", "status": "True"}]));

    let mut textual = Vec::<TextualApply>::new();
    textual.put_condition(ready(true, 1)).unwrap();
    assert_eq!(
        json(&textual),
        json!([{"type": "Ready", "status": "True", "lastTransitionTime": "1970-01-01T00:00:01Z"}])
    );
}

#[test]
fn a_type_or_status_that_an_enum_lacks_is_an_error_and_changes_nothing() {
    let mut list = Vec::<TextualApply>::new();
    list.put_condition(ready(true, 1)).unwrap();
    let before = list.clone();
    let error = list
        .put_condition(ready(true, 2).with_type("Other"))
        .unwrap_err();
    assert_eq!(error.field, "type");
    let error = list
        .put_condition(ready(true, 2).with_status("Unknown"))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"cannot put the condition: the field `status` of TextualApply cannot hold "Unknown""#
    );
    assert_eq!(list, before);
}

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize)]
enum Reason {
    Because,
    #[serde(other)]
    Other,
}

#[derive(ApplyConfiguration, Serialize)]
struct Why {
    reason: Reason,
}

#[derive(ApplyConfiguration, Serialize)]
struct Reasoned {
    #[serde(flatten)]
    bare: Bare,
    #[serde(flatten)]
    why: Why,
}

#[test]
fn a_reason_that_an_enum_lacks_is_an_error() {
    let mut list = Vec::<ReasonedApply>::new();
    list.put_condition(ready(true, 1)).unwrap();
    let error = list.put_condition(ready(false, 2).with_reason("Novel"));
    assert_eq!(error.unwrap_err().field, "reason");
    assert_eq!(
        json(&list),
        json!([{"type": "Ready", "status": "True", "reason": "Because"}])
    );
}

#[test]
fn a_struct_of_plain_strings_cannot_fail() {
    fn put<T>() -> usize
    where
        Vec<T>: Conditions<Outcome = ()>,
    {
        let mut list = Vec::new();
        list.put_condition(ready(true, 1).with_status("Unknown"));
        list.len()
    }
    let lengths = [
        put::<ConditionApply>(),
        put::<DeploymentConditionApply>(),
        put::<BareApply>(),
        put::<ExtendedApply>(),
    ];
    assert_eq!(lengths, [1; 4]);
}
