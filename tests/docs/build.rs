//! The build script of docs/crds.md.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    kube_apply_codegen::Generator::new()
        .input("crds/")
        .write_to(out_dir.join("apply.rs"))?;
    Ok(())
}
