//! Names every type, field and builder, whichever front end asks. No part of the public API.
//!
//! Users' code spells these names, so a rule here never changes for a name that it already gives.

use heck::ToSnakeCase;

/// What `WithMetadata` has a builder for.
const METADATA_BUILDERS: [&str; 9] = [
    "annotations",
    "controller",
    "finalizers",
    "labels",
    "name",
    "namespace",
    "owner_references",
    "resource_version",
    "uid",
];

/// The strict and reserved keywords of every edition up to 2024.
const KEYWORDS: [&str; 51] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate",
    "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl",
    "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref",
    "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// The name of a type's apply type.
pub fn apply_type(name: &str) -> String {
    format!("{name}Apply")
}

/// The name of a field's builder. `has_metadata` tells whether its struct has `WithMetadata`.
pub fn builder(field: &str, has_metadata: bool) -> String {
    match stem(field) {
        shadowing if has_metadata && METADATA_BUILDERS.contains(&shadowing) => {
            format!("with_{shadowing}_field")
        }
        stem => format!("with_{stem}"),
    }
}

/// The name of the method that gives a field to edit in place.
pub fn editor(field: &str) -> String {
    identifier(&format!("{}_mut", stem(field)))
}

/// An identifier without what only made it one.
fn stem(field: &str) -> &str {
    field.trim_start_matches("r#").trim_matches('_')
}

/// The name of the field, or the module, for a name on the wire.
pub fn snake_identifier(name: &str) -> String {
    identifier(&words(name).join("_"))
}

/// Makes snake_case words an identifier.
pub fn identifier(words: &str) -> String {
    match words {
        _ if words.starts_with(|first: char| first.is_ascii_digit()) => format!("_{words}"),
        _ if KEYWORDS.contains(&words) => format!("{words}_"),
        _ => words.to_owned(),
    }
}

/// Whether a name on the wire can be a field's name as it is. Outside ASCII it cannot: rustc takes some
/// different spellings there for one, and warns of others.
pub fn is_identifier(name: &str) -> bool {
    let mut letters = name.chars().filter(|&char| char != '_').peekable();
    letters.peek().is_some()
        && letters.all(|char| char.is_ascii_alphanumeric())
        && name != "Self"
        && identifier(name) == name
}

/// The name of the constant for a known value of a field.
pub fn constant(field: &str, value: &str) -> String {
    identifier(&[words(field), words(value)].concat().join("_")).to_ascii_uppercase()
}

/// A property's part in the name of a nested type.
pub fn type_segment(name: &str) -> String {
    words(name).iter().map(|word| capitalized(word)).collect()
}

/// A kind as the start of a type's name. It keeps its capitals: `HTTPRoute`.
pub fn kind_type(kind: &str) -> String {
    kind.split('-').map(capitalized).collect()
}

/// The name of the static that describes a type.
pub fn table(type_name: &str) -> String {
    words(type_name).join("_").to_ascii_uppercase()
}

fn capitalized(word: &str) -> String {
    let mut chars = word.chars();
    chars
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(chars)
        .collect()
}

/// Splits any text into at least one lowercase ASCII word.
pub fn words(name: &str) -> Vec<String> {
    let has_letters = name.chars().any(char::is_alphanumeric);
    let chars: Vec<char> = name.chars().collect();
    let mut ascii = String::new();
    for (index, &char) in chars.iter().enumerate() {
        match char {
            's' if ends_acronym(&chars, index) => ascii.push('S'),
            _ if char.is_ascii_alphanumeric() => ascii.push(char),
            _ if char.is_alphanumeric() || !has_letters => {
                ascii.extend(["_", &spelled_out(char), "_"])
            }
            _ => ascii.push('_'),
        }
    }
    match ascii.to_snake_case() {
        snake if snake.is_empty() => vec!["empty".to_owned()],
        snake => snake.split('_').map(str::to_owned).collect(),
    }
}

/// The plural `s` of `podIPs`, which heck takes for the end of a word `Ps`.
fn ends_acronym(chars: &[char], index: usize) -> bool {
    // In `TLSAsDefault` the `s` does end a word of its own.
    let is_word = matches!(chars[..index], [.., 'A' | 'I']) && index + 1 < chars.len();
    index >= 2
        && chars[index - 2..index].iter().all(char::is_ascii_uppercase)
        && !chars.get(index + 1).is_some_and(char::is_ascii_lowercase)
        && !is_word
}

fn spelled_out(char: char) -> String {
    let name = match char {
        '_' => "underscore",
        '-' => "dash",
        '+' => "plus",
        '*' => "star",
        '.' => "dot",
        '/' => "slash",
        _ => return format!("u{:x}", u32::from(char)),
    };
    name.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_wire_name_gives_an_identifier() {
        let names = [
            ("podIPs", "pod_ips"),
            ("nonResourceURLs", "non_resource_urls"),
            ("allowedIPsList", "allowed_ips_list"),
            ("useTLSAsDefault", "use_tls_as_default"),
            ("type", "type_"),
            ("Self", "self_"),
            ("2fa", "_2fa"),
            ("example.com/tier", "example_com_tier"),
            ("*", "star"),
            ("", "empty"),
            ("größe", "gr_uf6_udf_e"),
        ];
        assert_eq!(
            names.map(|(wire, _)| snake_identifier(wire)),
            names.map(|(_, field)| field)
        );
    }

    #[test]
    fn methods_drop_what_only_made_the_field_an_identifier() {
        assert_eq!(
            [
                builder("type_", false),
                builder("r#type", false),
                builder("_2fa", false)
            ],
            ["with_type", "with_type", "with_2fa"]
        );
        assert_eq!([editor("type_"), editor("_2fa")], ["type_mut", "_2fa_mut"]);
    }

    #[test]
    fn a_builder_never_shadows_a_metadata_builder() {
        assert_eq!(
            [builder("labels", true), builder("labels", false)],
            ["with_labels_field", "with_labels"]
        );
    }
}
