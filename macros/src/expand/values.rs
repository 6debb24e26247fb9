//! Types that get no apply type of their own: newtypes, and whole values.

use proc_macro2::TokenStream;
use quote::quote;

use super::structs::own;
use super::{Context, scoped};
use crate::ast::Field;
use crate::attr::markers::Marker;
use crate::generics;

pub(super) fn newtype(
    cx: &Context<'_>,
    field: &Field,
    is_alone: bool,
    markers: &[Marker],
) -> TokenStream {
    let rt = cx.rt_at(field);
    let place = own(field);
    let apply = cx.has_apply(field, quote!(Apply));
    let on_type = cx.schema(markers);
    let on_field = cx.schema(&field.markers);
    let content = cx.read_value(field, &cx.usable(field, &place));
    let read = cx.implement_read(
        &cx.full,
        quote! {
            match #rt::Probe::<Self>::OWN_NODE {
                ::core::option::Option::Some(__read) => __read(self),
                ::core::option::Option::None => #content,
            }
            .declaring(__declared())
        },
    );
    let scalar = is_alone.then(|| implement_scalar(cx, field));
    let content_elements = cx.has_apply(field, quote!(__elements));
    let content_wire = cx.has_apply(field, quote!(__wire));
    let content_markers = cx.has_apply(field, quote!(__markers));
    let content_builder = cx.has_apply(field, quote!(__builder_schema));
    let markers = cx.markers_function(&quote!(__declared().or_else(#content_markers)));
    let has_apply = cx.implement_has_apply(
        &apply,
        cx.apply_value(field, &place),
        quote! {
            #markers

            fn __builder_schema() -> ::core::option::Option<#rt::Schema> {
                __declared().or_else(#content_builder)
            }

            fn __elements() -> ::core::option::Option<&'static #rt::Schema> { #content_elements() }

            fn __wire() -> ::core::option::Option<#rt::Wire> {
                #rt::Wire::of_newtype(#rt::Probe::<Self>::WRITE, #rt::Probe::<Self>::READ, #content_wire())
            }
        },
    );
    let alias = alias(cx, &apply);
    let impls = scoped(quote! {
        fn __declared() -> ::core::option::Option<#rt::Schema> { (#on_type).or(#on_field) }
        use #rt::LacksOwnSerde as _;
        #read #has_apply #scalar
    });
    quote!(#alias #impls)
}

/// Holds only if the newtype's content is a scalar. `for` defers that check to each use.
fn implement_scalar(cx: &Context<'_>, field: &Field) -> TokenStream {
    let rt = &cx.rt;
    let Field { member, ty, .. } = field;
    let newtype = cx.full.ty();
    let (params, bounds) = cx.full.parts();
    quote! {
        #[automatically_derived]
        impl<#params> #rt::Scalar for #newtype where #bounds for<'__a> #ty: #rt::Scalar {
            fn from_content(__json: &#rt::Value) -> ::core::result::Result<Self, #rt::Error> {
                #rt::Scalar::from_content(__json).map(|__content| Self { #member: __content })
            }

            fn content(&self) -> ::core::result::Result<#rt::Value, #rt::Error> {
                #rt::Scalar::content(&self.#member)
            }
        }
    }
}

pub(super) fn whole(cx: &Context<'_>, markers: &[Marker]) -> TokenStream {
    let rt = &cx.rt;
    let full = &cx.full;
    let declared = cx.schema(markers);
    let impls = [
        cx.implement_has_apply(
            &quote!(Self),
            quote!(::core::clone::Clone::clone(self)),
            cx.markers_function(&declared),
        ),
        cx.implement_read(
            full,
            quote!(#rt::Node::serialized(self).declaring(#declared)),
        ),
        cx.implement_build(full, quote!(#rt::build_serde(__source))),
        full.implement(quote!(#rt::Single), quote!()),
        cx.implement_flatten(
            full,
            quote!(#rt::offer_whole(__field, __offer, #rt::decode, #rt::encode_whole)),
        ),
    ];
    let alias = alias(cx, &full.ty());
    let impls = scoped(quote!(#(#impls)*));
    quote!(#alias #impls)
}

/// So that `<Name>Apply` names the apply type of everything that has the derive.
fn alias(cx: &Context<'_>, apply: &TokenStream) -> TokenStream {
    let params = cx.apply.generics.params.iter().map(|param| match param {
        syn::GenericParam::Const(_) => quote!(#param),
        _ => quote::ToTokens::into_token_stream(generics::name(param)),
    });
    let header = cx.header();
    let vis = cx.vis;
    let ident = &cx.apply.ident;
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
