//! The whole object that `#[derive(CustomResource)]` makes around a spec.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Generics, parse_quote, parse_quote_spanned};

use super::structs::{initializers, own};
use super::{Context, scoped};
use crate::ast::{Container, Field, probe_alias};
use crate::attr::kube::Kube;

pub(super) fn expand(spec: &Context<'_>, container: &Container, kube: &Kube) -> TokenStream {
    let cx = Context {
        docs: &[],
        ..Context::new(
            spec.rt.clone(),
            container,
            &kube.root,
            Generics::default(),
            Generics::default(),
        )
    };
    let rt = &cx.rt;
    let root = &kube.root;
    let apply = &cx.apply.ident;
    let spec_type = spec.full.ty();
    let mut fields = vec![
        Field::plain(
            "api_version",
            "apiVersion",
            parse_quote!(::std::string::String),
        ),
        Field::plain("kind", "kind", parse_quote!(::std::string::String)),
        Field::plain("metadata", "metadata", parse_quote!(#rt::ObjectMeta)),
        Field {
            flatten: kube.no_spec,
            ..Field::plain("spec", "spec", parse_quote!(#spec_type))
        },
    ];
    fields.extend(kube.status.clone().map(|status| Field {
        probe: Some(probe_alias(&root.unraw().to_string(), "status")),
        ..Field::plain(
            "status",
            "status",
            parse_quote_spanned!(status.span()=> ::core::option::Option<#status>),
        )
    }));
    let stored = &fields[2..];
    let [api_version, kind] = [quote!(api_version), quote!(kind)]
        .map(|name| quote!(<#root as #rt::Resource>::#name(&())));

    let entries = fields.iter().map(|field| match field.wire.as_str() {
        "metadata" => {
            quote!(#rt::Field::new("metadata", "metadata", #rt::Schema::Struct(&#rt::OBJECT_META)))
        }
        _ => cx.table_entry(field),
    });
    let table = cx.table(quote!(__TABLE), &apply.to_string(), entries, &[]);
    let constants = [&api_version, &kind]
        .into_iter()
        .map(|text| quote!(#rt::Node::serialized(&#text)));
    let full = cx.implement_struct(
        &cx.full,
        &fields,
        constants.chain(stored.iter().map(|field| cx.read_full(field, &own(field)))),
    );
    // The status, which comes last, is the server's to report and not part of a configuration.
    let converted = initializers(&stored[..2], |field| cx.to_apply(field, &own(field)));
    let has_apply = cx.implement_has_apply(
        &quote!(#apply),
        quote!(#apply { #converted ..::core::default::Default::default() }),
        quote!(),
    );

    let namespaced = kube.namespaced;
    let members = stored.iter().map(|field| &field.member);
    let schema = if kube.schema_is_hand_written {
        quote!(Unknown)
    } else {
        quote!(Deduced)
    };
    let status = kube.status.as_ref().map(|_| quote!(, status));
    // A type that cannot hold a status would wait for one for ever.
    let can_hold_status = kube.status.is_some() || kube.no_spec;
    let column =
        (kube.has_readiness_column && can_hold_status).then(|| quote!(.with_readiness_column()));
    let definition = cx.define_struct(&fields);
    let common = cx.implement_apply_struct(&fields);
    let methods = cx.methods(&fields, constructor(rt, namespaced));
    let impls = scoped(quote! {
        #table #full #has_apply #common #methods
        #rt::type_meta!(#apply, #api_version, #kind; #(#members)*);
        #rt::apply_kind!(@impl #apply, Typed #root, #rt::Kind::derived::<#root>(#namespaced, #rt::Schema::#schema) #column #status);
    });
    let probes = fields.iter().filter_map(|field| cx.define_probe(field));
    quote!(#definition #impls #(#probes)*)
}

fn constructor(rt: &TokenStream, namespaced: bool) -> TokenStream {
    let text = quote!(impl #rt::IntoField<::std::string::String>);
    let named =
        quote!(#rt::WithMetadata::with_name(<Self as ::core::default::Default>::default(), name));
    if namespaced {
        return quote! {
            /// A configuration that holds only `apiVersion`, `kind`, the name and the namespace.
            #[must_use]
            pub fn new(name: #text, namespace: #text) -> Self { #rt::WithMetadata::with_namespace(#named, namespace) }
        };
    }
    quote! {
        /// A configuration that holds only `apiVersion`, `kind` and the name.
        #[must_use]
        pub fn new(name: #text) -> Self { #named }
    }
}
