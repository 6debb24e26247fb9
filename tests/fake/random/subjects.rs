//! The kinds that histories are about.

use serde_json::{Value, json};

use super::dice::Dice;
use crate::wire::{data, read_json};

/// A JSON pointer, and what its values are drawn from.
pub type Field = (String, Value);

pub struct Subject {
    pub crd: Option<Value>,
    /// The group and version's path.
    pub root: String,
    pub plural: String,
    pub is_cluster_scoped: bool,
    /// What every body has.
    pub base: Value,
    /// A history draws a few fields of each group once, and then seldom changes them.
    pub steady: Vec<Vec<Field>>,
    /// A history picks a few fields of each group, and draws them anew for each body.
    pub changing: Vec<Vec<Field>>,
    /// What the status is drawn from, if that has a subresource.
    pub status: Option<Value>,
    /// Draws from a schema, or from a pool.
    pub draw: fn(&mut Dice, &Value) -> Value,
}

/// Widget has every kind of list and map, and so gets most of the histories.
pub fn custom_resources() -> Vec<Subject> {
    let mut subjects: Vec<_> = (0..6).map(|_| custom("widget")).collect();
    subjects.extend([custom("gadget"), custom("blob")]);
    subjects
}

fn custom(name: &str) -> Subject {
    let crd = read_json(&data(&format!("histories/crds/{name}.json")));
    let version = &crd["spec"]["versions"][0];
    let properties = &version["schema"]["openAPIV3Schema"]["properties"];
    let mut fields: Vec<_> = match properties["spec"]["properties"].as_object() {
        Some(fields) => fields
            .iter()
            .map(|(name, schema)| (format!("/spec/{name}"), schema.clone()))
            .collect(),
        None => vec![
            ("/spec".to_owned(), json!({})),
            ("/other".to_owned(), json!({})),
        ],
    };
    let status = version
        .get("subresources")
        .map(|_| properties["status"].clone());
    if status.is_none() {
        fields.push(("/status".to_owned(), properties["status"].clone()));
    }
    Subject {
        root: "/apis/example.com/v1".to_owned(),
        is_cluster_scoped: false,
        plural: format!("{name}s"),
        base: json!({"apiVersion": "example.com/v1", "kind": crd["spec"]["names"]["kind"]}),
        steady: Vec::new(),
        changing: vec![fields],
        draw: Dice::value,
        status,
        crd: Some(crd),
    }
}
