//! From tokens to text.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ImplItem, Item};

use crate::error::{Error, Result};

pub(crate) fn print(tokens: TokenStream) -> Result<String> {
    let mut file: syn::File = syn::parse2(tokens)
        .map_err(|error| Error::at("a bug in kube-apply-codegen made invalid Rust", error))?;
    space_out(&mut file.items);
    if !file.attrs.is_empty() {
        file.items.insert(0, Item::Verbatim(TokenStream::new()));
    }
    Ok(prettyplease::unparse(&file))
}

/// The lines of these items, indented and wrapped as they are inside two modules.
pub(crate) fn print_two_modules_deep(items: &TokenStream) -> Result<String> {
    let printed = print(quote!(mod outer { mod inner { #items } }))?;
    let lines: Vec<_> = printed.split_inclusive('\n').collect();
    Ok(lines
        .get(2..lines.len().saturating_sub(2))
        .unwrap_or_default()
        .concat())
}

/// Tokens have no blank lines, but prettyplease prints an empty item as one.
fn space_out(items: &mut Vec<Item>) {
    for item in items.iter_mut() {
        match item {
            Item::Mod(module) => module
                .content
                .iter_mut()
                .for_each(|(_, items)| space_out(items)),
            Item::Impl(block) => separate(&mut block.items, ImplItem::Verbatim, |_| false),
            _ => {}
        }
    }
    let is_one_liner = |item: &Item| {
        matches!(
            item,
            Item::Macro(_) | Item::Mod(syn::ItemMod { content: None, .. })
        )
    };
    separate(items, Item::Verbatim, is_one_liner);
}

fn separate<T>(items: &mut Vec<T>, verbatim: fn(TokenStream) -> T, is_one_liner: fn(&T) -> bool) {
    for item in std::mem::take(items) {
        if items
            .last()
            .is_some_and(|previous| !(is_one_liner(previous) && is_one_liner(&item)))
        {
            items.push(verbatim(TokenStream::new()));
        }
        items.push(item);
    }
}
