//! The generic parameters and bounds of the apply type.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{GenericParam, Generics, Type, WherePredicate, parse_quote};

use crate::ast::{Container, Content, Shape};
use crate::types::{flat_tokens, mentions};

/// The full type's generics, with the bounds that the impls need.
pub fn bounded(container: &Container, rt: &TokenStream) -> Generics {
    let whole = quote!(#rt::serde::Serialize + #rt::serde::de::DeserializeOwned + ::core::clone::Clone + 'static);
    let mut predicates: Vec<WherePredicate> = Vec::new();
    for param in container.generics.type_params().map(|param| &param.ident) {
        for field in container
            .field_lists()
            .into_iter()
            .flatten()
            .filter(|field| mentions(&field.ty, param))
        {
            let ty = &field.ty;
            predicates.push(match &field.codec {
                Some(_) if is_projected(ty, param) => parse_quote!(#ty: #whole),
                None if is_projected(ty, param) => parse_quote!(#ty: #rt::HasApply),
                // On the parameter, since a bound on the field's type would be circular in a recursive type.
                Some(_) => parse_quote!(#param: #whole),
                None => parse_quote!(#param: #rt::HasApply + #whole),
            });
            if field.flatten && field.codec.is_none() {
                predicates.push(parse_quote!(#rt::ApplyOf<#ty>: #rt::Flatten));
            }
        }
        if tuple_types(container).any(|ty| mentions(ty, param)) {
            predicates.push(parse_quote!(#param: #whole));
        }
    }
    let mut generics = container.generics.clone();
    if matches!(container.shape, Shape::Whole) && !generics.params.is_empty() {
        let ident = &container.ident;
        let (_, arguments, _) = container.generics.split_for_impl();
        predicates.push(parse_quote!(#ident #arguments: #whole));
    }
    generics.make_where_clause().predicates.extend(predicates);
    generics
}

/// `bounded`, without the parameters that only skipped fields use.
pub fn of_apply_type(container: &Container, bounded: &Generics) -> Generics {
    let is_used = |param: &&Ident| {
        let mut types = container
            .field_lists()
            .into_iter()
            .flatten()
            .map(|field| &field.ty)
            .chain(tuple_types(container));
        matches!(container.shape, Shape::Whole) || types.any(|ty| mentions(ty, param))
    };
    let unused: Vec<_> = bounded
        .params
        .iter()
        .map(name)
        .filter(|param| !is_used(param))
        .collect();
    let mut generics = bounded.clone();
    generics.params = bounded
        .params
        .iter()
        .filter(|param| !unused.contains(&name(param)))
        .cloned()
        .collect();
    let predicates = &mut generics.make_where_clause().predicates;
    *predicates = predicates
        .iter()
        .filter(|predicate| !unused.iter().any(|param| mentions(predicate, param)))
        .cloned()
        .collect();
    generics
}

/// Whether the tokens use any of the parameters.
pub fn are_in(generics: &Generics, tokens: &impl ToTokens) -> bool {
    let mut params = generics.params.iter();
    params.any(|param| mentions(tokens, name(param)))
}

pub fn name(param: &GenericParam) -> &Ident {
    match param {
        GenericParam::Type(param) => &param.ident,
        GenericParam::Const(param) => &param.ident,
        GenericParam::Lifetime(param) => &param.lifetime.ident,
    }
}

fn tuple_types(container: &Container) -> impl Iterator<Item = &Type> {
    let variants = match &container.shape {
        Shape::Enum(variants) => variants.as_slice(),
        _ => &[],
    };
    variants.iter().flat_map(|variant| match &variant.content {
        Content::Tuple(types) => types.as_slice(),
        _ => &[],
    })
}

/// Whether the type has `T::Item` or `<T as Trait>::Item`, where it is not `T` that needs the bound.
fn is_projected(ty: &Type, param: &Ident) -> bool {
    flat_tokens(ty).windows(2).any(|pair| match pair {
        [TokenTree::Ident(ident), TokenTree::Punct(next)] => {
            ident == param && next.as_char() == ':'
        }
        [TokenTree::Ident(ident), TokenTree::Ident(next)] => ident == param && next == "as",
        _ => false,
    })
}
