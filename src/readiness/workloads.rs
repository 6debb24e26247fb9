//! The rules for kinds that run Pods.

use super::observed::{Condition, Observed};
use super::verdict::{Verdict, failed, ready, waiting};

pub(super) fn deployment(object: Observed<'_>) -> Verdict {
    let progressing = object.condition("Progressing");
    if progressing.and_then(Condition::reason) == Some("ProgressDeadlineExceeded") {
        // The deadline is only the symptom of a refused Pod.
        let cause = replica_failure(object).or_else(|| progressing?.cause());
        return failed("has passed its progress deadline").because(cause);
    }
    let wanted = wanted_replicas(object);
    let verdict = match object.count("updatedReplicas") {
        updated if updated == wanted => replicas(object),
        updated => waiting(format!("has {updated} of {wanted} replicas updated")),
    };
    // `Progressing` is `Unknown` while the rollout is paused.
    let halted = progressing.filter(|progressing| !progressing.holds());
    verdict.because(replica_failure(object).or_else(|| halted?.cause()))
}

/// Why a Deployment's controller could not create its ReplicaSet.
pub(super) fn refused_replica_set(object: Observed<'_>) -> Option<String> {
    object
        .denied("Progressing")
        .filter(|progressing| progressing.reason() == Some("ReplicaSetCreateError"))?
        .cause()
}

pub(super) fn stateful_set(object: Observed<'_>) -> Verdict {
    let partition = object.integer("/spec/updateStrategy/rollingUpdate/partition");
    let to_update = wanted_replicas(object).saturating_sub(partition.unwrap_or(0));
    let updated = object.count("updatedReplicas");
    if updated < to_update && !updates_on_delete(object) {
        return waiting(format!("has {updated} of {to_update} replicas updated"));
    }
    replicas(object)
}

pub(super) fn daemon_set(object: Observed<'_>) -> Verdict {
    let wanted = object.count("desiredNumberScheduled");
    let updated = object.count("updatedNumberScheduled");
    let available = object.count("numberAvailable");
    if updated < wanted && !updates_on_delete(object) {
        waiting(format!("has {updated} of {wanted} Pods updated"))
    } else if available < wanted {
        waiting(format!("has {available} of {wanted} Pods available"))
    } else {
        ready()
    }
}

pub(super) fn replica_set(object: Observed<'_>) -> Verdict {
    replicas(object).because(replica_failure(object))
}

fn replicas(object: Observed<'_>) -> Verdict {
    let wanted = wanted_replicas(object);
    let existing = object.count("replicas");
    let available = object.count("availableReplicas");
    if existing != wanted {
        waiting(format!("has {existing} replicas and wants {wanted}"))
    } else if available != wanted {
        waiting(format!("has {available} of {wanted} replicas available"))
    } else {
        ready()
    }
}

pub(super) fn job(object: Observed<'_>) -> Verdict {
    if let Some(failure) = object.holding("Failed") {
        return failed("has failed").because(failure.cause());
    }
    if object.holding("Complete").is_some() {
        return ready();
    }
    // `FailureTarget` comes before `Failed`, while the Job's Pods are still terminating.
    let halted = object
        .holding("FailureTarget")
        .or_else(|| object.holding("Suspended"));
    let failed_pods = match object.count("failed") {
        0 => None,
        count => Some(format!("{count} of its Pods failed")),
    };
    waiting("has not completed").because(halted.and_then(Condition::cause).or(failed_pods))
}

fn replica_failure(object: Observed<'_>) -> Option<String> {
    object.holding("ReplicaFailure")?.cause()
}

fn wanted_replicas(object: Observed<'_>) -> i64 {
    object.integer("/spec/replicas").unwrap_or(1)
}

fn updates_on_delete(object: Observed<'_>) -> bool {
    object.text("/spec/updateStrategy/type") == Some("OnDelete")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::fixtures::{check, condition};

    fn seen(conditions: &[&Value]) -> Value {
        json!({"observedGeneration": 5, "conditions": conditions})
    }

    fn quota() -> Value {
        condition(
            "ReplicaFailure",
            "True",
            "FailedCreate",
            "exceeded quota: small",
        )
    }

    #[test]
    fn a_deployment_says_what_holds_up_its_rollout() {
        let moving = condition("Progressing", "True", "ReplicaSetUpdated", "is progressing");
        let late = condition(
            "Progressing",
            "False",
            "ProgressDeadlineExceeded",
            "timed out",
        );
        let refused = condition("Progressing", "False", "ReplicaSetCreateError", "forbidden");
        let paused = condition("Progressing", "Unknown", "DeploymentPaused", "");
        let mended = condition("ReplicaFailure", "False", "FailedCreate", "");
        check(
            "apps/v1",
            "Deployment",
            &[
                (
                    seen(&[&moving, &mended]),
                    "InProgress: has 0 of 1 replicas updated",
                ),
                (
                    seen(&[&moving, &quota()]),
                    "InProgress: has 0 of 1 replicas updated: FailedCreate: exceeded quota: small",
                ),
                (
                    seen(&[&refused]),
                    "InProgress: has 0 of 1 replicas updated: ReplicaSetCreateError: forbidden",
                ),
                (
                    seen(&[&paused]),
                    "InProgress: has 0 of 1 replicas updated: DeploymentPaused",
                ),
                (
                    seen(&[&late]),
                    "Failed: has passed its progress deadline: ProgressDeadlineExceeded: timed out",
                ),
                (
                    seen(&[&late, &quota()]),
                    "Failed: has passed its progress deadline: FailedCreate: exceeded quota: small",
                ),
                (
                    json!({"observedGeneration": 5, "updatedReplicas": 1, "replicas": 2, "conditions": [quota()]}),
                    "InProgress: has 2 replicas and wants 1: FailedCreate: exceeded quota: small",
                ),
                (
                    json!({"observedGeneration": 5, "updatedReplicas": 1, "replicas": 1, "availableReplicas": 1, "conditions": [paused]}),
                    "Ready: is ready",
                ),
                (
                    json!({"conditions": [refused]}),
                    "InProgress: waits for its controller to see the latest spec: ReplicaSetCreateError: forbidden",
                ),
                (
                    json!({"observedGeneration": 4, "conditions": [late, quota()]}),
                    "InProgress: waits for its controller to see the latest spec",
                ),
            ],
        );
    }

    #[test]
    fn a_replica_set_gives_its_replica_failure() {
        let table = [(
            seen(&[&quota()]),
            "InProgress: has 0 replicas and wants 1: FailedCreate: exceeded quota: small",
        )];
        check("apps/v1", "ReplicaSet", &table);
        check("v1", "ReplicationController", &table);
    }

    #[test]
    fn a_job_says_why_it_has_not_completed() {
        let limit = |type_| condition(type_, "True", "BackoffLimitExceeded", "too many");
        let suspended = |status| condition("Suspended", status, "JobSuspended", "");
        check(
            "batch/v1",
            "Job",
            &[
                (
                    seen(&[&limit("Failed")]),
                    "Failed: has failed: BackoffLimitExceeded: too many",
                ),
                (
                    seen(&[&limit("FailureTarget")]),
                    "InProgress: has not completed: BackoffLimitExceeded: too many",
                ),
                (
                    seen(&[&suspended("True")]),
                    "InProgress: has not completed: JobSuspended",
                ),
                (
                    seen(&[&suspended("False")]),
                    "InProgress: has not completed",
                ),
                (
                    json!({"failed": 2}),
                    "InProgress: has not completed: 2 of its Pods failed",
                ),
            ],
        );
    }
}
