//! The `ApplyConfiguration` derive and `configuration!`. Use them through [kube-apply](https://docs.rs/kube-apply).
//!
//! The derive parses into `ast`, checks that with `valid`, and then expands, which cannot fail.

mod ast;
mod attr;
mod configuration;
mod errors;
mod expand;
mod generics;
mod krate;
mod manual;
mod types;
mod valid;

use proc_macro::TokenStream;
use proc_macro2::Span;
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

/// Writes an apply struct as briefly as JSON, with every name and type checked by the compiler.
///
/// ```
/// use kube_apply::api::apps::v1::DeploymentApply;
/// use kube_apply::prelude::*;
///
/// let replicas: Option<i32> = None;
/// let labels = [("app", "web")];
/// let web = configuration!(DeploymentApply {
///     metadata: { name: "web", labels: { "tier": "front" } },
///     spec: {
///         replicas?: replicas,
///         selector: { match_labels: labels },
///         template: {
///             metadata: { labels: labels },
///             spec: { containers: [{ name: "web", ports: [{ container_port: 80 }] }] },
///         },
///     },
/// });
/// assert_eq!(web.kind.as_deref(), Some("Deployment"));
/// assert_eq!(web.spec.unwrap().replicas, None);
/// ```
///
/// It starts from `default()`. A name is that of a Rust field, and sets that field.
///
/// | value | meaning |
/// |---|---|
/// | `{ name: .. }` | a struct |
/// | `{ "key": .., (expression): .. }` | a map |
/// | `[ .. ]` | a list, with exactly these items |
/// | `{}`, `[]` | set, and empty |
/// | an expression | what the field's builder does with it |
/// | `(expression)` | the same, for one that would be read as one of the above |
/// | a reference to a full type | its `to_apply()`, unless it is a whole kind |
/// | `None` | `null`, in a nullable field |
///
/// With `name?:` or `"key"?:` the expression is an `Option`, and `None` sets nothing. A bare `name` is short
/// for `name: name`. In a list, `?option` adds the item if there is one, and `..items` adds each item.
/// Expressions run once, in order, and can use `?` and `.await`.
#[proc_macro]
pub fn configuration(input: TokenStream) -> TokenStream {
    configuration::expand(&parse_macro_input!(input as configuration::Input)).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn __manual(_: TokenStream) -> TokenStream {
    let failed = |error| syn::Error::new(Span::call_site(), format!("cannot read docs/: {error}"));
    let expansion = manual::expand().unwrap_or_else(|error| failed(error).into_compile_error());
    expansion.into()
}
