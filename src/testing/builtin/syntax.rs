//! The forms of names, ports, addresses and selectors, which many kinds share.

use std::net::IpAddr;

use serde_json::Value;

use super::field::Field;
use super::quantity::Quantity;
use crate::schema::names::is_label_value;
use crate::testing::failure::Cause;
use crate::testing::json::{entries, items, text};
use crate::testing::metadata::{self, NameRule, is_qualified_name};

pub(super) const PROTOCOLS: &[&str] = &["SCTP", "TCP", "UDP"];

impl<'a> Field<'a> {
    pub fn name(self, rule: NameRule) {
        if let Some(name) = self.value.as_str() {
            self.name_in(rule, name);
        }
    }

    fn name_in(self, rule: NameRule, part: &str) {
        if let Some(why) = rule.violation(part) {
            self.invalid(why);
        }
    }

    pub fn dns_label(self) {
        self.name(NameRule::Label);
    }

    pub fn subdomain(self) {
        self.name(NameRule::Subdomain);
    }

    /// For a field that may hold more than a subdomain. `part` is what is left without that.
    pub fn subdomain_in(self, part: &str) {
        self.name_in(NameRule::Subdomain, part);
    }

    pub fn qualified_name(self) {
        self.invalid_if(
            self.is_set() && !is_qualified_name(self.text()),
            "must be a name such as 'my-name' or 'example.com/MyName'",
        );
    }

    pub fn label_value(self) {
        self.invalid_if(!is_label_value(self.text()), "must be a valid label value");
    }

    pub fn labels(self) {
        self.report(metadata::validate_labels(self.value, self));
    }

    pub fn annotations(self) {
        self.report(metadata::validate_annotations(self.value, self));
    }

    /// A key of a ConfigMap or a Secret. The value is never shown.
    pub fn data_key(self, key: &str) {
        let is_allowed = |char: char| char.is_ascii_alphanumeric() || "-._".contains(char);
        let is_valid = (1..=253).contains(&key.len())
            && key.chars().all(is_allowed)
            && key != "."
            && !key.starts_with("..");
        if !is_valid {
            let why = "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";
            self.report([Cause::invalid(self, key, why)]);
        }
    }

    pub fn port(self) {
        self.within(1..=65535);
    }

    pub fn port_name(self) {
        let name = self.text();
        if name.len() > 15 {
            self.invalid("must be no more than 15 characters");
        } else if !name.contains(|char: char| char.is_ascii_lowercase()) {
            self.invalid("must contain at least one letter (a-z)");
        } else if name.contains("--") {
            self.invalid("must not contain consecutive hyphens");
        } else {
            self.dns_label();
        }
    }

    pub fn port_or_name(self) {
        match self.value {
            Value::String(_) => self.port_name(),
            _ => self.port(),
        }
    }

    pub fn ip(self) {
        self.invalid_if(
            self.is_set() && parse_ip(self.text()).is_none(),
            "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)",
        );
    }

    pub fn cidr(self) -> Option<Cidr> {
        let cidr = Cidr::parse(self.text().trim());
        self.invalid_if(
            cidr.is_none(),
            "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)",
        );
        cidr
    }

    /// A path that cannot leave its folder.
    pub fn relative_path(self) {
        self.invalid_if(self.text().starts_with('/'), "must be a relative path");
        self.no_backsteps();
    }

    pub fn no_backsteps(self) {
        let mut parts = self.text().split('/');
        self.invalid_if(parts.any(|part| part == ".."), "must not contain '..'");
    }

