//! The build script of docs/crds.md. It also joins the blocks of the tutorial.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    kube_apply_codegen::Generator::new()
        .input("crds/")
        .write_to(out_dir.join("apply.rs"))?;

    println!("cargo::rerun-if-changed=../../docs/tutorial.md");
    let tutorial = std::fs::read_to_string("../../docs/tutorial.md")?;
    let blocks = tutorial
        .split("```")
        .filter_map(|it| it.strip_prefix("rust"));
    std::fs::write(out_dir.join("tutorial.rs"), String::from_iter(blocks))?;
    Ok(())
}
