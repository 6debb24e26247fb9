//! Seeded property tests: three managers apply, update and force random parts of one object.
//!
//! After each step, applying what a manager extracts changes no value and takes nobody's field, and
//! an apply that `if_changed` skips would have changed nothing.

use std::collections::BTreeMap;

use kube::ResourceExt;
use kube::api::{DynamicObject, Patch, PatchParams};
use kube_apply::api::core::v1::PodTemplateApply;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, DynamicApply, Outcome};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::gadget::{GadgetApply, merge, spec_parts};
use crate::support::{json, parse, seeded};

const MANAGERS: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Apply,
    Force,
    Update,
}

/// Makes a body from a choice for each part, or its absence.
type Compose = fn(&[Option<u8>]) -> Value;

fn steps(count: usize) -> Vec<(usize, Action, Vec<Option<u8>>)> {
    let action = prop::sample::select(vec![
        Action::Apply,
        Action::Force,
        Action::Force,
        Action::Update,
    ]);
    let choices = prop::collection::vec(prop::option::weighted(0.25, 0..6_u8), 40);
    prop::collection::vec((0..MANAGERS.len(), action, choices), count)
        .new_tree(&mut seeded(1))
        .unwrap()
        .current()
}

fn combined(mut base: Value, choices: &[Option<u8>], parts: fn(u8) -> Vec<Value>) -> Value {
    for (index, choice) in choices.iter().enumerate() {
        choice
            .and_then(|choice| parts(choice).into_iter().nth(index))
            .inspect(|part| merge(&mut base, part));
    }
    base
}

fn metadata(choices: &[Option<u8>]) -> Value {
    let parts = |choice| {
        vec![
            json!({"labels": {format!("l{choice}"): "x"}}),
            json!({"finalizers": [format!("example.com/f{choice}")]}),
        ]
    };
    combined(json!({}), &choices[38..], parts)
}

