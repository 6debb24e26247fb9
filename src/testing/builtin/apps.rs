//! Deployments, StatefulSets, DaemonSets and ReplicaSets.

use serde_json::{Value, json};

use super::defaults::{items_mut, or_default};
use super::field::Field;
use super::quantity::is_same;
use super::syntax::selects;
use super::{Change, Rules, pod, storage};
use crate::testing::failure::Result;
use crate::testing::json::{self, items, text};

/// Counts the changes of a DaemonSet's template.
const TEMPLATE_GENERATION: &[&str] = &[
    "metadata",
    "annotations",
    "deprecated.daemonset.template.generation",
];

pub(super) const DEPLOYMENT: Rules = Rules {
    object: deployment,
    update: keeps_selector,
    status: replica_counts,
    ..Rules::NONE
};

pub(super) const REPLICA_SET: Rules = Rules {
    object: |set| workload(set.get("spec"), pod::template),
    ..DEPLOYMENT
};

pub(super) const STATEFUL_SET: Rules = Rules {
    prepare: prepare_stateful_set,
    object: stateful_set,
    update: stateful_set_update,
    ..DEPLOYMENT
};

pub(super) const DAEMON_SET: Rules = Rules {
    prepare: prepare_daemon_set,
    object: daemon_set,
    status: |set, _| counts_are_not_negative(set.get("status")),
    ..DEPLOYMENT
};

pub(super) fn default_strategy(strategy: &mut Value) {
    if matches!(text(&strategy["type"]), "" | "RollingUpdate") {
        or_default(strategy, "rollingUpdate", json!({}));
    }
}

pub(super) fn default_daemon_set(set: &mut Value) {
    let strategy = &mut set["spec"]["updateStrategy"];
    default_strategy(strategy);
    // It stays, but with Go's zeros in place of its defaults.
    if strategy["type"] == "OnDelete" && strategy["rollingUpdate"].is_object() {
        or_default(&mut strategy["rollingUpdate"], "maxUnavailable", 0);
    }
    if json::get(set, TEMPLATE_GENERATION).is_none() {
        json::set(set, TEMPLATE_GENERATION, "0");
    }
}

pub(super) fn default_stateful_set(spec: &mut Value) {
    if spec["updateStrategy"]["type"].is_null() {
        default_strategy(&mut spec["updateStrategy"]);
    }
    for claim in items_mut(spec, "volumeClaimTemplates") {
        claim["apiVersion"] = "v1".into();
        claim["kind"] = "PersistentVolumeClaim".into();
    }
}

pub(super) fn default_replication_controller(controller: &mut Value) {
    let labels = controller["spec"]["template"]["metadata"]["labels"].clone();
    if !labels.is_null() {
        or_default(&mut controller["spec"], "selector", labels.clone());
        or_default(&mut controller["metadata"], "labels", labels);
    }
}

fn prepare_daemon_set(change: &mut Change<'_>) -> Result<()> {
    let generation = |set: &Value| -> i64 {
        let text = json::get(set, TEMPLATE_GENERATION).map_or("", text);
        text.parse().unwrap_or(0)
    };
    let next = match change.old {
        Some(old) => {
            let has_changed = old["spec"]["template"] != change.new["spec"]["template"];
            generation(old).saturating_add(has_changed.into())
        }
        None => generation(change.new).max(1),
    };
    json::set(change.new, TEMPLATE_GENERATION, next.to_string());
    Ok(())
}

fn prepare_stateful_set(change: &mut Change<'_>) -> Result<()> {
    // Until then its feature gate is off.
    if cfg!(not(k8s_since = "1.35")) {
        let path = ["spec", "updateStrategy", "rollingUpdate", "maxUnavailable"];
        json::take(change.new, &path);
    }
    Ok(())
}

/// What the specs of all these kinds have.
fn workload(spec: Field<'_>, template_rule: impl FnOnce(Field<'_>)) {
    spec.not_negative(&["replicas", "minReadySeconds"]);
    let selector = spec.get("selector");
    selector.required();
    if selector.passes(Field::label_selector) {
        selected_template(spec, template_rule);
    } else {
        selector.invalid("invalid label selector");
    }
}

fn selected_template(spec: Field<'_>, template_rule: impl FnOnce(Field<'_>)) {
    let (selector, template) = (spec.get("selector"), spec.get("template"));
    selector.invalid_if(*selector.value == json!({}), "empty selector is invalid");
    let labels = template.get("metadata.labels");
    labels.invalid_if(
        !selects(selector.value, labels.value),
        "`selector` does not match template `labels`",
    );
    template_rule(template);
    template.get("spec.restartPolicy").one_of(&["Always"]);
    if let Some(deadline) = template.find("spec.activeDeadlineSeconds") {
        deadline.forbidden("activeDeadlineSeconds is not supported in this kind");
    }
}

fn keeps_selector(new: Field<'_>, old: &Value) {
    new.immutable(old, &["spec.selector"]);
}

