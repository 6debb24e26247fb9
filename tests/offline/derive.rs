//! The derive: wire format, builders, extraction, hygiene and errors.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::marker::PhantomData;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, ObjectMeta};
use kube::CustomResource;
use kube::core::discovery::Scope;
use kube_apply::apimachinery::pkg::apis::meta::v1::ConditionApply;
use kube_apply::prelude::*;
use kube_apply::{ExtractErrorKind, Partial};
use proptest::prelude::*;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::extraction_rules::{entry, object};
use crate::support::agreement::assert_agrees_with_crd;
use crate::support::gadget::{self, *};
use crate::support::{json, parse, seeded};

/// The apply type writes the same JSON as the full type, and reads it back.
#[track_caller]
fn assert_same_wire<T>(wire: Value)
where
    T: HasApply<Apply: Serialize + DeserializeOwned> + Serialize + DeserializeOwned,
{
    let full: T = parse(wire.clone());
    assert_eq!(
        [
            json(&full),
            json(&full.to_apply()),
            json(&parse::<T::Apply>(wire.clone()))
        ],
        [wire.clone(), wire.clone(), wire]
    );
}

#[test]
fn to_apply_of_any_value_reads_back_as_that_value() {
    let choices = prop::collection::vec(prop::option::of(0..6_u8), spec_parts(0).len());
    let check = |choices: Vec<Option<u8>>| {
        let mut wire = json!({});
        choices.iter().enumerate().for_each(|(part, choice)| {
            choice
                .iter()
                .for_each(|&choice| gadget::merge(&mut wire, &spec_parts(choice)[part]))
        });
        let spec: GadgetSpec = parse(wire.clone());
        prop_assert_eq!(&parse::<GadgetSpec>(json(&spec.to_apply())), &spec);
        prop_assert_eq!(
            parse::<GadgetSpecApply>(json(&spec.to_apply())),
            spec.to_apply()
        );
        // No serde default fills in what the JSON leaves out.
        prop_assert_eq!(json(&parse::<GadgetSpecApply>(wire.clone())), wire);
        Ok(())
    };
    seeded(200).run(&choices, check).unwrap();
}

