//! Says where two answers to one request differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

use crate::wire::{Answer, Step};

/// A request, and the answer of each server.
pub struct Difference {
    pub step: Step,
    pub real: Answer,
    pub fake: Answer,
}

/// One place in which the answers differ.
pub struct Mismatch {
    /// A path in the object, or a cause that only one server gave.
    pub place: String,
    /// What each server has there, or the cause's message.
    pub values: String,
}

impl Difference {
    pub fn mismatches(&self) -> Vec<Mismatch> {
        let Self { real, fake, .. } = self;
        let mut mismatches = Vec::new();
        if real.code < 300 && fake.code < 300 {
            compare("", Some(&real.body), Some(&fake.body), &mut mismatches);
        }
        for (server, one, other) in [("real", real, fake), ("fake", fake, real)] {
            let others = causes(other);
            let only = causes(one)
                .into_iter()
                .filter(|(cause, _)| !others.contains_key(cause));
            mismatches.extend(only.map(|(cause, message)| Mismatch {
                place: format!("only {server}: {cause}"),
                values: message,
            }));
        }
        if mismatches.is_empty() {
            mismatches.push(Mismatch {
                place: format!("real {}, fake {}", real.code, fake.code),
                values: format!(
                    "real {} fake {}",
                    real.body["message"], fake.body["message"]
                ),
            });
        }
        mismatches
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\n  real {}, fake {}",
            self.step, self.real.code, self.fake.code
        )?;
        for Mismatch { place, values } in self.mismatches() {
            write!(f, "\n  {place}  {values}")?;
        }
        Ok(())
    }
}

/// The message of each cause, by its reason and field.
fn causes(answer: &Answer) -> BTreeMap<String, String> {
    let text = |json: &Value| json.as_str().unwrap_or_default().to_owned();
    let causes = answer.body["details"]["causes"]
        .as_array()
        .into_iter()
        .flatten();
    causes
        .map(|cause| {
            (
                format!("{} {}", text(&cause["reason"]), text(&cause["field"])),
                text(&cause["message"]),
            )
        })
        .collect()
}

fn compare(path: &str, real: Option<&Value>, fake: Option<&Value>, found: &mut Vec<Mismatch>) {
    match (real, fake) {
        _ if real == fake => {}
        (Some(Value::Object(real)), Some(Value::Object(fake))) => {
            for name in real.keys().chain(fake.keys()).collect::<BTreeSet<_>>() {
                compare(
                    &format!("{path}.{name}"),
                    real.get(name),
                    fake.get(name),
                    found,
                );
            }
        }
        (Some(Value::Array(real)), Some(Value::Array(fake))) if real.len() == fake.len() => {
            for (index, (real, fake)) in real.iter().zip(fake).enumerate() {
                compare(&format!("{path}[{index}]"), Some(real), Some(fake), found);
            }
        }
        _ => {
            let [real, fake] =
                [real, fake].map(|json| json.map_or("absent".to_owned(), Value::to_string));
            found.push(Mismatch {
                place: path.to_owned(),
                values: format!("real {real} fake {fake}"),
            });
        }
    }
}
