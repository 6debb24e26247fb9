//! A user's crate, in a temporary folder where none of the checkout's cargo settings apply.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;
use xshell::{Cmd, Shell};

use crate::shell;

/// How `.cargo/config.toml` chooses the release. A user chooses it with a feature.
pub const RELEASE_VARIABLE: &str = "K8S_OPENAPI_ENABLED_VERSION";
/// The release of the test server.
pub const SERVER_RELEASE: &str = env!("K8S_OPENAPI_ENABLED_VERSION");

/// Those of `kube-apply`. The first two are its default.
pub const FEATURES: [&str; 7] = [
    "client", "derive", "bundle", "runtime", "schemars", "testing", "yaml",
];

pub struct Project {
    folder: TempDir,
    shell: Shell,
}

impl Project {
    /// A library, empty at first. `dependencies` can go on with further sections of the manifest.
    pub fn new(dependencies: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let shell = shell::at(folder.path())?;
        let project = Self { folder, shell };
        let package = "[workspace]\n\n[package]\nname = \"user\"\nedition = \"2024\"";
        project.write(
            "Cargo.toml",
            format!("{package}\n\n[dependencies]\n{dependencies}\n"),
        )?;
        project.write("src/lib.rs", "")?;
        // So that a new release of some dependency does not change the result.
        project.write("Cargo.lock", fs::read(shell::root().join("Cargo.lock"))?)?;
        Ok(project)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        Ok(self.shell.write_file(file, contents)?)
    }

    /// Cargo then chooses the dependencies anew, as this compiler allows.
    pub fn use_compiler(&self, rustc: &Path) -> Result<()> {
        self.shell.set_var("RUSTC", std::path::absolute(rustc)?);
        Ok(self.cargo("generate-lockfile --quiet").run()?)
    }

    pub fn cargo(&self, arguments: &str) -> Cmd<'_> {
        cargo_outside(&self.shell, arguments)
    }
}

/// Cargo in another folder. What it builds is kept in the checkout's `target/` for the next run.
pub fn cargo_outside<'a>(shell: &'a Shell, arguments: &str) -> Cmd<'a> {
    shell::cargo(shell, arguments)
        .env_remove(RELEASE_VARIABLE)
        .env("CARGO_TARGET_DIR", target())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_INCREMENTAL", "0")
}

pub fn target() -> PathBuf {
    shell::root().join("target/outside")
}

/// The manifest line for the checkout's `kube-apply`, with just these features.
pub fn kube_apply(features: &[&str]) -> String {
    format!(
        "kube-apply = {{ path = {:?}, default-features = false, features = {features:?} }}",
        shell::root()
    )
}

/// The manifest line that chooses a release.
pub fn k8s_openapi(release: &str) -> String {
    format!(
        "k8s-openapi = {{ version = \"*\", features = [\"v{}\"] }}",
        release.replace('.', "_")
    )
}
