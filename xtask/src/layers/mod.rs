//! Checks that each folder of `src/` uses only the layers before its own.

mod paths;
mod root;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use proc_macro2::TokenStream;

use root::Root;

/// Each step can use the steps before it. The layers within one step do not use each other, and the
/// modules within one layer can.
const STEPS: [&[&[&str]]; 9] = [
    &[&["schema"]],
    &[&["value"]],
    &[&["fields"]],
    &[&["walk"]],
    &[&["types", "generated", "private", "__private"]],
    &[&["yaml"]],
    &[&["decide"]],
    &[&["client"]],
    &[&["children"], &["testing"]],
];

pub fn run(src: &Path) -> Result<()> {
    let faults = faults(src)?;
    ensure!(
        faults.is_empty(),
        "a folder may use only the layers before its own:\n{}",
        Vec::from_iter(faults).join("\n")
    );
    println!("each folder of src/ uses only the layers before its own");
    Ok(())
}

fn faults(src: &Path) -> Result<BTreeSet<String>> {
    let root = Root::read(src)?;
    let mut faults = BTreeSet::new();
    for file in rust_files(src)? {
        let relative = file.strip_prefix(src)?;
        let module = module_path(relative);
        if module == ["lib"] || module.iter().any(|name| name == "tests") {
            continue;
        }
        let shown = relative.display();
        let user = place(&module[0]).with_context(|| {
            format!("{shown} is in no layer; add it to xtask/src/layers/mod.rs")
        })?;
        for name in paths::names_from_the_root(tokens(&file)?, module.len()) {
            for used in root.modules_behind(&name) {
                if place(used).is_some_and(|used| used != user && used.step >= user.step) {
                    faults.insert(format!("{shown} uses {used}, as crate::{name}"));
                }
            }
        }
    }
    Ok(faults)
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    step: usize,
    layer: usize,
}

fn place(module: &str) -> Option<Place> {
    STEPS.iter().enumerate().find_map(|(step, layers)| {
        let layer = layers.iter().position(|layer| layer.contains(&module))?;
        Some(Place { step, layer })
    })
}

fn modules() -> impl Iterator<Item = &'static str> {
    STEPS.into_iter().flatten().copied().flatten().copied()
}

fn module_path(file: &Path) -> Vec<String> {
    let file = file.with_extension("");
    let names = file.iter().map(|name| name.to_string_lossy().into_owned());
    names.filter(|name| name != "mod").collect()
}

fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(rust_files(&path)?);
        } else if path.extension() == Some("rs".as_ref()) {
            files.push(path);
        }
    }
    Ok(files)
}

/// Tokens, not a syntax tree, so that the insides of macros count too.
fn tokens(file: &Path) -> Result<TokenStream> {
    let read = || {
        fs::read_to_string(file)?
            .parse()
            .map_err(|error| anyhow!("{error}"))
    };
    read().with_context(|| format!("cannot read {}", file.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell;

    const LIB: &str = "
        pub use client::{Applier, Thing as Renamed};
        pub use children::*;
        pub use types::*;
        pub mod prelude { pub use crate::types::prelude::*; }";

    /// What the check says of a tree with this file in it.
    fn verdict(file: &str, code: &str) -> Result<(), String> {
        let src = tempfile::tempdir().unwrap();
        for (file, code) in [
            ("lib.rs", LIB),
            ("types/mod.rs", "pub use kind::Extract;"),
            ("children/mod.rs", "pub struct Children;"),
            (file, code),
        ] {
            shell::write(&src.path().join(file), code).unwrap();
        }
        run(src.path()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_later_layer_is_found_however_it_is_named() {
        for (file, code, used) in [
            ("value/a.rs", "use crate::walk::merge;", "walk"),
            (
                "value/a.rs",
                "use crate::{schema::{A, B}, {fields::C}};",
                "fields",
            ),
            (
                "value/a.rs",
                "fn f() { vec![crate::client::x()]; }",
                "client",
            ),
            ("value/a.rs", "use super::super::walk;", "walk"),
            ("value/a.rs", "use self::super::{b, super::walk};", "walk"),
            ("value/mod.rs", "use super::walk;", "walk"),
            ("value/mod.rs", "mod b { use super::super::walk; }", "walk"),
            ("walk/a.rs", "use crate::Extract;", "types"),
            ("walk/a.rs", "use crate::prelude::*;", "types"),
            ("walk/a.rs", "use crate::__private::v1;", "__private"),
            ("yaml.rs", "use super::Applier;", "client"),
            ("decide/a.rs", "use crate::Renamed;", "client"),
            ("decide/a.rs", "use crate::*;", "client"),
            ("decide/a.rs", "use crate as root;", "client"),
            (
                "private/a.rs",
                "macro_rules! m { () => { $crate::Applier } }",
                "client",
            ),
            ("testing/a.rs", "use crate::Children;", "children"),
            ("children/a.rs", "use crate::testing::Fake;", "testing"),
        ] {
            let error = verdict(file, code).expect_err(code);
            assert!(error.contains(&format!("{file} uses {used},")), "{error}");
        }
        let error = verdict("util.rs", "").unwrap_err();
        assert!(error.contains("util.rs is in no layer"), "{error}");
    }

    #[test]
    fn earlier_layers_comments_and_tests_pass() {
        for (file, code) in [
            ("client/a.rs", "use crate::{Extract, schema::A, yaml};"),
            ("private/a.rs", "use crate::{generated, types};"),
            ("value/a.rs", "use super::client; pub(crate) fn f() {}"),
            ("value/mod.rs", "mod b { use super::client; }"),
            (
                "value/a.rs",
                "/// [`crate::Applier`]\nconst A: &str = \"crate::client\";",
            ),
            (
                "value/a.rs",
                "#[cfg(test)] mod tests { use crate::client; }",
            ),
        ] {
            assert_eq!(verdict(file, code), Ok(()), "{code}");
        }
    }
}
