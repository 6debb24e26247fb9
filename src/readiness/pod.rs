//! The rule for a Pod, and the cause that its containers or its conditions give.

use serde_json::Value;

use super::observed::{Observed, cause_in};
use super::verdict::{Verdict, failed, ready, waiting};

/// Every container waits for these reasons at first, and while an init container is stuck.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];

pub(super) fn has_ended(pod: Observed<'_>) -> bool {
    matches!(pod.phase(), "Succeeded" | "Failed")
}

pub(super) fn judge(pod: Observed<'_>) -> Verdict {
    let crash_looping = containers(pod)
        .find(|container| container["state"]["waiting"]["reason"] == "CrashLoopBackOff");
    match (pod.phase(), crash_looping) {
        ("Failed", _) => {
            failed("has failed").because(pod.cause().or_else(|| containers(pod).find_map(exited)))
        }
        // The kubelet's own message holds the length of the back-off, which keeps changing.
        (_, Some(container)) => failed(format!(
            "has the container {} in a crash loop (CrashLoopBackOff)",
            container["name"]
        ))
        .because(bad_exit(&container["lastState"]).map(|exit| format!("it last {exit}"))),
        ("Succeeded", None) => ready(),
        ("Running", None) if pod.holding("Ready").is_some() => ready(),
        ("Running", None) => waiting("is running but not ready").because(obstacle(pod, &["Ready"])),
        (_, None) => {
            waiting("is not running").because(obstacle(pod, &["PodScheduled", "Initialized"]))
        }
    }
}

/// The init containers come first, since the others wait for them.
fn containers(pod: Observed<'_>) -> impl Iterator<Item = &Value> {
    let init = pod.items("/status/initContainerStatuses").iter();
    init.chain(pod.items("/status/containerStatuses"))
}

/// The cause from the first container in trouble, or else from the first of `conditions` that is false.
fn obstacle(pod: Observed<'_>, conditions: &[&str]) -> Option<String> {
    containers(pod)
        .find_map(|container| stuck(container).or_else(|| exited(container)))
        .or_else(|| {
            conditions
                .iter()
                .find_map(|type_| pod.denied(type_)?.cause())
        })
        .or_else(|| pod.cause())
}

fn stuck(container: &Value) -> Option<String> {
    let waiting = &container["state"]["waiting"];
    if STARTING.iter().any(|reason| waiting["reason"] == *reason) {
        return None;
    }
    let cause = cause_in(waiting)?;
    Some(format!(
        "the container {} is waiting: {cause}",
        container["name"]
    ))
}

fn exited(container: &Value) -> Option<String> {
    let exit = bad_exit(&container["state"])?;
    Some(format!("the container {} {exit}", container["name"]))
}

/// Leaves out the termination message, which can be the end of a log, with its times and secrets.
fn bad_exit(state: &Value) -> Option<String> {
    let terminated = &state["terminated"];
    let code = terminated["exitCode"].as_i64().filter(|code| *code != 0)?;
    Some(match terminated["reason"].as_str() {
        Some(reason) => format!("exited with code {code} ({reason})"),
        None => format!("exited with code {code}"),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::fixtures::{check, condition};
    use super::*;

    fn waits(name: &str, reason: &str, message: &str) -> Value {
        json!({"name": name, "state": {"waiting": {"reason": reason, "message": message}}})
    }

    fn ended(code: i32, reason: &str) -> Value {
        json!({"terminated": {"exitCode": code, "reason": reason, "message": "12:00:01 a log", "finishedAt": "2026-01-01T00:00:00Z"}})
    }

    #[test]
    fn a_waiting_container_or_init_container_is_the_cause() {
        for reason in [
            "ErrImagePull",
            "ImagePullBackOff",
            "CreateContainerConfigError",
            "InvalidImageName",
        ] {
            let (stuck, starting) = (
                waits("a", reason, "not found"),
                waits("b", "PodInitializing", ""),
            );
            let cause = format!(r#"the container "a" is waiting: {reason}: not found"#);
            let pending = format!("InProgress: is not running: {cause}");
            let running = format!("InProgress: is running but not ready: {cause}");
            let unready = condition("Ready", "False", "ContainersNotReady", "");
            check(
                "v1",
                "Pod",
                &[
                    (
                        json!({"phase": "Pending", "containerStatuses": [waits("b", "ContainerCreating", ""), stuck]}),
                        &pending,
                    ),
                    (
                        json!({"phase": "Pending", "initContainerStatuses": [stuck], "containerStatuses": [starting]}),
                        &pending,
                    ),
                    (
                        json!({"phase": "Running", "containerStatuses": [stuck], "conditions": [unready]}),
                        &running,
                    ),
                ],
            );
        }
    }

    #[test]
    fn without_a_container_in_trouble_a_condition_is_the_cause() {
        let unschedulable = condition(
            "PodScheduled",
            "False",
            "Unschedulable",
            "0/3 nodes are available",
        );
        let unready = condition("Ready", "False", "ReadinessGatesNotReady", "");
        check(
            "v1",
            "Pod",
            &[
                (
                    json!({"phase": "Pending", "conditions": [unschedulable]}),
                    "InProgress: is not running: Unschedulable: 0/3 nodes are available",
                ),
                (
                    json!({"phase": "Running", "conditions": [unready]}),
                    "InProgress: is running but not ready: ReadinessGatesNotReady",
                ),
                (
                    json!({"phase": "Pending", "containerStatuses": [waits("a", "ContainerCreating", "")]}),
                    "InProgress: is not running",
                ),
            ],
        );
    }

    #[test]
    fn a_failed_pod_gives_its_own_reason_or_a_containers_exit() {
        let containers = json!([{"name": "a", "state": ended(0, "Completed")}, {"name": "b", "state": ended(137, "OOMKilled")}]);
        check(
            "v1",
            "Pod",
            &[
                (
                    json!({"phase": "Failed", "containerStatuses": containers}),
                    r#"Failed: has failed: the container "b" exited with code 137 (OOMKilled)"#,
                ),
                (
                    json!({"phase": "Failed", "reason": "Evicted", "message": "low on memory", "containerStatuses": containers}),
                    "Failed: has failed: Evicted: low on memory",
                ),
            ],
        );
    }

    #[test]
    fn a_crash_loop_reads_the_same_however_long_the_back_off() {
        let expected = r#"Failed: has the container "a" in a crash loop (CrashLoopBackOff): it last exited with code 1 (Error)"#;
        let table = ["back-off 10s", "back-off 5m0s"].map(|message| {
            let mut container = waits("a", "CrashLoopBackOff", message);
            container["lastState"] = ended(1, "Error");
            (
                json!({"phase": "Running", "containerStatuses": [container]}),
                expected,
            )
        });
        check("v1", "Pod", &table);
    }
}
