//! Finds the paths in a file that go through the crate's root.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Stands for all that the root holds.
pub(super) const EVERYTHING: &str = "*";

/// What each such path names in the root, in a module that is `depth` below it. Unit tests are left out.
pub(super) fn names_from_the_root(tokens: TokenStream, depth: usize) -> Vec<String> {
    use TokenTree::{Group, Ident};
    let tokens = Vec::from_iter(tokens);
    let mut names = Vec::new();
    let mut rest = tokens.as_slice();
    loop {
        rest = match rest {
            [Group(attribute), Ident(keyword), _, Group(_), rest @ ..]
                if keyword == "mod" && attribute.to_string().replace(' ', "") == "[cfg(test)]" =>
            {
                rest
            }
            [Ident(keyword), Ident(_), Group(body), rest @ ..] if keyword == "mod" => {
                names.extend(names_from_the_root(body.stream(), depth + 1));
                rest
            }
            [Ident(start), ..] if start == "crate" || start == "super" => {
                follow(rest, depth, &mut names)
            }
            [Group(group), rest @ ..] => {
                names.extend(names_from_the_root(group.stream(), depth));
                rest
            }
            [_, rest @ ..] => rest,
            [] => return names,
        };
    }
}

/// Follows a path from a module that is `depth` below the root, and returns the tokens not yet read.
fn follow<'a>(path: &'a [TokenTree], depth: usize, names: &mut Vec<String>) -> &'a [TokenTree] {
    let [first, rest @ ..] = path else {
        return path;
    };
    if let TokenTree::Group(group) = first
        && group.delimiter() == Delimiter::Brace
    {
        for branch in Vec::from_iter(group.stream()).split(|token| is(token, ",")) {
            follow(branch, depth, names);
        }
        return rest;
    }
    let depth = match first.to_string().as_str() {
        "crate" => 0,
        "super" => depth.saturating_sub(1),
        "self" => depth,
        name => {
            names.extend((depth == 0).then(|| name.to_owned()));
            return rest;
        }
    };
    match rest {
        [one, two, rest @ ..] if is(one, ":") && is(two, ":") => follow(rest, depth, names),
        [next, ..] if depth == 0 && is(next, "as") => {
            names.push(EVERYTHING.to_owned());
            rest
        }
        _ => rest,
    }
}

pub(super) fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}
