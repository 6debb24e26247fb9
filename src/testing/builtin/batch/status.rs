//! The validation of a Job's status, which must tell one consistent story.

use serde_json::Value;

use crate::testing::builtin::apps::counts_are_not_negative;
use crate::testing::builtin::field::Field;
use crate::testing::json::items;

fn holds(status: &Value, type_: &str) -> bool {
    let mut conditions = items(&status["conditions"]).iter();
    conditions.any(|condition| condition["type"] == type_ && condition["status"] == "True")
}

pub(super) fn validate(new: Field<'_>, old: &Value) {
    let (status, old) = (new.get("status"), &old["status"]);
    counts_are_not_negative(status);
    let is = |type_| holds(status.value, type_);
    let conditions = status.get("conditions");
    for (type_, needed) in [
        ("Complete", "SuccessCriteriaMet"),
        ("Failed", "FailureTarget"),
    ] {
        conditions.invalid_if(
            is(type_) && !is(needed),
            format_args!("cannot set {type_}=True condition without the {needed}=true condition"),
        );
    }
    conditions.invalid_if(
        is("Complete") && is("FailureTarget"),
        "cannot set Complete=True and FailureTarget=true conditions",
    );
    for type_ in ["Complete", "Failed", "FailureTarget"] {
        conditions.invalid_if(
            holds(old, type_) && !is(type_),
            format_args!("cannot disable the terminal {type_}=True condition"),
        );
    }

    let (started, completed) = (status.get("startTime"), status.get("completionTime"));
    let (active, ready) = (status.get("active"), status.get("ready"));
    let is_suspended = new.get("spec.suspend").is_true();
    if is("Complete") || is("Failed") {
        let never_ran = is_suspended && new.value["spec"]["completions"] == 0;
        started.missing_if(
            !started.is_set() && !never_ran,
            "startTime is required for finished job",
        );
        active.invalid_if(active.count() > 0, "active>0 is invalid for finished job");
    }
    match (is("Complete"), completed.is_set()) {
        (true, false) => completed.missing("completionTime is required for Complete jobs"),
        (false, true) => {
            completed.invalid("cannot be set when there is no Complete=True condition")
        }
        _ => {}
    }
    completed.invalid_if(
        completed.is_set() && completed.text() < started.text(),
        "must be equal to or after `startTime`",
    );
    ready.invalid_if(
        ready.is_set() && ready.count() > active.count(),
        "cannot set more ready pods than active",
    );

    if !old["completionTime"].is_null() && completed.is_set() {
        status.immutable(old, &["completionTime"]);
    }
    started.missing_if(
        !old["startTime"].is_null() && *started.value != old["startTime"] && !is_suspended,
        "startTime cannot be removed for unsuspended job",
    );
    let is_indexed = new.get("spec.completionMode").is("Indexed");
    for name in ["failed", "succeeded"] {
        let count = status.get(name);
        // An indexed Job can be scaled down.
        count.invalid_if(
            count.count() < old[name].as_i64().unwrap_or(0) && !(is_indexed && name == "succeeded"),
            format_args!("cannot decrease the {name} counter"),
        );
    }
}
