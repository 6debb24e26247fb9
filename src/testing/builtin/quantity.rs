//! A resource quantity, read and written as the server does.

use std::fmt;

use serde_json::Value;

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const ONE: i128 = 1_000_000_000;
const MILLI: i128 = ONE / 1000;

#[derive(Clone, Copy)]
pub(super) struct Quantity<'a> {
    /// Saturates, far above any real amount.
    pub nanos: i128,
    format: Format,
    /// The text, if the server takes it for canonical without a closer look, as it does `+1`.
    as_sent: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Decimal,
    Binary,
    Exponent,
}

impl<'a> Quantity<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| !text.is_empty())?;
        let digits = |text: &'a str| {
            text.split_at(
                text.find(|char: char| !char.is_ascii_digit())
                    .unwrap_or(text.len()),
            )
        };
        let (whole, rest) = digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), digits);
        let position = |suffixes: &[&str]| {
            (0..)
                .zip(suffixes)
                .find(|(_, it)| **it == suffix)
                .map(|(at, _)| at)
        };
        let (format, tens, kibis) = match (position(&DECIMAL), position(&BINARY)) {
            (Some(at), _) => (Format::Decimal, at * 3 - 9, 0),
            (_, Some(at)) => (Format::Binary, 0, at),
            _ => (
                Format::Exponent,
                suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(),
                0,
            ),
        };
        let whole = Some(whole.trim_start_matches('0'))
            .filter(|it| !it.is_empty())
            .unwrap_or("0");
        // Further digits are below what is kept.
        let fraction = &fraction[..fraction.len().min(20)];
        let all = format!("{whole}{fraction}");
        let scale: i64 = tens - fraction.len() as i64;
        let count = all.parse().unwrap_or(i128::MAX);

        let mut nanos = shifted(count.saturating_mul(1 << (10 * kibis)), scale + 9);
        let is_kept = if format == Format::Binary {
            nanos = nanos.min(i128::from(i64::MAX) * ONE);
            fraction.is_empty() && whole.len() as i64 + kibis * 3 < 15 && count % 8 != 0
        } else {
            all.len() <= 18
                && scale >= -9
                && scale % 3 == 0
                && !all.ends_with("000")
                && !all.starts_with('0')
        };
        Some(Self {
            nanos: if text.starts_with('-') { -nanos } else { nanos },
            format,
            as_sent: is_kept.then_some(text),
        })
    }

    pub fn is_whole(self) -> bool {
        self.nanos % ONE == 0
    }

    /// Away from zero, to a thousandth. `None` if that changes nothing.
    pub fn rounded_up(self) -> Option<Self> {
        let rest = self.nanos % MILLI;
        (rest != 0).then(|| Self {
            nanos: (self.nanos - rest).saturating_add(MILLI * rest.signum()),
            as_sent: None,
            ..self
        })
    }
}

/// Whether two decoded values are equal, with amounts of resources compared by size.
pub(super) fn is_same(one: &Value, other: &Value) -> bool {
    fn compare(one: &Value, other: &Value, are_amounts: bool) -> bool {
        match (one, other) {
            (Value::Object(one), Value::Object(other)) => {
                one.len() == other.len()
                    && one.iter().all(|(name, one)| {
                        let names = ["limits", "requests", "sizeLimit", "divisor"];
                        let are_amounts = are_amounts || names.contains(&name.as_str());
                        let other = other.get(name);
                        other.is_some_and(|other| compare(one, other, are_amounts))
                    })
            }
            (Value::Array(one), Value::Array(other)) => {
                one.len() == other.len()
                    && std::iter::zip(one, other).all(|(one, other)| compare(one, other, false))
            }
            (Value::String(one), Value::String(other)) if are_amounts && one != other => {
                let amounts = Quantity::parse(one).zip(Quantity::parse(other));
                amounts.is_some_and(|(one, other)| one.nanos == other.nanos)
            }
            _ => one == other,
        }
    }
    compare(one, other, false)
}

/// `count` times a power of ten, rounded up.
fn shifted(count: i128, tens: i64) -> i128 {
    let power = 10_i128.saturating_pow(tens.unsigned_abs().min(40) as u32);
    match tens {
        0.. => count.saturating_mul(power),
        _ => count / power + i128::from(count % power != 0),
    }
}

impl fmt::Display for Quantity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let divided = |mut count: i128, base: i128, most: usize| {
            let mut steps = 0;
            while count % base == 0 && steps < most {
                (count, steps) = (count / base, steps + 1);
            }
            (count, steps)
        };
        match (self.as_sent, self.format) {
            (Some(text), _) => f.write_str(text),
            _ if self.nanos == 0 => f.write_str("0"),
            (_, Format::Binary) if self.is_whole() && self.nanos.abs() >= 1024 * ONE => {
                let (count, steps) = divided(self.nanos / ONE, 1024, BINARY.len() - 1);
                write!(f, "{count}{}", BINARY[steps])
            }
            (_, Format::Exponent) => match divided(self.nanos, 1000, usize::MAX) {
                (count, 3) => write!(f, "{count}"),
                (count, steps) => write!(f, "{count}e{}", steps as i64 * 3 - 9),
            },
            _ => {
                let (count, steps) = divided(self.nanos, 1000, DECIMAL.len() - 1);
                write!(f, "{count}{}", DECIMAL[steps])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantity_takes_the_servers_form() {
        let changed = "1000m:1 0.5:500m 1.5:1500m 1000M:1G 1000:1k 1024Mi:1Gi 1.5Gi:1536Mi 0.1Gi:107374182400m \
                       0Mi:0 0.5Ki:512 1e4:10e3 1e1:10 -0.5:-500m 1e-12:1e-9 99Ei:9223372036854775807";
        let kept = "1024 1000Mi 1e3 12e6 +1 01 100u 1.234"
            .split(' ')
            .map(|text| (text, text));
        for (sent, stored) in changed
            .split_whitespace()
            .filter_map(|pair| pair.split_once(':'))
            .chain(kept)
        {
            assert_eq!(Quantity::parse(sent).unwrap().to_string(), stored, "{sent}");
        }
        assert_eq!(
            Quantity::parse("100u")
                .unwrap()
                .rounded_up()
                .unwrap()
                .to_string(),
            "1m"
        );
        for bad in ["", "1GB", "1gi", "1 Gi", "1.2.3", "1e", "1e99999999999"] {
            assert!(Quantity::parse(bad).is_none(), "{bad}");
        }
    }
}
