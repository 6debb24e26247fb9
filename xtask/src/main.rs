//! The project's own commands. This crate never depends on `kube-apply`, so it still builds when
//! `generated/` is broken or missing.

mod import;
mod regenerate;
mod shell;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "The project's own commands")]
enum Task {
    /// Write generated/ from the specs in openapi/
    Regenerate {
        /// Write nothing, and fail if the tree is stale
        #[arg(long)]
        check: bool,
    },
    /// Make openapi/RELEASE.json from a server, a folder or a definitions file
    Import(import::Arguments),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Regenerate { check } => regenerate::run(shell::root(), check),
        Task::Import(arguments) => import::run(&arguments),
    }
}
