//! Which CRDs are refused, and for what.

use serde_json::{Value, json};
use testbed::Cluster;

use super::agree_about;
use crate::wire::{MERGE, Pair, Step};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

fn merged(mut base: Value, patch: &Value) -> Value {
    match patch {
        Value::Object(entries) if base.is_object() => {
            for (name, entry) in entries {
                base[name] = merged(base[name].take(), entry);
            }
            base
        }
        _ => patch.clone(),
    }
}

fn version(patch: &Value) -> Value {
    let spec = json!({"type": "object", "properties": {"size": {"type": "integer"}}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    merged(
        json!({"name": "v1", "served": true, "storage": true, "schema": schema}),
        patch,
    )
}

fn crd(patch: &Value) -> Value {
    let names = json!({"kind": "Unfit", "plural": "unfits"});
    let spec = json!({"group": "dry.example.com", "scope": "Cluster", "names": names, "versions": [version(&json!({}))]});
    merged(
        json!({"metadata": {"name": "unfits.dry.example.com"}, "spec": spec}),
        patch,
    )
}

fn with_spec(patch: &Value) -> Value {
    crd(&json!({"spec": patch}))
}

fn with_version(patch: &Value) -> Value {
    with_spec(&json!({"versions": [version(patch)]}))
}

fn with_root(patch: &Value) -> Value {
    with_version(&json!({"schema": {"openAPIV3Schema": patch}}))
}

fn with_field(schema: &Value) -> Value {
    with_root(&json!({"properties": {"field": schema}}))
}

/// Both servers must take the CRD made of each `good` part, and give the same causes for each `bad` one.
async fn judge(crd_of: impl Fn(&Value) -> Value, good: Value, bad: Value) {
    let mut pair = Pair::new(&Cluster::new().await, None).await;
    let mut steps = Vec::new();
    for (code, parts) in [(201, good), (422, bad)] {
        for part in parts.as_array().unwrap() {
            steps.push((code, Step::post(format!("{CRDS}?dryRun=All"), crd_of(part))));
        }
    }
    agree_about(&mut pair, steps, |_| Value::Null).await;
}

#[tokio::test]
async fn names_and_versions() {
    let second = |patch: Value| version(&merged(json!({"name": "v2", "storage": false}), &patch));
    let selectable = json!({"selectableFields": [{"jsonPath": ".spec.size"}]});
    let good = json!([
        {"names": {"shortNames": ["u"], "categories": ["all"]}},
        {"preserveUnknownFields": false},
        {"versions": [version(&json!({})), second(json!({}))]},
    ]);
    let bad = json!([
        {"group": ""}, {"group": "dotless"}, {"group": "Upper.com"},
        {"scope": ""}, {"scope": "Global"},
        {"names": {"kind": ""}}, {"names": {"kind": "Un_fit"}}, {"names": {"plural": "1s"}},
        {"names": {"listKind": "Unfit", "singular": "U", "shortNames": ["u", ""], "categories": ["a.b"]}},
        {"preserveUnknownFields": true},
        {"versions": []},
        {"versions": [version(&json!({"storage": false}))]},
        {"versions": [version(&json!({})), second(json!({"storage": true}))]},
        {"versions": [version(&json!({})), second(json!({"name": "v1"}))]},
        {"versions": [version(&json!({})), second(json!({"schema": null}))]},
        {"versions": [version(&json!({})), second(json!({"schema": {"openAPIV3Schema": {"type": "string"}}}))]},
        {"versions": [version(&json!({})), second(json!({"subresources": {"scale": {}}, "additionalPrinterColumns": [{}]}))]},
        {"versions": [version(&json!({})), second(selectable)]},
    ]);
    judge(with_spec, good, bad).await;
}

#[tokio::test]
async fn a_protected_group_needs_approval() {
    let approved = |approval: &Value| {
        let annotations = json!({"api-approved.kubernetes.io": approval});
        crd(
            &json!({"metadata": {"name": "unfits.a.k8s.io", "annotations": annotations}, "spec": {"group": "a.k8s.io"}}),
        )
    };
    judge(
        approved,
        json!(["unapproved, yet", "https://example.com/1#a"]),
        json!(["", "yes", "/1"]),
    )
    .await;
}

#[tokio::test]
async fn the_parts_of_a_version() {
    let scale = |spec: &str, status: &str, selector: &str| json!({"subresources": {"scale": {"specReplicasPath": spec, "statusReplicasPath": status, "labelSelectorPath": selector}}});
    let select = |paths: &[&str]| json!({"selectableFields": Vec::from_iter(paths.iter().map(|path| json!({"jsonPath": path})))});
    let beside_status =
        |root: Value| json!({"subresources": {"status": {}}, "schema": {"openAPIV3Schema": root}});
    let good = json!([
        {"deprecated": true, "deprecationWarning": "old"},
        {"additionalPrinterColumns": [{"name": "a", "type": "date", "format": "date-time", "jsonPath": ".a[0]"}]},
        scale(".spec.a", ".status.a", ""),
        select(&[".spec.size"]),
        beside_status(json!({"required": ["spec"], "title": "a"})),
    ]);
    let bad = json!([
        {"name": "V1"}, {"name": ""}, {"schema": null}, {"schema": {"openAPIV3Schema": null}},
        {"deprecationWarning": "old"}, {"deprecated": true, "deprecationWarning": "a\nb"},
        {"additionalPrinterColumns": [{}, {"name": "a", "type": "array", "format": "a", "jsonPath": "a"}]},
        scale("", "", ""), scale(".status.a", "status.a", ".a"),
        select(&["", ".spec", ".spec.other", "spec.size", ".spec['size']", ".spec.size", ".spec.size"]),
        beside_status(json!({"minProperties": 1})),
        beside_status(json!({"anyOf": [{"required": ["spec"]}]})),
    ]);
    judge(with_version, good, bad).await;
}

#[tokio::test]
async fn conversion() {
    let webhook = |client: Value, versions: Value| json!({"strategy": "Webhook", "webhook": {"clientConfig": client, "conversionReviewVersions": versions}});
    let client = |client: Value| webhook(client, json!(["v1"]));
    let service = |patch: Value| {
        client(json!({"service": merged(json!({"name": "a", "namespace": "a"}), &patch)}))
    };
    let good = json!([{"strategy": "None"}, service(json!({"path": "/a/b/"})), service(json!({"path": "/"}))]);
    let bad = json!([
        {}, {"strategy": "Other"}, {"strategy": "Webhook"},
        merged(service(json!({})), &json!({"strategy": "None"})),
        client(json!({})), client(json!({"url": "http://a.invalid"})), client(json!({"url": "https://a.invalid?b"})),
        service(json!({"name": ""})), service(json!({"port": 0, "path": "a"})), service(json!({"path": "/a//B"})),
        webhook(Value::Null, json!(["v2", "v2", "V"])),
    ]);
    judge(
        |conversion| with_spec(&json!({"conversion": conversion})),
        good,
        bad,
    )
    .await;
}

#[tokio::test]
async fn the_root_of_a_schema() {
    let metadata = |schema: Value| json!({"properties": {"metadata": merged(json!({"type": "object"}), &schema)}});
    let good = json!([
        metadata(json!({"properties": {"name": {"type": "string", "maxLength": 9}}})),
        {"oneOf": [{"properties": {"spec": {"required": ["size"]}}}]},
        {"type": null, "x-kubernetes-preserve-unknown-fields": true},
    ]);
    let bad = json!([
        {"type": null}, {"type": "string"}, {"nullable": true}, {"additionalProperties": true},
        {"properties": {"kind": {"type": "integer"}, "metadata": {"type": "string"}}},
        {"properties": {"kind": {"type": "string", "default": "Unfit"}}},
        metadata(json!({"description": "a"})),
        metadata(json!({"properties": {"labels": {"type": "object"}}})),
        {"anyOf": [{"properties": {"other": {}, "spec": {"items": {}}}}]},
    ]);
    judge(with_root, good, bad).await;
}

#[tokio::test]
async fn a_schema_must_be_structural() {
    let string = json!({"type": "string"});
    let either = json!([{"type": "integer"}, string]);
    let good = json!([
        {"x-kubernetes-int-or-string": true, "anyOf": either},
        {"x-kubernetes-int-or-string": true, "allOf": [{"anyOf": either}, {"pattern": "a"}]},
        {"type": "object", "properties": {"a": string}, "additionalProperties": true},
        {"type": "array", "items": string, "uniqueItems": false},
        {"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true},
    ]);
    let bad = json!([
        {}, {"type": "text"}, {"type": "null"}, {"type": "array"}, {"type": "array", "items": {}},
        {"type": "array", "items": [string]},
        {"type": "array", "items": string, "uniqueItems": true},
        {"$ref": "a"}, {"id": "a"}, {"$schema": "a"}, {"definitions": {"a": string}}, {"additionalItems": false},
        {"type": "object", "patternProperties": {"a": string}, "additionalProperties": false},
        {"type": "object", "dependencies": {"a": ["b"]}},
        {"type": "object", "properties": {"a": string}, "additionalProperties": string},
        {"type": "object", "properties": {"a": string}, "additionalProperties": false},
        {"type": "object", "additionalProperties": {}},
        {"x-kubernetes-preserve-unknown-fields": false},
        {"x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-int-or-string": true},
        {"x-kubernetes-embedded-resource": true, "additionalProperties": true},
        {"type": "object", "x-kubernetes-embedded-resource": true, "properties": {"kind": {"type": "object"}}},
        {"type": "string", "oneOf": either},
        {"type": "object", "oneOf": [{"properties": {"a": {}}, "additionalProperties": false}]},
        {"type": "string", "not": {"description": "a", "title": "a", "nullable": true, "default": "", "x-kubernetes-int-or-string": true}},
        {"type": "object", "allOf": [{"additionalProperties": true, "properties": {"metadata": {}, "a": string}}]},
    ]);
    judge(with_field, good, bad).await;
}

#[tokio::test]
async fn list_and_map_markers() {
    let list = |kind: &str, item: Value| json!({"type": "array", "x-kubernetes-list-type": kind, "items": item});
    let keyed = |keys: Value, key: Value| {
        let item = json!({"type": "object", "required": ["a"], "properties": {"a": {"type": "string"}, "b": key}});
        merged(
            list("map", item),
            &json!({"x-kubernetes-list-map-keys": keys}),
        )
    };
    let string = || json!({"type": "string"});
    let good = json!([
        list(
            "set",
            json!({"type": "object", "x-kubernetes-map-type": "atomic"})
        ),
        list("set", json!({"type": "array", "items": string()})),
        keyed(json!(["a", "b"]), json!({"type": "string", "default": ""})),
    ]);
    let bad = json!([
        {"type": "string", "x-kubernetes-map-type": "other"},
        {"x-kubernetes-list-type": "map"},
        {"type": "array", "items": string(), "x-kubernetes-list-map-keys": ["a"]},
        list("other", string()), list("map", string()),
        list("set", json!({"type": "object", "nullable": true})), list("set", list("set", string())),
        keyed(json!(["a", "a"]), string()), keyed(json!(["c"]), string()),
        keyed(json!(["b"]), json!({"type": "object", "nullable": true})),
    ]);
    judge(with_field, good, bad).await;
}

#[tokio::test]
async fn a_default_must_fit_its_schema() {
    let object = |default: Value| json!({"type": "object", "required": ["a"], "properties": {"a": {"type": "integer", "default": 1}}, "default": default});
    let set = |default: Value| json!({"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "integer"}, "default": default});
    let good = json!([
        object(json!({"a": 2})), set(json!([1, 1])),
        {"type": "number", "default": 1},
        {"x-kubernetes-int-or-string": true, "default": true},
        {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "default": {"a": 1}},
        {"type": "object", "additionalProperties": {"type": "integer", "default": "x"}},
    ]);
    let bad = json!([
        object(json!({})), object(json!({"a": "x"})), object(json!({"a": 1, "b": 1})), object(json!({"a": null})),
        set(json!(["x"])),
        {"type": "integer", "default": "x"},
        {"type": "integer", "minimum": 1, "default": 0},
        {"type": "string", "enum": ["a"], "default": ""},
        {"type": "string", "format": "date-time", "default": "x"},
        {"type": "string", "not": {"enum": ["a"]}, "default": "a"},
        {"type": "object", "properties": {"a": {}}, "default": 1},
    ]);
    judge(with_field, good, bad).await;
}

#[tokio::test]
async fn a_pattern_must_be_in_gos_syntax() {
    let good = json!([
        r"^\p{L}+?[]a][^]\]][[:alpha:](]$",
        r"(?i)(?P<a>b)(?<c>d)(?:e|)*",
        r"\Q(*\E\x{41}{2}a{,2}{a}\12\_",
        "^*a{1000}b{2,}"
    ]);
    let bad = json!([
        "(?=a)", "(?<!a)", "(?>a)", r"(a)\1", r"\u0041", r"a\Z", "a\\", "(a", "a)", "[a", "*a",
        "a|+", "a++", "a{1001}", "a{2,1}"
    ]);
    judge(
        |pattern| with_field(&json!({"type": "string", "pattern": pattern})),
        good,
        bad,
    )
    .await;
}

#[tokio::test]
async fn the_fields_of_a_validation_rule() {
    let with_rule = |rule: &Value| {
        let properties =
            json!({"a": {"type": "object", "additionalProperties": {"type": "string"}}});
        let rules = [merged(json!({"rule": "true"}), rule)];
        with_field(
            &json!({"type": "object", "properties": properties, "x-kubernetes-validations": rules}),
        )
    };
    let good =
        json!([{"fieldPath": ".a['b.c']", "reason": "FieldValueForbidden"}, {"rule": "true\n"}]);
    let bad = json!([
        {"rule": " "}, {"rule": "true ||\nfalse"}, {"message": " "}, {"message": "a\nb"},
        {"messageExpression": " ", "reason": "Other", "fieldPath": ".b"}, {"fieldPath": "a"},
    ]);
    judge(with_rule, good, bad).await;
}

#[tokio::test]
async fn what_an_update_cannot_change() {
    let real = Cluster::new().await;
    let group = format!("{}.example.com", real.namespace);
    let name = format!("unfits.{group}");
    let installed = crd(&json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": name}, "spec": {"group": group},
    }));
    real.install(&installed).await;
    let mut pair = Pair::new(&real, Some(&installed)).await;
    let changes = [
        (200, json!({"names": {"shortNames": ["u"]}})),
        (
            422,
            json!({"group": "other.example.com", "scope": "Namespaced"}),
        ),
        (422, json!({"names": {"kind": "Other", "plural": "others"}})),
        (422, json!({"versions": [version(&json!({"name": "v2"}))]})),
    ];
    let path = format!("{CRDS}/{name}?dryRun=All");
    let steps =
        changes.map(|(code, spec)| (code, Step::patch(&path, MERGE, json!({"spec": spec}))));
    agree_about(&mut pair, steps, |_| Value::Null).await;
}
