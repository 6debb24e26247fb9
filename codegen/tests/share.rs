//! Which structs `share` makes one, and what they are then called and said to be.

use std::collections::BTreeSet;

use kube_apply_codegen::Generator;

/// A CRD whose `properties` are given in flow style.
fn crd(group: &str, kind: &str, properties: &str) -> String {
    format!(
        "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: {group}
  scope: Cluster
  names: {{kind: {kind}, plural: things}}
  versions: [{{name: v1, served: true, schema: {{openAPIV3Schema: {}}}}}]
",
        object(properties)
    )
}

fn object(properties: &str) -> String {
    format!("{{type: object, properties: {{{properties}}}}}")
}

fn code(input: &str, share: bool) -> String {
    let generator = Generator::new().input_from("input", input.as_bytes());
    let generated = generator.share(share).generate().unwrap();
    generated.code().to_owned()
}

/// The shared code of a kind `W` with these two schemas, as `a` and `b`.
fn pair(a: &str, b: &str) -> String {
    code(&crd("example.com", "W", &format!("a: {a}, b: {b}")), true)
}

#[test]
fn structs_that_differ_in_more_than_docs_stay_apart_however_deep_it_is() {
    let list = |markers: &str, item: &str| format!("{{type: array, {markers}, items: {item}}}");
    let keyed = |keys: &str, default: &str| {
        list(
            &format!("x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [{keys}]"),
            &object(&format!(
                "k: {{type: string, {default}}}, l: {{type: string}}"
            )),
        )
    };
    let string = "{type: string}";
    let nullable = "{type: string, nullable: true}";
    let with = |keywords: &str| format!("{{type: object, {keywords}}}");
    let fields = "properties: {k: {type: string}}";
    let entries = "additionalProperties: {type: string}";
    let preserved = "x-kubernetes-preserve-unknown-fields: true";
    let atomic = "x-kubernetes-map-type: atomic";
    // Each differs from every other.
    let schemas = [
        object("proxyUrl: {type: string}"),
        object("proxyURL: {type: string}"),
        object("k: {type: integer}"),
        object("k: {type: integer, format: int32}"),
        object("k: {type: number}"),
        object("k: {x-kubernetes-int-or-string: true}"),
        object(&format!("k: {nullable}")),
        with(fields),
        with(&format!("{fields}, nullable: true")),
        with(&format!("{fields}, {atomic}")),
        with(&format!("{fields}, {preserved}")),
        with(&format!("{fields}, {entries}")),
        with(&format!("{fields}, x-kubernetes-embedded-resource: true")),
        with(entries),
        with(&format!("{entries}, {atomic}")),
        with(preserved),
        with(&format!("{preserved}, {atomic}")),
        list("nullable: false", string),
        list("nullable: false", nullable),
        list("x-kubernetes-list-type: set", string),
        keyed("k", ""),
        keyed("l", ""),
        keyed("k, l", ""),
        keyed("k", "default: TCP"),
        keyed("k", "default: UDP"),
        keyed("k", "default: TCP").replace("list-type: map", "list-type: atomic"),
    ];
    let mut properties = String::new();
    for (index, schema) in schemas.iter().enumerate() {
        let nested = object(&format!("outer: {}", object(&format!("inner: {schema}"))));
        properties += &format!("a{index}: {nested}, b{index}: {nested}, ");
    }
    let code = code(&crd("example.com", "W", &properties), true);
    for (index, schema) in schemas.iter().enumerate() {
        let twin = format!("pub type WB{index}Apply = WA{index}Apply;");
        assert!(code.contains(&twin), "{schema}");
        assert!(
            code.contains(&format!("pub struct WA{index}Apply ")),
            "{schema}"
        );
    }
}

#[test]
fn only_what_holds_for_every_use_stays_in_the_docs() {
    let schema = |word: &str| {
        format!(
            "{{type: array, items: {{type: object, description: {word} struct, properties: {{
                same: {{type: string, description: common text, enum: [common], default: common}},
                other: {{type: string, description: {word} text, enum: [{word}], default: {word}}}}}}}}}"
        )
    };
    let code = pair(&schema("first"), &schema("second"));
    for part in [
        "pub type WBApply = WAApply;",
        "`W.a[*]`, and of one other place",
        "common text",
        "Known values: `\"common\"`. The server defaults it to `\"common\"`.",
        // On the alias, which stands for one place.
        "second struct",
    ] {
        assert!(code.contains(part), "{part} is not in {code}");
    }
    for part in [
        "first struct",
        "first text",
        "second text",
        "values: `\"first",
        "values: `\"second",
        "to `\"first",
        "to `\"second",
    ] {
        assert!(!code.contains(part), "{part} is in {code}");
    }
}

#[test]
fn every_name_stays_and_the_order_of_the_input_does_not_matter() {
    let tls = object("ca: {type: string}");
    let deep = object(&format!("a: {tls}"));
    let mut crds = [
        crd("a.example.com", "A", &format!("a: {deep}")),
        crd("b.example.com", "B", &format!("longer: {tls}, tls: {tls}")),
        crd("b.example.com", "C", &format!("tls: {tls}, longer: {tls}")),
    ];
    let shared = code(&crds.concat(), true);
    crds.reverse();
    assert_eq!(code(&crds.concat(), true), shared);

    let names = |code: &str, keyword: &str| -> BTreeSet<String> {
        let declarations = code.split(keyword).skip(1);
        declarations
            .map(|rest| rest.split(' ').next().unwrap().to_owned())
            .collect()
    };
    let structs = names(&shared, "pub struct ");
    assert_eq!(
        Vec::from_iter(&structs),
        ["AAApply", "AApply", "BApply", "BTlsApply", "CApply"]
    );
    assert_eq!(
        &structs | &names(&shared, "pub type "),
        names(&code(&crds.concat(), false), "pub struct ")
    );
}
