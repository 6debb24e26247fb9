//! Horizontal autoscalers, at `autoscaling/v2`.

use serde_json::Value;

use super::Rules;
use super::defaults::inherit;
use super::field::Field;
use crate::testing::json;
use crate::testing::metadata::NameRule;
use crate::testing::schema::Link;

/// Each `type` of a metric, with the field that it needs.
const SOURCES: [(&str, &str); 5] = [
    ("Object", "object"),
    ("External", "external"),
    ("Pods", "pods"),
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
];

pub(super) const AUTOSCALER: Rules = Rules {
    object: autoscaler,
    status: |new, _| {
        new.not_negative(&["status.currentReplicas", "status.desiredReplicas"]);
    },
    ..Rules::NONE
};

/// A direction that is given in part gets the rest of what an absent one gets.
pub(super) fn default_behavior(behavior: &mut Value) {
    let schema = Link::built_in("autoscaling.v2.HorizontalPodAutoscalerBehavior");
    for (direction, defaults) in &schema.go.defaults {
        inherit(behavior, direction, defaults);
    }
}

fn autoscaler(autoscaler: Field<'_>) {
    let spec = autoscaler.get("spec");
    let (least, most) = (spec.get("minReplicas"), spec.get("maxReplicas"));
    // From then on it can scale to zero by default.
    least.at_least(cfg!(not(k8s_since = "1.37")).into());
    most.at_least(1);
    most.invalid_if(
        most.count() < least.count(),
        "must be greater than or equal to `minReplicas`",
    );
    let target = spec.get("scaleTargetRef");
    for name in ["kind", "name"] {
        segment(target.get(name));
    }
    if cfg!(k8s_since = "1.34") {
        let version = target.get("apiVersion");
        let slashes = version.text().matches('/').count();
        version.invalid_if(
            slashes > 1 || (slashes == 0 && !target.get("kind").is("ReplicationController")),
            "apiVersion must specify API group",
        );
    }
    let metrics = spec.get("metrics");
    metrics.items().for_each(metric);
    let is_outside = |metric: Field<'_>| matches!(metric.get("type").text(), "Object" | "External");
    metrics.forbidden_if(
        least.count() == 0 && !metrics.items().any(is_outside),
        "must specify at least one Object or External metric to support scaling to zero replicas",
    );
    for direction in ["behavior.scaleUp", "behavior.scaleDown"] {
        spec.find(direction).into_iter().for_each(scaling_rules);
    }
}

fn segment(name: Field<'_>) {
    if let Some(name) = name.required() {
        name.name(NameRule::PathSegment);
    }
}

fn metric(metric: Field<'_>) {
    let type_ = metric.get("type");
    type_.required();
    type_.one_of(&SOURCES.map(|(type_, _)| type_));
    let wanted = SOURCES.iter().find(|(name, _)| type_.is(name));
    if let Some((_, name)) = wanted {
        metric.get(name).required();
    }
    let mut present = SOURCES
        .iter()
        .filter_map(|(_, name)| Some((*name, metric.find(name)?)));
    if let Some((name, first)) = present.next() {
        source(name, first);
    }
    if json::entries(metric.value).count() > 2 {
        for other in SOURCES.iter().filter(|other| Some(*other) != wanted) {
            if let Some(other) = metric.find(other.1) {
                other.forbidden("must populate the given metric source only");
            }
        }
    }
}

fn source(name: &str, source: Field<'_>) {
    let target = source.get("target");
    let [type_, value, average, utilization] =
        ["type", "value", "averageValue", "averageUtilization"].map(|name| target.get(name));
    type_.required();
    type_.invalid_if(
        !matches!(type_.text(), "Utilization" | "Value" | "AverageValue"),
        "must be either Utilization, Value, or AverageValue",
    );
    for amount in [value, average] {
        amount.invalid_if(amount.is_set() && amount.amount() <= 0, "must be positive");
    }
    utilization.at_least(1);
    if matches!(name, "resource" | "containerResource") {
        source.get("name").required();
        let hint = "a target raw value and a target utilization";
        match (utilization.is_set(), average.is_set()) {
            (false, false) => utilization.missing(format_args!("must set one of {hint}")),
            (true, true) => average.forbidden(format_args!("may not set both {hint}")),
            _ => {}
        }
    } else {
        segment(source.get("metric.name"));
        average.missing_if(
            !average.is_set() && (name == "pods" || !value.is_set()),
            "must set a target value",
        );
    }
}

fn scaling_rules(rules: Field<'_>) {
    rules.get("stabilizationWindowSeconds").within(0..=3600);
    rules
        .get("selectPolicy")
        .one_of(&["Disabled", "Max", "Min"]);
    for policy in rules.get("policies").items() {
        policy.get("type").one_of(&["Percent", "Pods"]);
        policy.get("value").at_least(1);
        policy.get("periodSeconds").within(1..=1800);
    }
}
