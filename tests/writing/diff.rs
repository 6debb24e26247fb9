//! `Diff::between`.

use kube_apply::api::core::v1::{PodApply, SecretApply};
use kube_apply::prelude::*;
use kube_apply::{Diff, DynamicApply};
use samples::routes_example_com::v1::RouteApply;
use serde_json::{Value, json};

use crate::support::gadget::GadgetApply;
use crate::support::parse;

fn between<A: Extract>(old: Value, new: Value) -> Diff {
    Diff::between::<A>(&parse(old), &parse(new))
}

fn lines(diff: &Diff) -> Vec<String> {
    let mut lines: Vec<_> = diff.to_string().lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

fn pod(containers: Value) -> Value {
    json!({"spec": {"containers": containers}})
}

#[test]
fn equal_configurations_have_no_change() {
    let web = pod(json!([{"name": "web", "args": []}]));
    let diff = between::<PodApply>(web.clone(), web);
    assert!(diff.is_empty());
    assert_eq!(diff.to_string(), "");
}

#[test]
fn a_change_is_at_the_deepest_value_that_both_sides_have() {
    let diff = between::<PodApply>(
        pod(
            json!([{"name": "web", "args": ["a"], "ports": [{"containerPort": 80, "name": "a"}]}, {"name": "old"}]),
        ),
        pod(
            json!([{"name": "web", "args": ["b"], "ports": [{"containerPort": 80, "name": "b"}], "resources": {"limits": {"cpu": "1"}}}]),
        ),
    );
    let expected = [
        r#"+ .spec.containers[name="web"].resources: {"limits":{"cpu":"1"}}"#,
        r#"- .spec.containers[name="old"]: {"name":"old"}"#,
        r#"~ .spec.containers[name="web"].args: ["a"] -> ["b"]"#,
        r#"~ .spec.containers[name="web"].ports[containerPort=80,protocol="TCP"].name: "a" -> "b""#,
    ];
    assert_eq!(lines(&diff), expected);
}

#[test]
fn a_new_order_is_a_change_of_the_list() {
    let old = json!([{"name": "a"}, {"name": "b"}]);
    let new = json!([{"name": "b"}, {"name": "a"}]);
    let diff = between::<PodApply>(pod(old.clone()), pod(new.clone()));
    let [change] = diff.changes() else {
        panic!("{diff}");
    };
    assert_eq!(change.path, ".spec.containers");
    assert_eq!(change.old, Some(old));
    assert_eq!(change.new, Some(new));
}

#[test]
fn custom_resources_are_divided_by_their_markers() {
    let gadget =
        |text: &str| json!({"spec": {"pinned": {"node": text}, "tags": [text], "team": text}});
    let expected = [
        r#"+ .spec.tags[="b"]: "b""#,
        r#"- .spec.tags[="a"]: "a""#,
        r#"~ .spec.pinned: {"node":"a"} -> {"node":"b"}"#,
        r#"~ .spec.team: "a" -> "b""#,
    ];
    assert_eq!(
        lines(&between::<GadgetApply>(gadget("a"), gadget("b"))),
        expected
    );

    let diff = between::<RouteApply>(
        json!({"spec": {"headers": {"a\nb": "1"}}}),
        json!({"spec": {"note": null, "headers": {}}}),
    );
    assert_eq!(
        lines(&diff),
        ["+ .spec.note: null", r#"- .spec.headers.a\nb: "1""#]
    );
}

#[test]
fn a_secrets_values_are_hidden_in_the_changes_themselves() {
    let secret = |password: &str| {
        SecretApply::new("db", "shop")
            .with_annotations([("kubectl.kubernetes.io/last-applied-configuration", password)])
            .with_data([("a", password)])
            .with_string_data([("b", password)])
    };
    let expected = [
        r#"~ .data.a: "***" -> "***""#,
        r#"~ .metadata.annotations.kubectl.kubernetes.io/last-applied-configuration: "***" -> "***""#,
        r#"~ .stringData.b: "***" -> "***""#,
    ];
    assert_eq!(
        lines(&Diff::between(&secret("hunter2"), &secret("other"))),
        expected
    );

    let dynamic = |secret: &SecretApply| DynamicApply::from_typed(secret).unwrap();
    let full = secret("hunter2");
    let empty = SecretApply::default();
    for diff in [
        Diff::between(&empty, &full),
        Diff::between(&full, &empty),
        Diff::between(&dynamic(&empty), &dynamic(&full)),
        Diff::between(&dynamic(&full), &dynamic(&secret("other"))),
    ] {
        let shown = format!("{diff:?}");
        assert_eq!(diff.changes().len(), 3, "{diff}");
        assert!(
            !shown.contains("hunter2") && !shown.contains("aHVudGVyMg"),
            "{shown}"
        );
    }
}

#[test]
fn a_secret_inside_another_kind_is_hidden_too() {
    let route = |password: &str| json!({"spec": {"template": {"apiVersion": "v1", "kind": "Secret", "stringData": {"a": password}}}});
    assert_eq!(
        lines(&between::<RouteApply>(route("hunter2"), route("other"))),
        [r#"~ .spec.template.stringData.a: "***" -> "***""#]
    );
}
