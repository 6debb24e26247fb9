//! The objects recorded from a real server, each with its right extraction.

use std::fs;

use kube::core::{ApiResource, DynamicObject, GroupVersionKind};
use kube_apply::prelude::*;
use kube_apply::{DynamicApply, ExtractError, ExtractErrorKind};
use serde_json::Value;

use crate::support::{json, parse, read_json};

fn cases() -> Vec<(String, Value)> {
    let files = fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/data/extraction"
    ))
    .unwrap();
    let names = files
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".json"));
    let cases: Vec<_> = names
        .map(|name| {
            (
                name.clone(),
                read_json(&format!("tests/data/extraction/{name}")),
            )
        })
        .collect();
    assert!(cases.len() > 100);
    cases
}

fn text<'a>(case: &'a Value, pointer: &str) -> &'a str {
    case.pointer(pointer).unwrap().as_str().unwrap()
}

fn check(name: &str, case: &Value, expected: &Value, extracted: Result<Value, ExtractError>) {
    let error = case["error"].as_str().map(|error| match error {
        "no-managed-fields" => ExtractErrorKind::NoManagedFields,
        "other-api-version" => ExtractErrorKind::OtherApiVersion,
        "duplicate-key" => ExtractErrorKind::DuplicateKey,
        other => panic!("{name} expects the unknown error {other}"),
    });
    let mut expected = expected.clone();
    expected["metadata"]["resourceVersion"] = case["object"]["metadata"]["resourceVersion"].clone();
    assert_eq!(
        extracted.as_ref().map_err(ExtractError::kind),
        error.map_or(Ok(&expected), Err),
        "{name}: {extracted:?}"
    );
}

#[test]
fn every_case_extracts_through_dynamic_apply() {
    for (name, case) in cases() {
        let object: DynamicObject = parse(case["object"].clone());
        let resource = ApiResource::from_gvk(
            &GroupVersionKind::try_from(object.types.as_ref().unwrap()).unwrap(),
        );
        let extracted = DynamicApply::extract_subresource(
            &object,
            &resource,
            text(&case, "/manager"),
            text(&case, "/subresource"),
        );
        check(
            &name,
            &case,
            case.get("without_schema").unwrap_or(&case["expected"]),
            extracted.map(|mine| json(&mine)),
        );
    }
}

/// Checks the cases of one kind, and takes them off the list.
struct Checker(Vec<(String, Value)>);

impl Checker {
    fn kind<A: Extract>(&mut self, _: &str) {
        let resource = A::default().api_resource();
        let is_of_kind = |case: &Value| {
            case["object"]["apiVersion"] == *resource.api_version
                && case["object"]["kind"] == *resource.kind
        };
        for (name, case) in self.0.extract_if(.., |(_, case)| is_of_kind(case)) {
            let extracted = A::extract_subresource(
                &parse(case["object"].clone()),
                text(&case, "/manager"),
                text(&case, "/subresource"),
            );
            // Through the type, which drops the nulls that it cannot hold and writes floats its own way.
            let expected = case
                .get("expected")
                .map_or(Value::Null, |expected| json(&parse::<A>(expected.clone())));
            check(&name, &case, &expected, extracted.map(|mine| json(&mine)));
        }
    }

    fn nested<T: HasApply>(&mut self, _: &str) {}
}

include!("../../generated/every_struct.rs");

#[test]
fn every_built_in_case_extracts_through_its_type() {
    let mut checker = Checker(
        cases()
            .into_iter()
            .filter(|(_, case)| case.get("crd").is_none())
            .collect(),
    );
    check_every_struct(&mut checker);
    assert_eq!(
        checker.0.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        [""; 0],
        "these cases have no type"
    );
}
