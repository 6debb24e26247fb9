//! Whether a refusal says that a field cannot change. No reason code does, so the words must.

use super::Recreate;
use crate::client::error::{ApplyError, InvalidField};
use crate::client::request::{Target, status};
use crate::fields::path::unquote;

/// Kubernetes' own wordings that the general rule does not cover.
const BUILT_IN: [(&str, &str); 2] = [
    ("updates to ", " are forbidden"),
    ("pod updates may not change fields other than", ""),
];
const REFUSALS: [&str; 8] = [
    "cannot",
    "can not",
    "can't",
    "may not",
    "must not",
    "is not allowed to",
    "are not allowed to",
    "can never",
];
const CHANGES: [&str; 7] = [
    "change",
    "be changed",
    "be modified",
    "be updated",
    "be mutated",
    "be altered",
    "be edited",
];
/// After one of these the field can change later, or in some other way.
const CONDITIONS: [&str; 2] = ["while", "until"];

/// Why a new object could avoid a refusal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RecreateCause {
    /// Each cause says that its field cannot change.
    Evidence,
    /// A built-in kind's validation refused the merged object, perhaps because of somebody else's part.
    Validation,
}

pub(crate) fn recreate_cause(
    error: &ApplyError,
    target: &Target<'_>,
    options: &Recreate,
) -> Option<RecreateCause> {
    let status = error.status().filter(|status| status.code < 500)?;
    let says_so = |words: &str| {
        let lowercase = words.to_lowercase();
        options
            .denial_patterns
            .iter()
            .any(|pattern| lowercase.contains(pattern))
            || says_unchangeable(words)
    };
    let causes = match (error, status::denial_text(status)) {
        (ApplyError::Invalid { .. } | ApplyError::Request { .. }, Some(text)) => {
            return says_so(text).then_some(RecreateCause::Evidence);
        }
        (ApplyError::Invalid { causes, .. }, None) if status.code == 422 => causes,
        _ => return None,
    };
    let is_built_in = target.kind.is_built_in();
    let is_evidence = |cause: &InvalidField| match own_words(cause) {
        Some(words) if is_built_in => {
            BUILT_IN
                .iter()
                .any(|(start, middle)| words.starts_with(start) && words.contains(middle))
                || says_unchangeable(words)
        }
        // The checks of a schema name the field, and do not look at the old object.
        Some(words) => !words.contains(" in body ") && says_so(words),
        None => false,
    };
    if causes.iter().all(is_evidence) {
        return Some(RecreateCause::Evidence);
    }
    // A new finalizer on an object that is being deleted.
    let is_terminating = causes
        .iter()
        .all(|cause| cause.field == "metadata.finalizers");
    (is_built_in && !is_terminating).then_some(RecreateCause::Validation)
}

/// A cause's message without the value that it echoes, and without a diff on the lines that follow.
fn own_words(cause: &InvalidField) -> Option<&str> {
    let words = match cause.message.split_once(": ")? {
        ("Forbidden" | "Required value", words) => words,
        ("Invalid value", rest) => after_value(rest).unwrap_or(rest),
        _ => return None,
    };
    words.lines().next()
}

/// What follows `value: `, where the value is JSON or in Go's syntax. `None` if there is no value.
fn after_value(text: &str) -> Option<&str> {
    let mut depth = 0_usize;
    let mut rest = text;
    loop {
        match rest.chars().next()? {
            '"' => {
                rest = unquote(rest).map_or("", |(_, after)| after);
                continue;
            }
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth = depth.saturating_sub(1),
            ':' if depth == 0 => return Some(rest[1..].trim_start()),
            ' ' if depth == 0 => return None,
            _ => {}
        }
        rest = &rest[rest.ceil_char_boundary(1)..];
    }
}

fn says_unchangeable(text: &str) -> bool {
    // A rule with no message is quoted, with the names of its fields.
    if let Some((_, rule)) = text
        .split_once("failed rule: ")
        .or_else(|| text.split_once("failed expression: "))
    {
        return rule.split_whitespace().collect::<String>() == "self==oldSelf";
    }
    let words = unquoted_words(text);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let first =
        (0..words.len()).find(|&at| is_immutable_at(&words, at) || refuses_change(&words[at..]));
    first.is_some_and(|at| !words[at..].iter().any(|word| CONDITIONS.contains(word)))
}

/// The word, and not a field that is called so.
fn is_immutable_at(words: &[&str], at: usize) -> bool {
    let previous = at.checked_sub(1).map(|before| words[before]);
    let is_subject = matches!(
        words.get(at + 1).copied(),
        Some(
            "is" | "must"
                | "should"
                | "may"
                | "can"
                | "cannot"
                | "requires"
                | "needs"
                | "has"
                | "to"
        )
    );
    words[at] == "immutable"
        && !is_subject
        && !matches!(
            previous,
            Some("not" | "be" | "when" | "if" | "unless" | "set")
        )
}

fn refuses_change(words: &[&str]) -> bool {
    let rests = REFUSALS
        .iter()
        .filter_map(|refusal| after_phrase(words, refusal));
    let mut rests = rests.flat_map(|rest| {
        CHANGES
            .iter()
            .filter_map(move |change| after_phrase(rest, change))
    });
    // "cannot be changed to 0" allows other changes.
    rests.any(|rest| !matches!(rest.first(), Some(&("to" | "from"))))
}

fn after_phrase<'a>(words: &'a [&'a str], phrase: &'a str) -> Option<&'a [&'a str]> {
    phrase
        .split(' ')
        .try_fold(words, |words, expected| words.strip_prefix(&[expected]))
}

