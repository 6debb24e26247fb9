//! The command, on input as people have it and on bad input.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

const HEAD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
";

/// A CRD with these top-level properties.
fn crd(properties: &[&str]) -> String {
    properties.iter().fold(HEAD.to_owned(), |crd, property| {
        format!("{crd}          {property}\n")
    })
}

fn plain() -> String {
    crd(&[
        "a: {type: string, description: größe}",
        "b: {type: string, description: größe}",
    ])
}

fn plain_json() -> Value {
    let text = json!({"type": "string", "description": "größe"});
    let version = json!({"name": "v1", "served": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"b": text, "a": text}}}});
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec})
}

fn run(folder: &Path, arguments: &str, input: &[u8]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kube-apply-codegen"));
    command
        .current_dir(folder)
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // It may refuse its input before it has read all of it.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

fn code(input: impl AsRef<[u8]>) -> String {
    let output = run(Path::new("."), "-", input.as_ref());
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The error for this input, once it is seen to leave an existing output untouched.
fn error(input: impl AsRef<[u8]>, more_arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.yaml"), input).unwrap();
    fs::write(folder.path().join("out.rs"), "old").unwrap();
    let output = run(
        folder.path(),
        format!("in.yaml -o out.rs {more_arguments}").trim(),
        b"",
    );
    assert_eq!(
        (
            output.status.code(),
            fs::read_to_string(folder.path().join("out.rs"))
                .unwrap()
                .as_str()
        ),
        (Some(1), "old")
    );
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn every_spelling_of_one_crd_gives_the_same_code() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", plain())
            .encode_utf16()
            .flat_map(to_bytes)
            .collect::<Vec<_>>()
    };
    let mut untyped_item = plain_json();
    untyped_item
        .as_object_mut()
        .unwrap()
        .retain(|name, _| name == "spec");
    let spellings = [
        plain().replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}# comment\n{}", plain()).into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        format!("---\n---\nkind: ConfigMap\ndata: {{1: .inf}}\n---\ntext\n---\n{0}---\n{0}...\n", plain()).into_bytes(),
        crd(&["a: &text {type: string, description: größe}", "b: {<<: *text, type: string}"]).into_bytes(),
        format!("{:#}", plain_json()).replace("  ", "\t").into_bytes(),
        format!("{0}\n{0}", plain_json()).into_bytes(),
        json!({"kind": "List", "items": [{"kind": "Pod"}, plain_json()]}).to_string().into_bytes(),
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinitionList", "items": [untyped_item]}).to_string().into_bytes(),
    ];
    let expected = code(plain());
    for (index, spelling) in spellings.iter().enumerate() {
        assert_eq!(code(spelling), expected, "spelling {index}");
    }
}

#[test]
fn a_folder_gives_its_yaml_and_json_files_at_any_depth() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("crds/nested")).unwrap();
    fs::create_dir_all(folder.path().join("crds/.git")).unwrap();
    std::os::unix::fs::symlink("..", folder.path().join("crds/nested/loop.yaml")).unwrap();
    for (file, text) in [
        ("nested/a.YML", plain()),
        ("README.md", "{{".to_owned()),
        (".hidden.yaml", "{{".to_owned()),
        (".git/a.yaml", "{{".to_owned()),
    ] {
        fs::write(folder.path().join("crds").join(file), text).unwrap();
    }
    for (from, name) in [("", "crds"), ("crds", ".")] {
        let output = run(&folder.path().join(from), name, b"");
        assert_eq!(String::from_utf8(output.stdout).unwrap(), code(plain()));
    }
}

#[test]
fn scalars_are_read_as_kubernetes_reads_them() {
    let code = code(crd(&[
        "on: {type: integer, default: 0644, nullable: yes}",
        "'no': {type: string, default: 2024-01-01}",
        "0x10: {type: string, enum: [=, '1', 1_0]}",
    ]));
    for part in [
        "pub true_: Option<Option<i64>>",
        "defaults it to `420`",
        "pub no: ",
        "`\"2024-01-01\"`",
        "pub _16: ",
        "`\"=\"`, `\"1\"`, `10`",
    ] {
        assert!(code.contains(part), "{part} is not in {code}");
    }
}

