//! serde's `rename_all` rules. heck splits words otherwise, and so would give other names on the wire.

/// A field's name under a rule. serde takes it to be in snake_case.
pub fn field(name: &str, rule: Option<&str>) -> String {
    let pascal = || {
        name.split('_')
            .map(|word| change_first(word, char::to_ascii_uppercase))
            .collect::<String>()
    };
    match rule {
        Some("PascalCase") => pascal(),
        Some("camelCase") => change_first(&pascal(), char::to_ascii_lowercase),
        Some("UPPERCASE" | "SCREAMING_SNAKE_CASE") => name.to_ascii_uppercase(),
        Some("kebab-case") => name.replace('_', "-"),
        Some("SCREAMING-KEBAB-CASE") => name.replace('_', "-").to_ascii_uppercase(),
        _ => name.to_owned(),
    }
}

/// A variant's name under a rule. serde takes it to be in PascalCase.
pub fn variant(name: &str, rule: Option<&str>) -> String {
    match rule {
        None | Some("PascalCase") => name.to_owned(),
        Some("lowercase") => name.to_ascii_lowercase(),
        Some("UPPERCASE") => name.to_ascii_uppercase(),
        Some("camelCase") => change_first(name, char::to_ascii_lowercase),
        _ => {
            let letters = name.char_indices().flat_map(|(at, char)| {
                (at > 0 && char.is_uppercase())
                    .then_some('_')
                    .into_iter()
                    .chain([char])
            });
            field(&letters.collect::<String>().to_ascii_lowercase(), rule)
        }
    }
}

fn change_first(word: &str, change: fn(&char) -> char) -> String {
    let mut chars = word.chars();
    chars
        .next()
        .as_ref()
        .map(change)
        .into_iter()
        .chain(chars)
        .collect()
}
