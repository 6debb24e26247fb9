//! The README's first program, built and run as a new user would.

use std::fs;

use anyhow::{Context, Result, bail};
use testbed::Server;
use toml::Table;

use super::Source;
use crate::kube4;
use crate::project::{self, Project};
use crate::shell;

pub(super) fn run_first_program(source: &Source, is_on_kube4: bool) -> Result<()> {
    let readme = fs::read_to_string(shell::root().join("README.md"))?;
    let program = blocks(&readme, "rust")
        .next()
        .context("the README shows no program")?;
    let versions: &[_] = if is_on_kube4 { &kube4::VERSIONS } else { &[] };
    let dependencies = dependencies(&readme, &source.dependency, versions)?;
    let project = Project::new(&format!("{dependencies}\n{}", source.patches))?;
    project.write("src/main.rs", program)?;
    if is_on_kube4 {
        kube4::downgrade(&project)?;
    }
    project.cargo("build --quiet").run()?;

    let server = Server::start()?;
    // With nothing else in its environment, it can find no other cluster and no proxy.
    shell::at(project.path())?
        .cmd(project::target().join("debug/user"))
        .env_clear()
        .env("KUBECONFIG", server.kubeconfig())
        .quiet()
        .run()
        .context("the README's first program failed")?;
    let series = if is_on_kube4 { " on kube 4" } else { "" };
    println!("{}: the README's first program runs{series}", source.name);
    Ok(())
}

/// The code in each fenced block of a language.
fn blocks<'a>(markdown: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    let fenced = markdown.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| {
        let (info, code) = block.split_once('\n')?;
        (info.split(',').next() == Some(language)).then_some(code)
    })
}

/// The lines of the README's `[dependencies]`, with kube-apply taken from where `source_keys` say,
/// and the crates in `versions` at those.
fn dependencies(readme: &str, source_keys: &str, versions: &[(&str, &str)]) -> Result<String> {
    let manifest: Table = blocks(readme, "toml")
        .find(|block| block.contains("[dependencies]"))
        .context("the README shows no [dependencies]")?
        .parse()
        .context("the README's [dependencies] are not TOML")?;
    let mut dependencies = manifest
        .get("dependencies")
        .and_then(|section| section.as_table().cloned())
        .unwrap_or_default();
    let ours = dependencies
        .get_mut("kube-apply")
        .context("the README's [dependencies] lack kube-apply")?;

    let mut keys = ours.as_table().cloned().unwrap_or_default();
    keys.retain(|key, _| ["features", "default-features"].contains(&key));
    keys.extend(source_keys.parse::<Table>()?);
    *ours = keys.into();
    for &(name, version) in versions {
        match dependencies.get_mut(name) {
            Some(toml::Value::Table(keys)) => drop(keys.insert("version".into(), version.into())),
            Some(requirement) => *requirement = version.into(),
            None => bail!("the README's [dependencies] lack {name}"),
        }
    }
    let lines = dependencies
        .iter()
        .map(|(name, keys)| format!("{name} = {keys}\n"));
    Ok(lines.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_source_and_the_given_versions_are_replaced() {
        let readme = "```sh\nls\n```\n```toml\n[dependencies]\n\
            kube-apply = { path = '..', features = ['yaml'] } # a clone\nkube = '5.3'\n```\n\
            ```rust,no_run\nfn main() {}\n```";
        assert_eq!(blocks(readme, "rust").next(), Some("fn main() {}\n"));
        assert_eq!(
            dependencies(readme, "git = 'url'", &[("kube", "4.2")]).unwrap(),
            "kube = \"4.2\"\nkube-apply = { features = [\"yaml\"], git = \"url\" }\n"
        );
    }
}
