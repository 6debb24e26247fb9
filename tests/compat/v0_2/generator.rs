//! The generator's new options.

use kube_apply_codegen::{Error, Generator};

#[test]
fn share_and_only() -> Result<(), Error> {
    let crds = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compat/v0_2/crds.yaml");
    let generated = Generator::new().input(crds).share(true).only("Gate").only("v1/Door").generate()?;
    assert!(generated.code().contains("pub type ") && !generated.code().contains("WallApply"));
    Ok(())
}
