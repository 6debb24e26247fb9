//! From the checked input to code. Every path is absolute, so that nothing in the user's scope can change it.

mod conditions;
mod enums;
mod fields;
mod kind;
mod methods;
mod probes;
mod structs;
mod values;

use kube_apply_codegen::naming;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Generics, Visibility};

use crate::ast::{Container, Field, Shape};
use crate::attr::markers::Marker;
use crate::generics;

pub fn container(container: &Container) -> TokenStream {
    let krate = &container.krate;
    let rt = quote!(#krate::__private::derive);
    let full_generics = generics::bounded(container, &rt);
    let apply_generics = generics::of_apply_type(container, &full_generics);
    let cx = Context::new(
        rt,
        container,
        &container.ident,
        full_generics,
        apply_generics,
    );
    let mut expansion = match &container.shape {
        Shape::Struct(fields) => structs::expand(&cx, fields, &container.markers),
        Shape::Enum(variants) => enums::expand(&cx, variants, &container.markers),
        Shape::Newtype { field, is_alone } => {
            values::newtype(&cx, field, *is_alone, &container.markers)
        }
        Shape::Whole => values::whole(&cx, &container.markers),
    };
    let fields = container.field_lists().into_iter().flatten();
    expansion.extend(fields.filter_map(|field| cx.define_probe(field)));
    expansion.extend(
        container
            .kube
            .as_ref()
            .map(|kube| kind::expand(&cx, container, kube)),
    );
    expansion
}

/// A full type and its apply type.
struct Context<'a> {
    /// The path of the runtime support.
    rt: TokenStream,
    vis: &'a Visibility,
    docs: &'a [Attribute],
    full: Side,
    apply: Side,
}

/// One of the two types.
struct Side {
    ident: Ident,
    generics: Generics,
}

