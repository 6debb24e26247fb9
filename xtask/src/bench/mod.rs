//! Runs the benchmarks, and prints one table. `docs/performance.md` explains its rows.
//! A missed target goes to standard error.

mod builds;
mod cost;
mod debug;
mod scaling;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use testbed::KUBECONFIG_VARIABLE;

use crate::crds;
use crate::shell;

#[derive(clap::Args)]
pub struct Arguments {
    /// The parts to run. The default is all of them
    parts: Vec<Part>,
    /// A folder of CRDs, whose largest files are measured
    #[arg(long, value_name = "FOLDER", default_value = "../shared/crds")]
    crds: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Extracting, skipping, building, merging and serializing
    Library,
    /// `FakeCluster`, `if_changed`, bundles and an operator, on a throwaway server
    Server,
    /// An applier with 200,000 settled objects
    Memory,
    /// `FakeCluster` in a debug build
    Debug,
    /// The debug build of the crate
    Build,
    /// A clean build of the example operator, and of one on plain kube
    OperatorBuild,
    /// The debug build of a CRD's code. Installs kopium into target/
    CrdBuild,
    /// The generator's time and memory as its input grows
    Generator,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let is_wanted = |part| arguments.parts.is_empty() || arguments.parts.contains(&part);
    // Looked for first, so that a missing folder does not end a long run.
    let crds = match [Part::Debug, Part::CrdBuild, Part::Generator]
        .into_iter()
        .any(is_wanted)
    {
        true => crds_by_size(arguments)
            .context("name a folder of CRDs with --crds, or run only the other parts")?,
        false => Vec::new(),
    };

    println!("| measure | kube-apply | against | ratio |\n|---|---|---|---|");
    for (part, program) in [
        (Part::Library, "library"),
        (Part::Server, "server"),
        (Part::Memory, "memory"),
    ] {
        if is_wanted(part) {
            run_program(program)?;
        }
    }
    if is_wanted(Part::Debug) {
        debug::run(&crds)?;
    }
    if is_wanted(Part::Build) {
        builds::of_the_crate()?;
    }
    if is_wanted(Part::OperatorBuild) {
        builds::of_the_operator()?;
    }
    if is_wanted(Part::CrdBuild) {
        builds::of_a_crd(&crds[0])?;
    }
    if is_wanted(Part::Generator) {
        scaling::run(&crds[0])?;
    }
    Ok(())
}

/// Runs one of the programs in `benches/`.
fn run_program(name: &str) -> Result<()> {
    shell::cargo(
        &shell::at(shell::root())?,
        "run --quiet --release --manifest-path benches/Cargo.toml --target-dir target --bin",
    )
    .arg(name)
    .env_remove(KUBECONFIG_VARIABLE)
    // Otherwise glibc returns a long list's memory after each run, and page faults are what is timed.
    .env("MALLOC_MMAP_THRESHOLD_", (32 << 20).to_string())
    .env("MALLOC_TRIM_THRESHOLD_", (1 << 30).to_string())
    .run()?;
    Ok(())
}

/// At least one file. The largest comes first.
fn crds_by_size(arguments: &Arguments) -> Result<Vec<PathBuf>> {
    let mut files = crds::files(&std::path::absolute(&arguments.crds)?)?;
    ensure!(
        !files.is_empty(),
        "{} holds no YAML or JSON file",
        arguments.crds.display()
    );
    files.sort_by_key(|file| Reverse(file.metadata().map_or(0, |metadata| metadata.len())));
    Ok(files)
}
