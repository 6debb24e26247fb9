//! Every generated struct against k8s-openapi's. A binary of its own, so that
//! `cargo xtask parity` can build it under each Kubernetes release.

use std::collections::BTreeSet;
use std::fmt::Debug;

use kube::core::discovery::Scope;
use kube::core::{ApiResource, ClusterResourceScope, NamespaceResourceScope, Resource};
use kube_apply::prelude::*;
use serde::de::{DeserializeOwned, Error as _, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::{Value, json};

include!("../generated/every_struct.rs");

struct Checker {
    schemas: Value,
    structs: usize,
    kinds: usize,
}

trait KnownScope {
    const SCOPE: Scope;
}

impl KnownScope for NamespaceResourceScope {
    const SCOPE: Scope = Scope::Namespaced;
}

impl KnownScope for ClusterResourceScope {
    const SCOPE: Scope = Scope::Cluster;
}

impl Checker {
    fn kind<
        A: Extract<Object: HasApply<Apply = A> + Resource<DynamicType = (), Scope: KnownScope>>,
    >(
        &mut self,
        name: &str,
    ) {
        assert_eq!(
            A::default().api_resource(),
            ApiResource::erase::<A::Object>(&())
        );
        assert_eq!(
            A::default().scope(),
            <<A::Object as Resource>::Scope as KnownScope>::SCOPE,
            "{name}"
        );
        self.kinds += 1;
        self.nested::<A::Object>(name);
    }

    fn nested<T>(&mut self, name: &str)
    where
        T: HasApply<
                Apply: Serialize + DeserializeOwned + Debug + PartialEq + Default + Send + Sync,
            > + Serialize
            + DeserializeOwned,
    {
        let sample = self.sample_of(name, &mut Vec::new());
        let full: T = serde_json::from_value(sample.clone()).unwrap();
        let apply: T::Apply = serde_json::from_value(sample.clone()).unwrap();
        let mut declared = None;
        let _ = T::deserialize(FieldNames(&mut declared));
        let [full, apply, converted] = [
            serde_json::to_value(&full),
            serde_json::to_value(apply),
            serde_json::to_value(full.to_apply()),
        ]
        .map(Result::unwrap);
        self.compare(name, &sample, declared, [full, apply, converted]);
    }

    fn compare(
        &mut self,
        name: &str,
        sample: &Value,
        declared: Option<&[&str]>,
        [mut full, apply, converted]: [Value; 3],
    ) {
        let set: BTreeSet<_> = sample
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect();
        assert_eq!(
            set,
            declared.unwrap_or_default().iter().copied().collect(),
            "{name}: the sample must set every field"
        );
        assert_eq!((&apply, &full), (sample, sample), "{name}");
        remove_server_written(&mut full);
        assert_eq!(converted, full, "{name}: to_apply");
        self.structs += 1;
    }

    /// A value with every field set, made from the spec and not from the generated tables.
    fn sample_of<'a>(&'a self, name: &'a str, inside: &mut Vec<&'a str>) -> Value {
        match name.rsplit('.').next().unwrap() {
            "Time" => return json!("2020-01-02T03:04:05Z"),
            "MicroTime" => return json!("2020-01-02T03:04:05.000006Z"),
            "Quantity" | "IntOrString" => return json!("5"),
            "JSON" | "RawExtension" | "FieldsV1" => return json!({"any": [1, null]}),
            union if union.starts_with("JSONSchemaPropsOr") => return json!({"title": "leaf"}),
            "JSONSchemaProps" if inside.contains(&name) => return json!({"title": "leaf"}),
            // The other types hold themselves only in lists, which then stay empty.
            _ if inside.contains(&name) => return Value::Null,
            _ => inside.push(name),
        }
        let schema = &self.schemas[name];
        let properties = schema["properties"].as_object().into_iter().flatten();
        let mut sample: serde_json::Map<_, _> = properties
            .map(|(field, schema)| (field.clone(), self.sample(field, schema, inside)))
            .collect();
        if let Some(gvk) = schema["x-kubernetes-group-version-kind"]
            .get(0)
            .filter(|_| sample.contains_key("metadata"))
        {
            let api_version = format!(
                "{}/{}",
                gvk["group"].as_str().unwrap(),
                gvk["version"].as_str().unwrap()
            );
            sample.extend([
                (
                    "apiVersion".to_owned(),
                    api_version.trim_start_matches('/').into(),
                ),
                ("kind".to_owned(), gvk["kind"].clone()),
            ]);
        }
        inside.pop();
        sample.into()
    }

    fn sample<'a>(&'a self, field: &str, schema: &'a Value, inside: &mut Vec<&'a str>) -> Value {
        match (schema["type"].as_str(), schema["format"].as_str()) {
            (None, _) => self.sample_of(
                schema["allOf"][0]["$ref"]
                    .as_str()
                    .unwrap()
                    .rsplit('/')
                    .next()
                    .unwrap(),
                inside,
            ),
            (Some("array"), _) => Value::from_iter(
                Some(self.sample(field, &schema["items"], inside)).filter(|item| !item.is_null()),
            ),
            (Some("object"), _) => {
                json!({"key": self.sample(field, &schema["additionalProperties"], inside)})
            }
            (Some("boolean"), _) => json!(field.len().is_multiple_of(2)),
            (Some("integer"), Some("int64")) => json!((1_usize << 40) + field.len()),
            (Some("integer"), _) => json!(field.len()),
            (Some("number"), _) => json!(0.5),
            (_, Some("byte")) => json!("AP8="),
            _ => json!(field),
        }
    }
}

fn remove_server_written(json: &mut Value) {
    const METADATA: [&str; 8] = [
        "uid",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
        "selfLink",
        "managedFields",
    ];
    match json {
        Value::Array(items) => items.iter_mut().for_each(remove_server_written),
        Value::Object(fields) => {
            let (is_metadata, is_kind) = (
                fields.contains_key("managedFields"),
                fields.contains_key("apiVersion") && fields.contains_key("metadata"),
            );
            fields.retain(|name, _| {
                !(is_metadata && METADATA.contains(&name.as_str()) || is_kind && name == "status")
            });
            fields.values_mut().for_each(remove_server_written);
        }
        _ => {}
    }
}

/// Learns a struct's field names from its `Deserialize`.
struct FieldNames<'a>(&'a mut Option<&'static [&'static str]>);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = serde::de::value::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = Some(fields);
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(Self::Error::custom("only the names are wanted"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

#[test]
fn every_struct_with_every_field_set_has_k8s_openapis_json() {
    let release = env!("K8S_OPENAPI_ENABLED_VERSION");
    let spec = include_str!(concat!(
        "../openapi/",
        env!("K8S_OPENAPI_ENABLED_VERSION"),
        ".json"
    ));
    let mut spec: Value = serde_json::from_str(spec).unwrap();
    let mut checker = Checker {
        schemas: spec["components"]["schemas"].take(),
        structs: 0,
        kinds: 0,
    };
    check_every_struct(&mut checker);
    println!(
        "Kubernetes {release}: {} structs, of which {} are kinds",
        checker.structs, checker.kinds
    );
    assert_eq!(
        checker.kinds,
        spec["paths"]
            .as_object()
            .unwrap()
            .keys()
            .filter(|path| path.ends_with("{name}"))
            .count()
    );
}
