//! The built-in kinds and their schemas, cut down to what `testing::FakeCluster` reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Context, Result};
use kube_apply_codegen::builtin::Spec;
use serde_json::{Map, Value, json};

pub const FILE: &str = "schemas/mod.rs";

const GVK: &str = "x-kubernetes-group-version-kind";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const MAP_TYPE: &str = "x-kubernetes-map-type";
/// The body of the `scale` subresource, which no kind refers to.
const SCALE: &str = "io.k8s.api.autoscaling.v1.Scale";

/// Rows of Rust, each with the indexes of the releases that have it.
type Table = BTreeMap<String, Vec<usize>>;

/// One file for all releases, in which a row that several have is written once.
pub fn generate(specs: &[Spec]) -> Result<String> {
    let mut minors = Table::new();
    let mut kinds = Table::new();
    let mut definitions = Table::new();
    for (index, spec) in specs.iter().enumerate() {
        let add = |table: &mut Table, row| table.entry(row).or_default().push(index);
        let minor = super::minor(&spec.release)?;
        add(&mut minors, format!("pub const MINOR: u32 = {minor};"));
        let mut release = Release::new(&spec.json);
        for row in release.kinds().with_context(|| spec.file.clone())? {
            add(&mut kinds, row);
        }
        for row in release.definitions().with_context(|| spec.file.clone())? {
            add(&mut definitions, row);
        }
    }

    let mut code = String::from("// Written by `cargo xtask regenerate`. Do not edit.\n\n");
    write_rows(&mut code, &minors, specs)?;
    code += "\n/// Each kind's group, version, name, plural, whether it is namespaced, subresources and schema.\n";
    code += "pub type Kind = (&'static str, &'static str, &'static str, &'static str, bool, &'static [&'static str], &'static str);\n";
    code += "\npub const KINDS: &[Kind] = &[\n";
    write_rows(&mut code, &kinds, specs)?;
    code += "];\n\n/// Each schema's name and JSON, sorted by name.\n";
    code += "pub const DEFINITIONS: &[(&str, &str)] = &[\n";
    write_rows(&mut code, &definitions, specs)?;
    Ok(code + "];\n")
}

fn write_rows(code: &mut String, table: &Table, specs: &[Spec]) -> Result<()> {
    let since = |spec: &Spec| format!("k8s_since = {:?}", spec.release);
    for (row, releases) in table {
        for run in releases.chunk_by(|earlier, later| earlier + 1 == *later) {
            let from = (run[0] > 0).then(|| since(&specs[run[0]]));
            match (from, specs.get(run[0] + run.len()).map(since)) {
                (None, None) => {}
                (Some(from), None) => writeln!(code, "#[cfg({from})]")?,
                (None, Some(until)) => writeln!(code, "#[cfg(not({until}))]")?,
                (Some(from), Some(until)) => writeln!(code, "#[cfg(all({from}, not({until})))]")?,
            }
            writeln!(code, "{row}")?;
        }
    }
    Ok(())
}

