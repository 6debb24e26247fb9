//! Puts a user's crate on kube 4, by the commands that the README gives for that.

use std::fs;

use anyhow::{Result, ensure};

use crate::project::Project;
use crate::shell;

/// The requirements of such a user.
pub const VERSIONS: [(&str, &str); 2] = [("kube", "4.2"), ("k8s-openapi", "0.28")];

pub fn downgrade(project: &Project) -> Result<()> {
    let readme = fs::read_to_string(shell::root().join("README.md"))?;
    let commands = readme
        .lines()
        .filter_map(|line| line.strip_prefix("cargo "));
    for command in commands.filter(|command| command.starts_with("update ")) {
        // One fails if cargo has chosen the older crate by itself, as it does for an older Rust.
        project
            .cargo(command)
            .arg("--quiet")
            .ignore_status()
            .run()?;
    }
    let lockfile: toml::Table = fs::read_to_string(project.path().join("Cargo.lock"))?.parse()?;
    for package in lockfile["package"].as_array().into_iter().flatten() {
        let [name, version] =
            ["name", "version"].map(|key| package[key].as_str().unwrap_or_default());
        ensure!(
            VERSIONS
                .iter()
                .all(|(other, series)| name != *other || version.starts_with(series)),
            "the README's commands for kube 4 leave {name} {version} in the lockfile"
        );
    }
    Ok(())
}
