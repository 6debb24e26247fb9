//! Shows that the crates install and build outside the checkout.

mod archives;
mod readme;

use std::path::Path;

use anyhow::{Result, ensure};

use crate::kube4;
use crate::project::{self, Project, SERVER_RELEASE};
use crate::regenerate;
use crate::shell;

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
    let unpacked = tempfile::tempdir()?;
    let url = format!("file://{}", shell::root().display());
    let git = Source {
        name: "git",
        dependency: format!("git = {url:?}"),
        install: vec!["--git".to_owned(), url, "kube-apply-codegen".to_owned()],
        patches: String::new(),
    };
    let archives = archives::check(unpacked.path())?;
    for source in [&git, &archives] {
        let generated = install_and_generate(source, unpacked.path())?;
        let project = user(source, &project::k8s_openapi(SERVER_RELEASE), &generated)?;
        project.cargo("run --quiet --all-features").run()?;
        check_not_built(&project, "", &["tokio", "hyper"])?;
        check_not_built(&project, "yaml", &["tokio", "kube-apply-codegen"])?;
        println!("{}: a program with its output runs", source.name);
        for is_on_kube4 in [false, true] {
            readme::run_first_program(source, is_on_kube4)?;
        }
    }
    // `parity --kube4` builds every feature under the oldest.
    let newest = regenerate::releases(shell::root())?
        .pop()
        .unwrap_or_default();
    let project = user(&archives, &project::k8s_openapi(&newest), "")?;
    project.cargo("check --quiet --lib --all-features").run()?;
    println!("every feature builds for Kubernetes {newest}");

    check_refusal(&user(&archives, "", "")?, "v1_* features")?;
    let too_old = user(&archives, &project::k8s_openapi("1.32"), "")?;
    kube4::downgrade(&too_old)?;
    check_refusal(&too_old, "has no types for Kubernetes 1.32")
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
    let features = project::FEATURES
        .iter()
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

fn check_refusal(project: &Project, words: &str) -> Result<()> {
    let output = project.cargo("check --quiet").ignore_status().output()?;
    let error = String::from_utf8_lossy(&output.stderr);
    ensure!(
        !output.status.success() && error.contains(words),
        "the build should fail with {words:?}, and says: {error}"
    );
    println!("a release that is missing or too old is refused: {words}");
    Ok(())
}
