//! From the model to Rust. Nothing here can fail on a model that a front end made.

mod builders;
mod docs;
mod print;
mod releases;
mod types;
mod values;

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

pub(crate) use docs::printable;
pub(crate) use print::{print, print_two_modules_deep};
pub(crate) use releases::{Releases, Variants};

use crate::model::{Field, Kind, Sharing, Source, Struct};

pub(crate) fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// What each module of structs imports. No generated name can collide: they all end in `Apply`.
pub(crate) fn imports(kube_apply: &TokenStream) -> TokenStream {
    quote!(use #kube_apply::__private::v1::{self as rt, BTreeMap, Field, IntoField, Schema, Table};)
}

/// A program uses few of the types, and their names and docs come from other people's schemas.
pub(crate) fn allowed_lints() -> TokenStream {
    quote!(allow(
        dead_code,
        unreachable_pub,
        unused_imports,
        unused_qualifications,
        clippy::all,
        clippy::nursery,
        clippy::pedantic
    ))
}

pub(crate) struct Emitter<'a> {
    structs: HashMap<&'a str, &'a Struct>,
    release_names: &'a [&'a str],
}

impl<'a> Emitter<'a> {
    pub fn new(structs: impl Iterator<Item = &'a Struct>, release_names: &'a [&'a str]) -> Self {
        Self {
            structs: structs.map(|known| (known.id.as_str(), known)).collect(),
            release_names,
        }
    }

    pub fn all_releases(&self) -> Releases {
        Releases::first(self.release_names.len())
    }

    pub fn gate(&self, releases: Releases, parent: Releases) -> Option<TokenStream> {
        releases.gate(parent, self.release_names)
    }

    /// A struct, its builders, its table and its traits, for a module that is in the releases `module`.
    pub fn emit(&self, variants: &Variants<'_>, module: Releases) -> TokenStream {
        let owner = variants.newest();
        if let Sharing::Alias { module, name, .. } = &owner.sharing {
            let docs = docs::of_struct(owner);
            let alias = ident(&owner.apply_name());
            let kept = types::path_in(module, name, owner);
            return quote!(#docs pub type #alias = #kept;);
        }
        let releases = variants.releases();
        // Releases that differ only in a field's known values share its declaration.
        let mut fields =
            variants.distinct(|variant| variant.fields.iter().map(Field::without_values));
        fields.sort_by(|(_, left), (_, right)| left.order().cmp(&right.order()));
        let known_values = values::by_field(variants);
        let declarations = fields.iter().map(|(has_it, field)| {
            let values = known_values.get(field.wire.as_str()).into_iter().flatten();
            let values =
                values.map(|(known, value)| (*value, known.since(*has_it, self.release_names)));
            let docs = docs::of_field(field, owner, values);
            let gate = self.gate(*has_it, releases);
            let name = ident(&field.ident);
            let ty = self.rust_type(&field.ty, owner);
            quote!(#docs #gate pub #name: Option<#ty>,)
        });
        let gated = |emit: &dyn Fn(&Field, Option<TokenStream>) -> TokenStream| -> Vec<_> {
            fields
                .iter()
                .map(|(has_it, field)| emit(field, self.gate(*has_it, releases)))
                .collect()
        };
        let rest = owner.rest.as_ref().map(|rest| {
            let name = ident(&rest.ident);
let ty = self.rust_type(&rest.ty, owner);
            quote! {
                #[doc = " The entries that the schema allows without declaring them, written beside the other fields."]
                pub #name: #ty,
            }
        });
        let mut methods = gated(&|field, gate| self.builders(field, owner, gate.as_ref()));
        methods.extend(
            owner
                .rest
                .as_ref()
                .map(|rest| self.rest_builder(rest, owner)),
        );
        let mut entries = gated(&|field, gate| {
            let entry = self.table_entry(field, owner);
            quote!(#gate #entry)
        });
        entries.extend(
            owner
                .rest
                .as_ref()
                .map(|rest| self.table_entry(rest, owner))
                .map(|entry| quote!(#entry.flatten())),
        );

        let gate = self.gate(releases, module);
        let docs = docs::of_struct(owner);
        let apply_name = owner.apply_name();
        let apply = ident(&apply_name);
        let table = ident(&owner.table);
        let constructor = owner.kind.as_ref().map(builders::constructor);
        let derives = if owner.kind.is_some() {
            quote!(Clone)
        } else {
            quote!(Clone, Default)
        };
        let type_meta = owner.kind.as_ref().map(
            |Kind {
                 api_version, kind, ..
             }| quote!(.kind(#api_version, #kind)),
        );
        let constants = self.constants(variants);
        let methods = (!methods.is_empty())
            .then(|| quote!(#gate impl #apply { #constants #constructor #(#methods)* }));
        let visibility = match (&owner.source, owner.id == crate::openapi::OBJECT_META) {
            (_, true) => quote!(#[doc(hidden)] pub),
            (Source::BuiltIn, _) => quote!(pub(crate)),
            (Source::Crd { .. }, _) if owner.sharing == Sharing::Alone => quote!(),
            // An alias in another module of the output needs the table.
            (Source::Crd { .. }, _) => quote!(pub(in super::super)),
        };
        let traits = self.traits(variants, module);
        quote! {
            #docs
            #gate
            #[derive(#derives)]
            #[must_use]
            pub struct #apply { #(#declarations)* #rest }

            #methods

            #gate
            #visibility static #table: Table = Table::new(#apply_name, &[#(#entries),*]) #type_meta;

            #traits
        }
    }

    fn table_entry(&self, field: &Field, owner: &Struct) -> TokenStream {
        let wire = &field.wire;
        let name = &field.ident;
        let schema = self.schema(&field.ty, owner);
        let default = field.key_default().map(ToString::to_string).into_iter();
        let server_written = field.server_written.then(|| quote!(.server_written()));
        let omits_empty = field.omits_empty.then(|| quote!(.omits_empty()));
        quote!(Field::new(#wire, #name, #schema) #(.key_default(#default))* #server_written #omits_empty)
    }

    fn traits(&self, variants: &Variants<'_>, module: Releases) -> TokenStream {
        let owner = variants.newest();
        let mut calls = Vec::new();
        // A field's index is its place in the table, which differs between releases.
        for (releases, fields) in variants.distinct(|variant| {
            [variant
                .fields
                .iter()
                .map(|field| field.ident.as_str())
                .collect::<Vec<_>>()]
        }) {
            calls.extend(
                field_macros(owner, &fields)
                    .into_iter()
                    .map(|call| (releases, call)),
            );
        }
        for (releases, kind) in variants.distinct(|variant| &variant.kind) {
            calls.extend(kind_macro(owner, kind).map(|call| (releases, call)));
        }
        if owner.has_metadata() {
            let apply = ident(&owner.apply_name());
            calls.push((variants.releases(), quote!(with_metadata!(#apply))));
        }
        let calls = calls.into_iter().map(|(releases, call)| {
            let gate = self.gate(releases, module);
            quote!(#gate rt::#call;)
        });
        calls.collect()
    }
}

fn field_macros(owner: &Struct, fields: &[&str]) -> Vec<TokenStream> {
    let apply = ident(&owner.apply_name());
    let table = ident(&owner.table);
    let rest = owner.rest.as_ref().map(|rest| ident(&rest.ident));
    let names: Vec<_> = fields.iter().map(|name| ident(name)).collect();
    let indexes: Vec<_> = (0..fields.len()).map(Literal::usize_unsuffixed).collect();
    let rest_entry = rest.as_ref().map(|rest| {
        let index = Literal::usize_unsuffixed(fields.len());
        quote!(.. #index #rest)
    });

    let marker = owner.kind.as_ref().map(|_| quote!(kind));
    let mut calls = vec![quote!(
        apply_struct!(#marker #apply, #table; #(#indexes #names)* #rest_entry)
    )];
    let type_meta_fields = if owner.kind.is_some() { 2 } else { 0 };
    let indexes = &indexes[type_meta_fields..];
    let names = &names[type_meta_fields..];
    if let Some(Kind {
        api_version, kind, ..
    }) = &owner.kind
    {
        calls.push(quote!(
            type_meta!(#apply, #api_version, #kind; #(#names)* #rest)
        ));
    }
    if owner.source == Source::BuiltIn {
        let full = full_type(owner);
        calls.push(quote!(
            full_struct!(#full => #apply, #table; #(#indexes #names)*)
        ));
    }
    calls
}

fn kind_macro(owner: &Struct, kind: &Kind) -> Option<TokenStream> {
    let resource = kind.resource.as_ref()?;
    let apply = ident(&owner.apply_name());
    let table = ident(&owner.table);
    let plural = &resource.plural;
    let scope = ident(if resource.namespaced {
        "Namespaced"
    } else {
        "Cluster"
    });
    let (origin, live, object) = match (&owner.source, &resource.object) {
        (Source::BuiltIn, _) => ("BuiltIn", "Typed", full_type(owner)),
        (_, Some(path)) => ("Generated", "Foreign", path.parse().ok()?),
        (_, None) => ("Generated", "Dynamic", quote!(rt::DynamicObject)),
    };
    let origin = ident(origin);
    let live = ident(live);
    let status = resource
        .subresources
        .iter()
        .any(|name| name == "status")
        .then(|| quote!(, status));
    let column = resource
        .has_readiness_column
        .then(|| quote!(; with_readiness_column));
    Some(quote!(
        apply_kind!(#apply, #origin #table, #plural, #scope, #live #object #status #column)
    ))
}

fn full_type(owner: &Struct) -> TokenStream {
    let path = owner
        .module
        .iter()
        .chain([&owner.name])
        .map(|segment| ident(segment));
    quote!(k8s_openapi::#(#path)::*)
}
