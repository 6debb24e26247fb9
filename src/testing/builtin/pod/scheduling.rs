//! The validation of what decides where a pod runs.

use std::collections::HashSet;

use crate::testing::builtin::field::Field;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub(super) fn validate(spec: Field<'_>) {
    spec.get("nodeSelector").labels();
    spec.get("tolerations").items().for_each(toleration);
    spread(spec.get("topologySpreadConstraints"));
    if let Some(affinity) = spec.find("affinity.nodeAffinity") {
        node_affinity(affinity);
    }
    for name in ["affinity.podAffinity", "affinity.podAntiAffinity"] {
        if let Some(affinity) = spec.find(name) {
            affinity.get(REQUIRED).items().for_each(pod_term);
            for weighted in affinity.get(PREFERRED).items() {
                weighted.get("weight").within(1..=100);
                pod_term(weighted.get("podAffinityTerm"));
            }
        }
    }
}

fn node_affinity(affinity: Field<'_>) {
    let node_term = |term: Field<'_>| {
        for requirement in term.get("matchExpressions").items() {
            requirement.requirement(true);
        }
    };
    if let Some(selector) = affinity.find(REQUIRED) {
        let terms = selector.get("nodeSelectorTerms");
        terms.missing_if(
            terms.is_blank(),
            "must have at least one node selector term",
        );
        terms.items().for_each(node_term);
    }
    for weighted in affinity.get(PREFERRED).items() {
        weighted.get("weight").within(1..=100);
        node_term(weighted.get("preference"));
    }
}

fn pod_term(term: Field<'_>) {
    term.get("labelSelector").label_selector();
    term.get("namespaceSelector").label_selector();
    for name in term.get("namespaces").items() {
        term.get("namespace").holding(name.value).dns_label();
    }
    let key = term.get("topologyKey");
    key.required();
    key.qualified_name();
}

fn toleration(toleration: Field<'_>) {
    let [key, operator, value, effect] =
        ["key", "operator", "value", "effect"].map(|name| toleration.get(name));
    key.qualified_name();
    operator.invalid_if(
        key.is_blank() && !operator.is("Exists"),
        "operator must be Exists when `key` is empty",
    );
    effect.invalid_if(
        toleration.get("tolerationSeconds").is_set() && !effect.is("NoExecute"),
        "effect must be 'NoExecute' when `tolerationSeconds` is set",
    );
    let place = operator.holding(value.value);
    match operator.text() {
        "" | "Equal" => place.label_value(),
        "Exists" => place.invalid_if(
            value.is_set(),
            "value must be empty when `operator` is 'Exists'",
        ),
        "Gt" | "Lt" if cfg!(k8s_since = "1.35") => {}
        _ => operator.unsupported(&["Equal", "Exists"]),
    }
    effect.one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
}

fn spread(constraints: Field<'_>) {
    let mut seen = HashSet::new();
    // The server blames the earlier one of a pair.
    for constraint in Vec::from_iter(constraints.items()).into_iter().rev() {
        let (key, action) = (
            constraint.get("topologyKey"),
            constraint.get("whenUnsatisfiable"),
        );
        constraint.get("maxSkew").at_least(1);
        key.required();
        action.one_of(&["DoNotSchedule", "ScheduleAnyway"]);
        if !seen.insert((key.text(), action.text())) {
            let pair = constraint.get("{topologyKey, whenUnsatisfiable}");
            pair.holding(key.value).duplicate();
        }
        if let Some(domains) = constraint.find("minDomains") {
            domains.at_least(1);
            domains.invalid_if(
                !action.is("DoNotSchedule"),
                "can only use minDomains if whenUnsatisfiable=DoNotSchedule",
            );
        }
        constraint.get("labelSelector").label_selector();
    }
}
