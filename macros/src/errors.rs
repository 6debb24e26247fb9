//! Gathers errors, so that one run reports them all.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn at(&mut self, mistake: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(mistake, message));
    }

    pub fn into_tokens(self) -> TokenStream {
        self.0
            .into_iter()
            .map(syn::Error::into_compile_error)
            .collect()
    }
}
