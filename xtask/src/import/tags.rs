//! Reads from Kubernetes' Go structs what no spec tells: which zeros a field keeps, and its patch key.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use walkdir::WalkDir;

use super::entries;
use crate::regenerate::schemas::{TAGS, short_name};
use crate::{regenerate, shell};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders that each hold k8s.io/api, apimachinery, apiextensions-apiserver and kube-aggregator
    /// of one release. Where two have a field, the first counts
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Where the folders came from, to record in the document
    #[arg(long, value_name = "TEXT")]
    source: String,
}

/// The fields of each struct, by a name such as `core.v1.Pod`.
type Structs = BTreeMap<String, Vec<Field>>;

#[derive(Clone)]
struct Field {
    go_type: String,
    tags: String,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut wanted = BTreeSet::new();
    for release in regenerate::releases(shell::root())? {
        let spec = shell::read_json(&shell::root().join(format!("openapi/{release}.json")))?;
        let names = entries(&spec["components"]["schemas"]).map(|(name, _)| short_name(name));
        wanted.extend(names.map(str::to_owned));
    }
    let mut types = BTreeMap::<_, BTreeMap<_, _>>::new();
    for folder in &arguments.folders {
        let structs = read_folder(folder)?;
        for name in wanted.iter().filter(|name| structs.contains_key(*name)) {
            for field in flattened(&structs, name) {
                let known = types.entry(name).or_default();
                known.entry(field.name().to_owned()).or_insert(field);
            }
        }
    }
    let lines: Vec<_> = types
        .iter()
        .map(|(name, fields)| format!("    {}: {}", json!(name), facts(fields.values())))
        .collect();
    let (source, lines) = (json!(arguments.source), lines.join(",\n"));
    let document = format!("{{\n  \"source\": {source},\n  \"types\": {{\n{lines}\n  }}\n}}\n");
    shell::write(&shell::root().join(TAGS), document)?;
    println!("wrote {TAGS}; now run `cargo xtask regenerate`");
    Ok(())
}

fn read_folder(folder: &Path) -> Result<Structs> {
    let mut structs = Structs::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let file = entry?.into_path();
        let mut steps = file.iter().rev().filter_map(|step| step.to_str());
        if let (Some(name), Some(version), Some(group)) = (steps.next(), steps.next(), steps.next())
            && name.ends_with(".go")
            && !name.ends_with("_test.go")
        {
            let code = fs::read_to_string(&file).with_context(|| file.display().to_string())?;
            structs.extend(parse(&format!("{group}.{version}"), &code));
        }
    }
    ensure!(
        structs.contains_key("core.v1.Pod") && structs.contains_key("meta.v1.ObjectMeta"),
        "{} lacks k8s.io/api or k8s.io/apimachinery",
        folder.display()
    );
    Ok(structs)
}

/// Goes by lines, since gofmt puts each field on one.
fn parse(package: &str, code: &str) -> Structs {
    let mut structs = Structs::new();
    let mut lines = code.lines();
    while let Some(line) = lines.next() {
        if let ["type", name, "struct", "{"] = Vec::from_iter(line.split(' '))[..] {
            let body = lines.by_ref().take_while(|line| *line != "}");
            let fields = body.filter_map(Field::parse).collect();
            structs.insert(format!("{package}.{name}"), fields);
        }
    }
    structs
}

/// A struct's fields, with those of the structs that it embeds.
fn flattened(structs: &Structs, name: &str) -> Vec<Field> {
    let (package, _) = name.rsplit_once('.').unwrap_or_default();
    let fields = structs.get(name).into_iter().flatten();
    fields
        .flat_map(
            |field| match (field.name(), field.go_type.split_once('.')) {
                ("", Some(("metav1", embedded))) => {
                    flattened(structs, &format!("meta.v1.{embedded}"))
                }
                ("", _) => flattened(structs, &format!("{package}.{}", field.go_type)),
                _ => vec![field.clone()],
            },
        )
        .collect()
}

fn facts<'a>(fields: impl Iterator<Item = &'a Field>) -> Value {
    let (mut values, mut written, mut patch) = (Vec::new(), Vec::new(), Map::new());
    for field in fields {
        let has = |option| field.tag("json").split(',').skip(1).any(|it| it == option);
        // With `omitzero` a value is left out as a nil pointer is.
        if !field.go_type.starts_with(['*', '['])
            && !field.go_type.starts_with("map[")
            && !has("omitzero")
        {
            values.push(field.name());
        }
        if !has("omitempty") && !has("omitzero") {
            written.push(field.name());
        }
        // `retainKeys` matters only to whoever makes a patch.
        let mut strategies = field.tag("patchStrategy").split(',');
        if let Some(strategy) = strategies.find(|name| ["merge", "replace"].contains(name)) {
            let key = field.tag("patchMergeKey");
            patch.insert(
                field.name().into(),
                json!({"strategy": strategy, "key": key}),
            );
        }
    }
    let mut facts = Map::new();
    for (name, list) in [("noPointer", values), ("noOmitempty", written)] {
        if !list.is_empty() {
            facts.insert(name.into(), list.into());
        }
    }
    if !patch.is_empty() {
        facts.insert("patch".into(), patch.into());
    }
    facts.into()
}

impl Field {
    fn parse(line: &str) -> Option<Self> {
        let (declaration, tags) = line.trim().split_once('`')?;
        let field = Self {
            go_type: declaration.split_whitespace().last()?.to_owned(),
            tags: tags.to_owned(),
        };
        (!declaration.starts_with("//") && tags.contains("json:") && field.name() != "-")
            .then_some(field)
    }

    fn tag(&self, name: &str) -> &str {
        let (_, rest) = self
            .tags
            .split_once(&format!("{name}:\""))
            .unwrap_or_default();
        rest.split('"').next().unwrap_or_default()
    }

    /// `""` for an embedded struct.
    fn name(&self) -> &str {
        self.tag("json").split(',').next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_struct_has_the_facts_of_its_fields_and_of_those_that_it_embeds() {
        let code = r#"type Inner struct {
	Name string `json:"name"`
}
type Outer struct {
	Inner `json:",inline"`
	// Old bool `json:"old"`
	Paused bool `json:"paused,omitempty"`
	Count *int32 `json:"count,omitempty"`
	Made Time `json:"made,omitempty,omitzero"`
	Hidden bool `json:"-"`
	Items []Inner `json:"items" patchStrategy:"merge,retainKeys" patchMergeKey:"name"`
}"#;
        let fields = flattened(&parse("a.v1", code), "a.v1.Outer");
        let patch = json!({"items": {"strategy": "merge", "key": "name"}});
        assert_eq!(
            facts(fields.iter()),
            json!({"noPointer": ["name", "paused"], "noOmitempty": ["name", "items"], "patch": patch})
        );
    }
}
