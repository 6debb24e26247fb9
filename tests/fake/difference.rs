//! Says where two answers to one request differ.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;

use crate::wire::Step;

/// A request, with the HTTP status and the comparable answer of each server.
pub struct Difference {
    pub step: Step,
    pub real: (u16, Value),
    pub fake: (u16, Value),
}

/// One place in which the answers differ.
pub struct Mismatch {
    /// A path in the object, or a cause that only one server gave.
    pub place: String,
    /// What each server has there, unless the place says it.
    pub values: String,
}

impl Difference {
    pub fn mismatches(&self) -> Vec<Mismatch> {
        let ((real_code, real), (fake_code, fake)) = (&self.real, &self.fake);
        let mut mismatches = Vec::new();
        if *real_code < 300 && *fake_code < 300 {
            compare("", Some(real), Some(fake), &mut mismatches);
        } else {
            for (server, one, other) in [("real", real, fake), ("fake", fake, real)] {
                let (one, other) = (causes(one), causes(other));
                mismatches.extend(one.difference(&other).map(|cause| Mismatch {
                    place: format!("only {server}: {cause}"),
                    values: String::new(),
                }));
            }
        }
        if mismatches.is_empty() {
            let error = |code, json: &Value| {
                if code < 300 {
                    String::new()
                } else {
                    json.to_string()
                }
            };
            mismatches.push(Mismatch {
                place: format!("status {real_code}, not {fake_code}"),
                values: format!(
                    "real {} fake {}",
                    error(*real_code, real),
                    error(*fake_code, fake)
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
            self.step, self.real.0, self.fake.0
        )?;
        for Mismatch { place, values } in self.mismatches() {
            write!(f, "\n  {place}  {values}")?;
        }
        Ok(())
    }
}

fn causes(answer: &Value) -> BTreeSet<&str> {
    let causes = answer["causes"].as_array().into_iter().flatten();
    causes.filter_map(Value::as_str).collect()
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
