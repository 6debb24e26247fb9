//! The project's own commands. This crate never depends on `kube-apply`, so it still builds when
//! `generated/` is broken or missing.

mod bench;
mod crds;
mod import;
mod kube4;
mod package;
mod parity;
mod project;
mod regenerate;
mod shell;
mod test;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use testbed::KUBECONFIG_VARIABLE;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "The project's own commands")]
enum Task {
    /// Run every test but those of test-controllers, on a throwaway API server
    Test(TestArguments),
    /// Run the tests that need kube-controller-manager too
    TestControllers(TestArguments),
    /// Run just the tests that need no server
    TestOffline {
        /// Only show that each test that is left out fails without a server
        #[arg(long)]
        only_left_out: bool,
    },
    /// Run many seeds of the library's simulation, in a release build
    Simulate {
        /// How many seeds to run
        #[arg(default_value_t = 10_000)]
        count: u64,
        /// The first seed
        #[arg(long, default_value_t = 0)]
        from: u64,
    },
    /// Walk through what the library is for, on a throwaway API server
    Demo,
    /// Write generated/ from the specs in openapi/
    Regenerate {
        /// Write nothing, and fail if the tree is stale
        #[arg(long)]
        check: bool,
    },
    /// Make openapi/RELEASE.json from a server, a folder or a definitions file
    Import(import::Arguments),
    /// Make openapi/builtin/tags.json from the struct tags in Kubernetes' Go sources
    ImportTags(import::tags::Arguments),
    /// Compare every generated struct with k8s-openapi's, under other Kubernetes releases
    Parity(parity::Arguments),
    /// Generate and compile each CRD file in a folder, with and without --share, and fail on any warning
    Crds {
        /// Files named *.helm.* in it are templates, which must be refused
        folder: PathBuf,
    },
    /// Measure the library beside its peers, and print the ratios
    Bench(bench::Arguments),
    /// Install and build the crates as users do: from git (the last commit) and from their archives
    Package,
}

#[derive(clap::Args)]
struct TestArguments {
    /// Passed on to `cargo test`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

fn main() -> ExitCode {
    let Err(error) = run(Task::parse()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Test(given) => test::with_server(&given.arguments),
        Task::TestControllers(given) => test::with_controllers(&given.arguments),
        Task::TestOffline { only_left_out } => test::offline(only_left_out),
        Task::Simulate { count, from } => test::simulate(from..from.saturating_add(count)),
        Task::Demo => demo(),
        Task::Regenerate { check } => regenerate::run(shell::root(), check),
        Task::Import(arguments) => import::run(&arguments),
        Task::ImportTags(arguments) => import::tags::run(&arguments),
        Task::Parity(arguments) => parity::run(&arguments),
        Task::Crds { folder } => crds::run(&folder),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Package => package::run(),
    }
}

fn demo() -> Result<()> {
    shell::cargo(&shell::at(shell::root())?, "run --quiet --example demo")
        .env_remove(KUBECONFIG_VARIABLE)
        .run()?;
    Ok(())
}
