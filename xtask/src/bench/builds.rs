//! Debug builds, beside the peers'. Dependencies are built first, and not counted.

use std::fs;
use std::path::Path;

use anyhow::Result;
use kube_apply_codegen::Generator;
use xshell::Cmd;

use super::cost::{self, Cost};
use crate::crds;
use crate::project::{self, Project, SERVER_RELEASE};
use crate::shell;

const KOPIUM_VERSION: &str = "0.24.1";

pub fn of_the_crate() -> Result<()> {
    let project = project()?;
    let build = |package| {
        let cargo = |command| cargo(&project, command, package, DebugInfo::Off);
        cargo("build").run()?;
        cargo("clean").run()?;
        Cost::of(&mut cargo("build").into())
    };
    let [ours, theirs] = cost::medians([&|| build("kube-apply"), &|| build("optionable")])?;
    let measure = "debug build with default features and no debug info, against optionable";
    cost::print_rows(measure, ours, theirs, [Some(0.55), None]);
    Ok(())
}

/// Everything is built, dependencies too. That takes minutes, so each side is built once.
pub fn of_the_operator() -> Result<()> {
    let build = |folder: &str, ours: &str| {
        let project = Project::new(&format!(
            r#"{ours}
            futures = {{ version = "*", default-features = false, features = ["std"] }}
            getrandom = "0.4"
            k8s-openapi = {{ version = "*", features = ["schemars", "v{}"] }}
            kube = {{ version = "*", features = ["derive", "runtime"] }}
            schemars = "1"
            serde = {{ version = "*", features = ["derive"] }}
            serde_json = "*"
            tokio = {{ version = "*", features = ["macros", "rt-multi-thread"] }}
            tracing = "*"
            tracing-subscriber = {{ version = "*", default-features = false, features = ["fmt"] }}"#,
            SERVER_RELEASE.replace('.', "_"),
        ))?;
        for file in shell::files_in(&shell::root().join(folder), &["rs"])? {
            let name = file.file_name().unwrap_or_default().display();
            project.write(&format!("src/{name}"), fs::read(&file)?)?;
        }
        project.cargo("fetch --quiet").run()?;
        let build = cargo(&project, "build", "user", DebugInfo::On);
        Cost::of(
            &mut build
                .env("CARGO_TARGET_DIR", project.path().join("target"))
                .into(),
        )
    };
    let ours = project::kube_apply(&["client", "derive", "runtime", "schemars"]);
    let [ours, plain] = [
        build("examples/operator", &ours)?,
        build("benches/plain-operator", "")?,
    ];
    let measure = "clean debug build of the example operator, against one on plain kube";
    cost::print_rows(measure, ours, plain, [Some(1.2), None]);
    Ok(())
}

pub fn of_a_crd(crd: &Path) -> Result<()> {
    let theirs = kopium(crd)?;
    let plain = Generator::new().input(crd).generate()?;
    let shared = Generator::new().input(crd).share(true).generate()?;
    let [all, kept] = [&plain, &shared].map(crds::struct_count);
    let measure = "structs of the largest CRD with `--share`, against without";
    let ratio = kept as f64 / all as f64;
    println!("| {measure} | {kept} | {all} | {ratio:.2} times the structs |");
    cost::report_if_missed(measure, ratio, Some(1.0 / 6.0));

    let project = project()?;
    let cargo = |command| cargo(&project, command, "user", DebugInfo::On);
    cargo("build").run()?;
    let build = |code: &str| {
        project.write("src/lib.rs", code)?;
        cargo("clean").run()?;
        Cost::of(&mut cargo("build").into())
    };
    let [plain, shared, theirs] =
        cost::medians([&|| build(plain.code()), &|| build(shared.code()), &|| {
            build(&theirs)
        }])?;
    let measure = "debug build of the largest CRD's code, against kopium's";
    cost::print_rows(measure, plain, theirs, [Some(0.5), None]);
    let measure = "debug build of that code with `--share`, against kopium's";
    cost::print_rows(measure, shared, theirs, [Some(0.1), None]);
    Ok(())
}

/// The code that kopium generates.
fn kopium(crd: &Path) -> Result<String> {
    let tools = shell::root().join("target/tools");
    // From outside the checkout, since kopium chooses its own Kubernetes release.
    let shell = shell::at(&std::env::temp_dir())?;
    project::cargo_outside(&shell, "install --quiet --locked --debug kopium --version")
        .arg(KOPIUM_VERSION)
        .arg("--root")
        .arg(&tools)
        .run()?;
    Ok(shell
        .cmd(tools.join("bin/kopium"))
        .arg("--filename")
        .arg(crd)
        .read()?)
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

#[derive(PartialEq)]
enum DebugInfo {
    /// Cargo's own default.
    On,
    Off,
}

fn cargo<'a>(project: &'a Project, command: &str, package: &str, debug_info: DebugInfo) -> Cmd<'a> {
    let has_debug_info = debug_info == DebugInfo::On;
    project
        .cargo(command)
        .env("CARGO_PROFILE_DEV_DEBUG", has_debug_info.to_string())
        .args(["--quiet", "--package", package])
}
