//! Makes a module of each page of kube-apply's manual, for rustdoc alone.
//!
//! `include_str!` would leave the links between pages pointing at files that rustdoc does not write.

use std::path::Path;
use std::{env, fs, io};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub(crate) fn expand() -> io::Result<TokenStream> {
    let root = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let mut modules = TokenStream::new();
    for entry in fs::read_dir(Path::new(&root).join("docs"))? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(page) = name.strip_suffix(".md") else {
            continue;
        };
        let (module, file) = (format_ident!("{}", module_of(page)), path.to_string_lossy());
        let text = with_rustdoc_links(&fs::read_to_string(&path)?);
        modules.extend(quote! {
            #[doc = #text]
            pub mod #module {
                // So that cargo knows that the docs depend on the file.
                const _: &str = include_str!(#file);
            }
        });
    }
    Ok(modules)
}

fn module_of(page: &str) -> String {
    page.replace('-', "_")
}

/// A link to any other file of the repository becomes its text.
fn with_rustdoc_links(mut rest: &str) -> String {
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once("](")
        && let Some((target, after)) = after.split_once(')')
    {
        let (plain, label) = before.split_at(before.rfind('[').unwrap_or(0));
        text += plain;
        text += &match target.split_once(".md") {
            _ if target.starts_with("../") => label.replacen('[', "", 1),
            Some((page, anchor)) if !page.contains('/') => {
                format!("{label}](crate::manual::{}{anchor})", module_of(page))
            }
            _ => format!("{label}]({target})"),
        };
        rest = after;
    }
    text + rest
}

#[test]
fn only_links_to_files_change() {
    assert_eq!(
        with_rustdoc_links(
            "[a](safe-apply.md#b), [c](#d), [e](../examples), [f](https://g/h.md) and x[0]"
        ),
        "[a](crate::manual::safe_apply#b), [c](#d), e, [f](https://g/h.md) and x[0]"
    );
}
