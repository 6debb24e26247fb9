//! YAML as Kubernetes reads it: version 1.1, where `yes` is true, `0644` is octal, and a key that is
//! not a string becomes one after it has been read.

use std::fmt::{self, Formatter};

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Budget, DuplicateKeyPolicy, NonFiniteFloatPolicy, Options};

use crate::error::{Error, Result};

/// The same as serde_json's limit. A nested property takes two levels.
const MAX_DEPTH: usize = 128;
const MAX_EXPANDED_EVENTS: usize = 1_000_000;

pub(super) fn too_deep() -> String {
    format!("it is nested deeper than the limit of {MAX_DEPTH} levels")
}

pub(super) fn documents(text: &str) -> Result<Vec<Value>> {
    match serde_saphyr::from_multiple_with_options::<Json>(text, options()) {
        Ok(documents) => Ok(documents
            .into_iter()
            .map(|Json(document)| document)
            .collect()),
        Err(error) => Err(explain(text, &error)),
    }
}

fn options() -> Options {
    // The limit on a file's size bounds all that these count.
    let mut budget = Budget::default();
    budget.max_events = usize::MAX;
    budget.max_nodes = usize::MAX;
    budget.max_documents = usize::MAX;
    budget.max_merge_keys = usize::MAX;
    budget.enforce_alias_anchor_ratio = false;
    budget.max_aliases = MAX_EXPANDED_EVENTS;
    budget.max_anchors = MAX_EXPANDED_EVENTS;
    budget.max_depth = MAX_DEPTH;

    let mut options = Options::default();
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = MAX_EXPANDED_EVENTS;
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    // Without this, a key such as `on` stays a string.
    options.no_schema = true;
    options.legacy_octal_numbers = true;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.with_snippet = false;
    options
}

fn explain(text: &str, error: &serde_saphyr::Error) -> Error {
    let line = error
        .location()
        .map_or(0, |location| location.line() as usize);
    // Descriptions quote templates too, so only look where the parser stumbled.
    let mut near = text.lines().zip(1..).skip(line.saturating_sub(3)).take(4);
    if let Some((_, line)) = near.find(|(text, _)| text.contains("{{")) {
        return Error::at(format_args!("line {line}"), super::definition::HELM_HINT);
    }
    match broken_limit(error) {
        Some(limit) => Error::at(format_args!("line {line}"), limit),
        None => Error::at("invalid YAML", error),
    }
}

fn broken_limit(error: &serde_saphyr::Error) -> Option<String> {
    use BudgetBreach::{
        Aliases, Anchors, Depth, RecordedAnchorBytes, RecordedAnchorEvents, ScalarBytes,
    };
    use serde_saphyr::Error::{AliasError, AliasReplayLimitExceeded, Budget};
    match error {
        AliasError { error, .. } => broken_limit(error),
        Budget {
            breach: Depth { .. },
            ..
        } => Some(too_deep()),
        AliasReplayLimitExceeded { .. }
        | Budget {
            breach: Aliases { .. } | Anchors { .. } | RecordedAnchorEvents { .. },
            ..
        } => Some(format!(
            "its anchors and aliases expand past the limit of {MAX_EXPANDED_EVENTS} nodes"
        )),
        Budget {
            breach: RecordedAnchorBytes { .. } | ScalarBytes { .. },
            ..
        } => Some("its anchors and aliases expand past the limit of 64 MiB".to_owned()),
        _ => None,
    }
}

struct Json(Value);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor).map(Self)
    }
}

struct JsonVisitor;

macro_rules! visit_scalars {
    ($($method:ident($scalar:ty))*) => {$(
        fn $method<E>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_scalars!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));

    fn visit_i128<E>(self, number: i128) -> Result<Value, E> {
        Ok((number as f64).into())
    }

    fn visit_u128<E>(self, number: u128) -> Result<Value, E> {
        Ok((number as f64).into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose())
            .map(|item| item.map(|Json(item)| item))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(Json(key)) = access.next_key()? {
            let key = match key {
                Value::String(key) => key,
                Value::Bool(key) => key.to_string(),
                Value::Number(key) => key
                    .as_f64()
                    .filter(|_| key.is_f64())
                    .map_or_else(|| key.to_string(), |key| key.to_string()),
                _ => {
                    return Err(de::Error::custom(
                        "a key must be a string, a number or a boolean",
                    ));
                }
            };
            map.insert(key, access.next_value::<Json>()?.0);
        }
        Ok(map.into())
    }
}
