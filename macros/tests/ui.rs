//! The macros' errors. They are tested in this package because trybuild compiles every
//! dev-dependency again, and this one has few.

#[test]
fn each_mistake_gets_its_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
