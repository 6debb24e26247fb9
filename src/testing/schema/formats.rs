//! The formats that the server checks in a custom resource's strings.
//!
//! It leaves several to Go's parsers. Of those, only the usual forms and the plain mistakes are known here.

use std::net::IpAddr;

use k8s_openapi::jiff::civil::Date;

use super::pattern::Pattern;
use crate::testing::metadata::NameRule;

/// Whether the whole text matches the pieces of a pattern.
macro_rules! is {
    ($text:expr, $($piece:literal),+) => {{
        static PATTERN: Pattern<&str> = Pattern::new(concat!("^(?s:", $($piece),+, ")$"));
        PATTERN.is_found_in($text) == Some(true)
    }};
}

/// Whether a text is in a format, if that is known. A format that the server ignores admits any text.
pub(super) fn admits(format: &str, text: &str) -> Option<bool> {
    let digits = || text.bytes().filter(u8::is_ascii_digit).count();
    match format.replace('-', "").as_str() {
        "bsonobjectid" => Some(is!(text, "[[:xdigit:]]{24}")),
        "byte" => Some(is_base64(text)),
        "cidr" => admits_network(text),
        "creditcard" => verdict(false, digits() < 13),
        "date" => Some(is_date(text)),
        "datetime" => admits_moment(text),
        "duration" => verdict(is_usual_duration(text), is!(text, r"\D*|[1-9]\d*")),
        "email" => verdict(is_usual_email(text), !text.contains('@')),
        "hexcolor" => Some(is!(text, "#?([[:xdigit:]]{3}){1,2}")),
        "hostname" => admits_hostname(text),
        "ipv4" => Some(text.contains('.') && parse_address(text)?.is_some()),
        "ipv6" => Some(text.contains(':') && parse_address(text)?.is_some()),
        "isbn" | "isbn10" | "isbn13" => verdict(false, digits() < 9),
        // Whether these two are checked depends on the server's release.
        "k8slongname" => verdict(NameRule::Subdomain.violation(text).is_none(), false),
        "k8sshortname" => verdict(NameRule::Label.violation(text).is_none(), false),
        "mac" => verdict(is_usual_mac(text), !is!(text, "[[:xdigit:]:.-]{12,}")),
        "rgbcolor" => Some(is_rgb_color(text)),
        "ssn" => verdict(is!(text, r"\d{3}[- ]\d\d[- ]\d{4}"), digits() != 9),
        "uri" => admits_uri(text),
        "uuid" => Some(is_uuid(text)),
        "uuid3" => Some(is_uuid(text) && is!(text, "(-?[^-]){12}-?3.*")),
        "uuid4" => Some(is_uuid(text) && is!(text, "(-?[^-]){12}-?4...-?[89abAB].*")),
        "uuid5" => Some(is_uuid(text) && is!(text, "(-?[^-]){12}-?5...-?[89abAB].*")),
        _ => Some(true),
    }
}

fn verdict(is_surely_valid: bool, is_surely_invalid: bool) -> Option<bool> {
    (is_surely_valid || is_surely_invalid).then_some(is_surely_valid)
}

/// Unlike a decoder, the server refuses an empty text and allows stray bits in the last character.
fn is_base64(text: &str) -> bool {
    text.len().is_multiple_of(4) && is!(text, "[[:alnum:]+/]+={0,2}")
}

fn is_date(text: &str) -> bool {
    is!(text, r"\d{4}-\d\d-\d\d") && text.parse::<Date>().is_ok()
}

fn admits_moment(text: &str) -> Option<bool> {
    let (date, time) = text.split_once(['T', 't']).unwrap_or_default();
    let (clock, rest) = time.split_at_checked(8).unwrap_or_default();
    if !is_date(date) || !is!(clock, r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d") {
        return Some(false);
    }
    let has_zone = rest.contains(['Z', 'z', '+', '-']);
    verdict(is!(rest, r"(\.\d+)?([Zz]|[+-]\d\d:\d\d)"), !has_zone)
}

fn is_usual_duration(text: &str) -> bool {
    is!(text, r"0|-?(\d{1,6}(\.\d+)? ?(ns|us|µs|ms|s|m|h|d|w) ?)+")
}

fn is_usual_email(text: &str) -> bool {
    is!(text, r"[\w+-]+(\.[\w+-]+)*@[\w-]+(\.[\w-]+)*")
}

fn is_usual_mac(text: &str) -> bool {
    is!(text, "..(:..){5}|..(-..){5}") && text.bytes().filter(u8::is_ascii_hexdigit).count() == 12
}

fn is_rgb_color(text: &str) -> bool {
    let is_level = |level: &str| is!(level, r"\s*([1-9]?\d|1\d\d|2[0-4]\d|25[0-5])\s*");
    let levels = text
        .strip_prefix("rgb(")
        .and_then(|rest| rest.strip_suffix(')'));
    levels.is_some_and(|levels| levels.split(',').map(is_level).eq([true; 3]))
}

fn is_uuid(text: &str) -> bool {
    is!(text, "[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){4}[[:xdigit:]]{8}")
}

fn admits_hostname(text: &str) -> Option<bool> {
    let is_label = |label: &str| {
        NameRule::Label
            .violation(&label.to_ascii_lowercase())
            .is_none()
    };
    let is_usual = match text.rsplit_once('.') {
        Some((labels, top)) => labels.split('.').all(is_label) && is!(top, "[[:alpha:]]{2,63}"),
        None => is!(text, "[[:alnum:]]{1,63}"),
    };
    let has_stray_mark = is!(text, r"-.*|.*[\s_/:@*].*");
    verdict(
        is_usual && text.len() <= 255,
        has_stray_mark || text.split('.').any(str::is_empty),
    )
}

/// An absolute URI, or an absolute path.
fn admits_uri(text: &str) -> Option<bool> {
    if !is!(text, r"\*|/.*|[[:alpha:]][[:alnum:]+.-]*:.*") {
        return Some(false);
    }
    let is_usual = is!(
        text,
        // The scheme, and then a user, host and port, or an opaque part.
        r"([^:/]+:(//([\w.-]+(:[\w.-]*)?@)?[\w.-]*(:\d+)?|[\w:.@+-]+))?",
        // The path and the query.
        r"([/?]([!-$&-~]|%[[:xdigit:]]{2})*)?"
    );
    verdict(is_usual, false)
}

/// Not known for a number with a leading zero, which only some of the server's parsers take.
fn parse_address(text: &str) -> Option<Option<IpAddr>> {
    let address = text.parse().ok();
    let is_padded = |number: &str| number.len() > 1 && number.starts_with('0');
    (address.is_some() || !text.split(['.', ':']).any(is_padded)).then_some(address)
}

fn admits_network(text: &str) -> Option<bool> {
    let (address, length) = text.split_once('/').unwrap_or_default();
    let bits = match parse_address(address)? {
        Some(IpAddr::V4(_)) => 32,
        Some(IpAddr::V6(_)) => 128,
        None => return Some(false),
    };
    Some(!length.starts_with('+') && length.parse::<u8>().is_ok_and(|length| length <= bits))
}
