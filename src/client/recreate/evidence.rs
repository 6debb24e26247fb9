//! Whether a refusal shows that an object cannot be changed in place.
//!
//! Kubernetes' own validation of a built-in kind does, whatever it says. Anybody else may refuse only
//! for now, so each of their causes must have a fixed form or match a pattern of the caller's.

use kube::core::response::StatusCause;
use serde_json::Value;

use super::{Recreate, causes};
use crate::client::error::ApplyError;
use crate::client::request::{Target, status};

const MAX_SUBJECT_WORDS: usize = 3;
const PREDICATES: [&[&str]; 3] = [
    &["is", "immutable"],
    &["are", "immutable"],
    &["cannot", "be", "changed"],
];
const ENDINGS: [&[&str]; 3] = [&[], &["after", "creation"], &["once", "set"]];
/// A value with one of these in it can turn another message into a fixed form.
const DECIDING_WORDS: [&str; 3] = ["immutable", "changed", "oldself"];

/// A refusal that a new object might avoid.
pub(super) enum Refusal {
    /// By Kubernetes' own validation of a built-in kind.
    Validation,
    /// By a CRD's rules, a webhook or a policy, with the words of each cause in lowercase.
    Denial(Vec<String>),
}

impl Refusal {
    /// `None` for an error that has nothing to do with what can change.
    pub fn of(error: &ApplyError, target: &Target<'_>) -> Option<Self> {
        if !matches!(
            error,
            ApplyError::Invalid { .. } | ApplyError::Request { .. }
        ) {
            return None;
        }
        let status = error
            .withheld_status()
            .or(error.status())
            .filter(|status| status.code < 500)?;
        let listed = status
            .details
            .as_ref()
            .map_or(&[][..], |details| &details.causes);
        let words = match status::denial_text(status) {
            Some(text) => denial_words(&status.message, text, listed),
            None if status.code != 422 || !is_of_validation(listed) => return None,
            None if target.kind.is_built_in() => return Some(Self::Validation),
            None => listed.iter().map(rule_words).collect::<Option<_>>()?,
        };
        Some(Self::Denial(
            words.into_iter().map(str::to_lowercase).collect(),
        ))
    }

    /// `objects` are the body and the live object, whose values a message may echo.
    pub fn shows_immutability(&self, options: &Recreate, objects: [&Value; 2]) -> bool {
        let Self::Denial(causes) = self else {
            return true;
        };
        let counts = |words: &String| {
            let mut patterns = options.denial_patterns.iter();
            patterns.any(|pattern| words.contains(pattern))
                || (has_fixed_form(words) && !objects.iter().any(|object| is_echoed(object, words)))
        };
        !causes.is_empty() && causes.iter().all(counts)
    }
}

fn is_of_validation(causes: &[StatusCause]) -> bool {
    // Admission names neither.
    let is_field_error = |cause: &StatusCause| !cause.field.is_empty() || !cause.reason.is_empty();
    // A new finalizer on an object that is being deleted.
    let is_terminating = causes
        .iter()
        .all(|cause| cause.field == "metadata.finalizers");
    causes.iter().all(is_field_error) && !is_terminating
}

/// `None` for a check of the schema, which does not look at the old object.
fn rule_words(cause: &StatusCause) -> Option<&str> {
    causes::own_words(&cause.message).filter(|words| !words.contains(" in body "))
}

/// `text` is what follows the name of the policy or the webhook in `message`.
fn denial_words<'a>(message: &'a str, text: &'a str, listed: &'a [StatusCause]) -> Vec<&'a str> {
    let of_webhook = message.strip_prefix("admission webhook \"");
    let Some((_, text)) = of_webhook.and_then(|rest| rest.split_once("\" denied the request"))
    else {
        // The server reports one cause of one policy.
        return vec![text.trim_start_matches([':', ' '])];
    };
    // A webhook fills in both as it likes, so either can have a cause that the other lacks.
    let mut words = causes::of_webhook(text.strip_prefix(':').unwrap_or_default());
    for cause in listed {
        match causes::of_webhook(&cause.message) {
            none if none.is_empty() => words.push(""),
            more => words.extend(more),
        }
    }
    words
}

