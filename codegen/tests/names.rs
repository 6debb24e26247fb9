//! The names of fields and constants, which users' code spells and which never change their meaning.

use std::collections::BTreeMap;

use kube_apply_codegen::{Generated, Generator};
use serde_json::{Map, Value, json};

/// The code of a kind `W` with this schema.
fn generate(schema: &Value, share: bool) -> Generated {
    let version = json!({"name": "v1", "served": true, "schema": {"openAPIV3Schema": schema}});
    let spec = json!({"group": "example.com", "scope": "Cluster", "names": {"kind": "W", "plural": "ws"}, "versions": [version]});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec});
    let generator = Generator::new().input_from("input", crd.to_string().as_bytes());
    generator.share(share).generate().unwrap()
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn strings(names: &[&str]) -> Value {
    let properties = names
        .iter()
        .map(|&name| (name.to_owned(), json!({"type": "string"})));
    object(Map::from_iter(properties).into())
}

fn one_of(values: Value) -> Value {
    json!({"type": "string", "enum": values})
}

/// The name on the wire of each field in the code. That of a map of undeclared entries is `..`.
fn fields(generated: &Generated) -> BTreeMap<String, String> {
    let code: String = generated.code().split_whitespace().collect();
    let entries = code.split("Field::new(").skip(1).map(|entry| {
        let parts: Vec<_> = entry.split('"').collect();
        let wire = if parts[4].contains(".flatten()") {
            ".."
        } else {
            parts[1]
        };
        (parts[3].to_owned(), wire.to_owned())
    });
    entries.collect()
}

/// Each constant as `Struct::NAME = "value"`.
fn constants(generated: &Generated) -> Vec<String> {
    let mut constants = Vec::new();
    let mut owner = "";
    for line in generated.code().lines().map(str::trim) {
        if let Some(name) = line.strip_prefix("impl ") {
            owner = name.trim_end_matches(" {");
        } else if let Some(constant) = line.strip_prefix("pub const ") {
            let constant = constant.trim_end_matches(';').replace(": &'static str", "");
            constants.push(format!("{owner}::{constant}"));
        }
    }
    constants
}

#[test]
fn colliding_fields_take_their_spelling_on_the_wire_or_else_a_suffix() {
    let wires = [
        "proxyUrl",
        "proxyURL",
        "proxy_url",
        "proxy-url",
        "_proxy_url",
        "self",
        "Self",
        "Kind",
        "api_version",
    ];
    let generated = generate(&strings(&wires), false);
    let named: Vec<_> = fields(&generated)
        .into_iter()
        .map(|(name, wire)| format!("{wire} is {name}"))
        .collect();
    assert_eq!(
        named,
        [
            "Kind is Kind",
            "apiVersion is api_version",
            "api_version is api_version_8d74",
            "kind is kind",
            "metadata is metadata",
            "proxyURL is proxyURL",
            "proxyUrl is proxyUrl",
            "proxy_url is proxy_url_2805",
            "proxy-url is proxy_url_31eb",
            "_proxy_url is proxy_url_9a28",
            "Self is self_8197",
            "self is self_a277"
        ]
    );
    assert!(generated.code().contains("pub fn with_proxyURL("));
    assert!(generated.code().contains("#[allow(non_snake_case)]"));
    assert_eq!(generated.notes().len(), wires.len());
}

#[test]
fn no_added_field_takes_the_name_or_the_builder_of_another() {
    // `..` stands for preserved unknown fields.
    let pool = [
        "aB",
        "a_b",
        "_aB",
        "a-b",
        "a_b_df63",
        "extra",
        "..",
        "labels",
        "labelsField",
    ];
    let subsets = 0..1_usize << pool.len();
    let names: Vec<_> = subsets
        .map(|subset| {
            let chosen = (0..pool.len()).filter(|bit| subset >> bit & 1 == 1);
            let (rest, wires): (Vec<_>, Vec<_>) =
                chosen.map(|bit| pool[bit]).partition(|wire| *wire == "..");
            let mut schema = strings(&wires);
            schema["x-kubernetes-preserve-unknown-fields"] = json!(!rest.is_empty());
            let fields = fields(&generate(&schema, false));
            assert_eq!(fields.len(), 3 + subset.count_ones() as usize);
            let mut meanings = BTreeMap::new();
            for (name, wire) in fields {
                let builder = kube_apply_codegen::naming::builder(&name, true) + "()";
                assert_eq!(meanings.insert(builder, wire.clone()), None);
                meanings.insert(name, wire);
            }
            meanings
        })
        .collect();
    for (before, old) in names.iter().enumerate() {
        for (_, new) in (names.iter().enumerate()).filter(|(after, _)| after & before == before) {
            for (name, wire) in old {
                assert_eq!(new.get(name).unwrap_or(wire), wire, "{name} in {new:?}");
            }
        }
    }
}

