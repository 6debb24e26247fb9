//! Extracting one custom resource through both derives.

use std::collections::BTreeMap;
use std::hint::black_box;

use benches::table::{faster, within};
use benches::timing::{compare, task};
use kube::CustomResource;
use kube_apply::prelude::*;
use optionable::Optionable;
use optionable::kube::ExtractManagedFields;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(
    CustomResource, ApplyConfiguration, Optionable, Clone, Debug, Serialize, Deserialize, JsonSchema,
)]
#[kube(
    group = "example.com",
    version = "v1",
    kind = "Database",
    namespaced,
    derive = "Optionable"
)]
#[kube(attr = "optionable(kube(resource), derive(Clone, Debug, Default, Deserialize, Serialize))")]
#[optionable(kube(), derive(Clone, Debug, Default, Deserialize, Serialize))]
#[serde(rename_all = "camelCase")]
pub struct DatabaseSpec {
    image: String,
    replicas: i32,
    read_only: bool,
    storage: Storage,
    settings: BTreeMap<String, String>,
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    users: Vec<User>,
}

#[derive(ApplyConfiguration, Optionable, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[optionable(kube(), derive(Clone, Debug, Default, Deserialize, Serialize))]
pub struct Storage {
    class: String,
    gigabytes: u32,
}

#[derive(ApplyConfiguration, Optionable, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[optionable(kube(), derive(Clone, Debug, Default, Deserialize, Serialize))]
pub struct User {
    name: String,
    secret: String,
    roles: Vec<String>,
}

/// What the server records for a manager that applied all of `value`.
fn fields_of(name: &str, value: &Value) -> Value {
    match value {
        Value::Object(entries) => entries
            .iter()
            .map(|(name, value)| (format!("f:{name}"), fields_of(name, value)))
            .collect(),
        Value::Array(items) if name == "users" => {
            let item = |item: &Value| {
                let mut fields = fields_of("", item);
                fields["."] = json!({});
                (format!("k:{}", json!({"name": item["name"]})), fields)
            };
            items.iter().map(item).collect()
        }
        _ => json!({}),
    }
}

pub fn run() {
    let settings: Value = (0..10)
        .map(|index| (format!("setting-{index}"), "value"))
        .collect();
    let users: Value = (0..10)
        .map(|index| json!({"name": format!("user-{index}"), "secret": "password", "roles": ["read", "write"]}))
        .collect();
    let storage = json!({"class": "fast", "gigabytes": 10});
    let spec = json!({"image": "database:1", "replicas": 3, "readOnly": false, "storage": storage, "settings": settings, "users": users});
    let fields = fields_of("", &json!({"spec": spec}));
    let entry = json!({"manager": "owner", "operation": "Apply", "apiVersion": "example.com/v1", "fieldsType": "FieldsV1", "fieldsV1": fields});
    let metadata = json!({"name": "orders", "namespace": "shop", "uid": "u", "resourceVersion": "1", "managedFields": [entry]});
    let object: Database =
        serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap();

    let ours = || DatabaseApply::extract(black_box(&object), "owner").unwrap();
    let theirs = || {
        black_box(&object)
            .clone()
            .extract("owner", None)
            .unwrap()
            .unwrap()
    };
    assert_eq!(
        [&json!(ours())["spec"], &json!(theirs())["spec"]],
        [&spec, &spec]
    );
    let result = ours();
    let [ours, theirs, clone, floor] = compare([
        task(ours),
        task(theirs),
        task(|| object.clone()),
        task(|| result.clone()),
    ]);
    faster(
        "extract a derived kind, against optionable's derive",
        ours,
        theirs,
        Some(4.5),
    );
    faster(
        "the same, without optionable's clone",
        ours,
        theirs - clone,
        None,
    );
    within("the same, against a clone of the result", ours, floor, None);
}
