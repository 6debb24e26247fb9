//! Finding what Go refuses in a regular expression, such as the syntax of other dialects.
//!
//! Compiling would cost too much, and Rust refuses some patterns that Go takes. This scan finds
//! the usual faults, and lets any other pass.

type Scan<'a> = Result<&'a str, &'static str>;

const MAX_REPEATS: u64 = 1000;

/// What stands before a repetition.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Nothing,
    Operand,
    Repetition,
}

pub(super) fn check(mut rest: &str) -> Result<(), &'static str> {
    let mut depth = 0_usize;
    let mut last = Last::Nothing;
    while let Some((first, after)) = split_first(rest) {
        if let Some(after) = repetition(first, after)? {
            if last != Last::Operand {
                return Err("a repetition with nothing to repeat");
            }
            (last, rest) = (Last::Repetition, after.strip_prefix('?').unwrap_or(after));
            continue;
        }
        (last, rest) = match first {
            '\\' => (Last::Operand, escape(after)?),
            '[' => (Last::Operand, class(after)?),
            '|' => (Last::Nothing, after),
            '(' => {
                depth += 1;
                (Last::Nothing, group(after)?)
            }
            ')' => {
                depth = depth.checked_sub(1).ok_or("an unexpected )")?;
                (Last::Operand, after)
            }
            _ => (Last::Operand, after),
        };
    }
    match depth {
        0 => Ok(()),
        _ => Err("no closing )"),
    }
}

fn split_first(text: &str) -> Option<(char, &str)> {
    let mut chars = text.chars();
    Some((chars.next()?, chars.as_str()))
}

/// What follows a repetition, if this is one. A brace with no counts is a plain character.
fn repetition(first: char, rest: &str) -> Result<Option<&str>, &'static str> {
    let (counts, after) = match first {
        '*' | '+' | '?' => return Ok(Some(rest)),
        '{' => rest.split_once('}').unwrap_or_default(),
        _ => return Ok(None),
    };
    let (min, max) = match counts.split_once(',') {
        Some((min, "")) => (min, min),
        both => both.unwrap_or((counts, counts)),
    };
    match (min.parse::<u64>(), max.parse::<u64>()) {
        (Ok(min), Ok(max)) if min > max || max > MAX_REPEATS => Err("an invalid repeat count"),
        (Ok(_), Ok(_)) => Ok(Some(after)),
        _ => Ok(None),
    }
}

fn group(rest: &str) -> Scan<'_> {
    let Some(kind) = rest.strip_prefix('?') else {
        return Ok(rest);
    };
    let is_flags = kind
        .trim_start_matches(['i', 'm', 's', 'U', '-'])
        .starts_with([':', ')']);
    let name = kind.strip_prefix('P').unwrap_or(kind).strip_prefix('<');
    match is_flags || name.is_some_and(|name| !name.starts_with(['=', '!'])) {
        true => Ok(kind),
        false => Err("unsupported Perl syntax, such as a lookahead"),
    }
}

fn escape(rest: &str) -> Scan<'_> {
    let (first, after) = split_first(rest).ok_or("a trailing backslash")?;
    let past = |end| after.split_once(end).map_or("", |(_, after)| after);
    match first {
        'Q' => Ok(past(r"\E")),
        'p' | 'P' | 'x' if after.starts_with('{') => Ok(past("}")),
        '1'..='7' if after.starts_with(|next: char| next.is_digit(8)) => Ok(after),
        _ if !first.is_ascii_alphanumeric() || "0aAbBdDfnpPrsStvwWxz".contains(first) => Ok(after),
        _ => Err("an invalid escape sequence, such as a backreference"),
    }
}

fn class(rest: &str) -> Scan<'_> {
    let rest = rest.strip_prefix('^').unwrap_or(rest);
    let mut rest = rest.strip_prefix(']').unwrap_or(rest);
    loop {
        rest = match split_first(rest).ok_or("no closing ]")? {
            (']', after) => return Ok(after),
            ('\\', after) => escape(after)?,
            ('[', after) if after.starts_with(':') => {
                after.split_once(":]").map_or(after, |(_, after)| after)
            }
            (_, after) => after,
        };
    }
}
