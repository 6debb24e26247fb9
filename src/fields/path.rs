//! The path syntax of the server's conflict messages: `.spec.containers[name="web"].image`.
//!
//! Map keys are not escaped, so a path cannot be split into fields. Two paths are compared as
//! text instead, once their `[..]` selectors are spelled in one way.

use std::fmt::{self, Display, Formatter, Write};

use super::{Element, ItemKey, KeyFields, MAX_DEPTH};
use crate::value::Canonical;

/// Where a walk is. Each step borrows its parent, so going down costs no allocation.
pub(crate) enum Path<'a> {
    Root,
    Step(&'a Path<'a>, Element<'a>),
}

impl<'a> Path<'a> {
    pub fn step(&'a self, element: Element<'a>) -> Self {
        Self::Step(self, element)
    }

    pub fn field(&'a self, name: &'a str) -> Self {
        self.step(Element::Field(name.into()))
    }

    /// The fields on the path, as [`outline`] gives them.
    pub fn outline(&self) -> String {
        match self {
            Self::Root => String::new(),
            Self::Step(Self::Root, Element::Field(name)) => name.to_string(),
            Self::Step(parent, Element::Field(name)) => format!("{}.{name}", parent.outline()),
            Self::Step(parent, _) => parent.outline(),
        }
    }
}

/// The fields on a path from a validation message: `spec.l[0].m[key]` gives `spec.l.m.key`.
///
/// Such a path counts items in a list that the server never shows, so it cannot name one.
pub(crate) fn outline(path: &str) -> String {
    let mut parts = path.split('[');
    let mut outline = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(']') {
            Some((index, rest)) if index.parse::<usize>().is_ok() => outline += rest,
            Some((key, rest)) => outline += &format!(".{key}{rest}"),
            None => outline += &format!("[{part}"),
        }
    }
    outline
}

impl Display for Path<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Step(parent, element) => write!(f, "{parent}{element}"),
        }
    }
}

/// A path that is not in the syntax of the server's conflict messages, or that a kind cannot have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid field path {path:?}: {cause}")]
pub struct PathError {
    path: String,
    cause: String,
}

impl PathError {
    pub(crate) fn new(path: &str, cause: String) -> Self {
        let path = path.to_owned();
        Self { path, cause }
    }
}

/// Spells a path as [`Element`] displays it.
pub(crate) fn canonical(path: &str) -> Result<String, PathError> {
    let invalid = |cause| PathError::new(path, cause);
    if !path.starts_with('.') {
        return Err(invalid(
            "it must start with a dot, as in `.spec.replicas`".to_owned(),
        ));
    }
    let mut spelled = String::new();
    let mut rest = path;
    let mut depth = 0;
    while !rest.is_empty() {
        let (fields, selector) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
        spelled += fields;
        depth += fields.matches('.').count() + usize::from(!selector.is_empty());
        if depth > MAX_DEPTH {
            return Err(invalid(format!(
                "it is nested deeper than {MAX_DEPTH} levels"
            )));
        }
        let Some(selector) = selector.strip_prefix('[') else {
            break;
        };
        let at = path.len() - selector.len();
        let (element, after) = parse_selector(selector).ok_or_else(|| {
            invalid(format!(
                r#"expected `[name="value"]`, `[="value"]` or `[0]` at byte {at}"#
            ))
        })?;
        spelled += &element.to_string();
        rest = after;
    }
    Ok(spelled)
}

/// Reads what follows a `[`, and returns the text after the `]`.
pub(crate) fn parse_selector(text: &str) -> Option<(Element<'_>, &str)> {
    if let Some((index, rest)) = text.split_once(']')
        && let Ok(index) = index.parse()
    {
        return Some((Element::Index(index), rest));
    }
    if let Some(text) = text.strip_prefix('=') {
        let (value, rest) = parse_value(text)?;
        return Some((
            Element::Item(ItemKey::Value(value).rounded()),
            rest.strip_prefix(']')?,
        ));
    }
    let mut fields = KeyFields::default();
    let mut rest = text;
    loop {
        let (name, value) = rest.split_once('=')?;
        let (value, after) = parse_value(value)?;
        fields.push(name.trim().into(), value);
        match after.strip_prefix(',') {
            Some(next) => rest = next,
            None => {
                return Some((
                    Element::Item(ItemKey::Fields(fields).rounded()),
                    after.strip_prefix(']')?,
                ));
            }
        }
    }
}

fn parse_value(text: &str) -> Option<(Canonical<'_>, &str)> {
    if let Some((value, rest)) = unquote(text) {
        return Some((Canonical::Str(value.into()), rest));
    }
    let (value, rest) = text.split_at(text.find([',', ']'])?);
    Some((serde_json::from_str(value).ok()?, rest))
}

/// Reads a string as Go's `%q` writes it, and returns the text after it.
pub(crate) fn unquote(text: &str) -> Option<(String, &str)> {
    let mut chars = text.strip_prefix('"')?.chars();
    let mut value = String::new();
    loop {
        let escape = match chars.next()? {
            '"' => return Some((value, chars.as_str())),
            '\\' => chars.next()?,
            plain => {
                value.push(plain);
                continue;
            }
        };
        let mut code = |digits| {
            let (hex, rest) = chars.as_str().split_at_checked(digits)?;
            chars = rest.chars();
            char::from_u32(u32::from_str_radix(hex, 16).ok()?)
        };
        value.push(match escape {
            'x' => code(2)?,
            'u' => code(4)?,
            'U' => code(8)?,
            named => ESCAPES.iter().find(|(letter, _)| *letter == named)?.1,
        });
    }
}

const ESCAPES: [(char, char); 9] = [
    ('"', '"'),
    ('\\', '\\'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('f', '\x0c'),
    ('n', '\n'),
    ('r', '\r'),
    ('t', '\t'),
    ('v', '\x0b'),
];

fn write_quoted(text: &str, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_char('"')?;
    for char in text.chars() {
        match ESCAPES.iter().find(|(_, escaped)| *escaped == char) {
            Some((letter, _)) => write!(f, "\\{letter}")?,
            None if char.is_control() => write!(f, "\\u{:04x}", u32::from(char))?,
            None => f.write_char(char)?,
        }
    }
    f.write_char('"')
}

fn write_list<T>(
    f: &mut Formatter<'_>,
    items: &[T],
    write: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    items.iter().enumerate().try_for_each(|(index, item)| {
        f.write_str(if index == 0 { "" } else { "," })?;
        write(f, item)
    })
}

impl Display for Element<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => write!(f, ".{name}"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Item(key) => key.fmt(f),
        }
    }
}

impl Display for ItemKey<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('[')?;
        match self {
            Self::Value(value) => write!(f, "={value}")?,
            Self::Fields(fields) => write_list(f, fields.as_slice(), |f, (name, value)| {
                write!(f, "{name}={value}")
            })?,
        }
        f.write_char(']')
    }
}

impl Display for Canonical<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(number) => number.fmt(f),
            Self::Float(bits) => f64::from_bits(*bits).fmt(f),
            Self::Str(text) => write_quoted(text, f),
            Self::List(items) => {
                f.write_char('[')?;
                write_list(f, items, |f, item| item.fmt(f))?;
                f.write_char(']')
            }
            Self::Object(entries) => {
                write_list(f, entries, |f, (name, value)| write!(f, "{name}={value}"))
            }
        }
    }
}
