//! One error, and not one for each use, when a field's type has no apply type.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::{Context, allowed_lints};
use crate::ast::Field;

impl Context<'_> {
    /// The alias that the rest of the expansion reaches the field's type through, and the check of that type.
    pub(super) fn define_probe(&self, field: &Field) -> Option<TokenStream> {
        let alias = field.probe.as_ref()?;
        let rt = self.rt_at(field);
        let ty = &field.ty;
        let lints = allowed_lints();
        let answer = format_ident!("{alias}__HAS_APPLY");
        Some(quote_spanned! {field.type_span()=>
            #lints
            const #answer: ::core::primitive::bool = { use #rt::LacksApply as _; #rt::Probe::<#ty>::HAS_APPLY };
            #lints
            type #alias = #rt::Probed<#ty, #answer>;
            #lints
            const _: () = #rt::require_apply_type::<#ty>();
        })
    }

    /// The full type of the field, wherever it needs `HasApply`.
    pub(super) fn usable_type(&self, field: &Field) -> TokenStream {
        let rt = &self.rt;
        match &field.probe {
            Some(alias) => quote!(<#alias as #rt::FieldType>::Usable),
            None => field.ty.to_token_stream(),
        }
    }

    /// A reference to the full type's field, as that type.
    pub(super) fn usable(&self, field: &Field, place: &TokenStream) -> TokenStream {
        let rt = &self.rt;
        match &field.probe {
            Some(alias) => quote!(<#alias as #rt::FieldType>::usable(#place)),
            None => place.clone(),
        }
    }

    /// The path of an item of `HasApply` for the field's full type.
    pub(super) fn has_apply(&self, field: &Field, item: TokenStream) -> TokenStream {
        let rt = self.rt_at(field);
        let ty = self.usable_type(field);
        quote_spanned!(field.type_span()=> <#ty as #rt::HasApply>::#item)
    }

    /// The apply value of the full type's field.
    pub(super) fn apply_value(&self, field: &Field, place: &TokenStream) -> TokenStream {
        let to_apply = self.has_apply(field, quote!(to_apply));
        let place = self.usable(field, place);
        quote!(#to_apply(#place))
    }
}
