//! Jobs and CronJobs.

mod schedule;
mod status;

use serde_json::{Value, json};

use super::defaults::{inherit, items_mut, or_default};
use super::field::Field;
use super::quantity::is_same;
use super::syntax::selects;
use super::{Change, Rules, pod};
use crate::testing::failure::Result;
use crate::testing::json;
use crate::testing::metadata::NameRule;

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";
const UID_LABELS: [&str; 2] = [UID_LABEL, "controller-uid"];
const NAME_LABELS: [&str; 2] = ["batch.kubernetes.io/job-name", "job-name"];

pub(super) const JOB: Rules = Rules {
    prepare: prepare_job,
    object: job,
    update: job_update,
    status: status::validate,
    ..Rules::NONE
};

pub(super) const CRON_JOB: Rules = Rules {
    object: cron_job,
    ..Rules::NONE
};

/// These hold for a Job, and not for a CronJob's template.
pub(super) fn default_job(job: &mut Value) {
    if let Some(labels) = job["spec"]["template"]["metadata"].get("labels").cloned() {
        or_default(&mut job["metadata"], "labels", labels);
    }
    let spec = &mut job["spec"];
    if spec["parallelism"].is_null() {
        or_default(spec, "completions", 1);
    }
    let is_per_index = !spec["backoffLimitPerIndex"].is_null();
    let replacement = match spec["podFailurePolicy"].is_null() {
        true => "TerminatingOrFailed",
        false => "Failed",
    };
    or_default(spec, "parallelism", 1);
    or_default(
        spec,
        "backoffLimit",
        if is_per_index { i32::MAX } else { 6 },
    );
    or_default(spec, "completionMode", "NonIndexed");
    or_default(spec, "suspend", false);
    or_default(spec, "manualSelector", false);
    or_default(spec, "podReplacementPolicy", replacement);
}

/// The labels that tie a Job's pods to it.
fn generated_labels(job: &Value) -> Value {
    let names = NAME_LABELS.map(|key| (key, job["metadata"]["name"].clone()));
    let uids = UID_LABELS.map(|key| (key, job["metadata"]["uid"].clone()));
    names.into_iter().chain(uids).collect()
}

fn prepare_job(change: &mut Change<'_>) -> Result<()> {
    let job = &mut *change.new;
    if change.old.is_some() || job["spec"]["manualSelector"] == true {
        return Ok(());
    }
    let labels = generated_labels(job);
    inherit(&mut job["spec"]["template"]["metadata"], "labels", &labels);
    let own = json!({UID_LABEL: labels[UID_LABEL]});
    inherit(&mut job["spec"]["selector"], "matchLabels", &own);
    // The default made the two one map, in Go.
    if change.decoded.had_no_labels && !job["metadata"]["labels"].is_null() {
        inherit(&mut job["metadata"], "labels", &labels);
    }
    Ok(())
}

fn job(job: Field<'_>) {
    let spec = job.get("spec");
    job_spec(spec);
    let (name, count) = (job.get("metadata.name"), spec.get("completions").count());
    if spec.get("completionMode").is("Indexed") && count > 0 {
        let host = format!("{}-{}", name.text(), count - 1);
        name.invalid_if(
            NameRule::Label.violation(&host).is_some(),
            format_args!("will not able to create pod with invalid DNS label: {host}"),
        );
    }
    let (selector, labels) = (spec.get("selector"), spec.get("template.metadata.labels"));
    selector.required();
    let is_valid = selector.passes(Field::label_selector);
    labels.invalid_if(
        is_valid && !selects(selector.value, labels.value),
        "`selector` does not match template `labels`",
    );
    if selector.is_set() && !spec.get("manualSelector").is_true() {
        let generated = generated_labels(job.value);
        for key in NAME_LABELS.into_iter().chain(UID_LABELS) {
            if let Some(label) = labels.key(key).required() {
                let wanted = &generated[key];
                label.invalid_if(label.value != wanted, format_args!("must be {wanted}"));
            }
        }
        selector.invalid_if(
            is_valid && !selects(selector.value, &generated),
            "`selector` not auto-generated",
        );
    }
}

