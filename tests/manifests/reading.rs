//! Manifests as people have them.

use k8s_openapi::api::core::v1::ConfigMap;
use kube_apply::api::core::v1::{ConfigMapApply, PodApply};
use kube_apply::prelude::*;
use kube_apply::yaml;
use serde_json::{Value, json};

const SETTINGS: &str = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  motto: |
    größer
    besser
";

#[test]
fn every_spelling_of_a_manifest_gives_the_same_configuration() {
    let expected =
        ConfigMapApply::new("settings", "shop").with_data([("motto", "größer\nbesser\n")]);
    for text in [
        SETTINGS.to_owned(),
        SETTINGS.trim_end().to_owned(),
        SETTINGS.replace('\n', "\r\n"),
        format!("\u{feff}{SETTINGS}"),
        format!("# top\n---\n---\n{SETTINGS}---\n# nothing\n---\nnull\n...\n"),
        format!("\u{feff}{:#}", json!(expected)).replace("  ", "\t"),
    ] {
        let read: ConfigMapApply = yaml::from_str(&text).unwrap();
        assert_eq!(read, expected, "{text}");
        let full: Vec<ConfigMap> = yaml::documents(&text).unwrap();
        let read: Vec<_> = full.iter().map(HasApply::to_apply).collect();
        assert_eq!(read, std::slice::from_ref(&expected), "{text}");
    }
}

#[test]
fn a_file_mode_is_octal_and_a_quantity_can_be_a_number() {
    let pod: PodApply = yaml::from_str(
        "spec:
          volumes: [{name: keys, secret: {defaultMode: 0400}}]
          containers: [{name: web, tty: yes, resources: {limits: {cpu: 2}}}]",
    )
    .unwrap();
    assert_eq!(
        json!(pod.spec),
        json!({
            "volumes": [{"name": "keys", "secret": {"defaultMode": 256}}],
            "containers": [{"name": "web", "tty": true, "resources": {"limits": {"cpu": "2"}}}],
        })
    );
}

#[test]
fn documents_opens_lists_at_any_depth_and_keeps_the_order() {
    let text = "
kind: A
---
kind: List
items: [{kind: B}, null, {kind: List, items: [{kind: C}]}]
---
{kind: List, items: null}
---
[{kind: D}]
---
{kind: AllowList, spec: {}}
---
{kind: E, items: [1]}";
    let read: Vec<Value> = yaml::documents(text).unwrap();
    let kinds: Vec<_> = read.iter().map(|object| &object["kind"]).collect();
    assert_eq!(kinds, ["A", "B", "C", "D", "AllowList", "E"]);
    assert!(yaml::documents::<Value>("# nothing\n").unwrap().is_empty());
}

#[test]
fn from_str_reads_a_list_as_it_stands() {
    assert_eq!(yaml::from_str::<Vec<u8>>("- 1\n- 010").unwrap(), [1, 8]);
    let list: Value = yaml::from_str("kind: List\nitems: []").unwrap();
    assert_eq!(list, json!({"kind": "List", "items": []}));
}
