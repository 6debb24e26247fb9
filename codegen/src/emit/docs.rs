//! Doc comments. Text from a schema stays text: it never becomes a doctest, a link or HTML.

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::Value;

use crate::model::{Field, JsonMerge, ListMerge, Sharing, Source, Struct, Type};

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

pub(super) fn of_field(field: &Field) -> TokenStream {
    let nature = match field.ty.non_null() {
        Type::List {
            merge: ListMerge::Keyed(keys),
            ..
        } => format!(", a list keyed by {}", key_names(keys)),
        Type::List {
            merge: ListMerge::Set,
            ..
        } => ", a set".to_owned(),
        Type::List { .. }
        | Type::Map { atomic: true, .. }
        | Type::Struct { atomic: true, .. }
        | Type::Json(JsonMerge::Atomic) => ", owned and replaced as a whole".to_owned(),
        _ => String::new(),
    };
    let mut facts = vec![format!("{}{nature}.", code(&field.wire))];
    let mut details = Vec::new();
    if matches!(field.ty, Type::Nullable(_)) {
        details.push("`Some(None)` is `null`.".to_owned());
    }
    if !field.values.is_empty() {
        details.push(format!(
            "Known values: {}.",
            field.values.iter().map(json).collect::<Vec<_>>().join(", ")
        ));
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
fn printable(text: &str) -> String {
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
    for word in line.split_inclusive(' ') {
        if current.len() + word.trim_end().len() > WIDTH && !current.trim().is_empty() {
            lines.push(std::mem::take(&mut current));
        }
        current += word;
    }
    lines
        .into_iter()
        .chain([current])
        .map(|line| line.trim_end().to_owned())
        .collect()
}