    pub fn quantity(self) -> Option<Quantity<'a>> {
        Quantity::parse(self.text())
    }

    /// In billionths, and 0 if absent.
    pub fn amount(self) -> i128 {
        self.quantity().map_or(0, |quantity| quantity.nanos)
    }

    /// A count or a percentage, neither of them negative.
    pub fn count_or_percent(self) {
        self.at_least(0);
        self.invalid_if(
            self.value.is_string() && self.percent().is_none(),
            "a valid percent string must be a numeric string followed by an ending '%'",
        );
    }

    /// The same, but no more than all.
    pub fn share(self) {
        self.count_or_percent();
        let is_over = self.percent().is_some_and(|percent| percent > 100);
        self.invalid_if(is_over, "must not be greater than 100%");
    }

    /// Whether a count or a percentage is 0. A text that is neither counts as its number, or as 0.
    pub fn is_none_at_all(self) -> bool {
        let spelled = self.percent().or_else(|| self.text().parse().ok());
        spelled.unwrap_or(self.count()) == 0
    }

    fn percent(self) -> Option<i64> {
        let digits = self.text().strip_suffix('%')?;
        let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
        digits.parse().ok().filter(|_| is_plain)
    }

    pub fn label_selector(self) {
        self.get("matchLabels").labels();
        for requirement in self.get("matchExpressions").items() {
            requirement.requirement(false);
        }
    }

    /// A term of a selector. Only one for nodes can compare numbers.
    pub fn requirement(self, compares: bool) {
        let (operator, values) = (self.get("operator"), self.get("values"));
        match operator.text() {
            "In" | "NotIn" => values.missing_if(
                values.is_blank(),
                "must be specified when `operator` is 'In' or 'NotIn'",
            ),
            "Exists" | "DoesNotExist" => values.forbidden_if(
                !values.is_blank(),
                "may not be specified when `operator` is 'Exists' or 'DoesNotExist'",
            ),
            "Gt" | "Lt" if compares => values.missing_if(
                values.len() != 1,
                "must be specified single value when `operator` is 'Lt' or 'Gt'",
            ),
            _ => operator.invalid("not a valid selector operator"),
        }
        self.get("key").qualified_name();
        if !compares {
            values.items().for_each(Field::label_value);
        }
    }

    /// A list of `metav1.Condition`.
    pub fn conditions(self) {
        let mut types = Default::default();
        for condition in self.items() {
            let type_ = condition.get("type");
            type_.unique(&mut types);
            type_.qualified_name();
            condition
                .get("status")
                .one_of(&["False", "True", "Unknown"]);
            condition.not_negative(&["observedGeneration"]);
            condition.get("lastTransitionTime").required();
            if let Some(reason) = condition.get("reason").required() {
                let is_allowed = |char: char| char.is_ascii_alphanumeric() || "_,:".contains(char);
                let text = reason.text();
                let is_valid = text.starts_with(|char: char| char.is_ascii_alphabetic())
                    && text.chars().all(is_allowed);
                reason.invalid_if(!is_valid, "must be one word, such as 'MyReason'");
            }
        }
    }
}

/// Whether a valid `LabelSelector` selects these labels. An absent one selects nothing.
pub(super) fn selects(selector: &Value, labels: &Value) -> bool {
    let holds = |requirement: &Value| {
        let value = labels.get(text(&requirement["key"]));
        let is_listed = value.is_some_and(|value| items(&requirement["values"]).contains(value));
        match text(&requirement["operator"]) {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            _ => value.is_none(),
        }
    };
    !selector.is_null()
        && entries(&selector["matchLabels"]).all(|(key, value)| labels.get(key) == Some(value))
        && items(&selector["matchExpressions"]).iter().all(holds)
}

/// The server's older fields allow leading zeros, which Rust does not.
pub(super) fn parse_ip(text: &str) -> Option<IpAddr> {
    let with_zeros = || {
        let parts = text.split('.').map(|part| part.parse().ok());
        let octets: [u8; 4] = parts.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(octets.into())
    };
    text.parse().ok().or_else(with_zeros)
}

#[derive(Clone, Copy)]
pub(super) struct Cidr {
    /// An IPv4 address has the highest bits.
    bits: u128,
    length: u32,
}

impl Cidr {
    fn parse(text: &str) -> Option<Self> {
        let (address, length) = text.split_once('/')?;
        let (bits, width) = match parse_ip(address)? {
            IpAddr::V4(address) => (u128::from(address.to_bits()) << 96, 32),
            IpAddr::V6(address) => (address.to_bits(), 128),
        };
        let length = length.parse().ok().filter(|length| *length <= width)?;
        Some(Self { bits, length })
    }

    pub fn strictly_contains(self, other: Self) -> bool {
        self.length < other.length && (self.bits ^ other.bits).leading_zeros() >= self.length
    }
}