#[test]
fn bad_input_gets_the_file_the_place_and_the_cause() {
    let aliases: String = (1..10)
        .map(|level| {
            format!(
                "a{level}: &a{level} [{}]\n",
                format!("*a{},", level - 1).repeat(10)
            )
        })
        .collect();
    let cases = [
        (
            crd(&["{{- if .Values.a }}", "a: {type: string}", "{{- end }}"]),
            "line 15: this is a Helm template",
        ),
        (
            plain().replace("example.com\n", "{{ .Values.group }}\n"),
            "line 5: this is a Helm template",
        ),
        (
            plain().replace("example.com\n", "'{{ .Values.group }}'\n"),
            "spec.group: this is a Helm template",
        ),
        (
            plain().replace("k8s.io/v1", "k8s.io/v1beta1"),
            "v1beta1 was removed in Kubernetes 1.22",
        ),
        ("kind: Pod".to_owned(), "no CustomResourceDefinition"),
        (String::new(), "no CustomResourceDefinition"),
        (
            format!("{}---\n{}", plain(), crd(&["c: {type: string}"])),
            "has a different definition of Widget in example.com/v1",
        ),
        (
            crd(&["a: {type: strng}"]),
            "spec.versions[0].schema.openAPIV3Schema.properties.a: unknown type \"strng\"",
        ),
        (
            crd(&["a: {type: [string]}"]),
            "properties.a.type: invalid type",
        ),
        (
            crd(&["a: {type: array, x-kubernetes-list-type: map, items: {type: object}}"]),
            "needs x-kubernetes-list-map-keys",
        ),
        (
            crd(&["a: {$ref: '#/components/schemas/b'}"]),
            "a CRD cannot use $ref",
        ),
        (crd(&["a: {type: string", "b: ]"]), "line 1"),
        (
            plain().replace("Widget,", "'a b',"),
            "spec.names.kind: expected a name",
        ),
        ("{\"kind\": \n".to_owned(), "invalid JSON"),
        (
            format!("a: {}{}", "[".repeat(10_000), "]".repeat(10_000)),
            "limit",
        ),
        (
            (0..200)
                .map(|depth| format!("{}a:\n", " ".repeat(depth)))
                .collect(),
            "limit of 128 levels",
        ),
        ("[".repeat(10_000), "limit of 128 levels"),
        (
            format!("a0: &a0 [a]\n{aliases}"),
            "aliases expand past the limit of 1000000 nodes",
        ),
        (
            format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(100)),
            "aliases expand past the limit of 64 MiB",
        ),
        (" ".repeat((64 << 20) + 1), "limit of 64 MiB"),
    ];
    for (input, expected) in cases {
        let error = error(input, "");
        assert!(
            error.starts_with("error: in.yaml: ") && error.contains(expected),
            "{expected} is not in {error}"
        );
    }
    assert!(error(b"kind: Pod\nname: \xff", "").contains("in.yaml: this is not UTF-8"));
    assert!(error(plain(), "missing.yaml").starts_with("error: missing.yaml: "));
    assert!(
        error(plain(), "--object Wigdet=a::B").contains("the inputs define example.com/v1/Widget")
    );
    assert!(error(plain(), "--object Widget=Widget").contains("must start with `crate::`"));
}

