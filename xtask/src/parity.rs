//! Runs `tests/parity.rs` under other releases than the workspace's own.

use std::fs;

use anyhow::{Context, Result};

use crate::project::{self, Project, RELEASE_VARIABLE};
use crate::regenerate;
use crate::shell;

pub fn run(wanted: &[String]) -> Result<()> {
    let known = regenerate::releases(shell::root())?;
    for name in if wanted.is_empty() { &known } else { wanted } {
        let release = match name.as_str() {
            "oldest" => known.first(),
            "newest" => known.last(),
            _ => known.iter().find(|release| *release == name),
        };
        check(release.with_context(|| {
            format!(
                "there is no release {name}; openapi/ has {}",
                known.join(", ")
            )
        })?)?;
    }
    Ok(())
}

/// A crate of its own spares each release the build of the client and the other tests' dependencies.
fn check(release: &str) -> Result<()> {
    let project = Project::new(&format!(
        r#"{}
        {}
        kube = {{ version = "*", default-features = false }}
        serde = "*"
        serde_json = "*"

        [[test]]
        name = "parity"
        path = {:?}"#,
        project::bare_kube_apply(),
        project::k8s_openapi(release),
        shell::root().join("tests/parity.rs"),
    ))?;
    // The list of structs is gated as the library is.
    project.write("build.rs", fs::read(shell::root().join("build.rs"))?)?;
    project
        .cargo("test --quiet --test parity -- --nocapture")
        .env(RELEASE_VARIABLE, release)
        .run()?;
    Ok(())
}
