//! Documents and schemas that need care: patches, wide numbers, and small inputs that ask for much.

use kube_apply_codegen::{Error, Generated, Generator};
use serde_json::{Map, Value, json};

fn generate(input: impl ToString) -> Result<Generated, Error> {
    let generator = Generator::new().input_from("input", input.to_string().as_bytes());
    generator.generate()
}

fn refusal(input: impl ToString) -> String {
    generate(input).map(drop).unwrap_err().to_string()
}

fn with_spec(spec: Value) -> Value {
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "ws.example.com"}, "spec": spec})
}

/// A CRD whose one property `a` has this schema.
fn crd(schema: Value) -> Value {
    let schema = json!({"type": "object", "properties": {"a": schema}});
    let version = json!({"name": "v1", "served": true, "schema": {"openAPIV3Schema": schema}});
    with_spec(
        json!({"group": "example.com", "scope": "Cluster", "names": {"kind": "W", "plural": "ws"}, "versions": [version]}),
    )
}

fn reference(level: usize) -> Value {
    json!({"$ref": format!("#/components/schemas/L{level}")})
}

/// An OpenAPI document whose one property `a` is `leaf`, wrapped `levels` times through a reference.
fn document(leaf: Value, levels: usize, wrap: impl Fn(Value) -> Value) -> Value {
    let gvk = json!({"group": "example.com", "version": "v1", "kind": "W"});
    let patch = json!({"x-kubernetes-group-version-kind": gvk, "requestBody": {"content": {"application/apply-patch+yaml": {}}}, "responses": {}});
    let wrapped = (1..=levels).map(|level| (format!("L{level}"), wrap(reference(level - 1))));
    let mut schemas = Map::from_iter(wrapped);
    schemas.insert("L0".to_owned(), leaf);
    let kind =
        json!({"x-kubernetes-group-version-kind": [gvk], "properties": {"a": reference(levels)}});
    schemas.insert("W".to_owned(), kind);
    json!({"openapi": "3.0.0", "paths": {"/apis/example.com/v1/ws/{name}": {"patch": patch}}, "components": {"schemas": schemas}})
}

fn in_lists(depth: usize, item: Value) -> Value {
    (0..depth).fold(item, |items, _| json!({"type": "array", "items": items}))
}

#[test]
fn a_patch_is_passed_over_with_a_note() {
    let base = crd(json!({"type": "string"}));
    for spec in [
        json!(null),
        json!({"conversion": {"strategy": "Webhook"}}),
        json!({"names": {"shortNames": ["w"]}}),
        json!({"versions": [{"name": "v1", "served": false}]}),
    ] {
        let patch = with_spec(spec);
        let generated = generate(json!({"kind": "List", "items": [patch, base]})).unwrap();
        assert_eq!(generated.code(), generate(&base).unwrap().code());
        assert!(generated.notes()[0].contains("as a kustomize patch"));
        assert!(refusal(patch).contains("as a kustomize patch"));
    }
}

#[test]
fn a_crd_that_names_its_kind_but_lacks_a_part_is_refused_as_a_possible_patch() {
    let mut no_schema = crd(json!({}));
    no_schema["spec"]["versions"] = json!([{"name": "v1", "served": true}]);
    for partial in [with_spec(json!({"group": "example.com"})), no_schema] {
        assert!(refusal(partial).contains("if this is a kustomize patch"));
    }
    assert!(!refusal(crd(json!({"type": "strng"}))).contains("patch"));
}

#[test]
fn an_int32_is_widened_only_if_its_schema_names_a_wider_number() {
    for (mut schema, expected) in [
        (json!({"minimum": i32::MIN, "maximum": i32::MAX}), "i32"),
        (
            json!({"maximum": 1_u32 << 31, "exclusiveMaximum": true}),
            "i32",
        ),
        (json!({"maximum": 1_u32 << 31}), "i64"),
        (json!({"maximum": 1e10}), "i64"),
        (json!({"minimum": -(1_i64 << 31) - 1}), "i64"),
        (json!({"minimum": u32::MAX}), "i64"),
        (json!({"enum": [0, u32::MAX]}), "i64"),
        (json!({"default": u32::MAX}), "i64"),
    ] {
        schema["type"] = json!("integer");
        schema["format"] = json!("int32");
        let generated = generate(crd(schema.clone())).unwrap();
        let field = format!("pub a: Option<{expected}>");
        assert!(generated.code().contains(&field), "{schema}");
    }
}

#[test]
fn known_values_are_found_through_references_and_a_cycle_ends_the_search() {
    let leaf = json!({"type": "string", "enum": ["On"]});
    let generated = generate(document(leaf, 2, |inner| in_lists(1, inner))).unwrap();
    assert!(generated.code().contains("pub const A_ON: "));
    let cycle = generate(document(reference(1), 1, |inner| in_lists(1, inner))).unwrap();
    assert!(cycle.code().contains("pub a: Option<Vec<rt::Value>>"));
}

#[test]
fn depth_counts_through_references() {
    let deep = document(json!({"type": "string"}), 3, |inner| in_lists(100, inner));
    let nullable = (0..100).fold(
        json!({"type": "string"}),
        |items, _| json!({"type": "array", "nullable": true, "items": items}),
    );
    for input in [deep, crd(nullable)] {
        assert!(refusal(input).contains("deeper than the limit of 128 levels"));
    }
}

#[test]
fn aliases_and_references_expand_only_so_far() {
    let aliases = (1..16).map(|level| {
        let inner = level - 1;
        format!(
            "a{level}: &a{level} {{type: object, properties: {{l: *a{inner}, r: *a{inner}}}}}\n"
        )
    });
    let spec = crd(json!("*a15"))["spec"]
        .to_string()
        .replace("\"*a15\"", "*a15");
    let input = format!(
        "a0: &a0 {{type: string}}\n{}apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec: {spec}",
        String::from_iter(aliases)
    );
    assert!(refusal(input).contains(" structs for an input of this size"));

    let twice = |inner| json!({"type": "object", "properties": {"l": inner, "r": inner}});
    let values: Vec<_> = (0..1000).map(|value| value.to_string()).collect();
    for (leaf, expected) in [
        (
            json!({"type": "string", "enum": values}),
            " fields and known values for",
        ),
        (
            json!({"type": "string", "description": "x".repeat(1 << 20)}),
            " bytes of names and descriptions for",
        ),
    ] {
        assert!(
            refusal(document(leaf, 10, twice)).contains(expected),
            "{expected}"
        );
    }
}

#[test]
fn a_long_run_of_spaces_in_a_description_is_kept() {
    let spaces = " ".repeat(500_000);
    let description = format!("first\n{spaces}second third");
    let generated = generate(crd(json!({"type": "string", "description": description}))).unwrap();
    let (_, after) = generated.code().split_once(&spaces).unwrap();
    assert!(after.trim_start().starts_with("second\n") && after.contains("/// third\n"));
}
