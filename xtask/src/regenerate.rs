//! From `openapi/` to `generated/`.

pub mod schemas;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use kube_apply_codegen::builtin::{self, Spec};
use walkdir::WalkDir;

use crate::shell;

pub fn run(root: &Path, check: bool) -> Result<()> {
    let mut specs = Vec::new();
    for release in releases(root)? {
        let file = format!("openapi/{release}.json");
        specs.push(Spec {
            json: shell::read_json(&root.join(&file))?,
            release,
            file,
        });
    }
    let mut wanted = builtin::generate(&specs)?;
    wanted.insert(schemas::FILE.into(), schemas::generate(root, &specs)?);

    let tree = root.join("generated");
    let mut present = BTreeMap::new();
    if tree.exists() {
        for entry in WalkDir::new(&tree) {
            let file = entry?.into_path();
            if !file.is_dir() {
                present.insert(file.strip_prefix(&tree)?.to_owned(), fs::read(&file)?);
            }
        }
    }
    let differs = |file: &&PathBuf| {
        wanted.get(*file).map(String::as_bytes) != present.get(*file).map(Vec::as_slice)
    };
    let stale: BTreeSet<_> = wanted
        .keys()
        .chain(present.keys())
        .filter(differs)
        .collect();
    match stale.first() {
        None => println!("generated/ is up to date"),
        Some(first) if check => {
            bail!(
                "generated/{} is stale ({} files in all); run `cargo xtask regenerate`",
                first.display(),
                stale.len()
            )
        }
        Some(_) => {
            replace_tree(root, &tree, &wanted)?;
            println!(
                "generated/ has {} files, of which {} changed",
                wanted.len(),
                stale.len()
            );
        }
    }
    Ok(())
}

/// The releases that have a spec, oldest first.
pub fn releases(root: &Path) -> Result<Vec<String>> {
    let mut minors = Vec::new();
    for entry in fs::read_dir(root.join("openapi")).context("cannot read openapi/")? {
        if let Some(release) = entry?.file_name().to_string_lossy().strip_suffix(".json") {
            minors.push(
                minor(release).with_context(|| {
                    format!("openapi/{release}.json is not named for a release")
                })?,
            );
        }
    }
    ensure!(
        !minors.is_empty(),
        "openapi/ holds no spec; run `cargo xtask import`"
    );
    minors.sort_unstable();
    Ok(minors.iter().map(|minor| format!("1.{minor}")).collect())
}

pub fn minor(release: &str) -> Result<u32> {
    release
        .strip_prefix("1.")
        .and_then(|minor| minor.parse().ok())
        .with_context(|| format!("expected a release such as 1.34, found {release:?}"))
}

/// Writes the new tree beside the old one and swaps them, so that a failure leaves the old one whole.
fn replace_tree(root: &Path, tree: &Path, files: &BTreeMap<PathBuf, String>) -> Result<()> {
    let staging = tempfile::tempdir_in(root)?;
    let (new, old) = (staging.path().join("new"), staging.path().join("old"));
    files
        .iter()
        .try_for_each(|(file, code)| shell::write(&new.join(file), code))?;
    if tree.exists() {
        fs::rename(tree, &old)?;
    }
    fs::rename(&new, tree)
        .or_else(|error| fs::rename(&old, tree).and(Err(error)))
        .context("cannot replace generated/")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use tempfile::TempDir;

    use super::*;

    #[test]
    fn the_build_script_allows_just_the_releases_that_have_a_spec() {
        let releases = releases(shell::root()).unwrap();
        let script = fs::read_to_string(shell::root().join("build.rs")).unwrap();
        for (name, release) in [("OLDEST", releases.first()), ("NEWEST", releases.last())] {
            let line = format!(
                "const {name}_MINOR: u32 = {};",
                &release.unwrap()["1.".len()..]
            );
            assert!(script.contains(&line), "build.rs lacks `{line}`");
        }
    }

    /// A checkout with only the newest spec, which is enough for every fixup to match.
    fn checkout(edit: impl FnOnce(&mut Value)) -> TempDir {
        let (root, file) = (
            tempfile::tempdir().unwrap(),
            format!(
                "openapi/{}.json",
                releases(shell::root()).unwrap().pop().unwrap()
            ),
        );
        let mut spec = shell::read_json(&shell::root().join(&file)).unwrap();
        edit(&mut spec["components"]["schemas"]);
        shell::write(&root.path().join(file), spec.to_string()).unwrap();
        for facts in [schemas::TAGS, schemas::DEFAULTS] {
            let json = shell::read_json(&shell::root().join(facts)).unwrap();
            shell::write(&root.path().join(facts), json.to_string()).unwrap();
        }
        shell::write(&root.path().join("generated/left_over.rs"), "old").unwrap();
        root
    }

    fn failure(edit: impl FnOnce(&mut Value)) -> String {
        let root = checkout(edit);
        let error = run(root.path(), false).unwrap_err().to_string();
        assert_eq!(
            fs::read_dir(root.path().join("generated")).unwrap().count(),
            1,
            "the old tree must stay as it was"
        );
        error
    }

    #[test]
    fn a_stale_tree_fails_the_check_and_is_replaced_whole() {
        let root = checkout(|_| {});
        assert!(
            run(root.path(), true)
                .unwrap_err()
                .to_string()
                .contains("is stale")
        );
        run(root.path(), false).unwrap();
        assert!(!root.path().join("generated/left_over.rs").exists());
        run(root.path(), true).unwrap();
    }

    #[test]
    fn fields_link_to_k8s_openapi_and_later_values_are_gated() {
        let code = fs::read_to_string(shell::root().join("generated/api/core/v1.rs")).unwrap();
        let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
        for part in [
            "::v1::ServiceSpec::ports), a list keyed by `port` and `protocol`, merged item by item.",
            "[`type`](field@k8s_openapi::api::core::v1::ServiceSpec::type_), owned and replaced as a whole.",
            r#"#[cfg(k8s_since = "1.35")] pub const OPERATOR_GT: &'static str = "Gt"; /// `"Lt"`"#,
            r#"`"Exists"`, `"Gt"` (since 1.35), `"Lt"` (since 1.35). pub operator:"#,
            "for `type`. pub const TYPE_NODE_PORT:",
        ] {
            assert!(code.contains(part), "{part}");
        }
    }

    #[test]
    fn a_broken_spec_is_reported_with_its_file_and_path() {
        for broken in [
            json!({"type": 7}),
            json!({"type": "array"}),
            json!({"$ref": "#/components/schemas/gone"}),
            json!("text"),
        ] {
            let error = failure(|schemas| {
                schemas["io.k8s.api.core.v1.PodSpec"]["properties"]["hostname"] = broken
            });
            assert!(error.starts_with("openapi/1."), "{error}");
            assert!(
                error.contains("components.schemas.io.k8s.api.core.v1.PodSpec.properties.hostname"),
                "{error}"
            );
        }
    }

    #[test]
    fn a_default_of_no_field_fails_the_run() {
        let error = failure(|schemas| {
            let probe = &mut schemas["io.k8s.api.core.v1.Probe"]["properties"];
            probe.as_object_mut().unwrap().remove("periodSeconds");
        });
        assert!(error.contains("core.v1.Probe.periodSeconds"), "{error}");
    }

    #[test]
    fn a_fixup_that_no_longer_matches_fails_the_run() {
        let error = failure(|schemas| {
            drop(
                schemas["io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"]["properties"]
                    .as_object_mut()
                    .unwrap()
                    .remove("selfLink"),
            )
        });
        assert!(
            error.contains("\"server-written metadata\" no longer matches"),
            "{error}"
        );
    }
}
