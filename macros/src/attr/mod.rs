//! Reading attributes. A mistake in another crate's attribute is for that crate to report.

pub mod apply;
pub mod kube;
pub mod markers;
pub mod serde;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Expr, LitStr, Meta, Token};

/// One of `name`, `name = value` and `name(list)`.
pub struct Setting {
    /// `!name`, with which schemars is told to disregard serde's option.
    pub is_negated: bool,
    pub name: Ident,
    pub value: Option<TokenStream>,
    pub list: Option<TokenStream>,
}

impl Setting {
    pub fn string(&self) -> Option<LitStr> {
        syn::parse2(self.value.clone()?).ok()
    }

    /// The value, which may also be written inside a string.
    pub fn parsed<T: Parse>(&self) -> Option<T> {
        self.string().map_or_else(
            || syn::parse2(self.value.clone()?).ok(),
            |string| string.parse().ok(),
        )
    }

    /// `name`, or `name = true`.
    pub fn is_on(&self) -> bool {
        self.value.is_none() || self.parsed::<syn::LitBool>().is_some_and(|flag| flag.value)
    }

    pub fn nested(&self) -> Vec<Self> {
        self.list
            .clone()
            .and_then(|list| parse_settings.parse2(list).ok())
            .unwrap_or_default()
    }
}

/// The settings of every `#[path(..)]`, less those that are negated.
pub fn settings(attrs: &[Attribute], path: &str) -> Vec<Setting> {
    let settings = all_settings(attrs, path);
    settings.filter(|setting| !setting.is_negated).collect()
}

/// Whether there is a `#[path(!name)]`.
pub fn negates(attrs: &[Attribute], path: &str, name: &str) -> bool {
    all_settings(attrs, path).any(|setting| setting.is_negated && setting.name == name)
}

fn all_settings(attrs: &[Attribute], path: &str) -> impl Iterator<Item = Setting> {
    attrs
        .iter()
        .filter(move |attr| attr.path().is_ident(path))
        .flat_map(|attr| settings_of(attr).unwrap_or_default())
}

fn settings_of(attr: &Attribute) -> Option<Vec<Setting>> {
    match &attr.meta {
        Meta::List(list) => parse_settings.parse2(list.tokens.clone()).ok(),
        _ => None,
    }
}

fn parse_settings(input: ParseStream<'_>) -> syn::Result<Vec<Setting>> {
    let mut settings = Vec::new();
    while !input.is_empty() {
        let is_negated = input.parse::<Option<Token![!]>>()?.is_some();
        let name = Ident::parse_any(input)?;
        let has_value = input.parse::<Option<Token![=]>>()?.is_some();
        let rest = until_comma(input)?;
        let list = match rest.clone().into_iter().next() {
            Some(TokenTree::Group(group))
                if !has_value && group.delimiter() == Delimiter::Parenthesis =>
            {
                Some(group.stream())
            }
            _ => None,
        };
        settings.push(Setting {
            is_negated,
            name,
            value: has_value.then_some(rest),
            list,
        });
    }
    Ok(settings)
}

/// The tokens before the next comma that is not part of an expression, as the one in `f::<A, B>()` is.
fn until_comma(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let after_expression = input.fork();
    let end = after_expression
        .parse::<Expr>()
        .is_ok()
        .then(|| after_expression.cursor());
    let mut tokens = TokenStream::new();
    while !input.is_empty()
        && (!input.peek(Token![,]) || end.is_some_and(|end| input.cursor() < end))
    {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    input.parse::<Option<Token![,]>>()?;
    Ok(tokens)
}

pub fn docs(attrs: &[Attribute]) -> Vec<Attribute> {
    attrs
        .iter()
        .filter(|attr| attr.path().is_ident("doc") && matches!(attr.meta, Meta::NameValue(_)))
        .cloned()
        .collect()
}