/// In lowercase. What stands in quotes is a name or a value, and counts as one word with no meaning.
fn unquoted_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let closing = ['"', '\'', '`']
            .contains(&first)
            .then(|| rest[1..].find(first))
            .flatten();
        let end = match (unquote(rest), closing) {
            (Some((_, after)), _) => rest.len() - after.len(),
            (None, Some(closing)) => closing + 2,
            (None, None) => rest.find(char::is_whitespace).unwrap_or(rest.len()),
        };
        let word = if closing.is_some() {
            "?"
        } else {
            rest[..end].trim_matches(|char| ".,;:!()".contains(char))
        };
        words.push(word.to_lowercase());
        rest = rest[end..].trim_start();
    }
    words
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{invalid, refused, target};

    fn of_messages(kind: &str, messages: &[&str], options: &Recreate) -> Option<RecreateCause> {
        let target = target(kind);
        let causes: Vec<_> = messages
            .iter()
            .map(|message| ("FieldValueInvalid", "spec.immutable", *message))
            .collect();
        recreate_cause(&invalid(&target, &causes), &target, options)
    }

    #[test]
    fn each_recorded_refusal_of_a_change_is_evidence() {
        let recorded: serde_json::Value =
            serde_json::from_str(include_str!("../../../tests/data/errors.json")).unwrap();
        let refusals: Vec<_> = recorded
            .as_object()
            .unwrap()
            .iter()
            .filter(|(name, _)| name.starts_with("immutable-"))
            .collect();
        assert!(refusals.len() >= 15);
        for (name, status) in refusals {
            let target = target(if name.contains("-cel") {
                "example.com/v1 Rule"
            } else {
                "v1 Pod"
            });
            let expected = match name.as_str() {
                "immutable-cel-no-message" | "immutable-policy-forbidden" => None,
                "immutable-job-and-invalid" => Some(RecreateCause::Validation),
                _ => Some(RecreateCause::Evidence),
            };
            assert_eq!(
                recreate_cause(
                    &refused(&target, status.clone()),
                    &target,
                    &Recreate::default()
                ),
                expected,
                "{name}"
            );
        }
    }

    #[test]
    fn only_the_servers_own_words_count_for_a_custom_resource() {
        for (message, is_evidence) in [
            (r#"Invalid value: "string": Value is immutable"#, true),
            (r#"Invalid value: "string": Immutable field."#, true),
            (
                "Invalid value: the region can't be changed after creation",
                true,
            ),
            (
                r#"Invalid value: {"a: ":["b"]}: 'id' may not be modified"#,
                true,
            ),
            (
                r#"Invalid value: "string": failed rule: self == oldSelf"#,
                true,
            ),
            (
                r#"Invalid value: "string": failed rule: self == oldSelf || self == ''"#,
                false,
            ),
            (
                r#"Invalid value: "object": failed rule: self.immutable == true"#,
                false,
            ),
            (
                r#"Invalid value: "string": immutable while a backup runs"#,
                false,
            ),
            (
                r#"Invalid value: "string": cannot be changed until it is ready"#,
                false,
            ),
            (
                r#"Invalid value: "string": cannot be changed to a lower one"#,
                false,
            ),
            (
                r#"Invalid value: "x: field is immutable": too short"#,
                false,
            ),
            (
                r#"Invalid value: "string": "is immutable" is no name"#,
                false,
            ),
            (r#"Invalid value: "object": immutable must be true"#, false),
            (
                r#"Invalid value: "object": spec.immutable needs a reason"#,
                false,
            ),
            (
                r#"Invalid value: "x": immutable in body should match 'a'"#,
                false,
            ),
            (
                r#"Unsupported value: "x": supported values: immutable"#,
                false,
            ),
        ] {
            let expected = is_evidence.then_some(RecreateCause::Evidence);
            assert_eq!(
                of_messages("example.com/v1 Rule", &[message], &Recreate::default()),
                expected,
                "{message}"
            );
        }
    }

    #[test]
    fn a_value_that_reads_like_a_denial_is_none() {
        let target = target("example.com/v1 Rule");
        let cause = r#"Invalid value: "ValidatingAdmissionPolicy 'p' denied request: immutable ": too long"#;
        let status = json!({"code": 422, "message": format!(r#"Rule "web" is invalid: spec.a: {cause}"#), "details": {"causes": [{"message": cause}]}});
        assert_eq!(
            recreate_cause(&refused(&target, status), &target, &Recreate::default()),
            None
        );
    }

    #[test]
    fn every_cause_must_be_evidence_and_a_pattern_can_make_it_so() {
        let messages = [
            "Forbidden: field is immutable",
            r#"Invalid value: "frozen": it is Pinned"#,
        ];
        let with = |pattern| Recreate::default().denial_pattern(pattern);
        assert_eq!(
            of_messages("example.com/v1 Rule", &messages, &with("pinned")),
            Some(RecreateCause::Evidence)
        );
        assert_eq!(
            of_messages("example.com/v1 Rule", &messages, &with("frozen")),
            None
        );
        assert_eq!(
            of_messages("v1 Pod", &messages, &Recreate::default()),
            Some(RecreateCause::Validation)
        );
        let target = target("v1 Pod");
        let denial = json!({"code": 400, "message": "admission webhook \"a\" denied the request: immutable until Monday"});
        assert_eq!(
            recreate_cause(&refused(&target, denial), &target, &Recreate::default()),
            None
        );
    }
}
