//! Makes the one document of a release: upstream's facts, without its prose.

mod definitions;
mod facts;
pub mod tags;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use testbed::Server;

use crate::regenerate::minor;
use crate::shell;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("from").required(true))]
pub struct Arguments {
    /// The Kubernetes release, such as 1.34
    release: String,
    /// Start a throwaway server and read its /openapi/v3. KUBEBUILDER_ASSETS chooses its release
    #[arg(long, group = "from")]
    server: bool,
    /// Read /openapi/v3 of the server in this kubeconfig, which must serve every group
    #[arg(long, group = "from", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Read a folder of OpenAPI v3 documents, such as Kubernetes' api/openapi-spec/v3
    #[arg(long, group = "from", requires = "source")]
    folder: Option<PathBuf>,
    /// Read a JSON Schema definitions file, and take what it lacks from the previous release
    #[arg(long, group = "from", requires = "source", value_name = "FILE")]
    definitions: Option<PathBuf>,
    /// Where the folder or file came from, to record in the document
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,
}

/// What a document holds beside its provenance.
#[derive(Debug, Default, PartialEq)]
struct Facts {
    paths: Map<String, Value>,
    schemas: Map<String, Value>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let release = &arguments.release;
    let source = arguments.source.clone().unwrap_or_default();
    let spec_of = |release: &str| shell::root().join(format!("openapi/{release}.json"));
    let previous = format!("1.{}", minor(release)?.saturating_sub(1));
    let (facts, provenance) = match (
        &arguments.kubeconfig,
        &arguments.folder,
        &arguments.definitions,
    ) {
        (Some(kubeconfig), ..) => from_server(kubeconfig, release)?,
        (_, Some(folder), _) => (from_folder(folder)?, source),
        (.., Some(file)) => {
            let facts = definitions::convert(
                &shell::read_json(file)?,
                &shell::read_json(&spec_of(&previous))?,
                release,
            );
            let provenance = format!(
                "{source}. Paths and defaults are carried forward from {previous}; newer kinds come from a fixup"
            );
            (
                facts.with_context(|| format!("cannot import {}", file.display()))?,
                provenance,
            )
        }
        _ => from_server(&Server::start()?.kubeconfig(), release)?,
    };
    ensure!(
        !facts.paths.is_empty(),
        "the source has no kind that accepts an apply patch"
    );
    let document = json!({
        "openapi": "3.0.0",
        "info": {"title": "Kubernetes", "version": release, "license": {"name": "Apache-2.0"}, "x-provenance": provenance},
        "paths": facts.paths,
        "components": {"schemas": facts.schemas},
    });
    shell::write(&spec_of(release), format!("{document:#}\n"))?;
    println!("wrote openapi/{release}.json; now run `cargo xtask regenerate`");
    Ok(())
}

fn from_server(kubeconfig: &Path, release: &str) -> Result<(Facts, String)> {
    let kubeconfig = std::path::absolute(kubeconfig)?;
    let get = |path: &str| {
        let output = testbed::kubectl(&kubeconfig)?
            .args(["get", "--raw", path])
            .output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "cannot get {path}: {complaint}");
        Ok(serde_json::from_slice::<Value>(&output.stdout)?)
    };
    let version = get("/version")?["gitVersion"]
        .as_str()
        .unwrap_or_default()
        .to_owned();
    ensure!(
        version.starts_with(&format!("v{release}.")),
        "the server is {version}, not {release}"
    );
    let mut facts = Facts::default();
    for path in get("/openapi/v3")?["paths"]
        .as_object()
        .context("/openapi/v3 lists no documents")?
        .keys()
    {
        facts.add(&get(&format!("/openapi/v3/{path}"))?);
    }
    Ok((facts, format!("/openapi/v3 of kube-apiserver {version}")))
}

fn from_folder(folder: &Path) -> Result<Facts> {
    let mut facts = Facts::default();
    for file in shell::files_in(folder, &["json"])? {
        facts.add(&shell::read_json(&file)?);
    }
    Ok(facts)
}

impl Facts {
    fn add(&mut self, document: &Value) {
        for (path, item) in entries(&document["paths"]) {
            if item["patch"]["requestBody"]["content"]
                .get(facts::APPLY_PATCH)
                .is_some()
            {
                self.paths
                    .insert(path.clone(), facts::apply_path(&item["patch"][facts::GVK]));
            }
        }
        self.schemas.extend(
            entries(&document["components"]["schemas"])
                .map(|(name, schema)| (name.clone(), facts::of_schema(schema))),
        );
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_gives_its_facts_and_none_of_its_prose() {
        let gvk = json!({"group": "", "version": "v1", "kind": "Pod"});
        let document = json!({
            "paths": {
                "/api/v1/pods/{name}": {"patch": {"description": "prose", facts::GVK: gvk, "requestBody": {"content": {facts::APPLY_PATCH: {}}}}},
                "/api/v1/pods/{name}/proxy": {"patch": {facts::GVK: gvk}},
            },
            "components": {"schemas": {"Pod": {"description": "prose", "type": "object", "properties": {
                "description": {"description": "prose", "type": "string", "default": "d", "enum": ["d"]},
                "spec": {"allOf": [{"$ref": "#/components/schemas/Spec"}], "x-kubernetes-map-type": "atomic"},
                "typed": {"type": "array", "x-kubernetes-list-type": "atomic", "x-kubernetes-patch-strategy": "merge"},
                "untyped": {"type": "array", "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"},
            }}}},
        });
        let folder = tempfile::tempdir().unwrap();
        fs::write(
            folder.path().join("api__v1_openapi.json"),
            document.to_string(),
        )
        .unwrap();

        let facts = from_folder(folder.path()).unwrap();
        assert_eq!(
            facts.paths.keys().collect::<Vec<_>>(),
            ["/api/v1/pods/{name}"]
        );
        let properties = json!({
            "description": {"type": "string", "default": "d", "enum": ["d"]},
            "spec": {"allOf": [{"$ref": "#/components/schemas/Spec"}], "x-kubernetes-map-type": "atomic"},
            "typed": {"type": "array", "x-kubernetes-list-type": "atomic"},
            "untyped": {"type": "array", "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"},
        });
        assert_eq!(
            facts.schemas["Pod"],
            json!({"type": "object", "properties": properties})
        );
    }
}
