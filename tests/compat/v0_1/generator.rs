//! The build script's API.

use kube_apply_codegen::{Error, Generated, Generator};

const CRDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compat/v0_1/crds.yaml");

#[test]
fn the_generator_gives_every_name_that_it_gave() -> Result<(), Error> {
    let generator = Generator::new().input(CRDS).object("Zone", "crate::v0_1::Zone");
    let generated: Generated = generator.generate()?;
    let lines = include_str!("generated.rs").lines();
    let names = lines.filter_map(|line| line.trim().strip_prefix("pub ")?.split([':', '(', '<', '{']).next());
    let names: Vec<_> = names.collect();
    assert!(names.contains(&"struct RouteApply "));
    for name in names {
        assert!(generated.code().contains(&format!("pub {name}")), "`{name}` is gone");
    }
    assert!(generated.notes().iter().any(|note| note.contains("proxyURL")));

    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("compat_v0_1.rs");
    generator.write_to(&file)?;
    generated.write_to(&file)?;
    assert!(generated.is_written_to(&file)?);
    assert!(Generator::default().input_from("nothing", &b""[..]).generate().is_err());
    Ok(())
}
