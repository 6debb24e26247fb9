//! Runs the benchmarks, and prints one table. `docs/performance.md` explains its rows.

mod builds;
mod cost;
mod scaling;

use std::path::PathBuf;

use anyhow::{Context, Result};
use testbed::KUBECONFIG_VARIABLE;

use crate::crds;
use crate::shell::{self, CommandExt};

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
    /// Extracting, building and serializing
    Library,
    /// `if_changed` and the example operator, on a throwaway server
    Server,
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

    println!("| measure | kube-apply | against | ratio | target |\n|---|---|---|---|---|");
    for (_, name) in [(Part::Library, "library"), (Part::Server, "server")]
        .iter()
        .filter(|(part, _)| is_wanted(*part))
    {
        let mut benches = shell::cargo(
            "run --quiet --release --manifest-path benches/Cargo.toml --target-dir target",
        );
        benches.arg(name).env_remove(KUBECONFIG_VARIABLE).run()?;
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

fn largest_crd(arguments: &Arguments) -> Result<PathBuf> {
    let files = crds::files(&std::path::absolute(&arguments.crds)?)?;
    let largest = files
        .into_iter()
        .max_by_key(|file| file.metadata().map_or(0, |metadata| metadata.len()));
    largest.with_context(|| format!("{} holds no YAML or JSON file", arguments.crds.display()))
}
