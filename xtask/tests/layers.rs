//! Each module of `src/` uses only the modules before it, as `docs/architecture.md` says.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

/// For a folder, the order of its modules. Those joined by `+` are one layer and may use each
/// other. Those joined by `|` may not.
const ORDERS: [(&str, &str); 2] = [
    (
        "",
        "schema value fields walk types+private+__private+generated readiness yaml client children|bundle|testing",
    ),
    (
        "client/",
        "pruned applied error stateful request applier skip emptied defaults migrate recreate initially edit options apply modify \
                 delete|diff|scale|finalizer|discover|field_owner guarded",
    ),
];
/// The first must not use the second, although the order allows it.
const FORBIDDEN: [(&str, &str); 1] = [("testing", "client")];
/// Tables of contents, which re-export, and what only tests use.
const EXEMPT: [&str; 4] = [
    "lib.rs",
    "private/mod.rs",
    "client/mod.rs",
    "client/fixtures.rs",
];

/// The position of a module in an order, and its layer.
fn place<'a>(order: &'a str, module: &str) -> Option<(usize, &'a str)> {
    order
        .split_whitespace()
        .enumerate()
        .find_map(|(position, layers)| {
            let layer = layers
                .split('|')
                .find(|layer| layer.split('+').any(|name| name == module))?;
            Some((position, layer))
        })
}

/// What a file of `src/` does wrong. A re-exported name or a `{..}` hides its module, and so is a fault too.
fn faults(file: &str, code: &str) -> Vec<String> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = code
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim_start().starts_with("//"));
    let mut faults = Vec::new();
    for (folder, order) in ORDERS {
        let Some(inner) = file.strip_prefix(folder) else {
            continue;
        };
        let user = inner.split(['/', '.']).next().unwrap();
        let Some(own) = place(order, user) else {
            return vec![format!("{file} is in no layer")];
        };
        let depth = inner.trim_end_matches("/mod.rs").split('/').count();
        for prefix in [
            format!("crate::{}", folder.replace('/', "::")),
            "super::".repeat(depth),
        ] {
            for (line, number) in lines.clone() {
                // A macro's `$crate` is expanded in the user's code.
                for rest in line.replace("$crate", "").split(&prefix).skip(1) {
                    let used = rest
                        .split(|char: char| !char.is_alphanumeric() && char != '_')
                        .next()
                        .unwrap();
                    let is_before =
                        place(order, used).is_some_and(|place| place == own || place.0 < own.0);
                    if !is_before || FORBIDDEN.contains(&(user, used)) {
                        faults.push(format!("{file}:{number}: {}", line.trim()));
                    }
                }
            }
        }
    }
    faults
}

#[test]
fn each_module_uses_only_those_before_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("src");
    let mut all = Vec::new();
    for entry in WalkDir::new(&src).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension() == Some("rs".as_ref()) && !path.ends_with("tests.rs") {
            let file = path.strip_prefix(&src).unwrap().to_str().unwrap();
            if !EXEMPT.contains(&file) {
                all.extend(faults(file, &fs::read_to_string(&path).unwrap()));
            }
        }
    }
    assert!(
        all.is_empty(),
        "name each module by itself, and only one that comes earlier in {}:\n{}",
        file!(),
        all.join("\n")
    );
}

#[test]
fn a_later_module_is_found_however_it_is_named() {
    for (file, code, count) in [
        ("walk/a.rs", "use crate::value::A; use super::client;", 0),
        ("walk/a.rs", "/// [`crate::client::Applier`]", 0),
        ("walk/a.rs", "use crate::types::A;", 1),
        ("walk/mod.rs", "use super::types::A;", 1),
        ("walk/a.rs", "use crate::Applier; use crate::{client};", 2),
        ("children/a.rs", "use crate::testing::A;", 1),
        ("testing/a.rs", "use crate::client::A;", 1),
        ("client/applier.rs", "use super::{options};", 1),
        ("client/skip/a.rs", "use crate::client::apply::A;", 1),
        ("util.rs", "", 1),
    ] {
        assert_eq!(faults(file, code).len(), count, "{file}: {code}");
    }
}
