//! Seeded random histories, sent to the real server and to the fake.
//!
//! `FAKE_HISTORIES=5000` sets how many.

mod author;
mod dice;
mod subjects;

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use serde_json::Value;
use testbed::Cluster;

use self::author::Author;
pub use self::dice::Dice;
use self::subjects::Subject;
use crate::wire::Pair;

const STEPS: usize = 14;

/// Returns the status of each answer, or the history up to the first difference.
async fn run(real: &Cluster, subject: &Subject, seed: u64) -> Result<Vec<u16>, String> {
    let mut author = Author::new(subject, &real.namespace, seed);
    let mut pair = Pair::new(real, subject.crd.as_ref()).await;
    let mut live = Value::Null;
    let mut history = format!("seed {seed}:\n");
    let mut codes = Vec::new();
    for _ in 0..STEPS {
        let step = author.step(&live);
        let (code, answer) = pair.ask(step.clone()).await;
        if let Some(difference) = pair.differences.pop() {
            return Err(format!("{history}{difference}"));
        }
        history += &format!("{code} {step}\n");
        codes.push(code);
        if code < 300 && !step.path.contains("dryRun") {
            pair.await_cache(&author.object()).await;
            live = if answer["kind"] == "Status" {
                Value::Null
            } else {
                answer
            };
        }
    }
    Ok(codes)
}

#[tokio::test]
async fn random_histories_get_the_real_servers_answers() {
    let count = std::env::var("FAKE_HISTORIES").map_or(48, |count| count.parse().unwrap());
    let real = Cluster::new().await;
    let subjects = subjects::all();
    for crd in subjects.iter().filter_map(|subject| subject.crd.as_ref()) {
        real.install(crd).await;
    }

    let histories = (0..count).zip(subjects.iter().cycle());
    let mut outcomes = stream::iter(histories)
        .map(|(seed, subject)| run(&real, subject, seed))
        .buffered(4);
    let mut answers = BTreeMap::<u16, u64>::new();
    let mut failures = Vec::new();
    while let Some(outcome) = outcomes.next().await {
        match outcome {
            Ok(codes) => codes
                .into_iter()
                .for_each(|code| *answers.entry(code).or_default() += 1),
            Err(history) => failures.push(history),
        }
    }
    println!("{count} histories; answers by status: {answers:?}");
    assert!(
        failures.is_empty(),
        "{}\n\n{} differ",
        failures.join("\n\n"),
        failures.len()
    );
    for code in [200, 201, 409, 422] {
        assert!(answers.contains_key(&code), "no history led to a {code}");
    }
}
