//! The rules that go by conditions alone: for a kind with no rule of its own, and for one condition.

use super::observed::{Condition, Observed};
use super::verdict::{Verdict, failed, ready, unseen, waiting};

/// The first of these conditions that an object has decides. Each has the words for when it is not true.
const DECIDING: [(&str, &str); 3] = [
    ("Ready", "is not ready"),
    ("Available", "is not available"),
    ("Programmed", "is not programmed"),
];

/// Conditions of earlier steps. When one is false it has the cause, and the deciding one only the symptom.
const EARLIER_STEPS: [&str; 3] = ["Accepted", "Synced", "Reconciled"];

pub(super) fn any_other_kind(object: Observed<'_>) -> Verdict {
    if let Some(stalled) = object.holding("Stalled") {
        return if object.is_stale(stalled) {
            unseen()
        } else {
            failed("is stalled").because(stalled.cause())
        };
    }
    let unmet = DECIDING
        .into_iter()
        .find_map(|(type_, words)| Some((object.condition(type_)?, words)))
        .filter(|(deciding, _)| !deciding.holds() && !object.is_stale(*deciding));
    if let Some(reconciling) = object.holding("Reconciling") {
        // A controller that retries is reconciling, and has the error in the deciding condition.
        let error = unmet
            .map(|(deciding, _)| deciding)
            .filter(|deciding| deciding.is_false());
        let cause = error
            .and_then(Condition::cause)
            .or_else(|| reconciling.cause());
        return waiting("is reconciling").because(cause);
    }
    if let Some((deciding, words)) = unmet {
        return waiting(words).because(cause_of(object, deciding));
    }
    // `Ready` sums up the other conditions. Without it, each of them speaks for itself.
    let is_stale = match object.condition("Ready") {
        Some(ready) => object.is_stale(ready),
        None => object.conditions().any(|other| object.is_stale(other)),
    };
    if is_stale { unseen() } else { ready() }
}

pub(super) fn one(object: Observed<'_>, type_: &str) -> Verdict {
    let is_stale = |condition| object.is_stale(condition);
    if object.has_stale_status() || object.condition(type_).is_some_and(is_stale) {
        return unseen();
    }
    ready_once(object, type_, &format!("waits for the condition {type_}"))
}

pub(super) fn ready_once(object: Observed<'_>, type_: &str, until_then: &str) -> Verdict {
    match object.condition(type_) {
        Some(condition) if condition.holds() => ready(),
        condition => waiting(until_then).because(condition.and_then(Condition::cause)),
    }
}

