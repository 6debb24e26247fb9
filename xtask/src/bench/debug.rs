//! The fake server where users run it: in a debug build, with its dependencies unoptimised too.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::cost::{self, Cost};
use crate::shell;

/// A row's measure, its test in `examples/operator`, and its target in CPU seconds.
const EXAMPLE_TESTS: &[(&str, &str, f64)] = &[
    (
        "the example operator's first test, in a debug build",
        "tests::it_gets_its_service_and_is_ready_only_once_the_rollout_is_done",
        0.05,
    ),
    (
        "the simulation of the example operator, in a debug build",
        "tests::it_survives_any_fault",
        10.0,
    ),
];

/// `crds` are ordered by size, the largest first.
pub fn run(crds: &[PathBuf]) -> Result<()> {
    example_tests()?;
    many_crds(
        crds.get(..5)
            .context("the folder of CRDs needs five files")?,
    )
}

fn example_tests() -> Result<()> {
    let tests = build("--example=operator")?;
    let listed = shell::at(shell::root())?.cmd(&tests).arg("--list").read()?;
    for &(measure, name, target) in EXAMPLE_TESTS {
        // A filter that matches nothing passes, and fast.
        ensure!(
            listed.contains(&format!("{name}: test")),
            "the example has no test {name}"
        );
        let seconds = cpu_seconds(&tests, &["--exact", name])?;
        let ratio = seconds / target;
        println!(
            "| {measure} | {seconds:.3} CPU s | a target of {target} CPU s | {ratio:.2} times the time |"
        );
        cost::report_if_missed(measure, ratio, Some(1.0));
    }
    Ok(())
}

fn many_crds(crds: &[PathBuf]) -> Result<()> {
    let program = build("--bench=many-crds")?;
    // As JSON, since reading the YAML would take longer than all the rest.
    let folder = tempfile::tempdir()?;
    let mut files = Vec::new();
    for (index, crd) in crds.iter().enumerate() {
        let json: Value = serde_saphyr::from_slice(&fs::read(crd)?)
            .with_context(|| format!("expected a single CRD in {}", crd.display()))?;
        let file = folder.path().join(format!("{index}.json"));
        shell::write(&file, json.to_string())?;
        files.push(file);
    }
    let [with, without] = [
        cpu_seconds(&program, &files)?,
        cpu_seconds(&program, &files[..0])?,
    ];
    println!(
        "| 33 reconciles on three clusters with five large CRDs, in a debug build, against without them | {with:.2} CPU s | {without:.2} CPU s | {:.2} times the time |",
        with / without,
    );
    Ok(())
}

fn cpu_seconds(program: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<f64> {
    let run = || Cost::of(Command::new(program).args(arguments).stdout(Stdio::null()));
    let [cost] = cost::medians([&run])?;
    Ok(cost.cpu_seconds)
}

/// Builds a target as `cargo xtask test` would, and gives its executable.
fn build(target: &str) -> Result<PathBuf> {
    let command = "test --quiet --workspace --no-run --message-format=json-render-diagnostics";
    let messages = shell::cargo(&shell::at(shell::root())?, command)
        .arg(target)
        .read()?;
    let mut executables = messages.lines().filter_map(|line| {
        let message: Value = serde_json::from_str(line).ok()?;
        let path = message["executable"].as_str()?;
        (message["profile"]["test"] == true).then(|| PathBuf::from(path))
    });
    executables
        .next()
        .with_context(|| format!("cargo built nothing for {target}"))
}
