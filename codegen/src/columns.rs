//! Which printer columns show readiness. The derive and the generator share this rule.

const NAMES: [&str; 6] = [
    "Ready",
    "Status",
    "Phase",
    "State",
    "Available",
    "Programmed",
];

/// Whether a printer column shows readiness.
///
/// A status subresource, or a column of another name, is no such sign: many kinds have those and
/// never get a status.
pub fn shows_readiness(name: &str, json_path: &str) -> bool {
    let reads_status = json_path
        .strip_prefix(".status")
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
    reads_status && NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_readiness_column_has_a_known_name_and_reads_the_status() {
        for (name, json_path, expected) in [
            (
                "Ready",
                ".status.conditions[?(@.type=='Ready')].status",
                true,
            ),
            ("STATUS", ".status", true),
            ("phase", ".status.phase", true),
            ("State", ".status['state']", true),
            ("Available", ".status.availableReplicas", true),
            ("Programmed", ".status.programmed", true),
            ("Host", ".status.host", false),
            ("Ready Since", ".status.since", false),
            ("State", ".spec.state", false),
            ("Status", ".spec.status", false),
            ("Status", ".statusText", false),
            ("Ready", "", false),
        ] {
            assert_eq!(
                shows_readiness(name, json_path),
                expected,
                "{name} {json_path}"
            );
        }
    }
}
