//! What no recorded history shows, beside the real server.

mod built_in;
mod custom;
mod metadata;
mod requests;
mod things;
mod validation;

use serde_json::{Value, json};

use crate::wire::{APPLY, MERGE, Pair, Step};

async fn agree(pair: &mut Pair, steps: impl IntoIterator<Item = Step>) {
    for step in steps {
        pair.ask(step).await;
    }
    pair.assert_same();
}

fn scale(replicas: i32) -> Value {
    json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": "x"}, "spec": {"replicas": replicas}})
}

/// The steps of scaling `object`, each followed by a look at it.
fn scalings(object: &str) -> Vec<Step> {
    let by = |manager: &str| format!("{object}/scale?fieldManager={manager}");
    let steps = [
        Step::get(by("reader")),
        Step::patch(by("h"), APPLY, scale(2)),
        Step::patch(by("h"), APPLY, scale(3)),
        Step::patch(by("h&force=true"), APPLY, scale(3)),
        Step::patch(by("u"), MERGE, json!({"spec": {"replicas": 4}})),
        Step::patch(by("h"), APPLY, scale(5)),
        Step::put(by("v"), scale(6)),
        Step::put(by("v"), scale(7)),
        Step::put(by("v"), scale(-1)),
        Step::patch(
            by("u"),
            MERGE,
            json!({"metadata": {"resourceVersion": "rv-1"}}),
        ),
        Step::put(by("v"), scale(0)),
        Step::patch(by("h"), APPLY, scale(1)),
        Step::patch(by("u"), MERGE, json!({"spec": {"replicas": 1}})),
    ];
    steps
        .into_iter()
        .flat_map(|step| [step, Step::get(object)])
        .collect()
}
