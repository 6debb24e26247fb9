//! Odd bodies, methods and paths, for a built-in kind and a custom one.

use serde_json::{Value, json};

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

/// The fake's status for each step that it answers otherwise than the server. Of a success only the status counts.
async fn differences(things: &Things, steps: Vec<Step>) -> Vec<(u16, String)> {
    let mut found = Vec::new();
    for step in steps {
        let answers = things.pair.send(&step).await;
        let [real, fake] =
            answers.map(|(code, answer)| (code, (code >= 300).then(|| comparable(code, answer))));
        if real != fake {
            found.push((fake.0, format!("{step}: {real:?} and {fake:?}")));
        }
    }
    found
}

#[tokio::test]
async fn a_body_is_its_first_document() {
    let things = Things::new(json!({})).await;
    for (collection, object) in stored_objects(&things).await {
        let (api_version, kind) = (&object["apiVersion"], &object["kind"]);
        let yaml = format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: x}}\n");
        let empty = [
            "",
            " ",
            "null",
            "[]",
            "[null]",
            "1",
            "{}",
            "{} {}",
            "{}x",
            "# comment",
        ];
        let bodies = empty.map(str::to_owned).into_iter().chain([
            format!("{yaml}---\nkind: Other"),
            format!("{yaml}---\n["),
            format!("---\n{yaml}---\n"),
            format!("---\n---\n{yaml}"),
            format!("\u{feff}{}", yaml.replace('\n', "\r\n")),
            format!("{yaml}metadata: {{name: y}}"),
            format!("{object}{object}"),
            format!("\u{feff}{object}"),
        ]);
        let mut steps = Vec::new();
        for body in bodies {
            for (method, name, content_type) in [
                ("POST", "", JSON),
                ("POST", "", YAML),
                ("PUT", "/x", JSON),
                ("PUT", "/x", YAML),
                ("PATCH", "/x", APPLY),
                ("PATCH", "/x", MERGE),
                ("PATCH", "/x", JSON_PATCH),
            ] {
                let path = format!("{collection}{name}?dryRun=All&fieldManager=a");
                steps.push(Step::new(method, path, content_type, json!(body)));
            }
        }
        steps.push(Step::delete(format!("{collection}/missing"), json!("null")));
        assert_eq!(differences(&things, steps).await, []);
    }
}

#[tokio::test]
async fn a_misdirected_request_gets_the_servers_error_or_a_501() {
    let things = Things::new(json!({})).await;
    for (collection, object) in stored_objects(&things).await {
        let unscoped = collection.replace(&format!("/namespaces/{}", things.namespace), "");
        let discovery = collection.split("/namespaces").next().unwrap();
        let mut paths = ["", "/x", "/x/status", "/x/scale", "/x/other", "/missing"]
            .map(|rest| format!("{collection}{rest}"))
            .to_vec();
        paths.extend([format!("{unscoped}/x"), unscoped, discovery.to_owned()]);
        let mut steps = Vec::new();
        for path in paths.iter().map(|path| format!("{path}?dryRun=All")) {
            steps.extend([
                Step::get(&path),
                Step::post(&path, object.clone()),
                Step::put(&path, object.clone()),
                Step::patch(&path, MERGE, object.clone()),
                Step::delete(&path, Value::Null),
                Step::new("HEAD", &path, "", Value::Null),
            ]);
        }
        let mut wrong = differences(&things, steps).await;
        wrong.retain(|(code, _)| *code != 501);
        assert_eq!(wrong, []);
    }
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
    assert_eq!(
        differences(&things, paths.map(Step::get).to_vec()).await,
        []
    );
}
