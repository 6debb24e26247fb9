//! Seeded histories in which we apply, skip, modify and recreate, while a second writer applies and updates.
//!
//! No skip is wrong, and that writer loses nothing, not even to a recreate.

use std::collections::BTreeMap;

use kube::ResourceExt;
use kube::api::{ApiResource, DynamicObject, Patch, PatchParams};
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::error::RecreateRefusal;
use kube_apply::prelude::*;
use kube_apply::{Applier, ApplyError, DynamicApply, Outcome, Recreate};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use serde_json::{Map, Value, json};

use crate::fixtures::*;
use crate::support::seeded;

#[derive(Clone, Copy, Debug)]
enum Step {
    /// With `if_changed` and `recreate`.
    Reconcile,
    /// Our next configuration has these entries in the shared map.
    Want(u8),
    /// It changes a field that cannot change, or one whose refusal does not say so.
    Change {
        is_evidence: bool,
    },
    /// Sets our entry, or removes it.
    Modify(u8, bool),
    TheyApply(bool),
    TheyUpdate(bool),
    /// They overwrite our first entry.
    Drift,
    Restart,
}

fn steps(count: usize) -> Vec<Step> {
    let step = prop_oneof![
        8 => Just(Step::Reconcile),
        2 => (0..4_u8).prop_map(Step::Want),
        2 => prop::bool::weighted(0.7).prop_map(|is_evidence| Step::Change { is_evidence }),
        4 => (0..2_u8, any::<bool>()).prop_map(|(entry, is_set)| Step::Modify(entry, is_set)),
        2 => prop::bool::weighted(0.3).prop_map(Step::TheyApply),
        2 => prop::bool::weighted(0.3).prop_map(Step::TheyUpdate),
        1 => Just(Step::Drift),
        1 => Just(Step::Restart),
    ];
    prop::collection::vec(step, count)
        .new_tree(&mut seeded(1))
        .unwrap()
        .current()
}

#[derive(Default)]
struct Wanted {
    entries: Map<String, Value>,
    frozen: u8,
    guarded: u8,
}

struct Subject {
    resource: ApiResource,
    /// Where the map is that both writers have entries in.
    map: &'static [&'static str],
    /// All but that map.
    fields: fn(&Wanted) -> Value,
}

impl Subject {
    fn map_in<'a>(&self, fields: &'a mut Value) -> &'a mut Value {
        self.map
            .iter()
            .fold(fields, |parent, name| &mut parent[name])
    }

    fn with_map(&self, mut fields: Value, entries: Value) -> Value {
        *self.map_in(&mut fields) = entries;
        fields
    }

    fn entries(&self, object: &DynamicObject) -> BTreeMap<String, Value> {
        let mut fields = object.data.clone();
        self.map_in(&mut fields)
            .as_object()
            .cloned()
            .into_iter()
            .flatten()
            .collect()
    }
}

#[derive(Debug, Default)]
struct Counts {
    skipped: usize,
    recreated: usize,
    refused: usize,
}

struct History<'a> {
    setup: &'a Setup,
    subject: Subject,
    me: Applier,
    wanted: Wanted,
    /// The value of `frozen` in the object.
    stored_frozen: u8,
    counts: Counts,
}