struct Release<'a> {
    paths: &'a Value,
    schemas: &'a Value,
    /// The schemas that a kind reaches.
    reached: BTreeSet<&'a str>,
    /// Each schema and field that is the key of some list. Only these keep their defaults.
    list_keys: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Release<'a> {
    fn new(spec: &'a Value) -> Self {
        let schemas = &spec["components"]["schemas"];
        let mut list_keys = BTreeSet::new();
        for (_, list) in entries(schemas).flat_map(|(_, schema)| entries(&schema["properties"])) {
            let keys = items(&list[LIST_KEYS]).filter_map(Value::as_str);
            list_keys.extend(keys.filter_map(|key| Some((target(&list["items"])?, key))));
        }
        Self {
            paths: &spec["paths"],
            schemas,
            reached: BTreeSet::from([SCALE]),
            list_keys,
        }
    }

    fn kinds(&mut self) -> Result<Vec<String>> {
        let mut rows = Vec::new();
        for (path, operations) in entries(self.paths) {
            let Some(collection) = path.strip_suffix("/{name}") else {
                continue;
            };
            let gvk = &operations["patch"][GVK];
            let (schema, _) = entries(self.schemas)
                .find(|(_, schema)| items(&schema[GVK]).any(|other| other == gvk))
                .with_context(|| format!("no schema is of the kind that {path} serves"))?;
            self.reached.insert(schema);
            let subresources: Vec<_> = entries(self.paths)
                .filter_map(|(other, _)| other.strip_prefix(path)?.strip_prefix('/'))
                .collect();
            rows.push(format!(
                "({}, {}, {}, {:?}, {}, &{subresources:?}, {:?}),",
                gvk["group"],
                gvk["version"],
                gvk["kind"],
                collection.rsplit('/').next().unwrap_or_default(),
                collection.contains("{namespace}"),
                short_name(schema),
            ));
        }
        Ok(rows)
    }

    fn definitions(&mut self) -> Result<Vec<String>> {
        let mut rows = BTreeMap::new();
        while let Some(&name) = self.reached.iter().find(|name| !rows.contains_key(*name)) {
            let json = self.definition(name)?;
            rows.insert(name, format!("({:?}, r#\"{json}\"#),", short_name(name)));
        }
        Ok(rows.into_values().collect())
    }

    fn definition(&mut self, name: &'a str) -> Result<Value> {
        let schema = self
            .schemas
            .get(name)
            .with_context(|| format!("there is no schema {name}"))?;
        let mut properties = Map::new();
        let mut never_omitted = Vec::new();
        for (field, property) in entries(&schema["properties"]) {
            let mut compact = self.compact(property)?;
            if let Some(default) = property.get("default")
                && self.list_keys.contains(&(name, field))
            {
                compact["default"] = default.clone();
            }
            // Go writes out a struct that is no pointer, and a list that has no `omitempty`.
            let is_required = items(&schema["required"]).any(|required| required == field);
            if (property["default"].is_object() && compact.get("$ref").is_some())
                || (is_required && property["type"] == "array")
            {
                never_omitted.push(field);
            }
            properties.insert(field.to_owned(), compact);
        }
        let mut definition = json!({"type": "object", "properties": properties});
        if !never_omitted.is_empty() {
            definition["x-never-omitted"] = never_omitted.into();
        }
        if schema[MAP_TYPE] == "atomic" {
            definition[MAP_TYPE] = "atomic".into();
        }
        Ok(definition)
    }

    fn compact(&mut self, schema: &'a Value) -> Result<Value> {
        if let Some(name) = target(schema) {
            return self.reference(name, schema.get(MAP_TYPE));
        }
        let mut compact = Map::new();
        for (keyword, value) in entries(schema) {
            let kept = match keyword {
                "items" | "additionalProperties" => self.compact(value)?,
                LIST_TYPE if value == "atomic" => continue,
                "type" | "format" | LIST_TYPE | LIST_KEYS | MAP_TYPE => value.clone(),
                _ => continue,
            };
            compact.insert(keyword.to_owned(), kept);
        }
        Ok(compact.into())
    }

    /// A leaf is written in place, and so is a struct whose field overrides its marker.
    fn reference(&mut self, name: &'a str, map_type: Option<&Value>) -> Result<Value> {
        let schema = &self.schemas[name];
        let last = name.rsplit('.').next().unwrap_or_default();
        Ok(match (last, map_type) {
            ("Quantity", _) => json!({"format": "quantity"}),
            ("IntOrString", _) => json!({"x-kubernetes-int-or-string": true}),
            _ if schema["type"] == "string" => self.compact(schema)?,
            _ if ["RawExtension", "FieldsV1"].contains(&last) || schema.get("type").is_none() => {
                json!({MAP_TYPE: "atomic"})
            }
            (_, Some(map_type)) if *map_type != schema[MAP_TYPE] => {
                let mut definition = self.definition(name)?;
                definition[MAP_TYPE] = map_type.clone();
                definition
            }
            _ => {
                self.reached.insert(name);
                json!({"$ref": short_name(name)})
            }
        })
    }
}

/// The name of the schema that this one refers to.
fn target(schema: &Value) -> Option<&str> {
    schema["allOf"][0]["$ref"].as_str()?.rsplit('/').next()
}

/// The group, version and name, as in `core.v1.Pod`.
fn short_name(name: &str) -> &str {
    let third_dot = name.rmatch_indices('.').nth(2);
    third_dot.map_or(name, |(at, _)| &name[at + 1..])
}

fn entries(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let entries = object.as_object().into_iter().flatten();
    entries.map(|(name, value)| (name.as_str(), value))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