/// What the deciding condition says, or else the status, and then what an earlier step adds to that.
fn cause_of(object: Observed<'_>, deciding: Condition<'_>) -> Option<String> {
    let own = deciding.cause().or_else(|| object.cause());
    let earlier = EARLIER_STEPS.into_iter().find_map(|type_| {
        let step = object
            .denied(type_)
            .filter(|step| !object.is_stale(*step))?;
        let cause = step.cause().filter(|cause| Some(cause) != own.as_ref())?;
        Some(format!("{type_} is False: {cause}"))
    });
    match (own, earlier) {
        (Some(own), Some(earlier)) => Some(format!("{own} ({earlier})")),
        (own, earlier) => own.or(earlier),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::Readiness;
    use super::super::fixtures::{check, condition, object, told};

    const READY: &str = "Ready: is ready";
    const UNSEEN: &str = "InProgress: waits for its controller to see the latest spec";

    /// A status with conditions of these types, statuses and generations.
    fn status(conditions: &[(&str, &str, i64)]) -> Value {
        let conditions = conditions.iter().map(|(type_, status, generation)| json!({"type": type_, "status": status, "observedGeneration": generation}));
        json!({"conditions": conditions.collect::<Value>()})
    }

    fn check_widget(table: &[(Value, &str)]) {
        check("example.com/v1", "Widget", table);
    }

    #[test]
    fn ready_or_else_available_or_else_programmed_decides() {
        check_widget(&[
            (
                status(&[("Available", "False", 5), ("Reconciled", "True", 5)]),
                "InProgress: is not available",
            ),
            (
                status(&[("Available", "Degraded", 5)]),
                "InProgress: is not available",
            ),
            (
                status(&[("Accepted", "True", 5), ("Programmed", "Unknown", 5)]),
                "InProgress: is not programmed",
            ),
            (status(&[("Programmed", "True", 5)]), READY),
            (
                status(&[("Programmed", "False", 5), ("Available", "True", 5)]),
                READY,
            ),
            (
                status(&[("Available", "False", 5), ("Ready", "True", 5)]),
                READY,
            ),
            (
                status(&[("Available", "True", 5), ("Ready", "False", 5)]),
                "InProgress: is not ready",
            ),
            (status(&[("Degraded", "False", 5)]), READY),
        ]);
    }

    #[test]
    fn a_generation_counts_as_a_numeric_string_too() {
        let table = [
            ("4", UNSEEN),
            ("-1", UNSEEN),
            ("5", READY),
            ("7d648db6b4", READY),
            ("", READY),
        ];
        for (generation, expected) in table {
            let ready =
                json!({"type": "Ready", "status": "True", "observedGeneration": generation});
            check_widget(&[
                (json!({"observedGeneration": generation}), expected),
                (json!({"conditions": [ready]}), expected),
            ]);
        }
    }

    #[test]
    fn any_stale_condition_counts_where_there_is_no_ready() {
        check_widget(&[
            (
                status(&[("Accepted", "True", 4), ("Programmed", "True", 4)]),
                UNSEEN,
            ),
            (
                status(&[("Accepted", "True", 5), ("Programmed", "False", 4)]),
                UNSEEN,
            ),
            (
                status(&[("Reconciled", "True", 4), ("Available", "True", 5)]),
                UNSEEN,
            ),
            (status(&[("Synced", "True", 4)]), UNSEEN),
            (
                status(&[("Synced", "True", 4), ("Available", "False", 5)]),
                "InProgress: is not available",
            ),
            (
                status(&[("Synced", "True", 4), ("Ready", "True", 5)]),
                READY,
            ),
            (
                status(&[("Synced", "True", 5), ("Ready", "False", 4)]),
                UNSEEN,
            ),
        ]);
    }

    #[test]
    fn the_message_has_the_cause_wherever_the_status_keeps_it() {
        let with = |conditions: &[&Value]| json!({"conditions": conditions});
        let unready = |reason, message| condition("Ready", "False", reason, message);
        let unsynced = condition("Synced", "False", "Denied", "no role");
        let retrying = condition("Reconciling", "True", "Retrying", "");
        check_widget(&[
            (
                with(&[&unready("NoDisk", "disk is full\n")]),
                "InProgress: is not ready: NoDisk: disk is full",
            ),
            (
                with(&[&unready("", "disk is full")]),
                "InProgress: is not ready: disk is full",
            ),
            (
                with(&[&unready("NoDisk", "NoDisk")]),
                "InProgress: is not ready: NoDisk",
            ),
            (
                json!({"message": "no disk", "conditions": [unready("", "")]}),
                "InProgress: is not ready: no disk",
            ),
            (
                with(&[&unready("Creating", ""), &unsynced]),
                "InProgress: is not ready: Creating (Synced is False: Denied: no role)",
            ),
            (
                with(&[&unready("", ""), &unsynced]),
                "InProgress: is not ready: Synced is False: Denied: no role",
            ),
            (
                with(&[&unready("Denied", "no role"), &unsynced]),
                "InProgress: is not ready: Denied: no role",
            ),
            (with(&[&retrying]), "InProgress: is reconciling: Retrying"),
            (
                with(&[&retrying, &unready("BuildFailed", "")]),
                "InProgress: is reconciling: BuildFailed",
            ),
            (
                with(&[&condition("Stalled", "True", "BadUrl", "no scheme")]),
                "Failed: is stalled: BadUrl: no scheme",
            ),
        ]);
    }

    #[test]
    fn of_condition_goes_by_that_condition_and_both_generations() {
        let waits = "InProgress: waits for the condition Synced";
        let synced = condition("Synced", "True", "", "");
        for (status, expected) in [
            (json!(null), waits),
            (status(&[("Ready", "True", 5)]), waits),
            (status(&[("Synced", "Unknown", 5)]), waits),
            (
                json!({"conditions": [condition("Synced", "False", "Denied", "no role")]}),
                &format!("{waits}: Denied: no role"),
            ),
            (
                status(&[
                    ("Synced", "True", 5),
                    ("Ready", "False", 4),
                    ("Stalled", "True", 5),
                ]),
                READY,
            ),
            (status(&[("Synced", "True", 4)]), UNSEEN),
            (json!({"conditions": [synced]}), READY),
            (
                json!({"observedGeneration": 4, "conditions": [synced]}),
                UNSEEN,
            ),
            (
                json!({"observedGeneration": "4", "conditions": [synced]}),
                UNSEEN,
            ),
        ] {
            let mut widget = object("example.com/v1", "Widget", &status);
            assert_eq!(
                told(&Readiness::of_condition(&widget, "Synced")),
                expected,
                "{status}"
            );
            widget.types = None;
            assert_eq!(
                told(&Readiness::of_condition(&widget, "Synced")),
                expected,
                "{status}"
            );
        }
    }
}
