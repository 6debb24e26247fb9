//! Writing, combining and comparing configurations, also in the file that 0.2 generated with `--share`.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Container, ResourceRequirements};
use kube_apply::api::core::v1::{ConfigMapApply, ContainerApply};
use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
use kube_apply::prelude::*;
use kube_apply::{Change, Diff, DynamicApply, ManifestError, Partial, Readiness, ReadyState, yaml};
use serde_json::{Value, from_value, json};

use super::generated::other_example_com::v1::DoorApply;
use super::generated::shared_example_com::v1::*;

#[test]
fn a_shared_shape_goes_into_each_of_its_fields() {
    let tls = GateSpecFrontApply::default().with_secret("a").with_hosts(["b"]);
    let same: GateSpecBackApply = tls.clone();
    let key = "cpu";
    let base = configuration!(GateApply {
        metadata: { name: "web", labels: ([("app", "web")]) },
        spec: { front: tls.clone(), back?: Some(same), resources: { limits: { (key): 1, "memory": "1Gi" } } },
    });
    let overlay = kube_apply::configuration!(GateApply { spec: { back: { hosts: ["c"] } } });
    let merged = kube_apply::Merge::merge(base, overlay);
    assert_eq!(json!(merged)["spec"]["back"], json!({"secret": "a", "hosts": ["b", "c"]}));
    assert_eq!(json!(DoorApply::new("north").with_tls(tls))["tls"], json!(merged)["spec"]["front"]);
}

#[test]
fn conversions() -> Result<(), ManifestError> {
    let core: ResourceRequirements = from_value(json!({"limits": {"cpu": "1"}})).unwrap();
    let inlined: GateSpecResourcesApply = kube_apply::convert(&core)?;
    assert_eq!(json!(inlined), json!(core));
    let gate = GateApply::new("web", "shop");
    assert_eq!(json!(DynamicApply::from_typed(&gate)?.merge(DynamicApply::from_typed(&gate)?)), json!(gate));
    Ok(())
}

#[test]
fn partial() {
    let named = ContainerApply::default().with_name("web");
    let mut partial: Partial<Container> = from_value(json!({"name": "web", "unknown": 1})).unwrap();
    assert_eq!((&*partial, partial.to_apply()), (&named, named.clone()));
    partial.name = None;
    assert_eq!(partial.into_inner(), Partial::<Container>::default().into_inner());
    assert_eq!(json!(Partial::<Container>::from(named)), json!({"name": "web"}));
    assert!(json!(schemars::schema_for!(Partial<Container>)).get("required").is_none());
}

#[test]
fn manifests_and_diffs() -> Result<(), yaml::Error> {
    let old: ConfigMapApply = yaml::from_str("data: {mode: slow}")?;
    let documents: Vec<Value> = yaml::documents("---\n---\nmode: 0400\n")?;
    assert_eq!(documents, [json!({"mode": 256})]);
    let diff = Diff::between(&old, &old.clone().with_data([("mode", "fast")]));
    let [Change { path, old, new, .. }] = diff.changes() else { panic!("{diff}") };
    assert_eq!((path.as_str(), old, new), (".data.mode", &Some(json!("slow")), &Some(json!("fast"))));
    assert!(!diff.is_empty());
    Ok(())
}

#[test]
fn readiness_and_conditions() {
    let waiting = Readiness::of(&Deployment::default());
    assert_eq!((waiting.state(), waiting.is_ready(), waiting.is_failed()), (ReadyState::InProgress, false, false));
    let states = [ReadyState::Ready, ReadyState::Terminating, ReadyState::Failed];
    let all = Readiness::all(states.map(|state| Readiness::new(state, "why")));
    assert!(all.is_failed() && all.to_string().contains("why"));

    let mut status = GateStatusApply::default();
    let conditions = status.conditions_mut();
    conditions.put_condition(all.to_condition("Ready"));
    kube_apply::Conditions::put_condition(conditions, ConditionApply::new("Open", true, "Unlocked"));
    assert_eq!(conditions.condition("Ready").and_then(|ready| ready.status.as_deref()), Some("False"));
    conditions.remove_condition("Ready");
    assert_eq!(conditions.len(), 1);
}