impl Side {
    fn ty(&self) -> TokenStream {
        let ident = &self.ident;
        let (_, arguments, _) = self.generics.split_for_impl();
        quote!(#ident #arguments)
    }

    fn implement(&self, name: TokenStream, items: TokenStream) -> TokenStream {
        let ty = self.ty();
        let (params, _, bounds) = self.generics.split_for_impl();
        quote! {
            #[automatically_derived]
            impl #params #name for #ty #bounds { #items }
        }
    }

    /// The parameters and the bounds, each without its brackets or keyword.
    fn parts(&self) -> (TokenStream, TokenStream) {
        let (params, _, bounds) = self.generics.split_for_impl();
        let mut params: Vec<_> = quote!(#params).into_iter().skip(1).collect();
        params.pop();
        let predicates = bounds.into_iter().flat_map(|bounds| &bounds.predicates);
        (quote!(#(#params)*), quote!(#(#predicates,)*))
    }
}

impl<'a> Context<'a> {
    fn new(
        rt: TokenStream,
        container: &'a Container,
        full: &Ident,
        full_generics: Generics,
        apply_generics: Generics,
    ) -> Self {
        // Not the user's span, or lints would take the generated items for the user's own.
        let apply = format_ident!(
            "{}",
            naming::apply_type(&full.unraw().to_string()),
            span = full.span().resolved_at(Span::call_site())
        );
        Self {
            rt,
            vis: &container.vis,
            docs: &container.docs,
            full: Side {
                ident: full.clone(),
                generics: full_generics,
            },
            apply: Side {
                ident: apply,
                generics: apply_generics,
            },
        }
    }

    /// The attributes of the apply type's definition.
    fn header(&self) -> TokenStream {
        let summary = format!(
            " The apply configuration of [`{}`].",
            self.full.ident.unraw()
        );
        let docs = self.docs;
        let lints = allowed_lints();
        let separator = (!docs.is_empty()).then(|| quote!(#[doc = ""]));
        quote!(#[doc = #summary] #separator #(#docs)* #lints)
    }

    fn implement_has_apply(
        &self,
        apply: &TokenStream,
        to_apply: TokenStream,
        more: TokenStream,
    ) -> TokenStream {
        let rt = &self.rt;
        self.full.implement(
            quote!(#rt::HasApply),
            quote! {
                type Apply = #apply;

                fn to_apply(&self) -> #apply { #to_apply }

                #more
            },
        )
    }

    fn implement_read(&self, side: &Side, node: TokenStream) -> TokenStream {
        let rt = &self.rt;
        side.implement(
            quote!(#rt::AsNode),
            quote!(fn as_node(&self) -> #rt::Node<'_> { #node }),
        )
    }

    fn implement_build(&self, side: &Side, built: TokenStream) -> TokenStream {
        let rt = &self.rt;
        side.implement(
            quote!(#rt::Build),
            quote! {
                fn build(__source: &#rt::Source<'_>) -> ::core::result::Result<Self, #rt::Error> { #built }
            },
        )
    }

    /// `Serialize`, `Debug` and `PartialEq` for the apply type.
    fn implement_walked_traits(&self) -> TokenStream {
        let rt = &self.rt;
        let ty = self.apply.ty();
        let (params, bounds) = self.apply.parts();
        quote!(#rt::apply_traits!([#params] #ty where #bounds);)
    }

    fn implement_deserialize(&self) -> TokenStream {
        let rt = &self.rt;
        let ty = self.apply.ty();
        let (params, bounds) = self.apply.parts();
        quote! {
            #[automatically_derived]
            impl<'__de, #params> #rt::serde::Deserialize<'__de> for #ty where #bounds {
                fn deserialize<__D: #rt::serde::Deserializer<'__de>>(__deserializer: __D) -> ::core::result::Result<Self, __D::Error> {
                    #rt::deserialize(__deserializer)
                }
            }
        }
    }

    /// An `Option<fn() -> Option<Schema>>` that evaluates the markers, once.
    fn declared(&self, markers: &[Marker]) -> TokenStream {
        if markers.is_empty() {
            return quote!(::core::option::Option::None);
        }
        let schema = self.schema(markers);
        quote!(::core::option::Option::Some(|| #schema))
    }

    /// `HasApply::__markers`, from an `Option<Schema>`.
    fn markers_function(&self, markers: &TokenStream) -> TokenStream {
        let rt = &self.rt;
        quote!(fn __markers() -> ::core::option::Option<#rt::Schema> { #markers })
    }

    /// An `Option<Schema>` for a struct, on whose schema schemars also puts the markers of each type
    /// that is flattened into it. `None` if there can be none.
    fn struct_markers(&self, own: &[Marker], fields: &[Field]) -> Option<TokenStream> {
        let flattened: Vec<_> = fields
            .iter()
            .filter(|field| field.flatten)
            .filter_map(|field| self.type_markers(field))
            .collect();
        if own.is_empty() && flattened.is_empty() {
            return None;
        }
        let own = self.schema(own);
        Some(quote!((#own) #(.or_else(#flattened))*))
    }

    /// An `Option<Schema>`.
    fn schema(&self, markers: &[Marker]) -> TokenStream {
        let rt = &self.rt;
        if markers.is_empty() {
            return quote!(::core::option::Option::<#rt::Schema>::None);
        }
        let calls = markers.iter().map(|marker| match marker {
            // kube has these names in scope for the expression.
            Marker::MergeStrategy(strategy) => {
                quote!(merge_strategy({ use #rt::{ListMerge, MapMerge, StructMerge}; #strategy }))
            }
            Marker::Extension(name, value) => {
                quote!(extension(#name, #rt::serde_json::json!(#value)))
            }
            Marker::ListKeys(keys) => quote!(list_keys(&[#(#keys),*])),
            Marker::HandWritten => quote!(hand_written()),
        });
        quote!({
            static __SCHEMA: ::std::sync::OnceLock<::core::option::Option<#rt::Schema>> = ::std::sync::OnceLock::new();
            *__SCHEMA.get_or_init(|| <#rt::Markers as ::core::default::Default>::default() #(.#calls)* .into_schema())
        })
    }
}

/// The user's own names and privacy are linted where the user wrote them.
fn allowed_lints() -> TokenStream {
    quote!(#[allow(
        dead_code, deprecated, non_camel_case_types, non_snake_case, non_upper_case_globals, private_bounds, private_interfaces, unused_imports,
        clippy::all, clippy::nursery, clippy::pedantic,
    )])
}

/// Keeps the impls and their statics out of the user's namespace.
fn scoped(items: TokenStream) -> TokenStream {
    let lints = allowed_lints();
    quote!(#lints const _: () = { #items };)
}
