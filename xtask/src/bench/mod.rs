//! Runs the benchmarks, and prints one table. `docs/performance.md` explains its rows.
//! A missed target goes to standard error.

mod builds;
mod cost;
mod scaling;

use std::path::PathBuf;

use anyhow::{Context, Result};
use testbed::KUBECONFIG_VARIABLE;

use crate::crds;
use crate::shell;

#[derive(clap::Args)]
pub struct Arguments {
    /// The parts to run. The default is all of them
    parts: Vec<Part>,
    /// A folder of CRDs, whose largest file is measured
    #[arg(long, value_name = "FOLDER", default_value = "../shared/crds")]
    crds: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Extracting, skipping, building, merging and serializing
    Library,
    /// `FakeCluster`, `if_changed` and an operator, on a throwaway server
    Server,
    /// An applier with 200,000 settled objects
    Memory,
    /// The debug build of the crate
    Build,
    /// The debug build of a CRD's code. Installs kopium into target/
    CrdBuild,
    /// The generator's time and memory as its input grows
    Generator,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let is_wanted = |part| arguments.parts.is_empty() || arguments.parts.contains(&part);
    // Looked for first, so that a missing folder does not end a long run.
    let crd = (is_wanted(Part::CrdBuild) || is_wanted(Part::Generator))
        .then(|| {
            largest_crd(arguments)
                .context("name a folder of CRDs with --crds, or run only the other parts")
        })
        .transpose()?;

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
    if is_wanted(Part::Build) {
        builds::of_the_crate()?;
    }
    if let Some(crd) = crd.as_deref().filter(|_| is_wanted(Part::CrdBuild)) {
        builds::of_a_crd(crd)?;
    }
    crd.filter(|_| is_wanted(Part::Generator))
        .map_or(Ok(()), |crd| scaling::run(&crd))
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

fn largest_crd(arguments: &Arguments) -> Result<PathBuf> {
    let files = crds::files(&std::path::absolute(&arguments.crds)?)?;
    let largest = files
        .into_iter()
        .max_by_key(|file| file.metadata().map_or(0, |metadata| metadata.len()));
    largest.with_context(|| format!("{} holds no YAML or JSON file", arguments.crds.display()))
}
