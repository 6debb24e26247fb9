//! Each page of the manual, as doctests.

macro_rules! pages {
    ($($module:ident: $file:literal,)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../../", $file))]
            mod $module {}
        )*

        #[test]
        fn every_page_is_listed_here_and_in_the_readme() {
            for page in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs")).unwrap() {
                let page = format!("docs/{}", page.unwrap().file_name().display());
                assert!([$($file),*].contains(&page.as_str()), "{page}");
                assert!(include_str!("../../../README.md").contains(&page), "{page}");
            }
        }
    };
}

pages! {
    readme: "README.md",
    codegen_readme: "codegen/README.md",
    changelog: "CHANGELOG.md",
    contributing: "CONTRIBUTING.md",
    architecture: "docs/architecture.md",
    client: "docs/client.md",
    crds: "docs/crds.md",
    derive: "docs/derive.md",
    extraction: "docs/extraction.md",
    from_go: "docs/from-go.md",
    migration: "docs/migration.md",
    performance: "docs/performance.md",
    readiness: "docs/readiness.md",
    recreate: "docs/recreate.md",
    safe_apply: "docs/safe-apply.md",
    types: "docs/types.md",
    children: "docs/children.md",
    configurations: "docs/configurations.md",
    from_kube: "docs/from-kube.md",
    simulation: "docs/simulation.md",
    testing: "docs/testing.md",
    yaml: "docs/yaml.md",
}
