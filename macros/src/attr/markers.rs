//! What `#[x_kube]` and `#[schemars]` put in the CRD about merging.

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, LitStr, Token};

use super::settings;

/// The extensions that can bear on merging. Others are not evaluated.
const RELEVANT: [&str; 7] = [
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-map-type",
    "x-kubernetes-embedded-resource",
    "items",
    "properties",
    "additionalProperties",
];

pub enum Marker {
    MergeStrategy(Box<Expr>),
    /// A name, and its value as `json!` takes it.
    Extension(LitStr, TokenStream),
    ListKeys(Vec<LitStr>),
    HandWritten,
}

pub fn parse(attrs: &[Attribute]) -> Vec<Marker> {
    let relevant = extensions(attrs)
        .into_iter()
        .filter(|(name, _)| RELEVANT.contains(&name.value().as_str()));
    let mut markers: Vec<_> = relevant
        .map(|(name, value)| Marker::Extension(name, value))
        .collect();
    if settings(attrs, "schemars").iter().any(|setting| {
        ["schema_with", "with", "transform"]
            .iter()
            .any(|name| setting.name == name)
    }) {
        markers.push(Marker::HandWritten);
    }
    let strategies = settings(attrs, "x_kube")
        .into_iter()
        .filter(|setting| setting.name == "merge_strategy");
    markers.extend(
        strategies
            .filter_map(|setting| setting.parsed())
            .map(Marker::MergeStrategy),
    );
    markers
}

/// The entries of `#[schemars(extend(..))]`.
pub fn extensions(attrs: &[Attribute]) -> Vec<(LitStr, TokenStream)> {
    let entries = |input: ParseStream<'_>| {
        let mut entries = Vec::new();
        while !input.is_empty() {
            let name = input.parse()?;
            let _ = input.parse::<Token![=]>()?;
            entries.push((name, super::until_comma(input)?));
        }
        Ok(entries)
    };
    let lists = settings(attrs, "schemars")
        .into_iter()
        .filter(|setting| setting.name == "extend")
        .filter_map(|setting| setting.list);
    lists
        .flat_map(|list| entries.parse2(list).unwrap_or_default())
        .collect()
}
