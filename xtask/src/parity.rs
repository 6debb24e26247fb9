//! Runs `tests/parity.rs` under other releases than the workspace's own.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::kube4;
use crate::project::{self, Project, RELEASE_VARIABLE};
use crate::regenerate;
use crate::shell;

#[derive(clap::Args)]
pub struct Arguments {
    /// Releases such as 1.33, or `oldest` or `newest`. The default is all of them
    releases: Vec<String>,
    /// Use kube 4 and its k8s-openapi, and build every feature there
    #[arg(long)]
    kube4: bool,
    /// Build with this compiler, and with the newest dependencies that it can build
    #[arg(long, requires = "kube4", value_name = "PATH")]
    rustc: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let wanted = &arguments.releases;
    let known = regenerate::releases(shell::root())?;
    for name in if wanted.is_empty() { &known } else { wanted } {
        let release = match name.as_str() {
            "oldest" => known.first(),
            "newest" => known.last(),
            _ => known.iter().find(|release| *release == name),
        };
        let release = release.with_context(|| {
            format!(
                "there is no release {name}; openapi/ has {}",
                known.join(", ")
            )
        })?;
        check(release, arguments)?;
    }
    Ok(())
}

/// A crate of its own spares each release the build of the client and the other tests' dependencies.
fn check(release: &str, arguments: &Arguments) -> Result<()> {
    let features: &[&str] = if arguments.kube4 {
        &project::FEATURES
    } else {
        &[]
    };
    let project = Project::new(&format!(
        r#"{}
        {}
        kube = {{ version = "*", default-features = false }}
        serde = "*"
        serde_json = "*"

        [[test]]
        name = "parity"
        path = {:?}"#,
        project::kube_apply(features),
        project::k8s_openapi(release),
        shell::root().join("tests/parity.rs"),
    ))?;
    if let Some(rustc) = &arguments.rustc {
        project.use_compiler(rustc)?;
    }
    if arguments.kube4 {
        kube4::downgrade(&project)?;
    }
    // The list of structs is gated as the library is.
    project.write("build.rs", fs::read(shell::root().join("build.rs"))?)?;
    project
        .cargo("test --quiet --test parity -- --nocapture")
        .env(RELEASE_VARIABLE, release)
        .run()?;
    Ok(())
}