macro_rules! rename_all_rules {
    ($($rule:literal)*) => {$({
        #[derive(ApplyConfiguration, Serialize, Deserialize)]
        #[serde(rename_all = $rule)]
        enum Renamed {
            #[serde(rename_all = $rule)]
            HTTPServer2 { _ip_v4_range: u8, r#type: u8 },
        }
        assert_same_wire::<Renamed>(json(&Renamed::HTTPServer2 { _ip_v4_range: 1, r#type: 2 }));
    })*};
}

#[test]
fn every_rename_all_rule_gives_serdes_names() {
    rename_all_rules!("lowercase" "UPPERCASE" "PascalCase" "camelCase" "snake_case" "SCREAMING_SNAKE_CASE" "kebab-case" "SCREAMING-KEBAB-CASE");
}

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize)]
enum External<T> {
    Unit,
    Newtype(Option<T>),
    Tuple(u8, T),
    Struct {
        #[serde(flatten)]
        common: Common,
    },
    Encoded(#[serde(serialize_with = "as_text", deserialize_with = "from_text")] u8),
}

fn as_text<S: serde::Serializer>(number: &u8, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(number)
}

fn from_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    String::deserialize(deserializer)?
        .parse()
        .map_err(serde::de::Error::custom)
}

#[test]
fn each_kind_of_variant_keeps_its_json() {
    let variants = json!(["Unit", {"Newtype": 1}, {"Newtype": null}, {"Tuple": [1, 2]}, {"Struct": {"team": "a", "priority": 1}}, {"Encoded": "7"}]);
    assert_same_wire::<Vec<External<i8>>>(variants);
    assert_eq!(
        json(&SourceApply::GitRepo {
            clone_url: None,
            revision: Some("main".into())
        }),
        json!({"gitRepo": {"revision": "main"}})
    );
}

#[derive(ApplyConfiguration, Serialize, Deserialize)]
struct Flattening {
    own: u8,
    #[serde(flatten)]
    common: Option<Box<Common>>,
    #[serde(flatten)]
    external: External<u8>,
    #[serde(flatten)]
    internal: Auth,
}

#[derive(ApplyConfiguration, Serialize, Deserialize)]
struct CatchAll<T> {
    #[serde(flatten)]
    known: T,
    #[serde(flatten)]
    rest: HashMap<String, Value>,
}

#[test]
fn flattened_fields_keep_their_json_and_their_errors() {
    assert_same_wire::<Flattening>(
        json!({"own": 1, "team": "a", "priority": 2, "Newtype": 3, "method": "Token", "secret": "s"}),
    );
    assert_same_wire::<Flattening>(
        json!({"own": 1, "team": "a", "priority": 2, "Unit": null, "method": "Anonymous"}),
    );
    assert_same_wire::<CatchAll<Common>>(json!({"team": "a", "priority": 2, "other": [null]}));
    let error = |wire| {
        serde_json::from_value::<GadgetApply>(wire)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        error(json!({"spec": {"priority": "high"}})),
        ".spec.priority: expected an integer, found a string"
    );
    assert_eq!(
        error(json!({"spec": {"taem": "a"}})),
        ".spec.taem: unknown field"
    );
    let built = FlatteningApply::default()
        .with_common(CommonApply::default().with_team("a"))
        .with_internal(Auth::Anonymous);
    assert_eq!(json(&built), json!({"team": "a", "method": "Anonymous"}));
}

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize)]
#[serde(transparent)]
struct Transparent {
    items: Vec<u8>,
    #[serde(skip)]
    _unused: (),
}

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize)]
#[serde(from = "u8", into = "u8")]
struct Converted {
    half: u8,
}

impl From<u8> for Converted {
    fn from(whole: u8) -> Self {
        Self { half: whole / 2 }
    }
}

impl From<Converted> for u8 {
    fn from(converted: Converted) -> Self {
        converted.half * 2
    }
}

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize)]
struct Nest(Vec<Nest>);

#[derive(ApplyConfiguration, Clone, Serialize, Deserialize)]
#[serde(tag = "type")]
struct Tagged {
    size: u8,
}

#[derive(ApplyConfiguration, Serialize, Deserialize)]
pub struct Odd<K: Ord, Unused = ()> {
    transparent: Transparent,
    converted: Converted,
    nest: Nest,
    tagged: Tagged,
    pair: (u8, f32),
    by_key: BTreeMap<K, Option<u8>>,
    next: Option<Box<Odd<K, Unused>>>,
    #[serde(skip)]
    marker: PhantomData<Unused>,
}

#[derive(ApplyConfiguration, Serialize, Deserialize)]
struct Skipping<Unused> {
    #[serde(rename(serialize = "out", deserialize = "in"))]
    value: u8,
    #[serde(skip)]
    marker: PhantomData<Unused>,
}

#[test]
fn odd_shapes_keep_their_json() {
    let wire = json!({"transparent": [1], "converted": 4, "nest": [[], [[]]], "tagged": {"type": "Tagged", "size": 1}, "pair": [1, 0.1], "by_key": {"7": null}});
    assert_eq!(json(&parse::<Odd<u16, u8>>(wire.clone()).to_apply()), wire);
    assert_eq!(json(&parse::<OddApply<u16, u8>>(wire.clone())), wire);
    assert_eq!(
        json(&parse::<Skipping<fn()>>(json!({"in": 1})).to_apply()),
        json!({"out": 1})
    );
    assert_eq!(
        json(&parse::<GadgetSpecApply>(json!({"legacyKind": "paid"}))),
        json!({"kind": "paid"})
    );
}

