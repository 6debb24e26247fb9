//! The apply type of an externally tagged enum.
//!
//! Both enums read as an object of one entry. The content of a struct variant has no type of its
//! own, so the enum itself stands in for it, with the table of whichever variant it is.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::structs::{by_index, initializers};
use super::{Context, Side, scoped};
use crate::ast::{Content, Field, Variant};
use crate::attr::markers::Marker;

/// Which of the two enums `self` is.
#[derive(Clone, Copy)]
enum WhichEnum {
    Full,
    Apply,
}

pub(super) fn expand(cx: &Context<'_>, variants: &[Variant], markers: &[Marker]) -> TokenStream {
    let rt = &cx.rt;
    let apply = &cx.apply;
    let build = build_variant(cx, variants);
    let impls = [
        tables(cx, variants),
        read(cx, WhichEnum::Full, variants, markers),
        read(cx, WhichEnum::Apply, variants, markers),
        fill(cx, variants),
        cx.implement_has_apply(
            &apply.ty(),
            convert(cx, variants, WhichEnum::Full),
            cx.markers_function(&cx.schema(markers)),
        ),
        apply.implement(quote!(::core::clone::Clone), {
            let cloned = convert(cx, variants, WhichEnum::Apply);
            quote!(fn clone(&self) -> Self { #cloned })
        }),
        cx.implement_build(
            apply,
            quote!(#rt::build_variant(&__VARIANTS, __source, Self::__build_variant)),
        ),
        cx.implement_flatten(
            apply,
            quote!(#rt::offer_variant(__field, __offer, &__VARIANTS, Self::__build_variant)),
        ),
        cx.implement_deserialize(),
        cx.implement_walked_traits(),
    ];
    let definition = define(cx, variants);
    let impls = scoped(quote!(#build #(#impls)*));
    quote!(#definition #impls)
}

fn define(cx: &Context<'_>, variants: &[Variant]) -> TokenStream {
    let variants = variants.iter().map(
        |Variant {
             ident,
             docs,
             content,
             ..
         }| {
            let content = match content {
                Content::Unit => quote!(),
                Content::Newtype(field) => {
                    let ty = content_type(cx, field);
                    quote!((#ty))
                }
                Content::Tuple(types) => quote!((#(#types),*)),
                Content::Struct(fields) => {
                    let docs = fields.iter().map(|field| cx.field_docs(field));
                    let members = fields.iter().map(|field| &field.member);
                    let types = fields.iter().map(|field| cx.field_type(field));
                    quote!({ #(#docs #members: #types,)* })
                }
            };
            let name = docs.is_empty().then(|| format!(" `{ident}`.")).into_iter();
            quote!(#(#[doc = #name])* #(#docs)* #ident #content,)
        },
    );
    let header = cx.header();
    let vis = cx.vis;
    let Side { ident, generics } = &cx.apply;
    let bounds = &generics.where_clause;
    quote!(#header #vis enum #ident #generics #bounds { #(#variants)* })
}

fn content_type(cx: &Context<'_>, field: &Field) -> TokenStream {
    match field.codec {
        Some(_) => field.ty.to_token_stream(),
        None => cx.has_apply(field, quote!(Apply)),
    }
}

fn table_of(index: usize) -> Ident {
    format_ident!("__VARIANT_{index}")
}

fn binding(field: &Field) -> TokenStream {
    let binding = format_ident!("__field_{}", field.name());
    quote!(#binding)
}

fn tuple_bindings(count: usize) -> Vec<Ident> {
    (0..count)
        .map(|index| format_ident!("__field_{index}"))
        .collect()
}

/// `match self`, with each variant's fields bound.
fn for_each_variant(
    variants: &[Variant],
    arm: impl Fn(usize, &Variant) -> TokenStream,
) -> TokenStream {
    let arms = variants.iter().enumerate().map(|(index, variant)| {
        let ident = &variant.ident;
        let body = arm(index, variant);
        match &variant.content {
            Content::Tuple(types) => {
                let bindings = tuple_bindings(types.len());
                quote!(Self::#ident(#(#bindings),*) => #body,)
            }
            content => {
                let bindings = initializers(content.fields(), binding);
                quote!(Self::#ident { #bindings .. } => #body,)
            }
        }
    });
    quote!(match self { #(#arms)* })
}

fn tables(cx: &Context<'_>, variants: &[Variant]) -> TokenStream {
    let rt = &cx.rt;
    let entries = variants.iter().map(|Variant { wire, aliases, .. }| quote!(#rt::Field::derived(#wire, #wire, ::core::option::Option::None).aliases(&[#(#aliases),*])));
    let mut tables = cx.table(
        quote!(__VARIANTS),
        &cx.apply.ident.to_string(),
        entries,
        &[],
    );
    for (index, variant) in variants.iter().enumerate() {
        if let Content::Struct(fields) = &variant.content {
            let table = table_of(index);
            tables.extend(cx.table(
                quote!(#table),
                &variant.ident.to_string(),
                fields.iter().map(|field| cx.table_entry(field)),
                &[],
            ));
        }
    }
    tables
}

fn read(cx: &Context<'_>, of: WhichEnum, variants: &[Variant], markers: &[Marker]) -> TokenStream {
    let rt = &cx.rt;
    let declared = cx.schema(markers);
    let side = match of {
        WhichEnum::Full => &cx.full,
        WhichEnum::Apply => &cx.apply,
    };
    let read_field = |field: &Field| match of {
        WhichEnum::Full => cx.read_full(field, &binding(field)),
        WhichEnum::Apply => cx.read_apply(field, &binding(field)),
    };
    let view = for_each_variant(variants, |_, Variant { wire, content, .. }| match content {
        Content::Unit => quote!(#rt::View::Str(#wire)),
        _ => quote!(#rt::View::Object(self)),
    });
    let variant = for_each_variant(variants, |_, Variant { wire, content, .. }| {
        let node = match content {
            Content::Unit => quote!(#rt::Node::ABSENT),
            Content::Newtype(field) => {
                let node = match of {
                    WhichEnum::Full => cx.read_value(field, &cx.usable(field, &binding(field))),
                    WhichEnum::Apply => cx.read_apply_value(field, &binding(field)),
                };
                let of_type = cx.type_markers(field).into_iter();
                let declared = cx.schema(&field.markers);
                quote!(#node.or_null() #(.declaring(#of_type()))* .declaring(#declared))
            }
            Content::Tuple(types) => {
                let bindings = tuple_bindings(types.len());
                quote!(#rt::Node::serialized(&(#(#bindings,)*)))
            }
            Content::Struct(fields) => cx.struct_node(fields),
        };
        quote!((#wire, #node))
    });
    let table = for_each_variant(variants, |index, variant| {
        let table = if matches!(variant.content, Content::Struct(_)) {
            table_of(index)
        } else {
            format_ident!("__VARIANTS")
        };
        quote!(&#table)
    });
    let field = for_each_variant(variants, |_, variant| match &variant.content {
        Content::Struct(fields) => by_index(
            fields.iter().map(|field| Some(read_field(field))),
            quote!(#rt::Node::ABSENT),
        ),
        _ => quote!(#rt::Node::ABSENT),
    });
    let impls = [
        cx.implement_read(side, quote!(#rt::Node::Borrowed(#view).declaring(#declared))),
        side.implement(
            quote!(#rt::Enum),
            quote!(fn variant(&self) -> (&'static ::core::primitive::str, #rt::Node<'_>) { #variant }),
        ),
        cx.implement_fields(side, table, field),
    ];
    quote!(#(#impls)*)
}

fn fill(cx: &Context<'_>, variants: &[Variant]) -> TokenStream {
    cx.implement_fill([0, 1].map(|which| {
        for_each_variant(variants, |_, variant| match &variant.content {
            Content::Struct(fields) => cx.fill_and_offer(fields, binding)[which].clone(),
            _ => cx.fill_and_offer(&[], binding)[which].clone(),
        })
    }))
}

/// The apply enum's variant for each variant of `self`, which is either of the two enums.
fn convert(cx: &Context<'_>, variants: &[Variant], from: WhichEnum) -> TokenStream {
    let apply = &cx.apply.ident;
    for_each_variant(variants, |_, Variant { ident, content, .. }| {
        if let Content::Tuple(types) = content {
            let bindings = tuple_bindings(types.len());
            return quote!(#apply::#ident(#(::core::clone::Clone::clone(#bindings)),*));
        }
        let fields = initializers(content.fields(), |field| {
            let place = binding(field);
            match (from, content) {
                (WhichEnum::Full, Content::Struct(_)) => cx.to_apply(field, &place),
                (WhichEnum::Full, _) if field.codec.is_none() => cx.apply_value(field, &place),
                _ => quote!(::core::clone::Clone::clone(#place)),
            }
        });
        quote!(#apply::#ident { #fields })
    })
}

fn build_variant(cx: &Context<'_>, variants: &[Variant]) -> TokenStream {
    let rt = &cx.rt;
    let arms = variants.iter().map(|Variant { ident, content, .. }| {
        Some(match content {
            Content::Unit => quote!(#rt::build_serde(__source).map(|()| Self::#ident)),
            Content::Newtype(field) => {
                let built = field
                    .codec
                    .as_ref()
                    .map_or(cx.read_wire(field, quote!(#rt::Build::build(__source))), |codec| cx.build_through(codec, &field.ty));
                quote!(#built.map(Self::#ident))
            }
            Content::Tuple(types) => {
                let bindings = tuple_bindings(types.len());
                quote!(#rt::build_serde::<(#(#types,)*)>(__source).map(|(#(#bindings,)*)| Self::#ident(#(#bindings),*)))
            }
            Content::Struct(fields) => {
                let unset = initializers(fields, |_| quote!(::core::default::Default::default()));
                quote!({
                    let mut __variant = Self::#ident { #unset };
                    #rt::build_struct(&mut __variant, __source).map(|()| __variant)
                })
            }
        })
    });
    let body = by_index(
        arms,
        quote!(::core::result::Result::Err(#rt::Error::unknown_field())),
    );
    let ty = cx.apply.ty();
    let (params, _, bounds) = cx.apply.generics.split_for_impl();
    quote! {
        impl #params #ty #bounds {
            fn __build_variant(__index: ::core::primitive::usize, __source: &#rt::Source<'_>) -> ::core::result::Result<Self, #rt::Error> {
                #body
            }
        }
    }
}
