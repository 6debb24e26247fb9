//! The front end for custom resources: from CRDs or a cluster's OpenAPI to one file of Rust.

mod budget;
mod definition;
mod input;
pub(crate) mod kind_name;
mod lower;
mod members;
mod names;
mod patch;
mod share;

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

pub(crate) use definition::{Definition, Definitions};
pub(crate) use input::{Input, files_in};

use crate::emit::{self, Emitter, Releases, Variants, ident};
use crate::error::Result;
use crate::model::Struct;

/// The code for these kinds. `notes` gets a line for each name that had to be told apart.
pub(crate) fn generate(
    definitions: Vec<Definition>,
    shares: bool,
    notes: &mut Vec<String>,
) -> Result<String> {
    let mut structs = lay_out(definitions, notes);
    if shares {
        share::share(&mut structs);
    }
    let groups = structs.chunk_by(|left, right| left.module[0] == right.module[0]);
    let printed = groups.map(print_group);
    Ok(printed.collect::<Result<Vec<_>>>()?.join("\n"))
}

/// Every struct with its final name and module, in the order of the output.
fn lay_out(definitions: Vec<Definition>, notes: &mut Vec<String>) -> Vec<Struct> {
    let mut groups: BTreeMap<String, BTreeMap<String, Vec<Struct>>> = BTreeMap::new();
    for Definition { gvk, structs, .. } in definitions {
        let versions = groups.entry(gvk.group).or_default();
        versions.entry(gvk.version).or_default().extend(structs);
    }

    let mut laid_out = Vec::new();
    let group_modules = names::modules(groups.keys(), notes);
    for (versions, group) in groups.into_values().zip(group_modules) {
        let version_modules = names::modules(versions.keys(), notes);
        for (mut structs, version) in versions.into_values().zip(version_modules) {
            names::assign(&mut structs, notes);
            for lowered in &mut structs {
                lowered.module = vec![group.clone(), version.clone()];
            }
            laid_out.extend(structs);
        }
    }
    laid_out
}

/// Prints one struct at a time, since a syntax tree is many times the size of its text.
fn print_group(structs: &[Struct]) -> Result<String> {
    let modules = emit::print(group_module(structs))?;
    let mut versions = by_version(structs);
    let mut code = String::new();
    for line in modules.split_inclusive('\n') {
        // The end of a version's module, which so far holds only its imports.
        if line == "    }\n" {
            let structs = versions.next().unwrap_or_default();
            let emitter = Emitter::new(structs.iter(), &[]);
            for lowered in structs {
                let items = emitter.emit(&Variants::single(lowered), Releases::only(0));
                code += "\n";
                code += &emit::print_two_modules_deep(&items)?;
            }
        }
        code += line;
    }
    Ok(code)
}

fn by_version(structs: &[Struct]) -> impl Iterator<Item = &[Struct]> {
    structs.chunk_by(|left, right| left.module == right.module)
}

fn group_module(structs: &[Struct]) -> TokenStream {
    let group = api_version(structs).split('/').next().unwrap_or_default();
    let doc = format!(" Apply configurations for the group `{group}`.");
    let module = ident(&structs[0].module[0]);
    let lints = emit::allowed_lints();
    let has_wire_spelling = (structs.iter().flat_map(|lowered| &lowered.fields))
        .any(|field| field.ident.contains("__") || field.ident.contains(char::is_uppercase));
    let spelling_lint = has_wire_spelling.then(|| quote!(#[allow(non_snake_case)]));
    let versions = by_version(structs).map(version_module);
    quote! {
        #[doc = #doc]
        #[rustfmt::skip]
        #[#lints]
        #spelling_lint
        pub mod #module { #(#versions)* }
    }
}

fn version_module(structs: &[Struct]) -> TokenStream {
    let doc = format!(" Apply configurations for `{}`.", api_version(structs));
    let module = ident(&structs[0].module[1]);
    let imports = emit::imports(&quote!(::kube_apply));
    quote! {
        #[doc = #doc]
        pub mod #module {
            #imports
        }
    }
}

/// That of the first kind among these structs.
fn api_version(structs: &[Struct]) -> &str {
    let kind = structs.iter().find_map(|lowered| lowered.kind.as_ref());
    kind.map_or("", |kind| &kind.api_version)
}
