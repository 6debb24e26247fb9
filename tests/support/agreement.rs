//! Compares how the derive divides a kind with how kube's CRD of that kind does.
//!
//! The derive's tables are private, so it is asked through extraction, which reads the full type, and
//! through `Diff`, which reads the apply type.

use std::collections::BTreeSet;

use kube::CustomResourceExt;
use kube_apply::Diff;
use kube_apply::prelude::*;
use serde_json::{Map, Value, json};

use super::{json, parse};

/// A value that the CRD does not divide further.
struct Leaf {
    /// In the server's syntax.
    path: String,
    /// The `fieldsV1` of a manager that applied only this.
    fields: Value,
    /// What that manager applied.
    applied: Value,
}

/// `whole` lists the paths of values that the CRD divides, but whose Rust type has no parts.
#[track_caller]
pub fn assert_agrees_with_crd<A: Extract<Object: CustomResourceExt>>(whole: &[&str]) {
    let mut crd = json(&A::Object::crd());
    let mut schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take();
    schema["properties"]
        .as_object_mut()
        .unwrap()
        .remove("metadata");
    let object = sample(&schema, 0).unwrap();
    let leaves = leaves_of(&schema, &object);
    assert!(!leaves.is_empty());

    for leaf in &leaves {
        if !whole.iter().any(|path| leaf.path.starts_with(path)) {
            assert_eq!(extracted::<A>(&object, leaf), leaf.applied, "{}", leaf.path);
        }
    }

    let other = sample(&schema, 1).unwrap();
    let mut changed = BTreeSet::new();
    let mut both = leaves;
    both.extend(leaves_of(&schema, &other));
    for leaf in &both {
        let is_same = |twin: &&Leaf| twin.path == leaf.path && twin.applied == leaf.applied;
        if both.iter().filter(is_same).count() == 1 {
            changed.insert(leaf.path.clone());
        }
    }
    let diff = Diff::between::<A>(&parse(object), &parse(other));
    let reported = BTreeSet::from_iter(diff.changes().iter().map(|change| change.path.clone()));
    assert_eq!(reported, changed);
}

fn extracted<A: Extract>(object: &Value, leaf: &Leaf) -> Value {
    let resource = A::default().api_resource();
    let entry = json!({
        "manager": "me", "operation": "Apply", "apiVersion": resource.api_version, "fieldsType": "FieldsV1", "fieldsV1": leaf.fields,
    });
    let mut object = object.clone();
    object["apiVersion"] = resource.api_version.into();
    object["kind"] = resource.kind.into();
    object["metadata"] = json!({"name": "web", "managedFields": [entry]});
    let mut mine = json(&A::extract(&parse(object), "me").unwrap());
    let identity = ["apiVersion", "kind", "metadata"];
    mine.as_object_mut()
        .unwrap()
        .retain(|name, _| !identity.contains(&name.as_str()));
    mine
}

/// A value with every field, and two entries or items in each container. Two seeds give the same
/// keys, and other values where the schema allows. A free-form value has no sample.
fn sample(schema: &Value, seed: usize) -> Option<Value> {
    if let Some(choices) = schema["enum"].as_array() {
        let choices: Vec<_> = choices.iter().filter(|choice| !choice.is_null()).collect();
        return Some(choices[seed % choices.len()].clone());
    }
    match schema["type"].as_str() {
        _ if schema["x-kubernetes-int-or-string"] == true => Some(seed.to_string().into()),
        _ if schema["x-kubernetes-preserve-unknown-fields"] == true => None,
        Some("object") => sample_object(schema, seed),
        Some("array") => {
            let items = [0, 2].map(|index| sample_item(schema, index, seed));
            items.into_iter().collect()
        }
        Some("string") if schema["format"] == "date-time" => {
            Some(format!("202{seed}-01-01T00:00:00Z").into())
        }
        Some("string") => Some(format!("text{seed}").into()),
        Some("integer") => Some(seed.into()),
        Some("number") => Some((seed as f64 + 0.5).into()),
        Some("boolean") => Some((seed % 2 == 1).into()),
        other => panic!("no sample of the type {other:?}"),
    }
}

fn sample_object(schema: &Value, seed: usize) -> Option<Value> {
    let Some(properties) = schema["properties"].as_object() else {
        let value = sample(schema.get("additionalProperties")?, seed)?;
        return Some(json!({"a": value, "b": value}));
    };
    let variants = schema["oneOf"].as_array().into_iter().flatten();
    let passed_over: Vec<_> = variants
        .skip(1)
        .map(|variant| &variant["required"][0])
        .collect();
    let mut object = Map::new();
    for (name, property) in properties {
        if !passed_over.iter().any(|variant| *variant == name) {
            object.extend(sample(property, seed).map(|value| (name.clone(), value)));
        }
    }
    Some(object.into())
}

fn sample_item(list: &Value, index: usize, seed: usize) -> Option<Value> {
    let mut item = sample(&list["items"], index + seed)?;
    for key in keys_of(list) {
        item[key] = sample(&list["items"]["properties"][key], index)?;
    }
    Some(item)
}

fn keys_of(list: &Value) -> Vec<&str> {
    let keys = list["x-kubernetes-list-map-keys"]
        .as_array()
        .into_iter()
        .flatten();
    keys.map(|key| key.as_str().unwrap()).collect()
}

fn leaves_of(schema: &Value, value: &Value) -> Vec<Leaf> {
    match (value, schema["x-kubernetes-list-type"].as_str()) {
        (Value::Object(entries), _) if schema["x-kubernetes-map-type"] != "atomic" => entries
            .iter()
            .flat_map(|(name, value)| leaves_of_entry(schema, name, value))
            .collect(),
        (Value::Array(items), Some("map")) => items
            .iter()
            .flat_map(|item| leaves_of_item(schema, item))
            .collect(),
        (Value::Array(items), Some("set")) => items.iter().map(set_member).collect(),
        _ => vec![Leaf {
            path: String::new(),
            fields: json!({}),
            applied: value.clone(),
        }],
    }
}

fn leaves_of_entry(object: &Value, name: &str, value: &Value) -> Vec<Leaf> {
    let schema = object["properties"]
        .get(name)
        .unwrap_or(&object["additionalProperties"]);
    let lift = |leaf: Leaf| Leaf {
        path: format!(".{name}{}", leaf.path),
        fields: json!({format!("f:{name}"): leaf.fields}),
        applied: json!({name: leaf.applied}),
    };
    leaves_of(schema, value).into_iter().map(lift).collect()
}

fn leaves_of_item(list: &Value, item: &Value) -> Vec<Leaf> {
    let key: Map<_, _> = keys_of(list)
        .into_iter()
        .map(|name| (name.to_owned(), item[name].clone()))
        .collect();
    let spelled: Vec<_> = key
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let lift = |mut leaf: Leaf| {
        leaf.applied.as_object_mut().unwrap().extend(key.clone());
        Leaf {
            path: format!("[{}]{}", spelled.join(","), leaf.path),
            fields: json!({format!("k:{}", json!(key)): leaf.fields}),
            applied: json!([leaf.applied]),
        }
    };
    leaves_of(&list["items"], item)
        .into_iter()
        .map(lift)
        .collect()
}

fn set_member(member: &Value) -> Leaf {
    Leaf {
        path: format!("[={member}]"),
        fields: json!({format!("v:{member}"): {}}),
        applied: json!([member]),
    }
}
