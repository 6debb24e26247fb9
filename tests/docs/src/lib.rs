//! Each page of the manual, as doctests. The blocks of the tutorial are one program.

#[cfg(test)]
#[allow(dead_code, reason = "its `main` would use the reader's own cluster")]
mod tutorial {
    include!(concat!(env!("OUT_DIR"), "/tutorial.rs"));
}

/// rustdoc checks that a page exists, and not that its heading does.
#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = root
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().path());
    for page in pages.chain(["README.md", "CONTRIBUTING.md"].map(|name| root.join(name))) {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_anchor = || {
                let text = std::fs::read_to_string(&target).unwrap().to_lowercase();
                let mut headings = text
                    .lines()
                    .filter_map(|line| Some(line.strip_prefix('#')?.split_once(' ')?.1));
                headings.any(|it| it.replace(['`', ',', ':'], "").replace(' ', "-") == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{link} in {}",
                page.display()
            );
        }
    }
}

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
                assert!([$($file,)* "docs/tutorial.md"].contains(&page.as_str()), "{page}");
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
    bundles: "docs/bundles.md",
    client: "docs/client.md",
    diff: "docs/diff.md",
    glossary: "docs/glossary.md",
    modify: "docs/modify.md",
    sharing: "docs/sharing.md",
    skipping: "docs/skipping.md",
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