fn deployment(deployment: Field<'_>) {
    let spec = deployment.get("spec");
    workload(spec, pod::template);
    spec.not_negative(&["revisionHistoryLimit", "progressDeadlineSeconds"]);
    let deadline = spec.get("progressDeadlineSeconds");
    deadline.invalid_if(
        deadline.count() <= spec.get("minReadySeconds").count(),
        "must be greater than minReadySeconds",
    );
    let strategy = spec.get("strategy");
    let rolling = strategy.get("rollingUpdate");
    match strategy.get("type").text() {
        "Recreate" => rolling.forbidden_if(
            rolling.is_set(),
            "may not be specified when strategy `type` is 'Recreate'",
        ),
        "RollingUpdate" => {
            let (unavailable, surge) = (rolling.get("maxUnavailable"), rolling.get("maxSurge"));
            unavailable.share();
            surge.count_or_percent();
            unavailable.invalid_if(
                unavailable.is_none_at_all() && surge.is_none_at_all(),
                "may not be 0 when `maxSurge` is 0",
            );
        }
        _ => strategy.unsupported(&["Recreate", "RollingUpdate"]),
    }
}

fn daemon_set(set: Field<'_>) {
    let spec = set.get("spec");
    spec.not_negative(&["minReadySeconds", "revisionHistoryLimit"]);
    spec.get("selector").label_selector();
    selected_template(spec, pod::template);
    let strategy = spec.get("updateStrategy");
    match strategy.get("type").text() {
        "OnDelete" => {}
        "RollingUpdate" => {
            let unavailable = strategy.get("rollingUpdate.maxUnavailable");
            let surge = strategy.get("rollingUpdate.maxSurge");
            unavailable.share();
            surge.share();
            match (unavailable.is_none_at_all(), surge.is_none_at_all()) {
                (true, true) => unavailable.missing("cannot be 0 when maxSurge is 0"),
                (false, false) => surge.invalid("may not be set when maxUnavailable is non-zero"),
                _ => {}
            }
        }
        _ => strategy.unsupported(&["RollingUpdate", "OnDelete"]),
    }
}

fn stateful_set(set: Field<'_>) {
    let spec = set.get("spec");
    let claims = spec.get("volumeClaimTemplates");
    workload(spec, |template| {
        template.check_instead(&as_in_pods(template.value, claims.value), pod::template);
    });
    spec.not_negative(&["ordinals.start"]);
    if set.is_create() {
        spec.get("serviceName")
            .filled()
            .into_iter()
            .for_each(Field::dns_label);
        for claim in claims.items() {
            storage::claim_spec(claim.get("spec"));
        }
    }
    let policy = spec.get("podManagementPolicy");
    policy.invalid_if(
        !matches!(policy.text(), "OrderedReady" | "Parallel"),
        "must be 'OrderedReady' or 'Parallel'",
    );
    for when in ["whenDeleted", "whenScaled"] {
        let retention = spec.get("persistentVolumeClaimRetentionPolicy");
        retention.get(when).one_of(&["Retain", "Delete"]);
    }
    let strategy = spec.get("updateStrategy");
    let rolling = strategy.get("rollingUpdate");
    match strategy.get("type").text() {
        "RollingUpdate" => rolling.not_negative(&["partition"]),
        "Recreate" if cfg!(k8s_since = "1.37") => {}
        "OnDelete" => rolling.invalid_if(
            rolling.is_set(),
            "only allowed for updateStrategy 'RollingUpdate'",
        ),
        _ => strategy.invalid("must be 'RollingUpdate' or 'OnDelete'"),
    }
}

/// A StatefulSet's template as its pods have it: with a volume for each claim, and names of their own.
fn as_in_pods(template: &Value, claims: &Value) -> Value {
    let names = Vec::from_iter(items(claims).iter().map(|claim| &claim["metadata"]["name"]));
    let of_claims = names
        .iter()
        .map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
    let own = items(&template["spec"]["volumes"]).iter();
    let own = own.filter(|volume| !names.contains(&&volume["name"]));
    let mut template = template.clone();
    template["spec"]["volumes"] = of_claims.chain(own.cloned()).collect();
    json::take(&mut template, &["spec", "hostname"]);
    json::take(&mut template, &["spec", "subdomain"]);
    template
}

fn stateful_set_update(new: Field<'_>, old: &Value) {
    let spec = new.get("spec");
    let fixed = [
        "selector",
        "serviceName",
        "podManagementPolicy",
        "volumeClaimTemplates",
    ];
    spec.forbidden_if(
        fixed
            .iter()
            .any(|name| !is_same(&spec.value[name], &old["spec"][name])),
        "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', \
         'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and \
         'minReadySeconds' are forbidden",
    );
}

pub(super) fn counts_are_not_negative(status: Field<'_>) {
    for (name, _) in json::entries(status.value) {
        status.get(name).at_least(0);
    }
}

fn replica_counts(new: Field<'_>, _: &Value) {
    let status = new.get("status");
    counts_are_not_negative(status);
    let at_most = |name, limit| {
        let count = status.get(name);
        count.invalid_if(
            count.count() > status.get(limit).count(),
            format_args!("cannot be greater than status.{limit}"),
        );
    };
    let kind = new.get("kind").text();
    at_most("readyReplicas", "replicas");
    at_most("availableReplicas", "replicas");
    at_most("availableReplicas", "readyReplicas");
    match kind {
        "ReplicaSet" => at_most("fullyLabeledReplicas", "replicas"),
        _ => at_most("updatedReplicas", "replicas"),
    }
    if kind == "StatefulSet" {
        at_most("currentReplicas", "replicas");
    }
}