impl History<'_> {
    async fn live(&self) -> DynamicObject {
        self.setup.get_dynamic(&self.subject.resource).await
    }

    fn configuration(&self) -> DynamicApply {
        let fields = (self.subject.fields)(&self.wanted);
        dynamic(
            &self.subject.resource,
            self.subject
                .with_map(fields, self.wanted.entries.clone().into()),
        )
    }

    async fn update(&self, name: &str, value: Value) {
        let params = PatchParams {
            field_manager: Some("them".into()),
            ..PatchParams::default()
        };
        let patch = Patch::Merge(self.subject.with_map(json!({}), json!({name: value})));
        self.setup
            .cluster
            .dynamic_api(&self.subject.resource)
            .patch("web", &params, &patch)
            .await
            .unwrap();
    }

    async fn take(&mut self, step: Step) {
        match step {
            Step::Reconcile => self.reconcile().await,
            Step::Modify(entry, is_set) => self.modify(format!("mine{entry}"), is_set).await,
            Step::Want(bits) => {
                let entries = (0..2).filter(|entry| bits >> entry & 1 == 1);
                self.wanted.entries = entries
                    .map(|entry| (format!("mine{entry}"), "wanted".into()))
                    .collect();
            }
            Step::Change { is_evidence: true } => self.wanted.frozen += 1,
            Step::Change { is_evidence: false } => self.wanted.guarded ^= 1,
            Step::TheyApply(is_set) => {
                let fields = if is_set {
                    self.subject
                        .with_map(json!({}), json!({"applied": "theirs"}))
                } else {
                    json!({})
                };
                let theirs = dynamic(&self.subject.resource, fields);
                self.setup
                    .applier("them")
                    .apply(&theirs)
                    .force(true)
                    .await
                    .unwrap();
            }
            Step::TheyUpdate(is_set) => {
                self.update("updated", json!(is_set.then_some("theirs")))
                    .await
            }
            Step::Drift => self.update("mine0", json!("drift")).await,
            Step::Restart => self.me = self.setup.applier("me").force(true),
        }
    }

    async fn reconcile(&mut self) {
        let before = self.live().await;
        let wanted = self.configuration();
        let result = self
            .me
            .apply(&wanted)
            .if_changed(Some(&before))
            .recreate(Recreate::default())
            .await;
        match result.map(|applied| applied.outcome) {
            Ok(Outcome::Skipped) => {
                self.counts.skipped += 1;
                let sent = self
                    .setup
                    .applier("me")
                    .apply(&wanted)
                    .force(true)
                    .dry_run()
                    .await
                    .unwrap()
                    .object;
                assert_eq!(values(&sent), values(&before), "skipped {wanted:?}");
            }
            Ok(outcome) => {
                self.counts.recreated += usize::from(outcome == Outcome::Recreated);
                self.stored_frozen = self.wanted.frozen;
            }
            Err(error @ (ApplyError::RecreateRefused { .. } | ApplyError::Invalid { .. })) => {
                if let ApplyError::RecreateRefused {
                    reason: RecreateRefusal::Partial { field, .. },
                    ..
                } = &error
                {
                    let entry = field.rsplit('.').next().unwrap();
                    let is_at_stake = self.subject.entries(&before).contains_key(entry)
                        && !self.wanted.entries.contains_key(entry);
                    assert!(is_at_stake, "{error}");
                }
                self.counts.refused += 1;
                assert_eq!(self.live().await, before);
                self.wanted.frozen = self.stored_frozen;
                self.wanted.guarded = 0;
            }
            Err(error) => panic!("{error}"),
        }
        let after = self.subject.entries(&self.live().await);
        let before = self.subject.entries(&before);
        for theirs in ["applied", "updated"] {
            assert_eq!(after.get(theirs), before.get(theirs), "after {wanted:?}");
        }
    }

    async fn modify(&self, name: String, is_set: bool) {
        let before = self.live().await;
        let edit = |mine: &mut DynamicApply| {
            let mut fields = Value::from(mine.data().clone());
            match self.subject.map_in(&mut fields) {
                map if is_set => map[&name] = "modified".into(),
                Value::Object(map) => drop(map.remove(&name)),
                _ => return,
            }
            *mine.data_mut() = crate::support::parse(fields);
        };
        self.me
            .modify_dynamic(&before, &self.subject.resource, edit)
            .await
            .unwrap();

        let after = self.live().await;
        let mut expected = self.subject.entries(&before);
        if is_set {
            expected.insert(name, "modified".into());
        } else if owners(&before, &format!(".{}.{name}", self.subject.map.join("."))) == ["me"] {
            expected.remove(&name);
        }
        assert_eq!(self.subject.entries(&after), expected);
        let rest = |object: &DynamicObject| {
            (
                object.uid(),
                self.subject.with_map(object.data.clone(), Value::Null),
            )
        };
        assert_eq!(rest(&after), rest(&before));
    }
}

async fn check(setup: &Setup, subject: Subject) {
    let me = setup.applier("me").force(true);
    let mut history = History {
        setup,
        subject,
        me,
        wanted: Wanted::default(),
        stored_frozen: 0,
        counts: Counts::default(),
    };
    history.me.apply(&history.configuration()).await.unwrap();
    for step in steps(220) {
        history.take(step).await;
    }
    let Counts {
        skipped,
        recreated,
        refused,
    } = history.counts;
    assert!(
        skipped >= 10 && recreated >= 2 && refused >= 1,
        "{:?}",
        history.counts
    );
}

#[tokio::test]
async fn of_a_built_in_kind() {
    let fields = |wanted: &Wanted| {
        let labels = json!({"frozen": wanted.frozen.to_string()});
        let strategy = ["RollingUpdate", "Recreate"][usize::from(wanted.guarded)];
        let container =
            json!({"name": "web", "image": "i", "resources": {"limits": {"cpu": "1000m"}}});
        let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
        json!({"spec": {"selector": {"matchLabels": labels}, "strategy": {"type": strategy}, "template": template}})
    };
    let resource = DeploymentApply::default().api_resource();
    check(
        &Setup::new().await,
        Subject {
            resource,
            map: &["spec", "template", "metadata", "annotations"],
            fields,
        },
    )
    .await;
}

#[tokio::test]
async fn of_a_custom_resource() {
    let setup = Setup::new().await;
    let ruled = |rule| json!({"type": "integer", "x-kubernetes-validations": [{"rule": rule}]});
    let spec = object(
        json!({"frozen": ruled("self == oldSelf"), "guarded": ruled("self <= oldSelf"), "m": string_map()}),
    );
    let resource = setup.install(object(json!({"spec": spec}))).await;
    let fields =
        |wanted: &Wanted| json!({"spec": {"frozen": wanted.frozen, "guarded": wanted.guarded}});
    check(
        &setup,
        Subject {
            resource,
            map: &["spec", "m"],
            fields,
        },
    )
    .await;
}
