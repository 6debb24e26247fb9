//! The rule for each kind.

use super::ReadyState;
use super::observed::Observed;

pub(super) struct Verdict {
    pub state: ReadyState,
    /// What follows the object's name in a sentence.
    pub predicate: String,
}

struct Rule {
    group: &'static str,
    kind: &'static str,
    generation: Generation,
    judge: fn(Observed<'_>) -> Verdict,
}

/// What `status.observedGeneration` must be before the rest of the status is believed.
#[derive(Clone, Copy)]
enum Generation {
    /// Present and current. The zeros of a status that nobody has written yet would look complete.
    Required,
    /// Current, if it is present.
    Optional,
    /// As `Optional`, except in a Pod that has ended, whose status is not written again.
    UntilEnded,
}

const RULES: &[Rule] = &[
    Rule {
        group: "apps",
        kind: "Deployment",
        generation: Generation::Required,
        judge: deployment,
    },
    Rule {
        group: "apps",
        kind: "StatefulSet",
        generation: Generation::Required,
        judge: stateful_set,
    },
    Rule {
        group: "apps",
        kind: "DaemonSet",
        generation: Generation::Required,
        judge: daemon_set,
    },
    Rule {
        group: "batch",
        kind: "Job",
        generation: Generation::Optional,
        judge: job,
    },
    Rule {
        group: "apps",
        kind: "ReplicaSet",
        generation: Generation::Required,
        judge: replica_set,
    },
    Rule {
        group: "",
        kind: "ReplicationController",
        generation: Generation::Required,
        judge: replica_set,
    },
    Rule {
        group: "",
        kind: "Pod",
        generation: Generation::UntilEnded,
        judge: pod,
    },
    Rule {
        group: "",
        kind: "Service",
        generation: Generation::Optional,
        judge: service,
    },
    Rule {
        group: "",
        kind: "PersistentVolumeClaim",
        generation: Generation::Optional,
        judge: claim,
    },
    Rule {
        group: "policy",
        kind: "PodDisruptionBudget",
        generation: Generation::Required,
        judge: |_| ready(),
    },
    Rule {
        group: "apiextensions.k8s.io",
        kind: "CustomResourceDefinition",
        generation: Generation::Optional,
        judge: definition,
    },
    Rule {
        group: "apiregistration.k8s.io",
        kind: "APIService",
        generation: Generation::Optional,
        judge: api_service,
    },
];

/// `kind` is the group and the kind.
pub(super) fn judge(object: Observed<'_>, kind: Option<(&str, &str)>) -> Verdict {
    if object.is_terminating() {
        return verdict(ReadyState::Terminating, "is being deleted");
    }
    let Some(kind) = kind else {
        return waiting("names no kind; judge it with `Readiness::of_dynamic(&object, &resource)`");
    };
    match RULES.iter().find(|rule| kind == (rule.group, rule.kind)) {
        Some(rule) => in_steps(object, rule.generation, rule.judge),
        None => in_steps(object, Generation::Optional, any_other_kind),
    }
}

fn in_steps(
    object: Observed<'_>,
    generation: Generation,
    judge: fn(Observed<'_>) -> Verdict,
) -> Verdict {
    let observed = object.integer("/status/observedGeneration");
    let is_unseen = match generation {
        Generation::Required => observed.is_none() || object.is_stale(observed),
        Generation::UntilEnded if matches!(phase(object), "Succeeded" | "Failed") => false,
        Generation::Optional | Generation::UntilEnded => object.is_stale(observed),
    };
    if is_unseen { unseen() } else { judge(object) }
}

fn deployment(object: Observed<'_>) -> Verdict {
    if let Some(progressing) = object.condition("Progressing")
        && progressing.reason() == Some("ProgressDeadlineExceeded")
    {
        return failed(progressing.explain("has passed its progress deadline"));
    }
    let wanted = wanted_replicas(object);
    match object.count("updatedReplicas") {
        updated if updated == wanted => replica_set(object),
        updated => waiting(format!("has {updated} of {wanted} replicas updated")),
    }
}

fn stateful_set(object: Observed<'_>) -> Verdict {
    let partition = object.integer("/spec/updateStrategy/rollingUpdate/partition");
    let to_update = wanted_replicas(object).saturating_sub(partition.unwrap_or(0));
    let updated = object.count("updatedReplicas");
    if updated < to_update && !updates_on_delete(object) {
        return waiting(format!("has {updated} of {to_update} replicas updated"));
    }
    replica_set(object)
}

fn daemon_set(object: Observed<'_>) -> Verdict {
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

fn replica_set(object: Observed<'_>) -> Verdict {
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

fn job(object: Observed<'_>) -> Verdict {
    match (object.holding("Failed"), object.holding("Complete")) {
        (Some(failure), _) => failed(failure.explain("has failed")),
        (None, Some(_)) => ready(),
        (None, None) => waiting("has not completed"),
    }
}

fn pod(object: Observed<'_>) -> Verdict {
    let crash_looping = ["/status/initContainerStatuses", "/status/containerStatuses"]
        .into_iter()
        .flat_map(|list| object.items(list))
        .find(|container| container["state"]["waiting"]["reason"] == "CrashLoopBackOff");
    match (phase(object), crash_looping) {
        ("Failed", _) => failed("has failed"),
        (_, Some(container)) => failed(format!(
            "has the container {} in a crash loop",
            container["name"]
        )),
        ("Succeeded", None) => ready(),
        ("Running", None) if object.holding("Ready").is_some() => ready(),
        ("Running", None) => waiting("is running but not ready"),
        (_, None) => waiting("is not running"),
    }
}

fn service(object: Observed<'_>) -> Verdict {
    let is_load_balancer = object.text("/spec/type") == Some("LoadBalancer");
    if is_load_balancer && object.items("/status/loadBalancer/ingress").is_empty() {
        waiting("has no load balancer address")
    } else {
        ready()
    }
}

fn claim(object: Observed<'_>) -> Verdict {
    match phase(object) {
        "Lost" => failed("has lost its volume"),
        "Bound" => ready(),
        _ => waiting("is not bound"),
    }
}

fn definition(object: Observed<'_>) -> Verdict {
    match object.condition("NamesAccepted") {
        Some(names) if names.is_false() => failed(names.explain("has names that are refused")),
        _ => ready_once(object, "Established", "is not established"),
    }
}

fn api_service(object: Observed<'_>) -> Verdict {
    ready_once(object, "Available", "is not available")
}

fn any_other_kind(object: Observed<'_>) -> Verdict {
    if let Some(stalled) = object.holding("Stalled") {
        return if object.is_stale(stalled.observed_generation()) {
            unseen()
        } else {
            failed(stalled.explain("is stalled"))
        };
    }
    if let Some(reconciling) = object.holding("Reconciling") {
        return waiting(reconciling.explain("is reconciling"));
    }
    match object.condition("Ready") {
        Some(condition) if object.is_stale(condition.observed_generation()) => unseen(),
        Some(_) => ready_once(object, "Ready", "is not ready"),
        None => ready(),
    }
}

fn ready_once(object: Observed<'_>, condition: &str, until_then: &str) -> Verdict {
    match object.condition(condition) {
        Some(condition) if condition.holds() => ready(),
        Some(condition) => waiting(condition.explain(until_then)),
        None => waiting(until_then),
    }
}

fn wanted_replicas(object: Observed<'_>) -> i64 {
    object.integer("/spec/replicas").unwrap_or(1)
}

fn updates_on_delete(object: Observed<'_>) -> bool {
    object.text("/spec/updateStrategy/type") == Some("OnDelete")
}

fn phase(object: Observed<'_>) -> &str {
    object.text("/status/phase").unwrap_or_default()
}

fn ready() -> Verdict {
    verdict(ReadyState::Ready, "is ready")
}

fn unseen() -> Verdict {
    waiting("waits for its controller to see the latest spec")
}

pub(super) fn waiting(predicate: impl Into<String>) -> Verdict {
    verdict(ReadyState::InProgress, predicate)
}

fn failed(predicate: impl Into<String>) -> Verdict {
    verdict(ReadyState::Failed, predicate)
}

fn verdict(state: ReadyState, predicate: impl Into<String>) -> Verdict {
    Verdict {
        state,
        predicate: predicate.into(),
    }
}