#[test]
fn a_property_named_extra_and_the_map_of_undeclared_entries_both_give_up_that_name() {
    let mut schema = strings(&["extra"]);
    schema["x-kubernetes-preserve-unknown-fields"] = json!(true);
    let mut names = fields(&generate(&schema, false));
    names.retain(|name, _| name.starts_with("extra"));
    assert_eq!(
        json!(names),
        json!({"extra_9f3d": "..", "extra_1de9": "extra"})
    );
}

#[test]
fn a_note_is_one_line_whatever_the_name() {
    let generated = generate(&strings(&["a\nb", "a b"]), false);
    assert!(generated.notes()[0].starts_with("W.a\\nb collides"));
}

#[test]
fn each_known_string_is_a_constant() {
    let list = |items| json!({"type": "array", "items": items});
    let schema = object(json!({
        "2fa": one_of(json!(["1.2"])),
        "grid": list(list(one_of(json!(["s/mime"])))),
        "level": {"type": "integer", "enum": [1, 2]},
        "map": {"type": "object", "additionalProperties": one_of(json!(["*", "=~"]))},
        "port": {"x-kubernetes-int-or-string": true, "enum": ["http", 80]},
        "text": one_of(json!(["a\"; */ `b`\n"])),
        "type": {"type": "string", "nullable": true, "enum": ["NodePort", "", null, "NodePort"]},
    }));
    assert_eq!(
        constants(&generate(&schema, false)),
        [
            r#"WApply::_2FA_1_2 = "1.2""#,
            r#"WApply::GRID_S_MIME = "s/mime""#,
            r#"WApply::MAP_STAR = "*""#,
            r#"WApply::MAP_U3D_U7E = "=~""#,
            r#"WApply::TEXT_A_B = "a\"; */ `b`\n""#,
            r#"WApply::TYPE_EMPTY = """#,
            r#"WApply::TYPE_NODE_PORT = "NodePort""#,
        ]
    );
}

#[test]
fn colliding_constants_all_get_a_suffix() {
    let schema = object(json!({
        "action": one_of(json!(["replace", "Replace", "keep", "OnError"])),
        "actionOn": one_of(json!(["Error"])),
    }));
    let generated = generate(&schema, false);
    assert_eq!(
        constants(&generated),
        [
            r#"WApply::ACTION_ON_ERROR_2F77 = "OnError""#,
            r#"WApply::ACTION_REPLACE_9CFA = "Replace""#,
            r#"WApply::ACTION_KEEP = "keep""#,
            r#"WApply::ACTION_REPLACE_765A = "replace""#,
            r#"WApply::ACTION_ON_ERROR_74BF = "Error""#
        ]
    );
    assert_eq!(generated.notes().len(), 2);
}

#[test]
fn a_type_that_takes_anothers_name_gives_none_of_its_constants_a_new_value() {
    let with = |values| object(json!({"mode": one_of(values)}));
    let schema = object(json!({
        "tls": object(json!({"config": with(json!(["Off", "Strict"]))})),
        "tlsConfig": with(json!(["Off", "strict"])),
    }));
    let constants = constants(&generate(&schema, false));
    let has = |start| constants.iter().any(|constant| constant.starts_with(start));
    assert!(has("WTlsConfigApply::MODE_OFF = ") && has("WTlsConfigApply::MODE_STRICT_"));
    assert!(!has("WTlsConfigApply::MODE_STRICT = "));
}

#[test]
fn a_shared_struct_has_the_constants_of_each_use_unless_a_name_would_have_two_values() {
    let with = |values| object(json!({"in": object(json!({"mode": one_of(values)}))}));
    let schema = object(json!({
        "a": with(json!(["Fast", "Safe"])),
        "b": with(json!(["Safe", "Slow"])),
        "c": with(json!(["safe"])),
    }));
    let shared = generate(&schema, true);
    assert_eq!(
        constants(&shared),
        [
            r#"WAInApply::MODE_FAST = "Fast""#,
            r#"WAInApply::MODE_SAFE = "Safe""#,
            r#"WAInApply::MODE_SLOW = "Slow""#,
            r#"WCInApply::MODE_SAFE = "safe""#,
        ]
    );
    for part in [
        "pub type WBInApply = WAInApply;",
        "pub type WBApply = WAApply;",
        "pub struct WCApply ",
    ] {
        assert!(shared.code().contains(part), "{part}");
    }
}
