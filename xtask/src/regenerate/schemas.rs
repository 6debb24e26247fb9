//! The built-in kinds and their schemas, cut down to what `testing::FakeCluster` reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kube_apply_codegen::builtin::Spec;
use serde_json::{Map, Value, json};

use crate::shell;

pub const FILE: &str = "schemas/mod.rs";
/// For each Go struct, the fields that are no pointers, those without `omitempty`, and the patch keys.
pub const TAGS: &str = "openapi/builtin/tags.json";
/// For each type, the defaults that have no condition.
pub const DEFAULTS: &str = "openapi/builtin/defaults.json";

const GVK: &str = "x-kubernetes-group-version-kind";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const MAP_TYPE: &str = "x-kubernetes-map-type";
/// The body of the `scale` subresource, which no kind refers to.
const SCALE: &str = "io.k8s.api.autoscaling.v1.Scale";

/// Rows of Rust, each with the indexes of the releases that have it.
type Table = BTreeMap<String, Vec<usize>>;

/// One file for all releases, in which a row that several have is written once.
pub fn generate(root: &Path, specs: &[Spec]) -> Result<String> {
    let tags = shell::read_json(&root.join(TAGS))?;
    let defaults = shell::read_json(&root.join(DEFAULTS))?;
    check_defaults(&defaults["types"], specs)?;
    let mut minors = Table::new();
    let mut kinds = Table::new();
    let mut definitions = Table::new();
    for (index, spec) in specs.iter().enumerate() {
        let add = |table: &mut Table, row| table.entry(row).or_default().push(index);
        let minor = super::minor(&spec.release)?;
        add(&mut minors, format!("pub const MINOR: u32 = {minor};"));
        let mut release = Release::new(&spec.json, &tags["types"], &defaults["types"]);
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

/// A default with a misspelt name would silently never apply.
fn check_defaults(defaults: &Value, specs: &[Spec]) -> Result<()> {
    for (name, fields) in entries(defaults) {
        for (field, _) in entries(fields) {
            let mut schemas = specs
                .iter()
                .flat_map(|spec| entries(&spec.json["components"]["schemas"]));
            ensure!(
                schemas.any(|(other, schema)| short_name(other) == name
                    && schema["properties"].get(field).is_some()),
                "{DEFAULTS} has a default for {name}.{field}, which no release has"
            );
        }
    }
    Ok(())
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
    tags: &'a Value,
    defaults: &'a Value,
    /// The schemas that a kind reaches.
    reached: BTreeSet<&'a str>,
    /// Each schema and field that is the key of some list. Only these keep their defaults.
    list_keys: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Release<'a> {
    fn new(spec: &'a Value, tags: &'a Value, defaults: &'a Value) -> Self {
        let schemas = &spec["components"]["schemas"];
        let mut list_keys = BTreeSet::new();
        for (_, list) in entries(schemas).flat_map(|(_, schema)| entries(&schema["properties"])) {
            let keys = items(&list[LIST_KEYS]).filter_map(Value::as_str);
            list_keys.extend(keys.filter_map(|key| Some((target(&list["items"])?, key))));
        }
        Self {
            paths: &spec["paths"],
            schemas,
            tags,
            defaults,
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
        let mut definition = json!({"type": "object", "properties": {}});
        let tags = &self.tags[short_name(name)];
        let mut omits_zero = Vec::new();
        for (field, property) in entries(&schema["properties"]) {
            let mut compact = self.compact(property)?;
            if let Some(default) = property.get("default")
                && self.list_keys.contains(&(name, field))
            {
                compact["default"] = default.clone();
            }
            let is = |fact| items(&tags[fact]).any(|listed| listed == field);
            match (is("noPointer"), is("noOmitempty"), zero(&compact)) {
                // `omitempty` leaves out no struct.
                (true, _, Zero::Struct(zero)) | (true, true, Zero::Scalar(zero)) => {
                    definition["x-zeros"][field] = zero;
                }
                (_, true, _) => definition["x-zeros"][field] = Value::Null,
                (true, false, Zero::Scalar(_)) => omits_zero.push(field),
                (false, false, _) if compact["format"] == "byte" => omits_zero.push(field),
                _ => {}
            }
            // The specs' other defaults are Go's zeros.
            let stated = property.get("default").filter(|default| {
                ![json!(""), json!(0), json!(false), json!({})].contains(default)
            });
            if let Some(default) = self.defaults[short_name(name)].get(field).or(stated) {
                definition["x-defaults"][field] = default.clone();
            }
            if let Some(patch) = tags["patch"].get(field) {
                definition["x-patch"][field] = patch.clone();
            }
            definition["properties"][field] = compact;
        }
        if !omits_zero.is_empty() {
            definition["x-omits-zero"] = omits_zero.into();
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
            ("MicroTime", _) => json!({"type": "string", "format": "micro-time"}),
            // A schema, or else a list or a boolean.
            _ if last.starts_with("JSONSchemaPropsOr") => {
                json!({MAP_TYPE: "atomic", "x-if-object": "apiextensions.v1.JSONSchemaProps"})
            }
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

/// What Go writes for a field that is no pointer and was never set.
enum Zero {
    Scalar(Value),
    Struct(Value),
    /// A list or a map.
    Nil,
}

fn zero(compact: &Value) -> Zero {
    let text = |keyword| compact[keyword].as_str().unwrap_or_default();
    match (text("type"), text("format")) {
        (_, "quantity") => Zero::Struct("0".into()),
        (_, "date-time" | "micro-time") => Zero::Struct(Value::Null),
        ("string", _) => Zero::Scalar("".into()),
        ("integer" | "number", _) => Zero::Scalar(0.into()),
        ("boolean", _) => Zero::Scalar(false.into()),
        _ if compact["x-kubernetes-int-or-string"] == true => Zero::Struct(0.into()),
        _ if compact.get("$ref").or(compact.get("properties")).is_some() => Zero::Struct(json!({})),
        ("", _) => Zero::Struct(Value::Null),
        _ => Zero::Nil,
    }
}

/// The name of the schema that this one refers to.
fn target(schema: &Value) -> Option<&str> {
    schema["allOf"][0]["$ref"].as_str()?.rsplit('/').next()
}

/// The group, version and name, as in `core.v1.Pod`.
pub fn short_name(name: &str) -> &str {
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
