//! A struct's known values, over all releases.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::Value;

use super::{Emitter, Releases, Variants, docs, ident};

/// The known values of each field, by its name on the wire, with the releases that have them.
pub(super) fn by_field<'a>(
    variants: &Variants<'a>,
) -> HashMap<&'a str, Vec<(Releases, &'a Value)>> {
    let values = variants.distinct(|variant| {
        (variant.fields.iter()).flat_map(|field| {
            field
                .values
                .iter()
                .map(|value| (field.wire.as_str(), value))
        })
    });
    let mut by_field: HashMap<_, Vec<_>> = HashMap::new();
    for (releases, (wire, value)) in values {
        by_field.entry(wire).or_default().push((releases, value));
    }
    by_field
}

impl Emitter<'_> {
    pub(super) fn constants(&self, variants: &Variants<'_>) -> TokenStream {
        let mut constants = variants.distinct(|variant| &variant.constants);
        constants.sort_by_key(|(_, constant)| &constant.field);
        let items = constants.into_iter().map(|(releases, constant)| {
            let docs = docs::of_constant(constant);
            let gate = self.gate(releases, variants.releases());
            let name = ident(&constant.name);
            let value = &constant.value;
            quote!(#docs #gate pub const #name: &'static str = #value;)
        });
        items.collect()
    }
}