#[test]
fn only_the_named_kinds_are_generated_whatever_else_the_bundle_holds() {
    let renamed = |kind| plain().replace("Widget", kind);
    let bundle = [
        plain(),
        renamed("Gadget"),
        renamed("Gadget").replace("example.com", "example.org"),
        renamed("Gadget").replace("name: v1", "name: v2"),
        renamed("Broken").replace("type: string", "type: strng"),
        renamed("Old").replace("k8s.io/v1", "k8s.io/v1beta1"),
    ]
    .join("---\n");
    let generated = |arguments: &str| {
        let output = run(Path::new("."), &format!("- {arguments}"), bundle.as_bytes());
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(
        generated("--only Widget").replace(" --only Widget", ""),
        code(plain())
    );
    let two = generated("--only v2/Gadget --only Widget --object example.org/v1/Gadget=a::B");
    let kinds: Vec<_> = two
        .lines()
        .filter_map(|line| line.strip_prefix("//     "))
        .collect();
    assert_eq!(kinds, ["example.com/v1 Widget", "example.com/v2 Gadget"]);
    assert_eq!(
        generated("--only Widget --only v2/Gadget --only Widget"),
        generated("--only v2/Gadget --only Widget")
    );

    for (arguments, expected) in [
        (
            "--only Widget --only idget",
            "--only idget: there is no such kind; the inputs define example.com/v1/Broken, example.com/v1/Gadget, ",
        ),
        ("--only Gadget", "several groups have this kind"),
        ("--only Broken", "unknown type"),
        ("--only Old", "v1beta1 was removed"),
    ] {
        let error = error(&bundle, arguments);
        assert!(error.contains(expected), "{expected} is not in {error}");
    }
}

#[test]
fn share_is_a_flag_that_the_header_records() {
    let input = crd(&["a: {type: object}", "b: {type: object}"]);
    let shared =
        String::from_utf8(run(Path::new("."), "- --share", input.as_bytes()).stdout).unwrap();
    assert!(shared.contains("-o <this file> --share\n"));
    assert!(shared.contains("pub type WidgetBApply = WidgetAApply;"));
    assert!(!code(input).contains("pub type"));
}

#[test]
fn a_patch_strategy_stands_in_for_a_list_type_in_an_openapi_document_but_not_in_a_crd() {
    let item = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    let list = |strategy, key: Option<&str>, list_type: Option<&str>| {
        json!({
            "type": "array",
            "items": if key.is_some() { item.clone() } else { json!({"type": "string"}) },
            "x-kubernetes-patch-strategy": strategy,
            "x-kubernetes-patch-merge-key": key,
            "x-kubernetes-list-type": list_type,
        })
    };
    let gvk = json!({"group": "example.com", "version": "v1", "kind": "Widget"});
    let patch = json!({"x-kubernetes-group-version-kind": gvk, "requestBody": {"content": {"application/apply-patch+yaml": {}}}, "responses": {}});
    let whole = "`a`, owned and replaced as a whole";
    for (list, expected) in [
        (
            list("merge", Some("name"), None),
            "`a`, a list keyed by `name`",
        ),
        (
            list("merge,retainKeys", Some("name"), None),
            "`a`, a list keyed by `name`",
        ),
        (list("merge", None, None), "`a`, a set"),
        (list("retainKeys", Some("name"), None), whole),
        (list("merge", Some("name"), Some("atomic")), whole),
    ] {
        let document = json!({
            "openapi": "3.0.0",
            "paths": {"/apis/example.com/v1/widgets/{name}": {"patch": patch}},
            "components": {"schemas": {"Widget": {"x-kubernetes-group-version-kind": [gvk], "properties": {"a": list}}}},
        });
        assert!(code(document.to_string()).contains(expected), "{list}");
        assert!(
            code(crd(&[&format!("a: {list}")])).contains(whole),
            "{list}"
        );
    }
}

#[test]
fn nesting_up_to_the_limit_is_generated() {
    let nested = (0..59).fold("{type: string}".to_owned(), |inner, _| {
        format!("{{type: object, properties: {{a: {inner}}}}}")
    });
    assert!(
        code(crd(&[&format!("a: {nested}")]))
            .contains(&format!("pub struct Widget{}Apply", "A".repeat(59)))
    );
}

#[test]
fn check_fails_on_a_missing_or_stale_file_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let succeeds = |arguments, input: String| {
        run(folder.path(), arguments, input.as_bytes())
            .status
            .success()
    };
    assert!(!succeeds("- -o src/out.rs --check", plain()) && !folder.path().join("src").exists());
    assert!(succeeds("- -o src/out.rs", plain()) && succeeds("- -o src/out.rs --check", plain()));
    assert!(!succeeds(
        "- -o src/out.rs --check",
        crd(&["c: {type: string}"])
    ));
    let rustfmt = Command::new("rustfmt")
        .args(["--check", "--edition=2024", "src/out.rs"])
        .current_dir(&folder)
        .status();
    assert!(rustfmt.unwrap().success());
}

#[test]
fn colliding_names_are_told_apart_in_any_order_and_a_note_says_so() {
    let [upper, lower, third] = [
        "proxyURL: {type: object}",
        "proxyUrl: {type: object}",
        "proxy_url: {type: object}",
    ];
    let output = run(Path::new("."), "-", crd(&[upper, lower]).as_bytes());
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(
        notes.contains(
            "note: Widget.proxyURL collides with another name, so it is called proxy_url_3a8c"
        ),
        "{notes}"
    );
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        code(crd(&[lower, upper]))
    );

    let fields = |code: String| {
        code.lines()
            .filter(|line| line.contains("pub proxy_url"))
            .map(|line| line.trim().to_owned())
            .collect::<Vec<_>>()
    };
    let of_two = fields(code(crd(&[upper, lower])));
    let of_three = fields(code(crd(&[third, upper, lower])));
    // Users' code spells these names.
    assert_eq!(
        of_two,
        [
            "pub proxy_url_3a8c: Option<WidgetProxyUrlXb4eeApply>,",
            "pub proxy_url: Option<WidgetProxyUrlApply>,",
        ]
    );
    assert!(
        of_three.len() == 3 && of_two.iter().all(|field| of_three.contains(field)),
        "{of_two:?} became {of_three:?}"
    );
}

#[test]
fn only_served_versions_are_generated() {
    let code = code(include_str!(
        "../../tests/data/shapes/several-versions.yaml"
    ));
    assert_eq!(
        code.lines()
            .filter(|line| line.starts_with("    pub mod "))
            .collect::<Vec<_>>(),
        ["    pub mod v1 {", "    pub mod v1beta1 {"]
    );
}
