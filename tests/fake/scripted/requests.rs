//! Odd bodies, methods and paths, for a built-in kind and a custom one.

use serde_json::{Value, json};

use super::Expected;
use super::things::Things;
use crate::wire::{APPLY, JSON, JSON_PATCH, MERGE, Step, comparable};

const YAML: &str = "application/yaml";

/// The collection of each kind, and an object that is stored in it.
async fn stored_objects(things: &Things) -> [(String, Value); 2] {
    let objects = things.both_kinds(json!({"size": 1}));
    for (collection, object) in &objects {
        let answers = things
            .pair
            .send(&Step::post(collection, object.clone()))
            .await;
        assert_eq!(answers.map(|(code, _)| code), [201; 2]);
    }
    objects
}

/// Each step must get its status from the server, and the same error from the fake.
///
/// Of a success only the status counts. The fake may also answer with a status in `excused`.
async fn agree_on_errors(things: &Things, steps: Vec<Expected>, excused: &[u16]) {
    let mut wrong = Vec::new();
    for (expected, step) in steps {
        let answers = things.pair.send(&step).await;
        let [real, fake] =
            answers.map(|(code, answer)| (code, (code >= 300).then(|| comparable(code, answer))));
        if real.0 != expected || (real != fake && !excused.contains(&fake.0)) {
            wrong.push(format!(
                "{step}\n  expected: {expected}\n  real: {real:?}\n  fake: {fake:?}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn a_body_is_its_first_document() {
    let things = Things::new(json!({})).await;
    let requests = [
        ("POST", "", JSON),
        ("POST", "", YAML),
        ("PUT", "/x", JSON),
        ("PUT", "/x", YAML),
        ("PATCH", "/x", APPLY),
        ("PATCH", "/x", MERGE),
        ("PATCH", "/x", JSON_PATCH),
    ];
    let mut steps = Vec::new();
    for (collection, object) in stored_objects(&things).await {
        let (api_version, kind) = (&object["apiVersion"], &object["kind"]);
        let yaml = format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: x}}\n");
        let is_built_in = kind == "ConfigMap";
        // A custom resource must say its kind, and is replaced only at a resourceVersion.
        let (nameless, replaced) = if is_built_in { (422, 200) } else { (400, 422) };
        let empty_as_yaml = [400, nameless, 400, 400, 400, 400, 400];
        let read_as_yaml = [400, 409, 400, replaced, 200, 400, 400];
        let bodies = [
            (empty_as_yaml, "".into()),
            (empty_as_yaml, " ".into()),
            ([nameless, nameless, 400, 400, 400, 400, 200], "null".into()),
            ([400, 400, 400, 400, 400, 400, 200], "[]".into()),
            ([400, 400, 400, 400, 400, 400, 422], "[null]".into()),
            ([400; 7], "1".into()),
            ([nameless, nameless, 400, 400, 400, 200, 400], "{}".into()),
            (empty_as_yaml, "{} {}".into()),
            (empty_as_yaml, "{}x".into()),
            (empty_as_yaml, "# comment".into()),
            (read_as_yaml, format!("{yaml}---\nkind: Other")),
            (read_as_yaml, format!("{yaml}---\n[")),
            (read_as_yaml, format!("---\n{yaml}---\n")),
            (empty_as_yaml, format!("---\n---\n{yaml}")),
            (
                read_as_yaml,
                format!("\u{feff}{}", yaml.replace('\n', "\r\n")),
            ),
            (
                [400, 201, 400, 400, 400, 400, 400],
                format!("{yaml}metadata: {{name: z}}"),
            ),
            (read_as_yaml, format!("{object}{object}")),
            (read_as_yaml, format!("\u{feff}{object}")),
        ];
        for (codes, body) in bodies {
            for (code, (method, name, content_type)) in codes.into_iter().zip(requests) {
                let path = format!("{collection}{name}?dryRun=All&fieldManager=a");
                steps.push((code, Step::new(method, path, content_type, json!(body))));
            }
        }
        steps.push((
            404,
            Step::delete(format!("{collection}/missing"), json!("null")),
        ));
    }
    agree_on_errors(&things, steps, &[]).await;
}

#[tokio::test]
async fn a_misdirected_request_gets_the_servers_error_or_a_501() {
    let things = Things::new(json!({})).await;
    let [built_in, custom] = stored_objects(&things).await;
    let mut steps = Vec::new();
    // The statuses of GET, POST, PUT, PATCH, DELETE and HEAD: for a ConfigMap, then for a Thing.
    let paths = [
        (
            "{collection}",
            [200, 409, 405, 405, 200, 405],
            [200, 409, 400, 400, 200, 200],
        ),
        (
            "{collection}/x",
            [200, 405, 200, 200, 200, 405],
            [200, 409, 422, 200, 200, 200],
        ),
        (
            "{collection}/x/status",
            [404; 6],
            [200, 405, 422, 200, 405, 200],
        ),
        (
            "{collection}/x/scale",
            [404; 6],
            [200, 405, 400, 422, 405, 200],
        ),
        ("{collection}/x/other", [404; 6], [404; 6]),
        (
            "{collection}/missing",
            [404, 405, 400, 404, 404, 405],
            [404, 409, 400, 404, 404, 404],
        ),
        ("{unscoped}/x", [404; 6], [404; 6]),
        (
            "{unscoped}",
            [200, 405, 405, 405, 405, 405],
            [200, 404, 404, 404, 404, 200],
        ),
        ("{discovery}", [200, 405, 405, 405, 405, 405], [200; 6]),
    ];
    for (template, of_built_in, of_custom) in paths {
        for (codes, (collection, object)) in [(of_built_in, &built_in), (of_custom, &custom)] {
            let unscoped = collection.replace(&format!("/namespaces/{}", things.namespace), "");
            let discovery = collection.split("/namespaces").next().unwrap();
            let path = format!("{template}?dryRun=All")
                .replace("{collection}", collection)
                .replace("{unscoped}", &unscoped)
                .replace("{discovery}", discovery);
            steps.extend(codes.into_iter().zip([
                Step::get(&path),
                Step::post(&path, object.clone()),
                Step::put(&path, object.clone()),
                Step::patch(&path, MERGE, object.clone()),
                Step::delete(&path, Value::Null),
                Step::new("HEAD", &path, "", Value::Null),
            ]));
        }
    }
    agree_on_errors(&things, steps, &[501]).await;
}

#[tokio::test]
async fn only_a_built_in_group_explains_a_404_with_a_status() {
    let things = Things::new(json!({})).await;
    let installed = things.path("v1", "");
    let paths = [
        "/api/v2",
        "/api/v2/pods",
        "/apis//v1",
        "/apis//v1/namespaces/default/configmaps",
        "/apis/apps/v9",
        "/apis/apps/v9/deployments",
        "/apis/apps/v1/others",
        "/apis/absent.example.com",
        "/apis/absent.example.com/v1",
        "/apis/absent.example.com/v1/namespaces/default/things/x",
        &installed.replace("/things", "/others"),
        &things.path("v9", ""),
    ];
    let mut steps = paths.map(|path| (404, Step::get(path))).to_vec();
    steps.push((200, Step::get(installed)));
    agree_on_errors(&things, steps, &[]).await;
}
