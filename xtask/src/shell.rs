//! Running other programs, and reading files.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Cmd, Shell};

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the xtask is in a folder of the checkout")
}

/// A shell in a folder.
pub fn at(folder: &Path) -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(folder);
    Ok(shell)
}

/// Cargo, with these space-separated arguments.
pub fn cargo<'a>(shell: &'a Shell, arguments: &str) -> Cmd<'a> {
    let cargo = shell.cmd(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // What `cargo run` set for this program. Build scripts that watch these would all run again.
    let is_inherited =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    env::vars_os()
        .map(|(name, _)| name)
        .filter(|name| name.to_str().is_some_and(is_inherited))
        .fold(cargo.args(arguments.split_whitespace()), Cmd::env_remove)
        .quiet()
}

/// The files of a folder that have one of these extensions, sorted.
pub fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Shell::new()?.read_dir(folder)?;
    files.retain(|file| {
        extensions
            .iter()
            .any(|known| file.extension() == Some(known.as_ref()))
    });
    Ok(files)
}

pub fn read_json(path: &Path) -> Result<Value> {
    let read = || Ok::<_, anyhow::Error>(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    Ok(Shell::new()?.write_file(path, contents)?)
}
