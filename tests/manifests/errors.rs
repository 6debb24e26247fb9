//! Errors name the place and the cause, and keep secrets.

use std::fmt::Debug;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Secret;
use kube_apply::api::apps::v1::DeploymentApply;
use kube_apply::api::core::v1::SecretApply;
use kube_apply::yaml;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// All that the error of reading `text` can show.
fn error<T: DeserializeOwned + Debug>(text: &str) -> String {
    let error = yaml::documents::<T>(text).expect_err(text);
    assert!(std::error::Error::source(&error).is_none());
    format!("{error} {error:?}")
}

#[track_caller]
fn assert_has(error: &str, part: &str) {
    assert!(error.contains(part), "{part} is not in {error}");
}

#[test]
fn bad_text_gets_its_line_and_cause() {
    let aliases: String = (1..10)
        .map(|level| {
            let items = format!("*a{},", level - 1).repeat(10);
            format!("a{level}: &a{level} [{items}]\n")
        })
        .collect();
    let nested = |inner: &str| format!("{}{inner}{}", "[".repeat(100), "]".repeat(100));
    for (text, expected) in [
        ("a: 1\r\n---\r\nb: c: d", "line 3: invalid YAML"),
        ("a: '{{ fine }}'\nb: c: d", "line 2: invalid YAML"),
        ("{\"a\": 1,\n\"b\": [}", "line 2: invalid JSON"),
        ("{a: 1,\n b: @}", "line 2: invalid YAML"),
        (
            "a: 1\nb: {{ .Values.b }}",
            "line 2: this is a Helm template",
        ),
        (
            "a: \"{{ include \"b\" . }}\"",
            "line 1: this is a Helm template",
        ),
        ("{\n// note\n\"a\": 1, \"b\": [}", "line 2: invalid JSON"),
        ("a: 1\nb: x\0y", "line 2: "),
        (&"[".repeat(10_000), "limit of 128 levels"),
        (&"- ".repeat(10_000), "limit of 128 levels"),
        (
            &format!("a: &a {}\nb: {}", nested("1"), nested("*a")),
            "line 2: it is nested deeper",
        ),
        (&format!("a0: &a0 [a]\n{aliases}"), "limit of 1000000 nodes"),
        (&" ".repeat((64 << 20) + 1), "limit of 64 MiB"),
    ] {
        assert_has(&error::<Value>(text), expected);
    }
}

#[test]
fn from_str_wants_exactly_one_document() {
    let error = |text| yaml::from_str::<Value>(text).unwrap_err().to_string();
    assert_has(&error("---\n# nothing"), "found none");
    assert_has(&error("a: 1\n---\n\nb: 2"), "line 4: expected one document");
    assert_has(&error("{}\n\n{}"), "line 3: expected one document");
}

#[test]
fn a_value_that_does_not_fit_gets_its_document_and_path() {
    let deployment = "{spec: {template: {spec: {containers: [{name: a}, {name: [b]}]}}}}";
    let path = ".spec.template.spec.containers[1].name: ";
    let alone = format!("spec: {{}}\n---\n{deployment}");
    let listed = format!("kind: List\nitems: [{{}}, {deployment}]");
    for error in [error::<DeploymentApply>, error::<Deployment>] {
        assert_has(&error(&alone), &format!("line 3: {path}"));
        assert_has(&error(&listed), &format!("line 1: .items[1]{path}"));
    }
    assert_has(
        &error::<DeploymentApply>("spec: {replica: 1}"),
        ".spec.replica: unknown field",
    );
    assert_has(&error::<Deployment>("spec: {replicas: many}"), "\"many\"");
}

#[test]
fn no_error_shows_a_secrets_value() {
    let bodies = [
        "stringData: {pin: 271828}",
        "stringData: {pin: 271828.5}",
        "stringData: {pin: 2.71828e+30}",
        "stringData: {pin: [271828]}",
        "stringData: \"a\\n\\\"271828\"",
        "data: {pin: 271828}",
        "data: {pin: '271828!'}",
        "data: pin=271828",
        "stringData: {pin: !!bool 271828}",
        "stringData: {pin: !!binary 271828!}",
        "stringData: {pin: *271828}",
        "stringData:\n  pin: !a!271828 b",
        "stringData:\n  pin: @271828",
        "stringData:\n  pin: \"271828",
        "stringData:\n  pin: 271828: a",
        "metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: 271828}}",
    ];
    for body in bodies {
        for text in [format!("kind: Secret\n{body}"), body.to_owned()] {
            for error in [error::<SecretApply>(&text), error::<Secret>(&text)] {
                assert_has(&error, "line ");
                // 33 is the byte of `!`, which a base64 decoder would name.
                for part in ["71828", "@", "33"] {
                    assert!(!error.contains(part), "{text}: {error}");
                }
            }
        }
    }
    assert_has(
        &error::<Secret>(bodies[0]),
        ".stringData.pin: expected a string",
    );
    assert_has(
        &error::<SecretApply>(bodies[6]),
        ".data.pin: expected base64",
    );
    assert_has(
        &error::<SecretApply>("data: {a: ''}\ntpye: b"),
        ".tpye: unknown field",
    );
}
