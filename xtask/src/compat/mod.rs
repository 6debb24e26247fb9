//! Compares the public API with that of a release, by rustdoc's JSON.
//!
//! cargo-semver-checks would not do: it does not compare the types in a signature.

mod api;
mod signature;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{self, CommandExt};
use api::Api;

pub const LAST_RELEASE: &str = "4310051326a9fd314c8b97802fee64116bcc21b5";

const MACROS: &str = "kube-apply-macros";
const LIBRARIES: [&str; 2] = ["kube-apply-codegen", "kube-apply"];

pub fn run(revision: &str) -> Result<()> {
    let release = check_out(revision)?;
    let released = metadata(&release)?;
    let old = cached(&release, || read_api(&release, &released))?;
    let new = read_api(shell::root(), &released)?;
    let breaks = api::breaks(&old, &new);
    ensure!(
        breaks.is_empty(),
        "the API of {revision} is broken in {} places:\n{}",
        breaks.len(),
        breaks.join("\n")
    );
    println!(
        "all {} parts of the API of {revision} are unchanged, and {} are new",
        old.len(),
        new.len() - old.len()
    );
    Ok(())
}

fn folder() -> PathBuf {
    shell::root().join("target/compat")
}

fn check_out(revision: &str) -> Result<PathBuf> {
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(shell::root()).args(arguments);
        git
    };
    let commit = git(&["rev-parse", "--verify", "--end-of-options"])
        .arg(format!("{revision}^{{commit}}"))
        .read()
        .with_context(|| format!("this clone has no commit {revision}"))?;
    let tree = folder().join(commit.trim());
    if !tree.exists() {
        fs::create_dir_all(folder())?;
        // Unpacked beside its place, so that an interrupted run leaves no half of a tree there.
        let staged = tempfile::tempdir_in(folder())?;
        let archive = staged.path().join("tree.tar");
        git(&["archive", "--prefix=tree/", commit.trim(), "--output"])
            .arg(&archive)
            .run()?;
        let mut tar = Command::new("tar");
        tar.current_dir(&staged).arg("-xf").arg(archive).run()?;
        fs::rename(staged.path().join("tree"), &tree)?;
    }
    Ok(tree)
}

/// A release's API is read once for each toolchain and each version of the code that reads it.
fn cached(release: &Path, read: impl FnOnce() -> Result<Api>) -> Result<Api> {
    let mut hasher = DefaultHasher::new();
    shell::cargo("--version").read()?.hash(&mut hasher);
    [
        include_str!("mod.rs"),
        include_str!("api.rs"),
        include_str!("signature.rs"),
    ]
    .hash(&mut hasher);
    let file = release.with_extension(format!("{:x}.json", hasher.finish()));
    if let Ok(json) = shell::read_json(&file) {
        return Ok(serde_json::from_value(json)?);
    }
    let api = read()?;
    shell::write(&file, serde_json::to_vec(&api)?)?;
    Ok(api)
}

fn metadata(tree: &Path) -> Result<Value> {
    let mut cargo = shell::cargo("metadata --no-deps --format-version 1");
    Ok(serde_json::from_str(&cargo.current_dir(tree).read()?)?)
}

fn features_of<'a>(
    metadata: &'a Value,
    package: &str,
) -> Result<&'a serde_json::Map<String, Value>> {
    let mut packages = api::elements(&metadata["packages"]);
    packages
        .find(|known| known["name"] == package)
        .and_then(|package| package["features"].as_object())
        .with_context(|| format!("there is no package {package}"))
}

/// What the crates in `tree` offer with the features that the release has.
fn read_api(tree: &Path, released: &Value) -> Result<Api> {
    let own = metadata(tree)?;
    let macros = document(tree, MACROS, released)?;
    let mut api = api::read(&macros, &[]);
    for package in LIBRARIES {
        api.extend(api::read(&document(tree, package, released)?, &[&macros]));
        let defaults = features_of(&own, package)?.get("default").into_iter();
        for feature in defaults.flat_map(api::elements) {
            api.insert(
                format!("default feature {feature} of {package}"),
                String::new(),
            );
        }
    }
    Ok(api)
}

fn document(tree: &Path, package: &str, released: &Value) -> Result<Value> {
    let features: Vec<_> = features_of(released, package)?.keys().cloned().collect();
    let target = folder().join("target");
    let file = target.join(format!("doc/{}.json", package.replace('-', "_")));
    // Both trees write this file, and cargo cannot tell whose it is.
    if file.exists() {
        fs::remove_file(&file)?;
    }
    shell::cargo("rustdoc --quiet --lib -Zunstable-options --output-format=json --package")
        .arg(package)
        .arg(format!("--features={}", features.join(",")))
        .current_dir(tree)
        .env("CARGO_TARGET_DIR", &target)
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTDOCFLAGS", "--cap-lints=allow")
        .run()?;
    shell::read_json(&file)
}
