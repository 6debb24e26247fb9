//! The real kubectl judges the reader. It works on local files here, and needs no server.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use kube_apply::yaml;
use serde_json::Value;

/// Each is tried as a value and as a key.
const WORDS: &str = "
    y Y n N yes Yes YES yEs yeS no No NO nO on On ON oN off Off OFF oFF true True TRUE tRue false False FALSE fALSE
    0 -0 +0 00 7 +7 -7 007 0400 -0644 +0644 08 09.5 0o17 0O17 -0o17 0o8 0o 0x1F 0X1f -0x10 +0x10 0x 0xG 0x+1 0x_1
    0b101 0B11 -0b11 +0b11 0b-11 0b+11 0b2 0b 1_000 1__0 1_ _1 0_7 -_1 +-1 --1 + 1,000 1:30 190:20:30.15
    9223372036854775807 -9223372036854775808 -9223372036854775809 +9223372036854775808 9007199254740993
    18446744073709551616 123456789012345678901234567890 0xFFFFFFFFFFFFFFFFF 0777777777777777777777777
    1.0 1.10 -1.50 1. .5 -.5 +.5 . .. .e1 0.1 -0.0 1_0.5 1._5 .5_0 ._5 .5_ -._5 1.2.3 3.14159265358979 0x1p4 0x1.8
    1e3 1E3 1e+3 1e-3 1.5e3 1e 1e1_0 .1e1_0 12e03 1e5 1e6 123456.0 1234567.0 0.0001 0.00001 1e18 1e19 1e21 1e39 1e999 1e-999
    .iNf .Nan -.nan +.nan inf -inf +Inf nan NaN -nan infinity +infinity nULL nil none ~~ = =~ < <<<
    2024-01-01 2024-1-1 2024-13-45 2024-01-01T10:00:00Z 12:30 500m 1Gi 1e3m 10.0.0.1 v1 größe
    'yes' \"0644\" '' '~' '<<' \"\\x41\\u00e9\\t\\N\\_\\0\"
";
/// JSON has no such key.
const VALUES: &str =
    "~ null Null NULL << 9223372036854775808 18446744073709551615 0xFFFFFFFFFFFFFFFF";
/// JSON has no such value.
const KEYS: &str = ".inf .Inf +.INF -.inf .nan .NaN";

const ACCEPTED: &[&str] = &[
    // Tags.
    "v: !!str yes",
    "v: !!str",
    "v: !!str ~",
    "v: !!int '12'",
    "v: !!int 0x10",
    "v: !!float 1",
    "v: !!float '1.5'",
    "v: !!bool 'yes'",
    "v: !!null ''",
    "v: !!binary aGVsbG8=",
    "v: !!binary |\n  aGVs\n  bG8=",
    "v: !!timestamp 2024-01-01",
    "v: ! 12",
    "v: !mine 12",
    "v: !mine {a: 1}",
    "v: !<tag:yaml.org,2002:int> '3'",
    "v: !!set {a, b}",
    "v: {!!str 010: a, !!int '010': b}",
    // Merges and repeated keys.
    "a: &a {k: 1, l: 1}\nv: {<<: *a, k: 2}",
    "a: &a {k: 1, l: 1}\nv: {k: 2, <<: *a}",
    "a: &a {k: 1}\nb: &b {k: 2, l: 2}\nv: {<<: [*a, *b]}",
    "a: &a {k: 1}\nb: &b {k: 2, l: 2}\nv: {l: 0, <<: [*a, *b], m: 3}",
    "a: &a {k: 1}\nb: &b {k: 2}\nv: {<<: *a, <<: *b}",
    "a: &a {k: 1}\nb: &b {k: 2, <<: *a}\nv: {<<: *b}",
    "a: &a {k: {deep: 1}}\nv: {k: {other: 2}, <<: *a}",
    "a: &a {k: null}\nv: {k: 1, <<: *a}",
    "a: &a {on: 1}\nv: {<<: *a, yes: 2}",
    "v: {k: 1, <<: {k: 2}}",
    "v: {<<: [{k: 1}, {k: 2}]}",
    "v: {<<: []}",
    "v: {'<<': {k: 1}}",
    "v: {!!merge '<<': {k: 1}}",
    "v: {!!str <<: {k: 1}}",
    "a: &a <<\nv: {*a : {k: 1}}",
    "v: {k: 1, k: 2}",
    "v: {k: {a: 1}, k: {b: 2}}",
    // Anchors.
    "a: &a 1\nb: &a 2\nv: *a",
    "a: &a 0x10\nv: {*a : *a}",
    "a: &a 3.14159265358979\nv: {*a : *a}",
    "&a yes: 1\nv: *a",
    "a: &a\nv: *a",
    // Layout.
    "v:",
    "v: {a, b: }",
    "v: [a: 1, b]",
    "v: {url: http://example.com:80/a, a:1}",
    "v: a#b # c",
    "v: one\n  two\n\n  three",
    "v: 'it''s\n  folded'",
    "v: \"a\\\n  b\"",
    "v: |\n  yes\n\n",
    "v: |+\n  a\n\n",
    "v: |-\n  12",
    "v: |2\n    indented",
    "v: >\n  a\n  b\n\n   c\n  d",
    "v: |\r\n  a\r\n  b\r",
    "v: [\n1,\n2\n]",
    "v:\n- - a\n  - b\n-",
    "v:\ta\t",
    "? v\n: 1",
];

