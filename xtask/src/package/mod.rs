//! Shows that the crates install and build outside the checkout.

mod archives;
mod readme;

use std::path::Path;

use anyhow::{Result, ensure};

use crate::project::{self, Project, SERVER_RELEASE};
use crate::regenerate;
use crate::shell;

const MINIMUM_RUST: &str = env!("CARGO_PKG_RUST_VERSION");
/// Checked under every Kubernetes release.
const FEATURE_SETS: [&str; 4] = ["", "client", "derive", "client,derive"];
/// Checked under one release: each alone, and then all features together.
const OPTIONAL_FEATURES: [&str; 4] = ["runtime", "schemars", "testing", "yaml"];

/// Where a user gets the crates from.
struct Source {
    name: &'static str,
    /// For `cargo install`.
    install: Vec<String>,
    /// The keys of the dependency on `kube-apply`.
    dependency: String,
    /// Further sections of the manifest.
    patches: String,
}

pub fn run() -> Result<()> {
    let version = shell::cargo(&shell::at(shell::root())?, "--version").read()?;
    ensure!(
        version.starts_with(&format!("cargo {MINIMUM_RUST}.")),
        "this checks the minimum Rust version too; run `cargo +{MINIMUM_RUST} xtask package`"
    );
    let unpacked = tempfile::tempdir()?;
    let url = format!("file://{}", shell::root().display());
    let git = Source {
        name: "git",
        dependency: format!("git = {url:?}"),
        install: vec!["--git".to_owned(), url, "kube-apply-codegen".to_owned()],
        patches: String::new(),
    };
    for source in [archives::check(unpacked.path())?, git] {
        let generated = install_and_generate(&source, unpacked.path())?;
        for release in regenerate::releases(shell::root())? {
            let project = user(&source, &project::k8s_openapi(&release), &generated)?;
            check(&project, &FEATURE_SETS)?;
            if release == SERVER_RELEASE {
                check(&project, &OPTIONAL_FEATURES)?;
                project.cargo("run --quiet --all-features").run()?;
                check_not_built(&project, "", &["tokio", "hyper"])?;
                check_not_built(&project, "yaml", &["tokio", "kube-apply-codegen"])?;
            }
            println!(
                "{}: builds for Kubernetes {release} with each set of features, on Rust {MINIMUM_RUST}",
                source.name
            );
        }
        check_forgotten_release(&user(&source, "", &generated)?)?;
        readme::run_first_program(&source)?;
    }
    Ok(())
}

fn check(project: &Project, feature_sets: &[&str]) -> Result<()> {
    for features in feature_sets {
        project
            .cargo("check --quiet --features")
            .arg(features)
            .run()?;
    }
    Ok(())
}

fn install_and_generate(source: &Source, folder: &Path) -> Result<String> {
    let root = folder.join(source.name);
    let shell = shell::at(folder)?;
    project::cargo_outside(&shell, "install --quiet --debug --locked --root")
        .arg(&root)
        .args(&source.install)
        .run()?;
    println!("{}: kube-apply-codegen installs", source.name);
    let generator = shell.cmd(root.join("bin/kube-apply-codegen"));
    Ok(generator
        .arg(shell::root().join("tests/data/routes.yaml"))
        .read()?)
}

fn user(source: &Source, k8s_openapi: &str, generated: &str) -> Result<Project> {
    let Source {
        dependency,
        patches,
        ..
    } = source;
    let features = ["client", "derive"]
        .iter()
        .chain(&OPTIONAL_FEATURES)
        .map(|feature| format!("{feature} = [\"kube-apply/{feature}\"]\n"))
        .collect::<String>();
    let project = Project::new(&format!(
        r#"kube-apply = {{ {dependency}, default-features = false }}
        {k8s_openapi}

        [features]
        {features}
        {patches}"#
    ))?;
    project.write("src/main.rs", include_str!("../../user/main.rs"))?;
    project.write("src/generated.rs", generated)?;
    Ok(project)
}

fn check_not_built(project: &Project, features: &str, unwanted: &[&str]) -> Result<()> {
    let tree = project
        .cargo("tree --quiet --edges normal,build --prefix none --features")
        .arg(features)
        .read()?;
    for name in tree.lines().filter_map(|line| line.split(' ').next()) {
        ensure!(
            !unwanted.contains(&name),
            "with only the features [{features}], the build holds {name}"
        );
    }
    Ok(())
}

fn check_forgotten_release(project: &Project) -> Result<()> {
    let output = project.cargo("check --quiet").ignore_status().output()?;
    ensure!(
        !output.status.success(),
        "the build passed with no release chosen"
    );
    let error = String::from_utf8_lossy(&output.stderr);
    ensure!(
        error.contains("v1_* features"),
        "with no release chosen, the build only says: {error}"
    );
    println!("with no release chosen, the build says which feature to enable");
    Ok(())
}
