//! Debug builds, beside the peers'. Dependencies are built first, and not counted.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use kube_apply_codegen::Generator;

use super::cost::{self, Cost};
use crate::project::{self, Project, SERVER_RELEASE};
use crate::shell::{self, CommandExt};

const KOPIUM_VERSION: &str = "0.24.1";

pub fn of_the_crate() -> Result<()> {
    let project = project()?;
    let (ours, theirs) = (
        || rebuild(&project, "kube-apply"),
        || rebuild(&project, "optionable"),
    );
    cost::compare(
        "debug build of the crate, against optionable",
        [&ours, &theirs],
        [Some(1.0 / 5.0), Some(1.0 / 3.0)],
    )
}

pub fn of_a_crd(crd: &Path) -> Result<()> {
    let tools = shell::root().join("target/tools");
    // From outside the checkout, since kopium chooses its own Kubernetes release.
    let mut install = project::cargo_outside(
        &std::env::temp_dir(),
        "install --quiet --locked --debug kopium --version",
    );
    install
        .arg(KOPIUM_VERSION)
        .arg("--root")
        .arg(&tools)
        .run()?;
    let theirs = Command::new(tools.join("bin/kopium"))
        .arg("--filename")
        .arg(crd)
        .read()?;
    let ours = Generator::new().input(crd).generate()?;

    let project = project()?;
    let build = |code: &str| {
        project
            .write("src/lib.rs", code)
            .and_then(|()| rebuild(&project, "user"))
    };
    let (ours, theirs) = (|| build(ours.code()), || build(&theirs));
    cost::compare(
        "debug build of the largest CRD's code, against kopium's",
        [&ours, &theirs],
        [Some(0.5), None],
    )
}

/// One set of dependencies for us and both peers.
fn project() -> Result<Project> {
    let project = Project::new(&format!(
        r#"{}
        kube = {{ version = "*", features = ["derive"] }}
        kube-apply = {{ path = {:?} }}
        optionable = {{ version = "*", features = ["k8s_openapi029_v1_34", "kube5"] }}
        serde = {{ version = "*", features = ["derive"] }}
        serde_json = "*""#,
        project::k8s_openapi(SERVER_RELEASE),
        shell::root(),
    ))?;
    project.write(
        "Cargo.lock",
        fs::read(shell::root().join("benches/Cargo.lock"))?,
    )?;
    Ok(project)
}

fn rebuild(project: &Project, package: &str) -> Result<Cost> {
    let cargo = |arguments| {
        let mut command = project.cargo(arguments);
        // Cargo's own default, which is what users pay for.
        command
            .env("CARGO_PROFILE_DEV_DEBUG", "true")
            .args(["--quiet", "--package", package]);
        command
    };
    cargo("build").run()?;
    cargo("clean").run()?;
    Cost::of(&mut cargo("build"))
}
