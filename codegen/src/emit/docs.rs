//! Doc comments. Text from a schema stays text: it never becomes a doctest, a link or HTML.

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::Value;

use crate::model::{Constant, Field, JsonMerge, ListMerge, Sharing, Source, Struct, Type};

const WIDTH: usize = 96;

pub(super) fn line(text: &str) -> TokenStream {
    let text = if text.is_empty() {
        String::new()
    } else {
        format!(" {text}")
    };
    quote!(#[doc = #text])
}

pub(super) fn of_struct(owner: &Struct) -> TokenStream {
    let (subject, description) = match &owner.source {
        Source::BuiltIn => (
            format!(
                "[`{0}`](k8s_openapi::{1}::{0})",
                owner.name,
                owner.module.join("::")
            ),
            None,
        ),
        Source::Crd {
            path, description, ..
        } => (code(path), description.as_deref()),
    };
    let others = match owner.sharing {
        Sharing::Kept { aliases: 1 } => ", and of one other place with that shape".to_owned(),
        Sharing::Kept { aliases } => format!(", and of {aliases} other places with that shape"),
        Sharing::Alone | Sharing::Alias { .. } => String::new(),
    };
    let mut facts = vec![format!("The apply configuration of {subject}{others}.")];
    if let Some(kind) = &owner.kind {
        facts.push(String::new());
        facts.push(match &kind.resource {
            Some(resource) if resource.namespaced => {
                format!("A namespaced kind of {}.", code(&kind.api_version))
            }
            Some(_) => format!("A cluster-scoped kind of {}.", code(&kind.api_version)),
            None => "The body of an apply to the `scale` subresource.".to_owned(),
        });
        let subresources = kind
            .resource
            .iter()
            .flat_map(|resource| &resource.subresources)
            .map(|name| code(name))
            .collect::<Vec<_>>();
        facts.extend(
            (!subresources.is_empty())
                .then(|| format!("Subresources: {}.", subresources.join(", "))),
        );
    }
    render(facts, description)
}

/// `values` are the known values, each with the release that added it if the field is older.
pub(super) fn of_field<'a>(
    field: &Field,
    owner: &Struct,
    values: impl Iterator<Item = (&'a Value, Option<&'a str>)>,
) -> TokenStream {
    let mut facts = vec![format!(
        "{}{}.",
        field_name(field, owner),
        merging(field, owner)
    )];
    let mut details = Vec::new();
    if matches!(field.ty, Type::Nullable(_)) {
        details.push("`Some(None)` is `null`.".to_owned());
    }
    let values: Vec<_> = values
        .map(|(value, since)| match since {
            Some(release) => format!("{} (since {release})", json(value)),
            None => json(value),
        })
        .collect();
    if !values.is_empty() {
        details.push(format!("Known values: {}.", values.join(", ")));
    }
    details.extend(
        field
            .default
            .as_ref()
            .map(|default| format!("The server defaults it to {}.", json(default))),
    );
    if !details.is_empty() {
        facts.extend([String::new(), details.join(" ")]);
    }
    render(facts, field.description.as_deref())
}

/// The name on the wire. For a built-in field it links to k8s-openapi's, which has the description.
fn field_name(field: &Field, owner: &Struct) -> String {
    let name = code(&field.wire);
    // k8s-openapi's kinds have constants in place of these two fields.
    let is_type_meta = owner.kind.is_some() && matches!(field.wire.as_str(), "apiVersion" | "kind");
    match (&owner.source, is_type_meta) {
        (Source::Crd { .. }, _) => name,
        (Source::BuiltIn, true) => format!(
            "[{name}](k8s_openapi::Resource::{})",
            field.ident.to_ascii_uppercase()
        ),
        // Without `field@`, a trait's method of the same name would be meant.
        (Source::BuiltIn, false) => format!(
            "[{name}](field@k8s_openapi::{}::{}::{})",
            owner.module.join("::"),
            owner.name,
            field.ident
        ),
    }
}

/// How the server merges the field, as the rest of a sentence that starts with its name.
fn merging(field: &Field, owner: &Struct) -> String {
    let whole = ", owned and replaced as a whole";
    let words = match field.ty.non_null() {
        Type::List {
            merge: ListMerge::Keyed(keys),
            ..
        } => return format!(", a list keyed by {}, merged item by item", key_names(keys)),
        Type::List {
            merge: ListMerge::Set,
            ..
        } => ", a set, merged item by item",
        Type::List { .. }
        | Type::Map { atomic: true, .. }
        | Type::Struct { atomic: true, .. }
        | Type::Json(JsonMerge::Atomic) => whole,
        Type::Map { .. } => ", a map, merged key by key",
        Type::Struct { .. } | Type::ObjectMeta => ", merged field by field",
        // Some of k8s-openapi's leaf types look like structs.
        _ if owner.source == Source::BuiltIn => whole,
        _ => "",
    };
    words.to_owned()
}

pub(super) fn of_constant(constant: &Constant) -> TokenStream {
    let value = json(&constant.value.as_str().into());
    line(&format!("{value}, for {}.", code(&constant.field)))
}

pub(super) fn key_names(keys: &[String]) -> String {
    keys.iter()
        .map(|key| code(key))
        .collect::<Vec<_>>()
        .join(" and ")
}

fn render(mut lines: Vec<String>, description: Option<&str>) -> TokenStream {
    if let Some(description) = description
        .map(str::trim)
        .filter(|description| !description.is_empty())
    {
        let fence = backticks_beyond(description, 3);
        lines.extend([String::new(), format!("{fence}text")]);
        lines.extend(
            description
                .lines()
                .flat_map(|line| wrapped(&printable(&line.replace('\t', "    ")))),
        );
        lines.push(fence);
    }
    lines.iter().map(|text| line(text)).collect()
}

fn json(value: &Value) -> String {
    code(&value.to_string())
}

/// A code span that nothing in `text` can close.
fn code(text: &str) -> String {
    let ticks = backticks_beyond(text, 1);
    let text = printable(text);
    let padding = if text.is_empty() || ticks.len() > 1 {
        " "
    } else {
        ""
    };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

fn backticks_beyond(text: &str, at_least: usize) -> String {
    let longest = text
        .split(|char| char != '`')
        .map(str::len)
        .max()
        .unwrap_or_default();
    "`".repeat(at_least.max(longest + 1))
}

/// Escapes what rustc refuses in a comment, and what a reader could not see.
pub(crate) fn printable(text: &str) -> String {
    let is_hidden = |char: char| {
        char.is_control()
            || matches!(char, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
    };
    let mut shown = String::with_capacity(text.len());
    for char in text.chars() {
        if is_hidden(char) {
            shown.extend(char.escape_default())
        } else {
            shown.push(char)
        }
    }
    shown
}

/// A text block is not reflowed, so long lines are broken here.
fn wrapped(line: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut current = String::new();
    let mut has_text = false;
    for word in line.split_inclusive(' ') {
        let text = word.trim_end();
        if has_text && current.len() + text.len() > WIDTH {
            lines.push(std::mem::take(&mut current));
            has_text = false;
        }
        has_text |= !text.is_empty();
        current += word;
    }
    lines
        .into_iter()
        .chain([current])
        .map(|line| line.trim_end().to_owned())
        .collect()
}
