//! The front end for custom resources: from CRDs or a cluster's OpenAPI to one file of Rust.

mod definition;
mod input;
mod lower;
mod names;

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

pub(crate) use definition::{Definition, Definitions};
pub(crate) use input::{Input, files_in};

use crate::emit::{self, Emitter, Releases, Variants, ident};
use crate::error::Result;
use crate::model::Struct;

/// The code for these kinds. `notes` gets a line for each name that had to be told apart.
pub(crate) fn generate(definitions: Vec<Definition>, notes: &mut Vec<String>) -> Result<String> {
    let mut groups: BTreeMap<String, BTreeMap<String, Vec<Struct>>> = BTreeMap::new();
    for Definition { gvk, structs, .. } in definitions {
        groups
            .entry(gvk.group)
            .or_default()
            .entry(gvk.version)
            .or_default()
            .extend(structs);
    }

    // One group at a time: a syntax tree is many times the size of its text.
    let mut printed = Vec::new();
    let group_modules = names::modules(groups.keys(), notes);
    for ((group, versions), module) in groups.into_iter().zip(group_modules) {
        let version_modules = names::modules(versions.keys(), notes);
        let versions =
            versions
                .into_iter()
                .zip(version_modules)
                .map(|((version, mut structs), module)| {
                    names::assign(&mut structs, notes);
                    version_module(&module, &format!("{group}/{version}"), &structs)
                });
        let (doc, module, lints) = (
            format!(" Apply configurations for the group `{group}`."),
            ident(&module),
            emit::allowed_lints(),
        );
        printed.push(emit::print(quote! {
            #[doc = #doc]
            #[rustfmt::skip]
            #[#lints]
            pub mod #module { #(#versions)* }
        })?);
    }
    Ok(printed.join("\n"))
}

fn version_module(module: &str, api_version: &str, structs: &[Struct]) -> TokenStream {
    let emitter = Emitter::new(structs.iter(), &[]);
    let items = structs
        .iter()
        .map(|lowered| emitter.emit(&Variants::single(lowered), Releases::only(0)));
    let (doc, module, imports) = (
        format!(" Apply configurations for `{api_version}`."),
        ident(module),
        emit::imports(&quote!(::kube_apply)),
    );
    quote! {
        #[doc = #doc]
        pub mod #module {
            #imports
            #(#items)*
        }
    }
}
