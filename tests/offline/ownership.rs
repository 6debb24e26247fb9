//! `Ownership`, and its path syntax.

use k8s_openapi::api::core::v1::Pod;
use kube_apply::Ownership;
use proptest::prelude::*;
use serde_json::json;

use crate::extraction_rules::{entry, object};
use crate::support::{parse, seeded};

fn ownership() -> Ownership {
    let ports = json!({r#"k:{"containerPort":80,"protocol":"TCP"}"#: {"f:name": {}}});
    let mine = json!({
        "f:metadata": {"f:labels": {"f:example.com/x": {}, "f:a[": {}}, "f:finalizers": {r#"v:"a\"\u003c""#: {}}},
        "f:spec": {"f:containers": {r#"k:{"name":"web"}"#: {".": {}, "f:ports": ports}}},
    });
    let mut theirs = entry(
        "editor",
        "v1",
        json!({"f:metadata": {"f:labels": {"f:example.com/x": {}}}}),
    );
    (theirs["operation"], theirs["subresource"]) = ("Update".into(), "status".into());
    Ownership::of(&parse::<Pod>(object(
        "v1",
        "Pod",
        [entry("me", "v1", mine), theirs],
        json!({}),
    )))
    .unwrap()
}

#[test]
fn owners_are_found_by_the_paths_of_conflict_messages() {
    let ownership = ownership();
    let owners = |path| {
        ownership
            .owners(path)
            .unwrap()
            .iter()
            .map(|owner| owner.manager.as_str())
            .collect::<Vec<_>>()
    };
    assert_eq!(owners(".metadata.labels.example.com/x"), ["me", "editor"]);
    assert_eq!(owners(".metadata.labels.a["), ["me"]);
    assert_eq!(owners(r#".metadata.finalizers[="a\"\x3c"]"#), ["me"]);
    assert_eq!(owners(r#".spec.containers[name="web"]"#), ["me"]);
    assert_eq!(
        owners(r#".spec.containers[name="web"].ports[protocol="TCP",containerPort=80.0].name"#),
        ["me"]
    );
    assert_eq!(owners(".spec.containers"), [""; 0]);
}

#[test]
fn the_table_has_a_row_for_each_owned_field() {
    let table = ownership().to_string();
    let rows: Vec<_> = table
        .lines()
        .map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!((rows.len(), rows[0].as_str()), (6, "FIELD OWNERS"));
    assert_eq!(
        rows[3],
        r#".metadata.labels.example.com/x "me" (Apply), "editor" (Update of status)"#
    );
}

#[test]
fn a_path_in_another_syntax_or_nested_past_the_limit_is_refused() {
    let ownership = ownership();
    for path in [
        "spec.replicas",
        "",
        ".a[",
        ".a[name=web]",
        ".a[name=\"web\"",
        &".a".repeat(129),
        &format!(".a{}", "[0]".repeat(128)),
    ] {
        assert!(ownership.owners(path).is_err(), "{path}");
    }
    assert!(ownership.owners(&".a".repeat(128)).is_ok());
}

#[test]
fn no_path_panics_and_none_finds_an_owner_by_accident() {
    let ownership = ownership();
    let check = |path: String| {
        prop_assert!(ownership.owners(&path).map_or(true, <[_]>::is_empty));
        Ok(())
    };
    seeded(5000)
        .run(
            &r#"\.?(\[|\]|=|,|"|\\[xuU]?|\.|[0-9a-f]|é|😀|-|e){0,16}"#,
            check,
        )
        .unwrap();
}

#[test]
fn any_key_is_found_by_the_path_that_the_table_shows() {
    let check = |name: String| {
        let fields = json!({"f:spec": {format!("k:{}", json!({"name": name})): {}}});
        let ownership = Ownership::of(&parse::<Pod>(object(
            "v1",
            "Pod",
            [entry("me", "v1", fields)],
            json!({}),
        )))
        .unwrap();
        // The space keeps the path from matching as text, so it has to be parsed.
        let path = ownership
            .iter()
            .next()
            .unwrap()
            .0
            .replacen("[name", "[ name", 1);
        prop_assert_eq!(ownership.owners(&path).unwrap().len(), 1);
        Ok(())
    };
    seeded(500).run(&"(?s).{0,8}", check).unwrap();
}
