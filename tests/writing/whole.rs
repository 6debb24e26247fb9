//! Derived types that hold a value which goes through serde as a whole.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};

use kube_apply::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::support::{json, parse};

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Source {
    Git {
        repository: String,
        revision: Option<String>,
    },
    Users {
        users: HashSet<String>,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Foreign {
    unset: Option<u8>,
    cleared: Option<Option<u8>>,
    free: Value,
    items: Vec<Option<u8>>,
    by_code: BTreeMap<u16, Option<u8>>,
    ratio: f32,
    #[serde(flatten)]
    source: Option<Source>,
}

#[derive(ApplyConfiguration, Default, Serialize, Deserialize)]
#[serde(default)]
struct Gate {
    source: Option<Source>,
    #[apply(as_is)]
    foreign: Option<Foreign>,
    #[serde(deserialize_with = "null_is_empty")]
    tags: HashSet<String>,
    #[serde(serialize_with = "in_upper_case")]
    shouted: HashSet<String>,
    #[apply(as_is)]
    groups: Vec<HashSet<String>>,
}

fn null_is_empty<'de, D: Deserializer<'de>>(from: D) -> Result<HashSet<String>, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

fn in_upper_case<S: Serializer>(set: &HashSet<String>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(set.iter().map(|item| item.to_uppercase()))
}

#[test]
fn a_field_that_is_none_is_not_sent_and_any_other_null_is() {
    let foreign = Foreign {
        cleared: Some(None),
        items: vec![None],
        by_code: [(404, None)].into(),
        ratio: 0.1,
        source: Some(parse(json!({"repository": "shop"}))),
        ..Foreign::default()
    };
    assert_eq!(
        json(&GateApply::default().with_foreign(foreign))["foreign"],
        json!({"cleared": null, "free": null, "items": [null], "by_code": {"404": null}, "ratio": 0.1, "repository": "shop"})
    );
}

#[test]
fn nan_is_an_error_and_not_null() {
    let gate = GateApply::default().with_foreign(Foreign {
        ratio: f32::NAN,
        ..Foreign::default()
    });
    let error = serde_json::to_value(gate).unwrap_err();
    assert_eq!(error.to_string(), "JSON cannot hold NaN or infinity");
}

#[test]
fn a_hash_set_is_sorted_and_a_list_of_them_is_not() {
    let names: Vec<_> = (10..40).map(|name| name.to_string()).collect();
    let wire = json!({"source": {"users": names}, "tags": names, "shouted": names, "groups": [["z"], names]});
    assert_eq!(json(&parse::<Gate>(wire.clone()).to_apply()), wire);
}

#[derive(ApplyConfiguration, Serialize)]
struct Pipeline {
    #[serde(flatten)]
    source: Source,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

#[test]
fn a_flattened_value_reads_a_null_of_its_own_as_unset() {
    let pipeline: PipelineApply =
        parse(json!({"repository": "shop", "revision": null, "other": 1}));
    assert_eq!(json(&pipeline), json!({"repository": "shop", "other": 1}));
}

thread_local! {
    static PASSES: Cell<usize> = const { Cell::new(0) };
}

/// Counts how often it is read or written.
#[derive(Clone)]
struct Counted(BTreeMap<String, String>);

impl Serialize for Counted {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        PASSES.set(PASSES.get() + 1);
        self.0.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        PASSES.set(PASSES.get() + 1);
        BTreeMap::deserialize(from).map(Self)
    }
}

#[derive(ApplyConfiguration, Serialize)]
struct Settings {
    name: String,
    #[serde(flatten)]
    #[apply(as_is)]
    rest: Counted,
}

#[derive(ApplyConfiguration, Serialize)]
struct Nested {
    #[serde(flatten)]
    settings: Settings,
    /// Gets the entries if they are not all strings.
    #[serde(flatten)]
    refused: BTreeMap<String, Value>,
}

#[test]
fn a_flattened_value_goes_through_serde_as_often_for_many_keys_as_for_few() {
    for value in [json!("text"), json!(1)] {
        let passes = |keys: usize| {
            let entries: Value = (0..keys)
                .map(|key| (format!("k{key}"), value.clone()))
                .collect();
            PASSES.set(0);
            let nested: NestedApply = parse(entries.clone());
            let merged = nested.clone().merge(nested.clone());
            assert_eq!(merged, nested);
            assert_eq!(json(&merged), entries);
            PASSES.get()
        };
        assert_eq!(passes(200), passes(2), "{value}");
    }
}

#[derive(ApplyConfiguration, JsonSchema)]
struct Listeners {
    #[apply(list_keys("name"))]
    listeners: Vec<Listener>,
}

#[derive(ApplyConfiguration, JsonSchema)]
struct Listener {
    #[schemars(default = "usual_name")]
    name: Option<String>,
    #[schemars(default = "no_limits")]
    limits: Limits,
}

#[derive(ApplyConfiguration, JsonSchema)]
struct Limits {
    cpu: Option<String>,
}

fn usual_name() -> &'static str {
    "web"
}

fn no_limits() -> Value {
    json!({})
}

#[test]
fn a_default_for_the_schema_may_have_another_type_than_its_field() {
    let unnamed = ListenerApply::default().with_limits(LimitsApply::default());
    let listeners = ListenersApply::default()
        .with_listeners([ListenerApply::default().with_name("web")])
        .with_listeners([unnamed.clone()]);
    assert_eq!(listeners.listeners, Some(vec![unnamed]));
}
