//! What a scalar means to kubectl: most of YAML 1.1, with the number syntax of Go.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use granit_parser::{ScalarStyle, Tag};
use serde_json::Value;

use super::NonFinite;

pub(super) const BAD_KEY: &str = "a key must be a string, a boolean or a number that fits 64 bits";

const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

#[derive(Clone)]
pub(super) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    /// Too large for `Int`.
    Uint(u64),
    Float(f64),
    Text(String),
    /// `<<`, which is special only as a key.
    Merge,
}

impl Scalar {
    pub fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Self, String> {
        // The parser spells an omitted value `~`, which `!!str` would keep.
        let text = match style {
            ScalarStyle::Plain { implicit: true, .. } => "",
            _ => text,
        };
        let Some(tag) = tag else {
            return Ok(match style {
                ScalarStyle::Plain { .. } => Self::plain(text),
                _ => Self::Text(text.to_owned()),
            });
        };
        let name = tag.suffix_in_namespace(STANDARD_TAGS).unwrap_or_default();
        match (&*name, Self::plain(text)) {
            ("null", scalar @ Self::Null)
            | ("bool", scalar @ Self::Bool(_))
            | ("int", scalar @ (Self::Int(_) | Self::Uint(_)))
            | ("float", scalar @ Self::Float(_))
            | ("merge", scalar @ Self::Merge) => Ok(scalar),
            ("float", Self::Int(number)) => Ok(Self::Float(number as f64)),
            ("null" | "bool" | "int" | "float", _) => {
                Err(format!("the value is not what its tag !!{name} says"))
            }
            ("binary", _) => binary(text).map(Self::Text),
            _ => Ok(Self::Text(text.to_owned())),
        }
    }

    fn plain(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
                Self::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False"
            | "FALSE" => Self::Bool(false),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            "<<" => Self::Merge,
            _ => number(text).unwrap_or_else(|| Self::Text(text.to_owned())),
        }
    }

    pub fn into_value(self, non_finite: NonFinite) -> Result<Value, &'static str> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Int(number) => number.into(),
            Self::Uint(number) => float_as_sent(number as f64),
            Self::Float(number) if number.is_finite() => float_as_sent(number),
            Self::Float(number) if non_finite == NonFinite::KeepAsText => float_key(number).into(),
            Self::Float(_) => {
                return Err("JSON has no infinity and no NaN; quote the value to make it a string");
            }
            Self::Text(text) => text.into(),
            Self::Merge => "<<".into(),
        })
    }

    /// A key is read like any value, and then written as a string.
    pub fn into_key(self) -> Result<String, &'static str> {
        match self {
            Self::Null | Self::Uint(_) => Err(BAD_KEY),
            Self::Bool(flag) => Ok(flag.to_string()),
            Self::Int(number) => Ok(number.to_string()),
            Self::Float(number) => Ok(float_key(number)),
            Self::Text(text) => Ok(text),
            Self::Merge => Ok("<<".to_owned()),
        }
    }
}

/// Go writes a whole float without a fraction, and so `2.0` reaches the server as an integer.
pub(super) fn float_as_sent(number: f64) -> Value {
    let written = number.to_string();
    match (written.parse::<i64>(), written.parse::<u64>()) {
        (Ok(whole), _) => whole.into(),
        (_, Ok(whole)) => whole.into(),
        _ => number.into(),
    }
}

/// Go's shortest `%g` of the nearest `f32`.
fn float_key(number: f64) -> String {
    let number = number as f32;
    let scientific = format!("{number:e}");
    let parts = scientific.split_once('e');
    match parts.and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((_, -4..6)) => number.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None if number.is_nan() => ".nan".to_owned(),
        None => scientific.replace("inf", ".inf"),
    }
}

fn number(text: &str) -> Option<Scalar> {
    match text.as_bytes().first()? {
        b'.' if underscores_part_digits(text) => float(&text.replace('_', "")),
        b'+' | b'-' | b'0'..=b'9' => {
            let text = text.replace('_', "");
            integer(&text).or_else(|| float(&text))
        }
        _ => None,
    }
}

fn underscores_part_digits(text: &str) -> bool {
    let is_digit = |char: char| char.is_ascii_digit();
    text.match_indices('_')
        .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
}

fn integer(text: &str) -> Option<Scalar> {
    // Only here may a sign follow the prefix.
    if let Some(Ok(number)) = text
        .strip_prefix("0b")
        .map(|bits| i64::from_str_radix(bits, 2))
    {
        return Some(Scalar::Int(number));
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    match i64::try_from(sign * i128::from(magnitude)) {
        Ok(number) => Some(Scalar::Int(number)),
        Err(_) => (text == unsigned).then_some(Scalar::Uint(magnitude)),
    }
}

/// Rust's syntax is Go's, but for words such as `-inf`. Those stay text, as does an overflow.
fn float(text: &str) -> Option<Scalar> {
    let number: f64 = text.parse().ok()?;
    number.is_finite().then_some(Scalar::Float(number))
}

fn binary(text: &str) -> Result<String, String> {
    let bytes = BASE64_STANDARD
        .decode(text.replace(['\r', '\n'], ""))
        .map_err(|_| "the value has the tag !!binary, but is not base64")?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
