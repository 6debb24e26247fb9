//! Whether a list of a struct has `Conditions`, and whether its `put_condition` can fail.

use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use crate::ast::Field;

const TEXT_FIELDS: [&str; 4] = ["type", "status", "reason", "message"];

/// A flattened field may bring any of the names.
pub(super) fn mark(cx: &Context<'_>, fields: &[Field]) -> Option<TokenStream> {
    let rt = &cx.rt;
    let refusals: Vec<_> = fields
        .iter()
        .filter_map(|field| refuses_text(cx, field))
        .collect();
    if refusals.is_empty() {
        return None;
    }
    let refuses = quote!((#(#refusals)||*));
    let mut impls = cx.apply.implement(
        quote!(#rt::ConditionText),
        quote!(const REFUSES_TEXT: ::core::primitive::bool = #(#refusals)||*;),
    );

    let has = |name| {
        fields
            .iter()
            .any(|field| !field.flatten && field.wire == name)
    };
    let has_both = has("type") && has("status");
    if has_both || fields.iter().any(|field| field.flatten) {
        let flattened = fields
            .iter()
            .filter(|field| field.flatten && !cx.is_generic(&field.ty))
            .map(|field| cx.value_type(field));
        let outcome = quote! {
            type Outcome = #rt::OutcomeIf<{ !#refuses && (#has_both #(|| #rt::Probe::<#flattened>::IS_PLAIN_CONDITION)*) }>;
        };
        impls.extend(
            cx.apply
                .implement(quote!(#rt::HasTypeField), outcome.clone()),
        );
        impls.extend(cx.apply.implement(quote!(#rt::HasStatusField), outcome));
    }
    Some(quote!(use #rt::OtherType as _; #impls))
}

/// A constant `bool`, for a field that may hold a condition's text.
fn refuses_text(cx: &Context<'_>, field: &Field) -> Option<TokenStream> {
    let rt = &cx.rt;
    if !field.flatten && !TEXT_FIELDS.contains(&field.wire.as_str()) {
        return None;
    }
    let has_functions = field
        .codec
        .as_ref()
        .is_some_and(|codec| codec.serialize.is_some() || codec.deserialize.is_some());
    // A constant cannot use generic parameters.
    Some(if has_functions || cx.is_generic(&field.ty) {
        quote!(true)
    } else if field.flatten {
        let apply = cx.value_type(field);
        quote!(#rt::Probe::<#apply>::REFUSES_TEXT)
    } else {
        let ty = &field.ty;
        quote!(!#rt::Probe::<#ty>::IS_TEXT)
    })
}
