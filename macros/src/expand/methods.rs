//! `with_<field>`, `<field>_mut` and the metadata builders.

use kube_apply_codegen::naming;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::Context;
use crate::ast::Field;
use crate::types;

impl Context<'_> {
    /// The fields' entries are in the static `__TABLE`.
    pub(super) fn methods(&self, fields: &[Field], constructor: TokenStream) -> TokenStream {
        let has_metadata = fields.iter().any(Field::is_object_meta);
        let methods = fields
            .iter()
            .enumerate()
            .filter(|(_, field)| field.has_methods)
            .map(|(index, field)| {
                let builder = self.builder(field, index, has_metadata);
                let editor = self.editor(field);
                quote!(#builder #editor)
            });
        let ty = self.apply.ty();
        let (params, _, bounds) = self.apply.generics.split_for_impl();
        let metadata = fields
            .iter()
            .find(|field| field.is_object_meta())
            .map(|field| self.implement_with_metadata(field));
        quote! {
            impl #params #ty #bounds { #constructor #(#methods)* }
            #metadata
        }
    }

    fn builder(&self, field: &Field, index: usize, has_metadata: bool) -> TokenStream {
        let rt = self.rt_at(field);
        let member = &field.member;
        let value = self.value_type(field);
        let name = format_ident!("{}", naming::builder(&field.name(), has_metadata));
        if field.codec.is_some() {
            let doc = format!(" Sets `{}`.", field.name());
            return quote! {
                #[doc = #doc]
                #[must_use]
                pub fn #name(mut self, __value: impl #rt::IntoField<#value>) -> Self {
                    self.#member = ::core::option::Option::Some(#rt::IntoField::into_field(__value));
                    self
                }
            };
        }
        let doc = format!(
            " Sets `{}`; or adds to it, if it is a map, a set or a keyed list.",
            field.name()
        );
        let of_type = self.has_apply(field, quote!(__builder_schema));
        let assign = |field_option: TokenStream| {
            quote_spanned! {field.type_span()=>
                #rt::Assign::assign(#field_option, __value, __TABLE.builder_schema(#index, #of_type()));
            }
        };
        let body = if field.flatten {
            let assign = assign(quote!(&mut __field));
            quote_spanned! {field.type_span()=>
                let mut __field = #rt::Flattened::<#value>::take_option(&mut self.#member);
                #assign
                self.#member = #rt::Flattened::<#value>::from_option(__field);
            }
        } else {
            assign(quote_spanned!(field.type_span()=> &mut self.#member))
        };
        let bound = quote_spanned!(field.type_span()=> #value: #rt::Assign<__V>);
        quote! {
            #[doc = #doc]
            #[must_use]
            pub fn #name<__V>(mut self, __value: __V) -> Self where #bound {
                #body
                self
            }
        }
    }

    fn editor(&self, field: &Field) -> Option<TokenStream> {
        let member = &field.member;
        let value = self.value_type(field);
        let name = format_ident!("{}", naming::editor(&field.name()));
        let doc = format!(
            " `{}` to edit in place, started empty if it is unset.",
            field.name()
        );
        if field.flatten && field.codec.is_none() {
            let ty = self.field_type(field);
            return Some(
                quote_spanned!(field.type_span()=> #[doc = #doc] pub fn #name(&mut self) -> &mut #ty { &mut self.#member }),
            );
        }
        // Only the compiler knows whether the type has a default. `for` defers that check to the call.
        (!types::is_scalar(&field.ty)).then(|| {
            quote_spanned! {field.type_span()=>
                #[doc = #doc]
                pub fn #name(&mut self) -> &mut #value where for<'__a> #value: ::core::default::Default {
                    self.#member.get_or_insert_default()
                }
            }
        })
    }

    /// Holds only if the field's type is k8s-openapi's `ObjectMeta`, and not another of that name.
    fn implement_with_metadata(&self, field: &Field) -> TokenStream {
        let rt = &self.rt;
        let ty = self.apply.ty();
        let (params, bounds) = self.apply.parts();
        let value = self.value_type(field);
        quote! {
            #[automatically_derived]
            impl<#params> #rt::WithMetadata for #ty where #bounds for<'__a> #value: #rt::IsObjectMeta {
                #rt::is_namespaced_fn!();

                fn __metadata(&self) -> &::core::option::Option<#rt::ObjectMetaApply> {
                    #rt::IsObjectMeta::cast(&self.metadata)
                }

                fn __metadata_mut(&mut self) -> &mut ::core::option::Option<#rt::ObjectMetaApply> {
                    #rt::IsObjectMeta::cast_mut(&mut self.metadata)
                }
            }
        }
    }
}
