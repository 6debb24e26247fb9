//! What a CRD's schema demands of its objects.

use serde_json::{Map, Value, json};

use super::things::Things;
use super::{agree, agree_about};
use crate::wire::{MERGE, Step};

#[tokio::test]
async fn a_custom_resource_is_validated() {
    let mut things = Things::new(json!({
        "mode": {"type": "string", "enum": ["on", "off"]},
        "maybe": {"type": "string", "enum": ["on", null], "nullable": true},
        "count": {"type": "integer", "minimum": 0, "maximum": 9, "exclusiveMaximum": true},
        "small": {"type": "integer", "format": "int32"},
        "word": {"type": "string", "minLength": 2, "maxLength": 3},
        "few": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 2},
        "when": {"type": "string", "format": "date-time"},
        "open": {"type": "object", "additionalProperties": true},
        "keyed": {
            "type": "array",
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["name"],
            "items": {"type": "object", "properties": {"name": {"type": "string", "default": ""}, "a": {"type": "integer"}}},
        },
    }))
    .await;
    let specs = [
        (
            201,
            json!({"mode": "on", "count": 0, "word": "éé", "few": ["a"], "when": "2020-01-01T00:00:00Z"}),
        ),
        (422, json!({"mode": "dim"})),
        (422, json!({"mode": null})),
        // The server finds `null` in no enum.
        (422, json!({"maybe": null})),
        (422, json!({"count": -1, "word": "a", "few": []})),
        (
            422,
            json!({"count": 9, "word": "abcd", "few": ["a", "b", "c"]}),
        ),
        (422, json!({"size": 1.5})),
        // It does not check the format of an integer.
        (200, json!({"small": 1_u64 << 40})),
        (422, json!({"when": "noon"})),
        (200, json!({"open": {"a": 1, "b": {"c": 1}, "d": null}})),
        (200, json!({"keyed": [{"a": 1}]})),
        (200, json!({"keyed": [{"a": 2}]})),
    ];
    let steps = specs.map(|(code, spec)| (code, things.apply("v1", "a", spec)));
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn a_whole_number_is_held_to_whole_bounds() {
    const LAST_EXACT_FLOAT: i64 = 1 << 53;
    let mut things = Things::new(json!({
        "open": {"type": "integer", "minimum": -1.5, "maximum": 1.5, "exclusiveMaximum": true},
        "share": {"type": "number", "minimum": 0.5, "maximum": 1.5},
        "wide": {"type": "integer", "minimum": -LAST_EXACT_FLOAT, "maximum": LAST_EXACT_FLOAT},
        "low": {"type": "integer", "minimum": i64::MIN},
    }))
    .await;
    // The server cuts the fraction off a bound before it compares a whole number with it.
    let small = [(422, -2), (422, -1), (201, 0), (422, 1), (422, 2)].map(|(code, number)| {
        (
            code,
            json!({"open": number, "share": number, "low": number}),
        )
    });
    let specs = small.into_iter().chain([
        (422, json!({"share": 0.25})),
        (200, json!({"share": 0.75})),
        (422, json!({"share": 1.75})),
        (200, json!({"wide": LAST_EXACT_FLOAT})),
        (422, json!({"wide": LAST_EXACT_FLOAT + 1})),
        (422, json!({"wide": -LAST_EXACT_FLOAT - 1})),
    ]);
    let steps: Vec<_> = specs
        .map(|(code, spec)| (code, things.apply("v1", "a", spec)))
        .collect();
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn patterns_and_factors_are_checked() {
    let mut things = Things::new(json!({
        "word": {"type": "string", "pattern": r"^\w+\d$", "maxLength": 4},
        "part": {"type": "string", "pattern": "b.d|[[:upper:]]"},
        "port": {"x-kubernetes-int-or-string": true, "pattern": "^[a-z]+$"},
        "both": {"type": "string", "pattern": "^2", "format": "date", "minLength": 10},
        "even": {"type": "integer", "multipleOf": 2, "maximum": 8},
        "pair": {"type": "object", "minProperties": 2, "additionalProperties": {"type": "string", "pattern": "^a"}},
    }))
    .await;
    let specs = [
        (
            201,
            json!({"word": "ab1", "part": "abéde", "port": 80, "both": "2020-01-01", "even": -4}),
        ),
        (
            422,
            json!({"word": "éb1", "part": "b\nd", "port": "80", "even": 3}),
        ),
        (
            422,
            json!({"word": "ab1\n", "part": "xYz", "port": "http", "even": 0}),
        ),
        (
            422,
            json!({"word": "a\u{663}", "both": "1999-01-01", "even": 9}),
        ),
        (422, json!({"word": "too long", "both": "1"})),
        (422, json!({"pair": {"k": "b"}})),
    ];
    let steps = specs.map(|(code, spec)| (code, things.apply("v1", "a", spec)));
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn alternatives_are_checked() {
    let text = json!({"type": "string"});
    let object = |keyword: &str, schemas: Value| json!({"type": "object", "nullable": true, "properties": {"a": text, "b": text, "tag": text}, keyword: schemas});
    let either = json!([{"required": ["a"]}, {"required": ["b"]}]);
    let tagged = |name| json!({"properties": {"tag": {"enum": [name]}}, "required": [name]});
    let mut things = Things::new(json!({
        "one": object("oneOf", either.clone()),
        "any": object("anyOf", either.clone()),
        "all": object("allOf", either),
        "not": object("not", json!({"required": ["a", "b"]})),
        "tagged": object("oneOf", json!([tagged("a"), tagged("b")])),
        "port": {"x-kubernetes-int-or-string": true, "anyOf": [{"type": "integer"}, {"type": "string"}]},
        "ip": {"type": "string", "anyOf": [{"format": "ipv4"}, {"format": "ipv6"}]},
        "list": {"type": "array", "items": text, "not": {"minItems": 2, "items": {"maxLength": 1}}},
    }))
    .await;
    let values = [
        json!(null),
        json!({}),
        json!({"a": ""}),
        json!({"a": "", "b": ""}),
        json!({"tag": "b"}),
        json!({"tag": "b", "b": ""}),
    ];
    let mut specs = Vec::new();
    for (name, codes) in [
        ("one", [201, 422, 201, 422, 422, 201]),
        ("any", [201, 422, 201, 201, 422, 201]),
        ("all", [201, 422, 422, 201, 422, 422]),
        ("not", [201, 201, 201, 422, 201, 201]),
        ("tagged", [201, 422, 201, 422, 422, 201]),
    ] {
        specs.extend(
            codes
                .into_iter()
                .zip(values.iter().map(|value| json!({name: value}))),
        );
    }
    specs.extend([
        (201, json!({"port": 1})),
        (201, json!({"port": "a"})),
        (422, json!({"port": true})),
        (422, json!({"port": 1.5})),
        (201, json!({"ip": "::1"})),
        (201, json!({"ip": "10.0.0.1"})),
        (422, json!({"ip": "here"})),
        (422, json!({"list": ["a", "b"]})),
        (201, json!({"list": ["a", "bc"]})),
    ]);
    let dry_run = things.path("v1", "?dryRun=All");
    let create = |(code, spec)| (code, Step::post(&dry_run, things.body("v1", spec)));
    let steps: Vec<_> = specs.into_iter().map(create).collect();
    agree_about(&mut things.pair, steps, |it| it["spec"].clone()).await;
}

#[tokio::test]
async fn what_is_unchanged_passes_a_stricter_schema() {
    let text = json!({"type": "string"});
    let strict = json!({"type": "string", "pattern": "^x"});
    let fields = json!({"a": text, "b": text});
    let mut things = Things::with_versions(
        json!({"word": text, "both": {"type": "object", "properties": fields}}),
        json!({
            "word": strict,
            "both": {"type": "object", "properties": fields, "allOf": [{"properties": {"a": {"pattern": "^x"}}}]},
        }),
    )
    .await;
    let patch = |spec| Step::patch(things.path("v2", "/x"), MERGE, json!({"spec": spec}));
    let steps = [
        (
            201,
            things.apply("v1", "a", json!({"word": "a", "both": {"a": "a"}})),
        ),
        (200, patch(json!({"size": 1}))),
        (422, patch(json!({"both": {"b": "b"}}))),
        (422, patch(json!({"both": {"a": "b"}}))),
        (422, patch(json!({"word": "b"}))),
    ];
    agree(&mut things.pair, steps).await;
}

#[tokio::test]
async fn a_verdict_that_is_not_known_gets_a_501() {
    let cases = [
        (
            "script",
            json!({"type": "string", "pattern": r"^\p{Greek}$"}),
            json!("α"),
            r"\p{Greek}",
        ),
        (
            "angle",
            json!({"type": "string", "pattern": r"\<"}),
            json!("<"),
            r"\<",
        ),
        (
            "folded",
            json!({"type": "string", "pattern": "(?i)é"}),
            json!("É"),
            "(?i)é",
        ),
        (
            "nested",
            json!({"type": "string", "pattern": "[a&&b]"}),
            json!("&"),
            "[a&&b]",
        ),
        (
            "cents",
            json!({"type": "number", "multipleOf": 0.25}),
            json!(1.5),
            "multipleOf",
        ),
        (
            "mail",
            json!({"type": "string", "format": "email"}),
            json!("A <a@b.c>"),
            "email",
        ),
    ];
    let fields = cases
        .iter()
        .map(|(name, schema, ..)| (*name, schema.clone()));
    let things = Things::new(fields.collect()).await;
    for (name, _, value, named) in cases {
        let step = things.apply("v1", "a", json!({name: value}));
        let [(real, _), (fake, status)] = things.pair.send(&step).await;
        assert!(real < 300 && fake == 501, "{name}: {real} and {fake}");
        let message = status["message"].as_str().unwrap();
        assert!(
            message.contains(named) && message.contains(&format!("spec.{name}")),
            "{message}"
        );
    }
}

/// Each format, with texts on which the fake must have a verdict.
const FORMATS: &[(&str, &[&str])] = &[
    ("bsonobjectid", &["507f1f77bcf86cd799439011", "507f"]),
    (
        "byte",
        &[
            "",
            "YQ==",
            "YWI=",
            "YWJj",
            "YR==",
            "YQ",
            "YQ=a",
            "YWJj\nYWJj",
            "a-_b",
        ],
    ),
    (
        "cidr",
        &[
            "10.0.0.0/8",
            "10.0.0.1/32",
            "10.0.0.0/33",
            "10.0.0.0/08",
            "10.0.0.0/+8",
            "fd00::/64",
            "::/129",
        ],
    ),
    ("creditcard", &["1234"]),
    (
        "date",
        &["2024-02-29", "2023-02-29", "20240229", "2024-2-9"],
    ),
    (
        "date-time",
        &[
            "2020-01-01T00:00:00Z",
            "2020-01-01t23:59:59.123456z",
            "2020-01-01T00:00:00-07:30",
            "2020-01-01T00:00:00",
            "2020-01-01T24:00:00Z",
            "2020-01-01T23:59:60Z",
            "2020-01-01T00:00Z",
            "2020-01-01 00:00:00Z",
            "2020-02-30T00:00:00Z",
        ],
    ),
    (
        "duration",
        &[
            "0", "30s", "1h30m", "1.5h", "-5m", "7d", "22 ns", "30", "soon",
        ],
    ),
    (
        "email",
        &["a@example.com", "a.b+c@localhost", "example.com"],
    ),
    ("hexcolor", &["#fff", "A0b1C2", "#ffff"]),
    (
        "hostname",
        &[
            "localhost",
            "my-app.example.com",
            "a.B.io",
            "a_b.com",
            "-a.com",
            "a..com",
            "*.a.com",
            "a.com.",
        ],
    ),
    (
        "ipv4",
        &["10.0.0.1", "10.0.0.256", "10.0.1", "::ffff:10.0.0.1"],
    ),
    (
        "ipv6",
        &["::1", "2001:0db8::ff00:42", "1:2:3", "fe80::1%eth0"],
    ),
    ("isbn", &["none"]),
    ("isbn10", &["none"]),
    ("isbn13", &["none"]),
    ("k8s-long-name", &["a.b-c"]),
    ("k8s-short-name", &["a-b", "1a"]),
    (
        "mac",
        &["00:1a:2B:3c:4d:5e", "00-1a-2b-3c-4d-5e", "00:1a:2b"],
    ),
    ("password", &["anything"]),
    (
        "rgbcolor",
        &["rgb(0, 128,255)", "rgb(0,0,256)", "rgb(00,0,0)", "rgb(1,2)"],
    ),
    ("ssn", &["111-22-3333", "111-22-333"]),
    (
        "uri",
        &[
            "https://example.com",
            "https://u:p@example.com:8443/a%20b?c=d&e#f",
            "/path",
            "urn:a:b",
            "file:///etc/hosts",
            "oci://host/image:tag",
            "mailto:a@example.com",
            "example.com/path",
            "?a",
            "1a:b",
        ],
    ),
    (
        "uuid",
        &[
            "a8098c1a-f86e-11da-bd1a-00112444be1e",
            "A8098C1AF86E11DABD1A00112444BE1E",
            "a8098c1a",
        ],
    ),
    ("uuid3", &["bcd02e22-68f0-3046-a512-327cca9def8f"]),
    (
        "uuid4",
        &[
            "025b0d74-00a2-4048-bf57-227c5111bb34",
            "025b0d74-00a2-4048-7f57-227c5111bb34",
        ],
    ),
    ("uuid5", &["886313e1-3b8a-5372-9b90-0c9aee199e5d"]),
    ("unheard-of", &["anything"]),
];

const ODD_TEXTS: &[&str] = &[
    " ",
    "*",
    "é",
    "\n",
    "my-host",
    "a-",
    "a.b",
    "a.b1",
    "010.0.0.1",
    "010.0.0.0/8",
    "00001::",
    "0000.5e00.5301",
    "111223333",
    "4111111111111111",
    "0321751043",
    "http://a b",
    "http://a/%zz",
    "//host/path",
    "http://[::1]/",
    "http://a:b/",
    "a@b@c",
    "\"a b\"@c",
    "1 fortnight",
    "999999999999h",
    "2020-01-01T00:00:00+01",
    "2020-01-01T00:00:00,5Z",
];

#[tokio::test]
async fn a_format_gets_the_servers_verdict_or_a_501() {
    let fields = FORMATS
        .iter()
        .map(|(format, _)| (*format, json!({"type": "string", "format": format})));
    let things = Things::new(fields.collect()).await;
    let create = |spec| Step::post(things.path("v1", "?dryRun=All"), things.body("v1", spec));
    let fake = things.pair.cluster.client();

    let mut wrong = Vec::new();
    for text in FORMATS
        .iter()
        .flat_map(|(_, texts)| *texts)
        .chain(ODD_TEXTS)
    {
        let in_all: Map<_, _> = FORMATS
            .iter()
            .map(|(format, _)| (format.to_string(), json!(text)))
            .collect();
        let [(code, status), _] = things.pair.send(&create(in_all.into())).await;
        assert_eq!(code, 422, "no text has every format: {text:?}");
        let causes = status["details"]["causes"].as_array().unwrap();
        for (format, known) in FORMATS {
            let is_refused = causes
                .iter()
                .any(|cause| cause["field"] == format!("spec.{format}"));
            match create(json!({*format: text})).send(&fake).await.0 {
                422 if is_refused => {}
                201 if !is_refused => {}
                501 if !known.contains(text) => {}
                code => wrong.push(format!("{format} {text:?}: {code}")),
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
