//! What many histories came to, with like differences counted together.

use std::collections::BTreeMap;
use std::fmt;

use crate::difference::{Difference, Mismatch};

/// From worst to least bad.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    OnlyFakeRefused,
    OtherObject,
    OnlyServerRefused,
    OtherRefusal,
}

impl Class {
    const ALL: [(Self, &str); 4] = [
        (
            Self::OnlyFakeRefused,
            "the fake refused and the server took",
        ),
        (Self::OtherObject, "both took, with different answers"),
        (
            Self::OnlyServerRefused,
            "the server refused and the fake took",
        ),
        (Self::OtherRefusal, "both refused, for different causes"),
    ];

    fn of(difference: &Difference) -> Self {
        match (difference.real.code < 300, difference.fake.code < 300) {
            (true, false) => Self::OnlyFakeRefused,
            (true, true) => Self::OtherObject,
            (false, true) => Self::OnlyServerRefused,
            (false, false) => Self::OtherRefusal,
        }
    }
}

/// The differences in one place.
struct Group {
    counts_by_kind: BTreeMap<String, usize>,
    example: String,
}

#[derive(Default)]
pub struct Digest {
    /// How often the real server gave each HTTP status.
    pub codes: BTreeMap<u16, usize>,
    requests: BTreeMap<Class, usize>,
    groups: BTreeMap<(Class, String), Group>,
}

impl Digest {
    pub fn add(&mut self, kind: &str, seed: u64, difference: &Difference) {
        let class = Class::of(difference);
        *self.requests.entry(class).or_default() += 1;
        let step = &difference.step;
        for Mismatch { place, values } in difference.mismatches() {
            let group = self
                .groups
                .entry((class, generalize(&place)))
                .or_insert_with(|| Group {
                    counts_by_kind: BTreeMap::new(),
                    example: format!(
                        "seed {seed}, {} {}: {values:.300}",
                        step.method,
                        step.content_type.trim_start_matches("application/")
                    ),
                });
            *group.counts_by_kind.entry(kind.to_owned()).or_default() += 1;
        }
    }

    pub fn has_differences(&self) -> bool {
        !self.requests.is_empty()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "the server's answers by status: {:?}", self.codes)?;
        for (class, title) in Class::ALL {
            let count = self.requests.get(&class).unwrap_or(&0);
            writeln!(f, "== {count} requests that {title}")?;
            for ((_, place), group) in self.groups.iter().filter(|((of, _), _)| *of == class) {
                writeln!(
                    f,
                    "{place} {:?}\n    {}",
                    group.counts_by_kind, group.example
                )?;
            }
        }
        Ok(())
    }
}

/// Drops indexes, and the way to a pod's spec, since one rule holds for them all.
fn generalize(place: &str) -> String {
    let mut general = String::new();
    for character in place.chars() {
        if !(character.is_ascii_digit() && general.ends_with('[')) {
            general.push(character);
        }
    }
    [
        "spec.jobTemplate.",
        "spec.template.",
        "f:spec.f:jobTemplate.",
        "f:spec.f:template.",
    ]
    .iter()
    .fold(general, |place, way| place.replace(way, ""))
}
