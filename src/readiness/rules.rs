//! Which rule judges a kind, and the rules that are a few lines long.

use super::observed::{Condition, Observed};
use super::verdict::{Verdict, failed, ready, unseen, waiting};
use super::{conditions, pod, workloads};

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
    /// As `Required`, for a Deployment, whose controller reports one failure without setting it.
    Rollout,
    /// Current, if it is present.
    Optional,
    /// As `Optional`, except in a Pod that has ended, whose status is not written again.
    UntilEnded,
}

const RULES: &[Rule] = &[
    Rule {
        group: "apps",
        kind: "Deployment",
        generation: Generation::Rollout,
        judge: workloads::deployment,
    },
    Rule {
        group: "apps",
        kind: "StatefulSet",
        generation: Generation::Required,
        judge: workloads::stateful_set,
    },
    Rule {
        group: "apps",
        kind: "DaemonSet",
        generation: Generation::Required,
        judge: workloads::daemon_set,
    },
    Rule {
        group: "batch",
        kind: "Job",
        generation: Generation::Optional,
        judge: workloads::job,
    },
    Rule {
        group: "apps",
        kind: "ReplicaSet",
        generation: Generation::Required,
        judge: workloads::replica_set,
    },
    Rule {
        group: "",
        kind: "ReplicationController",
        generation: Generation::Required,
        judge: workloads::replica_set,
    },
    Rule {
        group: "",
        kind: "Pod",
        generation: Generation::UntilEnded,
        judge: pod::judge,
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
    let Some(kind) = kind else {
        return waiting("names no kind; judge it with `Readiness::of_dynamic(&object, &resource)`");
    };
    match RULES.iter().find(|rule| kind == (rule.group, rule.kind)) {
        Some(rule) => in_steps(object, rule.generation, rule.judge),
        None => in_steps(object, Generation::Optional, conditions::any_other_kind),
    }
}

fn in_steps(
    object: Observed<'_>,
    generation: Generation,
    judge: fn(Observed<'_>) -> Verdict,
) -> Verdict {
    let is_stale = object.has_stale_status();
    let is_current = !is_stale && object.integer("/status/observedGeneration").is_some();
    match generation {
        Generation::Required if !is_current => unseen(),
        Generation::Rollout if !is_current => {
            unseen().because(workloads::refused_replica_set(object))
        }
        Generation::Optional if is_stale => unseen(),
        Generation::UntilEnded if is_stale && !pod::has_ended(object) => unseen(),
        _ => judge(object),
    }
}

fn service(object: Observed<'_>) -> Verdict {
    let is_load_balancer = object.text("/spec/type") == Some("LoadBalancer");
    if is_load_balancer && object.items("/status/loadBalancer/ingress").is_empty() {
        // Each provider has conditions of its own.
        let mut denied = object
            .conditions()
            .filter(|condition| condition.is_false() && !object.is_stale(*condition));
        waiting("has no load balancer address").because(denied.find_map(Condition::cause))
    } else {
        ready()
    }
}

fn claim(object: Observed<'_>) -> Verdict {
    match object.phase() {
        "Lost" => failed("has lost its volume"),
        "Bound" => ready(),
        _ => waiting("is not bound"),
    }
}

fn definition(object: Observed<'_>) -> Verdict {
    match object.denied("NamesAccepted") {
        Some(names) => failed("has names that are refused").because(names.cause()),
        None => conditions::ready_once(object, "Established", "is not established"),
    }
}

fn api_service(object: Observed<'_>) -> Verdict {
    conditions::ready_once(object, "Available", "is not available")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::Readiness;
    use super::super::fixtures::{check, condition, object, told};

    #[test]
    fn a_load_balancer_says_why_it_has_no_address() {
        let status = json!({"conditions": [condition("example.com/Allocated", "False", "NoPool", "no pool matches")]});
        let mut service = object("v1", "Service", &status);
        service.data["spec"] = json!({"type": "LoadBalancer"});
        assert_eq!(
            told(&Readiness::of(&service)),
            "InProgress: has no load balancer address: NoPool: no pool matches"
        );
    }

    #[test]
    fn a_definition_and_an_api_service_give_their_conditions_cause() {
        let names =
            json!({"conditions": [condition("NamesAccepted", "False", "KindConflict", "in use")]});
        check(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            &[(
                names,
                "Failed: has names that are refused: KindConflict: in use",
            )],
        );
        let missing =
            json!({"conditions": [condition("Available", "False", "MissingEndpoints", "")]});
        check(
            "apiregistration.k8s.io/v1",
            "APIService",
            &[(missing, "InProgress: is not available: MissingEndpoints")],
        );
    }
}
