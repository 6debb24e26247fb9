//! The `ApplyConfiguration` derive. Use it through [kube-apply](https://docs.rs/kube-apply).
//!
//! It parses into `ast`, checks that with `valid`, and then expands, which cannot fail.

mod ast;
mod attr;
mod case;
mod errors;
mod expand;
mod generics;
mod types;
mod valid;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Gives a type an apply type, `<Name>Apply`, in which every field is optional.
///
/// Beside `#[derive(CustomResource)]` it also makes `<Kind>Apply`, with `new`, `extract` and, if
/// the kind has a status, `extract_status`. It reads `#[kube]`, `#[serde]`, `#[x_kube]` and
/// `#[schemars]`, so nothing has to be said twice.
///
/// ```
/// use kube_apply::prelude::*;
///
/// #[derive(ApplyConfiguration, serde::Serialize)]
/// #[serde(rename_all = "camelCase")]
/// struct Storage {
///     class_name: String,
///     gigabytes: u32,
/// }
///
/// let storage = StorageApply::default().with_class_name("fast");
/// assert_eq!(serde_json::to_string(&storage).unwrap(), r#"{"className":"fast"}"#);
/// ```
///
/// | attribute | on | meaning |
/// |---|---|---|
/// | `#[apply(as_is)]` | a field or a type | It is its own apply type, read and written by serde. |
/// | `#[apply(list_keys("name"))]` | a field | The keys of a list whose schema is written by hand. |
/// | `#[apply(crate = "path")]` | a type | Where kube-apply is, if it is re-exported. |
#[proc_macro_derive(ApplyConfiguration, attributes(apply))]
pub fn derive_apply_configuration(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let mut errors = errors::Errors::default();
    // Expanding after an error too keeps one mistake from becoming a message for each use of the type.
    let expansion = ast::Container::parse(&input, &mut errors).map(|mut container| {
        valid::check(&mut container, &mut errors);
        expand::container(&container)
    });
    let mut output = errors.into_tokens();
    output.extend(expansion);
    output.into()
}
