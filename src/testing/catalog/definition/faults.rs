//! What is wrong with a CRD. A place becomes text only when something is wrong there.

use serde::Serialize;
use serde_json::Value;

use crate::testing::failure::Cause;
use crate::testing::json::{Place, text};
use crate::testing::metadata::NameRule;

#[derive(Default)]
pub(super) struct Faults(pub Vec<Cause>);

impl Faults {
    pub fn required(&mut self, place: Place<'_>, why: &str) {
        let mut cause = Cause::required(format_args!("{place:#}"));
        if !why.is_empty() {
            cause.message = format!("{}: {why}", cause.message);
        }
        self.0.push(cause);
    }

    pub fn invalid(&mut self, place: Place<'_>, value: impl Serialize, why: &str) {
        self.0
            .push(Cause::invalid(format_args!("{place:#}"), value, why));
    }

    pub fn forbidden(&mut self, place: Place<'_>, why: &str) {
        self.0
            .push(Cause::forbidden(format_args!("{place:#}"), why));
    }

    /// For a string that is not what it must be, which may be that it is missing.
    pub fn wrong(&mut self, place: Place<'_>, value: &Value, why: &str) {
        match text(value) {
            "" => self.required(place, why),
            _ => self.invalid(place, value, why),
        }
    }

    pub fn check_among(&mut self, place: Place<'_>, value: &Value, supported: &[&str]) {
        if !supported.contains(&text(value)) {
            self.0.push(Cause::unsupported(
                format_args!("{place:#}"),
                value,
                supported,
            ));
        }
    }

    /// An RFC 1035 label is one of RFC 1123 that starts with a letter.
    pub fn check_label(&mut self, place: Place<'_>, name: &str) {
        if NameRule::Label.violation(name).is_some()
            || name.starts_with(|c: char| c.is_ascii_digit())
        {
            let why = "must be a lowercase RFC 1035 label of at most 63 characters";
            self.invalid(place, name, why);
        }
    }
}
