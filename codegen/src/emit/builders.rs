//! A struct's methods: `new`, `with_<field>` and `<field>_mut`.
//!
//! Each is generic or `#[inline]`, so machine code is made only for those that a program calls.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, docs, ident};
use crate::model::{Field, Kind, ListMerge, Struct, Type};
use crate::naming;

pub(super) fn constructor(kind: &Kind) -> TokenStream {
    if kind
        .resource
        .as_ref()
        .is_none_or(|resource| resource.namespaced)
    {
        return quote! {
            #[doc = " A configuration that holds only `apiVersion`, `kind`, the name and the namespace."]
            pub fn new(name: impl IntoField<String>, namespace: impl IntoField<String>) -> Self {
                Self::default().with_metadata(rt::ObjectMetaApply::default().with_name(name).with_namespace(namespace))
            }
        };
    }
    quote! {
        #[doc = " A configuration that holds only `apiVersion`, `kind` and the name."]
        pub fn new(name: impl IntoField<String>) -> Self {
            Self::default().with_metadata(rt::ObjectMetaApply::default().with_name(name))
        }
    }
}

impl Emitter<'_> {
    pub(super) fn builders(
        &self,
        field: &Field,
        owner: &Struct,
        gate: Option<&TokenStream>,
    ) -> TokenStream {
        let name = ident(&field.ident);
        let is_nullable = matches!(field.ty, Type::Nullable(_));
        let merge = |function: TokenStream, arguments: TokenStream| match is_nullable {
            true => quote!(rt::nullable(&mut self.#name, |inner| rt::#function(inner, #arguments))),
            false => quote!(rt::#function(&mut self.#name, #arguments)),
        };
        let (doc, parameter, body) = match field.ty.non_null() {
            Type::Map { value, .. } => (
                format!("Inserts each entry into `{name}`."),
                self.entries(value, owner),
                merge(quote!(insert), quote!(entries)),
            ),
            Type::List { item, merge: rule } => {
                let item = self.argument(item, owner);
                let (doc, body) = match rule {
                    ListMerge::Atomic => (
                        format!("Replaces `{name}`."),
                        merge(quote!(replace), quote!(items)),
                    ),
                    ListMerge::Set => (
                        format!("Adds the items that `{name}` lacks."),
                        merge(quote!(add_missing), quote!(items)),
                    ),
                    ListMerge::Keyed(keys) => (
                        format!(
                            "Replaces the items of `{name}` that have the same {}, and appends the others.",
                            docs::key_names(keys)
                        ),
                        merge(quote!(upsert), quote!(items, &[#(#keys),*])),
                    ),
                };
                (doc, quote!(items: impl IntoIterator<Item = #item>), body)
            }
            _ => {
                let argument = self.argument(&field.ty, owner);
                let value = if is_taken_as_it_is(&field.ty) {
                    quote!(value)
                } else {
                    quote!(value.into_field())
                };
                (
                    format!("Sets `{name}`."),
                    quote!(value: #argument),
                    quote!(self.#name = Some(#value)),
                )
            }
        };
        let doc = docs::line(&doc);
        let builder = ident(&naming::builder(&field.ident, owner.has_metadata()));
        let inline = is_taken_as_it_is(&field.ty).then(|| quote!(#[inline]));
        let editor = self.editor(field, owner, gate);
        quote! {
            #doc
            #gate
            #inline
            pub fn #builder(mut self, #parameter) -> Self {
                #body;
                self
            }

            #editor
        }
    }

    pub(super) fn rest_builder(&self, rest: &Field, owner: &Struct) -> TokenStream {
        let Type::Map { value, .. } = &rest.ty else {
            return TokenStream::new();
        };
        let name = ident(&rest.ident);
        let builder = ident(&naming::builder(&rest.ident, owner.has_metadata()));
        let doc = docs::line(&format!("Inserts each entry into `{name}`."));
        let entries = self.entries(value, owner);
        quote! {
            #doc
            pub fn #builder(mut self, #entries) -> Self {
                rt::extend(&mut self.#name, entries);
                self
            }
        }
    }

    fn editor(
        &self,
        field: &Field,
        owner: &Struct,
        gate: Option<&TokenStream>,
    ) -> Option<TokenStream> {
        let inner = field.ty.non_null();
        if !matches!(
            inner,
            Type::ObjectMeta | Type::Struct { .. } | Type::Map { .. } | Type::List { .. }
        ) {
            return None;
        }
        let name = ident(&field.ident);
        let editor = ident(&naming::editor(&field.ident));
        let ty = self.rust_type(inner, owner);
        let doc = docs::line(&format!(
            "`{name}` to edit in place, started empty if it is unset."
        ));
        let through_null =
            matches!(field.ty, Type::Nullable(_)).then(|| quote!(.get_or_insert_default()));
        Some(quote! {
            #doc
            #gate
            #[inline]
            pub fn #editor(&mut self) -> &mut #ty {
                self.#name.get_or_insert_default() #through_null
            }
        })
    }

    fn entries(&self, value: &Type, owner: &Struct) -> TokenStream {
        let value = self.argument(value, owner);
        quote!(entries: impl IntoIterator<Item = (impl IntoField<String>, #value)>)
    }

    fn argument(&self, ty: &Type, owner: &Struct) -> TokenStream {
        let rust = self.rust_type(ty, owner);
        if is_taken_as_it_is(ty) {
            rust
        } else {
            quote!(impl IntoField<#rust>)
        }
    }
}

/// Types with no conversions, whose builders can infer `Default::default()` and `[]`.
fn is_taken_as_it_is(ty: &Type) -> bool {
    matches!(
        ty,
        Type::Bool
            | Type::I32
            | Type::I64
            | Type::F64
            | Type::ObjectMeta
            | Type::Struct { boxed: false, .. }
    )
}
