//! Shows that a folder of real CRDs generates, and compiles with no warning, with and without `--share`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kube_apply_codegen::{Generated, Generator};

use crate::project::{self, Project, SERVER_RELEASE};
use crate::shell;

pub fn run(folder: &Path) -> Result<()> {
    let project = Project::new(
        &[
            project::kube_apply(&[]),
            project::k8s_openapi(SERVER_RELEASE),
        ]
        .join("\n"),
    )?;
    let mut library =
        String::from("//! Generated code.\n#![deny(warnings, missing_docs, clippy::pedantic)]\n");
    let (templates, files): (Vec<_>, Vec<_>) = files(folder)?
        .into_iter()
        .partition(|file| is_template(file));
    for template in templates {
        let refusal = Generator::new().input(&template).generate().err();
        println!(
            "{}",
            refusal.with_context(|| format!("{} was not refused", template.display()))?
        );
    }
    ensure!(
        !files.is_empty(),
        "{} holds no YAML or JSON file to generate from",
        folder.display()
    );
    for (index, file) in files.iter().enumerate() {
        let generated = Generator::new().input(file).generate()?;
        let lines = generated.code().lines().count();
        let notes = generated.notes().len();
        println!(
            "{}: {lines} lines in file_{index}.rs, {notes} notes",
            file.display()
        );
        generated.write_to(project.path().join(format!("src/file_{index}.rs")))?;
        library += &format!("\n/// One file.\npub mod file_{index};\n");
    }
    for (index, generated) in shared(&files)?.iter().enumerate() {
        let structs = struct_count(generated);
        println!("with --share: {structs} structs in shared_{index}.rs");
        generated.write_to(project.path().join(format!("src/shared_{index}.rs")))?;
        library += &format!("\n/// With `--share`.\npub mod shared_{index};\n");
    }
    project.write("src/lib.rs", library)?;
    ["fmt --check", "clippy --quiet", "doc --quiet --no-deps"]
        .iter()
        .try_for_each(|check| project.cargo(check).run())?;
    println!(
        "rustc, rustfmt, clippy and rustdoc are silent on the code of {} files",
        files.len()
    );
    Ok(())
}

/// One output for all files, which has the fewest structs to compile and shares across groups.
/// Only files that define one kind in two ways cannot have that, and then each gets its own.
fn shared(files: &[PathBuf]) -> Result<Vec<Generated>> {
    let generate = |files: &[PathBuf]| {
        let generator = Generator::new().share(true);
        files.iter().fold(generator, Generator::input).generate()
    };
    match generate(files) {
        Ok(together) => Ok(vec![together]),
        Err(conflict) => {
            println!("{conflict}");
            Ok(files.chunks(1).map(generate).collect::<Result<_, _>>()?)
        }
    }
}

pub fn struct_count(generated: &Generated) -> usize {
    let lines = generated.code().lines();
    lines
        .filter(|line| line.trim_start().starts_with("pub struct "))
        .count()
}

/// The YAML and JSON files of a folder, sorted.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    shell::files_in(folder, &["yaml", "yml", "json"])
}

fn is_template(file: &Path) -> bool {
    file.with_extension("")
        .extension()
        .is_some_and(|extension| extension == "helm")
}