const REFUSED: &[&str] = &[
    "v: .inf",
    "v: -.Inf",
    "v: [.NaN]",
    "~: 1",
    "18446744073709551615: 1",
    "[a]: 1",
    "{a: 1}: 1",
    "v: !!int abc",
    "v: !!int 1.5",
    "v: !!bool 1",
    "v: !!null a",
    "v: !!binary '*'",
    "v: {<<: 1}",
    "v: {<<: }",
    "v: {<<: [[{k: 1}]]}",
    "a: &a [{k: 1}]\nv: {<<: *a}",
    "v: &a [*a]",
    "v: *unknown",
    "v: @a",
    "v: a: b",
    "v:\n\ta: 1",
    "v: \"\\q\"",
];

fn manifest(body: &str) -> String {
    format!(
        "apiVersion: example.com/v1\nkind: Sample\nmetadata: {{name: a, labels: {{a: b}}}}\n{body}\n"
    )
}

/// The objects as kubectl would send them, or what it complains of.
fn as_kubectl_reads(text: &str) -> Result<Vec<Value>, String> {
    let no_kubeconfig = Path::new(env!("CARGO_TARGET_TMPDIR")).join("no-kubeconfig");
    std::fs::write(&no_kubeconfig, "").unwrap();
    let mut kubectl = testbed::kubectl(&no_kubeconfig)
        .unwrap()
        .args("label --local --overwrite --filename=- --output=json a=b".split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = kubectl.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(text.as_bytes()));
        kubectl.wait_with_output().unwrap()
    });
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let objects = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    Ok(objects.map(Result::unwrap).collect())
}

#[test]
fn scalars_keys_and_merges_are_read_as_kubectl_reads_them() {
    let words = |more: &'static str| WORDS.split_whitespace().chain(more.split_whitespace());
    let bodies: Vec<_> = words(VALUES)
        .map(|word| format!("v: {word}"))
        .chain(words(KEYS).map(|word| format!("v:\n  {word}: 1")))
        .chain(ACCEPTED.iter().map(ToString::to_string))
        .collect();
    let manifests: Vec<_> = bodies.iter().map(|body| manifest(body)).collect();
    let expected = as_kubectl_reads(&manifests.join("---\n")).unwrap();
    assert_eq!(expected.len(), bodies.len());

    let mut differences = Vec::new();
    for (body, expected) in bodies.iter().zip(expected) {
        let read = yaml::from_str::<Value>(&manifest(body));
        if read.as_ref().ok() != Some(&expected) {
            differences.push(format!("{body:?}: {read:?}, but kubectl reads {expected}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn what_kubectl_refuses_is_refused_with_its_line() {
    for body in REFUSED {
        let complaint = as_kubectl_reads(&manifest(body)).expect_err(body);
        assert!(complaint.contains("error parsing"), "{body}: {complaint}");
        let error = yaml::from_str::<Value>(&manifest(body)).expect_err(body);
        let line = 3 + body.lines().count();
        assert!(
            error.to_string().starts_with(&format!("line {line}: ")),
            "{body}: {error}"
        );
    }
}

#[test]
fn a_separator_with_text_glued_to_it_is_refused_as_kubectl_refuses_it() {
    for line in ["---apiVersion: v1", "----: x", "---- "] {
        let text = format!("{}{line}\n{0}", manifest("v: 1"));
        assert!(
            as_kubectl_reads(&text).unwrap_err().contains("separator"),
            "{line}"
        );
        let error = yaml::documents::<Value>(&text).unwrap_err().to_string();
        assert!(error.starts_with("line 5: only a comment"), "{error}");
    }
}

#[test]
fn json_and_lists_are_read_as_kubectl_reads_them() {
    let head = r#""metadata": {"name": "a", "labels": {"a": "b"}}"#;
    let numbers = "[1.0, 1e3, -2.0, 0.1, 1e30, 18446744073709551615]";
    let object = format!(r#"{{"apiVersion": "v1", "kind": "Pod", {head}, "v": {numbers}}}"#);
    for text in [
        format!("{object}\n{object}"),
        format!("\u{feff}{}---\n# nothing\n---\n{0}", manifest("v: 1")),
        format!("\u{feff}{}---\n\u{feff}{0}", manifest("v: 1")),
        format!(
            "{}---# from: second.yaml\r\n{}",
            manifest("v: 1"),
            manifest("v: 2")
        ),
        format!("{}---\u{a0}\n{}---#", manifest("v: 1"), manifest("v: 2")),
        format!("{{apiVersion: v1, kind: Pod, {head}, v: 010}}"),
        format!("apiVersion: v1\nkind: List\nitems: [{object}, {object}]"),
        format!("apiVersion: v1\nkind: PodList\nitems: [{{{head}}}]"),
    ] {
        assert_eq!(
            yaml::documents::<Value>(&text).unwrap(),
            as_kubectl_reads(&text).unwrap(),
            "{text}"
        );
    }
}
