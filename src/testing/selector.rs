//! Which objects a list or a watch is about.

use std::borrow::Cow;

use super::Request;
use super::catalog::{Resource, SelectableField};
use super::failure::{Failure, Result};
use super::json;
use super::metadata::is_qualified_name;
use super::object::Object;
use crate::schema::names::is_label_value;

pub(super) struct Selector {
    /// `""` for all.
    namespace: String,
    requirements: Vec<Requirement>,
}

enum Requirement {
    Label(String, Test),
    Field(SelectableField, Test),
}

enum Test {
    In(Vec<String>),
    NotIn(Vec<String>),
    Exists,
    Absent,
    Above(i64),
    Below(i64),
}

impl Selector {
    pub fn of(request: &Request, resource: &Resource, namespace: &str) -> Result<Self> {
        let mut requirements = Vec::new();
        let labels = request.parameter("labelSelector").unwrap_or_default();
        for term in split_labels(&labels) {
            requirements.push(parse_label(term.trim()).ok_or_else(|| {
                Failure::bad_request(format_args!("unable to parse requirement: {term:?}"))
            })?);
        }
        let fields = request.parameter("fieldSelector").unwrap_or_default();
        if fields.contains('\\') {
            return Err(Failure::not_modelled("an escape in a field selector"));
        }
        for term in fields.split(',').filter(|term| !term.is_empty()) {
            let (field, test) = parse_comparison(term).ok_or_else(|| {
                Failure::bad_request(format_args!(
                    "invalid selector: '{fields}'; can't understand '{term}'"
                ))
            })?;
            requirements.push(Requirement::Field(resource.selectable_field(field)?, test));
        }
        Ok(Self {
            namespace: namespace.to_owned(),
            requirements,
        })
    }

    /// Whether it takes all the objects of its namespace.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    /// A stored object as `resource` reads it, if it is selected.
    pub fn select<'a>(
        &self,
        resource: &Resource,
        stored: &'a Object,
    ) -> Result<Option<Cow<'a, Object>>> {
        if !self.namespace.is_empty() && self.namespace != stored.namespace() {
            return Ok(None);
        }
        let object = resource.read(stored)?;
        Ok(self.matches(&object).then_some(object))
    }

    fn matches(&self, object: &Object) -> bool {
        self.requirements
            .iter()
            .all(|requirement| match requirement {
                Requirement::Label(key, test) => {
                    test.passes(object.meta("labels").get(key).map(json::text))
                }
                Requirement::Field(field, test) => test.passes(Some(&field.read(&object.content))),
            })
    }
}

impl Test {
    fn passes(&self, value: Option<&str>) -> bool {
        let is_among =
            |values: &[String]| values.iter().any(|listed| Some(listed.as_str()) == value);
        let number = || value?.parse::<i64>().ok();
        match self {
            Self::In(values) => is_among(values),
            Self::NotIn(values) => !is_among(values),
            Self::Exists => value.is_some(),
            Self::Absent => value.is_none(),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

/// Splits at the commas that are outside parentheses.
fn split_labels(selector: &str) -> Vec<&str> {
    if selector.trim().is_empty() {
        return Vec::new();
    }
    let mut terms = Vec::new();
    let mut start = 0;
    for (at, _) in selector.match_indices(',') {
        let term = &selector[start..at];
        if term.contains('(') == term.contains(')') {
            terms.push(term);
            start = at + 1;
        }
    }
    terms.push(&selector[start..]);
    terms
}

fn parse_label(term: &str) -> Option<Requirement> {
    let (key, test) = if let Some((head, values)) = term.split_once('(') {
        let values = values.strip_suffix(')')?.split(',');
        let values = values.map(|value| value.trim().to_owned()).collect();
        match head.trim_end().rsplit_once(' ')? {
            (key, "in") => (key, Test::In(values)),
            (key, "notin") => (key, Test::NotIn(values)),
            _ => return None,
        }
    } else if let Some(comparison) = parse_comparison(term) {
        comparison
    } else if let Some((key, bound)) = term.split_once('>') {
        (key, Test::Above(bound.trim().parse().ok()?))
    } else if let Some((key, bound)) = term.split_once('<') {
        (key, Test::Below(bound.trim().parse().ok()?))
    } else if let Some(key) = term.strip_prefix('!') {
        (key, Test::Absent)
    } else {
        (term, Test::Exists)
    };
    if let Test::In(values) | Test::NotIn(values) = &test
        && !values.iter().all(|value| is_label_value(value))
    {
        return None;
    }
    is_qualified_name(key.trim()).then(|| Requirement::Label(key.trim().to_owned(), test))
}

/// Reads `a=b`, `a==b` or `a!=b`.
fn parse_comparison(term: &str) -> Option<(&str, Test)> {
    let (key, value) = term.split_once('=')?;
    let only = |value: &str| vec![value.trim().to_owned()];
    Some(match key.strip_suffix('!') {
        Some(key) => (key.trim(), Test::NotIn(only(value))),
        None => (
            key.trim(),
            Test::In(only(value.strip_prefix('=').unwrap_or(value))),
        ),
    })
}
