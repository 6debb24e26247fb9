//! Runs the tests, chosen by what they need.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use testbed::{ASSETS_VARIABLE, CONTROLLERS_KUBECONFIG_VARIABLE, KUBECONFIG_VARIABLE, Server};
use xshell::Shell;

use crate::shell;

/// With `--workspace` each command unifies features alike, so that no dependency is built twice.
const TEST: &str = "test --workspace --no-fail-fast";
/// The test target whose tests all need a server.
const SERVER_TARGET: &str = "server";
/// In the other targets, a test needs a server or kubectl if its name holds one of these.
const SERVER_MODULES: [&str; 5] = [
    "on_server::",
    "kubectl::",
    "kinds::",
    "random::",
    "scripted::",
];

const SEEDS_VARIABLE: &str = "SIMULATION_SEEDS";

/// One server serves every test binary. Under plain `cargo test`, each that needs one starts its own.
pub fn with_server(arguments: &[String]) -> Result<()> {
    let server = Server::start()?;
    shell::cargo(&shell::at(shell::root())?, TEST)
        .args(arguments)
        .env(KUBECONFIG_VARIABLE, server.kubeconfig())
        .run()?;
    Ok(())
}

pub fn with_controllers(arguments: &[String]) -> Result<()> {
    let server = Server::start_with_controllers()?;
    shell::cargo(&shell::at(shell::root())?, TEST)
        .arg("--test=controllers")
        .args(arguments)
        .env(CONTROLLERS_KUBECONFIG_VARIABLE, server.kubeconfig())
        .run()?;
    Ok(())
}

pub fn simulate(seeds: Range<u64>) -> Result<()> {
    let test =
        "test --release --test=simulation under_random_faults -- --nocapture --test-threads=1";
    shell::cargo(&shell::at(shell::root())?, test)
        .env(SEEDS_VARIABLE, format!("{seeds:?}"))
        .run()?;
    Ok(())
}

/// Runs the tests that need no server where none can be had, and then shows that each other test
/// fails there. So a test on the wrong side fails this command, whichever side that is.
pub fn offline(only_left_out: bool) -> Result<()> {
    let shell = shell::at(shell::root())?;
    let no_programs = tempfile::tempdir()?;
    let test = |targets: &str| {
        shell::cargo(&shell, &format!("{TEST} {targets}"))
            .env_remove(KUBECONFIG_VARIABLE)
            .env(ASSETS_VARIABLE, no_programs.path())
    };
    let targets = other_targets(&shell)?;
    if !only_left_out {
        let hint = format!("move it to tests/{SERVER_TARGET} or into a module named `on_server`");
        test(&format!("{targets} --"))
            .args(SERVER_MODULES.map(|module| format!("--skip={module}")))
            .run()
            .with_context(|| format!("a test failed; if it needs a server, {hint}"))?;
        test("--doc").run()?;
    }

    for left_out in [
        format!("--test={SERVER_TARGET} --"),
        format!("{targets} -- {}", SERVER_MODULES.join(" ")),
    ] {
        let output = test(&left_out)
            .args(["--format=pretty", "--color=never"])
            .ignore_status()
            .output()?;
        let report = String::from_utf8_lossy(&output.stdout);
        let passed: Vec<_> = report
            .lines()
            .filter(|line| line.ends_with(" ... ok"))
            .collect();
        ensure!(
            passed.is_empty(),
            "these tests need no server, so move them out of tests/{SERVER_TARGET} and the modules {SERVER_MODULES:?}:\n{}",
            passed.join("\n")
        );
        ensure!(
            report.contains(" ... FAILED"),
            "the tests that need a server did not run:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    println!("each test that is left out does need a server");
    Ok(())
}

/// The flags for each target that `cargo test` runs, but the server's. Cargo cannot leave one out.
fn other_targets(shell: &Shell) -> Result<String> {
    let metadata = shell::cargo(shell, "metadata --no-deps --format-version=1").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"]
        .as_array()
        .context("cargo lists no packages")?;
    let targets = packages
        .iter()
        .filter_map(|package| package["targets"].as_array())
        .flatten();
    let flags = targets
        .filter(|target| target["test"] == true && target["name"] != SERVER_TARGET)
        .filter_map(|target| Some((target["kind"][0].as_str()?, target["name"].as_str()?)))
        .filter(|(kind, _)| ["test", "example"].contains(kind))
        .map(|(kind, name)| format!(" --{kind}={name}"));
    Ok(format!("--lib --bins{}", flags.collect::<String>()))
}
