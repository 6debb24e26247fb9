//! Which module each name in the crate's root comes from.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use proc_macro2::TokenTree;

use super::paths::{EVERYTHING, is};
use super::{modules, tokens};

pub(super) struct Root(Vec<Export>);

/// What the root passes on from one module.
struct Export {
    module: &'static str,
    names: BTreeSet<String>,
}

impl Root {
    pub fn read(src: &Path) -> Result<Self> {
        let lib = Vec::from_iter(tokens(&src.join("lib.rs"))?);
        let mut exports = Vec::new();
        for (at, token) in lib.iter().enumerate() {
            match &lib[at + 1..] {
                rest if is(token, "use") => {
                    let path = rest.split(|token| is(token, ";")).next();
                    exports.extend(of_use(src, &words(path.unwrap_or_default()))?);
                }
                // Such as the prelude, which stands for all that it passes on.
                [name, body @ TokenTree::Group(_), ..] if is(token, "mod") => {
                    let used = words(std::slice::from_ref(body));
                    let used = modules().filter(|module| used.iter().any(|word| word == module));
                    exports.extend(used.map(|module| Export {
                        module,
                        names: BTreeSet::from([name.to_string()]),
                    }));
                }
                _ => {}
            }
        }
        Ok(Self(exports))
    }

    pub fn modules_behind(&self, name: &str) -> Vec<&'static str> {
        let named = modules().filter(|module| name == EVERYTHING || name == *module);
        let named: Vec<_> = named.collect();
        if !named.is_empty() {
            return named;
        }
        let exports = self.0.iter().filter(|export| export.names.contains(name));
        exports.map(|export| export.module).collect()
    }
}

fn of_use(src: &Path, path: &[String]) -> Result<Option<Export>> {
    let module = path
        .iter()
        .find_map(|word| modules().find(|module| module == word));
    let Some(module) = module else {
        return Ok(None);
    };
    let mut names = BTreeSet::from_iter(path.iter().cloned());
    if names.contains(EVERYTHING) {
        let files = [format!("{module}/mod.rs"), format!("{module}.rs")].map(|file| src.join(file));
        for file in files.iter().filter(|file| file.exists()) {
            names.extend(public_names(&Vec::from_iter(tokens(file)?)));
        }
    }
    Ok(Some(Export { module, names }))
}

/// The names that a module declares or passes on with a plain `pub`.
fn public_names(module: &[TokenTree]) -> Vec<String> {
    let mut names = Vec::new();
    for (at, _) in module
        .iter()
        .enumerate()
        .filter(|(_, token)| is(token, "pub"))
    {
        match &module[at + 1..] {
            [keyword, rest @ ..] if is(keyword, "use") => {
                names.extend(words(
                    rest.split(|token| is(token, ";"))
                        .next()
                        .unwrap_or_default(),
                ));
            }
            [TokenTree::Ident(_), name, ..] => names.push(name.to_string()),
            _ => {}
        }
    }
    names
}

/// Every token as text, through all brackets.
fn words(tokens: &[TokenTree]) -> Vec<String> {
    let of_token = |token: &TokenTree| match token {
        TokenTree::Group(group) => words(&Vec::from_iter(group.stream())),
        other => vec![other.to_string()],
    };
    tokens.iter().flat_map(of_token).collect()
}
