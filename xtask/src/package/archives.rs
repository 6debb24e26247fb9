//! What `cargo package` makes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::cmd;

use super::Source;
use crate::project;
use crate::shell;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Each depends only on those before it.
const PUBLISHED: [&str; 4] = [
    "kube-apply-yaml",
    "kube-apply-codegen",
    "kube-apply-macros",
    "kube-apply",
];
const NEEDED: [&str; 10] = [
    "Cargo.toml",
    "Cargo.toml.orig",
    "Cargo.lock",
    ".cargo_vcs_info.json",
    "LICENSE",
    "README.md",
    "build.rs",
    "docs",
    "src",
    "generated",
];

/// Makes the archives, unpacks them into `folder`, and checks their contents and their docs.
pub(super) fn check(folder: &Path) -> Result<Source> {
    let checkout = shell::at(shell::root())?;
    shell::cargo(
        &checkout,
        "package --quiet --no-verify --allow-dirty --target-dir target",
    )
    .args(PUBLISHED.map(|name| format!("--package={name}")))
    .run()?;

    let unpacked = |name: &str| folder.join(format!("{name}-{VERSION}"));
    // These stand in for the registry, where the crates will find each other.
    let patches =
        PUBLISHED.map(|name| format!("patch.crates-io.{name}.path = {:?}", unpacked(name)));
    for (index, name) in PUBLISHED.into_iter().enumerate() {
        let archive = shell::root().join(format!("target/package/{name}-{VERSION}.crate"));
        cmd!(checkout, "tar -xzf {archive} -C {folder}")
            .quiet()
            .run()?;
        for entry in fs::read_dir(unpacked(name))? {
            let entry = entry?.file_name();
            ensure!(
                NEEDED.iter().any(|needed| entry == *needed),
                "the archive of {name} holds {}",
                entry.display()
            );
        }
        build_docs(&unpacked(name), &patches[..index])?;
        println!(
            "archives: {name} takes {} KiB, and its docs build",
            archive.metadata()?.len() >> 10
        );
    }
    Ok(Source {
        name: "archives",
        install: vec![
            "--path".to_owned(),
            unpacked("kube-apply-codegen").display().to_string(),
            format!("--config={}", patches[0]),
        ],
        dependency: format!("version = {VERSION:?}"),
        patches: format!(
            "[patch]\n{}",
            patches.join("\n").replace("patch.crates-io", "crates-io")
        ),
    })
}

/// As docs.rs does: with the features that the manifest names for it.
fn build_docs(folder: &Path, patches: &[String]) -> Result<()> {
    let shell = shell::at(folder)?;
    let patches = patches.iter().flat_map(|patch| ["--config", patch]);
    let cargo = |arguments| project::cargo_outside(&shell, arguments).args(patches.clone());
    let metadata: Value =
        serde_json::from_str(&cargo("metadata --no-deps --format-version 1").read()?)?;
    let features = metadata["packages"][0]["metadata"]["docs"]["rs"]["features"]
        .as_array()
        .into_iter()
        .flatten();
    let features = features
        .map(Value::as_str)
        .collect::<Option<Vec<_>>>()
        .context("a feature is not a string")?;
    let features = format!("--features={}", features.join(","));
    cargo("doc --quiet --no-deps --lib")
        .arg(features)
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    Ok(())
}
