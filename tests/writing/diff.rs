//! `Diff::between`.

use kube_apply::api::core::v1::{ConfigMapApply, PodApply, SecretApply};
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

/// The text of a change inside a list that the server takes as one value.
fn inside_an_atomic_list(old: Value, new: Value) -> String {
    let route = |items| json!({"spec": {"template": {"l": items}}});
    let diff = between::<RouteApply>(route(old), route(new));
    assert_eq!(
        diff.changes()
            .iter()
            .map(|change| &change.path)
            .collect::<Vec<_>>(),
        [".spec.template.l"]
    );
    diff.to_string().replace(".spec.template", "")
}

fn of_text(old: &str, new: &str) -> String {
    let settings = |text| ConfigMapApply::default().with_data([("a", text)]);
    Diff::between(&settings(old), &settings(new)).to_string()
}

#[test]
fn only_what_differs_in_an_atomic_value_is_printed() {
    let rule = |resource, verb| json!({"group": "apps", "resource": resource, "verb": verb});
    let named = |name, value| json!({"name": name, "value": value});
    for (old, new, expected) in [
        (
            json!(["a", "b", "c"]),
            json!(["a", "x", "b", "c"]),
            &[r#"+ .l[1]: "x""#][..],
        ),
        (
            json!(["a", "b", "c"]),
            json!(["a", "c"]),
            &[r#"- .l[1]: "b""#],
        ),
        (
            json!(["a", "b", "c"]),
            json!(["c", "a", "b"]),
            &["~ .l: moved an item from 2 to 0"],
        ),
        (
            json!([[1, 2], null]),
            json!([[1, 3], {}]),
            &["~ .l[0][1]: 2 -> 3", "~ .l[1]: null -> {}"],
        ),
        (
            json!([rule("jobs", "get")]),
            json!([rule("pods", "list"), rule("jobs", "watch")]),
            &[
                r#"+ .l[0]: {"group":"apps","resource":"pods","verb":"list"}"#,
                r#"~ .l[1].verb: "get" -> "watch""#,
            ],
        ),
        (
            json!([named("a", 1), named("b", 1), named("c", 1)]),
            json!([named("b", 1), named("c", 1), named("a", 2)]),
            &[
                r#"~ .l: moved [name="a"] from 0 to 2"#,
                r#"~ .l[name="a"].value: 1 -> 2"#,
            ],
        ),
    ] {
        assert_eq!(inside_an_atomic_list(old, new), expected.join("\n"));
    }
}

#[test]
fn one_word_in_a_large_schema_is_one_short_line() {
    let versions = |word: &str| {
        let field = |index| {
            (
                format!("f{index}"),
                json!({"type": "string", "description": if index == 40 { word } else { "same" }}),
            )
        };
        json!([{"name": "v1", "schema": Value::from_iter((0..500).map(field))}])
    };
    assert_eq!(
        inside_an_atomic_list(versions("old"), versions("new")),
        r#"~ .l[name="v1"].schema.f40.description: "old" -> "new""#
    );
}

#[test]
fn long_lists_stay_short() {
    let mut items: Vec<_> = (0..10_000)
        .map(|index| json!({"name": format!("c{index}")}))
        .collect();
    let old = json!(items);
    items.rotate_right(1);
    assert_eq!(
        between::<PodApply>(pod(old.clone()), pod(json!(items))).to_string(),
        r#"~ .spec.containers: moved [name="c9999"] from 9999 to 0"#
    );
    items.reverse();
    let reversed = inside_an_atomic_list(old, json!(items));
    assert!(
        reversed.len() < 300 && reversed.ends_with(" more"),
        "{reversed}"
    );
}

#[test]
fn text_is_compared_line_by_line() {
    let old: String = (1..=100_000).map(|line| format!("line {line}\n")).collect();
    let new = old
        .replace("line 7\n", "line seven\r\n")
        .replace("line 90000\n", "");
    assert_eq!(
        of_text(&old, &new),
        "~ .data.a:\n  - 7: line 7\n  + 7: line seven\\r\n  - 90000: line 90000"
    );
}

#[test]
fn a_long_line_is_cut_down_to_its_changes() {
    for filler in ["some words ", "é", "A"].map(|filler| filler.repeat(5000)) {
        for end in ["", "\nsecond line"] {
            let line = |word| format!("{filler}{word}{filler} {word} {filler}{end}");
            let shown = of_text(&line("old"), &line("new"));
            assert!(shown.len() < 400, "{shown}");
            assert_eq!(
                ["old", "new"].map(|word| shown.matches(word).count()),
                [2, 2]
            );
        }
    }
}

#[test]
fn a_diff_serializes_its_changes() {
    let diff = between::<RouteApply>(
        json!({"spec": {"headers": {"a": "1"}}}),
        json!({"spec": {"headers": {"a": "2"}, "note": null}}),
    );
    let changes = json!([{"path": ".spec.headers.a", "old": "1", "new": "2"}, {"path": ".spec.note", "new": null}]);
    assert_eq!(json!(diff), json!({"changes": changes}));
}

#[test]
fn a_secret_in_an_atomic_value_shows_which_keys_changed_and_no_value() {
    let secret = |password: &str| {
        let metadata = json!({"annotations": {"copy": format!("a:\n  {password}\n")}});
        json!([{"kind": "Secret", "metadata": metadata, "stringData": {"a": password, "b": "same"}}])
    };
    assert_eq!(
        inside_an_atomic_list(secret("hunter2"), secret("other")),
        [
            r#"~ .l[0].metadata.annotations.copy: "***" -> "***""#,
            r#"~ .l[0].stringData.a: "***" -> "***""#
        ]
        .join("\n")
    );
    for other in [json!([]), json!([{"kind": "ConfigMap"}]), json!([1])] {
        let shown = inside_an_atomic_list(secret("hunter2"), other);
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn no_annotation_that_copies_a_secret_is_shown() {
    let secret = SecretApply::new("db", "shop").with_annotations([("example.com/copy", "hunter2")]);
    let spec = json!({"template": secret});
    let annotations =
        json!({"example.com/record": json!({"spec": spec}).to_string(), "team": "shop-team"});
    let route: RouteApply = parse(json!({"metadata": {"annotations": annotations}, "spec": spec}));
    let diff = Diff::between(&RouteApply::default(), &route);
    for shown in [
        format!("{route:?} {secret:?}"),
        format!("{diff} {diff:?} {}", json!(diff)),
    ] {
        assert!(
            shown.contains("shop-team") && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}