#[test]
fn a_hash_set_always_gives_one_order() {
    let zones: Vec<_> = (10..40).map(|zone| zone.to_string()).collect();
    assert_eq!(
        GadgetSpec {
            zones: zones.iter().cloned().collect(),
            ..GadgetSpec::default()
        }
        .to_apply()
        .zones,
        Some(zones)
    );
}

#[test]
fn builders_follow_the_declared_merge_rules() {
    let port = |number| PortApply::default().with_number(number);
    let spec = GadgetSpecApply::default()
        .with_ports([port(80).with_protocol("TCP"), port(81)])
        .with_tags(["a"])
        .with_zones(["a"])
        .with_args(["a"]);
    let spec = spec
        .with_ports([port(80).with_note("new")])
        .with_tags(["b", "a"])
        .with_zones(["b"])
        .with_args(["b"])
        .with_nickname("n");
    let expected = json!({"ports": [{"number": 80, "note": "new"}, {"number": 81}], "tags": ["b", "a"], "zones": ["a", "b"], "args": ["b"], "nickname": "n"});
    assert_eq!(json(&spec), expected);
    assert_eq!(
        GadgetSpecApply::default().with_ports([]),
        GadgetSpecApply::default()
    );

    let member = |id, role| MemberApply::default().with_id(id).with_role(role);
    let status = GadgetStatusApply::default()
        .with_members([member(1, "a"), member(2, "a")])
        .with_members([member(1, "b")]);
    assert_eq!(status.members, Some(vec![member(1, "b"), member(2, "a")]));
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Template {
    metadata: Option<ObjectMeta>,
    name: Option<String>,
    conditions: Option<Vec<Condition>>,
}

#[test]
fn conditions_are_built_by_type_and_metadata_brings_its_builders() {
    let ready = |status| ConditionApply::new("Ready", status, "Reason");
    let template = TemplateApply::default()
        .with_conditions([ready(false)])
        .with_conditions([ready(true)])
        .with_name("meta")
        .with_name_field("own");
    assert_eq!(
        json(&template),
        json!({"metadata": {"name": "meta"}, "name": "own", "conditions": [ready(true)]})
    );
}

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v2", kind = "Mouse", root = "MouseRoot", plural = "mice", no_spec, status = GadgetStatus)]
#[kube(
    crates(kube_core = "::kube::core"),
    printcolumn(name = "A", type_ = "string", json_path = ".data")
)]
struct MouseData {
    data: String,
}

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Choice", namespaced)]
enum ChoiceSpec {
    Disk(Storage),
    Url(String),
}

#[test]
fn the_kind_follows_the_kube_attribute() {
    let mouse = MouseRootApply::new("m").with_spec(MouseDataApply::default().with_data("d"));
    assert_eq!(
        json(&mouse),
        json!({"apiVersion": "example.com/v2", "kind": "Mouse", "metadata": {"name": "m"}, "data": "d"})
    );
    assert_eq!(
        (mouse.api_resource().plural.as_str(), mouse.scope()),
        ("mice", Scope::Cluster)
    );

    let mut full = MouseRoot::new("m", MouseData { data: "d".into() });
    (full.status, full.metadata.uid) = (Some(GadgetStatus::default()), Some("u".into()));
    assert_eq!(full.to_apply(), mouse);
    full.metadata.managed_fields = parse(json!([entry(
        "me",
        "example.com/v2",
        json!({"f:data": {}})
    )]));
    assert_eq!(
        MouseRootApply::extract(&full, "me").unwrap(),
        mouse.with_uid("u")
    );
    assert_eq!(
        MouseRootApply::extract_status(&full, "me").unwrap(),
        MouseRootApply::for_object(&full)
    );
}

