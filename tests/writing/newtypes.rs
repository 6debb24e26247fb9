//! A newtype shares the apply type of what it holds, and keeps its own serde and its markers.

use std::collections::BTreeMap;
use std::time::Duration;

use kube::CustomResource;
use kube_apply::Diff;
use kube_apply::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, json};

use crate::support::{json, parse};

/// Milliseconds in Rust, and seconds on the wire.
#[derive(ApplyConfiguration, Clone)]
struct Timeout(u64);

impl Serialize for Timeout {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(self.0 / 1000)
    }
}

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        u64::deserialize(from).map(|seconds| Self(seconds * 1000))
    }
}

/// Text on the wire.
#[derive(ApplyConfiguration)]
struct Pause(Duration);

impl Serialize for Pause {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&format_args!("{}s", self.0.as_secs()))
    }
}

impl<'de> Deserialize<'de> for Pause {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let seconds = String::deserialize(from)?
            .strip_suffix('s')
            .and_then(|seconds| seconds.parse().ok());
        seconds
            .map(|seconds| Self(Duration::from_secs(seconds)))
            .ok_or_else(|| de::Error::custom("expected seconds"))
    }
}

#[derive(ApplyConfiguration, Serialize, Deserialize)]
struct Deadline(Timeout);

#[derive(ApplyConfiguration, Serialize, Deserialize)]
enum Retry {
    After(Timeout),
}

#[derive(ApplyConfiguration, Serialize, Deserialize)]
struct Check<T> {
    timeout: Timeout,
    pause: Option<Pause>,
    deadline: Deadline,
    retry: Retry,
    by_zone: BTreeMap<String, Vec<Option<Pause>>>,
    generic: T,
    #[serde(flatten)]
    rest: BTreeMap<String, Timeout>,
}

#[test]
fn a_newtype_of_a_scalar_goes_through_its_own_serde_wherever_it_stands() {
    let wire = json!({
        "timeout": 1, "pause": "2s", "deadline": 3, "retry": {"After": 4}, "by_zone": {"a": ["5s", null]}, "generic": 6, "other": 7,
    });
    let full: Check<Timeout> = parse(wire.clone());
    let read: CheckApply<Timeout> = parse(wire.clone());
    assert_eq!(json(&full.to_apply()), wire);
    assert_eq!(json(&read), wire);
    assert_eq!(read.timeout, Some(1000));

    let overlay = CheckApply::default()
        .with_timeout(9000)
        .with_by_zone([("b", vec![None])]);
    let merged = json(&read.merge(overlay));
    assert_eq!(merged["timeout"], 9);
    assert_eq!(merged["by_zone"], json!({"a": ["5s", null], "b": [null]}));
}

#[test]
fn what_a_newtype_refuses_is_an_error_with_its_path() {
    let error = serde_json::from_value::<CheckApply<u8>>(json!({"by_zone": {"a": ["soon"]}}));
    assert_eq!(
        error.unwrap_err().to_string(),
        ".by_zone.a[0]: expected seconds"
    );
}

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-list-type" = "set"))]
struct Members(Vec<String>);

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
struct Ports(Vec<Port>);

#[derive(ApplyConfiguration, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
struct Pinned(Port);

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Port {
    name: String,
    number: Option<u16>,
}

#[derive(ApplyConfiguration, JsonSchema)]
struct Firewall<T> {
    groups: BTreeMap<String, Members>,
    #[schemars(extend("x-kubernetes-map-type" = "granular"))]
    deep: Option<BTreeMap<String, BTreeMap<String, Members>>>,
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    atomic: BTreeMap<String, Members>,
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pinned: Vec<Pinned>,
    generic: T,
}

fn firewall(wire: Value) -> FirewallApply<Members> {
    parse(wire)
}

#[test]
fn merge_follows_a_newtypes_markers_in_maps_and_lists() {
    let with = |members: &[&str], port: Value| {
        let group = json!({"admins": members});
        firewall(
            json!({"groups": group, "deep": {"a": group}, "generic": members, "pinned": [port]}),
        )
    };
    let base = with(&["ann"], json!({"name": "web", "number": 80}));
    assert_eq!(
        base.merge(with(&["bob"], json!({"name": "web"}))),
        with(&["ann", "bob"], json!({"name": "web"}))
    );

    let atomic = |name| firewall(json!({"atomic": {"admins": [name]}}));
    assert_eq!(atomic("ann").merge(atomic("bob")), atomic("bob"));
}

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Network")]
struct NetworkSpec {
    zones: BTreeMap<String, Ports>,
}

#[test]
fn a_diff_names_the_item_of_a_newtypes_keyed_list() {
    let with = |number| {
        parse::<NetworkApply>(
            json!({"spec": {"zones": {"a": [{"name": "web", "number": number}]}}}),
        )
    };
    let diff = Diff::between(&with(80), &with(81));
    let paths: Vec<_> = diff
        .changes()
        .iter()
        .map(|change| change.path.to_string())
        .collect();
    assert_eq!(paths, [r#".spec.zones.a[name="web"].number"#]);
}