fn job_spec(spec: Field<'_>) {
    spec.not_negative(&[
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
    ]);
    let mode = spec.get("completionMode");
    mode.one_of(&["NonIndexed", "Indexed"]);
    if mode.is("Indexed") {
        let completions = spec.get("completions");
        completions.missing_if(!completions.is_set(), "when completion mode is Indexed");
    } else {
        for name in ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] {
            let field = spec.get(name);
            field.invalid_if(field.is_set(), "requires indexed completion mode");
        }
    }
    let failure = spec.get("podFailurePolicy");
    failure.get("rules").items().for_each(failure_rule);
    spec.get("podReplacementPolicy")
        .one_of(match failure.is_set() {
            true => &["Failed"],
            false => &["Failed", "TerminatingOrFailed"],
        });
    pod::template(spec.get("template"));
    let restart = spec.get("template.spec.restartPolicy");
    match restart.text() {
        "Never" => {}
        "OnFailure" => restart.invalid_if(
            failure.is_set(),
            r#"only "Never" is supported when podFailurePolicy is specified"#,
        ),
        "Always" => restart.missing(r#"valid values: "OnFailure", "Never""#),
        _ => restart.unsupported(&["OnFailure", "Never"]),
    }
}

fn failure_rule(rule: Field<'_>) {
    rule.get("action")
        .required_one_of(&["Count", "FailIndex", "FailJob", "Ignore"]);
    let codes = rule.get("onExitCodes");
    rule.invalid_if(
        codes.is_set() == rule.get("onPodConditions").is_set(),
        "exactly one of OnExitCodes and OnPodConditions is required",
    );
    if codes.is_set() {
        let (operator, values) = (codes.get("operator"), codes.get("values"));
        operator.required_one_of(&["In", "NotIn"]);
        values.invalid_if(values.is_blank(), "at least one value is required");
        values.invalid_if(
            !values.items().map(Field::count).is_sorted(),
            "must be ordered",
        );
        for value in values.items() {
            let is_success = operator.is("In") && value.count() == 0;
            value.invalid_if(is_success, "must not be 0 for the In operator");
        }
    }
}

fn job_update(new: Field<'_>, old: &Value) {
    let (spec, old_spec) = (new.get("spec"), &old["spec"]);
    spec.immutable(
        old_spec,
        &[
            "selector",
            "completionMode",
            "podFailurePolicy",
            "backoffLimitPerIndex",
            "managedBy",
            "successPolicy",
        ],
    );
    let is_elastic = spec.get("completionMode").is("Indexed")
        && [&spec.value["parallelism"], &Value::Null].contains(&&spec.value["completions"]);
    if !is_elastic {
        spec.immutable(old_spec, &["completions"]);
    }
    let has_started = !old["status"]["startTime"].is_null() && cfg!(not(k8s_since = "1.36"));
    let is_waiting = old_spec["suspend"] == true && !has_started;
    let template = spec.get("template");
    let [now, before] =
        [template.value, &old_spec["template"]].map(|it| fixed_part(it, is_waiting));
    template.invalid_if(!is_same(&now, &before), "field is immutable");
}

/// A Job that has yet to start can be sent elsewhere.
fn fixed_part(template: &Value, is_waiting: bool) -> Value {
    let mut template = template.clone();
    if !is_waiting {
        return template;
    }
    json::take(&mut template, &["metadata", "labels"]);
    json::take(&mut template, &["metadata", "annotations"]);
    let spec = &mut template["spec"];
    json::take(spec, &["affinity", "nodeAffinity"]);
    if spec["affinity"] == json!({}) {
        json::take(spec, &["affinity"]);
    }
    for name in ["nodeSelector", "tolerations", "schedulingGates"] {
        json::take(spec, &[name]);
    }
    if cfg!(k8s_since = "1.36") {
        for list in pod::CONTAINER_LISTS {
            for container in items_mut(spec, list) {
                json::take(container, &["resources"]);
            }
        }
    }
    template
}

fn cron_job(cron_job: Field<'_>) {
    // Its Jobs get a suffix of 11 characters.
    let name = cron_job.get("metadata.name");
    name.invalid_if(name.text().len() > 52, "must be no more than 52 characters");
    let spec = cron_job.get("spec");
    spec.get("schedule")
        .required()
        .into_iter()
        .for_each(schedule::validate);
    spec.find("timeZone")
        .into_iter()
        .for_each(schedule::time_zone);
    spec.get("concurrencyPolicy")
        .one_of(&["Allow", "Forbid", "Replace"]);
    spec.not_negative(&[
        "startingDeadlineSeconds",
        "successfulJobsHistoryLimit",
        "failedJobsHistoryLimit",
    ]);
    let job = spec.get("jobTemplate.spec");
    job_spec(job);
    if let Some(selector) = job.find("selector") {
        selector.invalid("`selector` will be auto-generated");
    }
}
