//! The generator on a CRD, and on ten times as much.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::cost::{self, Cost};
use crate::shell;

pub fn run(crd: &Path) -> Result<()> {
    shell::cargo(
        &shell::at(shell::root())?,
        "build --quiet --release --package kube-apply-codegen --target-dir target",
    )
    .run()?;
    let folder = tempfile::tempdir()?;
    let original: Value = serde_saphyr::from_slice(&fs::read(crd)?)?;
    let file = |copies: usize| folder.path().join(format!("{copies}.yaml"));
    for copies in [1, 10] {
        let crd = multiplied(&original, copies)?;
        fs::write(file(copies), serde_saphyr::to_string(&crd)?)?;
    }
    for (measure, flags) in [
        (
            "generate from ten times the largest CRD, against once",
            &[][..],
        ),
        (
            "generate from ten times that CRD with `--share`, against once",
            &["--share"],
        ),
    ] {
        let generate = |copies| {
            let mut generator =
                Command::new(shell::root().join("target/release/kube-apply-codegen"));
            generator.arg(file(copies)).args(flags);
            Cost::of(generator.stdout(Stdio::null()).stderr(Stdio::null()))
        };
        let [tenfold, once] = cost::medians([&|| generate(10), &|| generate(1)])?;
        cost::print_rows(measure, tenfold, once, [Some(13.0); 2]);
    }
    Ok(())
}

/// One kind with several copies of each top-level property, which is harder than several kinds.
fn multiplied(crd: &Value, copies: usize) -> Result<Value> {
    let mut crd = crd.clone();
    for version in crd
        .pointer_mut("/spec/versions")
        .and_then(Value::as_array_mut)
        .context("expected a single CRD")?
    {
        let Some(Value::Object(properties)) =
            version.pointer_mut("/schema/openAPIV3Schema/properties")
        else {
            continue;
        };
        let copy = |index| {
            properties
                .iter()
                .map(move |(name, schema)| (format!("{name}{index}"), schema.clone()))
        };
        *properties = (0..copies).flat_map(copy).collect::<Map<_, _>>();
    }
    Ok(crd)
}
