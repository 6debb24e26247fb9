//! What no recorded history shows, beside the real server.

mod built_in;
mod custom;
mod definitions;
mod field_selectors;
mod metadata;
mod requests;
mod strategic;
mod things;
mod validation;

use serde_json::{Value, json};

use crate::wire::{APPLY, MERGE, Pair, Step};

/// The status that a request is meant to get. Without it, two servers would agree on a typo's 404.
type Expected = (u16, Step);

/// Both servers must give each step its status, and the same answer.
async fn agree(pair: &mut Pair, steps: impl IntoIterator<Item = Expected>) {
    agree_about(pair, steps, Value::clone).await;
}

/// Like [`agree`], but compares only a part of a successful answer.
async fn agree_about(
    pair: &mut Pair,
    steps: impl IntoIterator<Item = Expected>,
    part: impl Fn(&Value) -> Value,
) {
    for (expected, step) in steps {
        let (code, answer) = pair.ask_about(step.clone(), &part).await;
        assert_eq!(code, expected, "{step}\n  real: {answer}");
    }
    pair.assert_same();
}

fn scale(replicas: i32) -> Value {
    json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": "x"}, "spec": {"replicas": replicas}})
}

/// The steps of scaling `object`, which has 2 replicas, each followed by a look at it.
///
/// `of_apply` is the status of an apply that changes the number and has no conflict.
fn scalings(object: &str, of_apply: u16) -> Vec<Expected> {
    let by = |manager: &str| format!("{object}/scale?fieldManager={manager}");
    let steps = [
        (200, Step::get(by("reader"))),
        (200, Step::patch(by("h"), APPLY, scale(2))),
        (409, Step::patch(by("h"), APPLY, scale(3))),
        (of_apply, Step::patch(by("h&force=true"), APPLY, scale(3))),
        (
            200,
            Step::patch(by("u"), MERGE, json!({"spec": {"replicas": 4}})),
        ),
        (409, Step::patch(by("h"), APPLY, scale(5))),
        (200, Step::put(by("v"), scale(6))),
        (200, Step::put(by("v"), scale(7))),
        (422, Step::put(by("v"), scale(-1))),
        (
            409,
            Step::patch(
                by("u"),
                MERGE,
                json!({"metadata": {"resourceVersion": "rv-1"}}),
            ),
        ),
        (200, Step::put(by("v"), scale(0))),
        // A `Scale` leaves out a zero, so nobody owns it.
        (of_apply, Step::patch(by("h"), APPLY, scale(1))),
        (
            200,
            Step::patch(by("u"), MERGE, json!({"spec": {"replicas": 1}})),
        ),
    ];
    steps
        .into_iter()
        .flat_map(|step| [step, (200, Step::get(object))])
        .collect()
}
