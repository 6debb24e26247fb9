//! Types that get no twin: newtypes, and whole values.

use proc_macro2::TokenStream;
use quote::quote;

use super::structs::own;
use super::{Context, scoped};
use crate::ast::Field;
use crate::attr::markers::Marker;
use crate::generics;

pub(super) fn newtype(cx: &Context<'_>, field: &Field, markers: &[Marker]) -> TokenStream {
    let (rt, ty, place) = (cx.rt_at(field), &field.ty, own(field));
    let apply = quote!(<#ty as #rt::HasApply>::Apply);
    let (on_type, on_field) = (cx.schema(markers), cx.schema(&field.markers));
    let read = cx.implement_read(
        &cx.full,
        quote!(#rt::AsNode::as_node(#place).declaring(__declared())),
    );
    let has_apply = cx.implement_has_apply(
        &apply,
        quote!(<#ty as #rt::HasApply>::to_apply(#place)),
        quote! {
            fn __builder_schema() -> ::core::option::Option<#rt::Schema> {
                __declared().or_else(<#ty as #rt::HasApply>::__builder_schema)
            }
        },
    );
    let alias = alias(cx, &apply);
    let impls = scoped(quote! {
        fn __declared() -> ::core::option::Option<#rt::Schema> { (#on_type).or(#on_field) }
        #read #has_apply
    });
    quote!(#alias #impls)
}

pub(super) fn whole(cx: &Context<'_>, markers: &[Marker]) -> TokenStream {
    let (rt, full, declared) = (&cx.rt, &cx.full, cx.schema(markers));
    let impls = [
        cx.implement_has_apply(
            &quote!(Self),
            quote!(::core::clone::Clone::clone(self)),
            quote!(),
        ),
        cx.implement_read(
            full,
            quote!(#rt::Node::serialized(self).declaring(#declared)),
        ),
        cx.implement_build(full, quote!(#rt::build_serde(__source))),
        full.implement(quote!(#rt::Single), quote!()),
        cx.implement_flatten(
            full,
            quote!(#rt::offer_whole(__field, __offer, #rt::decode, #rt::encode)),
        ),
    ];
    let (alias, impls) = (alias(cx, &full.ty()), scoped(quote!(#(#impls)*)));
    quote!(#alias #impls)
}

/// So that `<Name>Apply` names the apply type of everything that has the derive.
fn alias(cx: &Context<'_>, apply: &TokenStream) -> TokenStream {
    let params = cx.apply.generics.params.iter().map(|param| match param {
        syn::GenericParam::Const(_) => quote!(#param),
        _ => quote::ToTokens::into_token_stream(generics::name(param)),
    });
    let (header, vis, ident) = (cx.header(), cx.vis, &cx.apply.ident);
    quote!(#header #vis type #ident<#(#params),*> = #apply;)
}

impl Context<'_> {
    /// For a type with no empty value, which is flattened as an `Option`.
    pub(super) fn implement_flatten(&self, side: &super::Side, offer: TokenStream) -> TokenStream {
        let rt = &self.rt;
        side.implement(quote!(#rt::Flatten), quote! {
            type Field = ::core::option::Option<Self>;

            fn offer(__field: &mut ::core::option::Option<Self>, __offer: &#rt::Offer<'_>) -> ::core::result::Result<::core::primitive::bool, #rt::Error> {
                #offer
            }
        })
    }
}