fn has_fixed_form(text: &str) -> bool {
    // A rule with no message is quoted.
    if let Some(rule) = text.strip_prefix("failed rule: ") {
        return rule.split_whitespace().collect::<String>() == "self==oldself";
    }
    let text = text.trim_end();
    let words: Vec<_> = text
        .strip_suffix('.')
        .unwrap_or(text)
        .split_whitespace()
        .collect();
    let statements = ENDINGS
        .iter()
        .filter_map(|&ending| words.strip_suffix(ending));
    let mut subjects = statements.flat_map(|words| {
        PREDICATES
            .iter()
            .filter_map(move |&predicate| words.strip_suffix(predicate))
    });
    !text.contains('\n') && subjects.any(is_subject)
}

/// Punctuation would end a clause. Only the first word, which can be a field's path, may have a colon.
fn is_subject(words: &[&str]) -> bool {
    words.len() <= MAX_SUBJECT_WORDS
        && !words
            .iter()
            .any(|word| word.ends_with([',', ';', '.', '!', '?']))
        && !words.iter().skip(1).any(|word| word.ends_with(':'))
}

/// Whether `words` may have their form only because they repeat one of these values.
fn is_echoed(value: &Value, words: &str) -> bool {
    match value {
        Value::String(text) if text.len() <= words.len() => {
            let text = text.to_lowercase();
            words.contains(&text) && DECIDING_WORDS.iter().any(|word| text.contains(word))
        }
        Value::Array(items) => items.iter().any(|item| is_echoed(item, words)),
        Value::Object(entries) => entries.values().any(|value| is_echoed(value, words)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::fixtures::{invalid, refused, target};

    const CUSTOM: &str = "example.com/v1 Rule";

    /// `None` if the error comes back as it is.
    fn counts(error: &ApplyError, target: &Target<'_>, pattern: &str) -> Option<bool> {
        let options = Recreate::default().denial_pattern(pattern);
        Some(Refusal::of(error, target)?.shows_immutability(&options, [&Value::Null; 2]))
    }

    fn of_rules(kind: &str, messages: &[&str], pattern: &str) -> Option<bool> {
        let target = target(kind);
        let cause = |&message| ("FieldValueInvalid", "spec.immutable", message);
        let causes: Vec<_> = messages.iter().map(cause).collect();
        counts(&invalid(&target, &causes), &target, pattern)
    }

    #[test]
    fn the_recorded_refusals_of_a_change() {
        let recorded: Value =
            serde_json::from_str(include_str!("../../../tests/data/errors.json")).unwrap();
        let all = recorded.as_object().unwrap().iter();
        let refusals: Vec<_> = all
            .filter(|(name, _)| name.starts_with("immutable-"))
            .collect();
        assert!(refusals.len() >= 15);
        let unclear = [
            "immutable-cel-no-message",
            "immutable-cel-forbidden",
            "immutable-policy-forbidden",
        ];
        for (name, status) in refusals {
            let target = target(if name.contains("-cel") {
                CUSTOM
            } else {
                "v1 Pod"
            });
            let found = counts(&refused(&target, status.clone()), &target, "");
            assert_eq!(found, Some(!unclear.contains(&name.as_str())), "{name}");
        }
    }

    #[test]
    fn a_rules_message_must_have_the_form_from_start_to_end() {
        for (words, expected) in [
            ("Value is immutable", true),
            ("cannot be changed", true),
            ("The storage class cannot be changed after creation.", true),
            ("spec.zones are immutable once set", true),
            ("failed rule: self == oldSelf", true),
            ("failed rule: self == oldSelf || self == ''", false),
            ("it failed rule: self == oldSelf", false),
            ("Immutable field", false),
            ("the size of this is immutable", false),
            ("size is immutable while a backup runs", false),
            ("size is immutable once set after creation", false),
            ("size is immutable\nfor now", false),
            ("busy, size is immutable", false),
            ("for now: size is immutable", false),
            ("size cannot be changed to a lower one", false),
            ("size is not immutable", false),
        ] {
            for prefix in [
                "Forbidden: ",
                r#"Invalid value: "string": "#,
                r#"Invalid value: {"a: ":["b"]}: "#,
            ] {
                let message = format!("{prefix}{words}");
                assert_eq!(
                    of_rules(CUSTOM, &[&message], ""),
                    Some(expected),
                    "{message}"
                );
            }
        }
    }

    #[test]
    fn every_cause_must_count_and_a_pattern_sees_only_the_words() {
        let plain = "Forbidden: field is immutable";
        let pinned = r#"Invalid value: "frozen": it is Pinned"#;
        for (kind, second, pattern, expected) in [
            (CUSTOM, pinned, "PINNED", Some(true)),
            (CUSTOM, pinned, "frozen", Some(false)),
            (CUSTOM, pinned, " ", Some(false)),
            (
                CUSTOM,
                r#"Invalid value: "x: is immutable": too short"#,
                "",
                Some(false),
            ),
            (
                CUSTOM,
                r#"Invalid value: "x": a in body should match 'b'"#,
                "match",
                None,
            ),
            (
                CUSTOM,
                r#"Unsupported value: "x": is immutable"#,
                "immutable",
                None,
            ),
            ("v1 Pod", pinned, "", Some(true)),
        ] {
            assert_eq!(
                of_rules(kind, &[plain, second], pattern),
                expected,
                "{second} {pattern}"
            );
        }
    }

    #[test]
    fn a_webhook_is_judged_by_its_message_and_its_list_even_for_a_built_in_kind() {
        let target = target("v1 Pod");
        let both = r#"Pod "web" is invalid: [a: Forbidden: cannot be changed, b: Forbidden: busy, try later]"#;
        for (text, listed, pattern, expected) in [
            ("a is immutable", &[][..], "", true),
            ("", &["Forbidden: a is immutable"], "", true),
            ("", &[], "", false),
            ("a is immutable", &["Forbidden: busy"], "", false),
            ("a is immutable", &[""], "", false),
            ("busy", &["Forbidden: a is immutable"], "", false),
            ("busy as 'p' denied request: a is immutable", &[], "", false),
            ("[a is frozen, b is busy]", &[], "frozen", false),
            ("[a is frozen, b is immutable]", &[], "frozen", true),
            (both, &[], "", false),
            (both, &[], "changed", false),
            (both, &["Forbidden: busy, try later"], "busy", true),
        ] {
            let causes: Value = listed
                .iter()
                .map(|message| json!({"field": "a", "message": message}))
                .collect();
            let message = format!(r#"admission webhook "a" denied the request: {text}"#);
            let error = refused(
                &target,
                json!({"code": 422, "message": message, "details": {"causes": causes}}),
            );
            assert_eq!(
                counts(&error, &target, pattern),
                Some(expected),
                "{text} {listed:?}"
            );
        }
    }

    #[test]
    fn a_value_that_reads_like_a_denial_is_none() {
        let target = target(CUSTOM);
        let cause = r#"Invalid value: "ValidatingAdmissionPolicy 'p' denied request: a is immutable": too long"#;
        let message = format!(r#"Rule "web" is invalid: spec.a: {cause}"#);
        let causes = json!([{"field": "spec.a", "message": cause}]);
        let error = refused(
            &target,
            json!({"code": 422, "message": message, "details": {"causes": causes}}),
        );
        assert_eq!(counts(&error, &target, "immutable"), Some(false));
    }

    #[test]
    fn a_form_that_a_value_completes_does_not_count() {
        let denial = Refusal::Denial(vec!["retention is immutable".to_owned()]);
        for (value, expected) in [
            ("Immutable", false),
            ("retention", true),
            ("not immutable", true),
        ] {
            let objects = [&json!({"spec": {"l": [value]}}), &Value::Null];
            assert_eq!(
                denial.shows_immutability(&Recreate::default(), objects),
                expected
            );
        }
    }
}
