//! A value that knows its path, and on which a rule reports a fault.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use serde_json::Value;

use super::decode::is_zero;
use crate::testing::failure::Cause;
use crate::testing::json;

/// An absent field is `null`, and passes every check that does not say otherwise.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub value: &'a Value,
    /// The last step of its path.
    step: Option<usize>,
    report: &'a Report<'a>,
}

#[derive(Default)]
struct Report<'a> {
    /// Each step, after the index of the one before it. A path is spelled only for a fault.
    steps: RefCell<Vec<(Option<usize>, Step<'a>)>>,
    causes: RefCell<Vec<Cause>>,
    is_create: bool,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Fields(&'a str),
    Key(&'a str),
    Index(usize),
}

impl<'a> Field<'a> {
    /// The faults that `rule` finds in an object.
    pub fn check(object: &Value, is_create: bool, rule: impl FnOnce(Field<'_>)) -> Vec<Cause> {
        let report = Report {
            is_create,
            ..Report::default()
        };
        rule(Field {
            value: object,
            step: None,
            report: &report,
        });
        report.causes.take()
    }

    /// Checks a value that the server makes up, as if it stood here.
    pub fn check_instead(self, value: &Value, rule: impl FnOnce(Field<'_>)) {
        let path = self.to_string();
        let report = Report {
            is_create: self.is_create(),
            ..Report::default()
        };
        let root = Field {
            value,
            step: None,
            report: &report,
        };
        rule(root.step(Step::Fields(&path), value));
        self.report(report.causes.take());
    }

    /// The server holds only new objects to some of its later rules.
    pub fn is_create(self) -> bool {
        self.report.is_create
    }

    fn step(self, step: Step<'a>, value: &'a Value) -> Self {
        let mut steps = self.report.steps.borrow_mut();
        steps.push((self.step, step));
        Self {
            value,
            step: Some(steps.len() - 1),
            ..self
        }
    }

    /// A field, or several with dots between them.
    pub fn get(self, path: &'a str) -> Self {
        self.step(Step::Fields(path), at(self.value, path))
    }

    /// The same if it is there. Most fields are not, and this spends nothing on those.
    pub fn find(self, path: &'a str) -> Option<Self> {
        let value = at(self.value, path);
        (!value.is_null()).then(|| self.step(Step::Fields(path), value))
    }

    pub fn key(self, key: &'a str) -> Self {
        self.step(Step::Key(key), &self.value[key])
    }

    pub fn index(self, index: usize) -> Self {
        self.step(Step::Index(index), &self.value[index])
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        (0..self.len()).map(move |index| self.index(index))
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        json::entries(self.value).map(move |(key, _)| (key.as_str(), self.key(key)))
    }

    /// Another value at this path. The server names many faults by a path that is not theirs.
    pub fn holding(self, value: &'a Value) -> Self {
        Self { value, ..self }
    }

    /// This value at a path from the root.
    pub fn named(self, path: &'a str) -> Self {
        Self { step: None, ..self }.step(Step::Fields(path), self.value)
    }

    pub fn text(self) -> &'a str {
        json::text(self.value)
    }

    pub fn int(self) -> Option<i64> {
        self.value.as_i64()
    }

    /// 0 if absent.
    pub fn count(self) -> i64 {
        self.int().unwrap_or(0)
    }

    pub fn len(self) -> usize {
        json::items(self.value).len()
    }

    pub fn is_set(self) -> bool {
        !self.value.is_null()
    }

    pub fn is_true(self) -> bool {
        *self.value == true
    }

    pub fn is(self, text: &str) -> bool {
        self.text() == text
    }

    /// Whether it is absent, a zero or an empty list.
    pub fn is_blank(self) -> bool {
        !self.is_set() || is_zero(self.value) || self.value.as_array().is_some_and(Vec::is_empty)
    }

    pub fn filled(self) -> Option<Self> {
        (!self.is_blank()).then_some(self)
    }

    pub fn report(self, causes: impl IntoIterator<Item = Cause>) {
        self.report.causes.borrow_mut().extend(causes);
    }

    /// Runs a rule, and says whether it found no fault.
    pub fn passes(self, rule: impl FnOnce(Self)) -> bool {
        let count = || self.report.causes.borrow().len();
        let before = count();
        rule(self);
        count() == before
    }

    pub fn invalid(self, why: impl Display) {
        self.report([Cause::invalid(self, self.value, why)]);
    }

    pub fn invalid_if(self, is_invalid: bool, why: impl Display) {
        if is_invalid {
            self.invalid(why);
        }
    }

    pub fn forbidden(self, why: impl Display) {
        self.report([Cause::forbidden(self, why)]);
    }

    pub fn forbidden_if(self, is_forbidden: bool, why: impl Display) {
        if is_forbidden {
            self.forbidden(why);
        }
    }

    pub fn missing(self, hint: impl Display) {
        let message = format!("Required value: {hint}");
        self.report([Cause::new("FieldValueRequired", self, message)]);
    }

    pub fn missing_if(self, is_missing: bool, hint: impl Display) {
        if is_missing {
            self.missing(hint);
        }
    }

    /// It must not be blank. Gives it back for further checks if it is not.
    pub fn required(self) -> Option<Self> {
        if self.is_blank() {
            self.report([Cause::required(self)]);
        }
        self.filled()
    }

    pub fn not_found(self) {
        let message = format!("Not found: {}", self.value);
        self.report([Cause::new("FieldValueNotFound", self, message)]);
    }

    pub fn duplicate(self) {
        let message = format!("Duplicate value: {}", self.value);
        self.report([Cause::new("FieldValueDuplicate", self, message)]);
    }

    pub fn unique(self, seen: &mut HashSet<&'a str>) {
        if !seen.insert(self.text()) {
            self.duplicate();
        }
    }

    pub fn unsupported(self, supported: &[&str]) {
        self.report([Cause::unsupported(self, self.value, supported)]);
    }

    pub fn one_of(self, supported: &[&str]) {
        if self.is_set() && !supported.contains(&self.text()) {
            self.unsupported(supported);
        }
    }

    pub fn required_one_of(self, supported: &[&str]) {
        if let Some(field) = self.required() {
            field.one_of(supported);
        }
    }

    pub fn at_least(self, least: i64) {
        self.invalid_if(
            self.int().is_some_and(|number| number < least),
            format_args!("must be greater than or equal to {least}"),
        );
    }

    pub fn within(self, range: RangeInclusive<i64>) {
        let (least, most) = (range.start(), range.end());
        self.invalid_if(
            self.int().is_some_and(|number| !range.contains(&number)),
            format_args!("must be between {least} and {most}, inclusive"),
        );
    }

    /// None of these fields is below zero.
    pub fn not_negative(self, paths: &[&'a str]) {
        let found = paths.iter().filter_map(|path| self.find(path));
        found.for_each(|number| number.at_least(0));
    }

    /// Each of these fields is as it is in `old`.
    pub fn immutable(self, old: &Value, paths: &[&'a str]) {
        for path in paths {
            let field = self.get(path);
            field.invalid_if(field.value != at(old, path), "field is immutable");
        }
    }

    /// The first of these fields that is set. The others are refused.
    pub fn first_of(self, names: &[&'a str], what: &str) -> Option<(&'a str, Self)> {
        let mut set = names
            .iter()
            .filter_map(|name| Some((*name, self.find(name)?)));
        let first = set.next();
        for (_, other) in set {
            other.forbidden(format_args!("may not specify more than 1 {what}"));
        }
        first
    }
}

pub(super) fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, name| &value[name])
}

impl Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(index) = self.step else {
            return Ok(());
        };
        let (before, step) = self.report.steps.borrow()[index];
        let parent = Self {
            step: before,
            ..*self
        };
        match step {
            Step::Fields(path) if before.is_none() => f.write_str(path),
            Step::Fields(path) => write!(f, "{parent}.{path}"),
            Step::Key(key) => write!(f, "{parent}[{key}]"),
            Step::Index(index) => write!(f, "{parent}[{index}]"),
        }
    }
}