fn extract<A: Extract>(
    entry_version: Option<&str>,
    fields: Value,
    spec: Value,
) -> Result<Value, ExtractErrorKind> {
    let resource = A::default().api_resource();
    let entries = [entry(
        "me",
        entry_version.unwrap_or(&resource.api_version),
        json!({"f:spec": fields}),
    )];
    let extracted = A::extract(
        &parse(object(&resource.api_version, &resource.kind, entries, spec)),
        "me",
    );
    extracted
        .map(|mine| json(&mine)["spec"].take())
        .map_err(|error| error.kind())
}

#[test]
fn a_spec_that_is_an_enum_is_extracted_in_part() {
    let spec = json!({"Disk": {"className": "a", "gigabytes": 1}});
    assert_eq!(
        extract::<ChoiceApply>(None, json!({"f:Disk": {"f:gigabytes": {}}}), spec.clone()),
        Ok(json!({"Disk": {"gigabytes": 1}}))
    );
    assert_eq!(
        extract::<ChoiceApply>(None, json!({}), spec.clone()),
        Ok(spec)
    );
}

#[test]
fn extraction_reads_the_rust_fields_and_the_crds_merge_rules() {
    let sidecar = json!({"name": "s", "env": [{"name": "A"}, {"name": "B"}]});
    let spec = json!({
        "paused": false, "pinned": {"node": "n", "weight": 1}, "storage": {"gigabytes": 1}, "sidecar": sidecar, "selector": {"matchLabels": {"a": "b"}},
        "ports": [{"number": 80, "protocol": "TCP", "note": "n"}], "window": {"start": 1, "end": 2}, "free": {"mine": 1, "theirs": 2},
    });
    let fields = json!({
        "f:paused": {}, "f:pinned": {}, "f:storage": {}, "f:sidecar": {"f:env": {}}, "f:selector": {}, "f:window": {"f:start": {}},
        "f:ports": {r#"k:{"number":80,"protocol":"TCP"}"#: {"f:note": {}}}, "f:free": {"f:mine": {}},
    });
    let expected = json!({
        "paused": false, "pinned": {"node": "n", "weight": 1}, "storage": {}, "sidecar": {"env": sidecar["env"]}, "selector": {},
        "ports": [{"number": 80, "note": "n"}], "window": {"start": 1, "end": 2}, "free": {"mine": 1},
    });
    assert_eq!(extract::<GadgetApply>(None, fields, spec), Ok(expected));
}

#[test]
fn a_dropped_field_is_left_out_only_at_the_objects_own_version() {
    let fields = json!({"f:image": {}, "f:dropped": {}});
    let spec = json!({"image": "i", "dropped": 1});
    assert_eq!(
        extract::<GadgetApply>(None, fields.clone(), spec.clone()),
        Ok(json!({"image": "i"}))
    );
    assert_eq!(
        extract::<GadgetApply>(Some("derived.example.com/v0"), fields, spec),
        Err(ExtractErrorKind::OtherApiVersion)
    );
}

/// Each way in which markers reach a CRD.
#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Marked")]
struct MarkedSpec {
    full: Markings,
    partial: Partial<Markings>,
    template: Template,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Markings {
    #[serde(default)]
    #[schemars(!default, extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["number"]))]
    negated: Vec<Port>,
    flattened: Beside<Pinned>,
    optional: Beside<Option<Box<Pinned>>>,
    twice: Flattens,
    overruled: Overruled,
    in_variant: Placement,
    flattened_enum: Beside<Strategy>,
    newtype: Hosts,
    strategy: Option<Strategy>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Beside<T> {
    #[serde(flatten)]
    inner: T,
    own: Option<u8>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Flattens {
    #[serde(flatten)]
    common: Common,
    #[serde(flatten)]
    beside: Beside<Pinned>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "granular"))]
struct Overruled {
    #[serde(flatten)]
    pinned: Pinned,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
enum Placement {
    Fixed {
        #[serde(flatten)]
        pinned: Pinned,
        zone: String,
    },
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
enum Strategy {
    Rolling { surge: u8, pause: u8 },
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-list-type" = "set"))]
struct Hosts(Vec<String>);

#[test]
fn the_derive_divides_each_kind_as_its_crd_does() {
    assert_agrees_with_crd::<GadgetApply>(&[".spec.window"]);
    assert_agrees_with_crd::<MouseRootApply>(&[]);
    assert_agrees_with_crd::<ChoiceApply>(&[]);
    assert_agrees_with_crd::<MarkedApply>(&[]);
}

#[derive(CustomResource, ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Dial")]
struct DialSpec {
    limit: Option<Beside<Option<Bound>>>,
}

#[derive(ApplyConfiguration, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
struct Bound {
    most: u8,
}

#[test]
fn the_markers_of_a_flattened_option_hold_when_it_is_unset() {
    assert_agrees_with_crd::<DialApply>(&[]);
    let spec = json!({"limit": {"own": 1}});
    assert!(
        parse::<DialSpec>(spec.clone())
            .limit
            .unwrap()
            .inner
            .is_none()
    );
    assert_eq!(
        extract::<DialApply>(None, json!({"f:limit": {}}), spec.clone()),
        Ok(spec)
    );
}

#[derive(ApplyConfiguration)]
struct Accounts {
    #[apply(list_keys("user_name"))]
    misspelled: Vec<User>,
    #[apply(list_keys("userName", "realm"))]
    users: Vec<User>,
}

#[derive(ApplyConfiguration, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct User {
    user_name: String,
    #[serde(default)]
    #[schemars(!default)]
    realm: String,
    admin: bool,
}

#[test]
fn an_item_that_lacks_its_key_is_appended_unless_an_equal_one_is_there() {
    let named = |name| UserApply::default().with_user_name(name);
    let admin = |admin| UserApply::default().with_admin(admin);
    let accounts = AccountsApply::default()
        .with_misspelled(["a", "b"].map(named))
        .with_misspelled(["b", "c"].map(named))
        .with_users([admin(true), admin(false), admin(true)]);
    assert_eq!(accounts.misspelled.unwrap(), ["a", "b", "c"].map(named));
    assert_eq!(accounts.users.unwrap(), [true, false].map(admin));
}

#[test]
fn a_default_that_the_schema_disregards_is_no_keys_default() {
    let user = UserApply::default().with_user_name("a");
    let users = [user.clone(), user.with_realm("")];
    assert_eq!(
        AccountsApply::default()
            .with_users(users.clone())
            .users
            .unwrap(),
        users
    );
}

/// The expansion must be silent here, and must not use these names.
#[deny(missing_docs, clippy::pedantic)]
#[allow(dead_code)]
#[no_implicit_prelude]
pub mod hygiene {

    struct Option;
    struct Result;
    struct Some;
    struct None;
    struct Ok;
    struct String;
    trait Default {}

    /// Has a private type, and a type that only looks like k8s-openapi's.
    #[derive(::kube_apply::ApplyConfiguration)]
    #[apply(crate = "::kube_apply")]
    pub struct Public {
        private: ::std::option::Option<Private>,
        metadata: ObjectMeta,
        #[apply(as_is, list_keys("a"))]
        list: ::std::vec::Vec<u8>,
    }

    /// Shares a public apply type.
    #[derive(::kube_apply::ApplyConfiguration)]
    pub struct Newtype(Public);

    #[derive(::kube_apply::ApplyConfiguration)]
    struct ObjectMeta {}

    #[derive(::kube_apply::ApplyConfiguration)]
    enum Private {
        Data { value: u8 },
        Pair(u8, u8),
        Nothing,
    }
}

#[test]
fn apply_types_have_the_standard_traits_whatever_the_full_type_has() {
    fn check<
        T: Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync,
    >() {
        assert_eq!(parse::<T>(json(&T::default())), T::default());
    }
    check::<hygiene::PublicApply>();
    check::<GadgetApply>();
    check::<FlatteningApply>();
}
