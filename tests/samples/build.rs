//! Generates the apply types.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out_dir = PathBuf::from(std::env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=../data");
    kube_apply_codegen::Generator::new()
        .input("../data/routes.yaml")
        .input("../data/depots.yaml")
        .input("../data/tunnels.yaml")
        // Names collide here on purpose, so the notes are no warnings.
        .generate()?
        .write_to(out_dir.join("apply.rs"))?;
    Ok(())
}
