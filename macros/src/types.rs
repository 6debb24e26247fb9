//! The little that a type's spelling tells. What matters for correctness is left to traits, which
//! also see through aliases.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{GenericArgument, PathArguments, PathSegment, Type};

const SCALARS: [&str; 17] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
    "u64", "u128", "usize", "String",
];

const CONTAINERS: [&str; 6] = [
    "Option", "Vec", "BTreeMap", "BTreeSet", "HashMap", "HashSet",
];

fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        other => other,
    }
}

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match ungrouped(ty) {
        Type::Path(path) if path.qself.is_none() => path.path.segments.last(),
        _ => None,
    }
}

/// The `T` of `Option<T>`.
pub fn option_content(ty: &Type) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = &last_segment(ty)
        .filter(|segment| segment.ident == "Option")?
        .arguments
    else {
        return None;
    };
    match arguments.args.first()? {
        GenericArgument::Type(content) => Some(content),
        _ => None,
    }
}

/// Whether the type, or the content of its `Option`, has one of these names.
pub fn is_named(ty: &Type, names: &[&str]) -> bool {
    last_segment(option_content(ty).unwrap_or(ty))
        .is_some_and(|segment| names.iter().any(|name| segment.ident == name))
}

pub fn is_scalar(ty: &Type) -> bool {
    is_named(ty, &SCALARS)
}

/// Whether the type is made of scalars and the standard containers alone.
pub fn is_plain(ty: &Type) -> bool {
    let Some(segment) = last_segment(ty) else {
        return false;
    };
    match &segment.arguments {
        PathArguments::AngleBracketed(contents) => CONTAINERS
            .iter()
            .any(|name| segment.ident == name)
            && contents.args.iter().all(
                |content| matches!(content, GenericArgument::Type(content) if is_plain(content)),
            ),
        _ => is_scalar(ty),
    }
}

/// Tuples and arrays have no parts that could be left out, and nobody can derive for them.
pub fn is_indivisible(ty: &Type) -> bool {
    matches!(
        ungrouped(option_content(ty).unwrap_or(ty)),
        Type::Tuple(_) | Type::Array(_)
    ) || is_named(ty, &["PhantomData"])
}

/// Every token, with the groups opened.
pub fn flat_tokens(tokens: impl ToTokens) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) => flat_tokens(group.stream()),
        other => vec![other],
    };
    tokens
        .into_token_stream()
        .into_iter()
        .flat_map(open)
        .collect()
}

pub fn mentions(tokens: impl ToTokens, name: &Ident) -> bool {
    flat_tokens(tokens)
        .iter()
        .any(|token| matches!(token, TokenTree::Ident(ident) if ident == name))
}

/// In the apply type, `Self` would mean something else.
pub fn replace_self(tokens: impl ToTokens, full: &TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(ident) if ident == "Self" => full.clone(),
        TokenTree::Group(group) => {
            let mut replaced = Group::new(group.delimiter(), replace_self(group.stream(), full));
            replaced.set_span(group.span());
            replaced.into_token_stream()
        }
        other => other.into(),
    };
    tokens
        .into_token_stream()
        .into_iter()
        .map(replace)
        .collect()
}