fn pod_template(choices: &[Option<u8>]) -> Value {
    let container = combined(json!({"name": "web", "image": "i"}), choices, |choice| {
        vec![
            json!({"args": (vec!["x"; usize::from(choice % 3)])}),
            json!({"env": [{"name": "A", "value": (["", "a", "b"][usize::from(choice % 3)])}]}),
            json!({"env": [{"name": format!("B{}", choice % 2), "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}),
            json!({"ports": [{"containerPort": 80, "name": format!("p{}", choice % 2)}]}),
            json!({"ports": [{"containerPort": 53, "protocol": "UDP"}]}),
            json!({"resources": {"limits": {"cpu": format!("{}000m", choice % 2 + 1)}}}),
            json!({"resources": {}}),
            json!({"stdin": choice % 2 == 0}),
            json!({"securityContext": {"runAsUser": choice % 2}}),
        ]
    });
    let spec = combined(
        json!({"containers": [container]}),
        &choices[9..],
        |choice| {
            vec![
                json!({"containers": [{"name": format!("side{}", choice % 2), "image": format!("i{}", choice % 3)}]}),
                json!({"nodeSelector": (if choice == 0 { json!({}) } else { json!({format!("k{}", choice % 2): "v"}) })}),
                json!({"volumes": [{"name": "v", "emptyDir": {}}]}),
                json!({"tolerations": [{"key": format!("t{}", choice % 2), "operator": "Exists"}]}),
                json!({"imagePullSecrets": [{"name": format!("s{}", choice % 2)}]}),
                json!({"dnsConfig": (if choice < 3 { json!({}) } else { json!({"searches": ["example.com"]}) })}),
                json!({"hostAliases": []}),
                json!({"terminationGracePeriodSeconds": choice % 2}),
            ]
        },
    );
    json!({"metadata": metadata(choices), "template": {"spec": spec}})
}

fn gadget_spec(choices: &[Option<u8>]) -> Value {
    json!({"metadata": metadata(choices), "spec": combined(json!({"size": 1}), choices, spec_parts)})
}

fn gadget_status(choices: &[Option<u8>]) -> Value {
    let status = combined(json!({"size": 1}), choices, |choice| {
        let condition = |type_| json!({"type": type_, "status": "True", "reason": format!("R{}", choice % 2), "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"});
        vec![
            json!({"phase": "paid"}),
            json!({"size": choice % 2}),
            json!({"conditions": [condition("A")]}),
            json!({"conditions": [condition("B")]}),
            json!({"members": [{"id": 1, "role": format!("r{}", choice % 2)}]}),
            json!({"members": [{"id": 2 + choice % 2}]}),
        ]
    });
    json!({"status": status})
}

struct World {
    setup: Setup,
    appliers: [Applier; 3],
    resource: kube::core::ApiResource,
    subresource: &'static str,
}

impl World {
    fn new<A: Extract>(setup: Setup, subresource: &'static str) -> Self {
        Self {
            appliers: MANAGERS
                .map(|manager| Applier::new(setup.proxy.client.clone(), manager).unwrap()),
            setup,
            resource: A::default().api_resource(),
            subresource,
        }
    }

    async fn live(&self) -> DynamicObject {
        self.setup
            .cluster
            .dynamic_api(&self.resource)
            .get("web")
            .await
            .unwrap()
    }

    /// Tells whether the server took the step.
    async fn take_step<A: Extract>(&self, manager: usize, action: Action, body: &Value) -> bool {
        if action == Action::Update {
            let (api, params) = (
                self.setup.cluster.dynamic_api(&self.resource),
                PatchParams {
                    field_manager: Some(MANAGERS[manager].into()),
                    ..PatchParams::default()
                },
            );
            let patch = Patch::Merge(body);
            let patched = if self.subresource.is_empty() {
                api.patch("web", &params, &patch).await
            } else {
                api.patch_status("web", &params, &patch).await
            };
            return patched.is_ok();
        }
        match self.appliers[manager]
            .apply_subresource(self.subresource, &web::<A>(body.clone()))
            .force(action == Action::Force)
            .await
        {
            Ok(_) => true,
            Err(ApplyError::Conflict { .. } | ApplyError::Invalid { .. }) => false,
            Err(error) => panic!("{error}"),
        }
    }

    /// A dry run, whose result no Rust type has filtered.
    async fn after(
        &self,
        manager: &str,
        configuration: &impl ApplyConfiguration,
        live: &DynamicObject,
    ) -> DynamicObject {
        let configuration = dynamic(&self.resource, json(configuration));
        let applied = self
            .setup
            .applier(manager)
            .apply_subresource(self.subresource, &configuration)
            .dry_run()
            .await;
        let after = applied
            .unwrap_or_else(|error| panic!("{error}\n{configuration:?}\n{}", json!(live)))
            .object;
        assert_eq!(
            values(&after),
            values(live),
            "{manager} changed a value with {configuration:?}"
        );
        after
    }

    async fn check_extraction(
        &self,
        manager: &str,
        mine: &impl ApplyConfiguration,
        live: &DynamicObject,
    ) {
        let of_others = |object| {
            let mut entries = ownership(object);
            entries.remove(&(
                manager.to_owned(),
                "Apply".to_owned(),
                self.subresource.to_owned(),
            ));
            entries
        };
        let after = self.after(manager, mine, live).await;
        assert_eq!(
            of_others(&after),
            of_others(live),
            "{manager} took a field with {mine:?}"
        );
    }
}

/// Each entry's fields, without its time.
fn ownership(object: &DynamicObject) -> BTreeMap<(String, String, String), Value> {
    let entries = object.managed_fields().iter().cloned();
    entries
        .map(|entry| {
            (
                (
                    entry.manager.unwrap(),
                    entry.operation.unwrap(),
                    entry.subresource.unwrap_or_default(),
                ),
                json!(entry.fields_v1),
            )
        })
        .collect()
}

async fn check_law<A: Extract>(world: World, compose: Compose, count: usize) {
    let mut taken = 0;
    for (manager, action, choices) in steps(count) {
        if !world
            .take_step::<A>(manager, action, &compose(&choices))
            .await
        {
            continue;
        }
        taken += 1;
        let live = world.live().await;
        for manager in MANAGERS {
            world
                .check_extraction(
                    manager,
                    &A::extract_subresource(&parse(json!(live)), manager, world.subresource)
                        .unwrap(),
                    &live,
                )
                .await;
            world
                .check_extraction(
                    manager,
                    &DynamicApply::extract_subresource(
                        &live,
                        &world.resource,
                        manager,
                        world.subresource,
                    )
                    .unwrap(),
                    &live,
                )
                .await;
        }
    }
    assert!(taken > count / 2, "only {taken} steps were taken");
}

/// Each manager keeps reconciling the last configuration that it applied, and every skipped apply is sent anyway, as a dry run.
async fn check_skips<A: Extract>(world: World, compose: Compose, count: usize) {
    let (mut wanted, mut skipped, mut sent) = ([const { None::<A> }; 3], 0, 0);
    for (step, (manager, action, choices)) in steps(count).into_iter().enumerate() {
        let body = compose(&choices);
        if world.take_step::<A>(manager, action, &body).await && action != Action::Update {
            wanted[manager] = Some(web(body));
        }
        for (applier, wanted) in world
            .appliers
            .iter()
            .zip(&wanted)
            .filter_map(|(applier, wanted)| Some((applier, wanted.as_ref()?)))
        {
            // Now and then, as after a restart.
            let applier = if step % 4 == 3 {
                Applier::new(applier.client().clone(), applier.manager()).unwrap()
            } else {
                applier.clone()
            };
            let live = world.live().await;
            let typed = parse(json!(live));
            world.setup.proxy.take();
            match applier
                .apply_subresource(world.subresource, wanted)
                .if_changed(Some(&typed))
                .await
            {
                Ok(applied) if applied.outcome == Outcome::Skipped => {
                    assert!(world.setup.proxy.take().is_empty());
                    skipped += 1;
                }
                // The others' steps can make the last configuration conflict, or the merged object invalid.
                Ok(_) | Err(ApplyError::Conflict { .. } | ApplyError::Invalid { .. }) => {
                    assert!(
                        world.setup.take_writes() > 0,
                        "neither skipped nor sent: {wanted:?}"
                    );
                    sent += 1;
                    continue;
                }
                Err(error) => panic!("{error}"),
            }
            let after = world.after(applier.manager(), wanted, &live).await;
            assert_eq!(ownership(&after), ownership(&live), "skipped {wanted:?}");
        }
    }
    assert!(
        skipped > count / 4 && sent > count / 4,
        "{skipped} were skipped and {sent} sent"
    );
}

async fn gadget_world(subresource: &'static str) -> World {
    let setup = Setup::with_gadgets().await;
    setup
        .applier("a")
        .apply(&gadget(json!({"size": 1})))
        .await
        .unwrap();
    World::new::<GadgetApply>(setup, subresource)
}

#[tokio::test]
async fn the_law_holds_for_a_built_in_kind() {
    check_law::<PodTemplateApply>(
        World::new::<PodTemplateApply>(Setup::new().await, ""),
        pod_template,
        80,
    )
    .await;
}

#[tokio::test]
async fn the_law_holds_for_a_derived_spec() {
    check_law::<GadgetApply>(gadget_world("").await, gadget_spec, 80).await;
}

#[tokio::test]
async fn the_law_holds_for_a_derived_status() {
    check_law::<GadgetApply>(gadget_world("status").await, gadget_status, 40).await;
}

#[tokio::test]
async fn no_skipped_apply_would_have_changed_a_built_in_kind() {
    check_skips::<PodTemplateApply>(
        World::new::<PodTemplateApply>(Setup::new().await, ""),
        pod_template,
        120,
    )
    .await;
}

#[tokio::test]
async fn no_skipped_apply_would_have_changed_a_derived_kind() {
    check_skips::<GadgetApply>(gadget_world("").await, gadget_spec, 80).await;
    check_skips::<GadgetApply>(gadget_world("status").await, gadget_status, 40).await;
}
